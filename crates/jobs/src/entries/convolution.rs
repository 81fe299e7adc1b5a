//! Convolution, by sums and by spectra.

use anyhow::Result;
use compressed_sensing::generate::random_signs;
use compressed_sensing::{Convolution, Real, measure};

use super::transforms::batch_check;
use crate::costs::{Cost, Measure, Profile, Row, Target, fewest_sectors};
use crate::inputs::signals::{multiply, values};
use crate::{Check, Entry, Job, Precision, Size, Task, Workload, answer};

pub(super) const ENTRY: Entry = Entry {
    name: "convolution",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[
        Workload { name: "convolution/short", prepare: |size| blur(size, 7) },
        Workload { name: "convolution/long", prepare: |size| blur(size, 31) },
    ],
    costs: &[Cost::Own("products", costs)],
};

fn convolution<T: Real>(shape: &[usize], kernel_shape: &[usize]) -> Result<Convolution<T>> {
    Ok(Convolution::new(shape, kernel_shape, &values(kernel_shape.iter().product(), 211))?)
}

fn checks_in<T: Precision>() -> Vec<Check> {
    let check = |name, shape: &'static [usize], kernel_shape: &'static [usize]| {
        batch_check(name, move || convolution::<T>(shape, kernel_shape))
    };
    vec![
        check("short convolution of a signal", &[1100], &[6]),
        check("short convolution of a picture", &[35, 67], &[4, 5]),
        check("long convolution of a signal", &[301], &[140]),
        check("long convolution of a picture", &[13, 27], &[12, 14]),
    ]
}

fn costs() -> Result<Vec<Row>> {
    const SIDE: usize = 256;
    let (x, mut rows) = (values::<f32>(SIDE * SIDE, 37), Vec::new());
    for (taps, launches, factor) in [(7, 1, 1.6), (31, 7, 16.0)] {
        let blur = convolution(&[SIDE, SIDE], &[taps, taps])?;
        let name = format!("Convolution, {SIDE}×{SIDE} with {taps}×{taps}");
        let (_, profile) = Profile::of(&name, |device| Ok(measure(device, &blur, &x)?))?;
        let least = fewest_sectors(2 * x.len());
        rows.push(profile.row(Measure::Launches, Target::AtMost(launches)));
        rows.push(profile.row(Measure::Sectors, Target::Near { least, factor }));
        rows.push(profile.row(Measure::Synchronisations, Target::AtMost(1)));
    }
    Ok(rows)
}

fn blur(size: Size, taps: usize) -> Result<Job> {
    let side = size.pick([32, 512, 4096]);
    let blur = convolution::<f32>(&[side, side], &[taps, taps])?;
    let picture = random_signs(side * side, 1)?;
    let input = format!("{side}×{side} with {taps}×{taps}, {} products", Task::PRODUCTS);
    let work = ((side * side * Task::PRODUCTS) as u64, "pixels");
    Ok(Job::new(input, work, 1e-4, move |device| {
        Ok(answer(multiply(device, &blur, &picture, false, Task::PRODUCTS)?))
    }))
}
