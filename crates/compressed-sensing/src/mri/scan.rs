//! The samples of a scan.

use ptx_launch::Real;

use crate::Error;
use crate::complex::Complex;
use crate::error::{Result, ensure};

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
        check_samples("the scan", shape, &samples)?;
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

/// Fails unless `values` fill the shape, and are finite.
pub(super) fn check_samples<T: Real>(
    name: &str,
    shape: [usize; 4],
    values: &[Complex<T>],
) -> Result<()> {
    ensure(!shape.contains(&0), format_args!("a scan cannot have the shape {shape:?}"))?;
    let (len, expected) = (values.len(), shape.into_iter().fold(1, usize::saturating_mul));
    let complaint =
        format_args!("{name} should have {expected} values for the shape {shape:?}, not {len}");
    ensure(len == expected, complaint)?;
    let Some(position) = values.iter().position(|value| !is_finite(value)) else { return Ok(()) };
    let index = [0, 1, 2, 3].map(|axis| {
        let stride: usize = shape[axis + 1..].iter().product();
        position / stride % shape[axis]
    });
    let Complex { re, im } = values[position];
    let part = if re.is_finite() { im } else { re };
    Err(Error::Invalid(format!("there is {part} at index {index:?} of {name}")))
}

pub(super) fn is_finite<T: Real>(value: &Complex<T>) -> bool {
    value.re.is_finite() && value.im.is_finite()
}
