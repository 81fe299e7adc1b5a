//! A completed matrix, in factors.

use ptx_launch::{Real, Stop};

use super::observed::{Observed, empty_lines};
use crate::error::{Result, ensure};

/// A completed matrix U·diag(S)·Vᵀ, where U and V have orthonormal columns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LowRank<T> {
    /// U: for each row of the matrix, as many values as the rank.
    pub left: Vec<T>,
    /// S, greatest first.
    pub singular_values: Vec<T>,
    /// V: for each column of the matrix, as many values as the rank.
    pub right: Vec<T>,
    /// The rows with no observed entry. Nothing can be known of them, and they are given as 0.
    pub unobserved_rows: Vec<usize>,
    /// The same for columns.
    pub unobserved_columns: Vec<usize>,
    /// The iterations run.
    pub iterations: usize,
    /// How far it misses the observed entries, as a fraction of their norm.
    pub residual: f64,
    /// Why it stopped.
    pub stop: Stop,
    /// The λ that [`Completion`](crate::Completion) was given. After cross-validation, it is the λ
    /// that would shrink the singular values as much in all as the chosen fit does.
    pub lambda: Option<f64>,
    /// After cross-validation, the root mean square error on the entries that were held out.
    pub held_out_error: Option<f64>,
    shape: (usize, usize),
}

impl<T: Real> LowRank<T> {
    /// X = 0, with a residual of 1. No iterations are counted yet.
    pub(crate) fn of_rank_zero(shape: (usize, usize), stop: Stop) -> Self {
        Self {
            left: Vec::new(),
            singular_values: Vec::new(),
            right: Vec::new(),
            unobserved_rows: Vec::new(),
            unobserved_columns: Vec::new(),
            iterations: 0,
            residual: 1.0,
            stop,
            lambda: None,
            held_out_error: None,
            shape,
        }
    }

    /// The left factor comes with the `values` multiplied in, and they are counted in `unit`s.
    pub(crate) fn with_factors(
        self,
        [mut left, mut right]: [Vec<T>; 2],
        values: &[f64],
        unit: f64,
    ) -> Result<Self> {
        let rank = values.len();
        for (entry, value) in left.iter_mut().zip(values.iter().cycle()) {
            *entry = T::of(entry.widen() / value);
        }
        for (factor, lines) in
            [(&mut left, &self.unobserved_rows), (&mut right, &self.unobserved_columns)]
        {
            lines.iter().for_each(|line| factor[line * rank..][..rank].fill(T::zero()));
        }
        let singular_values: Vec<T> = values.iter().map(|value| T::of(value * unit)).collect();
        let complaint = format_args!("the matrix's norm is too large for {}", T::NAME);
        ensure(singular_values.iter().all(|value| value.is_finite()), complaint)?;
        Ok(Self { left, singular_values, right, ..self })
    }

    pub(super) fn zero(observed: &Observed<T>, stop: Stop) -> Self {
        let [unobserved_rows, unobserved_columns] = observed.sides().map(empty_lines);
        let zero = Self::of_rank_zero((observed.rows.count(), observed.columns.count()), stop);
        Self { unobserved_rows, unobserved_columns, ..zero }
    }

    pub(super) fn new(
        observed: &Observed<T>,
        factors: [Vec<T>; 2],
        values: &[f64],
        residual: f64,
        stop: Stop,
    ) -> Result<Self> {
        Self { residual, ..Self::zero(observed, stop) }.with_factors(factors, values, observed.unit)
    }

    /// The rows and the columns of the whole matrix.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The number of singular values.
    pub fn rank(&self) -> usize {
        self.singular_values.len()
    }

    /// One entry, unless it is outside the matrix.
    pub fn get(&self, row: usize, column: usize) -> Option<T> {
        if row >= self.shape.0 || column >= self.shape.1 {
            return None;
        }
        let left = self.left.get(row * self.rank()..)?;
        let right = self.right.get(column * self.rank()..)?;
        let terms = self.singular_values.iter().zip(left).zip(right);
        Some(terms.fold(T::zero(), |sum, ((&value, &left), &right)| sum + left * value * right))
    }
}
