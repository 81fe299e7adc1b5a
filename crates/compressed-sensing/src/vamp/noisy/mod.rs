//! VAMP with noise, which starts afresh for the signals that have shown some.
//!
//! It works on an equivalent system with orthogonal rows of lengths s. It assumes that k entries
//! survive the threshold, and a [`Tuner`] revises k. With a = k/n, and the ρ for which
//! Σ s²/(s² + ρ) = k, each iteration goes round:
//!
//! 1. r₁ = r₂ + Aᵀu, where u = (y − Ar₂)/(a (s² + ρ)), which trusts the short rows less;
//! 2. x = soft(r₁, α√v), where v = ‖u‖² ρa(1 − a)/(m − k) is the variance of r₁'s error;
//! 3. r₂ = (x − a r₁)/(1 − a).
//!
//! Whatever k is, a fixed point is a LASSO solution.

mod choice;
mod signs;
mod spectrum;

use std::ops::ControlFlow;

use ptx_launch::{Device, Observer, Progress, Real};

pub(super) use choice::keep_better;
pub(super) use signs::{Watch, shows_noise};
pub(super) use spectrum::{Setting, Spectrum};

use super::{METHOD, Tuning, Vamp, cpu, gpu};
use crate::Operator;
use crate::amp::{Assumption, Phase, Tuner};
use crate::solver::{GPU_STRIDE, Limits, Outcomes, Scaled, Scaling};

/// An iteration keeps this share of its step, besides the damping. Without that, about one in ten
/// cycles at a condition number of 1,000.
const STEP_SHARE: f64 = 0.7;

impl Vamp {
    /// The operator's rows have this spectrum, and each signal has `spent` some iterations already.
    pub(super) fn solve_noisy<T: Real>(
        &self,
        device: &Device,
        (operator, spectrum): (&dyn Operator<T>, Spectrum<'_, T>),
        (batch, spent): (&[&[T]], &[usize]),
    ) -> Outcomes<T> {
        let damping = T::of(1.0 - STEP_SHARE * (1.0 - self.damping));
        let tuning = Tuning { gain: T::one(), threshold: T::one(), damping };
        let most_survivors = spectrum.most_survivors();
        // Past half of the entries, step 3 magnifies those that do not survive.
        let survivors = most_survivors.min(spectrum.shape.1 as f64 / 2.0);
        let assumption = Assumption::new(survivors, most_survivors, &|survivors| survivors);
        let limits = self.limits_after(spent.iter().copied().min().unwrap_or(0));
        let tuner = Tuner::new::<T>(&limits, assumption, Phase::Tuning);

        let mut outcomes = Scaled::new(operator, Scaling::None)?.solve(batch, |problem| {
            let budgets = problem.origins.iter().map(|&(i, _)| self.left_after(spent[i]));
            let tuners = || Vec::from_iter(budgets.clone().map(|left| tuner.clone().within(left)));
            let on_gpu = |gpu| {
                let mut steps = gpu::Iteration::new(gpu, problem, tuning, Some(spectrum))?;
                limits.solve(&METHOD, tuners().iter_mut().collect(), &mut steps)
            };
            let on_cpu = || {
                let steps = cpu::Iteration::new(problem, tuning, Some(spectrum));
                limits.solve(&METHOD, tuners().iter_mut().collect(), steps)
            };
            device.dispatch(on_gpu, on_cpu)
        })?;
        for (outcome, spent) in outcomes.iter_mut().zip(spent) {
            outcome.iter_mut().for_each(|found| found.iterations += spent);
        }
        Ok(outcomes)
    }

    /// A solve ends on a GPU only at a look, so both devices count on from there.
    fn left_after(&self, spent: usize) -> usize {
        self.limits.max_iterations - spent.next_multiple_of(GPU_STRIDE)
    }

    /// What is left of the limits, with progress counted on from there.
    fn limits_after(&self, spent: usize) -> Limits {
        let Limits { tolerance, observer, .. } = self.limits.clone();
        let report = move |progress: Progress| -> ControlFlow<()> {
            observer.report(spent + progress.step, progress.total, progress.residual)
        };
        Limits {
            tolerance,
            max_iterations: self.left_after(spent),
            observer: Observer::new(report),
        }
    }
}
