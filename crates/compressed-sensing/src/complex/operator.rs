//! Complex operators, and the real ones that they are on alternating real and imaginary parts.

use bytemuck::{cast_slice, cast_slice_mut};
use ptx_launch::Real;

use super::{Complex, Interleaved};
use crate::error::Result;
use crate::operator::{Direction, check_operands, column_norms};

/// A linear map from complex signals to complex measurements.
///
/// An operator of your own runs on the CPU: an automatic device goes there, and a GPU refuses it.
///
/// ```
/// use compressed_sensing::complex::{Complex, Operator};
/// use compressed_sensing::{Device, Error, Iht};
///
/// /// Measures the first two of three values, a quarter turn on.
/// struct Turned;
///
/// impl Operator<f64> for Turned {
///     fn shape(&self) -> (usize, usize) {
///         (2, 3)
///     }
///
///     fn apply(&self, x: &[Complex<f64>], y: &mut [Complex<f64>]) -> Result<(), Error> {
///         y.copy_from_slice(&[x[0] * Complex::I, x[1] * Complex::I]);
///         Ok(())
///     }
///
///     fn apply_adjoint(&self, y: &[Complex<f64>], x: &mut [Complex<f64>]) -> Result<(), Error> {
///         x.copy_from_slice(&[-y[0] * Complex::I, -y[1] * Complex::I, Complex::ZERO]);
///         Ok(())
///     }
/// }
///
/// let y = [Complex::ZERO, Complex::new(0.0, 2.0)];
/// let found = Iht::new(1).run_complex(&Device::auto(), &Turned, &y)?;
/// assert_eq!(found.signal[1], Complex::new(2.0, 0.0));
/// # Ok::<(), Error>(())
/// ```
pub trait Operator<T: Real>: Sync {
    /// The rows and the columns: the lengths of the measurements and of the signal.
    fn shape(&self) -> (usize, usize);

    /// Sets y = Ax. Solvers always pass the lengths that [`shape`](Self::shape) gives.
    fn apply(&self, x: &[Complex<T>], y: &mut [Complex<T>]) -> Result<()>;

    /// Sets x = Aᴴy, with the conjugate transpose.
    fn apply_adjoint(&self, y: &[Complex<T>], x: &mut [Complex<T>]) -> Result<()>;

    /// The length of each column, by which solvers rescale it. Estimates will do.
    ///
    /// By default they are exact if that takes at most 1,024 products. Otherwise every column is
    /// given an estimate of the typical length, so override this if lengths differ widely.
    fn column_norms(&self) -> Result<Vec<f64>> {
        match self.interleaved() {
            Some(real) => Ok(real.column_norms()?.into_iter().step_by(2).collect()),
            None => column_norms(&Interleaved(self)),
        }
    }

    /// The same map on alternating real and imaginary parts, with twice the rows and columns. That
    /// of this crate's operators has kernels and shortcuts.
    #[doc(hidden)]
    fn interleaved(&self) -> Option<&dyn crate::Operator<T>> {
        None
    }
}

macro_rules! forward_through {
    ($pointer:ty) => {
        impl<T: Real, A: Operator<T> + ?Sized> Operator<T> for $pointer {
            fn shape(&self) -> (usize, usize) {
                A::shape(self)
            }

            fn apply(&self, x: &[Complex<T>], y: &mut [Complex<T>]) -> Result<()> {
                A::apply(self, x, y)
            }

            fn apply_adjoint(&self, y: &[Complex<T>], x: &mut [Complex<T>]) -> Result<()> {
                A::apply_adjoint(self, y, x)
            }

            fn column_norms(&self) -> Result<Vec<f64>> {
                A::column_norms(self)
            }

            fn interleaved(&self) -> Option<&dyn crate::Operator<T>> {
                A::interleaved(self)
            }
        }
    };
}

forward_through!(&A);
forward_through!(Box<A>);

/// The shape of the complex operator whose interleaved form this is.
pub(super) fn shape_of<T: Real>(real: &dyn crate::Operator<T>) -> (usize, usize) {
    let (rows, columns) = real.shape();
    (rows / 2, columns / 2)
}

/// One of its products.
pub(super) fn multiply<T: Real>(
    real: &dyn crate::Operator<T>,
    direction: Direction,
    input: &[Complex<T>],
    output: &mut [Complex<T>],
) -> Result<()> {
    let [x, y] = direction.pick([[input, output], [output, input]]);
    check_operands(shape_of(real), x, y)?;
    let (input, output) = (cast_slice(input), cast_slice_mut(output));
    match direction {
        Direction::Forward => real.apply(input, output),
        Direction::Adjoint => real.apply_adjoint(input, output),
    }
}

/// The methods of an operator whose field `real` is its interleaved form.
macro_rules! through_interleaved {
    () => {
        fn shape(&self) -> (usize, usize) {
            super::operator::shape_of::<T>(&self.real)
        }

        fn apply(&self, x: &[Complex<T>], y: &mut [Complex<T>]) -> Result<()> {
            super::operator::multiply(&self.real, $crate::operator::Direction::Forward, x, y)
        }

        fn apply_adjoint(&self, y: &[Complex<T>], x: &mut [Complex<T>]) -> Result<()> {
            super::operator::multiply(&self.real, $crate::operator::Direction::Adjoint, y, x)
        }

        fn interleaved(&self) -> Option<&dyn $crate::Operator<T>> {
            Some(&self.real)
        }
    };
}

pub(super) use through_interleaved;
