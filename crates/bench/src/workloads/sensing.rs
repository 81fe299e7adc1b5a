//! Sensing jobs. One with a [`Task`] is also timed on the baseline kernels and on PyTorch.

use std::rc::Rc;

use anyhow::{Result, ensure};
use compressed_sensing::generate::{self, LowRankProblem, SparseProblem};
use compressed_sensing::{
    Amp, BasisPursuit, Completion, Device, Htp, Iht, Lasso, Omp, Recovery, Subsampled, TvDenoise,
    TvRecover, Vamp, measure, soft_threshold,
};

use super::{Size, Workload};
use crate::job::answer;
use crate::{Job, Task};

/// Rows, columns and nonzeros. The smaller are for solvers that take a pass for each nonzero, or
/// a factorisation.
const SIZES: [[usize; 3]; 3] = [[100, 400, 8], [2000, 8000, 200], [8000, 32000, 800]];
const SMALLER_SIZES: [[usize; 3]; 3] = [[50, 200, 4], [500, 2000, 50], [1000, 48000, 40]];

/// The job of one solver, which is made from the sparsity, on a Gaussian problem.
macro_rules! solve {
    ($size:expr, |$sparsity:pat_param| $solver:expr) => {{
        let [rows, columns, sparsity] = $size;
        let SparseProblem { matrix, measurements, .. } =
            SparseProblem::<f32>::gaussian(rows, columns, sparsity, 1)?;
        let $sparsity = sparsity;
        let run = move |device: &Device| {
            Ok(answer(converged($solver.run(device, &matrix, &measurements)?)?))
        };
        Ok(Job::new(format!("{rows}×{columns}, {sparsity} nonzeros"), (1, "solves"), 1e-3, run))
    }};
}

pub(super) const WORKLOADS: &[Workload] = &[
    Workload { name: "iht/gaussian", prepare: |size| recover(size, true) },
    Workload { name: "amp/gaussian", prepare: |size| recover(size, false) },
    Workload { name: "htp/gaussian", prepare: |size| solve!(size.pick(SIZES), |k| Htp::new(k)) },
    Workload {
        name: "omp/gaussian",
        prepare: |size| solve!(size.pick(SMALLER_SIZES), |k| Omp::new(k)),
    },
    Workload {
        name: "vamp/gaussian",
        prepare: |size| solve!(size.pick(SMALLER_SIZES), |_| Vamp::default().tolerance(1e-5)),
    },
    Workload {
        name: "lasso/gaussian",
        prepare: |size| solve!(size.pick(SIZES), |_| Lasso::with_ratio(0.05)),
    },
    Workload {
        name: "basis-pursuit/gaussian",
        prepare: |size| solve!(size.pick(SIZES), |_| BasisPursuit::default().tolerance(1e-5)),
    },
    Workload { name: "iht/batch", prepare: batch },
    Workload { name: "tv-denoise/rings", prepare: denoise },
    Workload { name: "tv-recover/rings", prepare: recover_picture },
    Workload { name: "completion/gaussian", prepare: complete },
    Workload { name: "soft-threshold/ramp", prepare: threshold },
];

fn recover(size: Size, sparsity_is_known: bool) -> Result<Job> {
    let [rows, columns, sparsity] = size.pick(SIZES);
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

fn converged(found: Recovery<f32>) -> Result<Vec<f32>> {
    ensure!(found.stop.is_converged(), "the solver {}", found.stop);
    Ok(found.signal)
}

fn batch(size: Size) -> Result<Job> {
    let [rows, columns, sparsity, signals] =
        size.pick([[50, 200, 3, 4], [512, 2048, 32, 256], [2000, 8000, 100, 512]]);
    let matrix = generate::gaussian_matrix::<f32>(rows, columns, 0.0, 1)?;
    let measured =
        |seed| measure(&Device::cpu(), &matrix, &generate::sparse_signal(columns, sparsity, seed)?);
    let batch = (0..signals as u64).map(measured).collect::<Result<Vec<_>, _>>()?;
    let run = move |device: &Device| {
        let found = Iht::new(sparsity).tolerance(1e-5).run_batch(device, &matrix, &batch)?;
        Ok(answer(
            found.into_iter().map(|found| converged(found?)).collect::<Result<Vec<_>>>()?.concat(),
        ))
    };
    Ok(Job::new(
        format!("{signals} signals, {rows}×{columns}"),
        (signals as u64, "solves"),
        1e-3,
        run,
    ))
}

/// Rings of three greys, and noise of ±`noise`.
fn rings(side: usize, noise: f32) -> Result<Vec<f32>> {
    let grey = |i: usize| ((i / side).pow(2) + (i % side).pow(2)).isqrt() * 7 / side % 3;
    let signs = generate::random_signs::<f32>(side * side, 1)?;
    Ok(signs.into_iter().enumerate().map(|(i, sign)| grey(i) as f32 / 2.0 + noise * sign).collect())
}

fn denoise(size: Size) -> Result<Job> {
    let [side, iterations] = size.pick([[32, 16], [512, 96], [4096, 96]]);
    let (picture, solver) =
        (rings(side, 0.1)?, TvDenoise::new(0.1).tolerance(0.0).max_iterations(iterations));
    let run =
        move |device: &Device| Ok(answer(solver.run(device, &[side, side], &picture)?.signal));
    let work = ((side * side * iterations) as u64, "pixel updates");
    Ok(Job::new(format!("{side}×{side}, {iterations} iterations"), work, 1e-3, run))
}

fn recover_picture(size: Size) -> Result<Job> {
    let [side, iterations] = size.pick([[16, 8], [512, 48], [2048, 24]]);
    let (shape, pixels) = ([side, side], side * side);
    let sensor = Subsampled::dct(&shape, &generate::random_positions(pixels, pixels / 4, 1)?)?
        .with_signs(&generate::random_signs(pixels, 1)?)?;
    let y = measure(&Device::cpu(), &sensor, &rings(side, 0.0)?)?;
    let solver = TvRecover::new(&shape).tolerance(0.0).max_iterations(iterations);
    let run = move |device: &Device| Ok(answer(solver.run(device, &sensor, &y)?.signal));
    let work = ((pixels * iterations) as u64, "pixel updates");
    Ok(Job::new(format!("{side}×{side} from a quarter, {iterations} iterations"), work, 1e-3, run))
}

fn complete(size: Size) -> Result<Job> {
    let [side, rank, entries] =
        size.pick([[24, 1, 450], [1000, 10, 119_400], [10_000, 10, 1_200_000]]);
    let observed = LowRankProblem::<f32>::new(side, side, rank, entries, 1)?.observed;
    let run = move |device: &Device| {
        let found = Completion::default().tolerance(1e-4).run(device, side, side, &observed)?;
        ensure!(found.stop.is_converged(), "the solver {}", found.stop);
        Ok(answer((0..side).filter_map(|i| found.get(i, i)).collect()))
    };
    Ok(Job::new(format!("{side}×{side}, rank {rank}, {entries} entries"), (1, "solves"), 1e-2, run))
}

fn threshold(size: Size) -> Result<Job> {
    const LAMBDA: f32 = 0.5;
    let len = size.pick([5000, 1 << 24, 1 << 27]);
    let x: Rc<[f32]> = (0..len).map(|i| (i % 2001) as f32 / 1000.0 - 1.0).collect();
    let task = Task::SoftThreshold(x.clone(), LAMBDA);
    let run = move |device: &Device| Ok(answer(soft_threshold(device, &x, LAMBDA)?));
    Ok(Job::new(format!("{len} values"), (8 * len, "bytes"), 0.0, run).with_task(task))
}
