//! Matrices of which a file lists only some entries.

use num_complex::Complex;

use super::{Array, Values};
use crate::error::Result;
use crate::limits::check_memory;

/// The entries of SciPy's sparse `.npz`, or of a Matrix Market file in coordinate layout.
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
    /// Sorts the entries, and adds up those that repeat.
    pub(super) fn new(rows: usize, columns: usize, mut entries: Vec<(usize, usize, f64)>) -> Self {
        entries.sort_by_key(|&(row, column, _)| (row, column));
        entries.dedup_by(|later, kept| {
            let repeats = (later.0, later.1) == (kept.0, kept.1);
            if repeats {
                kept.2 += later.2;
            }
            repeats
        });
        Self { rows, columns, entries }
    }

    /// The whole matrix, with `absent` wherever there is no entry.
    #[doc(hidden)]
    pub fn filled(&self, absent: f64) -> Result<Array> {
        let Self { rows, columns, .. } = *self;
        check_dense_fits(rows, columns, 1)?;
        let mut values = vec![absent; rows * columns];
        for &(row, column, value) in &self.entries {
            values[row * columns + column] = value;
        }
        Ok(Array { shape: vec![rows, columns], values: Values::Double(values), notes: Vec::new() })
    }
}

impl Array {
    /// Row-major values, with a note if their file listed only some.
    pub(super) fn of_complex_matrix(
        shape: [usize; 2],
        values: Vec<Complex<f64>>,
        was_sparse: bool,
    ) -> Self {
        let note = "the sparse matrix is complex, and so is held with all its zeros";
        let notes = Vec::from_iter(was_sparse.then(|| note.to_owned()));
        Self { shape: shape.to_vec(), values: Values::ComplexDouble(values), notes }
    }
}

pub(super) fn complex_zeros(rows: usize, columns: usize) -> Result<Vec<Complex<f64>>> {
    check_dense_fits(rows, columns, 2).map(|()| vec![Complex::ZERO; rows * columns])
}

/// Each entry is held as it was read, as an entry, and while it is sorted.
pub(super) fn check_entries_fit(count: usize) -> Result<()> {
    check_memory(3 * count * size_of::<(usize, usize, f64)>(), format_args!("{count} entries"))
}

pub(super) fn check_dense_fits(rows: usize, columns: usize, copies: usize) -> Result<()> {
    let bytes = rows.saturating_mul(columns).saturating_mul(copies * size_of::<f64>());
    check_memory(bytes, format_args!("a {rows}×{columns} array"))
}
