//! IHT iterations on the CPU.

use ptx_launch::Real;

use super::Iht;
use crate::error::Result;
use crate::solver::{HostVectors, Problem, Status, Steps};
use crate::top_k::keep_largest_on_cpu;
use crate::vector::dot;

pub(super) struct Iteration<'p, T> {
    options: &'p Iht,
    vectors: HostVectors<'p, T>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(problem: &'p Problem<'p, T>, options: &'p Iht) -> Self {
        Self { options, vectors: HostVectors::new(problem) }
    }

    /// The best step along the gradient in `candidate`, on the support. The signal and the
    /// residual serve as scratch space: the commit that follows rewrites both.
    fn best_step(&mut self) -> Result<f64> {
        let HostVectors { problem, estimate, signal, candidate: gradient, residual: image, .. } =
            &mut self.vectors;
        for i in 0..signal.len() {
            signal[i] = if estimate[i] == T::zero() { T::zero() } else { gradient[i] };
        }
        let length = dot(signal, signal);
        signal.iter_mut().zip(&problem.scales).for_each(|(value, &scale)| *value *= scale);
        problem.operator.apply(signal, image)?;
        let curvature = dot(image, image);
        Ok(if length > 0.0 && curvature > 0.0 { length / curvature } else { 1.0 })
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self, caution: f64) -> Result<()> {
        let HostVectors { problem, candidate, residual, .. } = &mut self.vectors;
        problem.operator.apply_adjoint(residual, candidate)?;
        candidate.iter_mut().zip(&problem.scales).for_each(|(value, &scale)| *value *= scale);
        let step = T::of(caution * self.options.step.map_or_else(|| self.best_step(), Ok)?);

        let HostVectors { estimate, candidate, .. } = &mut self.vectors;
        candidate
            .iter_mut()
            .zip(estimate)
            .for_each(|(gradient, value)| *gradient = *value + step * *gradient);
        keep_largest_on_cpu(candidate, self.options.sparsity);
        self.vectors.commit()
    }

    fn status(&self) -> Result<Status> {
        Ok(self.vectors.status)
    }

    fn signal(self) -> Result<Vec<T>> {
        Ok(self.vectors.signal)
    }
}
