//! A real operator on complex signals.

use ptx_launch::Real;

use super::operator::through_interleaved;
use super::{Complex, Operator};
use crate::error::Result;
use crate::operator::{Entries, OnParts};

/// A real operator, such as a [`Basis`](crate::Basis) or a [`SparseMatrix`](crate::SparseMatrix),
/// applied to both parts of a complex signal. It runs on a GPU if the real one does.
#[derive(Clone, Debug)]
pub struct FromReal<A> {
    real: OnParts<A>,
}

impl<A> FromReal<A> {
    /// The operator x ↦ A(Re x) + i·A(Im x). It may be borrowed.
    pub fn new(operator: A) -> Self {
        Self { real: OnParts { operator, entries: Entries::Real } }
    }
}

impl<T: Real, A: crate::Operator<T>> Operator<T> for FromReal<A> {
    through_interleaved!();
}
