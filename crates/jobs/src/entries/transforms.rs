//! Fast transforms: the DCT, the Fourier transform and wavelets.

use std::rc::Rc;

use anyhow::Result;
use compressed_sensing::generate::{random_positions, random_signs};
use compressed_sensing::{Basis, Device, Operator, Real, Subsampled, back_project, measure};

use crate::costs::{Cost, Measure, Profile, Row, Target, fewest_sectors};
use crate::inputs::signals::{multiply, values};
use crate::{Check, Entry, Job, Precision, Size, Task, Workload, answer};

const SIDES: [usize; 3] = [32, 512, 4096];

pub(super) const ENTRY: Entry = Entry {
    name: "transforms",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[
        Workload { name: "dct/noise", prepare: dct },
        Workload { name: "fourier/noise", prepare: fourier },
    ],
    costs: &[Cost::Own("dct", dct_costs), Cost::Own("dct axes", dct_axis_costs)],
};

/// The DCT or the Fourier transform at half of the positions, with signs.
fn sensor<T: Real>(shape: &[usize], is_dct: bool) -> Result<Subsampled<T>> {
    let len = shape.iter().product();
    let positions = random_positions(len, len / 2, 1)?;
    let transform = if is_dct { Subsampled::dct } else { Subsampled::fourier };
    Ok(transform(shape, &positions)?.with_signs(&random_signs(len, 1)?)?)
}

/// A check of both products of an operator, with a batch of two signals.
pub(super) fn batch_check<T: Precision, A: Operator<T> + 'static>(
    name: &str,
    operator: impl Fn() -> Result<A> + 'static,
) -> Check {
    Check::rounded(name, 16.0, operator, |device, operator| both_products(device, operator))
}

pub(super) fn both_products<T: Real>(
    device: &Device,
    operator: &dyn Operator<T>,
) -> Result<Vec<T>> {
    let (rows, columns) = operator.shape();
    let (x, y) = (values::<T>(2 * columns, 373), values::<T>(2 * rows, 419));
    let Some(gpu) = device.gpu() else {
        let forward = x.chunks(columns).map(|x| measure(device, operator, x));
        let adjoint = y.chunks(rows).map(|y| back_project(device, operator, y));
        return Ok(forward.chain(adjoint).collect::<Result<Vec<_>, _>>()?.concat());
    };
    let mut products = operator.on_gpu(gpu, 2)?;
    let (mut forward, mut adjoint) = (gpu.allocate(y.len())?, gpu.allocate(x.len())?);
    products.apply(&gpu.upload(&x)?, &mut forward)?;
    products.apply_adjoint(&gpu.upload(&y)?, &mut adjoint)?;
    Ok([forward.download()?, adjoint.download()?].concat())
}

fn checks_in<T: Precision>() -> Vec<Check> {
    let dct = |name, shape: &'static [usize]| batch_check(name, move || sensor::<T>(shape, true));
    let fourier =
        |name, shape: &'static [usize]| batch_check(name, move || sensor::<T>(shape, false));
    vec![
        dct("subsampled dct", &[16, 192]),
        dct("dct of small factors", &[3, 4 * 5 * 7 * 7]),
        dct("dct of every radix", &[8 * 8 * 2 * 3 * 5, 3]),
        dct("dct of primes", &[7 * 11, 9]),
        dct("dct of a large prime", &[67, 5]),
        dct("dct of a long line", &[3, 1031]),
        dct("dct of a volume", &[3, 67, 3]),
        dct("dct of folded columns", &[49 * 48, 2]),
        dct("dct of a folded line", &[70 * 60]),
        dct("dct of a line folded by a prime", &[66 * 63]),
        fourier("subsampled fourier", &[16, 192]),
        fourier("fourier of small factors", &[2, 4 * 5 * 7 * 7]),
        fourier("fourier of every radix", &[8 * 8 * 2 * 3 * 5, 2]),
        fourier("fourier of primes", &[7 * 11, 67]),
        fourier("fourier of a long line", &[2 * 1080, 2]),
        batch_check("haar basis", || Ok(Basis::<T>::haar(&[61, 37], 4)?)),
        batch_check("shifted daubechies basis", || {
            Ok(Basis::<T>::daubechies(&[21, 38], 4, 5)?.shifted(&[5, 11])?)
        }),
    ]
}

/// The operator of a picture's recovery from a quarter of its coefficients.
fn dct_costs() -> Result<Vec<Row>> {
    const SIDE: usize = 512;
    let pixels = SIDE * SIDE;
    let sensor = Subsampled::<f32>::dct(&[SIDE, SIDE], &random_positions(pixels, pixels / 4, 1)?)?
        .with_signs(&random_signs(pixels, 1)?)?;
    let (x, y) = (values(pixels, 37), values(pixels / 4, 37));
    let forward = |device: &Device| Ok(measure(device, &sensor, &x)?);
    let (_, forward) = Profile::of("Subsampled DCT, 512×512", forward)?;
    let adjoint = |device: &Device| Ok(back_project(device, &sensor, &y)?);
    let (_, adjoint) = Profile::of("Its adjoint", adjoint)?;

    let tables = forward.count(Measure::BytesUploaded) - size_of_val(&x[..]) as u64;
    let mut rows = vec![forward.row_of("bytes of tables", tables, Target::AtMost(1_000_000))];
    for profile in [forward, adjoint] {
        rows.push(profile.row(Measure::Launches, Target::AtMost(3)));
        rows.push(profile.row(Measure::Sectors, Target::AtMost(400_000)));
    }
    Ok(rows)
}

/// A scan, a picture, a line too long for one launch, and a volume.
pub(super) const COSTED_SHAPES: [&[usize]; 4] = [&[230, 180], &[256, 256], &[65536], &[24, 40, 36]];

/// The sectors of a whole transform, against one read and one write of the array for each axis.
pub(super) fn sectors_by_axes(
    name: &str,
    shape: &[usize],
    whole: &dyn Operator<f32>,
) -> Result<Row> {
    let sides = Vec::from_iter(shape.iter().map(usize::to_string)).join("×");
    let x = values(whole.shape().1, 37);
    let (_, profile) =
        Profile::of(&format!("{name}, {sides}"), |device| Ok(back_project(device, whole, &x)?))?;
    let least = shape.len() as u64 * fewest_sectors(2 * x.len());
    Ok(profile.row(Measure::Sectors, Target::Near { least, factor: 3.0 }))
}

fn dct_axis_costs() -> Result<Vec<Row>> {
    COSTED_SHAPES
        .into_iter()
        .map(|shape| sectors_by_axes("DCT", shape, &Basis::dct(shape)?))
        .collect()
}

/// None of its coefficients is so great that it hides errors in the rest.
fn noise(side: usize) -> Result<Rc<[f32]>> {
    Ok(random_signs(side * side, 1)?.into())
}

fn job(side: usize, sensor: Subsampled<f32>, picture: Rc<[f32]>) -> Job {
    let input = format!("{side}×{side}, {} transforms", Task::PRODUCTS);
    let work = ((side * side * Task::PRODUCTS) as u64, "pixels");
    Job::new(input, work, 1e-4, move |device| {
        Ok(answer(multiply(device, &sensor, &picture, false, Task::PRODUCTS)?))
    })
}

fn dct(size: Size) -> Result<Job> {
    let side = size.pick(SIDES);
    let (picture, positions) = (noise(side)?, random_positions(side * side, side * side / 4, 1)?);
    let sensor = Subsampled::dct(&[side, side], &positions)?;
    Ok(job(side, sensor, picture.clone()).with_task(Task::Dct(picture, positions.into())))
}

fn fourier(size: Size) -> Result<Job> {
    let side = size.pick(SIDES);
    let (picture, mut positions) =
        (noise(side)?, random_positions(side * side, side * side / 4, 1)?);
    // These columns hold no conjugates of each other.
    positions.retain(|position| (1..side / 2).contains(&(position % side)));
    let sensor = Subsampled::fourier(&[side, side], &positions)?;
    Ok(job(side, sensor, picture.clone()).with_task(Task::Fourier(picture, positions.into())))
}
