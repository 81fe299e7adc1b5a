//! An equivalent system with orthonormal rows.
//!
//! With its columns at length 1, the matrix is FQ, where Q has orthonormal rows, and Ax = y becomes
//! Qx = F⁺y. If the rows are clearly independent, F is a Cholesky factor. Otherwise it is US, from
//! a singular value decomposition, which takes ten times as long and finds the rank.

mod cholesky;
mod spectral;

use std::panic::RefUnwindSafe;
use std::sync::{Arc, OnceLock};

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::{Dense, DenseMatrix};
use crate::error::{Result, zero_matrix};
use crate::linalg::{Svd, Triangle, View, svd, svd_bytes};
use crate::memory::{bytes_of, check_memory};
use crate::vector::{norm, tabulate};
use cholesky::{Factors, factorise};
use spectral::Spectral;

/// Past this condition number, AAᵀ keeps too few digits of its least eigenvalue.
const GREATEST_CONDITION: f64 = 1e6;
/// Up to this one, `f32` is enough to work in, and takes half the time.
const GREATEST_CONDITION_IN_SINGLES: f64 = 8.0;
/// How far an estimated condition number must be from one that would drop a singular value.
const MARGIN: f64 = 8.0;
/// The measurements that share a pass over F.
const MIXED_TOGETHER: usize = 32;

#[derive(Debug)]
pub(crate) struct Whitened<T> {
    /// Q.
    pub rows: DenseMatrix<T>,
    /// F, which takes a residual of this system to one of the original.
    pub unmixer: DenseMatrix<T>,
    mixer: Mixer,
    spectral: OnceLock<Spectral<T>>,
}

// The lock would also ask for `T: UnwindSafe`, which users of `DenseMatrix` need not give.
impl<T: RefUnwindSafe> RefUnwindSafe for Whitened<T> {}

/// F, in a form that can be inverted accurately.
#[derive(Debug)]
enum Mixer {
    Cholesky(Triangle),
    /// U by columns, and S.
    Singular {
        vectors: Arc<Vec<f64>>,
        values: Vec<f64>,
    },
}

/// One signal's measurements, for the whitened system.
pub(crate) struct Mixed<T> {
    pub measurements: Vec<T>,
    /// The length of the part of y that no signal can explain, which is dropped.
    pub unexplained: f64,
}

impl<T: Real> Dense<'_, T> {
    /// The most that whitening a matrix of this shape holds, unless it is wide and yet needs an SVD.
    pub(crate) fn whitening_bytes((rows, columns): (usize, usize)) -> f64 {
        if rows > columns {
            return Whitened::<T>::bytes_by_svd(rows, columns);
        }
        // Q and its copy, or two rounds' Qs; and as many as three squares.
        let squares = 3.0 * bytes_of::<f64>(rows) * rows as f64;
        2.0 * DenseMatrix::<T>::bytes(rows, columns)
            + squares
            + cholesky::scratch_bytes(rows, columns)
    }

    pub(crate) fn is_whitened(self) -> bool {
        self.kept.whitened.get().is_some()
    }
}

impl<T: Real> Whitened<T> {
    /// The columns at length 1, beside first the SVD and then its vectors, rounded and copied.
    fn bytes_by_svd(rows: usize, columns: usize) -> f64 {
        let rank = rows.min(columns);
        let vectors = (bytes_of::<f64>(rank) + bytes_of::<T>(rank)) * (rows + columns) as f64;
        let copies = DenseMatrix::<T>::bytes(rank, columns) + DenseMatrix::<T>::bytes(rows, rank);
        bytes_of::<f64>(rows) * columns as f64 + svd_bytes(rows, columns).max(vectors + copies)
    }

    pub(super) fn new(matrix: Dense<'_, T>) -> Result<Self> {
        let (rows, columns) = matrix.shape();
        // Singular values below this share of the greatest are the rounding of the entries.
        let noise = T::epsilon().widen() * (rows.max(columns) as f64).sqrt();
        if rows <= columns
            && let Some(factors) = cholesky_factors(matrix, noise)?
        {
            return Self::by_cholesky(matrix.shape(), factors);
        }
        Self::by_svd(matrix, noise)
    }

    fn by_cholesky((rows, columns): (usize, usize), factors: Factors<T>) -> Result<Self> {
        let Factors { lower, orthonormal, .. } = factors;
        let unmixer = tabulate(lower.values.len(), |i| T::of(lower.values[i]));
        Ok(Self {
            rows: DenseMatrix::from_columns(rows, columns, &orthonormal)?,
            unmixer: DenseMatrix::from_columns(rows, rows, &unmixer)?,
            mixer: Mixer::Cholesky(lower),
            spectral: OnceLock::new(),
        })
    }

    fn by_svd(matrix: Dense<'_, T>, noise: f64) -> Result<Self> {
        let (rows, columns) = matrix.shape();
        let what = format_args!("the singular value decomposition of a {rows}×{columns} matrix");
        check_memory(Self::bytes_by_svd(rows, columns), what)?;
        let mut unit = zero_matrix(rows, columns)?;
        read_unit_columns(matrix, 0, &mut unit);
        let Svd { left: mut vectors, mut values, right } = svd(View::new(&unit, rows))?;
        // A zero matrix keeps one row.
        let rank = values.iter().filter(|&&value| value > noise * values[0]).count().max(1);
        vectors.truncate(rank * rows);
        values.truncate(rank);
        if values[0] == 0.0 {
            vectors.fill(0.0);
        }
        let orthonormal = tabulate(rank * columns, |i| T::of(right[i]));
        let unmixer = tabulate(vectors.len(), |i| T::of(vectors[i] * values[i / rows]));
        Ok(Self {
            rows: DenseMatrix::from_rows(rank, columns, &orthonormal)?,
            unmixer: DenseMatrix::from_columns(rows, rank, &unmixer)?,
            mixer: Mixer::Singular { vectors: Arc::new(vectors), values },
            spectral: OnceLock::new(),
        })
    }

    /// The right-hand sides that go with [`rows`](Self::rows).
    pub fn mix(&self, batch: &[&[T]]) -> Vec<Mixed<T>> {
        batch.par_chunks(MIXED_TOGETHER).flat_map_iter(|group| self.mixer.mix(group)).collect()
    }
}

/// There are none if the rows are not clearly independent.
fn cholesky_factors<T: Real>(matrix: Dense<'_, T>, noise: f64) -> Result<Option<Factors<T>>> {
    let shape @ (rows, _) = matrix.shape();
    if size_of::<T>() == 4 {
        let read = |first: usize, output: &mut [f32]| read_unit_columns(matrix, first, output);
        if let Some(factors) = factorise(shape, &read, GREATEST_CONDITION_IN_SINGLES)? {
            return Ok(Some(factors));
        }
    }
    let limit = GREATEST_CONDITION.min(1.0 / (MARGIN * noise));
    let read = |first: usize, output: &mut [f64]| read_unit_columns(matrix, first, output);
    let Some(factors) = factorise::<T, _>(shape, &read, limit)? else { return Ok(None) };
    if factors.condition.powi(2) * f64::EPSILON <= T::epsilon().widen().sqrt() {
        return Ok(Some(factors));
    }
    // Q is only roughly orthonormal, but so well conditioned that a second round mends it.
    let Factors { lower, orthonormal: rough, .. } = factors;
    let read = |first: usize, output: &mut [f64]| {
        let pairs = output.iter_mut().zip(&rough[first * rows..]);
        pairs.for_each(|(output, value)| *output = value.widen());
    };
    Ok(factorise(shape, &read, limit)?.map(|second| {
        let values = lower.view().times(second.lower.view());
        Factors { lower: Triangle { values, size: rows }, ..second }
    }))
}

fn read_unit_columns<T: Real, W: Real>(matrix: Dense<'_, T>, first: usize, output: &mut [W]) {
    let (rows, _) = matrix.shape();
    let indices = Vec::from_iter(first..first + output.len() / rows);
    let copies = matrix.is_by_rows().then(|| matrix.copy_columns(&indices));
    for (i, (unit, index)) in output.chunks_mut(rows).zip(indices).enumerate() {
        let column = copies.as_ref().map_or_else(|| matrix.line(index), |all| &all[i * rows..]);
        let norm = matrix.norms()[index];
        let scale = if norm > 0.0 { norm.recip() } else { 0.0 };
        unit.iter_mut().zip(column).for_each(|(unit, value)| *unit = W::of(value.widen() * scale));
    }
}

/// For each of so many signals' measurements, their weights along some orthonormal vectors, and the
/// length of the rest.
fn project(vectors: View<'_, f64>, mut ys: Vec<f64>, signals: usize) -> Vec<(Vec<f64>, f64)> {
    let rows = ys.len() / signals;
    let weights = vectors.transposed().times(View::new(&ys, rows));
    let rank = weights.len() / signals;
    let explained = vectors.times(View::new(&weights, rank));
    ys.iter_mut().zip(explained).for_each(|(y, explained)| *y -= explained);
    weights.chunks(rank).map(Vec::from).zip(ys.chunks(rows).map(norm)).collect()
}

impl Mixer {
    fn mix<T: Real>(&self, group: &[&[T]]) -> Vec<Mixed<T>> {
        let rows = group[0].len();
        let mut ys: Vec<f64> = group.iter().copied().flatten().map(|value| value.widen()).collect();
        match self {
            Self::Cholesky(lower) => {
                lower.solve(&mut ys);
                let narrowed = |y: &[f64]| y.iter().copied().map(T::of).collect();
                let mixed = |y| Mixed { measurements: narrowed(y), unexplained: 0.0 };
                ys.chunks(rows).map(mixed).collect()
            }
            Self::Singular { vectors, values } => {
                let divided = |(&weight, &value): (&f64, &f64)| {
                    T::of(if value > 0.0 { weight / value } else { 0.0 })
                };
                let mixed = |(weights, unexplained): (Vec<f64>, f64)| Mixed {
                    measurements: weights.iter().zip(values).map(divided).collect(),
                    unexplained,
                };
                project(View::new(vectors, rows), ys, group.len()).into_iter().map(mixed).collect()
            }
        }
    }
}
