//! Thresholds by modulus. The modulus neither overflows nor underflows on the way.

use bytemuck::cast_slice;
use ptx_launch::{Device, Real};

use super::Complex;
use super::interleaved::paired;
use crate::error::{Result, check_finite_entries};
use crate::operator::Width;
use crate::threshold::{Threshold, threshold_pairs};
use crate::top_k::keep_largest_entries;

/// Shortens each value by `lambda`, stopping at zero, and keeps its phase. NaN stays NaN.
///
/// ```
/// use compressed_sensing::Device;
/// use compressed_sensing::complex::{Complex, soft_threshold};
///
/// let shrunk = soft_threshold(&Device::auto(), &[Complex::new(3.0, 4.0)], 1.0)?;
/// assert_eq!(shrunk, [Complex::new(2.4, 3.2)]);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
pub fn soft_threshold<T: Real>(
    device: &Device,
    x: &[Complex<T>],
    lambda: T,
) -> Result<Vec<Complex<T>>> {
    threshold_pairs(device, x, Threshold::Soft, lambda)
}

/// Keeps the values whose modulus exceeds `threshold`, and zeroes the rest. NaN stays NaN.
pub fn hard_threshold<T: Real>(
    device: &Device,
    x: &[Complex<T>],
    threshold: T,
) -> Result<Vec<Complex<T>>> {
    threshold_pairs(device, x, Threshold::Hard, threshold)
}

/// Keeps the `count` values of greatest modulus, and zeroes the rest. Ties go to the lowest index.
pub fn keep_largest<T: Real>(
    device: &Device,
    x: &[Complex<T>],
    count: usize,
) -> Result<Vec<Complex<T>>> {
    check_finite_entries::<T>("the values", cast_slice(x), Width::Complex)?;
    keep_largest_entries(device, cast_slice(x), Width::Complex, count).map(paired)
}
