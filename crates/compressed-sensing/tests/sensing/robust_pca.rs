//! Robust PCA.

use std::ops::ControlFlow;

use compressed_sensing::generate::{LowRankProblem, sparse_signal};
use compressed_sensing::{Device, Error, Real, RobustPca, Stop};
use testkit::assert_fails;

use crate::completion_noise::{cells, product};
use crate::{eighths, error};

testkit::on_every_device!(one_wrong_cell_is_found);

fn one_wrong_cell_is_found(device: &Device) {
    let mut values = vec![1e-30f32; 120];
    values[7] = 5e-29;
    let found = RobustPca::default().run(device, 12, 10, &values).unwrap();
    assert_eq!((found.low_rank.stop, found.low_rank.rank()), (Stop::Converged, 1));
    assert!(error(&cells(&found.low_rank), &[1e-30; 120]) < 1e-4);
    assert!((found.sparse[7] / 4.9e-29 - 1.0).abs() < 1e-4 && found.lambda == 12f64.sqrt().recip());
}

/// L, and M with one cell in twenty wrong by `gross`.
fn corrupted([rows, columns, rank]: [usize; 3], gross: f64) -> [Vec<f64>; 2] {
    let LowRankProblem { left, right, .. } =
        LowRankProblem::<f64>::new(rows, columns, rank, 0, 1).unwrap();
    let whole = product(&left, &right, rank);
    let signs = sparse_signal::<f64>(whole.len(), whole.len() / 20, 1).unwrap();
    let values = whole.iter().zip(signs).map(|(value, sign)| value + gross * sign).collect();
    [whole, values]
}

fn recovers<T: Real>(size: [usize; 3], gross: f64, scale: f64, accuracy: f64) {
    let [whole, values] = corrupted(size, gross);
    let scaled = Vec::from_iter(values.iter().map(|value| T::of(value * scale)));
    let found = RobustPca::default().run(&Device::cpu(), size[0], size[1], &scaled).unwrap();
    let cells = Vec::from_iter(cells(&found.low_rank).iter().map(|value| value / scale));
    let missed = error(&cells, &whole);
    assert_eq!((found.low_rank.stop, found.low_rank.rank()), (Stop::Converged, size[2]));
    let sums = Vec::from_iter(cells.iter().zip(&found.sparse).map(|(a, b)| a + b.widen() / scale));
    assert!(missed < accuracy && error(&sums, &values) < accuracy, "{size:?}: {missed}");
}

#[test]
fn any_shape_scale_and_size_of_error_is_separated() {
    recovers::<f64>([120, 120, 6], 10.0, 1.0, 1e-6);
    recovers::<f64>([120, 120, 6], 1e9, 1e-200, 1e-6);
    recovers::<f64>([2500, 60, 2], 5.0, 1e200, 1e-6);
    recovers::<f64>([60, 2500, 2], 5.0, 1.0, 1e-6);
    recovers::<f32>([120, 120, 6], 1e4, 1e25, 1e-4);
}

#[test]
fn noise_is_shared_and_the_parts_add_up() {
    let [whole, values] = corrupted([150, 40, 2], 10.0);
    let noisy =
        values.iter().zip(eighths::<f64>(6000, 1)).map(|(value, by)| 5.0 + value + 0.02 * by);
    let noisy = Vec::from_iter(noisy.map(|value| value as f32));
    let found = RobustPca::default().run(&Device::cpu(), 150, 40, &noisy).unwrap();
    let cells = cells(&found.low_rank);
    let sums = Vec::from_iter(cells.iter().zip(&found.sparse).map(|(&a, b)| a as f32 + b));
    assert!(found.low_rank.stop == Stop::Converged && error(&sums, &noisy) < 2e-5);
    assert!(error(&Vec::from_iter(cells.iter().map(|value| value - 5.0)), &whole) < 0.05);
}

#[test]
fn extremes_and_faults_are_handled() {
    let (plain, [_, values]) = (RobustPca::default, corrupted([12, 9, 1], 5.0));
    let run = |solver: RobustPca, values: &[f64]| solver.run(&Device::cpu(), 12, 9, values);
    let all_low_rank = run(plain().lambda(1e300), &values).unwrap();
    assert!(
        all_low_rank.sparse == [0.0; 108] && error(&cells(&all_low_rank.low_rank), &values) < 1e-6
    );
    let mut spike = [0.0; 108];
    assert_eq!(run(plain(), &spike).unwrap().sparse, spike);
    spike[5] = 3.0;
    for (solver, values) in
        [(plain(), &spike[..]), (plain().lambda(1e-300), &values), (plain().lambda(0.1), &values)]
    {
        let found = run(solver, values).unwrap();
        assert!(
            found.low_rank.stop == Stop::Converged
                && found.low_rank.rank() == 0
                && error(&found.sparse, values) < 1e-12
        );
    }
    for (rows, columns) in [(1, 1), (1, 5), (5, 1)] {
        let values = &values[..rows * columns];
        let found = plain().run(&Device::cpu(), rows, columns, values).unwrap();
        let sums =
            Vec::from_iter(cells(&found.low_rank).iter().zip(&found.sparse).map(|(a, b)| a + b));
        assert!(found.low_rank.stop == Stop::Converged && error(&sums, values) < 1e-6, "{found:?}");
    }
    assert_eq!(
        run(plain().max_iterations(2), &values).unwrap().low_rank.stop,
        Stop::IterationLimit
    );
    assert_eq!(
        run(plain().on_progress(|_| ControlFlow::Break(())), &values).unwrap_err(),
        Error::Cancelled
    );
    assert_fails(run(plain().lambda(-1.0), &values), "lambda is -1");
    assert_fails(run(plain(), &values[1..]), "should have 108 values");
    assert_fails(plain().run::<f32>(&Device::cpu(), 0, 3, &[]), "empty");
    spike[10] = f64::NAN;
    assert_fails(run(plain(), &spike), "NaN at row 1, column 1");
}
