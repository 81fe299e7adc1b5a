//! Convolution with a kernel, with zeros past the edge: by sums for a short kernel, and as a
//! product of spectra for a long one.
//!
//! The matrix is constant along its diagonals, so its transpose is the convolution with the
//! reversed kernel, and also the same convolution between two reversals of the signal.

mod direct;
mod gpu;
mod kernels;
mod spectral;
mod taps;

use std::fmt;

use ptx_launch::{Device, Gpu, KernelInfo, Real, Resident};

pub(super) use kernels::kernels;

use super::{Direction, GpuOperator, Operator, ProductCost, check_operands};
use crate::error::{Result, check_finite, check_len, ensure};
use crate::memory::at_once;
use crate::shape::Shape;
use spectral::Spectral;
use taps::Taps;

/// The longest kernel that is summed directly.
const MOST_DIRECT_TAPS: usize = 128;

/// The convolution of a signal or a picture with a kernel, such as a blur. The output has the size
/// of the input, which is taken as 0 past its edge. Recovery with it is deconvolution.
///
/// It is SciPy's `signal.convolve(x, kernel, mode="same")`: index (k − 1) / 2 of each of the
/// kernel's lengths k, rounded down, is its centre. Every device takes a kernel of any size.
///
/// ```
/// use compressed_sensing::{Convolution, Device, Omp, measure};
///
/// let (device, blur) = (Device::auto(), Convolution::new(&[5], &[3], &[1.0f64, 4.0, 2.0])?);
/// let y = measure(&device, &blur, &[0.0, 0.0, 0.0, 0.0, 3.0])?;
/// assert_eq!(y, [0.0, 0.0, 0.0, 3.0, 12.0]);
///
/// let found = Omp::new(1).run(&device, &blur, &y)?;
/// assert!((found.signal[4] - 3.0).abs() < 1e-9);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone)]
pub struct Convolution<T> {
    shape: Shape,
    taps: Taps<T>,
    /// For a long kernel.
    spectral: Option<Spectral<T>>,
    resident: Resident,
}

impl<T: Real> Convolution<T> {
    /// Both shapes are `[length]`, or both are `[rows, columns]` with values stored row by row.
    #[inline(never)]
    pub fn new(shape: &[usize], kernel_shape: &[usize], kernel: &[T]) -> Result<Self> {
        let (given, shape) = (shape, Shape::new(shape)?);
        ensure(
            kernel_shape.len() == given.len() && !kernel_shape.contains(&0),
            format_args!(
                "the kernel's shape is {kernel_shape:?}, but must have a length above 0 for each axis of {given:?}"
            ),
        )?;
        check_len(
            "the kernel",
            kernel,
            kernel_shape.iter().copied().fold(1, usize::saturating_mul),
        )?;
        check_finite("the kernel", kernel)?;
        let taps = Taps::new(given, kernel_shape, kernel)?;
        let is_long = taps.values.len() > MOST_DIRECT_TAPS;
        let spectral = is_long.then(|| Spectral::new(shape, &taps)).transpose()?;
        Ok(Self { shape, taps, spectral, resident: Resident::default() })
    }

    fn multiply(&self, direction: Direction, input: &[T], output: &mut [T]) {
        match &self.spectral {
            Some(spectral) => spectral.multiply(direction, input, output),
            None => direct::multiply(self.shape, &self.taps.for_sums(direction), input, output),
        }
    }
}

impl<T: Real> Operator<T> for Convolution<T> {
    fn shape(&self) -> (usize, usize) {
        (self.shape.len(), self.shape.len())
    }

    #[inline(never)]
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y).map(|()| self.multiply(Direction::Forward, x, y))
    }

    #[inline(never)]
    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y).map(|()| self.multiply(Direction::Adjoint, y, x))
    }

    fn column_norms(&self) -> Result<Vec<f64>> {
        self.taps.column_norms(self.shape)
    }

    fn kernels(&self, _signals: usize) -> Vec<KernelInfo> {
        kernels::kernels_for::<T>(self.spectral.is_some())
    }

    fn cost(&self, _: &Device, signals: usize) -> ProductCost {
        const CPU_SECONDS_FOR_A_VALUE: f64 = 1e-9;
        const CPU_SECONDS_FOR_A_BYTE_OF_TAPS: f64 = 0.015e-9;
        if let Some(spectral) = &self.spectral {
            let transform = ProductCost::of_transform::<T>(2 * spectral.padded.len(), signals);
            return transform.then(transform);
        }
        let (values, bytes) = (self.shape.len() as f64 * signals as f64, size_of::<T>() as f64);
        let products = values * self.taps.values.len() as f64;
        ProductCost {
            cpu_seconds: values * CPU_SECONDS_FOR_A_VALUE
                + products * bytes * CPU_SECONDS_FOR_A_BYTE_OF_TAPS,
            device_bytes: 2.0 * values * bytes,
            device_operations: 2.0 * products,
            launches: 1.0,
            ..ProductCost::default()
        }
    }

    fn scratch_bytes(&self, signals: usize) -> f64 {
        let direct = || direct::scratch_bytes(self.shape, &self.taps);
        at_once(signals) * self.spectral.as_ref().map_or_else(direct, Spectral::scratch_bytes)
    }

    #[inline(never)]
    fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
        Ok(match &self.spectral {
            Some(spectral) => Box::new(gpu::Spectra::new(gpu, spectral, &self.resident, signals)?),
            None => Box::new(gpu::Sums::new(gpu, self, signals)?),
        })
    }
}

impl<T> fmt::Debug for Convolution<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Convolution");
        fields.field("shape", &self.shape).field("kernel", &self.taps.shape).finish_non_exhaustive()
    }
}
