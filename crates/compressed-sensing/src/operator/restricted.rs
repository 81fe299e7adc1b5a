//! An operator on only some of its columns, on the CPU.

use std::borrow::Cow;

use ptx_launch::Real;

use super::dense::{combine_lines, correlate_lines};
use super::{Direction, Entries, Lines, Operator, Structure};
use crate::error::Result;

/// A matrix stored by rows gives copies of its columns, if they are at most one in this many and
/// have at most this many values. Each thread of a batch holds its own.
pub(super) const COPIED_SHARE: usize = 8;
const MOST_COPIED: usize = 1 << 24;

/// The columns in a support. Its signals have an entry for each of them.
pub(crate) struct Restricted<'a, T: Real> {
    support: &'a [usize],
    source: Source<'a, T>,
}

enum Source<'a, T: Real> {
    /// The columns, one after another.
    Copied(Vec<T>),
    Borrowed(Vec<Cow<'a, [T]>>),
    Sparse(&'a Lines<T>),
    /// The same columns of the real operator that a complex one is made of.
    Parts(Box<Restricted<'a, T>>, Entries),
    /// Only whole products can be had.
    Whole(&'a dyn Operator<T>),
}

impl<'a, T: Real> Restricted<'a, T> {
    pub fn new(operator: &'a dyn Operator<T>, support: &'a [usize]) -> Self {
        let (rows, columns) = operator.shape();
        let few = support.len() <= (columns / COPIED_SHARE).min(MOST_COPIED / rows);
        let source = match operator.structure() {
            Structure::Dense(matrix) if !matrix.is_by_rows() => {
                Source::Borrowed(support.iter().map(|&j| matrix.column(j)).collect())
            }
            Structure::Dense(matrix) if few => Source::Copied(matrix.copy_columns(support)),
            Structure::Sparse(matrix) => Source::Sparse(matrix.columns()),
            Structure::Parts(parts) => {
                Source::Parts(Box::new(Self::new(parts.operator, support)), parts.entries)
            }
            _ => Source::Whole(operator),
        };
        Self { support, source }
    }

    /// Sets y = Ax.
    pub fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
        let factors = x.iter().copied();
        match &self.source {
            Source::Copied(columns) => combine_lines(columns.chunks(y.len()).zip(factors), y),
            Source::Borrowed(columns) => {
                combine_lines(columns.iter().map(AsRef::as_ref).zip(factors), y);
            }
            Source::Sparse(columns) => {
                y.fill(T::zero());
                factors.zip(self.support).for_each(|(factor, &j)| columns.add_to(y, factor, j));
            }
            Source::Parts(real, entries) => {
                entries.multiply_by(Direction::Forward, (x, y), |x, y| real.apply(x, y))?;
            }
            Source::Whole(operator) => {
                let mut spread = vec![T::zero(); operator.shape().1];
                let positions = operator.width().positions(self.support);
                factors.zip(positions).for_each(|(factor, j)| spread[j] = factor);
                operator.apply(&spread, y)?;
            }
        }
        Ok(())
    }

    /// Sets x = Aᵀy.
    pub fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
        match &self.source {
            Source::Copied(columns) => {
                correlate_lines(|i| &columns[i * y.len()..][..y.len()], y, x);
            }
            Source::Borrowed(columns) => correlate_lines(|i| &*columns[i], y, x),
            Source::Sparse(columns) => {
                x.iter_mut().zip(self.support).for_each(|(entry, &j)| *entry = columns.dot(j, y));
            }
            Source::Parts(real, entries) => {
                entries.multiply_by(Direction::Adjoint, (y, x), |y, x| real.apply_adjoint(y, x))?;
            }
            Source::Whole(operator) => {
                let mut all = vec![T::zero(); operator.shape().1];
                operator.apply_adjoint(y, &mut all)?;
                let positions = operator.width().positions(self.support);
                x.iter_mut().zip(positions).for_each(|(entry, j)| *entry = all[j]);
            }
        }
        Ok(())
    }
}
