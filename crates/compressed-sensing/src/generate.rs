//! Seeded problems for tests and benchmarks. A seed gives the same problem on any number of threads.

use ptx_launch::Real;
use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::error::{Result, ensure, zero_matrix};
use crate::{DenseMatrix, Operator};

/// A sparse signal and its exact measurements.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SparseProblem<T> {
    /// The measuring matrix.
    pub matrix: DenseMatrix<T>,
    /// The signal to recover.
    pub signal: Vec<T>,
    /// The matrix times the signal.
    pub measurements: Vec<T>,
}

impl<T: Real> SparseProblem<T> {
    /// A matrix of independent normal entries with variance 1 / `rows`, and a signal with
    /// `sparsity` entries of ±1 at random places.
    pub fn gaussian(rows: usize, columns: usize, sparsity: usize, seed: u64) -> Result<Self> {
        ensure(
            sparsity <= columns,
            format_args!("the sparsity is {sparsity}, but there are only {columns} columns"),
        )?;
        DenseMatrix::<T>::check_shape(rows, columns)?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut values = zero_matrix(rows, columns)?;
        let seeds: Vec<u64> = (0..columns).map(|_| rng.random()).collect();
        values.par_chunks_mut(rows).zip(seeds).for_each(|(column, seed)| {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            column.fill_with(|| T::of(rng.sample::<f64, _>(StandardNormal) / (rows as f64).sqrt()));
        });
        let matrix = DenseMatrix::from_columns(rows, columns, &values)?;

        let (mut signal, mut measurements) = (vec![T::zero(); columns], vec![T::zero(); rows]);
        for place in index::sample(&mut rng, columns, sparsity) {
            signal[place] = if rng.random() { T::one() } else { -T::one() };
        }
        matrix.apply(&signal, &mut measurements)?;
        Ok(Self { matrix, signal, measurements })
    }
}
