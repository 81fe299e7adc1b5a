//! The part of a kernel that can reach from one point of the signal to another.

use std::ops::Range;

use ptx_launch::Real;

use crate::error::Result;
use crate::memory::{bytes_of, check_memory};
use crate::operator::Direction;
use crate::shape::Shape;
use crate::vector::norm;

/// A column shorter than so many roundings of the kernel's length is lost in a product's error.
const ROUNDINGS_OF_A_ZERO_COLUMN: f64 = 16.0;

#[derive(Clone)]
pub(super) struct Taps<T> {
    /// It lies as the signal's [`Shape`] does, so it may be a single column.
    pub shape: Shape,
    /// The row and the column of the tap that moves nothing.
    pub centre: [usize; 2],
    pub values: Vec<T>,
}

/// The indices of a kernel's axis that a signal of `len` points meets, and the centre among them.
fn reach(len: usize, kernel_len: usize) -> (Range<usize>, usize) {
    let centre = (kernel_len - 1) / 2;
    let first = centre.saturating_sub(len - 1);
    (first..kernel_len.min(centre + len), centre - first)
}

impl<T: Real> Taps<T> {
    /// The shapes must both have one length or both two, none of them 0.
    pub fn new(shape: &[usize], kernel_shape: &[usize], kernel: &[T]) -> Result<Self> {
        let last = shape.len() - 1;
        let (rows, row) = if last == 0 { (0..1, 0) } else { reach(shape[0], kernel_shape[0]) };
        let (columns, column) = reach(shape[last], kernel_shape[last]);
        let len = rows.len() * columns.len();
        check_memory(bytes_of::<T>(len), format_args!("a kernel of {len} values"))?;
        let mut values = Vec::with_capacity(len);
        for row in rows.clone() {
            values.extend_from_slice(&kernel[row * kernel_shape[last]..][columns.clone()]);
        }
        Ok(if shape[last] == 1 {
            Self { shape: Shape { rows: 1, columns: len }, centre: [0, row], values }
        } else {
            let shape = Shape { rows: rows.len(), columns: columns.len() };
            Self { shape, centre: [row, column], values }
        })
    }

    /// Taps for which output i is the sum over t of tap t times input i + t − centre.
    pub fn for_sums(&self, direction: Direction) -> Self {
        let mut taps = self.clone();
        if direction == Direction::Forward {
            taps.values.reverse();
            taps.centre = self.after_centre();
        }
        taps
    }

    /// The rows and the columns that follow the centre.
    pub fn after_centre(&self) -> [usize; 2] {
        [self.shape.rows - 1 - self.centre[0], self.shape.columns - 1 - self.centre[1]]
    }

    /// A column of the matrix is the kernel, less what falls past the signal's edges.
    pub fn column_norms(&self, signal: Shape) -> Result<Vec<f64>> {
        let (kernel_rows, len) = (self.shape.rows, signal.len());
        let bytes = bytes_of::<f64>(len + (kernel_rows + 2) * signal.columns);
        check_memory(bytes, format_args!("the lengths of {len} columns"))?;
        let (whole, mut norms) = (norm(&self.values), vec![0.0; len]);
        if whole == 0.0 {
            return Ok(norms);
        }
        let mut by_row = Vec::with_capacity(kernel_rows * signal.columns);
        for row in self.values.chunks(self.shape.columns) {
            let squares = row.iter().map(|tap| (tap.widen() / whole).powi(2)).collect();
            by_row.extend(sums_inside(squares, self.centre[1], signal.columns));
        }
        let least = ROUNDINGS_OF_A_ZERO_COLUMN * T::epsilon().widen();
        for column in 0..signal.columns {
            let squares = by_row[column..].iter().step_by(signal.columns).copied().collect();
            for (row, sum) in sums_inside(squares, self.centre[0], signal.rows).enumerate() {
                let share = sum.sqrt();
                norms[row * signal.columns + column] =
                    if share < least { 0.0 } else { share * whole };
            }
        }
        Ok(norms)
    }
}

/// For each of `len` points, the sum of the terms that stay inside when the centre is on it. Sums
/// run outwards from the centre, so that none is a difference of greater ones.
fn sums_inside(mut terms: Vec<f64>, centre: usize, len: usize) -> impl Iterator<Item = f64> {
    (centre + 1..terms.len()).for_each(|i| terms[i] += terms[i - 1]);
    (1..centre).rev().for_each(|i| terms[i - 1] += terms[i]);
    (0..len).map(move |point| {
        let (first, last) =
            (centre.saturating_sub(point), (centre + len - 1 - point).min(terms.len() - 1));
        terms[last] + if first < centre { terms[first] } else { 0.0 }
    })
}
