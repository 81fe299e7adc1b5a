//! AMP iterations on the CPU.

use ptx_launch::Real;

use super::Tuning;
use crate::error::Result;
use crate::solver::{HostVectors, Problem, Status, Steps};
use crate::threshold::soft;
use crate::vector::dot;

pub(super) struct Iteration<'p, T> {
    tuning: Tuning<T>,
    vectors: HostVectors<'p, T>,
    /// The damped estimate, and the damped residual with its Onsager term.
    carried: Vec<T>,
    z: Vec<T>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(problem: &'p Problem<'p, T>, tuning: Tuning<T>) -> Self {
        let vectors = HostVectors::new(problem);
        Self { tuning, carried: vectors.estimate.clone(), z: problem.y.clone(), vectors }
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self, _: f64) -> Result<()> {
        let Self { tuning, vectors, carried, z } = self;
        let damp = |old: T, new: T| new + tuning.damping * (old - new);
        let threshold = tuning.threshold * T::of(dot(z, z).sqrt());
        vectors.problem.operator.apply_adjoint(z, &mut vectors.candidate)?;
        for ((candidate, carried), &scale) in
            vectors.candidate.iter_mut().zip(carried).zip(&vectors.problem.scales)
        {
            *candidate = soft(*carried + scale * *candidate, threshold);
            *carried = damp(*carried, *candidate);
        }
        vectors.commit()?;
        let survivors = vectors.estimate.iter().filter(|&&value| value != T::zero()).count();
        let onsager = T::of(survivors as f64 / z.len() as f64);
        z.iter_mut()
            .zip(&vectors.residual)
            .for_each(|(z, &residual)| *z = damp(*z, residual + onsager * *z));
        Ok(())
    }

    fn status(&self) -> Result<Status> {
        Ok(self.vectors.status)
    }

    fn signal(self) -> Result<Vec<T>> {
        Ok(self.vectors.signal)
    }
}
