//! The columns of an explicit matrix that may be complex.
//!
//! On alternating parts, a complex column a is two real ones: a for an entry's real part, and i·a
//! for its imaginary part. They are made only when they are asked for.

use std::ops::Range;

use ptx_launch::Real;

use super::Entries;
use crate::operator::{Columns, Combination, Operator, Structure};
use crate::vector::{add_multiple, dot};

#[derive(Clone, Copy)]
pub(crate) struct AnyColumns<'a, T> {
    stored: Columns<'a, T>,
    /// What those are, if the signal is complex.
    entries: Option<Entries>,
    shape: (usize, usize),
}

impl<'a, T: Real> AnyColumns<'a, T> {
    pub fn of(operator: &'a dyn Operator<T>) -> Option<Self> {
        let (stored, entries) = match operator.structure() {
            Structure::Parts(parts) => (Columns::of(parts.operator)?, Some(parts.entries)),
            _ => (Columns::of(operator)?, None),
        };
        Some(Self { stored, entries, shape: operator.shape() })
    }

    pub fn shape(self) -> (usize, usize) {
        self.shape
    }

    pub fn is_sparse(self) -> bool {
        self.stored.is_sparse()
    }

    /// Some columns where they lie, if the signal is real and the matrix stored densely by columns.
    pub fn stored_densely(self, set: &[usize]) -> Option<Vec<&'a [T]>> {
        if self.entries.is_some() { None } else { self.stored.stored_densely(set) }
    }

    /// These rows of some columns of a dense matrix, one column after another. The rows must not
    /// split a complex entry.
    pub fn dense_copies(self, set: &[usize], rows: Range<usize>) -> Option<Vec<T>> {
        let Some(entries) = self.entries else { return self.stored.dense_copies(set, rows) };
        let stored_set: Vec<_> = set.iter().map(|column| column / 2).collect();
        let stored_rows = entries.part_len(rows.start)..entries.part_len(rows.end);
        let mut copies = self.stored.dense_copies(&stored_set, stored_rows)?;
        if entries == Entries::Real {
            copies = copies.into_iter().flat_map(|value| [value, T::zero()]).collect();
        }
        for (copy, _) in copies.chunks_mut(rows.len()).zip(set).filter(|pair| pair.1 % 2 == 1) {
            copy.as_chunks_mut()
                .0
                .iter_mut()
                .for_each(|entry: &mut [T; 2]| *entry = [-entry[1], entry[0]]);
        }
        Some(copies)
    }

    fn dense_column(self, column: usize) -> Vec<T> {
        self.dense_copies(&[column], 0..self.shape.0).expect("complex entries are stored densely")
    }
}

/// A vector to which such columns are added, and with which they are multiplied.
pub(crate) struct AnyCombination<'a, T>(Form<'a, T>);

enum Form<'a, T> {
    Real(Combination<'a, T>),
    /// A real matrix keeps the vector's two parts apart.
    Apart([Combination<'a, T>; 2]),
    Complex(AnyColumns<'a, T>, Vec<T>),
}

impl<'a, T: Real> AnyCombination<'a, T> {
    pub fn new(columns: AnyColumns<'a, T>, values: Vec<T>) -> Self {
        let part = |first| values.iter().skip(first).step_by(2).copied().collect();
        Self(match columns.entries {
            None => Form::Real(Combination::new(columns.stored, values)),
            Some(Entries::Real) => {
                Form::Apart([0, 1].map(|i| Combination::new(columns.stored, part(i))))
            }
            Some(Entries::Complex) => Form::Complex(columns, values),
        })
    }

    #[inline]
    pub fn dot(&self, column: usize) -> f64 {
        match &self.0 {
            Form::Real(real) => real.dot(column),
            Form::Apart(parts) => parts[column % 2].dot(column / 2),
            Form::Complex(columns, values) => dot(&columns.dense_column(column), values),
        }
    }

    #[inline]
    pub fn add(&mut self, multiple: T, column: usize) {
        match &mut self.0 {
            Form::Real(real) => real.add(multiple, column),
            Form::Apart(parts) => parts[column % 2].add(multiple, column / 2),
            Form::Complex(columns, values) => {
                add_multiple(values, multiple, &columns.dense_column(column));
            }
        }
    }

    /// Makes the vector 0, if all that it holds is a multiple of this column.
    pub fn clear(&mut self, column: usize) {
        match &mut self.0 {
            Form::Real(real) => real.clear(column),
            Form::Apart(parts) => parts[column % 2].clear(column / 2),
            Form::Complex(_, values) => values.fill(T::zero()),
        }
    }
}
