//! The Fourier transform of complex signals.

use anyhow::{Context, Result};
use compressed_sensing::complex::{self, Fourier};
use compressed_sensing::generate::{random_positions, random_signs};
use compressed_sensing::{Operator, Real};

use super::transforms::{COSTED_SHAPES, both_products, sectors_by_axes};
use crate::costs::{Cost, Row};
use crate::inputs::signals::multiply;
use crate::{Check, Entry, Job, Precision, Size, Task, Workload, answer};

pub(super) const ENTRY: Entry = Entry {
    name: "fourier",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[Workload { name: "fourier/complex", prepare: centred }],
    costs: &[Cost::Own("axes", axis_costs)],
};

fn interleaved<T: Real>(transform: &Fourier<T>) -> Result<&dyn Operator<T>> {
    complex::Operator::interleaved(transform).context("the transform has no kernels")
}

fn checks_in<T: Precision>() -> Vec<Check> {
    let check = |name, shape: &'static [usize], is_sampled: bool| {
        let transform = move || {
            let (whole, len) = (Fourier::<T>::new(shape)?.centred(), shape.iter().product());
            Ok(if is_sampled { whole.sampled(&random_positions(len, len / 2, 1)?)? } else { whole })
        };
        Check::rounded(name, 16.0, transform, |device, transform| {
            both_products(device, interleaved(transform)?)
        })
    };
    vec![
        check("centred fourier of a volume", &[5, 6, 7], false),
        check("centred fourier of a large prime", &[67, 3], true),
        check("centred fourier of a long line", &[45 * 49, 2], false),
    ]
}

fn axis_costs() -> Result<Vec<Row>> {
    let row = |shape| {
        let transform = Fourier::new(shape)?.centred();
        sectors_by_axes("Centred complex Fourier transform", shape, interleaved(&transform)?)
    };
    COSTED_SHAPES.into_iter().map(row).collect()
}

/// The coils of a scan, as a batch.
fn centred(size: Size) -> Result<Job> {
    let (coils, rows, columns) = size.pick([(2, 23, 18), (8, 230, 180), (32, 920, 720)]);
    let transform = Fourier::<f32>::new(&[rows, columns])?.centred();
    let noise = random_signs(2 * coils * rows * columns, 1)?;
    let input = format!("{coils} of {rows}×{columns}, {} transforms", Task::PRODUCTS);
    let work = ((coils * rows * columns * Task::PRODUCTS) as u64, "pixels");
    Ok(Job::new(input, work, 1e-4, move |device| {
        Ok(answer(multiply(device, interleaved(&transform)?, &noise, false, Task::PRODUCTS)?))
    }))
}
