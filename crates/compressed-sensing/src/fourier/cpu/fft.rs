//! rustfft's transforms of one length, for code that knows its precision only as a `Real`.

use std::sync::Arc;

use bytemuck::cast_slice_mut;
use ptx_launch::Real;
use rustfft::{FftNum, FftPlanner};

use crate::complex::Complex;
use crate::memory::bytes_of;
use crate::operator::Direction;

/// Forward and backward.
type BothWays<T> = [Arc<dyn rustfft::Fft<T>>; 2];

#[derive(Clone)]
pub(super) enum Fft {
    Single(BothWays<f32>),
    Double(BothWays<f64>),
}

fn both_ways<T: FftNum>(len: usize) -> BothWays<T> {
    let mut planner = FftPlanner::new();
    [planner.plan_fft_forward(len), planner.plan_fft_inverse(len)]
}

impl Fft {
    pub fn new<T: Real>(len: usize) -> Self {
        Self::in_precision(len, size_of::<T>() == size_of::<f32>())
    }

    /// Not generic, so that no other crate compiles rustfft again.
    #[inline(never)]
    fn in_precision(len: usize, single: bool) -> Self {
        if single { Self::Single(both_ways(len)) } else { Self::Double(both_ways(len)) }
    }

    /// The most that the plans take. They have a few tables as long as a line, but a large prime
    /// factor brings in the plans for a line several times as long.
    pub fn bytes<T: Real>(len: usize) -> f64 {
        const SMALL_PRIMES: [usize; 5] = [2, 3, 5, 7, 11];
        let mut rest = len;
        for prime in SMALL_PRIMES {
            while rest > 1 && rest.is_multiple_of(prime) {
                rest /= prime;
            }
        }
        3.0 * bytes_of::<Complex<T>>(len) + 14.0 * bytes_of::<Complex<T>>(rest)
    }

    pub fn scratch_len(&self) -> usize {
        let [forward, backward] = match self {
            Self::Single(plans) => plans.each_ref().map(|plan| plan.get_inplace_scratch_len()),
            Self::Double(plans) => plans.each_ref().map(|plan| plan.get_inplace_scratch_len()),
        };
        forward.max(backward)
    }

    /// Transforms whole lines, in the precision that the plans were made for.
    pub fn run<T: Real>(
        &self,
        direction: Direction,
        lines: &mut [Complex<T>],
        scratch: &mut [Complex<T>],
    ) {
        match self {
            Self::Single(plans) => direction
                .pick(plans.each_ref())
                .process_with_scratch(cast_slice_mut(lines), cast_slice_mut(scratch)),
            Self::Double(plans) => direction
                .pick(plans.each_ref())
                .process_with_scratch(cast_slice_mut(lines), cast_slice_mut(scratch)),
        }
    }
}
