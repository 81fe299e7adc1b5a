//! The Python exception for each of the libraries' errors.

use std::any::Any;

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};

pyo3::import_exception!(sparsewarp._errors, CycleError);
pyo3::import_exception!(sparsewarp._errors, DeviceError);
pyo3::import_exception!(sparsewarp._errors, DivergenceError);
pyo3::import_exception!(sparsewarp._errors, NegativeCycleError);
pyo3::import_exception!(sparsewarp._errors, NegativeWeightError);

/// An exception that `?` can make from any of our errors, on any thread.
pub struct Failure(PyErr);

pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    /// PyO3's own exception for a panic would pass through `except Exception`.
    pub fn of_panic(panic: &(dyn Any + Send)) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref().copied()).unwrap_or("no message");
        Self(PyRuntimeError::new_err(format!("a bug in sparsewarp stopped the job: {text}")))
    }

    /// The message starts with `place`, which can say which signal of a batch failed.
    pub fn of_sensing(place: &str, error: compressed_sensing::Error) -> Self {
        use compressed_sensing::Error;
        let text = format!("{place}{error}");
        Self(match error {
            Error::Device(error) => return error.into(),
            Error::TooLarge(_) => PyMemoryError::new_err(text),
            Error::Diverged { .. } => DivergenceError::new_err(text),
            _ => PyValueError::new_err(text),
        })
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<ptx_launch::Error> for Failure {
    fn from(error: ptx_launch::Error) -> Self {
        use ptx_launch::Error::{OutOfHostMemory, OutOfMemory, UnknownDevice};
        let text = error.to_string();
        Self(match error {
            UnknownDevice(_) => PyValueError::new_err(text),
            OutOfMemory { .. } | OutOfHostMemory { .. } => PyMemoryError::new_err(text),
            _ => DeviceError::new_err(text),
        })
    }
}

impl From<graphalg::Error> for Failure {
    fn from(error: graphalg::Error) -> Self {
        use graphalg::Error;
        Self(match error {
            Error::Device(error) => return error.into(),
            Error::TooLarge(text) => PyMemoryError::new_err(text),
            Error::Cycle { vertices, .. } => CycleError::new_err((vertices,)),
            Error::NegativeCycle { vertex, within_rounding, .. } => {
                NegativeCycleError::new_err((vertex, within_rounding))
            }
            Error::NegativeWeight { from, to, weight, .. } => {
                NegativeWeightError::new_err((from, to, weight))
            }
            other => PyValueError::new_err(other.to_string()),
        })
    }
}

impl From<compressed_sensing::Error> for Failure {
    fn from(error: compressed_sensing::Error) -> Self {
        Self::of_sensing("", error)
    }
}

impl From<formats::Error> for Failure {
    fn from(error: formats::Error) -> Self {
        match error {
            formats::Error::Graph(error) => error.into(),
            formats::Error::TooLarge(text) => Self(PyMemoryError::new_err(text)),
            other => Self(PyValueError::new_err(other.to_string())),
        }
    }
}
