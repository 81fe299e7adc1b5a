//! The Fourier transform of complex signals, as an operator.

use ptx_launch::Real;

use super::operator::through_interleaved;
use super::{Complex, Operator};
use crate::error::Result;
use crate::operator::InterleavedFourier;

/// The unitary Fourier transform of a complex signal, picture or volume, or some of its
/// coefficients. The rows are orthonormal.
///
/// It is NumPy's `fftn(x, norm="ortho")`. Every device takes any size, and is fastest if the
/// lengths have only small prime factors.
///
/// ```
/// use compressed_sensing::Device;
/// use compressed_sensing::complex::{Complex, Fourier, measure};
///
/// let x = [1.0, 2.0, 3.0].map(Complex::from);
/// let sensor = Fourier::<f64>::new(&[3])?.centred().sampled(&[0])?;
/// let y = measure(&Device::auto(), &sensor, &x)?;
/// assert!((y[0] - Complex::I).norm_sqr() < 1e-24);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fourier<T> {
    real: InterleavedFourier<T>,
}

impl<T: Real> Fourier<T> {
    /// The shape is one, two or three lengths, and values are stored row by row.
    pub fn new(shape: &[usize]) -> Result<Self> {
        Ok(Self { real: InterleavedFourier::new(shape)? })
    }

    /// Puts the origin of both the signal and its spectrum at index n / 2 of each axis, rounded
    /// down, as MRI does. This is NumPy's `fftshift(fftn(ifftshift(x), norm="ortho"))`.
    pub fn centred(self) -> Self {
        Self { real: self.real.centred() }
    }

    /// Keeps only the coefficients at these distinct positions, in their order. Positions count row
    /// by row in the whole spectrum, centred if the transform is, and replace any given before.
    pub fn sampled(self, positions: &[usize]) -> Result<Self> {
        Ok(Self { real: self.real.sampled(positions)? })
    }
}

impl<T: Real> Operator<T> for Fourier<T> {
    through_interleaved!();
}
