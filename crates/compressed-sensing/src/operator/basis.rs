//! Orthonormal bases in which natural signals are sparse.

use ptx_launch::{Buffer, Device, Gpu, KernelInfo, Real};

use super::{Direction, GpuOperator, Operator, ProductCost, Structure, Subsampled, check_operands};
use crate::Error;
use crate::error::{Result, ensure};
use crate::memory::{at_once, bytes_of, check_memory};
use crate::shape::Shape;
use crate::wavelet::{self, DeviceWavelets, Filter, Wavelets};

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
    /// With the shape as it was given.
    Wavelets(Wavelets, Vec<usize>),
    /// The whole transform, whose adjoint is the basis.
    Cosine(Subsampled<T>),
}

impl<T: Real> Basis<T> {
    /// Haar wavelets, of any size on any device. Each level splits the coarse part into sums, which
    /// come first, and differences; an odd value out stays with the sums. It stops after `levels`,
    /// or when one sum is left.
    pub fn haar(shape: &[usize], levels: usize) -> Result<Self> {
        Self::wavelets(shape, Filter::HAAR, levels)
    }

    /// Daubechies wavelets with 2, 4 or 8 vanishing moments, laid out as [`haar`](Self::haar)'s are.
    /// They wrap round the edges. While lengths are even, the coefficients are those of PyWavelets'
    /// `db2`, `db4` and `db8` in its mode `periodization`.
    pub fn daubechies(shape: &[usize], vanishing_moments: usize, levels: usize) -> Result<Self> {
        Self::wavelets(shape, Filter::daubechies(vanishing_moments)?, levels)
    }

    fn wavelets(shape: &[usize], filter: Filter, levels: usize) -> Result<Self> {
        Ok(Self(Kind::Wavelets(Wavelets::new(Shape::new(shape)?, filter, levels), shape.to_vec())))
    }

    /// Moves every wavelet round a circle, by an offset along each axis, as NumPy's `roll` does.
    /// The mean of the results from a few shifts lacks the blocks that each has.
    pub fn shifted(self, offsets: &[usize]) -> Result<Self> {
        let Kind::Wavelets(mut wavelets, shape) = self.0 else {
            return Err(Error::Invalid("only wavelets can be shifted, not cosines".to_owned()));
        };
        let complaint = format_args!("the offsets {offsets:?} do not match the shape {shape:?}");
        ensure(offsets.len() == shape.len(), complaint)?;
        // A single column is kept as a row.
        let moved = offsets.iter().zip(&shape).filter(|&(_, &len)| len > 1).rev();
        for (shift, (offset, len)) in wavelets.shift.iter_mut().rev().zip(moved) {
            *shift = (*shift + offset % len) % len;
        }
        Ok(Self(Kind::Wavelets(wavelets, shape)))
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
            Kind::Wavelets(wavelets, _) => (wavelets.shape.len(), wavelets.shape.len()),
            Kind::Cosine(transform) => transform.shape(),
        }
    }

    #[inline(never)]
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        match &self.0 {
            Kind::Wavelets(wavelets, _) => multiply(wavelets, Direction::Forward, x, y),
            Kind::Cosine(transform) => transform.apply_adjoint(x, y)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        match &self.0 {
            Kind::Wavelets(wavelets, _) => multiply(wavelets, Direction::Adjoint, y, x),
            Kind::Cosine(transform) => transform.apply(y, x)?,
        }
        Ok(())
    }

    fn column_norms(&self) -> Result<Vec<f64>> {
        Ok(vec![1.0; self.shape().1])
    }

    fn kernels(&self, signals: usize) -> Vec<KernelInfo> {
        match &self.0 {
            Kind::Wavelets(..) => wavelet::kernels::<T>(),
            Kind::Cosine(transform) => transform.kernels(signals),
        }
    }

    fn cost(&self, device: &Device, signals: usize) -> ProductCost {
        match &self.0 {
            Kind::Wavelets(wavelets, _) => wavelets.cost::<T>(signals),
            Kind::Cosine(transform) => transform.cost(device, signals),
        }
    }

    fn scratch_bytes(&self, signals: usize) -> f64 {
        match &self.0 {
            Kind::Wavelets(wavelets, _) => at_once(signals) * bytes_of::<T>(wavelets.shape.len()),
            Kind::Cosine(transform) => transform.scratch_bytes(signals),
        }
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::OrthonormalRows
    }

    #[inline(never)]
    fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
        Ok(match &self.0 {
            Kind::Wavelets(wavelets, _) => {
                Box::new(DeviceWavelets::new(gpu, wavelets, 1, signals)?)
            }
            Kind::Cosine(transform) => Box::new(Transposed(transform.on_gpu(gpu, signals)?)),
        })
    }
}

fn multiply<T: Real>(wavelets: &Wavelets, direction: Direction, input: &[T], output: &mut [T]) {
    output.copy_from_slice(input);
    wavelets.multiply::<T, 1>(direction, output, &mut vec![T::zero(); input.len()]);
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
