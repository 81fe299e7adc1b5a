//! Vectors and pictures, and an operator's products with them.

use std::rc::Rc;

use anyhow::Result;
use compressed_sensing::complex::Complex;
use compressed_sensing::{Device, Operator, Real, back_project, generate, measure};
use ptx_launch::unstable::load_together;

use crate::{Check, Precision};

/// Values from −2 to 2, with many ties. Each `step` gives another order.
pub fn values<T: Real>(len: usize, step: usize) -> Vec<T> {
    (0..len).map(|i| T::of((i * step % 1001) as f64 / 250.0 - 2.0)).collect()
}

/// Real and imaginary parts in turn.
pub fn parts<T: Real>(values: &[Complex<T>]) -> Vec<T> {
    values.iter().flat_map(|value| [value.re, value.im]).collect()
}

/// The input of an element-wise kernel's check. Its length is a multiple of nothing.
pub fn one_vector<T: Real>() -> Result<Vec<T>> {
    Ok(values(3001, 37))
}

/// [`one_vector`], and another as long.
pub fn two_vectors<T: Real>() -> Result<(Vec<T>, Vec<T>)> {
    Ok((one_vector()?, values(3001, 101)))
}

/// A vector with no zeros, so that Φx can skip no column.
pub fn dense_vector(len: usize) -> Rc<[f32]> {
    (0..len).map(|i| (i % 13) as f32 - 6.5).collect()
}

/// A square picture of rings in three greys, with noise of ±`noise`.
pub fn rings(side: usize, noise: f32) -> Result<Vec<f32>> {
    let grey = |i: usize| ((i / side).pow(2) + (i % side).pow(2)).isqrt() * 7 / side % 3;
    let signs = generate::random_signs::<f32>(side * side, 1)?;
    Ok(signs.into_iter().enumerate().map(|(i, sign)| grey(i) as f32 / 2.0 + noise * sign).collect())
}

/// A check of both products of an operator.
pub fn operator_check<T: Precision, A: Operator<T> + 'static>(
    name: &str,
    operator: impl Fn() -> Result<A> + 'static,
) -> Check {
    Check::rounded(name, 64.0, operator, |device, operator| {
        let (rows, columns) = operator.shape();
        let forward: Vec<T> = measure(device, operator, &values(columns, 37))?;
        let adjoint = back_project(device, operator, &values(rows, 11))?;
        Ok([forward, adjoint].concat())
    })
}

/// Φx or Φᵀr for each of the vectors that lie one after another in `input`, `repeats` times over.
/// The CPU takes the vectors one at a time.
pub fn multiply(
    device: &Device,
    operator: &dyn Operator<f32>,
    input: &[f32],
    transposed: bool,
    repeats: usize,
) -> Result<Vec<f32>> {
    let (rows, columns) = operator.shape();
    let (input_len, output_len) = if transposed { (rows, columns) } else { (columns, rows) };
    let signals = input.len() / input_len;
    let Some(gpu) = device.gpu() else {
        let product = if transposed { Operator::apply_adjoint } else { Operator::apply };
        let mut output = vec![0.0; signals * output_len];
        for _ in 0..repeats {
            for (input, output) in input.chunks(input_len).zip(output.chunks_mut(output_len)) {
                product(operator, input, output)?;
            }
        }
        return Ok(output);
    };
    load_together(gpu, &operator.kernels(signals))?;
    let mut products = operator.on_gpu(gpu, signals as u32)?;
    let (input, mut output) = (gpu.upload(input)?, gpu.allocate(signals * output_len)?);
    for _ in 0..repeats {
        match transposed {
            true => products.apply_adjoint(&input, &mut output)?,
            false => products.apply(&input, &mut output)?,
        }
    }
    Ok(output.download()?)
}
