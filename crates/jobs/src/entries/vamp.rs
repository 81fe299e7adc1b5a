//! Vector approximate message passing.

use anyhow::Result;
use compressed_sensing::generate::{gaussian_matrix, random_positions};
use compressed_sensing::{Subsampled, Vamp};

use crate::costs::{Cost, Profile, Row};
use crate::inputs::problems::{Gaussian, STOPPED_EARLY, converged, solver_check};
use crate::inputs::recoveries::{Noisy, long_check, noisy_check, reported};
use crate::inputs::signals::values;
use crate::inputs::stopping::stopping_check;
use crate::{Check, Entry, Job, Precision, Size, Workload, answer};

pub(super) const ENTRY: Entry = Entry {
    name: "vamp",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[
        Workload { name: "vamp/gaussian", prepare: job },
        Workload { name: "vamp/noisy", prepare: noisy_job },
    ],
    costs: &[Cost::Own("waits", waits)],
};

fn checks_in<T: Precision>() -> Vec<Check> {
    let small = || Ok(gaussian_matrix::<T>(40, 300, 0.0, 1)?);
    vec![
        solver_check::<T>("vamp", STOPPED_EARLY, 1, |device, matrix, batch| {
            Vamp::default().max_iterations(6).run_batch(device, matrix, batch)
        }),
        batch_check::<T>("vamp batch", STOPPED_EARLY, [750, 1500], 3),
        long_check::<T>("vamp long", |device, sensor, batch| {
            Vamp::default().max_iterations(2).run_batch(device, sensor, batch)
        }),
        // So few entries are thresholded that their share is capped, which magnifies rounding.
        batch_check::<T>("vamp nearly square", 10.0 * STOPPED_EARLY, [299, 300], 2),
        // A tall matrix shows its noise at the first look. The rest is in the solve with noise.
        noisy_check::<T>(
            "vamp with noise",
            STOPPED_EARLY,
            [40, 24, 2, 2],
            |device, matrix, batch| {
                // The CPU may settle between a GPU's looks, by a step that `f64` would show.
                let tolerance = if size_of::<T>() == 4 { 1e-4 } else { 1e-10 };
                Vamp::default()
                    .tolerance(tolerance)
                    .max_iterations(33)
                    .run_batch(device, matrix, batch)
            },
        ),
        // One signal settles before the other.
        noisy_check::<T>(
            "vamp settling",
            1e-3 / T::epsilon().widen(),
            [40, 24, 2, 2],
            |device, matrix, batch| {
                Vamp::default().tolerance(1e-4).max_iterations(33).run_batch(device, matrix, batch)
            },
        ),
        // So much damping makes it settle while the residual is large, and so its step decides.
        stopping_check::<T, _>("vamp stopping", 5e-3, small, |device, matrix, tolerance| {
            let vamp = Vamp::default().damping(0.9997).tolerance(tolerance).max_iterations(2);
            Ok(vamp.run(device, matrix, &values::<T>(40, 373))?.stop.is_converged())
        }),
    ]
}

/// Two signals that span several blocks, from some of their DCTs, with the residuals.
fn batch_check<T: Precision>(
    name: &str,
    roundings: f64,
    [rows, columns]: [usize; 2],
    iterations: usize,
) -> Check {
    let sensor =
        move || Ok(Subsampled::<T>::dct(&[columns], &random_positions(columns, rows, 1)?)?);
    Check::rounded(name, roundings, sensor, move |device, sensor| {
        let batch = [373, 419].map(|step| values::<T>(rows, step));
        reported(Vamp::default().max_iterations(iterations).run_batch(device, sensor, &batch))
    })
}

fn job(size: Size) -> Result<Job> {
    let vamp = Vamp::default().tolerance(1e-5);
    Ok(Gaussian::smaller(size)?
        .job(1e-3, move |device, matrix, y| converged(vamp.run(device, matrix, y)?)))
}

fn noisy_job(size: Size) -> Result<Job> {
    let [rows, columns, sparsity] = size.pick([[50, 100, 4], [500, 2000, 50], [2000, 8000, 200]]);
    let Noisy { matrix, batch } = Noisy::<f32>::new([rows, columns, sparsity, 1])?;
    let input = format!("{rows}×{columns}, {sparsity} nonzeros, with noise");
    // The devices may settle on slightly different thresholds.
    Ok(Job::new(input, (1, "solves"), 2e-2, move |device| {
        Ok(answer(converged(Vamp::default().run(device, &matrix, &batch[0])?)?))
    }))
}

fn waits() -> Result<Vec<Row>> {
    let Noisy { matrix, batch } = Noisy::<f32>::new([40, 24, 2, 1])?;
    let (found, profile) = Profile::of("VAMP with noise, 40×24", |device| {
        Ok(Vamp::default().run(device, &matrix, &batch[0])?)
    })?;
    // Each solve's signal, and the first one's residual.
    Ok(vec![profile.waits_in_loop(3, found.iterations, "iterations")])
}
