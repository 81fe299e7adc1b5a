//! Element-wise thresholds. They pass NaN through, so that divergence is not hidden as zeros.

mod kernels;

use ptx_launch::{Buffer, Device, Gpu, Grid, KernelInfo, Real};

pub(crate) use kernels::emit_soft;
use kernels::{HardThreshold, SoftThreshold, SvtThreshold};

use crate::error::{Result, ensure, length};
use crate::vector::tabulate;

#[inline]
pub(crate) fn soft<T: Real>(x: T, lambda: T) -> T {
    let excess = x.abs() - lambda;
    if excess <= T::zero() { T::zero() } else { excess.copysign(x) }
}

/// `launch` gets the grid, the output, the input and their length.
fn apply<T: Real>(
    device: &Device,
    x: &[T],
    threshold: T,
    on_cpu: impl Fn(T) -> T + Send + Sync,
    launch: impl FnOnce(
        &Gpu,
        Grid,
        &mut Buffer<T>,
        &Buffer<T>,
        u32,
    ) -> std::result::Result<(), ptx_launch::Error>,
) -> Result<Vec<T>> {
    let usable = threshold >= T::zero() && threshold.is_finite();
    ensure(
        usable,
        format_args!("the threshold is {threshold}, but must be finite and not negative"),
    )?;
    let n = length(x.len())?;
    device.dispatch(
        |gpu| {
            let mut output = gpu.allocate(x.len())?;
            launch(gpu, Grid::threads(n), &mut output, &gpu.upload(x)?, n)?;
            Ok(output.download()?)
        },
        || Ok(tabulate(x.len(), |i| on_cpu(x[i]))),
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
pub fn soft_threshold<T: Real>(device: &Device, x: &[T], lambda: T) -> Result<Vec<T>> {
    apply(
        device,
        x,
        lambda,
        |x| soft(x, lambda),
        |gpu, grid, y, x, n| {
            // SAFETY: both buffers have `n` elements.
            unsafe { gpu.launch(grid, SoftThreshold { y, x, lambda, n }) }
        },
    )
}

/// Keeps the values whose magnitude exceeds `threshold`, and zeroes the rest. NaN stays NaN.
pub fn hard_threshold<T: Real>(device: &Device, x: &[T], threshold: T) -> Result<Vec<T>> {
    let hard = |x: T| if x.abs() <= threshold { T::zero() } else { x };
    apply(device, x, threshold, hard, |gpu, grid, out, x, n| {
        // SAFETY: both buffers have `n` elements.
        unsafe { gpu.launch(grid, HardThreshold { out, x, threshold, n }) }
    })
}

/// Shrinks singular values: `max(sigma − tau, 0)`. NaN stays NaN.
pub fn svt_threshold<T: Real>(device: &Device, sigma: &[T], tau: T) -> Result<Vec<T>> {
    let shrink = |sigma: T| if sigma <= tau { T::zero() } else { sigma - tau };
    apply(device, sigma, tau, shrink, |gpu, grid, sigma_out, sigma_in, n| {
        // SAFETY: both buffers have `n` elements.
        unsafe { gpu.launch(grid, SvtThreshold { sigma_out, sigma_in, tau, n }) }
    })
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
    ]
}
