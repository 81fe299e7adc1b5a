//! Total variation: denoising, and recovering a picture.

use std::rc::Rc;

use anyhow::Result;
use compressed_sensing::generate::{random_positions, random_signs};
use compressed_sensing::{
    Device, Recovery, SparseMatrix, Subsampled, TvDenoise, TvRecover, measure, tv_grad,
};

use crate::costs::{Cost, Profile, Row, one_pass};
use crate::inputs::signals::{one_vector, rings, values};
use crate::inputs::stopping::stopping_check;
use crate::{Check, Entry, Job, Precision, Size, Task, Workload, answer};

pub(super) const ENTRY: Entry = Entry {
    name: "total_variation",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[
        Workload { name: "tv-denoise/rings", prepare: denoise },
        Workload { name: "tv-recover/rings", prepare: |size| recover(size, 0.0) },
        Workload { name: "tv-recover/noisy-rings", prepare: |size| recover(size, 0.1) },
    ],
    costs: &[Cost::Own("sectors", sectors), Cost::Own("waits", waits)],
};

/// The signal, and then what is reported of it.
fn with_figures<T: Precision>(found: Recovery<T>) -> Vec<T> {
    let figures = [found.residual, found.gap.unwrap_or(0.0), found.stop.is_converged().into()];
    found.signal.into_iter().chain(figures.map(T::of)).collect()
}

/// A check of denoising a picture whose mean is not 0.
fn denoise_check<T: Precision>(name: &str, shape: [usize; 2], solver: TvDenoise) -> Check {
    let picture = move || {
        let values = values::<T>(shape[0] * shape[1], 373);
        Ok(Vec::from_iter(values.into_iter().map(|value| value + T::of(0.5))))
    };
    Check::rounded(name, 256.0, picture, move |device, picture| {
        Ok(with_figures(solver.run(device, &shape, picture)?))
    })
}

/// The CPU solves a signal exactly, so a GPU agrees only as far as its duality gap promises.
fn signal_check<T: Precision>() -> Check {
    let roundings = 0.01 / T::epsilon().widen();
    Check::rounded(
        "tv denoise signal",
        roundings,
        || Ok(values::<T>(45, 373)),
        |device, signal| {
            let solver = TvDenoise::new(0.5).tolerance(1e-5).max_iterations(200);
            Ok(with_figures(solver.run(device, &[45], signal)?))
        },
    )
}

/// A check of recovering a batch of pictures from half of their DCTs.
fn recover_check<T: Precision>(name: &str, shape: [usize; 2], solver: TvRecover) -> Check {
    let pixels = shape[0] * shape[1];
    let problem = move || {
        let sensor = Subsampled::<T>::dct(&shape, &random_positions(pixels, pixels / 2, 1)?)?;
        Ok((sensor, [373, 419].map(|step| values::<T>(pixels / 2, step))))
    };
    Check::rounded(name, 256.0, problem, move |device, (sensor, batch)| {
        let outcomes = solver.run_batch(device, sensor, batch)?.into_iter();
        Ok(outcomes.map(|found| found.map(with_figures)).collect::<Result<Vec<_>, _>>()?.concat())
    })
}

/// From a quarter of the DCT, a step of recovery is longer than its residual, and so decides.
fn recover_stopping_check<T: Precision>() -> Check {
    const SHAPE: [usize; 2] = [20, 32];
    let sensor = || Ok(Subsampled::<T>::dct(&SHAPE, &random_positions(640, 160, 1)?)?);
    stopping_check::<T, _>("tv recover stopping", 2e-4, sensor, |device, sensor, tolerance| {
        let solver = TvRecover::new(&SHAPE).tolerance(tolerance).max_iterations(4);
        let batch = [419, 373].map(|step| values::<T>(160, step));
        Ok(solver.run_batch(device, sensor, &batch)?.remove(1)?.stop.is_converged())
    })
}

/// The same with a bound or a λ, from measurements that span several blocks. Random signs spread a
/// constant picture over all of them.
fn noisy_check<T: Precision>(name: &str, shape: [usize; 2], solver: TvRecover) -> Check {
    let (pixels, count) = (shape[0] * shape[1], shape[0] * shape[1] * 7 / 8);
    let problem = move || {
        let sensor = Subsampled::<T>::dct(&shape, &random_positions(pixels, count, 1)?)?
            .with_signs(&random_signs(pixels, 1)?)?;
        Ok((sensor, [373, 419].map(|step| values::<T>(count, step))))
    };
    Check::rounded(name, 256.0, problem, move |device, (sensor, batch)| {
        let outcomes = solver.run_batch(device, sensor, batch)?.into_iter();
        Ok(outcomes.map(|found| found.map(with_figures)).collect::<Result<Vec<_>, _>>()?.concat())
    })
}

/// A diagonal matrix is slow to fit through its short columns, so that the multiplier's step decides
/// with a λ, and the residual with a bound.
fn noisy_stopping_checks<T: Precision>() -> [Check; 2] {
    const LEN: usize = 300;
    let matrix = || {
        let entry = |i: usize| (i, i, T::of(if i.is_multiple_of(50) { 1.0 } else { 0.5 }));
        Ok(SparseMatrix::from_entries(LEN, LEN, &Vec::from_iter((0..LEN).map(entry)))?)
    };
    fn converges<T: Precision>(
        device: &Device,
        matrix: &SparseMatrix<T>,
        solver: TvRecover,
    ) -> Result<bool> {
        let batch = [419, 373].map(|step| values::<T>(LEN, step));
        Ok(solver
            .max_iterations(4)
            .run_batch(device, matrix, &batch)?
            .remove(1)?
            .stop
            .is_converged())
    }
    [
        stopping_check::<T, _>("tv lambda stopping", 1e-3, matrix, |device, matrix, tolerance| {
            converges(device, matrix, TvRecover::new(&[LEN]).lambda(0.001).tolerance(tolerance))
        }),
        stopping_check::<T, _>("tv bound stopping", 1e-3, matrix, |device, matrix, tolerance| {
            converges(device, matrix, TvRecover::new(&[LEN]).noise(10.0).tolerance(tolerance))
        }),
    ]
}

fn checks_in<T: Precision>() -> Vec<Check> {
    let mut checks = vec![
        Check::rounded("tv_grad", 0.0, one_vector::<T>, |device, x| Ok(tv_grad(device, x)?)),
        denoise_check::<T>("tv denoise", [37, 21], TvDenoise::new(0.3).max_iterations(12)),
        // More pixels than the simulator has threads.
        denoise_check::<T>("tv denoise begun", [61, 37], TvDenoise::new(0.2).max_iterations(2)),
        // The mean has the smaller gap.
        denoise_check::<T>("tv denoise flat", [23, 29], TvDenoise::new(50.0).max_iterations(2)),
        recover_check::<T>("tv recover", [16, 32], TvRecover::new(&[16, 32]).max_iterations(6)),
        recover_check::<T>(
            "tv recover begun",
            [45, 30],
            TvRecover::new(&[45, 30]).max_iterations(3),
        ),
        recover_stopping_check::<T>(),
        signal_check::<T>(),
        noisy_check::<T>(
            "tv bound",
            [45, 30],
            TvRecover::new(&[45, 30]).noise(9.0).max_iterations(3),
        ),
        noisy_check::<T>(
            "tv lambda",
            [16, 20],
            TvRecover::new(&[16, 20]).lambda(0.1).max_iterations(3),
        ),
    ];
    checks.extend(noisy_stopping_checks::<T>());
    checks
}

fn denoise(size: Size) -> Result<Job> {
    const LAMBDA: f64 = 0.1;
    let [side, iterations] = size.pick([[32, 16], [512, 96], [4096, 96]]);
    let picture: Rc<[f32]> = rings(side, 0.1)?.into();
    let task = Task::Denoise(picture.clone(), iterations, LAMBDA);
    let solver = TvDenoise::new(LAMBDA).tolerance(0.0).max_iterations(iterations);
    let run =
        move |device: &Device| Ok(answer(solver.run(device, &[side, side], &picture)?.signal));
    let work = ((side * side * iterations) as u64, "pixel updates");
    Ok(Job::new(format!("{side}×{side}, {iterations} iterations"), work, 1e-3, run).with_task(task))
}

/// A sensor for a quarter of the DCT, and its measurements of rings with noise of ±`noise`.
fn sensed_rings(side: usize, noise: f32) -> Result<(Subsampled<f32>, Vec<f32>)> {
    let pixels = side * side;
    let sensor = Subsampled::dct(&[side, side], &random_positions(pixels, pixels / 4, 1)?)?
        .with_signs(&random_signs(pixels, 1)?)?;
    let y = measure(&Device::cpu(), &sensor, &rings(side, noise)?)?;
    Ok((sensor, y))
}

fn recover(size: Size, noise: f32) -> Result<Job> {
    let [side, iterations] = size.pick([[16, 8], [512, 48], [2048, 24]]);
    let (sensor, y) = sensed_rings(side, noise)?;
    let bound = f64::from(noise) * (y.len() as f64).sqrt();
    let solver =
        TvRecover::new(&[side, side]).noise(bound).tolerance(0.0).max_iterations(iterations);
    let run = move |device: &Device| Ok(answer(solver.run(device, &sensor, &y)?.signal));
    let work = ((side * side * iterations) as u64, "pixel updates");
    Ok(Job::new(format!("{side}×{side} from a quarter, {iterations} iterations"), work, 1e-3, run))
}

/// Outside the loop, the host fetches a constant picture's measurements, the answer and its own.
fn waits() -> Result<Vec<Row>> {
    let (sensor, y) = sensed_rings(16, 0.1)?;
    let (found, profile) = Profile::of("TV recovery within a bound, 16×16", |device| {
        Ok(TvRecover::new(&[16, 16]).noise(0.8).max_iterations(32).run(device, &sensor, &y)?)
    })?;
    Ok(vec![profile.waits_in_loop(3, found.iterations, "iterations")])
}

fn sectors() -> Result<Vec<Row>> {
    Ok(vec![one_pass("tv_grad", 2, |device, x| Ok(tv_grad(device, x)?))?])
}
