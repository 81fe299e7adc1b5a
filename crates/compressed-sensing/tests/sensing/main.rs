//! Every solver and kernel on every device, against plain formulas and known answers.

mod amp_noise;
mod completion;
mod completion_noise;
mod completion_offsets;
mod complex;
mod convolution;
mod espirit;
mod fourier;
mod lasso;
mod lasso_hard;
mod layouts;
mod named;
mod noisy_pictures;
mod omp_large;
mod omp_noise;
mod operators;
mod phantom_scan;
mod products;
mod pursuits;
mod regression;
mod regression_paths;
mod robust_pca;
mod sense;
mod sense_oracle;
mod signatures;
mod solvers;
mod soundness;
mod synchronisations;
mod top_k;
mod total_variation;
mod transforms;
mod vamp;
mod wavelets;

use compressed_sensing::{DenseMatrix, Operator, Real};

/// Eighths from −4 to 4, so that there are ties and short sums are exact.
fn eighths<T: Real>(len: usize, seed: u64) -> Vec<T> {
    testkit::scattered(len, 65, seed)
        .into_iter()
        .map(|value| T::of(f64::from(value) / 8.0 - 4.0))
        .collect()
}

fn error<T: Real>(found: &[T], truth: &[T]) -> f64 {
    let squares =
        |term: &dyn Fn(usize) -> f64| (0..truth.len()).map(|i| term(i).powi(2)).sum::<f64>();
    (squares(&|i| found[i].widen() - truth[i].widen()) / squares(&|i| truth[i].widen())).sqrt()
}

/// The matrix with `change(column, value)` for each entry.
fn changed<T: Real>(matrix: &DenseMatrix<T>, change: impl Fn(usize, T) -> T) -> DenseMatrix<T> {
    let (rows, columns) = matrix.shape();
    let values: Vec<T> = (0..rows * columns)
        .map(|i| change(i / rows, matrix.column(i / rows).unwrap()[i % rows]))
        .collect();
    DenseMatrix::from_columns(rows, columns, &values).unwrap()
}

fn matrix(rows: usize, values: &[f64]) -> DenseMatrix<f64> {
    DenseMatrix::from_rows(rows, values.len() / rows, values).unwrap()
}

fn dot<T: Real>(a: &[T], b: &[T]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.widen() * b.widen()).sum()
}
