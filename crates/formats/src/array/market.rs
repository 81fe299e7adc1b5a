//! Matrix Market files as arrays.

use super::{Array, Values};
use crate::error::Result;
use crate::limits::check_memory;
use crate::matrix_market::Header;
use crate::text::Source;

/// The entries of a Matrix Market file in coordinate layout.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SparseArray {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// Each `(row, column, value)`, counted from 0 and sorted by row and then column. A symmetric
    /// file gives both halves, a pattern gives ones, and repeated entries have been added up.
    pub entries: Vec<(usize, usize, f64)>,
}

impl SparseArray {
    pub(super) fn read(header: Header, source: Source<'_>) -> Result<Self> {
        let Header { rows, columns, symmetric, .. } = header;
        let most = header.entries << usize::from(symmetric || header.skew);
        // Each is held as it was read, as an entry, and while it is sorted.
        check_memory(3 * most * size_of::<(usize, usize, f64)>(), format_args!("{most} entries"))?;
        let (positions, values) = header.read_entries(source, Ok)?;
        let mut entries = Vec::with_capacity(most);
        for (entry, &(row, column)) in positions.iter().enumerate() {
            let (row, column) = (row as usize, column as usize);
            let value = values.as_ref().map_or(1.0, |values| values[entry]);
            entries.push((row, column, value));
            entries.extend((symmetric && row != column).then_some((column, row, value)));
        }
        entries.sort_by_key(|&(row, column, _)| (row, column));
        entries.dedup_by(|later, kept| {
            let repeats = (later.0, later.1) == (kept.0, kept.1);
            if repeats {
                kept.2 += later.2;
            }
            repeats
        });
        Ok(Self { rows, columns, entries })
    }

    /// The whole matrix, with `absent` wherever there is no entry.
    pub(super) fn filled(&self, absent: f64) -> Result<Array> {
        let Self { rows, columns, .. } = *self;
        check_fits(rows, columns, 1)?;
        let mut values = vec![absent; rows * columns];
        for &(row, column, value) in &self.entries {
            values[row * columns + column] = value;
        }
        Ok(Array { shape: vec![rows, columns], values: Values::Double(values), notes: Vec::new() })
    }
}

fn check_fits(rows: usize, columns: usize, copies: usize) -> Result<()> {
    let bytes = rows.saturating_mul(columns).saturating_mul(copies * size_of::<f64>());
    check_memory(bytes, format_args!("a {rows}×{columns} array"))
}

/// Reads a file that lists every value, or the lower half of a symmetric matrix, column by column.
pub(super) fn read_dense(header: Header, source: Source<'_>) -> Result<Array> {
    let Header { rows, columns, symmetric, skew, .. } = header;
    let halved = symmetric || skew;
    check_fits(rows, columns, 2)?;
    let listed = header.read_entries(source, Ok)?.1.unwrap_or_default();
    let positions = (0..columns).flat_map(|column| {
        (if halved { column + usize::from(skew) } else { 0 }..rows).map(move |row| (row, column))
    });
    let mut values = vec![0.0; rows * columns];
    for (value, (row, column)) in listed.into_iter().zip(positions) {
        values[row * columns + column] = value;
        if halved {
            values[column * columns + row] = if skew { -value } else { value };
        }
    }
    Ok(Array { shape: vec![rows, columns], values: Values::Double(values), notes: Vec::new() })
}
