//! Coil maps by ESPIRiT.

use anyhow::Result;
use compressed_sensing::Device;
use compressed_sensing::generate::ScanProblem;
use compressed_sensing::mri::{Espirit, Scan};

use crate::costs::{Cost, Measure, Profile, Row, Target};
use crate::inputs::signals::parts;
use crate::{Check, Entry, Job, Precision, Size, Workload, answer};

pub(super) const ENTRY: Entry = Entry {
    name: "espirit",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[Workload { name: "espirit/phantom", prepare: job }],
    costs: &[Cost::Own("waits", waits)],
};

/// Each slice is the one before, with its coils moved on by one.
fn volume<T: Precision>(shape @ [slices, coils, rows, columns]: [usize; 4]) -> Result<Scan<T>> {
    let problem = ScanProblem::<T>::new(rows, columns, coils, 1.0, 1)?;
    let first = problem.scan.samples();
    let moved = |slice: usize| first.iter().cycle().skip(slice * rows * columns).take(first.len());
    Ok(Scan::new(shape, (0..slices).flat_map(moved).copied().collect())?)
}

fn check<T: Precision>(name: &str, shape: [usize; 4], crop: f64) -> Check {
    let scan = move || volume::<T>(shape);
    Check::rounded(name, 1024.0, scan, move |device, scan| {
        Ok(parts(&Espirit::default().crop(crop).run(device, scan)?.values))
    })
}

fn checks_in<T: Precision>() -> Vec<Check> {
    vec![
        // A block has spare threads, and the last has spare pixels.
        check::<T>("espirit", [2, 3, 37, 22], 0.9),
        // Shared memory limits a block's pixels, and the lines outnumber the simulator's threads.
        check::<T>("espirit of many coils", [1, 37, 4, 5], 0.0),
    ]
}

fn waits() -> Result<Vec<Row>> {
    let scan = volume::<f32>([8, 4, 12, 16])?;
    let (_, profile) = Profile::of("ESPIRiT, 8 slices of 12×16", |device| {
        Ok(Espirit::default().run(device, &scan)?)
    })?;
    Ok(vec![
        profile.row(Measure::Synchronisations, Target::AtMost(1)),
        profile.row(Measure::BankConflicts, Target::AtMost(0)),
    ])
}

/// Nothing is cropped, since a rounding can decide whether a pixel at the edge is.
fn job(size: Size) -> Result<Job> {
    let [side, coils] = size.pick([[24, 4], [256, 8], [1024, 32]]);
    let scan = ScanProblem::<f32>::new(side, side, coils, 4.0, 1)?.scan;
    let run = move |device: &Device| {
        let values = Espirit::default().crop(0.0).run(device, &scan)?.values;
        Ok(Box::new(move || answer(parts(&values))()) as _)
    };
    let work = ((side * side) as u64, "pixels");
    Ok(Job::new(format!("{side}×{side}, {coils} coils"), work, 1e-2, run))
}
