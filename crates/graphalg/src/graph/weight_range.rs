//! The least and the greatest of a graph's weights.

use ptx_launch::unstable::parallel::*;

use super::{Derived, Graph};
use crate::Error;
use crate::error::Result;
use crate::memory::prefetch;

/// The weights that a thread takes at a time.
const PART: usize = 1 << 19;
/// Separate running values, which the compiler keeps in vectors. They take one cache line.
const LANES: usize = 8;
/// How many weights ahead a line is fetched.
const AHEAD: usize = 512;

/// The range of the weights and 0.
#[derive(Clone, Copy, Default)]
pub(crate) struct WeightRange {
    pub least: f64,
    pub greatest: f64,
}

impl WeightRange {
    fn of(weights: &[f64]) -> Self {
        let (lines, rest) = weights.as_chunks::<LANES>();
        let (mut least, mut greatest) = ([0.0; LANES], [0.0; LANES]);
        for line in lines {
            prefetch(line, AHEAD);
            // No weight is NaN, and `f64::min` would spend instructions on that.
            for (lane, &weight) in line.iter().enumerate() {
                least[lane] = if least[lane] < weight { least[lane] } else { weight };
                greatest[lane] = if greatest[lane] > weight { greatest[lane] } else { weight };
            }
        }
        let candidates = least.iter().chain(&greatest).chain(rest);
        candidates.map(|&it| Self { least: it, greatest: it }).fold(Self::default(), Self::join)
    }

    fn join(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), greatest: self.greatest.max(other.greatest) }
    }
}

impl Derived for WeightRange {
    fn derive(graph: &Graph) -> Result<Self> {
        let weights = graph.outgoing.weights.as_deref().unwrap_or(&[1.0]);
        Ok(weights.par_chunks(PART).map(Self::of).reduce(Self::default, Self::join))
    }
}

impl Graph {
    /// The greatest weight, or an error that names the first negative one.
    pub(crate) fn heaviest(&self) -> Result<f64> {
        let WeightRange { least, greatest } = *self.derived()?;
        let negative = (least < 0.0).then(|| self.outgoing.arcs().find(|arc| arc.2 < 0.0));
        match negative.flatten() {
            Some((from, to, weight)) => Err(Error::NegativeWeight { from, to, weight }),
            None => Ok(greatest),
        }
    }
}
