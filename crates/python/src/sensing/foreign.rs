//! An operator whose products are Python functions.

use std::sync::{Arc, OnceLock};

use compressed_sensing::complex::{self, Complex};
use compressed_sensing::{Error, Operator, Real};
use numpy::{Element, PyArray1};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::arrays::Array;
use crate::call::Job;
use crate::failure::Result;
use crate::process::STACK_BYTES;

pub struct Functions {
    pub shape: (usize, usize),
    pub forward: Arc<Py<PyAny>>,
    pub adjoint: Arc<Py<PyAny>>,
    pub column_norms: Option<Vec<f64>>,
}

/// One job's calls to Python. The first exception ends them, and becomes the job's.
pub struct Calls<'a> {
    job: &'a Job,
    raised: OnceLock<PyErr>,
}

impl<'a> Calls<'a> {
    /// Work that `calls_python` gets a thread of its own, so that the pool's are free for any job
    /// that the operator runs.
    pub fn during<R: Send>(
        job: &'a Job,
        calls_python: bool,
        work: impl FnOnce(&Self) -> Result<R> + Send,
    ) -> Result<R> {
        let calls = Self { job, raised: OnceLock::new() };
        if !calls_python {
            return work(&calls);
        }
        let alone = ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build();
        let refusal = |error| PyRuntimeError::new_err(format!("cannot start a thread: {error}"));
        let found = alone.map_err(refusal)?.install(|| work(&calls));
        calls.raised.into_inner().map_or(found, |error| Err(error.into()))
    }

    fn product<E: Element + Copy + 'static>(
        &self,
        function: &Arc<Py<PyAny>>,
        input: &[E],
        output: &mut [E],
    ) -> Result<(), Error> {
        if self.job.is_cancelled() || self.raised.get().is_some() {
            return Err(Error::Cancelled);
        }
        let (function, input, expected) = (Arc::clone(function), input.to_vec(), output.len());
        let attempt = move |py: Python<'_>| -> PyResult<Array<E>> {
            let product: Array<E> =
                function.bind(py).call1((PyArray1::from_vec(py, input),))?.extract()?;
            if product.len() != expected {
                let len = product.len();
                let complaint = format!("the operator gave {len} values instead of {expected}");
                return Err(PyValueError::new_err(complaint));
            }
            Ok(product)
        };
        let product = self.job.caller.ask(attempt).ok_or(Error::Cancelled)?.map_err(|error| {
            _ = self.raised.set(error);
            Error::Cancelled
        })?;
        output.copy_from_slice(&product);
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub struct Foreign<'a> {
    pub functions: &'a Functions,
    pub calls: &'a Calls<'a>,
}

/// The same without the norms that it was given, so that the library finds them.
struct Unmeasured<'a>(Foreign<'a>);

macro_rules! products {
    ($entry:ty, $($inner:tt)?) => {
        fn shape(&self) -> (usize, usize) {
            self$(.$inner)?.functions.shape
        }

        fn apply(&self, x: &[$entry], y: &mut [$entry]) -> Result<(), Error> {
            let Foreign { functions, calls } = &self$(.$inner)?;
            calls.product(&functions.forward, x, y)
        }

        fn apply_adjoint(&self, y: &[$entry], x: &mut [$entry]) -> Result<(), Error> {
            let Foreign { functions, calls } = &self$(.$inner)?;
            calls.product(&functions.adjoint, y, x)
        }
    };
}

macro_rules! operator {
    ($kind:path, $entry:ty) => {
        impl<T: Real> $kind for Unmeasured<'_>
        where
            $entry: Element,
        {
            products!($entry, 0);
        }

        impl<T: Real> $kind for Foreign<'_>
        where
            $entry: Element,
        {
            products!($entry,);

            fn column_norms(&self) -> Result<Vec<f64>, Error> {
                match &self.functions.column_norms {
                    Some(norms) => Ok(norms.clone()),
                    None => <Unmeasured<'_> as $kind>::column_norms(&Unmeasured(*self)),
                }
            }
        }
    };
}

operator!(Operator<T>, T);
operator!(complex::Operator<T>, Complex<T>);
