//! Matrix Market files as arrays.

use super::sparse::{check_dense_fits, check_entries_fit};
use super::{Array, SparseArray, Values};
use crate::error::Result;
use crate::matrix_market::Header;
use crate::text::Source;

/// Reads a file in coordinate layout.
pub(super) fn read_sparse(header: Header, source: Source<'_>) -> Result<SparseArray> {
    let Header { rows, columns, symmetric, .. } = header;
    let most = header.entries << usize::from(symmetric || header.skew);
    check_entries_fit(most)?;
    let (positions, values) = header.read_entries(source, Ok)?;
    let mut entries = Vec::with_capacity(most);
    for (entry, &(row, column)) in positions.iter().enumerate() {
        let (row, column) = (row as usize, column as usize);
        let value = values.as_ref().map_or(1.0, |values| values[entry]);
        entries.push((row, column, value));
        entries.extend((symmetric && row != column).then_some((column, row, value)));
    }
    Ok(SparseArray::new(rows, columns, entries))
}

/// Reads a file that lists every value, or the lower half of a symmetric matrix, column by column.
pub(super) fn read_dense(header: Header, source: Source<'_>) -> Result<Array> {
    let Header { rows, columns, symmetric, skew, .. } = header;
    let halved = symmetric || skew;
    check_dense_fits(rows, columns, 2)?;
    let listed = header.read_entries(source, Ok)?.1.unwrap_or_default();
    let mut values = vec![0.0; rows * columns];
    for (value, (row, column)) in listed.into_iter().zip(header.listed_positions()) {
        values[row * columns + column] = value;
        if halved {
            values[column * columns + row] = if skew { -value } else { value };
        }
    }
    Ok(Array { shape: vec![rows, columns], values: Values::Double(values), notes: Vec::new() })
}
