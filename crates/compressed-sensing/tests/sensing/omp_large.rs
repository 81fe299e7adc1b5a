//! OMP on matrices so large that the CPU guesses its next atoms, and checks them together.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use compressed_sensing::generate::{gaussian_matrix, sparse_signal};
use compressed_sensing::{DenseMatrix, DenseView, Device, Omp, Operator, Real, Stop, measure};

use crate::omp_noise::plain_omp;
use crate::{dot, eighths, error};

const ROWS: usize = 200;
const COLUMNS: usize = 700;

fn tabulated<T: Real>(entry: impl Fn(usize, usize) -> f64) -> DenseMatrix<T> {
    let values = (0..ROWS * COLUMNS).map(|i| T::of(entry(i % ROWS, i / ROWS)));
    DenseMatrix::from_columns(ROWS, COLUMNS, &Vec::from_iter(values)).unwrap()
}

/// Guesses are mostly right for the first, and often wrong for the two whose columns are alike.
fn dictionaries<T: Real>() -> [DenseMatrix<T>; 3] {
    let bump = |row: usize, column: usize| {
        let distance = row as f64 - (column * ROWS) as f64 / COLUMNS as f64;
        (1 + column % 5) as f64 / (1.0 + (distance / 3.0).powi(2))
    };
    let [plain, shifted] = [0.0, 2.0].map(|mean| gaussian_matrix(ROWS, COLUMNS, mean, 1).unwrap());
    [plain, shifted, tabulated(bump)]
}

fn support<T: Real>(signal: &[T]) -> Vec<usize> {
    (0..signal.len()).filter(|&j| signal[j] != T::zero()).collect()
}

/// The residual after each step shows that the atoms came in the same order.
fn check_steps<T: Real>(accuracy: f64) {
    let y = eighths::<T>(ROWS, 1);
    let length = dot(&y, &y).sqrt();
    for matrix in dictionaries::<T>() {
        let by_rows = (0..ROWS * COLUMNS).map(|i| matrix.column(i % COLUMNS).unwrap()[i / COLUMNS]);
        let by_rows = Vec::from_iter(by_rows);
        let view = DenseView::from_rows(ROWS, COLUMNS, &by_rows).unwrap();
        let (atoms, left) = plain_omp(&matrix, &y, 0.6 * length);
        assert!(atoms.len() > 16);
        for operator in [&matrix as &dyn Operator<T>, &view] {
            let residuals = Arc::new(Mutex::new(Vec::new()));
            let heard = Arc::clone(&residuals);
            let solver = Omp::within(0.6 * length).on_progress(move |progress| {
                heard.lock().unwrap().extend(progress.residual);
                ControlFlow::Continue(())
            });
            let found = solver.run(&Device::cpu(), operator, &y).unwrap();
            assert_eq!((&support(&found.signal), found.iterations), (&atoms, atoms.len()));
            for (residual, left) in residuals.lock().unwrap().iter().zip(&left[1..]) {
                assert!((residual - left / length).abs() < accuracy);
            }
        }
    }
}

#[test]
fn the_steps_are_those_of_plain_omp() {
    check_steps::<f32>(1e-6);
    // The view by rows ends in conjugate gradients, which stop short of rounding.
    check_steps::<f64>(1e-9);
}

#[test]
fn a_small_batch_is_recovered_alike_by_any_number_of_threads() {
    let matrix = gaussian_matrix::<f32>(ROWS, COLUMNS, 0.0, 1).unwrap();
    let signals = [20, 1, 9].map(|sparsity| sparse_signal(COLUMNS, sparsity, 1).unwrap());
    let batch = signals.each_ref().map(|x| measure(&Device::cpu(), &matrix, x).unwrap());
    let [alone, shared] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Omp::new(40).run_batch(&Device::cpu(), &matrix, &batch).unwrap())
    });
    for ((alone, shared), signal) in alone.into_iter().zip(shared).zip(signals) {
        let (alone, shared) = (alone.unwrap(), shared.unwrap());
        assert!(alone.stop == Stop::Converged && error(&alone.signal, &signal) < 1e-6);
        assert_eq!(alone.signal, shared.signal);
    }
}

/// Past the rank, no atom can join the Cholesky factor.
#[test]
fn repeated_columns_tie_to_the_first_and_are_fitted() {
    const RANK: usize = 30;
    let distinct = gaussian_matrix::<f64>(ROWS, RANK, 0.0, 1).unwrap();
    let matrix = tabulated::<f64>(|row, column| distinct.column(column % RANK).unwrap()[row]);
    let (cpu, y) = (Device::cpu(), eighths(ROWS, 1));
    let best = Omp::new(RANK).run(&cpu, &distinct, &y).unwrap();
    let found = Omp::new(RANK).run(&cpu, &matrix, &y).unwrap();
    assert!(error(&found.signal[..RANK], &best.signal) < 1e-9);
    let found = Omp::new(RANK + 5).run(&cpu, &matrix, &y).unwrap();
    assert!(found.stop == Stop::Settled && (found.residual - best.residual).abs() < 1e-12);
}
