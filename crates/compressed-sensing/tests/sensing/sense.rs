//! SENSE against plain formulas: each prior's optimum, units, batches, volumes and bad input.

use std::ops::ControlFlow;

use compressed_sensing::mri::{Prior, Scan, Sense};
use compressed_sensing::{Basis, Device, Error, Stop, back_project, measure};
use testkit::{assert_fails, on_every_device};

use crate::sense_oracle::{Case, Value, centred, length, noise, nrmse, scaled};

const PRIORS: [Prior; 4] = [Prior::Wavelet, Prior::TotalVariation, Prior::L2, Prior::None];

on_every_device!(
    no_prior_inverts_the_centred_transform,
    a_step_with_wavelets_shrinks_their_moduli,
    slices_stop_by_themselves,
);

fn solve(solver: Sense, device: &Device, case: &Case) -> Vec<Value> {
    solver.run(device, &case.scan(), &case.maps).unwrap().image
}

fn no_prior_inverts_the_centred_transform(device: &Device) {
    let solver = Sense::default().prior(Prior::None);
    for shape in [[2, 5, 7], [1, 4, 6], [3, 1, 9], [1, 6, 1], [1, 1, 1]] {
        let mut case = Case::new(shape, 1, 1);
        case.picture = noise(case.picture.len(), 1);
        case.samples = case.measure(&case.picture);
        let found = solver.run(device, &case.scan(), &case.maps).unwrap();
        assert!(nrmse(&found.image, &case.picture) < 1e-14 && found.residual < 1e-14, "{shape:?}");
        assert_eq!((found.lambda, found.iterations, found.stop), (0.0, 0, Stop::Converged));
    }
    let scan = Scan::new([1, 1, 1, 3], vec![Value::I, 12f64.sqrt().into(), -Value::I]).unwrap();
    let found = solver.run(device, &scan, &[Value::ONE; 3]).unwrap().image;
    assert!(nrmse(&found, &[1.0, 2.0, 3.0].map(Value::from)) < 1e-15);
}

/// With one even coil and every sample, the first iteration is the prox of τλ itself.
fn a_step_with_wavelets_shrinks_their_moduli(device: &Device) {
    const STEP: f64 = 1.3;
    let (mut case, lambda) = (Case::new([1, 19, 18], 1, 1), 0.5);
    case.maps.fill(Value::ONE);
    case.picture = noise(19 * 18, 1);
    case.samples = case.measure(&case.picture);
    let basis = Basis::daubechies(&[19, 18], 2, 4).unwrap();
    let by_parts = |values: &[Value], product: &dyn Fn(&[f64]) -> Vec<f64>| {
        let (re, im): (Vec<_>, Vec<_>) = values.iter().map(|value| (value.re, value.im)).unzip();
        Vec::from_iter(product(&re).into_iter().zip(product(&im)).map(|(a, b)| Value::new(a, b)))
    };
    let mut shrunk = by_parts(&case.picture, &|x| back_project(&Device::cpu(), &basis, x).unwrap());
    for (_, value) in shrunk.iter_mut().enumerate().filter(|(i, _)| i / 18 >= 2 || i % 18 >= 2) {
        *value *= (1.0 - STEP * lambda / value.norm()).max(0.0);
    }
    let expected = by_parts(&shrunk, &|x| measure(&Device::cpu(), &basis, x).unwrap());
    let found = solve(Sense::default().lambda(lambda).max_iterations(1), device, &case);
    assert!(nrmse(&found, &expected) < 1e-13);
}

fn slices_stop_by_themselves(device: &Device) {
    let mut cases = [1, 3, 2].map(|acceleration| Case::new([2, 5, 4], acceleration, 1));
    cases[1].maps = scaled(&cases[1].maps, 5.0);
    cases[2].samples.fill(Value::ZERO);
    let samples = cases.iter().flat_map(|case| case.samples.clone()).collect();
    let maps = Vec::from_iter(cases.iter().flat_map(|case| case.maps.clone()));
    let solver = Sense::default().prior(Prior::L2).lambda(2.0).tolerance(0.03);
    let together = solver.run(device, &Scan::new([3, 2, 5, 4], samples).unwrap(), &maps).unwrap();

    let alone =
        [0, 1].map(|i| solver.run(&Device::cpu(), &cases[i].scan(), &cases[i].maps).unwrap());
    assert!(alone[0].iterations < alone[1].iterations);
    assert_eq!(together.iterations, alone[1].iterations);
    let expected = [&alone[0].image[..], &alone[1].image, &[Value::ZERO; 20]].concat();
    assert!(nrmse(&together.image, &expected) < 1e-12);
    let misfit = [0, 1].map(|i| cases[i].residual(&alone[i].image)).concat();
    let whole = length(&cases[0].samples).hypot(length(&cases[1].samples));
    assert!((together.residual - length(&misfit) / whole).abs() < 1e-12);
}

#[test]
fn l2_solves_the_normal_equations() {
    let (case, lambda) = (Case::new([3, 9, 10], 2, 1), 0.7);
    let solver = Sense::default().prior(Prior::L2).lambda(lambda).tolerance(1e-11);
    let found = solve(solver, &Device::cpu(), &case);
    assert!(nrmse(&case.back_project(&case.residual(&found)), &scaled(&found, lambda)) < 1e-7);
}

#[test]
fn total_variation_reaches_the_least_objective() {
    let (case, lambda) = (Case::new([3, 7, 8], 2, 1), 2.0);
    let solver = Sense::default().prior(Prior::TotalVariation).lambda(lambda).tolerance(1e-8);
    let found = solve(solver, &Device::cpu(), &case);
    assert!(nrmse(&found, &case.least_variation(lambda, 3000)) < 1e-5);
}

/// The prime length is too long for a tile.
#[test]
fn a_gpu_takes_the_same_steps() {
    let device = Device::simulated_shuffled(90, 1);
    for (shape, iterations) in [([2, 7, 6], 9), ([1, 2, 67], 2), ([2, 5, 1], 2)] {
        let case = Case::new(shape, 2, 1);
        for prior in PRIORS {
            let solver = Sense::default().prior(prior).max_iterations(iterations);
            let expected = solve(solver.clone(), &Device::cpu(), &case);
            assert!(
                nrmse(&solve(solver, &device, &case), &expected) < 1e-12,
                "{shape:?} {prior:?}"
            );
        }
    }
}

#[test]
fn defaults_remove_aliasing_at_any_scale() {
    let (case, device) = (Case::new([4, 45, 38], 4, 1), Device::cpu());
    for (prior, most) in PRIORS.into_iter().zip([0.06, 0.03, 0.25, 0.5]) {
        let solver = Sense::default().prior(prior);
        let plain = solver.run(&device, &case.scan(), &case.maps).unwrap();
        let error = nrmse(&plain.image, &case.picture);
        assert!(plain.stop.is_converged() && error < most, "{prior:?}: {error}");
        let again = solve(solver.clone().lambda(plain.lambda), &device, &case);
        assert_eq!(again, plain.image);
        for (samples, maps) in [(1e-6, 1.0), (1e6, 1.0), (1e30, 1e20), (1e-30, 1e-25)] {
            let scan = Scan::<f32>::new(case.shape, scaled(&case.samples, samples)).unwrap();
            let found = solver.run(&device, &scan, &scaled(&case.maps, maps)).unwrap();
            assert!(nrmse(&found.image, &scaled(&plain.image, samples / maps)) < 1e-4);
        }
    }
}

#[test]
fn threads_change_nothing() {
    let case = Case::new([5, 40, 33], 3, 1);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| solve(Sense::default().max_iterations(9), &Device::cpu(), &case))
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn a_volume_is_split_along_its_readout() {
    let (shape, mut samples) = ([2, 5, 3, 4], noise(120, 1));
    // One line is not taken, and the echo lacks its first point.
    let is_left_out = |i: usize| i % 12 == 7 || i % 60 < 12;
    (0..120).filter(|&i| is_left_out(i)).for_each(|i| samples[i] = Value::ZERO);
    let scan = Scan::from_volume(shape, samples.clone()).unwrap();
    assert_eq!(scan.shape(), [5, 2, 3, 4]);
    let by_coil = centred(&samples, 5, 12, 1.0);
    let expected =
        Vec::from_iter((0..120).map(|i| by_coil[i / 12 % 2 * 60 + i / 24 * 12 + i % 12]));
    assert!(nrmse(scan.samples(), &expected) < 1e-14);
    assert!(scan.samples()[7..].iter().step_by(12).all(|&sample| sample == Value::ZERO));

    (samples[41], samples[101]) = (Value::ZERO, Value::ZERO);
    let expected = "the line at [1, 1] has point 1 but not point 3";
    assert_fails(Scan::from_volume(shape, samples), expected);
    let off_centre = [1.0, 1.0, 0.0, 0.0].map(Value::from).to_vec();
    assert_fails(Scan::from_volume([1, 4, 1, 1], off_centre), "miss its centre");
}

#[test]
fn unusable_input_is_named() {
    let (case, device) = (Case::new([2, 3, 4], 1, 1), Device::cpu());
    let run = |solver: Sense, maps: &[Value]| solver.run(&device, &case.scan(), maps);
    assert_fails(run(Sense::default(), &case.maps[12..]), "the maps should have 24 values");
    assert_fails(run(Sense::default(), &[Value::ZERO; 24]), "the maps are all zeros");
    let mut spoilt = case.maps.clone();
    spoilt[18].im = f64::NAN;
    assert_fails(run(Sense::default(), &spoilt), "NaN at index [0, 1, 1, 2] of the maps");
    assert_fails(Scan::new(case.shape, spoilt), "NaN at index [0, 1, 1, 2] of the scan");
    assert_fails(run(Sense::default().lambda(-1.0), &case.maps), "λ is -1");
    let empty = Scan::new(case.shape, vec![Value::ZERO; 24]).unwrap();
    assert_fails(Sense::default().run(&device, &empty, &case.maps), "the scan is all zeros");
    let bright = Scan::<f32>::new(case.shape, scaled(&case.samples, 1e30)).unwrap();
    assert_fails(Sense::default().run(&device, &bright, &scaled(&case.maps, 1e-30)), "too bright");

    let cancelling = Sense::default().on_progress(|_| ControlFlow::Break(()));
    assert_eq!(run(cancelling, &case.maps).unwrap_err(), Error::Cancelled);
    let short = run(Sense::default().max_iterations(3), &case.maps).unwrap();
    assert_eq!((short.iterations, short.stop), (3, Stop::IterationLimit));
    for (prior, lambda) in PRIORS.into_iter().flat_map(|prior| [(prior, 0.0), (prior, 1e300)]) {
        assert!(
            run(Sense::default().prior(prior).lambda(lambda), &case.maps).unwrap().residual < 1.01
        );
    }
}
