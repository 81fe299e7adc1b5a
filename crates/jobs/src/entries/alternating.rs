//! Completion of noisy entries, by alternating least squares.

use anyhow::{Result, ensure};
use compressed_sensing::generate::{LowRankProblem, random_signs};
use compressed_sensing::{Completion, Device, Real};

use crate::costs::{Cost, Profile, Row};
use crate::{Check, Entry, Job, Precision, Size, Workload, answer};

pub(super) const ENTRY: Entry = Entry {
    name: "alternating",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[Workload { name: "completion/noisy", prepare: job }],
    costs: &[Cost::Own("waits", waits)],
};

/// Entries with an offset, and noise of this size.
fn noisy<T: Real>(
    [rows, columns, rank, entries]: [usize; 4],
    noise: f64,
) -> Result<Vec<(usize, usize, T)>> {
    let mut observed = LowRankProblem::<T>::new(rows, columns, rank, entries, 1)?.observed;
    for (entry, sign) in observed.iter_mut().zip(random_signs::<T>(entries, 1)?) {
        entry.2 += T::one() + T::of(noise) * sign;
    }
    Ok(observed)
}

/// The completed matrix, and then the figures that the passes sum.
fn check<T: Precision>(name: &str, size: [usize; 4], solver: Completion) -> Check {
    let [rows, columns, ..] = size;
    Check::rounded(
        name,
        4096.0,
        move || noisy::<T>(size, 0.3),
        move |device, observed| {
            let found = solver.run(device, rows, columns, observed)?;
            let cells = (0..rows * columns).filter_map(|i| found.get(i / columns, i % columns));
            let figures =
                [10.0 * found.residual, found.iterations as f64, found.lambda.unwrap_or(0.0)];
            Ok(cells.chain(figures.map(T::of)).collect())
        },
    )
}

fn checks_in<T: Precision>() -> Vec<Check> {
    let after = |iterations| Completion::default().max_iterations(iterations);
    vec![
        check::<T>("completion to a rank", [14, 11, 2, 120], after(10).rank(3)),
        check::<T>("completion of long and empty lines", [530, 3, 1, 900], after(2).rank(1)),
        check::<T>(
            "completion with a lambda",
            [9, 8, 2, 60],
            Completion::default().lambda(3.0).tolerance(0.03),
        ),
        check::<T>("completion to a wide rank", [12, 11, 10, 132], after(2).rank(10)),
        check::<T>("completion past shared memory", [17, 17, 17, 289], after(25).lambda(0.01)),
    ]
}

fn waits() -> Result<Vec<Row>> {
    let observed = noisy::<f32>([20, 16, 1, 250], 0.3)?;
    let (found, profile) = Profile::of("Completion to a rank, 20×16", |device| {
        Ok(Completion::default().rank(2).max_iterations(16).run(device, 20, 16, &observed)?)
    })?;
    // The last look, and the two factors.
    Ok(vec![profile.waits_in_loop(3, found.iterations, "iterations")])
}

fn job(size: Size) -> Result<Job> {
    let [side, rank, entries] =
        size.pick([[16, 1, 200], [5000, 10, 1_000_000], [100_000, 10, 40_000_000]]);
    let observed = noisy::<f32>([side, side, rank, entries], 0.5)?;
    let run = move |device: &Device| {
        let found = Completion::default().rank(rank + 1).run(device, side, side, &observed)?;
        ensure!(found.stop.is_converged(), "the solver {}", found.stop);
        Ok(answer((0..side).filter_map(|i| found.get(i, i)).collect()))
    };
    Ok(Job::new(
        format!("{side}×{side}, rank {rank}, {entries} noisy entries"),
        (1, "solves"),
        1e-2,
        run,
    ))
}
