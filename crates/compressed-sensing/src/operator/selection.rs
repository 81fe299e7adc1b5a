//! A list of a dense matrix's columns that can grow and shrink, on the CPU.

use std::borrow::Cow;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::Dense;
use super::dense::{combine_lines, correlate_lines};
use super::restricted::COPIED_SHARE;

/// Its signals have an entry for each column listed. A matrix stored by rows gives copies.
pub(crate) struct Selection<'a, T: Real> {
    matrix: Dense<'a, T>,
    indices: Vec<usize>,
    columns: Vec<Cow<'a, [T]>>,
}

impl<'a, T: Real> Selection<'a, T> {
    /// The most columns that should be listed at once, so that any copies stay a small share.
    pub fn room(matrix: Dense<'a, T>) -> usize {
        if matrix.is_by_rows() { matrix.shape().1 / COPIED_SHARE } else { usize::MAX }
    }

    pub fn new(matrix: Dense<'a, T>, indices: Vec<usize>) -> Self {
        let columns = indices.par_iter().map(|&index| matrix.column(index)).collect();
        Self { matrix, indices, columns }
    }

    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// Lists one more column, and gives its values.
    pub fn push(&mut self, index: usize) -> &[T] {
        self.indices.push(index);
        self.columns.push(self.matrix.column(index));
        &self.columns[self.columns.len() - 1]
    }

    pub fn truncate(&mut self, len: usize) {
        self.indices.truncate(len);
        self.columns.truncate(len);
    }

    /// Ax, with each column times its scale. The scales are those of the whole matrix.
    pub fn apply(&self, scales: &[T], x: &[T]) -> Vec<T> {
        let mut y = vec![T::zero(); self.matrix.shape().0];
        let factors = x.iter().zip(&self.indices).map(|(&value, &index)| scales[index] * value);
        combine_lines(self.columns.iter().map(AsRef::as_ref).zip(factors), &mut y);
        y
    }

    /// Aᵀy, likewise.
    pub fn apply_adjoint(&self, scales: &[T], y: &[T]) -> Vec<T> {
        let mut x = vec![T::zero(); self.indices.len()];
        correlate_lines(|i| &*self.columns[i], y, &mut x);
        x.iter_mut().zip(&self.indices).for_each(|(value, &index)| *value *= scales[index]);
        x
    }
}
