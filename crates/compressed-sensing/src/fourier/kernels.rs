//! The launches that a complex transform is made of. A block's y is its signal.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::complex::{Complex, TableView, look_up};
use super::layout::{Layout, Rolled};
use super::roots::Roots;
use super::tile::Tile;
use super::tile_plan::TileView;

parameters! {
    /// Transforms lines in shared memory: whole lines, or one factor of longer ones.
    pub(super) struct TransformLines<'a, T> {
        input: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
        tile: TileView<'a, T>,
        /// The count and the strides of real lines.
        lines: u32,
        input_stride: u32,
        output_stride: u32,
        /// The product of the factors still to come. If it is above 1, point p of the spectrum is
        /// turned by the (p·q)-th root of their order and this one's, where q is the line's place
        /// among those factors.
        remaining: u32,
        /// The complex values between neighbours on the whole axis.
        axis_stride: u32,
        /// The real values in a slab of whole lines, and those by which each side is rolled in it.
        slab: u32,
        input_shift: u32,
        output_shift: u32,
        scale: T,
        /// 1 turns the other way, by swapping the parts on the way in and out.
        conjugate: u32,
    }
}

impl<T: Real> Kernel for TransformLines<'_, T> {
    const NAME: &'static str = "fourier_lines";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(2);
        let tile = Tile::<T>::new(k, p.tile);
        let [from, to] = [(p.input_stride, p.input_shift), (p.output_stride, p.output_shift)].map(
            |(stride, shift)| {
                let layout = Layout { count: p.lines, len: p.tile.len, stride };
                Rolled { layout, shift, slab: p.slab }
            },
        );
        tile.load((p.input, from), p.conjugate, |i| i, |_, value| value);
        tile.transform();
        k.when(p.remaining.gt(1), || {
            let roots = Roots::<T>::new(k, p.tile.len * p.remaining);
            tile.for_each(p.tile.len, |line, point| {
                let phase = tile.line_in_signal(line) / p.axis_stride % p.remaining;
                let place = tile.place(tile.cell(line, point));
                place.set(place.get() * roots.at(point * phase));
            });
        });
        tile.store((p.output, to), p.conjugate, |i| i, |_, value| value * p.scale);
    }
}

parameters! {
    /// Multiplies the points of each line by a table, and cuts the line or pads it with zeros.
    pub(super) struct Modulate<'a, T> {
        input: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
        /// The count and the stride of complex lines.
        lines: u32,
        stride: u32,
        input_len: u32,
        output_len: u32,
        factors: TableView<'a, T>,
        /// 1 conjugates the factors.
        conjugate: u32,
    }
}

impl<T: Real> Kernel for Modulate<'_, T> {
    const NAME: &'static str = "fourier_modulate";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let layout = |len| Layout { count: p.lines * 2, len, stride: p.stride * 2 };
        let input = layout(p.input_len).own(k, p.input);
        let output = layout(p.output_len).own(k, p.output);
        k.grid_range(p.lines * p.output_len, |position| {
            let (row, across) = (position / p.stride, position % p.stride);
            let (slab, point) = (row / p.output_len, row % p.output_len);
            let (re, im) = (k.var(T::zero()), k.var(T::zero()));
            k.when(point.lt(p.input_len), || {
                let source =
                    input.at(slab.mul_add(p.input_len, point).mul_add(p.stride, across) * 2);
                let factor = look_up(p.factors, point).conjugate_if(p.conjugate.ne(0));
                let product = Complex { re: source.load(0), im: source.load(1) } * factor;
                re.set(product.re);
                im.set(product.im);
            });
            let target = output.at(position * 2);
            target.store(0, re.get());
            target.store(1, im.get());
        });
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<TransformLines<T>>(), KernelInfo::of::<Modulate<T>>()]
}
