//! Denoising by the fast gradient projection of Beck and Teboulle (2009).
//!
//! The answer is x = f − Dᵀp, for the field p of vectors no longer than λ that makes x shortest.
//! Each iteration is one stencil: step along Dx, project, and add momentum. The duality gap is
//! Σ (λ|Dx| − p·Dx), a sum of terms that are never negative.

mod band;
mod cpu;
mod exact;
mod gpu;
mod kernels;
mod scaling;

use std::ops::AddAssign;
use std::ops::ControlFlow::{Break, Continue};

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, Polling, faster, repeat};
use ptx_launch::{Device, Gpu, Real, Stop};

pub(super) use kernels::kernels;

use crate::error::{Result, check_len, ensure};
use crate::memory::{bytes_of, check_memory};
use crate::shape::Shape;
use crate::solver::{GPU_STRIDE, Limits, Patience, gather_momentum, limit_options, rounding};
use crate::vector::{LEAST_TASK, squared_distance, squared_norm};
use crate::{Error, Recovery};
use scaling::{Scaling, Survey};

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

/// Sums over the picture x that the field gives, in the units of the [`Scaling`].
#[derive(Clone, Copy, Default)]
struct Sums {
    gap: f64,
    objective: f64,
    /// ‖x‖² and ‖f‖².
    length: f64,
    input_length: f64,
}

impl Sums {
    /// The relative duality gap of x.
    fn own_gap(self) -> f64 {
        (self.gap / self.objective).max(0.0)
    }

    /// That of the mean. Where λ flattens everything, it also magnifies the rounding in x, and the
    /// mean has none.
    fn flat_gap(self) -> f64 {
        self.length / self.input_length
    }

    fn least_gap(self) -> f64 {
        self.own_gap().min(self.flat_gap())
    }
}

impl AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        self.gap += other.gap;
        self.objective += other.objective;
        self.length += other.length;
        self.input_length += other.input_length;
    }
}

/// Whole iterations on one device.
trait Steps<T> {
    /// It may be put off until the sums, which are asked for after [`GPU_STRIDE`] steps at most.
    fn step(&mut self, momentum: T) -> Result<()>;
    fn sums(&mut self) -> Result<Sums>;
    /// The x of the latest sums, in the input's units, and ‖f − x‖² in the scaling's.
    fn picture(self) -> Result<(Vec<T>, f64)>;
}

fn check_room(Shape { rows, columns }: Shape, bytes: f64) -> Result<()> {
    check_memory(bytes, format_args!("denoising {rows}×{columns} values"))
}

fn solved_exactly<T>(signal: Vec<T>, residual: f64) -> Recovery<T> {
    Recovery {
        signal,
        iterations: 0,
        residual,
        gap: Some(0.0),
        lambda: None,
        noise: None,
        stop: Stop::Converged,
    }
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
        faster(device, &self.estimate::<T>(shape))
            .dispatch(|gpu| self.run_on_gpu(gpu, shape, values), || self.run_on_cpu(shape, values))
    }

    fn estimate<T>(&self, shape: Shape) -> Estimate {
        /// What the exact method takes for a value, and an iteration for a pixel's byte.
        const EXACT_SECONDS: f64 = 60e-9;
        const STENCIL_SECONDS: f64 = 0.25e-9;
        /// A GPU's iteration reads five pictures and writes four.
        const PICTURES_MOVED: f64 = 9.0;
        let is_signal = shape.rows == 1;
        let typical_iterations = if is_signal { 1500 } else { 150 };
        let iterations = self.limits.max_iterations.min(typical_iterations) as f64;
        let looks = iterations / GPU_STRIDE as f64;
        let bytes = (shape.len() * size_of::<T>()) as f64;
        Estimate {
            job: "denoising",
            cpu_seconds: if is_signal { 0.0 } else { STENCIL_SECONDS * bytes * iterations },
            serial_cpu_seconds: if is_signal { EXACT_SECONDS * shape.len() as f64 } else { 0.0 },
            device_bytes: PICTURES_MOVED * bytes * iterations,
            launches: iterations + looks + 2.0,
            waits: looks + 1.0,
            bus_bytes: 2.0 * bytes,
            ..Estimate::default()
        }
    }

    fn run_on_gpu<T: Real>(&self, gpu: &Gpu, shape: Shape, values: &[T]) -> Result<Recovery<T>> {
        check_room(shape, bytes_of::<T>(shape.len()))?;
        let (uploaded, survey) = gpu::upload(gpu, values)?;
        let Some(scaling) = Scaling::new(shape, values, survey, self.lambda)? else {
            return Ok(solved_exactly(values.to_vec(), 0.0));
        };
        self.iterate(scaling, gpu::Iteration::new(gpu, scaling, uploaded)?)
    }

    fn run_on_cpu<T: Real>(&self, shape: Shape, values: &[T]) -> Result<Recovery<T>> {
        let bytes = match shape.rows {
            1 => exact::bytes(shape.len()) + bytes_of::<f64>(shape.len()),
            _ => cpu::bytes::<T>(shape),
        };
        check_room(shape, bytes)?;
        let surveys = values.par_chunks(LEAST_TASK).map(|part| Survey::of(part, values.len()));
        let survey = surveys.collect::<Vec<_>>().into_iter().fold(Survey::EMPTY, Survey::merge);
        let Some(scaling) = Scaling::new(shape, values, survey, self.lambda)? else {
            return Ok(solved_exactly(values.to_vec(), 0.0));
        };
        if shape.rows > 1 {
            return self.iterate(scaling, cpu::Iteration::new(scaling, values));
        }
        let noisy: Vec<f64> = values.iter().map(|&value| scaling.centre(value)).collect();
        let clean = exact::denoise(&noisy, scaling.lambda);
        let residual = scaling.residual(squared_distance(&noisy, &clean), squared_norm(&noisy));
        Ok(solved_exactly(
            clean.into_iter().map(|value| scaling.restore(value)).collect(),
            residual,
        ))
    }

    fn iterate<T: Real>(&self, scaling: Scaling, steps: impl Steps<T>) -> Result<Recovery<T>> {
        let tolerance = self.limits.tolerance_or::<T>([1e-4, 1e-6]);
        let Shape { rows, columns } = scaling.shape;
        let mut patience = Patience::until_stalled::<T>(PATIENCE + rows + columns);
        let (mut latest, mut stop) = (None::<Sums>, Stop::IterationLimit);
        // Beside the steps is the age of the momentum.
        let mut state = (steps, 1.0);
        let iterations = repeat::<_, Error>(
            &mut state,
            Polling::every(GPU_STRIDE).at_most(self.limits.max_iterations),
            |(steps, age)| steps.step(T::of(gather_momentum(age))),
            |(steps, age), iterations| {
                let sums = steps.sums()?;
                let last_length = latest.map_or(sums.input_length, |earlier| earlier.length);
                latest = Some(sums);
                if sums.length > last_length * (1.0 + rounding::<T>()) {
                    // Momentum has overshot.
                    *age = 1.0;
                }
                self.limits.report(iterations, sums.least_gap())?;
                let measured = sums.least_gap().max(rounding::<T>());
                let is_last = iterations == self.limits.max_iterations;
                if measured <= tolerance {
                    stop = Stop::Converged;
                } else if !is_last && patience.has_run_out(iterations, [measured]) {
                    stop = Stop::Stalled;
                } else {
                    return Ok(Continue(()));
                }
                Ok(Break(()))
            },
        )?;

        let ((steps, _), sums) = (state, latest.unwrap_or_default());
        let (signal, removed) = if sums.flat_gap() < sums.own_gap() {
            (vec![scaling.restore(0.0); scaling.shape.len()], sums.input_length)
        } else {
            steps.picture()?
        };
        let residual = scaling.residual(removed, sums.input_length);
        Ok(Recovery {
            signal,
            iterations,
            residual,
            gap: Some(sums.least_gap()),
            lambda: None,
            noise: None,
            stop,
        })
    }
}
