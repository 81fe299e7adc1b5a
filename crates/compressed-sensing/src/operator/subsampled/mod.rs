//! Some coefficients of a fast orthonormal transform.

mod complex;
mod cpu;
mod gpu;

use std::f64::consts::SQRT_2;
use std::fmt;

use ptx_launch::{Device, Gpu, KernelInfo, Real, Resident};

pub(crate) use complex::InterleavedFourier;
pub(super) use gpu::kernels;

use super::{GpuOperator, Operator, ProductCost, Structure, check_operands};
use crate::error::{Result, check_len, ensure};
use crate::fourier::{CosinePlan, CpuPlan};
use crate::memory::{at_once, bytes_of, check_memory};
use crate::shape::Volume;

/// Chosen coefficients of the DCT or the Fourier transform of a real signal, picture or volume,
/// after an optional flip of signs. The rows are orthonormal.
///
/// A shape is `[length]`, `[rows, columns]` or `[slices, rows, columns]`, and values and positions
/// count row by row. Every device takes any size, and is fastest if the lengths have only small
/// prime factors.
///
/// ```
/// use compressed_sensing::{Device, Subsampled, measure};
///
/// let sensor = Subsampled::dct(&[2, 2], &[0, 3])?;
/// let y = measure(&Device::auto(), &sensor, &[1.0f64, 1.0, 1.0, 1.0])?;
/// assert!((y[0] - 2.0).abs() < 1e-12 && y[1].abs() < 1e-12);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone)]
pub struct Subsampled<T> {
    shape: Volume,
    transform: cpu::Transform<T>,
    samples: Vec<Sample>,
    signs: Option<Vec<T>>,
    resident: Resident,
}

/// One measurement: a multiple of a coefficient of the DCT or the unnormalised Fourier transform.
#[derive(Clone, Copy)]
struct Sample {
    position: u32,
    imaginary: bool,
    weight: f64,
}

impl<T: Real> Subsampled<T> {
    /// The coefficients of the orthonormal DCT-II at these distinct positions, in their order.
    pub fn dct(shape: &[usize], positions: &[usize]) -> Result<Self> {
        let shape = check_positions(shape, positions)?;
        let plan_bytes = CosinePlan::<T>::bytes(&shape.lengths);
        let (mut taken, mut samples) = make_room(shape, positions.len(), plan_bytes)?;
        for &position in positions {
            mark_once(&mut taken, position)?;
            samples.push(Sample { position: position as u32, imaginary: false, weight: 1.0 });
        }
        Ok(Self::new(shape, samples, cpu::Transform::Cosine(CosinePlan::new(&shape.lengths))))
    }

    /// The unitary Fourier transform at these positions, where 0 is the constant term.
    ///
    /// A real signal's coefficients come in conjugate pairs. The first of a pair to be listed gives
    /// two measurements, √2 times its real and its imaginary part, and the second gives none.
    /// A coefficient that is its own conjugate gives one.
    pub fn fourier(shape: &[usize], positions: &[usize]) -> Result<Self> {
        let shape = check_positions(shape, positions)?;
        let most = shape.len().min(2 * positions.len());
        let (mut taken, mut samples) = make_room(shape, most, CpuPlan::<T>::bytes(&shape.lengths))?;
        let weight = 1.0 / (shape.len() as f64).sqrt();
        for &position in positions {
            if taken[position] {
                continue;
            }
            let mirror = shape.mirror(position);
            (taken[position], taken[mirror]) = (true, true);
            let part = |imaginary, weight| Sample { position: position as u32, imaginary, weight };
            if mirror == position {
                samples.push(part(false, weight));
            } else {
                samples.extend([false, true].map(|imaginary| part(imaginary, weight * SQRT_2)));
            }
        }
        Ok(Self::new(shape, samples, cpu::Transform::Fourier(CpuPlan::new(&shape.lengths))))
    }

    fn new(shape: Volume, samples: Vec<Sample>, transform: cpu::Transform<T>) -> Self {
        Self { shape, transform, samples, signs: None, resident: Resident::default() }
    }

    /// Multiplies the signal by these values of ±1 first. Random signs spread any signal over all
    /// the coefficients, so that random positions miss nothing.
    pub fn with_signs(self, signs: &[T]) -> Result<Self> {
        check_len("the signs", signs, self.shape.len())?;
        for (i, sign) in signs.iter().enumerate() {
            ensure(
                sign.abs() == T::one(),
                format_args!("sign {i} is {sign}, but must be 1 or -1"),
            )?;
        }
        check_memory(bytes_of::<T>(signs.len()), format_args!("{} signs", signs.len()))?;
        Ok(Self { signs: Some(signs.to_vec()), resident: Resident::default(), ..self })
    }

    fn sign(&self, position: usize) -> T {
        self.signs.as_ref().map_or(T::one(), |signs| signs[position])
    }
}

/// A mark for each position and room for the samples, if they fit beside the transform's plans.
fn make_room(shape: Volume, samples: usize, plan_bytes: f64) -> Result<(Vec<bool>, Vec<Sample>)> {
    let len = shape.len();
    let bytes = bytes_of::<bool>(len) + bytes_of::<Sample>(samples) + plan_bytes;
    check_memory(bytes, format_args!("a transform of {len} values"))?;
    Ok((vec![false; len], Vec::with_capacity(samples)))
}

fn mark_once(taken: &mut [bool], position: usize) -> Result<()> {
    let repeated = std::mem::replace(&mut taken[position], true);
    ensure(!repeated, format_args!("position {position} is sampled twice"))
}

fn check_positions(shape: &[usize], positions: &[usize]) -> Result<Volume> {
    let shape = Volume::new(shape)?;
    ensure(!positions.is_empty(), "no position is sampled")?;
    let (last, len) = (positions.iter().copied().fold(0, usize::max), shape.len());
    ensure(last < len, format_args!("position {last} is past the {len} coefficients"))?;
    Ok(shape)
}

impl<T: Real> Operator<T> for Subsampled<T> {
    fn shape(&self) -> (usize, usize) {
        (self.samples.len(), self.shape.len())
    }

    #[inline(never)]
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y).map(|()| cpu::apply(self, x, y))
    }

    #[inline(never)]
    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y).map(|()| cpu::apply_adjoint(self, y, x))
    }

    fn kernels(&self, _signals: usize) -> Vec<KernelInfo> {
        gpu::kernels_for(self)
    }

    fn cost(&self, _: &Device, signals: usize) -> ProductCost {
        ProductCost::of_transform::<T>(self.shape().1, signals)
    }

    fn scratch_bytes(&self, signals: usize) -> f64 {
        at_once(signals) * self.transform.scratch_bytes(self.shape.len())
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::OrthonormalRows
    }

    #[inline(never)]
    fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
        Ok(Box::new(gpu::Products::new(gpu, self, signals)?))
    }
}

impl<T> fmt::Debug for Subsampled<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Subsampled");
        fields
            .field("shape", &self.shape.lengths)
            .field("samples", &self.samples.len())
            .finish_non_exhaustive()
    }
}
