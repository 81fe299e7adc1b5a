//! Seeded inputs for sensing, tests and benchmarks. A seed gives the same input on any number of
//! threads, but perhaps not in another release: store the input, not its seed.

mod scan;

use std::f64::consts::PI;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;
use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

pub use scan::ScanProblem;

use crate::error::{Result, check_shape, ensure, length, zero_matrix};
use crate::linalg::{Svd, View, svd, svd_bytes};
use crate::memory::{bytes_of, check_memory};
use crate::shape::Shape;
use crate::{DenseMatrix, Operator};

/// Each kind of input has a stream of its own, so that one seed can serve them all.
#[derive(Clone, Copy)]
enum Stream {
    Values,
    Positions,
    Signs,
}

fn generator(stream: Stream, seed: u64) -> Xoshiro256PlusPlus {
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..stream as u32).for_each(|_| generator.jump());
    generator
}

/// `len` values of ±1.
pub fn random_signs<T: Real>(len: usize, seed: u64) -> Result<Vec<T>> {
    let (mut signs, mut generator) = (zero_matrix(len, 1)?, generator(Stream::Signs, seed));
    signs.fill_with(|| if generator.random() { T::one() } else { -T::one() });
    Ok(signs)
}

/// What choosing positions holds beside them: every position, if they are a fair share of those,
/// or else a hash set.
fn positions_bytes(len: usize, count: usize) -> f64 {
    const LEAST_SHARE: usize = 37;
    let is_shuffled = u32::try_from(len).is_ok() && len / LEAST_SHARE <= count;
    let scratch = if is_shuffled { bytes_of::<u32>(len) } else { 3.0 * bytes_of::<u64>(count) };
    bytes_of::<usize>(count) + scratch
}

/// `count` distinct positions below `len`, in ascending order.
pub fn random_positions(len: usize, count: usize, seed: u64) -> Result<Vec<usize>> {
    ensure(count <= len, format_args!("cannot choose {count} of {len} positions"))?;
    length(count)?;
    check_memory(positions_bytes(len, count), format_args!("{count} random positions"))?;
    let mut positions =
        index::sample(&mut generator(Stream::Positions, seed), len, count).into_vec();
    positions.sort_unstable();
    Ok(positions)
}

/// The positions of a picture's Fourier transform that lie on `lines` evenly spaced lines through
/// the constant term, in ascending order, as a scanner would sample them.
pub fn radial_positions(shape: &[usize], lines: usize) -> Result<Vec<usize>> {
    let shape @ Shape { rows, columns } = Shape::new(shape)?;
    let most_taken = shape.len().min(lines.saturating_mul(rows.max(columns)));
    let bytes = bytes_of::<bool>(shape.len()) + bytes_of::<usize>(most_taken);
    check_memory(bytes, format_args!("a {rows}×{columns} mask"))?;
    let (mut taken, reach) = (vec![false; shape.len()], (rows.max(columns) as i64 - 1) / 2);
    // More lines than there are pixels round the edge would add nothing.
    let lines = lines.min(4 * (rows + columns));
    for line in 0..lines {
        let (down, across) = (PI * line as f64 / lines as f64).sin_cos();
        let longer = down.abs().max(across.abs());
        for step in -reach..=reach {
            let [row, column] =
                [down, across].map(|part| (step as f64 * part / longer).round() as i64);
            if 2 * row.abs() <= rows as i64 && 2 * column.abs() <= columns as i64 {
                taken[row.rem_euclid(rows as i64) as usize * columns
                    + column.rem_euclid(columns as i64) as usize] = true;
            }
        }
    }
    let mut positions = Vec::with_capacity(most_taken);
    positions.extend((0..taken.len()).filter(|&position| taken[position]));
    Ok(positions)
}

/// Normal values with variance 1 / `rows`, by columns.
pub(crate) fn gaussian_values<T: Real>(rows: usize, columns: usize, seed: u64) -> Result<Vec<T>> {
    check_shape(rows, columns)?;
    let bytes = (bytes_of::<T>(rows) + bytes_of::<u64>(1)) * columns as f64;
    check_memory(bytes, format_args!("a {rows}×{columns} matrix"))?;
    let (mut values, mut seeds) =
        (vec![T::zero(); rows * columns], generator(Stream::Values, seed));
    let seeds: Vec<u64> = (0..columns).map(|_| seeds.random()).collect();
    values.par_chunks_mut(rows).zip(seeds).for_each(|(column, seed)| {
        let mut generator = Xoshiro256PlusPlus::seed_from_u64(seed);
        column
            .fill_with(|| T::of(generator.sample::<f64, _>(StandardNormal) / (rows as f64).sqrt()));
    });
    Ok(values)
}

/// The matrix (G + `mean`) / √`rows`, where G has independent standard normal entries.
#[inline(never)]
pub fn gaussian_matrix<T: Real>(
    rows: usize,
    columns: usize,
    mean: f64,
    seed: u64,
) -> Result<DenseMatrix<T>> {
    check_shape(rows, columns)?;
    let bytes = bytes_of::<T>(rows) * columns as f64 + DenseMatrix::<T>::bytes(rows, columns);
    check_memory(bytes, format_args!("making a {rows}×{columns} matrix"))?;
    let (mut values, shift) =
        (gaussian_values::<T>(rows, columns, seed)?, T::of(mean / (rows as f64).sqrt()));
    values.iter_mut().for_each(|value| *value += shift);
    DenseMatrix::from_columns(rows, columns, &values)
}

/// A matrix with random singular vectors, and singular values in a geometric series whose ends
/// have the ratio `condition`. Its columns have length 1 on average.
pub fn conditioned_matrix<T: Real>(
    rows: usize,
    columns: usize,
    condition: f64,
    seed: u64,
) -> Result<DenseMatrix<T>> {
    let complaint =
        format_args!("the condition number is {condition}, but must be finite and at least 1");
    ensure(condition >= 1.0 && condition.is_finite(), complaint)?;
    check_shape(rows, columns)?;
    let (whole, copy) =
        (bytes_of::<f64>(rows) * columns as f64, DenseMatrix::<T>::bytes(rows, columns));
    let bytes = whole + svd_bytes(rows, columns) + copy;
    check_memory(bytes, format_args!("making a {rows}×{columns} matrix"))?;
    let Svd { mut left, values, right } =
        svd(View::new(&gaussian_values(rows, columns, seed)?, rows))?;
    let value = |i: usize| condition.powf(-(i as f64) / (values.len() - 1).max(1) as f64);
    let scale = (columns as f64 / (0..values.len()).map(|i| value(i).powi(2)).sum::<f64>()).sqrt();
    for (i, vector) in left.chunks_mut(rows).enumerate() {
        let value = scale * value(i);
        vector.iter_mut().for_each(|entry| *entry *= value);
    }
    let product = View::new(&left, rows).times(View::new(&right, columns).transposed());
    DenseMatrix::from_columns(rows, columns, &product.into_iter().map(T::of).collect::<Vec<_>>())
}

/// A signal with `sparsity` entries of ±1 at random places.
pub fn sparse_signal<T: Real>(len: usize, sparsity: usize, seed: u64) -> Result<Vec<T>> {
    ensure(
        sparsity <= len,
        format_args!("the sparsity is {sparsity}, but there are only {len} columns"),
    )?;
    let mut signal = zero_matrix(len, 1)?;
    let places = random_positions(len, sparsity, seed)?;
    places
        .into_iter()
        .zip(random_signs(sparsity, seed)?)
        .for_each(|(place, sign)| signal[place] = sign);
    Ok(signal)
}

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
    /// A [`sparse_signal`], measured by this matrix.
    pub fn new(matrix: DenseMatrix<T>, sparsity: usize, seed: u64) -> Result<Self> {
        let (rows, columns) = matrix.shape();
        let (signal, mut measurements) =
            (sparse_signal(columns, sparsity, seed)?, zero_matrix(rows, 1)?);
        check_memory(matrix.scratch_bytes(1), "measuring the signal")?;
        matrix.apply(&signal, &mut measurements)?;
        Ok(Self { matrix, signal, measurements })
    }

    /// The same with a [`gaussian_matrix`] of mean 0.
    pub fn gaussian(rows: usize, columns: usize, sparsity: usize, seed: u64) -> Result<Self> {
        Self::new(gaussian_matrix(rows, columns, 0.0, seed)?, sparsity, seed)
    }
}

/// A matrix LRᵀ whose factors have standard normal entries, and some of its entries.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LowRankProblem<T> {
    /// L: for each row of the matrix, as many values as the rank.
    pub left: Vec<T>,
    /// R: for each column of the matrix, as many values as the rank.
    pub right: Vec<T>,
    /// The (row, column, value) of entries at random places.
    pub observed: Vec<(usize, usize, T)>,
}

impl<T: Real> LowRankProblem<T> {
    /// A problem with `entries` observed entries.
    pub fn new(
        rows: usize,
        columns: usize,
        rank: usize,
        entries: usize,
        seed: u64,
    ) -> Result<Self> {
        check_shape(rows, columns)?;
        let most = rows.min(columns);
        ensure(
            (1..=most).contains(&rank),
            format_args!("the rank is {rank}, but must be from 1 to {most}"),
        )?;
        ensure(
            entries <= rows * columns,
            format_args!("cannot choose {entries} of {} positions", rows * columns),
        )?;
        let factors = (2.0 * bytes_of::<T>(rank) + bytes_of::<u64>(1)) * (rows + columns) as f64;
        let listed =
            positions_bytes(rows * columns, entries) + bytes_of::<(usize, usize, T)>(entries);
        check_memory(
            factors + listed,
            format_args!("{entries} entries of a {rows}×{columns} matrix"),
        )?;
        let mut left = gaussian_values::<T>(rank, rows + columns, seed)?;
        left.iter_mut().for_each(|value| *value *= T::of((rank as f64).sqrt()));
        let right = left.split_off(rank * rows);
        let observed =
            random_positions(rows * columns, entries, seed)?.into_iter().map(|position| {
                let (row, column) = (position / columns, position % columns);
                let terms = left[row * rank..][..rank].iter().zip(&right[column * rank..]);
                (row, column, terms.map(|(&a, &b)| a * b).sum())
            });
        Ok(Self { observed: observed.collect(), left, right })
    }
}
