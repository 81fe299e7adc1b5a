//! Real and complex values, for the commands that take either.

use std::path::Path;

use anyhow::{Error, Result};
use compressed_sensing::check_memory;
use compressed_sensing::complex::Complex;
use formats::Array;
use ptx_launch::Real;

use super::{bytes_of, checked_values, finite_values, index_of, room_for, unusable};
use crate::complex_files::ComplexOutput;
use crate::session::Common;
use crate::table::{Results, write_array, write_complex_array};

/// `T` itself, or a complex value in that precision.
pub trait Number<T: Real>: Copy + PartialEq + 'static {
    const IS_COMPLEX: bool;

    /// A real value has only the first part.
    fn from_parts(re: T, im: T) -> Self;

    fn to_complex(self) -> Complex<T>;

    /// The array's values, if there is room for them.
    fn values_of(array: &Array) -> Result<Vec<Self>>;

    fn write(results: &Results, shape: &[usize], values: &[Self]) -> Result<()>;

    fn zero() -> Self {
        Self::from_parts(T::zero(), T::zero())
    }

    fn has_finite_parts(self) -> bool {
        let value = self.to_complex();
        value.re.is_finite() & value.im.is_finite()
    }

    fn modulus(self) -> f64 {
        let Complex { re, im } = self.to_complex();
        if im == T::zero() { re.widen().abs() } else { re.widen().hypot(im.widen()) }
    }

    /// The array's values, all finite.
    fn finite_values_of(array: &Array, role: &str, path: &Path) -> Result<Vec<Self>> {
        let values = Self::values_of(array)?;
        let Some(position) = values.iter().position(|value| !value.has_finite_parts()) else {
            return Ok(values);
        };
        drop(values);
        let given = <Complex<f64> as Number<f64>>::values_of(array)?[position];
        Err(unusable_part::<T>(given, &index_of(position, array.shape()), role, path))
    }
}

impl<T: Real> Number<T> for T {
    const IS_COMPLEX: bool = false;

    fn from_parts(re: T, _: T) -> Self {
        re
    }

    fn to_complex(self) -> Complex<T> {
        self.into()
    }

    fn values_of(array: &Array) -> Result<Vec<T>> {
        checked_values(array)
    }

    fn write(results: &Results, shape: &[usize], values: &[T]) -> Result<()> {
        write_array(results, shape, values)
    }

    fn finite_values_of(array: &Array, role: &str, path: &Path) -> Result<Vec<T>> {
        finite_values(array, role, path)
    }
}

impl<T: Real> Number<T> for Complex<T> {
    const IS_COMPLEX: bool = true;

    fn from_parts(re: T, im: T) -> Self {
        Self::new(re, im)
    }

    fn to_complex(self) -> Self {
        self
    }

    fn values_of(array: &Array) -> Result<Vec<Self>> {
        let len = array.shape().iter().product();
        check_memory(bytes_of::<Self>(len), format_args!("a copy of {len} values"))?;
        Ok(array.to_complex())
    }

    fn write(results: &Results, shape: &[usize], values: &[Self]) -> Result<()> {
        write_complex_array(results, shape, values)
    }
}

/// The complaint about a value of which some part is not finite in `T`.
pub fn unusable_part<T: Real>(
    given: Complex<f64>,
    index: &[usize],
    role: &str,
    path: &Path,
) -> Error {
    unusable::<T>(if T::of(given.re).is_finite() { given.im } else { given.re }, index, role, path)
}

/// Where an array of either kind goes.
pub enum ArrayOutput {
    Plain(Results),
    /// Always complex.
    Cfl(ComplexOutput),
}

impl ArrayOutput {
    pub fn new(common: &Common) -> Result<Self> {
        match common.output.as_deref() {
            path if ComplexOutput::is_cfl(path) => ComplexOutput::new(path).map(Self::Cfl),
            _ => common.results().map(Self::Plain),
        }
    }

    pub fn write<T: Real, N: Number<T>>(&self, shape: &[usize], values: &[N]) -> Result<()> {
        match self {
            Self::Plain(results) => N::write(results, shape, values),
            Self::Cfl(output) => {
                let mut complex = room_for(values.len())?;
                complex.extend(values.iter().map(|value| value.to_complex()));
                output.write(shape, &complex)
            }
        }
    }
}
