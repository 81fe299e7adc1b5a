//! Completion by alternating least squares: X = UVᵀ, and with V held, each row of U is a small
//! linear fit to its own entries. So, in turn, is each row of V.
//!
//! With a ridge of λ on both, the least objective is that of ½‖P(X − M)‖² + λ‖X‖_* (Hastie,
//! Mazumder, Lee and Zadeh, 2015). Without a λ, the data set the shrinkage, by variational Bayes
//! (Lim and Teh, 2007; Ilin and Raiko, 2010). Each coefficient then has a variance beside its mean,
//! and each column of a factor has a normal prior that is learnt from all its lines. A line with few
//! entries stays near the typical line, a column that fits only noise dies away, and on exact data
//! the shrinkage vanishes with the residual.
//!
//! The host looks once in eight iterations, and turns both factors to X's singular vectors. Factors
//! are stored row by row, with columns of zeros up to a multiple of four.

mod balance;
mod cpu;
mod fit;
mod gpu;
mod kernels;
mod search;
mod solve_kernel;
mod systems;

use ptx_launch::Real;

pub(super) use fit::Fit;
pub(super) use kernels::kernels;

use crate::error::Result;

const QUAD: usize = 4;
/// Keeps a divisor above 0, in either precision.
const TINY: f64 = 1e-30;

/// The values in a row of a factor.
fn width_of(rank: usize) -> usize {
    rank.max(1).next_multiple_of(QUAD)
}

/// The share that is added to a system's diagonal. It shortens a step, but moves no solution.
fn damping<T: Real>() -> T {
    T::epsilon().cbrt().powi(2)
}

/// What a pass sums over its lines, as they were before it moved them.
#[derive(Clone, Copy)]
enum Figure {
    /// The squared misses.
    Squares,
    /// What the variances add to those, on average.
    Doubt,
    /// The squared length of the step, by its effect on the objective.
    Step,
    /// The coefficients times the force that shrinks them.
    Pull,
}

const FIGURES: usize = 4;

/// The mean and the variance of one column of a factor.
#[derive(Clone, Copy)]
struct Prior {
    centre: f64,
    spread: f64,
}

/// All that a device holds besides the factors.
#[derive(Clone, Default)]
struct Beliefs {
    figures: [f64; FIGURES],
    /// For U and for V, one for each rank.
    priors: [Vec<Prior>; 2],
}

impl Beliefs {
    fn rank(&self) -> usize {
        self.priors[0].len()
    }

    fn figure(&self, figure: Figure) -> f64 {
        self.figures[figure as usize]
    }
}

/// How one pass fits its lines.
#[derive(Clone, Copy)]
struct Pass {
    ridge: f64,
    /// The weight of the other factor's variances.
    caution: f64,
    /// The noise's variance is these multiples of the last pass's squares and doubt.
    noise_weights: [f64; 2],
    /// The multiple of each step that is taken. Any below 2 lowers the objective.
    relaxation: f64,
}

/// The factors on one device. Side 0 is U, with the rows' entries, and side 1 is V.
trait Steps<T> {
    /// Fits one factor, and learns its priors.
    fn refit(&mut self, side: usize, pass: Pass) -> Result<()>;
    /// With UᵀU and VᵀV, padding included. This is the one step that waits for a GPU.
    fn look(&mut self) -> Result<(Beliefs, [Vec<f64>; 2])>;
    /// Multiplies each factor by its mix, which is stored by columns, and its variances by the
    /// squares of that. The beliefs give the new rank.
    fn mix(&mut self, mixes: [&[T]; 2], beliefs: &Beliefs) -> Result<()>;
    /// Overwrites the last `count` columns before the padding, with values stored row by row.
    fn set_last_columns(&mut self, side: usize, count: usize, values: &[T]) -> Result<()>;
    fn factor(&self, side: usize) -> Result<Vec<T>>;
}

/// A mix, and then the one for variances.
fn with_squares<T: Real>(mix: &[T]) -> Vec<T> {
    mix.iter().copied().chain(mix.iter().map(|&value| value * value)).collect()
}
