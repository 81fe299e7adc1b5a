//! Approximate message passing.

use anyhow::Result;
use compressed_sensing::complex::{FromReal, Operator};
use compressed_sensing::{Amp, Device, Stop, amp_onsager};

use super::complex::{complex_values, gaussian};
use crate::costs::{Cost, Profile, Row, one_pass};
use crate::inputs::problems::{Gaussian, STOPPED_EARLY, fitted, solver_check};
use crate::inputs::recoveries::{
    Noisy, early_stop_check, long_check, noisy_check, settling_check, spread,
};
use crate::inputs::signals::{parts, two_vectors};
use crate::inputs::stopping::stopping_check;
use crate::{Check, Entry, Job, Precision, Size, Task, Workload};

pub(super) const ENTRY: Entry = Entry {
    name: "amp",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[Workload { name: "amp/gaussian", prepare: job }],
    costs: &[Cost::Own("sectors", sectors), Cost::Own("waits", waits)],
};

fn checks_in<T: Precision>() -> Vec<Check> {
    vec![
        Check::rounded("amp_onsager", 0.0, two_vectors, |device, (residual, previous)| {
            Ok(amp_onsager(device, residual, previous, T::of(0.7))?)
        }),
        solver_check::<T>("amp", STOPPED_EARLY, 1, |device, matrix, batch| {
            Amp::default().max_iterations(6).run_batch(device, matrix, batch)
        }),
        noisy_check::<T>("amp batch", STOPPED_EARLY, [300, 600, 9, 2], |device, matrix, batch| {
            Amp::default().max_iterations(3).run_batch(device, matrix, batch)
        }),
        long_check::<T>("amp long", |device, sensor, batch| {
            Amp::default().max_iterations(2).run_batch(device, sensor, batch)
        }),
        early_stop_check::<T>(
            "amp early stop",
            STOPPED_EARLY,
            [30, 70, 3, 1],
            |device, matrix, batch| {
                Amp::default().max_iterations(9).run_batch(device, matrix, batch)
            },
        ),
        settling_check::<T, _>(
            "amp settling",
            || Noisy::new([90, 150, 6, 1]).map(|Noisy { matrix, batch }| (matrix, batch)),
            |device, matrix, y, tolerance, limit| {
                Amp::default().tolerance(tolerance).max_iterations(limit).run(device, matrix, y)
            },
        ),
        Check::rounded(
            "amp complex",
            STOPPED_EARLY,
            || gaussian::<T>(17, 30),
            |device, matrix| complex_batch(device, matrix),
        ),
        // Each of a signal's blocks of threads has entries in all its warps.
        Check::rounded(
            "amp complex long",
            STOPPED_EARLY,
            || Ok(FromReal::new(spread::<T>([300, 530, 1])?.0)),
            |device, operator| complex_batch(device, operator),
        ),
        // So much damping makes it settle while the residual is large, and so its step decides.
        stopping_check::<T, _>(
            "amp complex stopping",
            5e-3,
            || gaussian::<T>(17, 30),
            |device, matrix, tolerance| {
                let amp = Amp::default().damping(0.9997).tolerance(tolerance).max_iterations(2);
                let found = amp.run_complex(device, matrix, &complex_values(17, 373))?;
                Ok(found.stop != Stop::IterationLimit)
            },
        ),
    ]
}

/// Two signals after three iterations, with their residuals and their noise.
fn complex_batch<T: Precision>(device: &Device, operator: &dyn Operator<T>) -> Result<Vec<T>> {
    let batch = [373, 419].map(|step| complex_values(operator.shape().0, step));
    let mut all = Vec::new();
    for found in Amp::default().max_iterations(3).run_complex_batch(device, operator, &batch)? {
        let found = found?;
        all.extend([Some(found.residual), found.noise].into_iter().flatten().map(T::of));
        all.extend(parts(&found.signal));
    }
    Ok(all)
}

fn job(size: Size) -> Result<Job> {
    let input = Gaussian::usual(size)?;
    let amp = Amp::default().tolerance(Task::RESIDUAL);
    let job = input.job(1e-4, move |device, matrix, y| fitted(amp.run(device, matrix, y)?));
    Ok(job.with_task(Task::Amp(input.problem)))
}

fn sectors() -> Result<Vec<Row>> {
    Ok(vec![one_pass("amp_onsager", 3, |device, x| Ok(amp_onsager(device, x, x, 0.5)?))?])
}

fn waits() -> Result<Vec<Row>> {
    let problem = Gaussian::new([100, 400, 8])?.problem;
    let (found, profile) = Profile::of("AMP, 100×400", |device| {
        Ok(Amp::default().run(device, &problem.matrix, &problem.measurements)?)
    })?;
    Ok(vec![profile.waits_in_loop(1, found.iterations, "iterations")])
}
