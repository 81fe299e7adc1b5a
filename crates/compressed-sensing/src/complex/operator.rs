//! Complex operators, and the real ones that they are on alternating real and imaginary parts.

use ptx_launch::Real;

use super::Complex;
use crate::error::Result;

/// A linear map from complex signals to complex measurements.
///
/// An operator of your own runs on the CPU: an automatic device goes there, and a GPU refuses it.
pub trait Operator<T: Real>: Sync {
    /// The rows and the columns: the lengths of the measurements and of the signal.
    fn shape(&self) -> (usize, usize);

    /// Sets y = Ax. Solvers always pass the lengths that [`shape`](Self::shape) gives.
    fn apply(&self, x: &[Complex<T>], y: &mut [Complex<T>]) -> Result<()>;

    /// Sets x = Aᴴy, with the conjugate transpose.
    fn apply_adjoint(&self, y: &[Complex<T>], x: &mut [Complex<T>]) -> Result<()>;

    /// The same map on alternating real and imaginary parts, with twice the rows and columns. That
    /// of this crate's operators has kernels and shortcuts.
    #[doc(hidden)]
    fn interleaved(&self) -> Option<&dyn crate::Operator<T>> {
        None
    }
}
