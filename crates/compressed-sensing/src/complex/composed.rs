//! One complex operator after another.

use ptx_launch::Real;

use super::operator::through_interleaved;
use super::{Complex, Interleaved, Operator};
use crate::error::{Result, ensure};
use crate::operator::column_norms;

/// The product of two complex operators. Measuring after a basis, through
/// [`FromReal`](super::FromReal), lets a solver find a signal that is sparse in that basis.
#[derive(Clone, Debug)]
pub struct Composed<A, B> {
    real: crate::Composed<Interleaved<A>, Interleaved<B>>,
}

impl<A, B> Composed<A, B> {
    /// The operator x ↦ outer(inner(x)). Either may be borrowed.
    pub fn new<T: Real>(outer: A, inner: B) -> Result<Self>
    where
        A: Operator<T>,
        B: Operator<T>,
    {
        let (takes, gives) = (outer.shape().1, inner.shape().0);
        ensure(
            takes == gives,
            format_args!("the outer operator takes {takes} values, but the inner gives {gives}"),
        )?;
        Ok(Self { real: crate::Composed::new::<T>(Interleaved(outer), Interleaved(inner))? })
    }
}

impl<T: Real, A: Operator<T>, B: Operator<T>> Operator<T> for Composed<A, B> {
    through_interleaved!();

    fn column_norms(&self) -> Result<Vec<f64>> {
        column_norms::<T>(&Interleaved(self))
    }
}
