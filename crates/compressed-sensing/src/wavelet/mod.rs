//! Periodic orthonormal wavelet transforms of any size, by the pyramid of Mallat (1989).
//!
//! Along each axis, a level splits the coarse corner of a picture into sums, which come first, and
//! differences. It takes the samples in pairs, round a circle; an odd one out stays with the sums,
//! unchanged. As for any basis, the forward product merges, and the adjoint splits.
//!
//! A pixel has one part, or two if it is complex. Both devices add the same terms in the same
//! order.

mod cpu;
mod filter;
mod gpu;
mod kernels;

use ptx_launch::Real;

pub(crate) use filter::Filter;
pub(crate) use gpu::DeviceWavelets;
pub(crate) use kernels::kernels;

use crate::operator::{Direction, ProductCost};
use crate::shape::Shape;

#[derive(Clone, Debug)]
pub(crate) struct Wavelets {
    pub shape: Shape,
    /// How far the basis is moved down and across, round a circle. Each is below its length.
    pub shift: [usize; 2],
    filter: Filter,
    depth: usize,
}

/// One axis of one level.
#[derive(Clone, Copy)]
struct Line {
    len: usize,
    /// The pairs of samples that are filtered. The samples after them pass through.
    pairs: usize,
    /// How far the filter is turned round the pairs, which centres it as PyWavelets does.
    lag: usize,
    shift: usize,
}

impl Line {
    fn sums(self) -> usize {
        self.len - self.pairs
    }

    /// Where the `i`-th sample that is filtered lies, counting round the circle.
    fn sample(self, i: usize) -> usize {
        self.shifted((i + self.lag) % (2 * self.pairs))
    }

    fn shifted(self, i: usize) -> usize {
        (i + self.shift) % self.len
    }

    /// The pair of a sum and a difference from which the first pair of samples is merged.
    fn first_merged(self) -> usize {
        self.lag.checked_rem(self.pairs).unwrap_or(0)
    }
}

impl Wavelets {
    /// It stops after `levels`, or when one sum is left.
    pub fn new(shape: Shape, filter: Filter, levels: usize) -> Self {
        let most = shape.rows.max(shape.columns).next_power_of_two().ilog2() as usize;
        Self { shape, shift: [0; 2], filter, depth: levels.min(most) }
    }

    pub fn set_shift(&mut self, [down, across]: [usize; 2]) {
        self.shift = [down % self.shape.rows, across % self.shape.columns];
    }

    /// The rows and the columns of the sums that are left at the end.
    pub fn coarsest(&self) -> Shape {
        let [down, across] = self.level(self.level_count() - 1);
        Shape { rows: down.sums(), columns: across.sums() }
    }

    /// At depth 0 there is still a level, which only shifts.
    fn level_count(&self) -> usize {
        self.depth.max(1)
    }

    /// Down and across. The finest level is 0.
    fn level(&self, level: usize) -> [Line; 2] {
        [0, 1].map(|axis| {
            let len = [self.shape.rows, self.shape.columns][axis].div_ceil(1 << level);
            let pairs = if self.depth == 0 { 0 } else { len / 2 };
            let period = (2 * pairs).max(1);
            let lag = (period - (self.filter.reach() - 1) % period) % period;
            Line { len, pairs, lag, shift: if level == 0 { self.shift[axis] } else { 0 } }
        })
    }

    /// The levels in the order in which a product takes them.
    fn levels(&self, direction: Direction) -> impl Iterator<Item = usize> + use<> {
        let count = self.level_count();
        (0..count).map(move |turn| direction.pick([count - 1 - turn, turn]))
    }

    pub fn cost<T: Real>(&self, signals: usize) -> ProductCost {
        const CPU_SECONDS_FOR_A_VALUE: f64 = 0.8e-9;
        const CPU_SECONDS_FOR_A_TAP: f64 = 0.1e-9;
        let corners = (0..self.level_count()).map(|level| self.level(level));
        let in_corners: usize = corners.map(|[down, across]| down.len * across.len).sum();
        let (values, taps) = (in_corners as f64 * signals as f64, 2.0 * self.filter.reach() as f64);
        ProductCost {
            cpu_seconds: 2.0 * values * (CPU_SECONDS_FOR_A_VALUE + taps * CPU_SECONDS_FOR_A_TAP),
            device_bytes: 2.0 * values * size_of::<T>() as f64,
            device_operations: values * taps * taps,
            launches: self.level_count() as f64,
            ..ProductCost::default()
        }
    }
}
