//! The sensing jobs. A setting is a tolerance, or for OMP the number of columns.

use anyhow::Result;
use compressed_sensing::{
    DenseMatrix, Device, Error, Htp, Iht, Lasso, Omp, Real, Recovery, TvDenoise,
};

use crate::input::{Input, reals};
use crate::{serve, timed, widened};

type Outcomes<T> = Result<Vec<Result<Recovery<T>, Error>>, Error>;

/// One signal is a batch of one, as it is inside the solvers.
fn recover<T: Real>(
    input: &Input,
    solve: impl Fn(f64, &DenseMatrix<T>, &[&[T]]) -> Outcomes<T>,
) -> Result<()> {
    let (rows, measured) = (input.rows.get(), reals(input.measured.as_deref())?);
    let batch: Vec<&[T]> = measured.chunks(rows).collect();
    let matrix = {
        let values = reals(input.matrix.as_deref())?;
        timed(|| DenseMatrix::from_rows(rows, values.len() / rows, &values))?
    };
    serve(
        matrix,
        |matrix, setting| {
            timed(|| solve(setting, matrix, &batch)?.into_iter().collect::<Result<Vec<_>, _>>())
        },
        |found| found.iter().flat_map(|found| widened(&found.signal)).collect(),
    )
}

pub fn lasso<T: Real>(input: &Input) -> Result<()> {
    recover::<T>(input, |tolerance, matrix, batch| {
        Lasso::new(input.penalty).tolerance(tolerance).run_batch(&Device::cpu(), matrix, batch)
    })
}

pub fn iht<T: Real>(input: &Input) -> Result<()> {
    recover::<T>(input, |tolerance, matrix, batch| {
        Iht::new(input.sparsity).tolerance(tolerance).run_batch(&Device::cpu(), matrix, batch)
    })
}

pub fn htp<T: Real>(input: &Input) -> Result<()> {
    recover::<T>(input, |tolerance, matrix, batch| {
        Htp::new(input.sparsity).tolerance(tolerance).run_batch(&Device::cpu(), matrix, batch)
    })
}

pub fn omp<T: Real>(input: &Input) -> Result<()> {
    recover::<T>(input, |columns, matrix, batch| {
        Omp::new(columns as usize).run_batch(&Device::cpu(), matrix, batch)
    })
}

pub fn denoise<T: Real>(input: &Input) -> Result<()> {
    let pixels: Vec<T> = reals(input.matrix.as_deref())?;
    let shape = [input.rows.get(), pixels.len() / input.rows];
    serve(
        (pixels, 0.0),
        |pixels, tolerance| {
            let solver = TvDenoise::new(input.penalty).tolerance(tolerance);
            timed(|| solver.run(&Device::cpu(), &shape, pixels))
        },
        |found| widened(&found.signal),
    )
}
