//! Where the lines along one axis lie in an array.

use ptx_launch::Real;
use ptx_launch::ptx::{Emitter, Ptr, Val};

/// The `count` real lines, of `len` points that are `stride` apart, that fill one signal's array.
///
/// Interleaved complex values need no layout of their own: a complex line is two neighbouring
/// real lines, so the count and the stride are doubled.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'k> {
    pub count: Val<'k, u32>,
    pub len: Val<'k, u32>,
    pub stride: Val<'k, u32>,
}

impl<'k> Layout<'k> {
    /// This block's signal's part of a batch. A block's y is its signal.
    pub fn own<T: Real, Access: Copy>(
        self,
        k: &'k Emitter,
        batch: Ptr<'k, T, Access>,
    ) -> Ptr<'k, T, Access> {
        batch.at(k.block_xy()[1].mul_wide(self.count * self.len))
    }

    /// The position of a line's first point.
    pub fn start(self, line: Val<'k, u32>) -> Val<'k, u32> {
        let across = line % self.stride;
        (line - across).mul_add(self.len, across)
    }

    pub fn position(self, line: Val<'k, u32>, point: Val<'k, u32>) -> Val<'k, u32> {
        point.mul_add(self.stride, self.start(line))
    }
}

/// Where a [`Tile`](super::Tile) finds its real lines: a [`Layout`], or a rearrangement of one.
pub(crate) trait Placement<'k>: Copy {
    fn layout(self) -> Layout<'k>;

    /// Whether the array has this line, and the position of each of its points.
    fn line(self, line: Val<'k, u32>) -> (Val<'k, bool>, impl Fn(Val<'k, u32>) -> Val<'k, u32>);
}

impl<'k> Placement<'k> for Layout<'k> {
    fn layout(self) -> Self {
        self
    }

    fn line(self, line: Val<'k, u32>) -> (Val<'k, bool>, impl Fn(Val<'k, u32>) -> Val<'k, u32>) {
        let start = self.start(line);
        (line.lt(self.count), move |point: Val<'k, u32>| point.mul_add(self.stride, start))
    }
}

/// A layout that begins `shift` values into each slab of `slab` values, and goes round its end.
#[derive(Clone, Copy)]
pub(super) struct Rolled<'k> {
    pub layout: Layout<'k>,
    pub shift: Val<'k, u32>,
    pub slab: Val<'k, u32>,
}

impl<'k> Placement<'k> for Rolled<'k> {
    fn layout(self) -> Layout<'k> {
        self.layout
    }

    fn line(self, line: Val<'k, u32>) -> (Val<'k, bool>, impl Fn(Val<'k, u32>) -> Val<'k, u32>) {
        let start = self.layout.start(line);
        let (shifted, end) = (start + self.shift, start - start % self.slab + self.slab);
        (line.lt(self.layout.count), move |point: Val<'k, u32>| {
            let position = point.mul_add(self.layout.stride, shifted);
            position.lt(end).select(position, position - self.slab)
        })
    }
}
