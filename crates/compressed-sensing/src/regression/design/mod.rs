//! The design as the host reads it: in `f64`, with each column moved and rescaled on the way.
//!
//! A column's centre is one of its own typical values. Taking that from each entry first keeps the
//! digits that a large offset would cost, and makes a constant column exactly 0.

mod dense;
mod packed;
mod sparse;
mod sums;

use ptx_launch::Real;

pub(super) use packed::Packed;
pub(super) use sums::add_multiples;

use crate::Operator;
use crate::error::Result;
use crate::operator::Columns;
use crate::solver::column_scales;

const TYPICAL_ROWS: usize = 7;
/// A variance below this share of the mean square is only its rounding.
const LEAST_VARIANCE: f64 = 1e-13;

/// Column j is read as (aⱼ − centreⱼ) · unitⱼ.
pub(super) struct Frame {
    pub centres: Vec<f64>,
    pub units: Vec<f64>,
}

pub(super) trait Design: Sync {
    fn frame(&self) -> &Frame;
    fn frame_mut(&mut self) -> &mut Frame;
    fn is_sparse(&self) -> bool;

    /// The entries that a column stores.
    fn entries(&self, column: usize) -> usize;

    /// Makes these columns quick to read one at a time.
    fn prepare(&self, _columns: &[usize]) -> Result<()> {
        Ok(())
    }

    /// Each vector's products with every column, in one pass. `with_squares` adds, after those,
    /// each vector's products with the columns' squares.
    fn pass(&self, vectors: &[&[f64]], with_squares: bool) -> Vec<Vec<f64>>;

    /// Sets each vector's product with one column.
    fn correlate(&self, column: usize, vectors: &[&[f64]], products: &mut [f64]);

    /// Takes multiples of some columns from a vector.
    fn subtract(&self, terms: &[(usize, f64)], vector: &mut [f64]);

    /// Takes a multiple of one column, with its rows weighted, from a vector.
    fn subtract_weighted(&self, term: (usize, f64), weights: &[f64], vector: &mut [f64]);

    /// Some columns of a sparse design, with a factor for each row.
    fn packed(&self, _columns: &[usize], _factors: &[f64]) -> Option<Packed> {
        None
    }

    /// Copies some rows of a dense design's columns, with a factor for each of those rows.
    fn copy_rows(&self, _rows: &[usize], _factors: &[f64], _columns: &mut [&mut [f64]]) {}
}

/// Rows that divide the weight evenly.
pub(super) fn typical_rows(weights: &[f64]) -> Vec<usize> {
    let (mut rows, mut passed) = (Vec::new(), 0.0);
    for (row, weight) in weights.iter().enumerate() {
        passed += weight;
        rows.resize(((passed * TYPICAL_ROWS as f64 + 0.5) as usize).min(TYPICAL_ROWS), row);
    }
    rows
}

/// The median of the values in the typical rows.
pub(super) fn centre(rows: &[usize], value: impl Fn(usize) -> f64) -> f64 {
    let mut values: [f64; TYPICAL_ROWS] = std::array::from_fn(|i| value(rows[i]));
    values.sort_unstable_by(f64::total_cmp);
    values[TYPICAL_ROWS / 2]
}

/// A matrix with its columns centred, in units that keep their squares in range.
pub(super) fn of<'a, T: Real>(
    matrix: Columns<'a, T>,
    weights: &[f64],
) -> Result<Box<dyn Design + 'a>> {
    Ok(match matrix {
        Columns::Dense(matrix) => {
            Box::new(dense::DenseDesign::new(matrix, column_scales(matrix.norms())?, weights))
        }
        Columns::Sparse(matrix) => {
            let units = column_scales(&matrix.column_norms()?)?;
            Box::new(sparse::SparseDesign::new(matrix, units, weights))
        }
    })
}

/// The columns' weighted means, and their mean squares about those. Without an intercept, the
/// means count as 0.
#[derive(Clone)]
pub(super) struct Spread {
    pub means: Vec<f64>,
    pub squares: Vec<f64>,
}

impl Spread {
    /// From the mean squares about 0.
    pub fn new(mut means: Vec<f64>, mut squares: Vec<f64>, is_centred: bool) -> Self {
        if !is_centred {
            means.fill(0.0);
        }
        for (square, mean) in squares.iter_mut().zip(&means) {
            let variance = *square - mean * mean;
            *square = if variance > LEAST_VARIANCE * *square { variance } else { 0.0 };
        }
        Self { means, squares }
    }

    /// One for each set of weights.
    pub fn measure(design: &dyn Design, weights: &[&[f64]], is_centred: bool) -> Vec<Self> {
        let mut means = design.pass(weights, true);
        let squares = means.split_off(weights.len());
        let pairs = means.into_iter().zip(squares);
        pairs.map(|(means, squares)| Self::new(means, squares, is_centred)).collect()
    }
}
