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

mod signs;
mod spectrum;

use std::ops::ControlFlow;

use ptx_launch::{Device, Observer, Progress, Real, Stop};

pub(super) use signs::{Watch, shows_noise};
pub(super) use spectrum::{Setting, Spectrum};

use super::{METHOD, Tuning, Vamp, cpu, gpu};
use crate::amp::{Assumption, Phase, Tuner, noise_deviation};
use crate::error::Result;
use crate::solver::{Limits, Outcomes, Scaled, Scaling};
use crate::vector::count_nonzero;
use crate::{Operator, Recovery};

/// An iteration keeps this share of its step, besides the damping. Without that, about one in ten
/// cycles at a condition number of 1,000.
const STEP_SHARE: f64 = 0.7;
/// Odds whose logarithm is this great are decisive.
const DECISIVE: f64 = 4.0;
/// Short of those, an exact fit gives way only to noise of at most this share of y, with so many
/// fewer survivors than half the rank. Dense signals leave more of one or the other.
const GREATEST_NOISE: f64 = 0.5;
const SPARE_SURVIVORS: usize = 4;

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
        let assumption =
            Assumption { survivors, most_survivors, control: survivors, control_for: &|k| k };
        let limits = self.limits_after(spent.iter().copied().min().unwrap_or(0));
        let tuner = Tuner::new::<T>(&limits, assumption, Phase::Tuning);

        let mut outcomes = Scaled::new(operator, Scaling::None)?.solve(batch, |problem| {
            let budgets =
                problem.origins.iter().map(|&(i, _)| self.limits.max_iterations - spent[i]);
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

    /// What is left of the limits, with progress counted on from there.
    fn limits_after(&self, spent: usize) -> Limits {
        let Limits { tolerance, max_iterations, observer } = self.limits.clone();
        let report = move |progress: Progress| -> ControlFlow<()> {
            observer.report(spent + progress.step, progress.total, progress.residual)
        };
        Limits {
            tolerance,
            max_iterations: max_iterations - spent,
            observer: Observer::new(report),
        }
    }
}

/// Puts `noisy` in the place of `first`, if it is the better account of `y`, which goes with the
/// spectrum.
pub(super) fn keep_better<T: Real>(
    first: &mut Result<Recovery<T>>,
    noisy: Result<Recovery<T>>,
    spectrum: Spectrum<'_, T>,
    y: &[T],
) {
    if let (Ok(first), Ok(noisy)) = (first, noisy)
        && is_better(&noisy, first, spectrum, y)
    {
        *first = noisy;
    }
}

/// A square matrix fits any y exactly, and a dense signal without noise must keep that fit.
fn is_better<T: Real>(
    noisy: &Recovery<T>,
    first: &Recovery<T>,
    spectrum: Spectrum<'_, T>,
    y: &[T],
) -> bool {
    let (rows, columns) = spectrum.shape;
    if first.stop != Stop::Converged || rows < columns {
        return true;
    }
    let survivors = count_nonzero(&noisy.signal);
    let noise = noise_deviation(noisy.residual, rows, survivors as f64) * (rows as f64).sqrt();
    let is_sparse = noise <= GREATEST_NOISE && survivors + SPARE_SURVIVORS <= spectrum.rank() / 2;
    spectrum.evidence_of_noise(y, noise) > if is_sparse { -DECISIVE } else { DECISIVE }
}
