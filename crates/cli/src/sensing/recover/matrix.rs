//! The values of a dense matrix, column by column, as the solvers are quickest with them.

use std::path::Path;

use anyhow::Result;
use compressed_sensing::complex::Complex;
use formats::Array;
use ptx_launch::Real;

use crate::sensing::number::{Number, unusable_part};

/// Complains of the first value, going by rows, that is not finite.
pub fn check_finite<T: Real, N: Number<T>>(
    by_columns: &[N],
    rows: usize,
    unrounded: Option<&Array>,
    path: &Path,
) -> Result<()> {
    // Looking at every value lets the usual case run on vectors.
    if by_columns.iter().fold(true, |so_far, value| so_far & value.has_finite_parts()) {
        return Ok(());
    }
    let unusable = (0..by_columns.len()).filter(|&i| !by_columns[i].has_finite_parts());
    let first = unusable.min_by_key(|position| position % rows).unwrap_or_default();
    let Complex { re, im } = by_columns[first].to_complex();
    let given = match unrounded {
        Some(array) => <Complex<f64> as Number<f64>>::values_of(array)?[first],
        None => Complex::new(re.widen(), im.widen()),
    };
    Err(unusable_part::<T>(given, &[first % rows, first / rows], "matrix", path))
}

pub struct Columns<N> {
    pub rows: usize,
    pub count: usize,
    pub values: Vec<N>,
}

impl<N: Copy + PartialEq> Columns<N> {
    /// Takes the values of a matrix's transpose. They are copied only if they are stored as another
    /// type, and then checked, while a complaint can still give a value as it was.
    pub fn new<T: Real>(transposed: Array, [rows, count]: [usize; 2], path: &Path) -> Result<Self>
    where
        N: Number<T>,
    {
        let values = match transposed.into_stored::<N>() {
            Ok(values) => values,
            Err(array) => {
                let values = N::values_of(&array)?;
                check_finite::<T, N>(&values, rows, Some(&array), path)?;
                values
            }
        };
        Ok(Self { rows, count, values })
    }

    /// For each column of the row-major `y`, the last column that is the same, in ascending order.
    /// An array has no names for its columns, so they are known by their values.
    pub fn shared_with(&self, y: &[N]) -> Vec<usize> {
        let signals = y.len() / self.rows;
        let copy_of = |signal: usize| {
            let is_same = |column: &[N]| column.iter().eq(y[signal..].iter().step_by(signals));
            self.values.chunks(self.rows).rposition(is_same)
        };
        let mut shared: Vec<_> = (0..signals).filter_map(copy_of).collect();
        shared.sort_unstable();
        shared.dedup();
        shared
    }

    /// Removes some columns, which are given in ascending order.
    pub fn leave_out(&mut self, columns: &[usize]) {
        let rows = self.rows;
        for (removed, &column) in (1..).zip(columns) {
            let next = columns.get(removed).map_or(self.count, |&next| next);
            self.values
                .copy_within((column + 1) * rows..next * rows, (column + 1 - removed) * rows);
        }
        self.count -= columns.len();
        self.values.truncate(self.count * rows);
    }
}
