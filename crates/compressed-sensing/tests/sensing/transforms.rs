//! The subsampled transforms: long lines, volumes, batches and accuracy.

use std::f64::consts::{PI, SQRT_2, TAU};

use compressed_sensing::generate::{random_positions, random_signs};
use compressed_sensing::{Basis, Device, Iht, Operator, Real, Subsampled, back_project, measure};

use crate::fourier::indices;
use crate::{eighths, error};

testkit::on_every_device!(volumes_match_their_formulas);

/// The DCT and the Fourier transform, with signs, at a quarter of the positions.
fn sensors<T: Real>(shape: &[usize]) -> [Subsampled<T>; 2] {
    let len = shape.iter().product();
    let positions = random_positions(len, len / 4, 1).unwrap();
    let signs = random_signs(len, 2).unwrap();
    [Subsampled::dct(shape, &positions), Subsampled::fourier(shape, &positions)]
        .map(|sensor| sensor.unwrap().with_signs(&signs).unwrap())
}

fn assert_agrees_with_the_cpu<T: Real>(device: &Device, operator: &dyn Operator<T>) {
    let (rows, columns) = operator.shape();
    let (x, y) = (eighths::<T>(columns, 1), eighths::<T>(rows, 2));
    let both = |device| {
        [measure(device, operator, &x).unwrap(), back_project(device, operator, &y).unwrap()]
    };
    for (found, expected) in both(device).iter().zip(both(&Device::cpu())) {
        let roundings = error(found, &expected) / T::epsilon().widen();
        assert!(roundings < 8.0, "{rows}×{columns} in {}: {roundings} roundings", T::NAME);
    }
}

#[test]
fn long_and_awkward_lines_are_accurate() {
    let device = &Device::simulated_shuffled(90, 1);
    for shape in
        [&[8192][..], &[4099], &[3, 4500], &[4200, 3], &[2048, 2], &[46, 90], &[2, 2079, 3]]
    {
        sensors::<f32>(shape).iter().for_each(|sensor| assert_agrees_with_the_cpu(device, sensor));
        sensors::<f64>(shape).iter().for_each(|sensor| assert_agrees_with_the_cpu(device, sensor));
    }
    assert_agrees_with_the_cpu::<f32>(device, &Basis::dct(&[67, 30]).unwrap());
}

#[test]
fn the_signals_of_a_batch_do_not_mix() {
    let (device, solver) = (&Device::simulated(90), Iht::new(3).max_iterations(2));
    for sensor in [&[40][..], &[5, 9], &[3, 67]].into_iter().flat_map(sensors::<f32>) {
        let batch = [1, 2, 3].map(|seed| eighths::<f32>(sensor.shape().0, seed));
        let together = solver.run_batch(device, &sensor, &batch).unwrap();
        for (found, y) in together.into_iter().zip(&batch) {
            let alone = solver.run(device, &sensor, y).unwrap();
            assert!(error(&found.unwrap().signal, &alone.signal) < 1e-6);
        }
    }
}

/// They have an odd stride between slabs, a large prime in the middle, and axes of one point.
fn volumes_match_their_formulas(device: &Device) {
    for shape in [[4, 5, 6], [3, 67, 3], [3, 1, 4], [2, 3, 1]] {
        let (len, at) = (shape.iter().product(), |position| indices(position, &shape));
        let (x, positions) = (eighths::<f64>(len, 1), random_positions(len, 5, 1).unwrap());
        let against = |wave: &dyn Fn(usize) -> f64| (0..len).map(|i| x[i] * wave(i)).sum::<f64>();
        let axes = |k: usize, i: usize| at(k).into_iter().zip(at(i)).zip(shape.map(|n| n as f64));

        let cosine = |((k, i), n): ((f64, f64), f64)| {
            ((k.min(1.0) + 1.0) / n).sqrt() * (PI * k * (i + 0.5) / n).cos()
        };
        let coefficient = |&k: &usize| against(&|i| axes(k, i).map(cosine).product());
        let expected = Vec::from_iter(positions.iter().map(coefficient));
        let found = measure(device, &Subsampled::dct(&shape, &positions).unwrap(), &x).unwrap();
        assert!(error(&found, &expected) < 1e-12, "the DCT of {shape:?}");
        let basis = Basis::dct(&shape).unwrap();
        let whole = back_project(device, &basis, &x).unwrap();
        assert!(error(&Vec::from_iter(positions.iter().map(|&k| whole[k])), &expected) < 1e-12);
        assert!(error(&measure(device, &basis, &whole).unwrap(), &x) < 1e-14);

        // The last position is the conjugate of that whose indices are all 1.
        let angle = |i| -TAU * axes(len - 1, i).map(|((k, i), n)| k * i / n).sum::<f64>();
        let expected = [f64::cos, f64::sin]
            .map(|part| SQRT_2 * against(&|i| part(angle(i))) / (len as f64).sqrt());
        let everything = Vec::from_iter((0..len).rev());
        let fourier = Subsampled::fourier(&shape, &everything).unwrap();
        let found = measure(device, &fourier, &x).unwrap();
        assert_eq!(found.len(), len);
        assert!(error(&found[..2], &expected) < 1e-12, "the Fourier transform of {shape:?}");
        assert!(error(&back_project(device, &fourier, &found).unwrap(), &x) < 1e-14);
    }
}

/// The default tolerance in `f32` is eight roundings, and a residual holds two products' errors.
#[test]
fn single_precision_on_the_cpu_is_within_four_roundings_at_any_scale() {
    let cpu = &Device::cpu();
    for shape in [&[16384][..], &[4099], &[230, 180], &[67, 71], &[20, 31, 18]] {
        let x = random_signs::<f64>(shape.iter().product(), 3).unwrap();
        for (single, double) in sensors::<f32>(shape).iter().zip(sensors::<f64>(shape)) {
            let expected = measure(cpu, &double, &x).unwrap();
            for scale in [1.0, 2f64.powi(124), 2f64.powi(-105)] {
                let scaled = Vec::from_iter(x.iter().map(|x| (x * scale) as f32));
                let found = measure(cpu, single, &scaled).unwrap();
                let found = Vec::from_iter(found.iter().map(|y| y.widen() / scale));
                let roundings = error(&found, &expected) / f32::EPSILON.widen();
                assert!(roundings < 4.0, "{shape:?} times {scale:e}: {roundings} roundings");
            }
        }
    }
}
