//! Arrays of any of the four types that sensing computes in.

use compressed_sensing::complex::Complex;
use pyo3::prelude::*;

use crate::arrays::{Array, Numpy};

/// A real array. Its type chooses the job's precision.
#[derive(FromPyObject)]
pub enum Reals {
    Double(Array<f64>),
    Single(Array<f32>),
}

#[derive(FromPyObject)]
pub enum Complexes {
    Double(Array<Complex<f64>>),
    Single(Array<Complex<f32>>),
}

#[derive(FromPyObject)]
pub enum Given {
    Real(Reals),
    Complex(Complexes),
}

/// Compiles an expression for each precision of some [`Reals`] or [`Complexes`].
macro_rules! in_precision {
    ($kind:ident($values:ident) => $work:expr) => {
        match $values {
            $kind::Double($values) => $work,
            $kind::Single($values) => $work,
        }
    };
    ($kind:ident($first:ident, $second:ident) => $work:expr) => {
        match ($first, $second) {
            ($kind::Double($first), $kind::Double($second)) => $work,
            ($kind::Single($first), $kind::Single($second)) => $work,
            _ => return Err($crate::sensing::mismatch("precisions")),
        }
    };
}

pub(super) use in_precision;

/// Values that become an array of their own type.
#[derive(IntoPyObject)]
pub enum Numbers {
    Double(Numpy<f64>),
    Single(Numpy<f32>),
    ComplexDouble(Numpy<Complex<f64>>),
    ComplexSingle(Numpy<Complex<f32>>),
}

macro_rules! numbers_from {
    ($($variant:ident($entry:ty)),*) => {$(
        impl From<Vec<$entry>> for Numbers {
            fn from(values: Vec<$entry>) -> Self {
                Self::$variant(Numpy(values))
            }
        }
    )*};
}

numbers_from!(Double(f64), Single(f32), ComplexDouble(Complex<f64>), ComplexSingle(Complex<f32>));

/// Positions, as NumPy indexes by them.
pub fn indices(positions: impl IntoIterator<Item = usize>) -> Numpy<i64> {
    Numpy(positions.into_iter().map(|position| position as i64).collect())
}
