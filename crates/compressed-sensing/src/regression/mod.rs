//! Penalised regression: the LASSO (Tibshirani, 1996), the elastic net (Zou and Hastie, 2005) and
//! the group LASSO (Yuan and Lin, 2006), cross-validated along warm paths (Friedman, Hastie and
//! Tibshirani, 2010).
//!
//! A fold is the same design with other weights on its rows, so all folds share each pass over the
//! matrix. The CPU solves by working sets, in `f64` whatever the data's precision. A GPU runs FISTA
//! with a signal for each fold, and turns to working sets where that is slow.

mod centred;
mod cpu;
mod design;
mod folds;
mod gpu;
mod grid;
mod kernels;
mod penalty;
mod problem;
mod search;
mod working_set;

use ptx_launch::{Device, Real, Stop};

pub(crate) use kernels::kernels;

use crate::error::Result;
use crate::operator::Columns;
use crate::solver::{Demand, Limits, limit_options};
use crate::{Error, Operator};
use folds::Holdout;
use grid::Grid;
use problem::Problem;
use search::Search;

/// Of FISTA, at one alpha.
const TYPICAL_ITERATIONS: usize = 100;
/// The work of working sets over FISTA's, for one fit and along a path.
const WORKING_SETS_SHARES: [f64; 2] = [0.2, 0.05];

/// Coefficients that are not 0, each with its column.
type Terms = Vec<(usize, f64)>;

#[derive(Clone, Debug)]
enum Alpha {
    Given(f64),
    ByFolds(usize),
    BySplits(Vec<Holdout>),
}

/// A linear model with a penalty, on scikit-learn's scale. It finds the β and b that minimise
///
/// ½ · mean of (y − Xβ − b)² + alpha · Σ weight · (l1_ratio · |β| + ½ (1 − l1_ratio) · β²).
///
/// The design X is a [`DenseMatrix`](crate::DenseMatrix), a [`DenseView`](crate::DenseView) or a
/// [`SparseMatrix`](crate::SparseMatrix), with a column for each feature.
///
/// ```
/// use compressed_sensing::{DenseMatrix, Device, Regression};
///
/// let design = DenseMatrix::from_rows(3, 1, &[0.0f64, 1.0, 3.0])?;
/// let regression = Regression::new(0.5).sample_weights(&[2.0, 1.0, 1.0]);
/// let fit = regression.run(&Device::auto(), &design, &[1.0, 2.0, 6.0])?;
/// assert!((fit.coefficients[0] - 4.0 / 3.0).abs() < 1e-6);
/// assert!((fit.intercept - 7.0 / 6.0).abs() < 1e-6);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Regression {
    alpha: Alpha,
    l1_ratio: f64,
    intercept: bool,
    nonnegative: bool,
    standardize: bool,
    sample_weights: Option<Vec<f64>>,
    penalty_weights: Option<Vec<f64>>,
    groups: Option<Vec<usize>>,
    seed: Option<u64>,
    grid: Grid,
    limits: Limits,
}

/// A fitted [`Regression`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit<T> {
    /// One for each feature, in the data's units.
    pub coefficients: Vec<T>,
    /// It is 0 if none was fitted.
    pub intercept: T,
    /// As it was given, or as cross-validation chose it.
    pub alpha: f64,
    /// The relative duality gap: how far above its least value the objective can be, as a fraction.
    pub gap: f64,
    /// The iterations of the whole job. Folds that run together count once.
    pub iterations: usize,
    /// Why it stopped. It has converged only if every fold has too, at every alpha.
    pub stop: Stop,
    /// The alphas that cross-validation tried, greatest first. Without it there are none.
    pub path: Vec<PathPoint<T>>,
}

/// What cross-validation found at one alpha.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PathPoint<T> {
    /// The strength of the penalty.
    pub alpha: f64,
    /// The mean of the folds' errors.
    pub error: f64,
    /// Each fold's mean squared error on the rows that it held out.
    pub fold_errors: Vec<f64>,
    /// Each (feature, coefficient) that is not 0 in a fit to all rows, in the features' order.
    pub coefficients: Vec<(usize, T)>,
}

impl Regression {
    /// A fit at this alpha. An alpha of 0 gives least squares.
    pub fn new(alpha: f64) -> Self {
        Self {
            alpha: Alpha::Given(alpha),
            l1_ratio: 1.0,
            intercept: true,
            nonnegative: false,
            standardize: false,
            sample_weights: None,
            penalty_weights: None,
            groups: None,
            seed: None,
            grid: Grid::DEFAULT,
            limits: Limits::new(10_000),
        }
    }

    /// A fit to all rows, at the alpha whose error is least over this many folds. Each fold holds
    /// out one run of neighbouring rows, unless they are [`shuffled`](Self::shuffled).
    pub fn cross_validated(folds: usize) -> Self {
        Self { alpha: Alpha::ByFolds(folds), ..Self::new(1.0) }
    }

    /// As [`cross_validated`](Self::cross_validated), with folds of the caller's own. Each is the
    /// rows to fit and the rows to test on, counted from 0. A row that is listed twice counts twice.
    pub fn on_splits(splits: &[(Vec<usize>, Vec<usize>)]) -> Self {
        let holdouts = splits.iter().map(|(fitted, held_out)| Holdout::new(fitted, held_out));
        Self { alpha: Alpha::BySplits(holdouts.collect()), ..Self::new(1.0) }
    }

    /// The share of the penalty that is L1: 1 by default, for the LASSO, and 0 for ridge regression.
    /// At 0 no alpha leaves every feature out, so cross-validation needs an
    /// [`alpha_list`](Self::alpha_list).
    pub fn l1_ratio(self, l1_ratio: f64) -> Self {
        Self { l1_ratio, ..self }
    }

    /// Whether to fit an intercept, as by default. It has no penalty.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Whether no coefficient may be negative. By default any may.
    pub fn nonnegative(self, nonnegative: bool) -> Self {
        Self { nonnegative, ..self }
    }

    /// Whether to penalise each feature as if its variance over all rows were 1. By default it is
    /// penalised as it is. Either way, coefficients are in the data's units.
    pub fn standardize(self, standardize: bool) -> Self {
        Self { standardize, ..self }
    }

    /// A weight of 0 or more for each row. A row of weight 2 counts as that row twice.
    pub fn sample_weights(self, weights: &[f64]) -> Self {
        Self { sample_weights: Some(weights.to_vec()), ..self }
    }

    /// A factor for each feature's penalty, in both its parts. One of 0 leaves it unpenalised.
    pub fn penalty_weights(self, weights: &[f64]) -> Self {
        Self { penalty_weights: Some(weights.to_vec()), ..self }
    }

    /// A label for each feature. Those with one label enter the model together: their Euclidean
    /// length takes the place of |β|. They must have the same penalty weight.
    pub fn groups(self, labels: &[usize]) -> Self {
        Self { groups: Some(labels.to_vec()), ..self }
    }

    /// Deals the rows into folds at random.
    pub fn shuffled(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// How many alphas cross-validation tries; by default 100. They are evenly spaced in logarithm,
    /// from the least that leaves every penalised feature out downwards.
    pub fn alphas(self, count: usize) -> Self {
        Self { grid: Grid { count, ..self.grid }, ..self }
    }

    /// The least of those alphas over the greatest; by default 0.001.
    pub fn alpha_span(self, span: f64) -> Self {
        Self { grid: Grid { span, ..self.grid }, ..self }
    }

    /// Makes cross-validation try these alphas instead. They may be in any order, and may include 0.
    pub fn alpha_list(self, alphas: &[f64]) -> Self {
        Self { grid: Grid { list: Some(alphas.to_vec()), ..self.grid }, ..self }
    }

    limit_options! {
        /// Each fit stops once its relative duality gap is at most this. The default is 1e-4 in
        /// `f32`. In `f64` it is 1e-8, and 1e-6 along the paths of cross-validation.
        iterations: "10,000 for each fit"
    }

    /// Fits the target `y`, which has a value for each row of the design.
    #[inline(never)]
    pub fn run<T: Real>(
        &self,
        device: &Device,
        design: &dyn Operator<T>,
        y: &[T],
    ) -> Result<Fit<T>> {
        let complaint = "regression needs a DenseMatrix, a DenseView or a SparseMatrix";
        let columns = Columns::of(design).ok_or_else(|| Error::Invalid(complaint.to_owned()))?;
        let problem = Problem::new(self, columns, y)?;
        let (solves, share) = match self.alpha {
            Alpha::Given(_) => (1, WORKING_SETS_SHARES[0]),
            _ => (self.grid.len() * problem.batches().len(), WORKING_SETS_SHARES[1]),
        };
        let demand = Demand::new("regression", kernels::all::<T>(), TYPICAL_ITERATIONS * solves);
        let demand = Demand { cpu_share: share, launches: 9, ..demand };
        let tolerances = [1e-6, 1e-8].map(|double| self.limits.tolerance_or::<T>([1e-4, double]));
        let search = Search { options: self, problem: &problem, tolerances };
        let found =
            self.limits.run(device, design, &vec![y; problem.batch_len], demand, &|device| {
                device.dispatch(
                    |gpu| search.run(&gpu::OnGpu::new(gpu, &problem, design, columns)?),
                    || cpu::run(&search),
                )
            })?;
        found.into_fit(&problem)
    }
}
