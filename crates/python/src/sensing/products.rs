//! An operator's products with a batch of vectors.

use compressed_sensing::{Error, back_project, complex, measure};
use pyo3::prelude::*;

use super::numbers::{Complexes, Given, Numbers, Reals, in_precision};
use super::operator::Operator;
use super::signal_failure;
use crate::arrays::Numpy;
use crate::call::{Call, Job};
use crate::failure::Result;

fn each<E>(
    job: &Job,
    inputs: &[E],
    (input_len, output_len): (usize, usize),
    product: impl Fn(&[E]) -> Result<Vec<E>, Error>,
) -> Result<Vec<E>> {
    let count = inputs.len() / input_len;
    if count == 1 {
        return Ok(product(inputs)?);
    }
    let Numpy(mut outputs) = Numpy::of(count.saturating_mul(output_len), [].into_iter())?;
    for (signal, input) in inputs.chunks(input_len).enumerate() {
        if job.is_cancelled() {
            return Err(Error::Cancelled.into());
        }
        outputs.extend(product(input).map_err(|error| signal_failure(signal, count, error))?);
    }
    Ok(outputs)
}

#[pyfunction]
pub fn multiply(
    call: Call<'_>,
    operator: Operator,
    inputs: Given,
    adjoint: bool,
) -> PyResult<Numbers> {
    let (rows, columns) = operator.shape;
    let lens = if adjoint { (rows, columns) } else { (columns, rows) };
    operator.run(call, move |job, operator, calls| {
        Ok(match inputs {
            Given::Real(inputs) => in_precision!(Reals(inputs) => {
                let operator = operator.real(calls)?;
                let product = if adjoint { back_project } else { measure };
                each(job, &inputs, lens, |input| product(&job.device, &*operator, input))?.into()
            }),
            Given::Complex(inputs) => in_precision!(Complexes(inputs) => {
                let operator = operator.complex(calls)?;
                let product = if adjoint { complex::back_project } else { complex::measure };
                each(job, &inputs, lens, |input| product(&job.device, &*operator, input))?.into()
            }),
        })
    })
}
