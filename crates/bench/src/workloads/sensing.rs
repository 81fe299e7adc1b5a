//! Sensing jobs. One with a [`Task`] is also timed on the baseline kernels and on PyTorch.

use std::rc::Rc;

use anyhow::{Result, ensure};
use compressed_sensing::generate::SparseProblem;
use compressed_sensing::{Amp, Device, Iht, soft_threshold};

use super::{Size, Workload};
use crate::job::answer;
use crate::{Job, Task};

pub(super) const WORKLOADS: &[Workload] = &[
    Workload { name: "iht/gaussian", prepare: |size| recover(size, true) },
    Workload { name: "amp/gaussian", prepare: |size| recover(size, false) },
    Workload { name: "soft-threshold/ramp", prepare: threshold },
];

fn recover(size: Size, sparsity_is_known: bool) -> Result<Job> {
    let [rows, columns, sparsity] =
        size.pick([[100, 400, 8], [2000, 8000, 200], [8000, 32000, 800]]);
    let problem = Rc::new(SparseProblem::<f32>::gaussian(rows, columns, sparsity, 1)?);
    let task = match sparsity_is_known {
        true => Task::Iht(problem.clone(), sparsity),
        false => Task::Amp(problem.clone()),
    };
    let run = move |device: &Device| {
        let SparseProblem { matrix, measurements, .. } = &*problem;
        let found = match sparsity_is_known {
            true => {
                Iht::new(sparsity).tolerance(Task::RESIDUAL).run(device, matrix, measurements)?
            }
            false => Amp::default().tolerance(Task::RESIDUAL).run(device, matrix, measurements)?,
        };
        ensure!(
            found.residual < 1e-5,
            "the solver {} with residual {:e}",
            found.stop,
            found.residual
        );
        Ok(answer(found.signal))
    };
    let input = format!("{rows}×{columns}, {sparsity} nonzeros");
    Ok(Job::new(input, (1, "solves"), 1e-4, run).with_task(task))
}

fn threshold(size: Size) -> Result<Job> {
    const LAMBDA: f32 = 0.5;
    let len = size.pick([5000, 1 << 24, 1 << 27]);
    let x: Rc<[f32]> = (0..len).map(|i| (i % 2001) as f32 / 1000.0 - 1.0).collect();
    let task = Task::SoftThreshold(x.clone(), LAMBDA);
    let run = move |device: &Device| Ok(answer(soft_threshold(device, &x, LAMBDA)?));
    Ok(Job::new(format!("{len} values"), (8 * len, "bytes"), 0.0, run).with_task(task))
}
