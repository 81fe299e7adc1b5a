//! LASSO and basis pursuit, against known answers and their conditions of optimality.

use approx::assert_abs_diff_eq;
use compressed_sensing::generate::{SparseProblem, conditioned_matrix};
use compressed_sensing::{
    BasisPursuit, DenseMatrix, Device, Error, Lasso, Operator, SparseMatrix, Stop, back_project,
    measure,
};
use testkit::{assert_fails, scattered};

use crate::{changed, dot, eighths, error, matrix};

testkit::on_every_device!(
    small_known_answers,
    solutions_are_optimal,
    a_path_begins_at_zero_and_starts_warm,
    scale_does_not_matter,
    basis_pursuit_fits_or_keeps_its_bound,
);

/// With working sets, and without. A GPU has only the second.
fn both(device: &Device, lasso: Lasso) -> Vec<Lasso> {
    let ways = [false, true].into_iter().take(if device.gpu().is_some() { 1 } else { 2 });
    ways.map(|working_sets| lasso.clone().working_sets(working_sets)).collect()
}

fn small_known_answers(device: &Device) {
    let solve = |a: &[f64], y: &[f64], lambda: f64| {
        let run = |lasso: Lasso| lasso.run(device, &matrix(y.len(), a), y).unwrap();
        let found: Vec<_> =
            both(device, Lasso::new(lambda).tolerance(1e-9)).into_iter().map(run).collect();
        assert!(
            found.iter().all(|found| found.stop == Stop::Converged && found.iterations < 1000),
            "{found:?}"
        );
        found.into_iter().map(|found| found.signal)
    };
    let check = |a: &[f64], y: &[f64], lambda, x: &[f64]| {
        solve(a, y, lambda).for_each(|found| assert_abs_diff_eq!(found[..], x, epsilon = 1e-6))
    };
    check(&[1.0, 0.0, 0.0, 0.0, 0.0, 2.0], &[3.0, 4.0], 1.0, &[2.0, 0.0, 1.75]);
    check(&[0.0; 6], &[3.0, 4.0], 1.0, &[0.0; 3]);
    check(&[1.0, 2.0, 3.0, 4.0], &[0.0; 2], 1.0, &[0.0; 2]);
    check(
        &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        &[2.0, -2.0, 1.0],
        0.5,
        &[1.5, -1.5, 0.5],
    );
    check(&[10.0, 0.0, 0.0, 1.0], &[10.0, 3.0], 1.0, &[0.99, 2.0]);
    check(&[1.0, 0.0, 0.0, 1.0], &[3.0, 0.8], 1.0, &[2.0, 0.0]);
    check(&[1.0, 0.0, 0.0, 1.0], &[3.0, 0.8], 1e300, &[0.0, 0.0]);
    check(&[1.0, 0.0, 0.8, 0.0, 1.0, 0.8], &[1.0, 1.0], 1e-6, &[0.0, 0.0, 1.2499992]);
    for x in solve(&[1.0, 1.0, 0.0, 0.0, 0.0, 1.0], &[3.0, 2.0], 1.0) {
        let objective = ((3.0 - x[0] - x[1]).powi(2) + (2.0 - x[2]).powi(2)) / 2.0
            + x.iter().map(|x| x.abs()).sum::<f64>();
        assert_abs_diff_eq!(objective, 4.0, epsilon = 1e-6);
    }

    let stepped = |step| {
        Lasso::new(1.0).step(step).run(device, &matrix(2, &[10.0, 0.0, 0.0, 1.0]), &[10.0, 3.0])
    };
    assert!(matches!(stepped(1.0), Err(Error::Diverged { .. })));
    assert_abs_diff_eq!(stepped(0.01).unwrap().signal[..], [0.99, 2.0], epsilon = 1e-3);
}

/// No correlation exceeds λ, and those of the support equal it, with the signs of x.
#[track_caller]
fn assert_optimal(
    operator: &dyn Operator<f64>,
    y: &[f64],
    x: &[f64],
    lambda: f64,
    nonnegative: bool,
) {
    let product = measure(&Device::cpu(), operator, x).unwrap();
    let residual: Vec<f64> = y.iter().zip(product).map(|(y, product)| y - product).collect();
    for (pull, &x) in back_project(&Device::cpu(), operator, &residual).unwrap().into_iter().zip(x)
    {
        assert!(x >= 0.0 || !nonnegative);
        let excess = if x != 0.0 {
            (pull - lambda.copysign(x)).abs()
        } else if nonnegative {
            pull - lambda
        } else {
            pull.abs() - lambda
        };
        assert!(excess < 1e-4 * lambda, "{pull} against {lambda} at {x}");
    }
}

fn sparse(rows: u32, columns: u32, entries: usize) -> SparseMatrix<f64> {
    let places = scattered(entries, rows, 1).into_iter().zip(scattered(entries, columns, 2));
    let entries: Vec<_> = places
        .zip(eighths(entries, 3))
        .map(|((i, j), value)| (i as usize, j as usize, value))
        .collect();
    SparseMatrix::from_entries(rows as usize, columns as usize, &entries).unwrap()
}

fn check_optimal(device: &Device, operator: &dyn Operator<f64>, ratio: f64, nonnegative: bool) {
    let y = eighths::<f64>(operator.shape().0, 4);
    for lasso in both(
        device,
        Lasso::with_ratio(ratio).nonnegative(nonnegative).tolerance(1e-10).max_iterations(100_000),
    ) {
        let found = lasso.run(device, operator, &y).unwrap();
        assert!(
            found.stop == Stop::Converged && found.gap <= Some(1e-10),
            "{:?} {:?}",
            found.stop,
            found.gap
        );
        assert_optimal(operator, &y, &found.signal, found.lambda.unwrap(), nonnegative);
    }
}

fn solutions_are_optimal(device: &Device) {
    let uneven = changed(&conditioned_matrix(20, 45, 3.0, 1).unwrap(), |column, value| {
        value * (1 + column % 3) as f64
    });
    check_optimal(device, &uneven, 0.3, false);
    check_optimal(device, &sparse(20, 45, 200), 0.3, true);
}

#[test]
fn hard_and_large_problems_are_solved_too() {
    let device = &Device::cpu();
    check_optimal(device, &conditioned_matrix(60, 150, 100.0, 1).unwrap(), 0.003, false);
    check_optimal(device, &conditioned_matrix(150, 30, 100.0, 1).unwrap(), 0.001, true);
    // Too many nonzeros for a Gram matrix.
    check_optimal(device, &sparse(1500, 2500, 12_000), 0.1, false);
}

fn a_path_begins_at_zero_and_starts_warm(device: &Device) {
    let SparseProblem { matrix, measurements: y, .. } =
        SparseProblem::<f64>::gaussian(20, 45, 3, 1).unwrap();
    let lasso = Lasso::new(0.05).working_sets(false);
    let path = lasso.run_path(device, &matrix, &y, 3).unwrap();
    let lambdas: Vec<f64> = path.iter().map(|found| found.lambda.unwrap()).collect();
    let most = back_project(device, &matrix, &y)
        .unwrap()
        .into_iter()
        .fold(0.0, |most, pull| pull.abs().max(most));
    assert_abs_diff_eq!(lambdas[..], [most, (most * 0.05).sqrt(), 0.05], epsilon = 1e-12);
    assert_eq!(path[0].signal, [0.0; 45]);
    path.iter()
        .zip(lambdas)
        .for_each(|(found, lambda)| assert_optimal(&matrix, &y, &found.signal, lambda, false));
    for lasso in both(device, Lasso::new(0.05).tolerance(1e-6)) {
        assert!(lasso.run_from(device, &matrix, &y, &path[2].signal).unwrap().iterations <= 8);
    }

    for lasso in [lasso, Lasso::with_ratio(0.1)] {
        for found in lasso.run_path(device, &matrix, &[0.0; 20], 3).unwrap() {
            assert!(
                found.signal == [0.0; 45]
                    && found.gap == Some(0.0)
                    && found.lambda.is_some_and(f64::is_finite)
            );
        }
    }
}

fn scale_does_not_matter(device: &Device) {
    let SparseProblem { matrix, measurements, .. } =
        SparseProblem::<f32>::gaussian(20, 45, 3, 1).unwrap();
    let plain = Lasso::new(0.1).run(&Device::cpu(), &matrix, &measurements).unwrap().signal;
    for (of_matrix, of_y) in [(1e-22, 1e-30f32), (1e20, 1e30)] {
        let (matrix, y) = (
            changed(&matrix, |_, value| value * of_matrix),
            Vec::from_iter(measurements.iter().map(|y| y * of_y)),
        );
        let expected: Vec<f32> = plain.iter().map(|x| x * (of_y / of_matrix)).collect();
        for lasso in both(device, Lasso::new(0.1 * f64::from(of_matrix) * f64::from(of_y))) {
            let found = lasso.run(device, &matrix, &y).unwrap();
            assert!(found.stop == Stop::Converged && error(&found.signal, &expected) < 1e-3);
        }
    }
}

fn basis_pursuit_fits_or_keeps_its_bound(device: &Device) {
    let SparseProblem { matrix, signal, measurements: y, .. } =
        SparseProblem::<f64>::gaussian(20, 45, 3, 1).unwrap();
    let solve = |noise| BasisPursuit::default().noise(noise).run(device, &matrix, &y).unwrap();
    let exact = solve(0.0);
    assert!(exact.stop == Stop::Converged && error(&exact.signal, &signal) < 1e-8);

    // A LASSO solution whose residual meets the bound solves the bounded problem.
    let (bounded, length) = (solve(0.3), dot(&y, &y).sqrt());
    assert!(
        bounded.stop == Stop::Converged
            && (0.3 - 1e-7..=0.3).contains(&(bounded.residual * length))
    );
    let product = measure(device, &matrix, &bounded.signal).unwrap();
    let magnitude: f64 = bounded.signal.iter().map(|x| x.abs()).sum();
    assert_optimal(
        &matrix,
        &y,
        &bounded.signal,
        (dot(&y, &product) - dot(&product, &product)) / magnitude,
        false,
    );
    assert_eq!(solve(length * 1.01).signal, [0.0; 45]);
}

#[test]
fn basis_pursuit_finds_the_least_magnitude_even_when_that_is_not_the_signal() {
    // The optimum of a linear programme is at a vertex, so try every pair of columns.
    let (a, y) = (eighths::<f64>(2 * 12, 7), [1.0, -2.5]);
    let magnitudes = (0..12).flat_map(|i| (0..i).map(move |j| (i, j))).map(|(i, j)| {
        let [p, q, r, s] = [a[i], a[j], a[12 + i], a[12 + j]];
        ((y[0] * s - y[1] * q).abs() + (y[1] * p - y[0] * r).abs()) / (p * s - q * r).abs()
    });
    let found = BasisPursuit::default().run(&Device::cpu(), &matrix(2, &a), &y).unwrap();
    assert_abs_diff_eq!(
        found.signal.iter().map(|x| x.abs()).sum::<f64>(),
        magnitudes.fold(f64::INFINITY, f64::min),
        epsilon = 1e-9
    );
}

#[test]
fn what_cannot_be_reached_is_said() {
    let (device, tall) = (&Device::cpu(), &matrix(2, &[1.0, 1.0]));
    let found = BasisPursuit::default().run(device, tall, &[1.0, 3.0]).unwrap();
    assert!(found.stop == Stop::Settled && (found.signal[0] - 2.0).abs() < 1e-6);
    assert_fails(
        BasisPursuit::default().noise(1.0).run(device, tall, &[1.0, 3.0]),
        "the least residual is 1.414",
    );

    let SparseProblem { matrix, measurements, .. } =
        SparseProblem::<f32>::gaussian(20, 45, 3, 1).unwrap();
    for lasso in both(device, Lasso::new(0.01).tolerance(1e-12)) {
        assert_eq!(lasso.run(device, &matrix, &measurements).unwrap().stop, Stop::Stalled);
    }
}

#[test]
fn bad_options_are_refused() {
    let (device, one) = (&Device::cpu(), &DenseMatrix::from_rows(1, 1, &[1.0]).unwrap());
    assert_fails(Lasso::new(0.0).run(device, one, &[1.0]), "lambda is 0");
    assert_fails(Lasso::with_ratio(f64::NAN).run(device, one, &[1.0]), "ratio of lambda is NaN");
    assert_fails(Lasso::new(1.0).step(-1.0).run(device, one, &[1.0]), "step is -1");
    assert_fails(
        Lasso::new(1.0).run_from(device, one, &[1.0], &[f64::NAN]),
        "NaN at position 0 of the start",
    );
    assert_fails(Lasso::new(1.0).run_path(device, one, &[1.0], 1), "at least two points");
    assert_fails(BasisPursuit::default().noise(f64::NAN).run(device, one, &[1.0]), "noise is NaN");
}
