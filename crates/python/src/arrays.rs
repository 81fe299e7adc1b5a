//! NumPy arrays in and out, without a copy either way.

use std::convert::Infallible;
use std::ops::Deref;
use std::ptr::NonNull;

use numpy::{Element, PyArray1, PyReadonlyArrayDyn};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use crate::failure::Result;

/// The values of a contiguous, aligned array in the order of its memory. It keeps the array alive,
/// so a job can take it to another thread.
///
/// Python code can still write to the array. So copy what an unchecked loop will trust.
pub struct Array<T> {
    values: NonNull<[T]>,
    _owner: Py<PyAny>,
}

// SAFETY: it only ever lends a `&[T]`, and a `Py` may go to any thread.
unsafe impl<T: Sync> Send for Array<T> {}
// SAFETY: likewise.
unsafe impl<T: Sync> Sync for Array<T> {}

impl<'py, T: Element> FromPyObject<'_, 'py> for Array<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array: PyReadonlyArrayDyn<'py, T> = object.extract()?;
        Ok(Self { values: array.as_slice()?.into(), _owner: object.to_owned().unbind() })
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: NumPy neither frees nor resizes an array that `_owner` still refers to.
        unsafe { self.values.as_ref() }
    }
}

/// Values that become a one-dimensional array, which takes over their memory.
#[derive(Default)]
pub struct Numpy<T>(pub Vec<T>);

impl<'py, T: Element> IntoPyObject<'py> for Numpy<T> {
    type Target = PyArray1<T>;
    type Output = Bound<'py, PyArray1<T>>;
    type Error = Infallible;

    fn into_pyobject(self, py: Python<'py>) -> Result<Self::Output, Infallible> {
        Ok(PyArray1::from_vec(py, self.0))
    }
}

impl<T> Numpy<T> {
    /// `len` values, or a `MemoryError` where collecting them would abort the interpreter.
    pub fn of(len: usize, values: impl Iterator<Item = T>) -> Result<Self> {
        let mut all = Vec::new();
        all.try_reserve_exact(len).map_err(|_| {
            let gigabytes = len as f64 * size_of::<T>() as f64 / 1e9;
            PyMemoryError::new_err(format!("the result would need {gigabytes:.1} GB of memory"))
        })?;
        values.for_each(|value| all.push(value));
        Ok(Self(all))
    }
}

/// An array in the precision that the caller chose.
#[derive(IntoPyObject)]
pub enum Floats {
    Single(Numpy<f32>),
    Double(Numpy<f64>),
}

impl From<Vec<f32>> for Floats {
    fn from(values: Vec<f32>) -> Self {
        Self::Single(Numpy(values))
    }
}

impl From<Vec<f64>> for Floats {
    fn from(values: Vec<f64>) -> Self {
        Self::Double(Numpy(values))
    }
}
