//! A solver's vectors on the CPU.

use ptx_launch::Real;

use super::{Problem, Status};
use crate::error::Result;
use crate::vector::dot;

pub(crate) struct HostVectors<'p, T> {
    pub problem: &'p Problem<'p, T>,
    pub estimate: Vec<T>,
    pub signal: Vec<T>,
    /// Aᵀ times a residual, and then the next estimate as it is worked out.
    pub candidate: Vec<T>,
    /// y − Ax.
    pub residual: Vec<T>,
    pub status: Status,
}

impl<'p, T: Real> HostVectors<'p, T> {
    /// The state at x = 0.
    pub fn new(problem: &'p Problem<'p, T>) -> Self {
        let [estimate, signal, candidate] = [(); 3].map(|()| vec![T::zero(); problem.scales.len()]);
        Self {
            problem,
            estimate,
            signal,
            candidate,
            residual: problem.y.clone(),
            status: Status::default(),
        }
    }

    /// Makes the candidate the estimate, and finds its residual.
    pub fn commit(&mut self) -> Result<()> {
        let Self { problem, estimate, signal, candidate, residual, .. } = self;
        std::mem::swap(estimate, candidate);
        for i in 0..estimate.len() {
            candidate[i] -= estimate[i];
            signal[i] = problem.scales[i] * estimate[i];
        }
        problem.operator.apply(signal, residual)?;
        residual.iter_mut().zip(&problem.y).for_each(|(product, &y)| *product = y - *product);
        let [residual, change, estimate] =
            [residual, candidate, estimate].map(|vector| dot(vector, vector));
        self.status = Status { residual, change, estimate };
        Ok(())
    }
}
