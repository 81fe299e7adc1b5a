//! What differs between a real problem of `recover` and a complex one.

use std::ops::ControlFlow;

use compressed_sensing::complex::{self, Complex};
use compressed_sensing::{Error, Lasso, Operator, Recovery};
use ptx_launch::{Device, Progress, Real};

use crate::sensing::iterative::Limits;
use crate::sensing::number::Number;
use crate::sensing::solver::{Outcomes, SolverOptions};

/// An operator, and how to solve with it.
pub trait Problem<T: Real> {
    type Value: Number<T>;

    fn matrix_shape(&self) -> (usize, usize);

    fn column_lengths(&self) -> Result<Vec<f64>, Error>;

    fn solve(
        &self,
        solver: &SolverOptions,
        settings: (Option<usize>, &Limits),
        progress: Option<impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static>,
        device: &Device,
        batch: &[Vec<Self::Value>],
    ) -> Outcomes<Self::Value>;

    fn follow_path(
        &self,
        lasso: &Lasso,
        device: &Device,
        y: &[Self::Value],
        points: usize,
    ) -> Result<Vec<Recovery<Self::Value>>, Error>;
}

impl<T: Real> Problem<T> for Box<dyn Operator<T> + '_> {
    type Value = T;

    fn matrix_shape(&self) -> (usize, usize) {
        self.shape()
    }

    fn column_lengths(&self) -> Result<Vec<f64>, Error> {
        self.column_norms()
    }

    fn solve(
        &self,
        solver: &SolverOptions,
        settings: (Option<usize>, &Limits),
        progress: Option<impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static>,
        device: &Device,
        batch: &[Vec<T>],
    ) -> Outcomes<T> {
        solver.run(settings, progress, device, &**self, batch)
    }

    fn follow_path(
        &self,
        lasso: &Lasso,
        device: &Device,
        y: &[T],
        points: usize,
    ) -> Result<Vec<Recovery<T>>, Error> {
        lasso.run_path(device, &**self, y, points)
    }
}

impl<T: Real> Problem<T> for Box<dyn complex::Operator<T> + '_> {
    type Value = Complex<T>;

    fn matrix_shape(&self) -> (usize, usize) {
        (**self).shape()
    }

    fn column_lengths(&self) -> Result<Vec<f64>, Error> {
        (**self).column_norms()
    }

    fn solve(
        &self,
        solver: &SolverOptions,
        settings: (Option<usize>, &Limits),
        progress: Option<impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static>,
        device: &Device,
        batch: &[Vec<Complex<T>>],
    ) -> Outcomes<Complex<T>> {
        solver.run_complex(settings, progress, device, &**self, batch)
    }

    fn follow_path(
        &self,
        _: &Lasso,
        _: &Device,
        _: &[Complex<T>],
        _: usize,
    ) -> Result<Vec<Recovery<Complex<T>>>, Error> {
        Err(Error::Invalid("--path is for real problems, and this one is complex".to_owned()))
    }
}
