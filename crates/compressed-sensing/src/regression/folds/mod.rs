//! Folds, and what a solver needs to know of one's least squares.

mod holdouts;
mod moments;
mod rows;

pub(super) use holdouts::Holdout;
pub(super) use moments::Moments;
pub(super) use rows::{Rows, Split};

use super::working_set::Descent;
use crate::error::Result;

/// What some coefficients leave of the target, once the intercept is fitted.
pub(super) struct Misfit {
    /// What a pass over the matrix turns into the correlations.
    pub vector: Vec<f64>,
    /// The mean square over the rows that are fitted, and over those held out.
    pub squares: f64,
    pub held_out: f64,
}

/// The least squares of one fold, whose columns are centred if there is an intercept.
pub(super) trait Fold: Sync {
    /// Each column's product with itself. It is 0 if the column is constant in this fold.
    fn squares(&self) -> &[f64];

    /// Makes ready to work on these columns, and says what that costs.
    fn prepare(&self, columns: &[usize]) -> Result<Work>;

    fn misfit(&self, terms: &[(usize, f64)]) -> Misfit;

    /// The products of some columns with the residual.
    fn correlate(&self, terms: &[(usize, f64)], columns: &[usize]) -> Vec<f64>;

    /// For each of the columns from `first` on, its products with those up to and including itself.
    fn overlaps(&self, columns: &[usize], first: usize) -> Vec<Vec<f64>>;

    /// Runs a descent, and says whether it has settled.
    fn descend(&self, descent: &mut Descent, sweeps: usize) -> bool;
}

/// The multiplications of two jobs on some columns.
pub(super) struct Work {
    /// Their products with one vector.
    pub sweep: usize,
    /// All their products with each other.
    pub overlaps: usize,
}
