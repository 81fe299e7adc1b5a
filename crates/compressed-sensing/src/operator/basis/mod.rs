//! Orthonormal bases in which natural signals are sparse.

mod haar;
mod haar_gpu;

use ptx_launch::{Buffer, Device, Gpu, KernelInfo, Real};

pub(super) use haar_gpu::kernels;

use super::{Direction, GpuOperator, Operator, ProductCost, Structure, Subsampled, check_operands};
use crate::error::Result;
use crate::memory::{at_once, bytes_of, check_memory};
use crate::shape::Shape;
use haar::Haar;

/// An orthonormal basis, as the operator from coefficients to a signal or a picture. Its adjoint
/// finds the coefficients. See [`Composed`](crate::Composed) for its use in recovery.
///
/// A shape is `[length]` or `[rows, columns]`, and pictures are stored row by row.
///
/// ```
/// use compressed_sensing::{Basis, Device, back_project};
///
/// let coefficients = back_project(&Device::auto(), &Basis::haar(&[4], 2)?, &[3.0f64; 4])?;
/// assert!((coefficients[0] - 6.0).abs() < 1e-12 && coefficients[1..] == [0.0; 3]);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Basis<T>(Kind<T>);

#[derive(Clone, Debug)]
enum Kind<T> {
    Haar(Haar),
    /// The whole transform, whose adjoint is the basis.
    Cosine(Subsampled<T>),
}

impl<T: Real> Basis<T> {
    /// Haar wavelets, of any size on any device. Each level splits the coarse part into sums, which
    /// come first, and differences; an odd value out stays with the sums. It stops after `levels`,
    /// or when one sum is left.
    pub fn haar(shape: &[usize], levels: usize) -> Result<Self> {
        Ok(Self(Kind::Haar(Haar::new(Shape::new(shape)?, levels))))
    }

    /// The cosines of the DCT-II, of any size on any device. The shape may also be a volume's.
    pub fn dct(shape: &[usize]) -> Result<Self> {
        let len = crate::shape::Volume::new(shape)?.len();
        check_memory(bytes_of::<usize>(len), format_args!("a transform of {len} values"))?;
        let everything: Vec<usize> = (0..len).collect();
        Ok(Self(Kind::Cosine(Subsampled::dct(shape, &everything)?)))
    }
}

impl<T: Real> Operator<T> for Basis<T> {
    fn shape(&self) -> (usize, usize) {
        match &self.0 {
            Kind::Haar(haar) => (haar.shape.len(), haar.shape.len()),
            Kind::Cosine(transform) => transform.shape(),
        }
    }

    #[inline(never)]
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        match &self.0 {
            Kind::Haar(haar) => haar.multiply(Direction::Forward, x, y),
            Kind::Cosine(transform) => transform.apply_adjoint(x, y)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        match &self.0 {
            Kind::Haar(haar) => haar.multiply(Direction::Adjoint, y, x),
            Kind::Cosine(transform) => transform.apply(y, x)?,
        }
        Ok(())
    }

    fn column_norms(&self) -> Result<Vec<f64>> {
        Ok(vec![1.0; self.shape().1])
    }

    fn kernels(&self, signals: usize) -> Vec<KernelInfo> {
        match &self.0 {
            Kind::Haar(_) => kernels::<T>(),
            Kind::Cosine(transform) => transform.kernels(signals),
        }
    }

    fn cost(&self, device: &Device, signals: usize) -> ProductCost {
        match &self.0 {
            Kind::Haar(haar) => haar.cost::<T>(signals),
            Kind::Cosine(transform) => transform.cost(device, signals),
        }
    }

    fn scratch_bytes(&self, signals: usize) -> f64 {
        match &self.0 {
            Kind::Haar(haar) => at_once(signals) * bytes_of::<T>(haar.shape.len()),
            Kind::Cosine(transform) => transform.scratch_bytes(signals),
        }
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::OrthonormalRows
    }

    #[inline(never)]
    fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
        Ok(match &self.0 {
            Kind::Haar(haar) => Box::new(haar_gpu::Products::new(gpu, haar, signals)?),
            Kind::Cosine(transform) => Box::new(Transposed(transform.on_gpu(gpu, signals)?)),
        })
    }
}

struct Transposed<T>(Box<dyn GpuOperator<T>>);

impl<T> GpuOperator<T> for Transposed<T> {
    fn multiply(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        self.0.multiply(direction.reversed(), input, output)
    }
}
