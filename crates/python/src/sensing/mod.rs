//! Compressed sensing. A batch is one array, with one signal after another.

pub mod generate;
pub mod low_rank;
pub mod mri;
pub mod operator;
pub mod products;
pub mod recovery;
pub mod regression;
pub mod steps;

mod foreign;
mod numbers;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::failure::Failure;

/// When an iterative job stops. `None` leaves the library's default.
#[derive(Clone, Copy, FromPyObject)]
pub struct Limits {
    tolerance: Option<f64>,
    max_iterations: Option<usize>,
}

/// Gives a solver its [`Limits`] and its job's progress callback.
macro_rules! limited {
    ($solver:expr, $limits:expr, $job:expr) => {
        $solver
            .with($limits.tolerance, |solver, tolerance| solver.tolerance(tolerance))
            .with($limits.max_iterations, |solver, most| solver.max_iterations(most))
            .on_progress($job.observer())
    };
}

use limited;

/// For arguments that the package should have converted.
fn mismatch(what: &str) -> Failure {
    PyTypeError::new_err(format!("the arguments' {what} do not match")).into()
}

/// The failure of one of `count` signals, which are columns in Python.
fn signal_failure(signal: usize, count: usize, error: compressed_sensing::Error) -> Failure {
    let place =
        if count > 1 { format!("in column {signal} of the batch, ") } else { String::new() };
    Failure::of_sensing(&place, error)
}
