//! Dense products by themselves, which a GPU should run at the speed of its memory.

use std::rc::Rc;

use anyhow::Result;
use compressed_sensing::generate::SparseProblem;
use compressed_sensing::{DenseMatrix, Device, Operator};

use super::{Size, Workload};
use crate::job::answer;
use crate::{Job, Task};

pub(super) const WORKLOADS: &[Workload] = &[
    Workload { name: "apply/gaussian", prepare: |size| product(size, false) },
    Workload { name: "apply-adjoint/gaussian", prepare: |size| product(size, true) },
];

/// A vector with no zeros, so that Φx can skip no column.
pub(crate) fn dense_vector(len: usize) -> Rc<[f32]> {
    (0..len).map(|i| (i % 13) as f32 - 6.5).collect()
}

/// Φx or Φᵀr, `repeats` times over.
pub(crate) fn multiply(
    device: &Device,
    matrix: &DenseMatrix<f32>,
    input: &[f32],
    transposed: bool,
    repeats: usize,
) -> Result<Vec<f32>> {
    let (rows, columns) = matrix.shape();
    let len = if transposed { columns } else { rows };
    let Some(gpu) = device.gpu() else {
        let mut output = vec![0.0; len];
        let product = if transposed { Operator::apply_adjoint } else { Operator::apply };
        (0..repeats).try_for_each(|_| product(matrix, input, &mut output))?;
        return Ok(output);
    };
    let (mut products, input, mut output) =
        (matrix.on_gpu(gpu, 1)?, gpu.upload(input)?, gpu.allocate(len)?);
    for _ in 0..repeats {
        match transposed {
            true => products.apply_adjoint(&input, &mut output)?,
            false => products.apply(&input, &mut output)?,
        }
    }
    Ok(output.download()?)
}

fn product(size: Size, transposed: bool) -> Result<Job> {
    let [rows, columns] = size.pick([[100, 400], [2000, 8000], [8000, 32000]]);
    let problem = Rc::new(SparseProblem::gaussian(rows, columns, columns / 40, 1)?);
    let (input, task) = match transposed {
        true => (problem.measurements.as_slice().into(), Task::ApplyAdjoint(problem.clone())),
        false => (dense_vector(columns), Task::Apply(problem.clone(), dense_vector(columns))),
    };
    let job = Job::new(
        format!("{rows}×{columns}, {} products", Task::PRODUCTS),
        ((4 * rows * columns * Task::PRODUCTS) as u64, "bytes"),
        1e-4,
        move |device| {
            Ok(answer(multiply(device, &problem.matrix, &input, transposed, Task::PRODUCTS)?))
        },
    );
    Ok(job.with_task(task))
}
