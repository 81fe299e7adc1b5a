//! VAMP without noise, which every signal goes through first.
//!
//! It works on an equivalent system with orthonormal rows, so the matrix's singular values do not
//! matter. With δ = m/n, each iteration goes round:
//!
//! 1. r₁ = r₂ + Aᵀ(y − Ar₂)/δ, whose error has variance v = ‖y − Ar₂‖² (1 − δ)/(mδ);
//! 2. x = soft(r₁, α√v);
//! 3. r₂ = (x − a r₁)/(1 − a), where a is the share of x that is not zero.
//!
//! Damping blends r₁ and v with those of the iteration before.

use ptx_launch::{Device, Real};

use super::noisy::Watch;
use super::{METHOD, Tuning, Vamp, cpu, gpu};
use crate::amp::PhaseTransition;
use crate::error::ensure;
use crate::operator::{Dense, Width};
use crate::solver::{Outcomes, Scaled, Scaling};
use crate::vector::norm;
use crate::{DenseMatrix, Operator, Stop};

impl Vamp {
    /// `matrix` is the operator's, and the `scales` take its columns to length 1.
    pub(super) fn solve_whitened<T: Real>(
        &self,
        device: &Device,
        (operator, matrix, scales): (&dyn Operator<T>, Dense<'_, T>, &[T]),
        batch: &[&[T]],
    ) -> Outcomes<T> {
        let whitened = matrix.whitened()?;
        let (mixed, rank) = (whitened.mix(batch), whitened.rows.shape().0);
        // A signal whose measurements have overflowed fails alone, and zeros stand in for it.
        let (zeros, fits) = (vec![T::zero(); rank], |y: &[T]| norm(y).is_finite());
        let mixed_batch = mixed.iter().map(|mixed| &mixed.measurements[..]);
        let mixed_batch: Vec<_> = mixed_batch.map(|y| if fits(y) { y } else { &zeros }).collect();
        let system = (&whitened.rows as &dyn Operator<T>, Some(&whitened.unmixer));
        let outcomes =
            self.solve_orthonormal(device, system, &mixed_batch, self.noise_deadline(operator))?;

        let is_on_gpu = device.gpu().is_some();
        let restored = outcomes.into_iter().zip(batch).zip(&mixed).map(|((outcome, y), mixed)| {
            ensure(
                fits(&mixed.measurements),
                format_args!("the signal is too large for {}", T::NAME),
            )?;
            let length = norm(y);
            let mut found = outcome?.rescaled(|column| scales[column].widen())?;
            if !is_on_gpu {
                found = found.with_residual(operator, y)?;
            } else if length > 0.0 {
                let explainable = found.residual * norm(&mixed.measurements);
                found.residual = explainable.hypot(mixed.unexplained) / length;
            }
            // Whitening drops the part of y that no signal can explain.
            if found.stop == Stop::Converged && found.residual > self.fitted::<T>() {
                found.stop = Stop::Settled;
            }
            Ok(found)
        });
        Ok(restored.collect())
    }

    /// If the operator comes with an unmixer, a GPU reports each residual after that.
    pub(super) fn solve_orthonormal<T: Real>(
        &self,
        device: &Device,
        (operator, unmixer): (&dyn Operator<T>, Option<&DenseMatrix<T>>),
        batch: &[&[T]],
        noise_deadline: usize,
    ) -> Outcomes<T> {
        let (m, n) = (operator.shape().0 as f64, operator.shape().1 as f64);
        let deviation = ((n - m).max(0.0) / (m * m)).sqrt();
        let threshold = T::of(PhaseTransition::best_threshold(m / n, Width::Real) * deviation);
        let tuning = Tuning { gain: T::of(n / m), threshold, damping: T::of(self.damping) };
        let watch = Watch::new::<T>(self.limits.fit_tolerance::<T>(), noise_deadline);
        Scaled::new(operator, Scaling::None)?.solve(batch, |problem| {
            let watches = || vec![watch.clone(); problem.ys.len()];
            let on_gpu = |gpu| {
                let mut steps = gpu::Iteration::new(gpu, problem, tuning, None)?;
                let mut outcomes = self.limits.solve(&METHOD, watches(), &mut steps)?;
                if let Some(unmixer) = unmixer {
                    for (outcome, residual) in
                        outcomes.iter_mut().zip(steps.residuals_after(unmixer)?)
                    {
                        if let Ok(found) = outcome {
                            found.residual = residual;
                        }
                    }
                }
                Ok(outcomes)
            };
            let on_cpu = || {
                self.limits.solve(&METHOD, watches(), cpu::Iteration::new(problem, tuning, None))
            };
            device.dispatch(on_gpu, on_cpu)
        })
    }
}
