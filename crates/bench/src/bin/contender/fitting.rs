//! Regression and completion. A setting is a tolerance, or for completion the iterations.

use anyhow::Result;
use compressed_sensing::{
    Completion, DenseMatrix, Device, Fit, Operator, Real, Regression, SparseMatrix,
};

use crate::input::{Input, pairs, reals};
use crate::{Timed, serve, timed, widened};

fn entries<T: Real>(input: &Input) -> Result<Vec<(usize, usize, T)>> {
    let cells = pairs(input.pairs.as_deref())?.into_iter().zip(reals(input.weights.as_deref())?);
    Ok(cells.map(|((row, column), value)| (row as usize, column as usize, value)).collect())
}

fn design<T: Real>(input: &Input) -> Result<Timed<Box<dyn Operator<T>>>> {
    let rows = input.rows.get();
    if input.matrix.is_none() {
        let entries = entries(input)?;
        let sparse = || SparseMatrix::from_entries(rows, input.columns, &entries);
        return timed(|| sparse().map(|matrix| Box::new(matrix) as _));
    }
    let values = reals(input.matrix.as_deref())?;
    let dense = || DenseMatrix::from_rows(rows, values.len() / rows, &values);
    timed(|| dense().map(|matrix| Box::new(matrix) as _))
}

/// The answer is the held-out errors, if there are any, and then the coefficients.
fn fit<T: Real>(input: &Input, regression: &Regression) -> Result<()> {
    let target: Vec<T> = reals(input.measured.as_deref())?;
    serve(
        design(input)?,
        |design, tolerance| {
            timed(|| regression.clone().tolerance(tolerance).run(&Device::cpu(), design, &target))
        },
        |fit: &Fit<T>| {
            fit.path.iter().map(|point| point.error).chain(widened(&fit.coefficients)).collect()
        },
    )
}

pub fn regression<T: Real>(input: &Input) -> Result<()> {
    fit::<T>(input, &Regression::new(input.penalty))
}

pub fn cross_validation<T: Real>(input: &Input) -> Result<()> {
    fit::<T>(input, &Regression::cross_validated(input.folds).alphas(input.alphas))
}

pub fn completion<T: Real>(input: &Input) -> Result<()> {
    let asked = pairs(input.asked.as_deref())?;
    serve(
        (entries::<T>(input)?, 0.0),
        |known, iterations| {
            let solver = Completion::default().rank(input.rank).max_iterations(iterations as usize);
            timed(|| solver.run(&Device::cpu(), input.rows.get(), input.columns, known))
        },
        |found| {
            let cells = asked.iter().map(|&(row, column)| found.get(row as usize, column as usize));
            cells.map(|value| value.map_or(f64::NAN, T::widen)).collect()
        },
    )
}
