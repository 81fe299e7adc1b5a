//! Pictures from noisy measurements, by total variation and by wavelets.

mod edges;
mod oracle;

use compressed_sensing::generate::{gaussian_matrix, random_positions, random_signs};
use compressed_sensing::{
    Basis, BasisPursuit, Composed, DenseMatrix, Device, Lasso, Operator, SparseMatrix, Stop,
    Subsampled, TvRecover, measure,
};

use crate::{changed, error};
use oracle::{Fit, least_l1, least_tv, misfit, norm};

testkit::on_every_device!(tv_agrees_with_a_plain_solver, wavelets_agree_with_a_plain_solver);

const SHAPE: [usize; 2] = [6, 8];

/// A bright disc on a slope.
fn scene([rows, columns]: [usize; 2]) -> Vec<f64> {
    let value = |i: usize| {
        let [down, across] =
            [(i / columns) as f64 / rows as f64, (i % columns) as f64 / columns as f64];
        0.2 + 0.1 * down + 0.6 * f64::from((down - 0.4).hypot(across - 0.55) < 0.3)
    };
    (0..rows * columns).map(value).collect()
}

/// The measurements, with noise of this length.
fn noisy(operator: &dyn Operator<f64>, x: &[f64], length: f64) -> Vec<f64> {
    let y = measure(&Device::cpu(), operator, x).unwrap();
    let noise = gaussian_matrix::<f64>(y.len(), 1, 0.0, 7).unwrap();
    let noise = noise.column(0).unwrap();
    let factor = length / norm(noise);
    y.iter().zip(noise).map(|(y, noise)| y + factor * noise).collect()
}

fn half_of_the_dct(shape: [usize; 2]) -> Subsampled<f64> {
    let pixels = shape[0] * shape[1];
    let sensor = Subsampled::dct(&shape, &random_positions(pixels, pixels / 2, 1).unwrap());
    sensor.unwrap().with_signs(&random_signs(pixels, 2).unwrap()).unwrap()
}

/// Averages over the neighbours, so that the finest detail is all but lost.
fn blur([rows, columns]: [usize; 2]) -> SparseMatrix<f64> {
    let pairs = (0..rows * columns).flat_map(|i| (0..rows * columns).map(move |j| (i, j)));
    let entries = pairs.filter_map(|(i, j)| {
        let offsets = [(i / columns).abs_diff(j / columns), (i % columns).abs_diff(j % columns)];
        (offsets[0].max(offsets[1]) <= 1)
            .then(|| (i, j, 0.25 / (1 << (offsets[0] + offsets[1])) as f64))
    });
    SparseMatrix::from_entries(rows * columns, rows * columns, &Vec::from_iter(entries)).unwrap()
}

fn check_tv(device: &Device, operator: &dyn Operator<f64>, fit: Fit) {
    let y = noisy(operator, &scene(SHAPE), 0.2);
    let found = fit.tv(&SHAPE).run(device, operator, &y).unwrap();
    let (residual, expected) =
        (norm(&misfit(operator, &found.signal, &y)), least_tv(operator, &y, SHAPE[1], fit));
    let distance = error(&found.signal, &expected);
    assert!(found.stop == Stop::Converged && distance < 5e-3, "{fit:?}: {distance} in {found:?}");
    assert!((found.residual - residual / norm(&y)).abs() < 1e-12);
    if let Fit::Bound(bound) = fit {
        assert!((0.99 * bound..=bound).contains(&residual), "{residual}");
    }
}

fn tv_agrees_with_a_plain_solver(device: &Device) {
    check_tv(device, &half_of_the_dct(SHAPE), Fit::Bound(0.2));
    check_tv(device, &blur(SHAPE), Fit::Lambda(0.02));
}

#[test]
fn tv_takes_any_operator() {
    let without_the_mean = Subsampled::dct(&SHAPE, &Vec::from_iter(1..30)).unwrap();
    let [wide, tall] = [24, 60].map(|rows| gaussian_matrix(rows, 48, 0.0, 1).unwrap());
    let operators: [&dyn Operator<f64>; 5] =
        [&half_of_the_dct(SHAPE), &without_the_mean, &blur(SHAPE), &wide, &tall];
    for operator in operators {
        check_tv(&Device::cpu(), operator, Fit::Bound(0.2));
        check_tv(&Device::cpu(), operator, Fit::Lambda(0.02));
    }
}

/// A single-pixel camera's masks have one singular value far above the rest.
#[test]
fn a_matrix_of_zeros_and_ones_is_no_slower() {
    let (shape, device) = ([16, 16], &Device::cpu());
    let signs = changed(&gaussian_matrix::<f64>(128, 256, 0.0, 1).unwrap(), |_, value| {
        value.signum() / 2.0
    });
    let iterations = |matrix: &DenseMatrix<f64>| {
        let y = noisy(matrix, &scene(shape), 1.0);
        let found = TvRecover::new(&shape).noise(1.0).run(device, matrix, &y).unwrap();
        assert!(found.stop == Stop::Converged && error(&found.signal, &scene(shape)) < 0.05);
        found.iterations
    };
    assert!(iterations(&changed(&signs, |_, value| value + 0.5)) < 2 * iterations(&signs));
}

#[test]
fn more_iterations_ruin_only_an_exact_fit() {
    let (shape, blur) = ([16, 16], blur([16, 16]));
    let y = noisy(&blur, &scene(shape), 0.3);
    let errors = |fit: Fit| {
        [100, 3000].map(|limit| {
            let solver = fit.tv(&shape).tolerance(0.0).max_iterations(limit);
            error(&solver.run(&Device::cpu(), &blur, &y).unwrap().signal, &scene(shape))
        })
    };
    let [early, late] = errors(Fit::Bound(0.0));
    assert!(late > 2.0 * early, "{early} and {late}");
    for fit in [Fit::Bound(0.3), Fit::Lambda(0.005)] {
        let [early, late] = errors(fit);
        assert!(late < 1.02 * early && late < 0.15, "{fit:?}: {early} and {late}");
    }
}

fn wavelets_agree_with_a_plain_solver(device: &Device) {
    let (sensor, basis) = (half_of_the_dct([8, 8]), Basis::daubechies(&[8, 8], 2, 2).unwrap());
    let (operator, y) =
        (Composed::new(&sensor, &basis).unwrap(), noisy(&sensor, &scene([8, 8]), 0.5));
    let found = Lasso::new(0.1).tolerance(1e-4).run(device, &operator, &y).unwrap();
    assert!(error(&found.signal, &least_l1(&operator, &y, Fit::Lambda(0.1))) < 2e-3);

    let pursuit = |bound| BasisPursuit::default().noise(bound).tolerance(1e-5);
    if device.gpu().is_none() {
        // A constant picture is within the second bound.
        for bound in [0.5, 0.8 * norm(&y)] {
            let found = pursuit(bound).run(device, &operator, &y).unwrap();
            assert!(found.stop == Stop::Converged && found.iterations < 400, "{found:?}");
            assert!(norm(&misfit(&operator, &found.signal, &y)) <= bound);
            assert!(error(&found.signal, &least_l1(&operator, &y, Fit::Bound(bound))) < 1e-2);
        }
    }
    let found = pursuit(1.5 * norm(&y)).run(device, &operator, &y).unwrap();
    assert!(found.stop == Stop::Converged && found.iterations <= 8 && found.signal == [0.0; 64]);
}
