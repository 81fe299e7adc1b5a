//! The steps around a complex transform of real lines that no tile takes. A block's y is its signal.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

use super::cosine_kernels::{from_cosines, makhoul, mirror, to_cosines};
use super::signs::{SignsView, flip};
use crate::fourier::{Complex, Layout, TableView, look_up};

parameters! {
    /// A copy between real lines and the complex lines that pair them, in either direction. An odd
    /// line out is paired with zeros. Strided complex lines all lie side by side.
    pub(super) struct Pairing<'a, T> {
        input: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
        len: u32,
        /// The count and the stride of the real lines.
        lines: u32,
        stride: u32,
        /// A flag: the input is the real side.
        to_complex: u32,
    }
}

/// The layouts of a pairing's input and output.
fn layouts<'k, T: Real>(p: Params<'k, Pairing<'_, T>>) -> [Layout<'k>; 2] {
    let (to_complex, even) = (p.to_complex.ne(0), p.lines + p.lines % 2);
    let complex_stride = p.stride.eq(1).select(2, even);
    [!to_complex, to_complex].map(|is_complex| Layout {
        count: is_complex.select(even, p.lines),
        len: p.len,
        stride: is_complex.select(complex_stride, p.stride),
    })
}

/// Runs `body(lines, point)` for the first `points` of each pair of lines, in memory order.
fn for_each_pair<'k, T: Real>(
    k: &'k Emitter,
    p: Params<'k, Pairing<'_, T>>,
    points: Val<'k, u32>,
    body: impl FnOnce([Val<'k, u32>; 2], Val<'k, u32>),
) {
    let (pairs, along_rows) = ((p.lines + 1) / 2, p.stride.eq(1));
    let inner = along_rows.select(points, pairs);
    k.grid_range(pairs * points, |number| {
        let (slow, fast) = (number / inner, number % inner);
        let first = along_rows.select(slow, fast) * 2;
        body([first, first + 1], along_rows.select(fast, slow));
    });
}

parameters! {
    /// Pairs a signal's lines, or takes the pairs apart, with its signs.
    pub(super) struct Reorder<'a, T> {
        pairing: Pairing<'a, T>,
        signs: SignsView<'a>,
        /// A flag: the complex side is in Makhoul's order, and not in the signal's.
        for_cosines: u32,
    }
}

impl<T: Real> Kernel for Reorder<'_, T> {
    const NAME: &'static str = "transform_reorder";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (pairing, to_complex) = (p.pairing, p.pairing.to_complex.ne(0));
        let [from, to] = layouts::<T>(pairing);
        let (input, output) = (from.own(k, pairing.input), to.own(k, pairing.output));
        for_each_pair::<T>(k, pairing, pairing.len, |lines, point| {
            let moved = p.for_cosines.ne(0).select(makhoul(point, pairing.len), point);
            for line in lines {
                let source = from.position(line, to_complex.select(point, moved));
                let target = to.position(line, to_complex.select(moved, point));
                let value = input.load_if(line.lt(from.count), source, T::zero());
                let in_signal = to_complex.select(source, target);
                let value = flip(p.signs, line.lt(pairing.lines), in_signal, value);
                k.when(line.lt(to.count), || output.store(target, value));
            }
        });
    }
}

parameters! {
    /// Takes the spectra of paired lines to the DCT's coefficients, or the transpose of that.
    pub(super) struct Rotate<'a, T> {
        pairing: Pairing<'a, T>,
        rotations: TableView<'a, T>,
    }
}

impl<T: Real> Kernel for Rotate<'_, T> {
    const NAME: &'static str = "cosine_rotate";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (pairing, to_complex) = (p.pairing, p.pairing.to_complex.ne(0));
        let [from, to] = layouts::<T>(pairing);
        let (input, output) = (from.own(k, pairing.input), to.own(k, pairing.output));
        for_each_pair::<T>(k, pairing, pairing.len / 2 + 1, |[a, b], low| {
            let points = [low, mirror(low, pairing.len)];
            let given = points.map(|point| Complex {
                re: input.load(from.position(a, point)),
                im: input.load_if(b.lt(from.count), from.position(b, point), T::zero()),
            });
            let rotation = look_up(p.rotations, low);
            let (spectrum, cosines) = (from_cosines(given, rotation), to_cosines(given, rotation));
            for (i, point) in points.into_iter().enumerate() {
                let re = to_complex.select(spectrum[i].re, cosines[i].re);
                let im = to_complex.select(spectrum[i].im, cosines[i].im);
                output.store(to.position(a, point), re);
                k.when(b.lt(to.count), || output.store(to.position(b, point), im));
            }
        });
    }
}
