//! Every solver and kernel on every device, against plain formulas and known answers.

mod named;
mod products;
mod signatures;
mod solvers;
mod top_k;

use compressed_sensing::Real;

/// Eighths from −4 to 4, so that there are ties and short sums are exact.
fn eighths<T: Real>(len: usize, seed: u64) -> Vec<T> {
    testkit::scattered(len, 65, seed)
        .into_iter()
        .map(|value| T::of(f64::from(value) / 8.0 - 4.0))
        .collect()
}
