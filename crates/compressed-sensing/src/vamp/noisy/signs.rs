//! The signs of noise, in a solve that assumed none.

use ptx_launch::{Real, Stop};

use crate::Recovery;
use crate::solver::{GPU_STRIDE, Judge, Referee, Review, Status, Sum, residual_rounding};

/// A solve is creeping towards a fit of noise if its least residual keeps this much of itself over
/// so many looks. That is slower than all but the hardest exact problems.
const CREEP: f64 = 0.7;
const LOOKS: usize = 4;
/// A fit is dense if it needs this share of the rank in entries.
const DENSE_SHARE: f64 = 0.9;

/// The referee that ends a solve, as stalled, once it creeps.
#[derive(Clone)]
pub(in crate::vamp) struct Watch {
    judge: Judge,
    /// A creeping solve ends only before this iteration, and above this residual.
    deadline: usize,
    rounding: f64,
    /// The least residual as of each of the latest looks, oldest first.
    records: [f64; LOOKS],
}

impl Watch {
    pub fn new<T: Real>(tolerance: f64, deadline: usize) -> Self {
        let judge = Judge::new::<T>(tolerance, Judge::PATIENCE, 0);
        let (rounding, records) = (residual_rounding::<T>(), [f64::INFINITY; LOOKS]);
        Self { judge, deadline, rounding, records }
    }

    fn creeps(&mut self, residual: f64) -> bool {
        let (oldest, least) = (self.records[0], residual.min(self.records[LOOKS - 1]));
        self.records.rotate_left(1);
        self.records[LOOKS - 1] = least;
        least > CREEP * oldest && least > self.rounding
    }
}

impl Referee for Watch {
    fn control(&self) -> f64 {
        self.judge.control()
    }

    fn review(&mut self, iteration: usize, status: &Status) -> Review {
        let mut review = self.judge.review(iteration, status);
        // Only where a GPU looks too, so that both devices take the same steps.
        let is_look = iteration.is_multiple_of(GPU_STRIDE) && iteration < self.deadline;
        if is_look && self.creeps(status[Sum::Residual].sqrt()) {
            review.stop.get_or_insert(Stop::Stalled);
        }
        review
    }
}

/// Whether it fits y as closely as was asked, or as rounding allows.
pub(super) fn is_fit<T: Real>(found: &Recovery<T>) -> bool {
    found.stop == Stop::Converged || found.residual <= residual_rounding::<T>()
}

/// Whether a result for a system of this shape and rank may have met noise. Entries below `fitted`
/// times the greatest are 0, and the `scales` take the columns to length 1.
pub(in crate::vamp) fn shows_noise<T: Real>(
    found: &Recovery<T>,
    ((rows, columns), rank): ((usize, usize), usize),
    scales: Option<&[T]>,
    fitted: f64,
) -> bool {
    if found.stop == Stop::IterationLimit {
        return false;
    }
    if !is_fit(found) {
        return true;
    }
    // Noise would have left a residual.
    if rows > columns && rank == columns {
        return false;
    }
    let nonzero = found.signal.iter().enumerate().filter(|(_, value)| **value != T::zero());
    let terms = nonzero
        .map(|(i, value)| value.widen().abs() / scales.map_or(1.0, |scales| scales[i].widen()));
    let least = fitted * terms.clone().fold(0.0, f64::max);
    terms.filter(|&term| term > least).count() as f64 > DENSE_SHARE * rank as f64
}
