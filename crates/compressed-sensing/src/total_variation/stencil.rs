//! D and its transpose in a kernel, a pixel at a time.

use ptx_launch::Real;
use ptx_launch::ptx::{Ptr, Val};

#[derive(Clone, Copy)]
pub(super) struct Picture<'k> {
    pub pixels: Val<'k, u32>,
    pub width: Val<'k, u32>,
}

impl<'k> Picture<'k> {
    /// The pixels below and to the right. Past an edge, that is the pixel itself.
    pub fn neighbours(self, i: Val<'k, u32>) -> [Val<'k, u32>; 2] {
        let (below, right) = (i + self.width, i + 1);
        [below.lt(self.pixels).select(below, i), (right % self.width).ne(0).select(right, i)]
    }

    /// Dx, for the picture that `value` gives. Also the value itself.
    pub fn gradient<T: Real>(
        self,
        i: Val<'k, u32>,
        value: impl Fn(Val<'k, u32>) -> Val<'k, T>,
    ) -> (Val<'k, T>, [Val<'k, T>; 2]) {
        let here = value(i);
        (here, self.neighbours(i).map(|neighbour| value(neighbour) - here))
    }

    /// The down and the across picture of a field.
    pub fn planes<T: Real, Access: Copy>(
        self,
        field: Ptr<'k, T, Access>,
    ) -> [Ptr<'k, T, Access>; 2] {
        [field, field.at(self.pixels)]
    }

    /// −Dᵀp. The end of the row above holds 0, so the left edge needs no test of its own.
    pub fn divergence<T: Real, Access: Copy>(
        self,
        field: Ptr<'k, T, Access>,
        i: Val<'k, u32>,
    ) -> Val<'k, T> {
        let [down, across] = self.planes(field);
        let above = down.load_if(i.ge(self.width), i - self.width, T::zero());
        down.load(i) - above + across.load(i) - across.load_if(i.ne(0), i - 1, T::zero())
    }
}

pub(super) fn length<'k, T: Real>([down, across]: [Val<'k, T>; 2]) -> Val<'k, T> {
    down.mul_add(down, across * across).sqrt()
}

/// The nearest vector no longer than `radius`.
pub(super) fn project<'k, T: Real>(vector: [Val<'k, T>; 2], radius: Val<'k, T>) -> [Val<'k, T>; 2] {
    let shrink = radius / length(vector).max(radius);
    vector.map(|part| part * shrink)
}
