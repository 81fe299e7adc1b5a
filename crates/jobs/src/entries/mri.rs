//! MRI by SENSE.

use std::rc::Rc;

use anyhow::Result;
use compressed_sensing::complex::Complex;
use compressed_sensing::generate::ScanProblem;
use compressed_sensing::mri::{Prior, Scan, Sense};
use compressed_sensing::{Device, Real};

use crate::costs::{Cost, Measure, Profile, Row, Target};
use crate::inputs::signals::{parts, values};
use crate::inputs::stopping::stopping_check;
use crate::{Check, Entry, Job, Precision, Size, Task, Workload, answer};

pub(super) const ENTRY: Entry = Entry {
    name: "mri",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[Workload { name: "mri/phantom", prepare: phantom }],
    costs: &[Cost::Own("sense", costs)],
};

type Input<T> = (Scan<T>, Vec<Complex<T>>);

/// Noise, of which two samples in three are taken. No coil sees one pixel in seven. Each slice is
/// three times as bright as the one before, and so has another λ.
fn noise<T: Real>(shape: [usize; 4]) -> Result<Input<T>> {
    let (len, pixels) = (shape.iter().product::<usize>(), shape[2] * shape[3]);
    let array = |step: usize, gap: usize, growth: f64| {
        let parts = values::<T>(2 * len, step);
        let value = |(i, pair): (usize, &[T])| {
            let slice = i / (len / shape[0]);
            let is_kept = !(i % pixels + slice).is_multiple_of(gap);
            Complex::new(pair[0], pair[1]) * T::of(f64::from(is_kept) * growth.powi(slice as i32))
        };
        parts.chunks(2).enumerate().map(value).collect()
    };
    Ok((Scan::new(shape, array(373, 3, 3.0))?, array(419, 7, 1.0)))
}

fn check<T: Precision>(name: &str, shape: [usize; 4], solver: Sense) -> Check {
    let run = move |device: &Device, (scan, maps): &Input<T>| {
        let found = solver.run(device, scan, maps)?;
        let mut values = parts(&found.image);
        values.extend([found.residual, found.iterations as f64 / 8.0].map(T::of));
        Ok(values)
    };
    Check::rounded(name, 256.0, move || noise::<T>(shape), run)
}

fn checks_in<T: Precision>() -> Vec<Check> {
    let with = |prior, iterations| Sense::default().prior(prior).max_iterations(iterations);
    let settles = |device: &Device, (scan, maps): &Input<T>, tolerance| {
        let solver = Sense::default().prior(Prior::L2).lambda(0.5).tolerance(tolerance);
        Ok(solver.max_iterations(2).run(device, scan, maps)?.stop.is_converged())
    };
    vec![
        check::<T>("sense wavelet", [2, 2, 18, 21], with(Prior::Wavelet, 3).lambda(2.0)),
        check::<T>("sense tv", [2, 1, 20, 15], with(Prior::TotalVariation, 3).lambda(2.0)),
        // A pass's twiddles are all 1 unless another comes before it.
        check::<T>("sense of long rows", [1, 1, 4 * 7, 8 * 8 * 2], with(Prior::L2, 1)),
        check::<T>("sense of long columns", [1, 1, 8 * 8 * 2, 4 * 7], with(Prior::L2, 1)),
        check::<T>("sense of a large prime", [2, 2, 2, 67], with(Prior::L2, 1)),
        check::<T>("sense rounds", [2, 1, 3, 4], with(Prior::L2, 17).tolerance(0.3)),
        stopping_check::<T, _>("sense stopping", 2e-4, || noise([2, 1, 10, 30]), settles),
    ]
}

fn phantom(size: Size) -> Result<Job> {
    const LAMBDA: f64 = 0.003;
    let [side, coils, iterations] = size.pick([[32, 2, 8], [256, 8, 40], [1024, 16, 40]]);
    let acceleration = size.pick([1.5, 4.0, 4.0]);
    let problem = Rc::new(ScanProblem::<f32>::new(side, side, coils, acceleration, 1)?);
    let task = Task::Mri(problem.clone(), iterations, LAMBDA);
    let solver = Sense::default().lambda(LAMBDA).tolerance(0.0).max_iterations(iterations);
    let run = move |device: &Device| {
        Ok(answer(parts(&solver.run(device, &problem.scan, &problem.maps)?.image)))
    };
    let input = format!("{side}×{side} from {coils} coils, {iterations} iterations");
    let work = ((side * side * coils * iterations) as u64, "sample updates");
    Ok(Job::new(input, work, 1e-3, run).with_task(task))
}

fn costs() -> Result<Vec<Row>> {
    const ITERATIONS: usize = 16;
    let (scan, maps) = noise::<f32>([1, 2, 32, 32])?;
    let solver = Sense::default().tolerance(0.0).max_iterations(ITERATIONS);
    let run = |device: &Device| Ok(solver.run(device, &scan, &maps)?);
    let (_, profile) = Profile::of("SENSE with wavelets, 32×32 from 2 coils", run)?;
    let launches = Target::AtMostEach { most: 15, steps: ITERATIONS, unit: "iterations" };
    Ok(vec![
        profile.waits_in_loop(2, ITERATIONS, "iterations"),
        profile.row(Measure::Launches, launches),
    ])
}
