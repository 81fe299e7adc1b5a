//! A block's lines in shared memory: loading them, reaching their points, and storing them.

use ptx_launch::ptx::{Emitter, Ptr, ReadOnly, Val};
use ptx_launch::{Params, Real};

use super::complex::Complex;
use super::layout::{Layout, Placement};
use super::tile_plan::{THREADS, TileView, capacity};

/// The loads that a thread starts before it waits for the first.
const LOADS_IN_FLIGHT: u32 = 4;

/// Some complex lines, each made of two neighbouring real lines of an array. A cell is one point
/// of one line, and cells count across the lines first, so neighbouring threads share twiddles.
///
/// Every thread of the block must take part in each method that ends with a barrier.
#[derive(Clone, Copy)]
pub(crate) struct Tile<'k, 'a, T: Real> {
    pub(super) k: &'k Emitter,
    pub(super) plan: Params<'k, TileView<'a, T>>,
    /// The real parts, and then the imaginary parts.
    parts: Ptr<'k, T>,
}

/// A thread's share of a load or a store: every `step`-th point of one real line, from `first`.
struct Share<'k, T> {
    /// The line among the tile's complex ones, and its part of them.
    line: Val<'k, u32>,
    part: Ptr<'k, T>,
    /// Its number among the real lines of the whole signal.
    in_signal: Val<'k, u32>,
    first: Val<'k, u32>,
    step: Val<'k, u32>,
}

/// Spreads cells that are a power of two apart over the banks. A cell stays in its group of 32.
fn swizzle(cell: Val<'_, u32>) -> Val<'_, u32> {
    cell ^ ((cell >> 3) & 31) ^ ((cell >> 6) & 28)
}

impl<'k, 'a, T: Real> Tile<'k, 'a, T> {
    /// Half the banks further on, so that the two parts of a cell can be reached together.
    const IMAGINARY: u32 = capacity::<T>() + 16;

    pub fn new(k: &'k Emitter, plan: Params<'k, TileView<'a, T>>) -> Self {
        assert_eq!(k.block().threads(), THREADS, "a tile is shared out among a fixed block");
        Self { k, plan, parts: k.shared(Self::IMAGINARY + capacity::<T>()) }
    }

    pub fn cell(self, line: Val<'k, u32>, point: Val<'k, u32>) -> Val<'k, u32> {
        (point << self.plan.line_bits) + line
    }

    /// Where a point must be before [`transform`](Self::transform).
    pub fn slot(self, point: Val<'k, u32>) -> Val<'k, u32> {
        self.plan.slots.load(point)
    }

    /// What to ask [`slot`](Self::slot) for in a point's place, if `is_wanted`, so that the even
    /// points come first, and the odd ones backwards after them.
    pub fn evens_first(self, is_wanted: Val<'k, bool>, point: Val<'k, u32>) -> Val<'k, u32> {
        is_wanted.select(point + self.plan.len, point)
    }

    /// Gives the values of `cells` to `change`, and puts back what it returns.
    pub fn update(
        self,
        cells: &[Val<'k, u32>],
        change: impl FnOnce(Vec<Complex<'k, T>>) -> Vec<Complex<'k, T>>,
    ) {
        let places: Vec<_> = cells.iter().map(|&cell| self.place(cell)).collect();
        let changed = change(places.iter().map(|place| place.get()).collect());
        places.into_iter().zip(changed).for_each(|(place, value)| place.set(value));
    }

    pub(super) fn place(self, cell: Val<'k, u32>) -> Place<'k, T> {
        let re = self.parts.at(swizzle(cell));
        Place { re, im: re.at(Self::IMAGINARY) }
    }

    /// Runs `body(line, point)` for the first `points` of each line. Ends with a barrier.
    pub fn for_each(self, points: Val<'k, u32>, body: impl FnOnce(Val<'k, u32>, Val<'k, u32>)) {
        let bits = self.plan.line_bits;
        self.k.block_range(points << bits, |cell| {
            let point = cell >> bits;
            body(cell - (point << bits), point);
        });
        self.k.barrier();
    }

    /// The number in the whole signal of one of this tile's complex lines.
    pub fn line_in_signal(self, line: Val<'k, u32>) -> Val<'k, u32> {
        (self.k.block_index() << self.plan.line_bits) + line
    }

    /// Neighbouring threads take neighbouring values of the array: along a line, alternately from
    /// the two parts of one, or across all the lines, as the stride is 1, 2 or more.
    fn share(self, layout: Layout<'k>, swapped: Val<'k, u32>) -> Share<'k, T> {
        let k = self.k;
        let (thread, width) = (k.thread(), k.constant(2u32) << self.plan.line_bits);
        let across = layout.stride.le(2).select(layout.stride, width);
        let step = k.constant(THREADS) / width;
        let real_line = (thread / (across * step)).mul_add(across, thread % across);
        Share {
            line: real_line / 2,
            part: self.parts.at(((real_line % 2) ^ swapped) * Self::IMAGINARY),
            in_signal: k.block_index().mul_add(width, real_line),
            first: thread / across % step,
            step,
        }
    }

    /// Fills the tile from this block's signal in `batch`, with zeros past the last line. Ends
    /// with a barrier.
    ///
    /// Point i goes to the [`slot`](Self::slot) of `order(i)`, and `adjust(position, value)` may
    /// change it on the way. If `swapped` is 1, the parts change places.
    pub fn load(
        self,
        (batch, placement): (Ptr<'k, T, ReadOnly>, impl Placement<'k>),
        swapped: Val<'k, u32>,
        order: impl Fn(Val<'k, u32>) -> Val<'k, u32>,
        adjust: impl Fn(Val<'k, u32>, Val<'k, T>) -> Val<'k, T>,
    ) {
        let (k, layout) = (self.k, placement.layout());
        let (share, array) = (self.share(layout, swapped), layout.own(k, batch));
        let (exists, position_of) = placement.line(share.in_signal);
        k.range(share.first, layout.len, share.step * LOADS_IN_FLIGHT, |first| {
            let fetch = |turn: u32| {
                // A turn past the end repeats the first, so that no branch comes between loads.
                let ahead = if turn == 0 { first } else { share.step.mul_add(turn, first) };
                let point =
                    if turn == 0 { first } else { ahead.lt(layout.len).select(ahead, first) };
                let position = exists.select(position_of(point), 0);
                let value = array.load_if(exists, position, T::zero());
                (self.slot(order(point)), adjust(position, value))
            };
            let fetched: Vec<_> = (0..LOADS_IN_FLIGHT).map(fetch).collect();
            for (slot, value) in fetched {
                share.part.store(swizzle(self.cell(share.line, slot)), value);
            }
        });
        k.barrier();
    }

    /// The reverse of [`load`](Self::load), except that point i comes from `order(i)` itself.
    pub fn store(
        self,
        (batch, placement): (Ptr<'k, T>, impl Placement<'k>),
        swapped: Val<'k, u32>,
        order: impl Fn(Val<'k, u32>) -> Val<'k, u32>,
        adjust: impl Fn(Val<'k, u32>, Val<'k, T>) -> Val<'k, T>,
    ) {
        let (k, layout) = (self.k, placement.layout());
        let (share, array) = (self.share(layout, swapped), layout.own(k, batch));
        let (exists, position_of) = placement.line(share.in_signal);
        k.range(share.first, exists.select(layout.len, 0), share.step, |point| {
            let position = position_of(point);
            let value = share.part.load(swizzle(self.cell(share.line, order(point))));
            array.store(position, adjust(position, value));
        });
    }
}

/// A complex value in shared memory.
#[derive(Clone, Copy)]
pub(super) struct Place<'k, T> {
    pub re: Ptr<'k, T>,
    pub im: Ptr<'k, T>,
}

impl<'k, T: Real> Place<'k, T> {
    pub fn get(self) -> Complex<'k, T> {
        Complex { re: self.re.load(0), im: self.im.load(0) }
    }

    pub fn set(self, value: Complex<'k, T>) {
        self.re.store(0, value.re);
        self.im.store(0, value.im);
    }
}
