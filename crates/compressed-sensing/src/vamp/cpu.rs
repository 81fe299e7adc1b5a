//! VAMP iterations on the CPU.

use ptx_launch::Real;

use super::noisy::{Setting, Spectrum};
use super::{GREATEST_SHARE, Tuning};
use crate::amp::damp;
use crate::error::Result;
use crate::solver::{Batch, HostBatch, HostVectors, Problem, Steps, Sum};
use crate::threshold::soft;
use crate::vector::{count_nonzero, squared_norm};

/// What a signal has beside its vectors.
struct Beside<T> {
    /// r₁.
    noisy: Vec<T>,
    /// With a spectrum, the survivors that are assumed, and the setting for those.
    assumed: f64,
    setting: Setting<T>,
}

pub(super) struct Iteration<'p, T> {
    tuning: Tuning<T>,
    /// None if the rows are orthonormal, and y is taken as exact.
    spectrum: Option<Spectrum<'p, T>>,
    /// 0 in the first iteration, which has nothing to blend with.
    damping: T,
    batch: HostBatch<'p, T, Beside<T>>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(
        problem: &'p Problem<'p, T>,
        tuning: Tuning<T>,
        spectrum: Option<Spectrum<'p, T>>,
    ) -> Self {
        let batch = HostBatch::new(problem, |_, v| Beside {
            noisy: v.estimate.clone(),
            assumed: 0.0,
            setting: Setting::default(),
        });
        Self { tuning, spectrum, damping: T::zero(), batch }
    }
}

/// Turns the residual into u, and its sum into the square of the threshold.
fn weigh<T: Real>(v: &mut HostVectors<'_, T>, squares: &[T], setting: Setting<T>) {
    let Setting { share, ridge, threshold } = setting;
    for (residual, &square) in v.residual.iter_mut().zip(squares) {
        *residual /= share * (square + ridge);
    }
    v.status[Sum::Residual] = threshold.widen().powi(2) * squared_norm(&v.residual);
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        let damping = std::mem::replace(&mut self.damping, self.tuning.damping);
        let Self { tuning, spectrum, ref mut batch, .. } = *self;
        // The signal holds r₂ until the commit.
        batch.each(|v, Beside { noisy, assumed, setting }| {
            match spectrum {
                None => {
                    let share = v.status[Sum::Survivors] / noisy.len() as f64;
                    setting.share = T::of(share.min(GREATEST_SHARE));
                }
                Some(_) if *assumed == v.control => {}
                Some(spectrum) => (*assumed, *setting) = (v.control, spectrum.setting(v.control)),
            }
            let share = setting.share;
            for ((signal, &estimate), &noisy) in v.signal.iter_mut().zip(&v.estimate).zip(&*noisy) {
                *signal = (estimate - share * noisy) / (T::one() - share);
            }
        });
        batch.find_residual()?;
        if let Some(spectrum) = spectrum {
            batch.each(|v, beside| weigh(v, spectrum.squares, beside.setting));
        }
        batch.correlate()?;
        batch.each(|v, Beside { noisy, .. }| {
            v.status[Sum::Noise] =
                damp(damping.widen(), v.status[Sum::Noise], v.status[Sum::Residual]);
            let threshold = tuning.threshold * T::of(v.status[Sum::Noise].sqrt());
            for ((candidate, noisy), &clean) in v.candidate.iter_mut().zip(noisy).zip(&v.signal) {
                *noisy = damp(damping, *noisy, clean + tuning.gain * *candidate);
                *candidate = soft(*noisy, threshold);
            }
            v.commit();
            v.status[Sum::Survivors] = count_nonzero(&v.estimate) as f64;
        });
        batch.find_residual()
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
