//! Arrays of real or complex numbers.

mod binary;
mod cfl;
mod complex_market;
mod delimited;
mod headed;
mod keyed;
mod labels;
mod layout;
mod market;
pub(crate) mod npy;
pub(crate) mod npz;
mod reader;
mod scipy;
mod sparse;
mod svmlight;
mod table;
mod transpose;
mod triplets;

use std::any::Any;

use graphalg::Real;
use num_complex::Complex;
use ptx_launch::unstable::prefer_huge_pages;

pub use cfl::{read_cfl, read_transposed_cfl, write_cfl};
pub use labels::Labels;
pub use npy::{write_complex_npy, write_npy};
pub use npz::{read_npz, write_npz};
pub use reader::{ArrayReader, StoredArray};
pub use sparse::SparseArray;
pub use table::Table;
pub use triplets::Triplets;

use transpose::{long_axes, transposed, transposed_singly};

use crate::Error;
use crate::error::Result;
use crate::limits::check_memory;

#[derive(Clone, Debug, PartialEq)]
enum Values {
    Single(Vec<f32>),
    Double(Vec<f64>),
    Indices(Vec<u32>),
    Booleans(Vec<bool>),
    ComplexSingle(Vec<Complex<f32>>),
    ComplexDouble(Vec<Complex<f64>>),
}

/// An array of any shape, in row-major order whatever the file's order was.
///
/// ```
/// let array = formats::ArrayReader::default().read("1, 2, 3\n4, 5, 6".as_bytes())?;
/// assert_eq!(array.shape(), [2, 3]);
/// assert_eq!(array.to_vec::<f32>(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
/// # Ok::<(), formats::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Vec<usize>,
    values: Values,
    notes: Vec<String>,
}

fn check_shape(shape: &[usize], count: usize) -> Result<()> {
    match shape.iter().try_fold(1, |size: usize, &len| size.checked_mul(len)) == Some(count) {
        true => Ok(()),
        false => Err(Error::Invalid(format!("{count} values do not have the shape {shape:?}"))),
    }
}

fn rounded<S: Real, T: Real>(value: &Complex<S>) -> Complex<T> {
    Complex::new(T::of(value.re.widen()), T::of(value.im.widen()))
}

fn converted<S, T>(values: &[S], convert: impl Fn(&S) -> T) -> Vec<T> {
    let mut copy = Vec::with_capacity(values.len());
    prefer_huge_pages(&mut copy);
    copy.extend(values.iter().map(convert));
    copy
}

fn flipped<T>(values: &[T], shape: &[usize], flip: fn(&[T], &[usize]) -> Vec<T>) -> Result<Vec<T>> {
    check_memory(size_of_val(values), format_args!("a copy of shape {shape:?}"))?;
    Ok(flip(values, shape))
}

impl Array {
    /// An array of row-major `values`, in their own precision. A scalar's shape is empty.
    pub fn new<T: Real>(shape: &[usize], values: Vec<T>) -> Result<Self> {
        check_shape(shape, values.len())?;
        let wide = values.into_iter().map(T::widen);
        let values = match size_of::<T>() {
            4 => Values::Single(wide.map(|value| value as f32).collect()),
            _ => Values::Double(wide.collect()),
        };
        Ok(Self { shape: shape.to_vec(), values, notes: Vec::new() })
    }

    /// A vector of positions or counts, which [`write_npz`] stores as integers.
    pub fn from_indices(indices: Vec<u32>) -> Self {
        Self { shape: vec![indices.len()], values: Values::Indices(indices), notes: Vec::new() }
    }

    /// The length of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether the values are floats that need no more than `f32`.
    pub fn is_f32(&self) -> bool {
        matches!(self.values, Values::Single(_) | Values::ComplexSingle(_))
    }

    /// Whether the values are complex, as only [`ArrayReader::complex`] and [`read_cfl`] allow. Then
    /// take them with [`to_complex`](Self::to_complex): the other methods give their real parts.
    pub fn is_complex(&self) -> bool {
        matches!(self.values, Values::ComplexSingle(_) | Values::ComplexDouble(_))
    }

    /// What was assumed in reading the file, in words for its user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(crate) fn is_boolean(&self) -> bool {
        matches!(self.values, Values::Booleans(_))
    }

    pub(crate) fn value(&self, position: usize) -> f64 {
        match &self.values {
            Values::Single(values) => values[position].into(),
            Values::Double(values) => values[position],
            Values::Indices(values) => values[position].into(),
            Values::Booleans(values) => values[position].into(),
            Values::ComplexSingle(values) => values[position].re.into(),
            Values::ComplexDouble(values) => values[position].re,
        }
    }

    /// The values, rounded to `T`.
    pub fn to_vec<T: Real>(&self) -> Vec<T> {
        match &self.values {
            Values::Single(values) => converted(values, |&value| T::of(value.into())),
            Values::Double(values) => converted(values, |&value| T::of(value)),
            Values::Indices(values) => converted(values, |&value| T::of(value.into())),
            Values::Booleans(values) => converted(values, |&value| T::of(value.into())),
            Values::ComplexSingle(_) | Values::ComplexDouble(_) => {
                self.values().map(T::of).collect()
            }
        }
    }

    /// The values without a copy if they are stored as `V`, and otherwise the array again.
    #[doc(hidden)]
    pub fn into_stored<V: 'static>(mut self) -> std::result::Result<Vec<V>, Self> {
        let values: &mut dyn Any = match &mut self.values {
            Values::Single(values) => values,
            Values::Double(values) => values,
            Values::Indices(values) => values,
            Values::Booleans(values) => values,
            Values::ComplexSingle(values) => values,
            Values::ComplexDouble(values) => values,
        };
        values.downcast_mut().map(std::mem::take).ok_or(self)
    }

    /// The array with its axes reversed.
    fn transposed(self) -> Result<Self> {
        use Values::{Booleans, ComplexDouble, ComplexSingle, Double, Indices, Single};

        let Self { mut shape, values, notes } = self;
        let values = match values {
            values if long_axes(&shape).len() < 2 => values,
            Single(values) => Single(flipped(&values, &shape, transposed)?),
            Double(values) => Double(flipped(&values, &shape, transposed)?),
            Indices(values) => Indices(flipped(&values, &shape, transposed)?),
            Booleans(values) => Booleans(flipped(&values, &shape, transposed_singly)?),
            ComplexSingle(values) => ComplexSingle(flipped(&values, &shape, transposed_singly)?),
            ComplexDouble(values) => ComplexDouble(flipped(&values, &shape, transposed_singly)?),
        };
        shape.reverse();
        Ok(Self { shape, values, notes })
    }

    /// The values as complex numbers, rounded to `T`.
    pub fn to_complex<T: Real>(&self) -> Vec<Complex<T>> {
        match &self.values {
            Values::ComplexSingle(values) => converted(values, rounded),
            Values::ComplexDouble(values) => converted(values, rounded),
            _ => self.values().map(|value| T::of(value).into()).collect(),
        }
    }

    /// The values one by one, for an array too large to copy.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        (0..self.shape.iter().product()).map(|position| self.value(position))
    }

    /// The values, if each is exactly a `u32`, whatever type it was stored in.
    pub fn to_indices(&self) -> Option<Vec<u32>> {
        let exact = |value: f64| Some(value as u32).filter(|&index| f64::from(index) == value);
        self.values().map(exact).collect()
    }
}
