//! Matrix completion and robust PCA.

use compressed_sensing::{Completion, LowRank, RobustPca};
use pyo3::prelude::*;

use super::numbers::{Numbers, Reals, in_precision, indices};
use super::{Limits, limited};
use crate::arrays::{Array, Numpy};
use crate::call::Call;
use crate::options::{Ending, With, stop_word};

/// U, S and V; the unobserved rows and columns; λ and the error on what was held out.
type Factored = ((Numbers, Numbers, Numbers), (Numpy<i64>, Numpy<i64>), [Option<f64>; 2], Ending);

fn factored<T>(found: LowRank<T>) -> Factored
where
    Vec<T>: Into<Numbers>,
{
    (
        (found.left.into(), found.singular_values.into(), found.right.into()),
        (indices(found.unobserved_rows), indices(found.unobserved_columns)),
        [found.lambda, found.held_out_error],
        (found.iterations, found.residual, stop_word(found.stop)),
    )
}

/// With a seed, it cross-validates.
#[pyfunction]
pub fn complete(
    call: Call<'_>,
    shape: (usize, usize),
    entries: (Array<usize>, Array<usize>, Reals),
    rank: Option<usize>,
    lam: Option<f64>,
    seed: Option<u64>,
    limits: Limits,
) -> PyResult<Factored> {
    call.run(move |job| {
        let completion = Completion::default()
            .with(rank, Completion::rank)
            .with(lam, Completion::lambda)
            .with(seed, Completion::cross_validated);
        let (completion, (rows, columns, values)) = (limited!(completion, limits, job), entries);
        in_precision!(Reals(values) => {
            let entries = (0..values.len()).map(|i| (rows[i], columns[i], values[i]));
            let Numpy(entries) = Numpy::of(values.len(), entries)?;
            Ok(factored(completion.run(&job.device, shape.0, shape.1, &entries)?))
        })
    })
}

#[pyfunction]
pub fn robust_pca(
    call: Call<'_>,
    shape: (usize, usize),
    values: Reals,
    lam: Option<f64>,
    limits: Limits,
) -> PyResult<(Factored, Numbers, f64)> {
    call.run(move |job| {
        let solver = limited!(RobustPca::default().with(lam, RobustPca::lambda), limits, job);
        in_precision!(Reals(values) => {
            let found = solver.run(&job.device, shape.0, shape.1, &values)?;
            Ok((factored(found.low_rank), found.sparse.into(), found.lambda))
        })
    })
}
