//! Element-wise thresholds. They pass NaN through, so that divergence is not hidden as zeros.

mod kernels;
mod modulus;
mod pairs;

use ptx_launch::unstable::faster;
use ptx_launch::{Buffer, Device, Gpu, Grid, KernelInfo, Real};

pub(crate) use kernels::emit_soft;
use kernels::{HardThreshold, SoftThreshold, SvtThreshold};
pub(crate) use modulus::{emit_modulus, emit_scaled_modulus, modulus, scaled_modulus};
pub(crate) use pairs::{Threshold, threshold_pairs};

use crate::error::{Result, ensure, length};
use crate::operator::one_pass;
use crate::vector::tabulate_result;

#[inline]
pub(crate) fn soft<T: Real>(x: T, lambda: T) -> T {
    let excess = x.abs() - lambda;
    if excess <= T::zero() { T::zero() } else { excess.copysign(x) }
}

/// What a kernel needs besides its threshold.
struct Launch<'a, T> {
    gpu: &'a Gpu,
    grid: Grid,
    output: &'a mut Buffer<T>,
    input: &'a Buffer<T>,
    /// The length of both buffers.
    n: u32,
}

fn check_threshold<T: Real>(threshold: T) -> Result<()> {
    let usable = threshold >= T::zero() && threshold.is_finite();
    ensure(
        usable,
        format_args!("the threshold is {threshold}, but must be finite and not negative"),
    )
}

fn apply<T: Real>(
    device: &Device,
    (name, threshold): (&'static str, T),
    x: &[T],
    on_cpu: impl Fn(T) -> T + Send + Sync,
    on_gpu: impl FnOnce(Launch<'_, T>) -> std::result::Result<(), ptx_launch::Error>,
) -> Result<Vec<T>> {
    check_threshold(threshold)?;
    let n = length(x.len())?;
    faster(device, &one_pass::<T>(name, 2 * x.len())).dispatch(
        |gpu| {
            let (input, mut output) = (gpu.upload(x)?, gpu.allocate(x.len())?);
            on_gpu(Launch { gpu, grid: Grid::threads(n), output: &mut output, input: &input, n })?;
            Ok(output.download()?)
        },
        || tabulate_result(x.len(), |i| on_cpu(x[i])),
    )
}

/// Moves each value towards zero by `lambda`, stopping there. NaN stays NaN.
///
/// ```
/// use compressed_sensing::{Device, soft_threshold};
///
/// assert_eq!(soft_threshold(&Device::auto(), &[3.0, -0.5, -2.0], 1.0)?, [2.0, 0.0, -1.0]);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[inline(never)]
pub fn soft_threshold<T: Real>(device: &Device, x: &[T], lambda: T) -> Result<Vec<T>> {
    let shrink = |x| soft(x, lambda);
    apply(
        device,
        ("soft_threshold", lambda),
        x,
        shrink,
        |Launch { gpu, grid, output, input, n }| {
            // SAFETY: both buffers have `n` elements.
            unsafe { gpu.launch(grid, SoftThreshold { y: output, x: input, lambda, n }) }
        },
    )
}

/// Keeps the values whose magnitude exceeds `threshold`, and zeroes the rest. NaN stays NaN.
#[inline(never)]
pub fn hard_threshold<T: Real>(device: &Device, x: &[T], threshold: T) -> Result<Vec<T>> {
    let hard = |x: T| if x.abs() <= threshold { T::zero() } else { x };
    apply(
        device,
        ("hard_threshold", threshold),
        x,
        hard,
        |Launch { gpu, grid, output, input, n }| {
            // SAFETY: both buffers have `n` elements.
            unsafe { gpu.launch(grid, HardThreshold { out: output, x: input, threshold, n }) }
        },
    )
}

/// Shrinks singular values: `max(sigma − tau, 0)`. NaN stays NaN.
pub fn svt_threshold<T: Real>(device: &Device, sigma: &[T], tau: T) -> Result<Vec<T>> {
    let shrink = |sigma: T| if sigma <= tau { T::zero() } else { sigma - tau };
    apply(
        device,
        ("svt_threshold", tau),
        sigma,
        shrink,
        |Launch { gpu, grid, output, input, n }| {
            // SAFETY: both buffers have `n` elements.
            unsafe { gpu.launch(grid, SvtThreshold { sigma_out: output, sigma_in: input, tau, n }) }
        },
    )
}

/// PTX for `soft_threshold_kernel(y, x, lambda: f32, n: u32)`, which does what [`soft_threshold`]
/// does. It may run in place.
pub fn soft_threshold_ptx(sm: u32) -> String {
    KernelInfo::of::<SoftThreshold<f32>>().ptx(sm)
}

/// PTX for `hard_threshold_kernel(out, x, threshold: f32, n: u32)`, which does what
/// [`hard_threshold`] does. It may run in place.
pub fn hard_threshold_ptx(sm: u32) -> String {
    KernelInfo::of::<HardThreshold<f32>>().ptx(sm)
}

/// PTX for `svt_threshold_kernel(sigma_out, sigma_in, tau: f32, n: u32)`, which does what
/// [`svt_threshold`] does. It may run in place.
pub fn svt_threshold_ptx(sm: u32) -> String {
    KernelInfo::of::<SvtThreshold<f32>>().ptx(sm)
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<HardThreshold<T>>(),
        KernelInfo::of::<SoftThreshold<T>>(),
        KernelInfo::of::<SvtThreshold<T>>(),
        KernelInfo::of::<pairs::ThresholdPairs<T>>(),
    ]
}
