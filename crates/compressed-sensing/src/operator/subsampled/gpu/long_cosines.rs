//! The second half of the DCT of a line of n = r·m points, which is too long for a tile.
//!
//! Lay the line out in r rows of m, with every other row backwards, and take the DCT of each
//! column c, as [`CosineLines`](super::CosineLines) does. Coefficients j and r − j of a column are
//! the parts of a complex number. Twisted by −πj(2c + 1 − m)/2n, and conjugated where c is odd,
//! those of all columns make a line for Makhoul's method. Its point k, rotated by −πk/2m, has
//! coefficient rk + j of the whole DCT as its real part, and n − rk − j as minus its imaginary part.

use std::f64::consts::SQRT_2;

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

use super::cosine_kernels::makhoul;
use crate::fourier::{Complex, Layout, Placement, Roots, Tile, TileView};

parameters! {
    /// Takes the columns' coefficients to the line's, or is the adjoint of that. A block's y is
    /// its signal.
    pub(super) struct MergeCosines<'a, T> {
        input: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
        /// For lines of m points.
        tile: TileView<'a, T>,
        /// r.
        rows: u32,
        /// The count and the stride of the long lines.
        lines: u32,
        stride: u32,
        /// 1 / √m.
        scale: T,
        /// A flag.
        adjoint: u32,
    }
}

/// Coefficient j of each column, for j up to r / 2, as the real parts, and r − j as the imaginary.
#[derive(Clone, Copy)]
struct Partners<'k> {
    /// Of the lines that have one j each.
    layout: Layout<'k>,
    rows: Val<'k, u32>,
    stride: Val<'k, u32>,
    /// Whether the imaginary parts run backwards.
    reversed: Val<'k, bool>,
}

impl<'k> Partners<'k> {
    /// The slab and the j of a complex line, and whether r − j is another coefficient.
    fn locate(self, line: Val<'k, u32>) -> (Val<'k, u32>, Val<'k, u32>, Val<'k, bool>) {
        let (number, in_a_slab) = (line / self.stride, self.rows / 2 + 1);
        let j = number % in_a_slab;
        (number / in_a_slab, j, j.ne(0) & (j * 2).ne(self.rows))
    }
}

impl<'k> Placement<'k> for Partners<'k> {
    fn layout(self) -> Layout<'k> {
        self.layout
    }

    fn line(self, line: Val<'k, u32>) -> (Val<'k, bool>, impl Fn(Val<'k, u32>) -> Val<'k, u32>) {
        let ((slab, j, has_partner), is_real) = (self.locate(line / 2), (line % 2).eq(0));
        let row = slab.mul_add(self.rows, is_real.select(j, self.rows - j));
        let (exists, position) = self.layout.line(row.mul_add(self.stride, line / 2 % self.stride));
        let (backwards, last) = (self.reversed & !is_real, self.layout.len - 1);
        let position = move |point| position(backwards.select(last - point, point));
        (exists & (is_real | has_partner), position)
    }
}

impl<T: Real> Kernel for MergeCosines<'_, T> {
    const NAME: &'static str = "cosine_merge";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(2);
        let (tile, len) = (Tile::<T>::new(k, p.tile), p.tile.len);
        let (forward, adjoint, unswapped) = (p.adjoint.eq(0), p.adjoint.ne(0), k.constant(0u32));
        let layout = Layout { count: p.lines * p.rows, len, stride: p.stride * p.rows };
        let partners = |reversed| Partners { layout, rows: p.rows, stride: p.stride, reversed };
        let order = p.rows * len * 4;
        let roots = Roots::<T>::new(k, order);

        // The twist at a column, or else the rotation at a frequency.
        let factor = |twisting: Val<'k, bool>, line, point: Val<'k, u32>| {
            let (_, j, has_partner) = partners(forward).locate(tile.line_in_signal(line));
            // The middle coefficient would be its own partner, which comes to an eighth of a turn.
            let twist = j.mul_add(point * 2 + 1, has_partner.select(order - j * len, 0));
            let Complex { re, im } = roots.at(twisting.select(twist, point * p.rows));
            let is_plain = has_partner | (j | point).eq(0);
            let weight = is_plain.select(p.scale, p.scale * T::of(SQRT_2));
            let weight = twisting.select(T::one(), weight);
            Complex { re: re * weight, im: im * weight }
        };
        let place = |point| adjoint.select(makhoul(point, len), point);

        tile.load(
            (p.input, partners(adjoint)),
            unswapped,
            |i| tile.evens_first(forward, i),
            |_, value| value,
        );
        tile.for_each(len, |line, point| {
            let cell = tile.cell(line, tile.slot(tile.evens_first(forward, point)));
            tile.update(&[cell], |values| {
                let turned = values[0].conjugate_if(forward) * factor(forward, line, point);
                vec![turned.conjugate_if(forward & (point % 2).ne(0))]
            });
        });
        tile.transform();
        tile.for_each(len, |line, point| {
            tile.update(&[tile.cell(line, place(point))], |values| {
                let value = values[0].conjugate_if(adjoint & (point % 2).ne(0));
                vec![(value * factor(adjoint, line, point)).conjugate_if(forward)]
            });
        });
        tile.store((p.output, partners(forward)), unswapped, place, |_, value| value);
    }
}
