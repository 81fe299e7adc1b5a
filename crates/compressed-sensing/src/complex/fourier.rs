//! The Fourier transform of complex signals, as an operator.

use bytemuck::{cast_slice, cast_slice_mut};
use ptx_launch::Real;

use super::{Complex, Operator};
use crate::Operator as _;
use crate::error::{Result, check_len};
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
/// assert!((y[0] - Complex::I).norm() < 1e-12);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fourier<T>(InterleavedFourier<T>);

impl<T: Real> Fourier<T> {
    /// The shape is one, two or three lengths, and values are stored row by row.
    pub fn new(shape: &[usize]) -> Result<Self> {
        InterleavedFourier::new(shape).map(Self)
    }

    /// Puts the origin of both the signal and its spectrum at index n / 2 of each axis, rounded
    /// down, as MRI does. This is NumPy's `fftshift(fftn(ifftshift(x), norm="ortho"))`.
    pub fn centred(self) -> Self {
        Self(self.0.centred())
    }

    /// Keeps only the coefficients at these distinct positions, in their order. Positions count row
    /// by row in the whole spectrum, centred if the transform is, and replace any given before.
    pub fn sampled(self, positions: &[usize]) -> Result<Self> {
        self.0.sampled(positions).map(Self)
    }

    fn check_operands(&self, x: &[Complex<T>], y: &[Complex<T>]) -> Result<()> {
        let (rows, columns) = self.shape();
        check_len("x", x, columns)?;
        check_len("y", y, rows)
    }
}

impl<T: Real> Operator<T> for Fourier<T> {
    fn shape(&self) -> (usize, usize) {
        let (rows, columns) = self.0.shape();
        (rows / 2, columns / 2)
    }

    fn apply(&self, x: &[Complex<T>], y: &mut [Complex<T>]) -> Result<()> {
        self.check_operands(x, y)?;
        self.0.apply(cast_slice(x), cast_slice_mut(y))
    }

    fn apply_adjoint(&self, y: &[Complex<T>], x: &mut [Complex<T>]) -> Result<()> {
        self.check_operands(x, y)?;
        self.0.apply_adjoint(cast_slice(y), cast_slice_mut(x))
    }

    fn interleaved(&self) -> Option<&dyn crate::Operator<T>> {
        Some(&self.0)
    }
}
