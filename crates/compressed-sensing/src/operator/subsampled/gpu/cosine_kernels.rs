//! The DCT's kernels, by Makhoul's method (1980). A block's y is its signal.
//!
//! Put a line's even points first and its odd points backwards after them. If V is the Fourier
//! transform of that, coefficients k and n − k of the DCT are the real part and minus the imaginary
//! part of V(k), rotated by −πk/2n. Two real lines a and b share a transform, as a + ib.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

use super::signs::{SignsView, flip};
use crate::fourier::{Complex, Layout, Placement, TableView, Tile, TileView, look_up};

/// Where point `i` of a line goes.
pub(super) fn makhoul<'k>(i: Val<'k, u32>, len: Val<'k, u32>) -> Val<'k, u32> {
    (i % 2).eq(0).select(i / 2, len - 1 - i / 2)
}

pub(super) fn mirror<'k>(frequency: Val<'k, u32>, len: Val<'k, u32>) -> Val<'k, u32> {
    frequency.eq(0).select(0, len - frequency)
}

/// From the shared spectrum at a frequency and its mirror, to both lines' coefficients there.
pub(super) fn to_cosines<'k, T: Real>(
    [low, high]: [Complex<'k, T>; 2],
    rotation: Complex<'k, T>,
) -> [Complex<'k, T>; 2] {
    let a = low.plus_conjugate(high) * rotation;
    let b = Complex { re: low.im + high.im, im: high.re - low.re } * rotation;
    [Complex { re: a.re, im: b.re }, Complex { re: -a.im, im: -b.im }]
}

/// Its transpose. The Fourier matrix is symmetric, so the same transform follows it.
pub(super) fn from_cosines<'k, T: Real>(
    [low, high]: [Complex<'k, T>; 2],
    rotation: Complex<'k, T>,
) -> [Complex<'k, T>; 2] {
    let a = Complex { re: low.re, im: high.re } * rotation;
    let b = Complex { re: low.im, im: high.im } * rotation;
    [a.plus_i_times(b), Complex { re: a.re + b.im, im: b.re - a.im }]
}

/// Long lines laid out in rows, with every other row backwards. The layout is of their columns.
#[derive(Clone, Copy)]
struct Folded<'k> {
    layout: Layout<'k>,
    /// That of the long lines.
    stride: Val<'k, u32>,
}

impl<'k> Placement<'k> for Folded<'k> {
    fn layout(self) -> Layout<'k> {
        self.layout
    }

    fn line(self, line: Val<'k, u32>) -> (Val<'k, bool>, impl Fn(Val<'k, u32>) -> Val<'k, u32>) {
        let (row_len, start) = (self.layout.stride, self.layout.start(line));
        let before = line % row_len - line % self.stride;
        let opposite = start + row_len - self.stride - before * 2;
        (line.lt(self.layout.count), move |row: Val<'k, u32>| {
            row.mul_add(row_len, (row % 2).eq(0).select(start, opposite))
        })
    }
}

parameters! {
    /// The whole DCT, or its adjoint, of lines that fit a tile.
    pub(super) struct CosineLines<'a, T> {
        input: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
        tile: TileView<'a, T>,
        lines: u32,
        stride: u32,
        /// On the signal's side, so many lines are the columns of one that is [`Folded`].
        columns: u32,
        rotations: TableView<'a, T>,
        signs: SignsView<'a>,
        /// A flag.
        adjoint: u32,
    }
}

impl<T: Real> Kernel for CosineLines<'_, T> {
    const NAME: &'static str = "cosine_lines";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(2);
        let (tile, len) = (Tile::<T>::new(k, p.tile), p.tile.len);
        let (forward, adjoint) = (p.adjoint.eq(0), p.adjoint.ne(0));
        let (unswapped, frequencies) = (k.constant(0u32), len / 2 + 1);
        let [from, to] = [forward, adjoint].map(|is_signal| {
            let stride = is_signal.select(p.stride * p.columns, p.stride);
            Folded { layout: Layout { count: p.lines, len, stride }, stride: p.stride }
        });

        tile.load(
            (p.input, from),
            unswapped,
            |i| tile.evens_first(forward, i),
            |position, value| flip(p.signs, forward, position, value),
        );
        k.when(adjoint, || {
            tile.for_each(frequencies, |line, low| {
                let cells = [low, mirror(low, len)].map(|point| tile.cell(line, tile.slot(point)));
                let rotation = look_up(p.rotations, low);
                tile.update(&cells, |pair| from_cosines([pair[0], pair[1]], rotation).to_vec());
            });
        });
        tile.transform();
        k.when(forward, || {
            tile.for_each(frequencies, |line, low| {
                let cells = [low, mirror(low, len)].map(|point| tile.cell(line, point));
                let rotation = look_up(p.rotations, low);
                tile.update(&cells, |pair| to_cosines([pair[0], pair[1]], rotation).to_vec());
            });
        });
        tile.store(
            (p.output, to),
            unswapped,
            |i| adjoint.select(makhoul(i, len), i),
            |position, value| flip(p.signs, adjoint, position, value),
        );
    }
}
