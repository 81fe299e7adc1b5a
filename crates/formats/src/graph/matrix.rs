//! Graphs as square matrices. Entry (i, j) is an edge from i to j.

use super::{Edges, VertexIds};
use crate::error::Result;
use crate::limits::check_graph;
use crate::matrix_market::Header;
use crate::text::{self, Source};
use crate::{Array, Error};

pub(super) fn read_matrix_market(mut source: Source<'_>) -> Result<Edges> {
    let header @ Header { rows, columns, symmetric, dense, .. } = Header::read(&mut source)?;
    if dense || rows != columns {
        return Err(Error::Invalid(format!(
            "a graph needs a square matrix in coordinate layout, but this is a {rows}×{columns} {}",
            if dense { "array" } else { "matrix" }
        )));
    }
    check_graph(rows, header.entries)?;
    let (ends, weights) = header.read_entries(source, text::finite_weight)?;
    Ok(Edges { symmetric, ..Edges::new(VertexIds::consecutive(1, rows), ends, weights) })
}

/// Infinity is no edge, and neither is 0 on the diagonal.
pub(super) fn of_weights(matrix: &Array) -> Result<Edges> {
    let count = match *matrix.shape() {
        [rows, columns] if rows == columns => rows,
        ref shape => {
            return Err(Error::Invalid(format!(
                "a matrix of weights must be square, but its shape is {shape:?}"
            )));
        }
    };
    let entries = || (0..count * count).map(|i| (i / count, i % count, matrix.value(i)));
    let edges = || {
        entries()
            .filter(|&(from, to, weight)| weight != f64::INFINITY && (from != to || weight != 0.0))
    };
    let edge_count = edges().count();
    check_graph(count, edge_count)?;
    let (mut ends, mut weights) = (Vec::with_capacity(edge_count), Vec::with_capacity(edge_count));
    for (from, to, weight) in edges() {
        let place = |message| Error::Invalid(format!("row {from}, column {to}: {message}"));
        weights.push(text::finite_weight(weight).map_err(place)?);
        ends.push((from as u32, to as u32));
    }
    Ok(Edges::new(VertexIds::consecutive(0, count), ends, Some(weights)))
}
