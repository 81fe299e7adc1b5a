//! Linear operators: all that a solver knows of the matrix.

mod dense;

use ptx_launch::{Buffer, Gpu, Real};

pub use dense::DenseMatrix;
pub(crate) use dense::kernels;

use crate::error::Result;
use crate::vector::norm;

/// A linear map from signals to measurements, which need not be stored as a matrix.
///
/// An operator of your own runs on the CPU: an automatic device goes there, and a GPU refuses it.
///
/// ```
/// use compressed_sensing::{Device, Error, Iht, Operator};
///
/// /// Measures the first three of five values.
/// struct Head;
///
/// impl Operator<f64> for Head {
///     fn shape(&self) -> (usize, usize) {
///         (3, 5)
///     }
///
///     fn apply(&self, x: &[f64], y: &mut [f64]) -> Result<(), Error> {
///         y.copy_from_slice(&x[..3]);
///         Ok(())
///     }
///
///     fn apply_adjoint(&self, y: &[f64], x: &mut [f64]) -> Result<(), Error> {
///         x.copy_from_slice(&[y[0], y[1], y[2], 0.0, 0.0]);
///         Ok(())
///     }
/// }
///
/// let found = Iht::new(1).run(&Device::auto(), &Head, &[0.0, 2.0, 0.0])?;
/// assert_eq!(found.signal, [0.0, 2.0, 0.0, 0.0, 0.0]);
/// # Ok::<(), Error>(())
/// ```
pub trait Operator<T: Real>: Sync {
    /// The rows and the columns: the lengths of the measurements and of the signal.
    fn shape(&self) -> (usize, usize);

    /// Sets y = Ax. Solvers always pass the lengths that [`shape`](Self::shape) gives.
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()>;

    /// Sets x = Aᵀy.
    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()>;

    /// The length of each column. By default this costs one product for each column.
    fn column_norms(&self) -> Result<Vec<f64>> {
        let (rows, columns) = self.shape();
        let (mut unit, mut column) = (vec![T::zero(); columns], vec![T::zero(); rows]);
        let norms = (0..columns).map(|i| {
            unit[i] = T::one();
            self.apply(&unit, &mut column)?;
            unit[i] = T::zero();
            Ok(norm(&column))
        });
        norms.collect()
    }

    /// Other crates cannot name the result, so only this crate's operators have kernels.
    #[doc(hidden)]
    fn on_gpu(&self, _: &Gpu) -> Result<Box<dyn GpuOperator<T>>> {
        Err(ptx_launch::Error::CpuOnly("this operator".to_owned()).into())
    }
}

/// An operator's products on one GPU, with whatever scratch space they need. Each checks the
/// lengths of its buffers.
pub trait GpuOperator<T> {
    fn apply(&mut self, x: &Buffer<T>, y: &mut Buffer<T>) -> Result<()>;
    fn apply_adjoint(&mut self, y: &Buffer<T>, x: &mut Buffer<T>) -> Result<()>;
}
