//! Denoising by the fast gradient projection of Beck and Teboulle (2009).
//!
//! The answer is x = f − Dᵀp, for the field p of vectors no longer than λ that makes x shortest.
//! Each iteration is one stencil: step along Dx, project, and add momentum. The duality gap is
//! Σ (λ|Dx| − p·Dx), a sum of terms that are never negative.

mod cpu;
mod exact;
mod gpu;

use ptx_launch::{Device, Real, Stop};

pub(super) use gpu::kernels;

use crate::Recovery;
use crate::error::{Result, check_finite, check_len, ensure};
use crate::shape::Shape;
use crate::solver::{GPU_STRIDE, Limits, Patience, gather_momentum, limit_options, rounding};
use crate::vector::{norm, squared_norm};

/// Iterations without a smaller gap, after which it gives up. Information moves one pixel an
/// iteration, so the picture's width and height are added.
const PATIENCE: usize = 1000;

/// Total variation denoising: the x that minimises ½‖x − f‖² + λ·TV(x). It flattens noise, and
/// keeps edges. In a picture, TV is isotropic.
///
/// The CPU solves a signal exactly, in one pass. Otherwise it iterates.
///
/// ```
/// use compressed_sensing::{Device, TvDenoise};
///
/// let found = TvDenoise::new(0.1).run(&Device::auto(), &[2], &[0.0f64, 1.0])?;
/// assert!((found.signal[0] - 0.1).abs() < 1e-6 && (found.signal[1] - 0.9).abs() < 1e-6);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct TvDenoise {
    lambda: f64,
    limits: Limits,
}

/// The input about its mean, with greatest magnitude 1.
struct Noisy<T> {
    shape: Shape,
    values: Vec<T>,
    lambda: T,
    step: T,
}

/// Sums over the picture x that the field gives.
#[derive(Clone, Copy, Default)]
struct Sums {
    gap: f64,
    objective: f64,
    /// ‖x‖².
    length: f64,
}

/// Whole iterations on one device.
trait Steps<T> {
    fn step(&mut self, momentum: T) -> Result<()>;
    /// Works out x.
    fn sums(&mut self) -> Result<Sums>;
    /// The x last worked out.
    fn picture(self) -> Result<Vec<T>>;
}

impl TvDenoise {
    /// A solver for this λ, in the units of the values. 0 changes nothing.
    pub fn new(lambda: f64) -> Self {
        Self { lambda, limits: Limits::new(20_000) }
    }

    limit_options! {
        /// Stops once the relative duality gap is at most this. The default is 1e-6 in `f64` and
        /// 1e-4 in `f32`.
        iterations: "20,000"
    }

    /// Denoises a signal of shape `[length]`, or a picture of shape `[rows, columns]` given row by
    /// row. The result's residual is ‖f − x‖ / ‖f‖.
    #[inline(never)]
    pub fn run<T: Real>(
        &self,
        device: &Device,
        shape: &[usize],
        values: &[T],
    ) -> Result<Recovery<T>> {
        let (shape, lambda) = (Shape::new(shape)?, self.lambda);
        ensure(lambda >= 0.0, format_args!("lambda is {lambda}, but must be 0 or more"))?;
        self.limits.check()?;
        check_len("the input", values, shape.len())?;
        check_finite("the input", values)?;

        let share = 1.0 / values.len() as f64;
        let mean: f64 = values.iter().map(|value| value.widen() * share).sum();
        let spread =
            values.iter().fold(0.0, |most: f64, value| most.max((value.widen() - mean).abs()));
        ensure(spread.is_finite(), "the range of the input overflows")?;
        // Any λ above the sum of the magnitudes gives the mean.
        let lambda = (lambda / spread).min(values.len() as f64);
        let exactly = |signal| Recovery {
            signal,
            iterations: 0,
            residual: 0.0,
            gap: Some(0.0),
            lambda: None,
            stop: Stop::Converged,
        };
        if spread == 0.0 || T::of(lambda).powi(2) < T::min_positive_value() {
            return Ok(exactly(values.to_vec()));
        }
        let centred = || values.iter().map(|value| (value.widen() - mean) / spread);
        let step = T::of(super::greatest_gain(shape).recip());
        let noisy =
            Noisy { shape, values: centred().map(T::of).collect(), lambda: T::of(lambda), step };
        let mut found = device.dispatch(
            |gpu| self.iterate(&noisy, gpu::Iteration::new(gpu, &noisy)?),
            || match shape.rows {
                1 => Ok(exactly(
                    exact::denoise(&centred().collect::<Vec<_>>(), lambda)
                        .into_iter()
                        .map(T::of)
                        .collect(),
                )),
                _ => self.iterate(&noisy, cpu::Iteration::new(&noisy)),
            },
        )?;
        let removed: Vec<T> =
            found.signal.iter().zip(&noisy.values).map(|(&x, &f)| f - x).collect();
        found.residual = norm(&removed) * (spread / norm(values));
        found.signal.iter_mut().for_each(|value| *value = T::of(mean + spread * value.widen()));
        Ok(found)
    }

    fn iterate<T: Real>(&self, noisy: &Noisy<T>, mut steps: impl Steps<T>) -> Result<Recovery<T>> {
        let (tolerance, length) =
            (self.limits.tolerance_or::<T>([1e-4, 1e-6]), squared_norm(&noisy.values));
        let mut patience = Patience::new(PATIENCE + noisy.shape.rows + noisy.shape.columns);
        let (mut iterations, mut age, mut last_length) = (0, 1.0f64, length);
        loop {
            for _ in 0..GPU_STRIDE.min(self.limits.max_iterations - iterations) {
                steps.step(T::of(gather_momentum(&mut age)))?;
                iterations += 1;
            }
            let sums = steps.sums()?;
            if sums.length > last_length * (1.0 + rounding::<T>()) {
                // Momentum has overshot.
                age = 1.0;
            }
            last_length = sums.length;
            // Where λ flattens everything, it also magnifies the rounding in x. The mean has none.
            let (flat_gap, own_gap) = (sums.length / length, (sums.gap / sums.objective).max(0.0));
            let gap = flat_gap.min(own_gap);
            self.limits.report(iterations, gap)?;
            let stop = match gap.max(rounding::<T>()) {
                measured if measured <= tolerance => Stop::Converged,
                _ if iterations == self.limits.max_iterations => Stop::IterationLimit,
                measured if patience.has_run_out(iterations, [measured]) => Stop::Stalled,
                _ => continue,
            };
            let signal = if flat_gap < own_gap {
                vec![T::zero(); noisy.values.len()]
            } else {
                steps.picture()?
            };
            return Ok(Recovery {
                signal,
                iterations,
                residual: 0.0,
                gap: Some(gap),
                lambda: None,
                stop,
            });
        }
    }
}
