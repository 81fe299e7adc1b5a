//! The samples of a scan.

use ptx_launch::Real;

use crate::complex::Complex;
use crate::error::{Result, check_finite, check_len, ensure};

/// Centred k-space, as slices × coils × rows × columns. A sample was taken if it is not 0 in some
/// coil.
#[derive(Clone, Debug)]
pub struct Scan<T> {
    shape: [usize; 4],
    samples: Vec<Complex<T>>,
}

impl<T: Real> Scan<T> {
    /// A scan of row-major `samples`, which must be finite.
    pub fn new(shape: [usize; 4], samples: Vec<Complex<T>>) -> Result<Self> {
        ensure(!shape.contains(&0), format_args!("a scan cannot have the shape {shape:?}"))?;
        check_len("the scan", &samples, shape.into_iter().fold(1, usize::saturating_mul))?;
        check_finite::<T>("the scan", bytemuck::cast_slice(&samples))?;
        Ok(Self { shape, samples })
    }

    /// The slices, coils, rows and columns.
    pub fn shape(&self) -> [usize; 4] {
        self.shape
    }

    /// The samples, in row-major order.
    pub fn samples(&self) -> &[Complex<T>] {
        &self.samples
    }
}
