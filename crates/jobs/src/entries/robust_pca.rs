//! Robust PCA.

use anyhow::{Result, ensure};
use compressed_sensing::generate::{LowRankProblem, sparse_signal};
use compressed_sensing::{Device, Real, RobustPca};

use crate::costs::{Cost, Measure, Profile, Row, Target};
use crate::{Check, Entry, Job, Precision, Size, Workload, answer};

pub(super) const ENTRY: Entry = Entry {
    name: "robust_pca",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[Workload { name: "robust_pca/gaussian", prepare: job }],
    costs: &[Cost::Own("waits", waits)],
};

/// A matrix of this rank, with one cell in twenty wrong by 10.
fn corrupted<T: Real>([rows, columns, rank]: [usize; 3]) -> Result<Vec<T>> {
    let LowRankProblem { left, right, .. } = LowRankProblem::<T>::new(rows, columns, rank, 0, 1)?;
    let mut values = sparse_signal::<T>(rows * columns, rows * columns / 20, 1)?;
    for (row, left) in values.chunks_mut(columns).zip(left.chunks(rank)) {
        for (value, right) in row.iter_mut().zip(right.chunks(rank)) {
            *value = T::of(10.0) * *value + left.iter().zip(right).map(|(&a, &b)| a * b).sum();
        }
    }
    Ok(values)
}

/// Both parts, and then the residual, after so many iterations.
fn check<T: Precision>(name: &str, size: [usize; 3], lambda: f64, iterations: usize) -> Check {
    let [rows, columns, _] = size;
    Check::rounded(
        name,
        2048.0,
        move || corrupted::<T>(size),
        move |device, values| {
            let solver = RobustPca::default().lambda(lambda).max_iterations(iterations);
            let found = solver.run(device, rows, columns, values)?;
            let cells =
                (0..values.len()).filter_map(|i| found.low_rank.get(i / columns, i % columns));
            Ok(cells.chain(found.sparse).chain([T::of(10.0 * found.low_rank.residual)]).collect())
        },
    )
}

fn checks_in<T: Precision>() -> Vec<Check> {
    vec![
        check::<T>("robust PCA", [70, 35, 2], 0.12, 5),
        check::<T>("robust PCA wide", [140, 40, 18], 0.3, 4),
    ]
}

fn waits() -> Result<Vec<Row>> {
    let values = corrupted::<f32>([16, 12, 1])?;
    let (found, profile) = Profile::of("Robust PCA, 16×12", |device| {
        Ok(RobustPca::default().max_iterations(12).run(device, 16, 12, &values)?)
    })?;
    let target =
        Target::AtMostEach { most: 2, steps: found.low_rank.iterations, unit: "iterations" };
    // The last look, the sparse part and the two factors are not the loop's.
    let in_loop = profile.count(Measure::Synchronisations).saturating_sub(4);
    Ok(vec![profile.row_of("synchronisations", in_loop, target)])
}

fn job(size: Size) -> Result<Job> {
    let shape @ [rows, columns, rank] =
        size.pick([[16, 16, 1], [500, 500, 25], [200_000, 500, 10]]);
    let values = corrupted::<f32>(shape)?;
    let run = move |device: &Device| {
        let found =
            RobustPca::default().tolerance(1e-3).run(device, rows, columns, &values)?.low_rank;
        ensure!(found.stop.is_converged(), "the solver {}", found.stop);
        Ok(answer((0..columns).filter_map(|i| found.get(i, i)).collect()))
    };
    Ok(Job::new(format!("{rows}×{columns}, rank {rank}, 5% wrong"), (1, "solves"), 1e-2, run))
}
