//! Graph files.

mod adjacency;
mod columns;
mod dimacs;
mod edge_list;
mod ids;
mod metis;

use std::io::Read;
use std::path::Path;

use graphalg::{Graph, GraphBuilder};

pub use ids::VertexIds;

use crate::array::npy::is_npy;
use crate::error::Result;
use crate::source::{Source, decompressed, decompressed_bytes, peek, read_all};
use crate::table::Delimiter;
use crate::{Array, Error, matrix_market, text};

/// A kind of graph file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GraphFormat {
    /// A source, a target and perhaps a weight on each line, between spaces or tabs.
    Edges,
    /// The same between commas, semicolons or tabs, with quoting.
    Csv,
    /// A square Matrix Market matrix in coordinate layout. Entry (i, j) is an edge from i to j.
    MatrixMarket,
    /// The DIMACS shortest-path format, `.gr`, which is directed.
    Dimacs,
    /// The METIS format, which is undirected. It is never detected from the content.
    Metis,
    /// A vertex and then its neighbours on each line. It is never detected from the content.
    Adjacency,
}

impl GraphFormat {
    /// The format that a file's extension promises, if it promises one. A final `.gz` is passed over.
    pub fn of_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        Some(match name.trim_end_matches(".gz").rsplit_once('.')?.1 {
            "csv" | "tsv" => Self::Csv,
            "mtx" => Self::MatrixMarket,
            "gr" => Self::Dimacs,
            "graph" | "metis" => Self::Metis,
            "adj" | "adjlist" => Self::Adjacency,
            _ => return None,
        })
    }
}

/// A graph, with the ids that its file gave the vertices.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GraphFile {
    /// The graph.
    pub graph: Graph,
    /// The id of each vertex.
    pub ids: VertexIds,
    /// What was assumed in reading the file, in words for its user.
    pub notes: Vec<String>,
}

/// What every format comes down to.
struct Edges {
    ids: VertexIds,
    ends: Vec<(u32, u32)>,
    weights: Option<Vec<f64>>,
    symmetric: bool,
    notes: Vec<String>,
}

/// Options for reading a graph. By default the format is detected from the content.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct GraphReader {
    format: Option<GraphFormat>,
    header: Option<bool>,
    vertices: Vec<String>,
    builder: GraphBuilder,
}

impl GraphReader {
    /// Sets the format, or with `None` detects it.
    pub fn format(self, format: Option<GraphFormat>) -> Self {
        Self { format, ..self }
    }

    /// Says whether an edge list's first row names its columns, or with `None` detects that.
    pub fn header(self, header: Option<bool>) -> Self {
        Self { header, ..self }
    }

    /// Adds to an edge list the vertices of a file with one id on each line.
    pub fn vertex_file(mut self, bytes: &[u8]) -> Result<Self> {
        let bytes = decompressed_bytes(bytes)?;
        let text = text::decode(&bytes)?;
        self.vertices.extend(text::content_lines(&text).map(|(_, line)| line.trim().to_owned()));
        Ok(self)
    }

    /// Sets how edges become a graph. The file decides the vertices, and a symmetric matrix is
    /// always undirected.
    pub fn builder(self, builder: GraphBuilder) -> Self {
        Self { builder, ..self }
    }

    /// Reads a file, gzipped or not, in parallel.
    ///
    /// A square `.npy` matrix of weights is also a graph, on the ids 0 to
    /// n − 1, with infinity for no edge.
    pub fn read(&self, reader: impl Read) -> Result<GraphFile> {
        let Edges { ids, ends, weights, symmetric, notes } = self.edges(reader)?;
        let mut builder = self.builder.clone().vertices(ids.len());
        if symmetric {
            builder = builder.undirected(true);
        }
        let graph = weights.map_or_else(
            || builder.edges(&ends),
            |weights| builder.weighted_edges(&ends, &weights),
        )?;
        Ok(GraphFile { graph, ids, notes })
    }

    fn edges(&self, reader: impl Read) -> Result<Edges> {
        let sized = |edges: Result<Edges>| match self.vertices.is_empty() {
            true => edges,
            false => Err(Error::Invalid(
                "this format sets its own vertices, so none can be added".into(),
            )),
        };
        let (start, reader) = peek(decompressed(reader)?)?;
        if is_npy(&start) {
            return sized(from_weight_matrix(&Array::read(&read_all(reader)?)?));
        }
        let source = Source::new(reader)?;
        let format = match self.format {
            None | Some(GraphFormat::Csv) if matrix_market::has_banner(&source.head) => {
                GraphFormat::MatrixMarket
            }
            None if dimacs::has_problem_line(&source.head) => GraphFormat::Dimacs,
            format => format.unwrap_or(GraphFormat::Csv),
        };
        let delimiter = match format {
            GraphFormat::Edges => Delimiter::Blanks,
            GraphFormat::Csv => Delimiter::detect(&source.head),
            GraphFormat::Adjacency => return adjacency::read(source, &self.vertices),
            GraphFormat::MatrixMarket => {
                return sized(from_matrix_market(matrix_market::read(source)?));
            }
            GraphFormat::Dimacs => return sized(dimacs::read(source)),
            GraphFormat::Metis => return sized(metis::read(source)),
        };
        edge_list::read(source, delimiter, self.header, &self.vertices)
    }
}

fn from_matrix_market(matrix: matrix_market::Matrix) -> Result<Edges> {
    let matrix_market::Matrix { rows, columns, symmetric, dense, positions, values } = matrix;
    if dense || rows != columns {
        return Err(Error::Invalid(format!(
            "a graph needs a square matrix in coordinate layout, but this is a {rows}×{columns} {}",
            if dense { "array" } else { "matrix" }
        )));
    }
    Ok(Edges {
        ids: VertexIds::consecutive(1, rows),
        ends: positions,
        weights: values,
        symmetric,
        notes: Vec::new(),
    })
}

fn from_weight_matrix(matrix: &Array) -> Result<Edges> {
    let count = match *matrix.shape() {
        [rows, columns] if rows == columns => rows,
        ref shape => {
            return Err(Error::Invalid(format!(
                "a matrix of weights must be square, but its shape is {shape:?}"
            )));
        }
    };
    let (mut ends, mut weights) = (Vec::new(), Vec::new());
    for (i, weight) in matrix.to_vec::<f64>().into_iter().enumerate() {
        let (from, to) = (i / count, i % count);
        if weight == f64::INFINITY || (from == to && weight == 0.0) {
            continue;
        }
        let place = |message| Error::Invalid(format!("row {from}, column {to}: {message}"));
        weights.push(text::finite_weight(weight).map_err(place)?);
        ends.push((from as u32, to as u32));
    }
    Ok(Edges {
        ids: VertexIds::consecutive(0, count),
        ends,
        weights: Some(weights),
        symmetric: false,
        notes: Vec::new(),
    })
}
