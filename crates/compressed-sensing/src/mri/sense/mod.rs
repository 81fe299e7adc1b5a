//! SENSE (Pruessmann and others, 1999) with a prior (Lustig, Donoho and Pauly, 2007): the picture x
//! with the least ½‖PFSx − y‖² + λ·prior(x).
//!
//! With A = PFS, and from the zero-filled picture, each iteration is one of FISTA's:
//!
//! 1. u = z − τAᴴ(Az − y);
//! 2. x⁺ = the prox of τλ·prior at u;
//! 3. z = x⁺ + β(x⁺ − x).
//!
//! A *round* is eight iterations, each with its own shift of the wavelets. All rounds have the same
//! shifts, so x ends up going round a cycle, and its mean over a round settles. That is the result.

mod cpu;
mod gpu;
mod rounds;
mod schedule;
mod slice;

use std::ops::Range;

use ptx_launch::unstable::faster;
use ptx_launch::{Device, Real, Stop};

pub(crate) use gpu::kernels;

use super::Scan;
use crate::Error;
use crate::complex::Complex;
use crate::error::{Result, ensure};
use crate::memory::{bytes_of, check_memory};
use crate::solver::{Limits, limit_options};
use rounds::{Rounds, Steps};
use slice::{Problem, Slice};

const TOLERANCE: f64 = 3e-3;

/// What a picture is expected to be like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prior {
    /// The sum of the moduli of the differences in four levels of Daubechies wavelets with two
    /// vanishing moments, at eight shifts in turn.
    #[default]
    Wavelet,
    /// The sum of the gradient's lengths, by forward differences that are 0 past the edge.
    TotalVariation,
    /// ½‖x‖².
    L2,
    /// No iterations, but the zero-filled picture: SᴴFᴴy, over each pixel's sum of |S|².
    None,
}

/// The pictures of a [`Scan`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reconstruction<T> {
    /// Slices × rows × columns.
    pub image: Vec<Complex<T>>,
    /// The λ that was used, which is 0 without a prior.
    pub lambda: f64,
    /// The most iterations that a slice took.
    pub iterations: usize,
    /// ‖y − PFSx‖ / ‖y‖, over all the slices.
    pub residual: f64,
    /// Why it stopped. The noise in a scan leaves a residual, so it usually settles.
    pub stop: Stop,
}

/// Finds the picture x with the least ½‖PFSx − y‖² + λ·prior(x), for each slice of a scan y. S
/// multiplies by each coil's map, F is the centred unitary Fourier transform, and P keeps the
/// samples that were taken.
///
/// ```
/// use compressed_sensing::Device;
/// use compressed_sensing::complex::Complex;
/// use compressed_sensing::mri::{Scan, Sense};
///
/// // One even coil took only the centre of k-space, so the picture is flat.
/// let mut samples = vec![Complex::new(0.0f32, 0.0); 16 * 16];
/// samples[8 * 16 + 8] = Complex::new(0.0, 32.0);
/// let (scan, maps) = (Scan::new([1, 1, 16, 16], samples)?, [Complex::new(1.0, 0.0); 16 * 16]);
///
/// let found = Sense::default().run(&Device::auto(), &scan, &maps)?;
/// assert!(found.image.iter().all(|pixel| (pixel - Complex::new(0.0, 2.0)).norm() < 1e-4));
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Sense {
    prior: Prior,
    lambda: Option<f64>,
    limits: Limits,
}

impl Default for Sense {
    fn default() -> Self {
        Self { prior: Prior::default(), lambda: None, limits: Limits::new(1000) }
    }
}

impl Sense {
    /// The default is [`Prior::Wavelet`].
    pub fn prior(mut self, prior: Prior) -> Self {
        self.prior = prior;
        self
    }

    /// The prior's weight, in the units of the scan and the maps. The default follows their scales,
    /// so that the picture depends on neither. Noisier scans want more.
    pub fn lambda(mut self, lambda: f64) -> Self {
        self.lambda = Some(lambda);
        self
    }

    limit_options! {
        /// Stops a slice once eight iterations change it by at most this fraction, where the coils
        /// see it. The default is 3e-3, which is past what the eye can see.
        iterations: "1,000"
    }

    /// Reconstructs a scan from its coils' `maps`, which have its shape and need not be normalised.
    #[inline(never)]
    pub fn run<T: Real>(
        &self,
        device: &Device,
        scan: &Scan<T>,
        maps: &[Complex<T>],
    ) -> Result<Reconstruction<T>> {
        self.limits.check()?;
        let lambda = self.lambda.unwrap_or(0.0);
        let complaint = format_args!("λ is {lambda}, but must be finite and 0 or more");
        ensure(lambda >= 0.0 && lambda.is_finite(), complaint)?;
        let problem = Problem::new(scan, maps, self.prior, self.lambda)?;
        let estimate = problem.estimate(self.limits.max_iterations);
        faster(device, &estimate).dispatch::<_, Error>(
            |gpu| {
                let group = gpu::prepare(gpu, &problem)?;
                self.in_groups(&problem, group, &|slices| {
                    Ok(Box::new(gpu::Iteration::new(gpu, &problem, slices)?))
                })
            },
            || {
                self.in_groups(&problem, cpu::group(&problem), &|slices| {
                    Ok(Box::new(cpu::Iteration::new(&problem, slices)))
                })
            },
        )
    }

    /// Each slice stops by itself, so the size of a group changes nothing.
    fn in_groups<'p, T: Real>(
        &self,
        problem: &Problem<'_, T>,
        group: Group,
        start: &Start<'_, 'p, T>,
    ) -> Result<Reconstruction<T>> {
        let (slices, pixels) = (problem.slices(), problem.shape.len());
        let bytes = bytes_of::<Complex<T>>(slices * pixels) + group.host_bytes;
        check_memory(bytes, format_args!("reconstructing {slices} slices of {pixels} pixels"))?;

        let tolerance = self.limits.tolerance_or::<T>([TOLERANCE; 2]);
        let mut rounds = Rounds::new(&self.limits, self.prior, tolerance);
        let (mut image, mut misfit) = (Vec::with_capacity(slices * pixels), 0.0);
        for first in (0..slices).step_by(group.slices) {
            let numbers: Range<usize> = first..slices.min(first + group.slices);
            let mut steps = start(problem.prepare(numbers.clone()))?;
            let lambdas: Vec<_> = numbers.clone().map(|slice| problem.lambda_of(slice)).collect();
            rounds.run(&mut *steps, &lambdas)?;
            for (slice, (picture, own_misfit)) in numbers.zip(steps.finish()?) {
                problem.restore(slice, &picture, &mut image)?;
                misfit += own_misfit * problem.share_of(slice);
            }
        }
        let (residual, iterations) = (misfit.sqrt(), rounds.longest);
        let stop = match rounds.ran_out {
            true => Stop::IterationLimit,
            false if residual <= tolerance || self.prior == Prior::None => Stop::Converged,
            false => Stop::Settled,
        };
        Ok(Reconstruction { image, lambda: problem.lambda, iterations, residual, stop })
    }
}

/// The slices that a device takes together, and what the host holds for them.
struct Group {
    slices: usize,
    host_bytes: f64,
}

type Start<'f, 'p, T> = dyn Fn(Vec<Slice<T>>) -> Result<Box<dyn Steps<T> + 'p>> + 'f;
