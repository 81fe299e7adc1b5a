//! The kernels of A = PFS and of its adjoint. Those that a tile takes do the maps and the mask on
//! their way; other lengths need a pass for each.

use ptx_launch::ptx::{Emitter, Ptr, ReadOnly, Val};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::values::{leave_sum, load, own, squared_modulus, store, times};
use crate::fourier::{Complex, Layout, Tile, TileView};

parameters! {
    /// What every kernel knows of a group's slices.
    pub(super) struct Scanner<'a, T> {
        maps: &'a Buffer<T>,
        masks: &'a Buffer<T>,
        coils: u32,
        pixels: u32,
    }
}

/// The picture or the mask of the slice that this block's coil belongs to.
fn of_slice<'k, T: Real>(
    k: &'k Emitter,
    scanner: Params<'k, Scanner<'_, T>>,
    batch: Ptr<'k, T, ReadOnly>,
    parts: u32,
) -> Ptr<'k, T, ReadOnly> {
    batch.at((k.block_xy()[1] / scanner.coils).mul_wide(scanner.pixels * parts))
}

parameters! {
    /// Sx, and then the transform of its rows.
    pub(super) struct SpreadRows<'a, T> {
        scanner: Scanner<'a, T>,
        tile: TileView<'a, T>,
        pictures: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for SpreadRows<'_, T> {
    const NAME: &'static str = "sense_spread_rows";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(2);
        let (tile, pixels, unswapped) =
            (Tile::<T>::new(k, p.tile), p.scanner.pixels, k.constant(0));
        let layout =
            Layout { count: pixels / p.tile.len * 2, len: p.tile.len, stride: k.constant(2) };
        let (map, picture) =
            (own(k, p.scanner.maps, pixels), of_slice(k, p.scanner, p.pictures, 2));
        let product = |position: Val<'k, u32>, same_part: Val<'k, T>| {
            let (pixel, other_part) = (load(picture, position / 2), map.load(position ^ 1));
            let crossed = other_part * pixel.im;
            same_part.mul_add(pixel.re, (position % 2).eq(0).select(-crossed, crossed))
        };
        tile.load((p.scanner.maps, layout), unswapped, |i| i, product);
        tile.transform();
        tile.store((p.output, layout), unswapped, |i| i, |_, value| value);
    }
}

parameters! {
    /// Transforms the columns, masks them, and transforms them back.
    pub(super) struct FilterColumns<'a, T> {
        scanner: Scanner<'a, T>,
        tile: TileView<'a, T>,
        values: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for FilterColumns<'_, T> {
    const NAME: &'static str = "sense_filter_columns";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(2);
        let (tile, lines) = (Tile::<T>::new(k, p.tile), p.scanner.pixels / p.tile.len * 2);
        let layout = Layout { count: lines, len: p.tile.len, stride: lines };
        let mask = of_slice(k, p.scanner, p.scanner.masks, 1);
        // Between the two, the points get to their slots by way of the block's own lines, which
        // are still in the cache.
        k.range(0, 2, 1, |back| {
            tile.load((p.values.read_only().may_alias(), layout), back, |i| i, |_, value| value);
            tile.transform();
            let masked = |position: Val<'k, u32>, value: Val<'k, T>| {
                value * mask.load_if(back.eq(0), position / 2, T::one())
            };
            tile.store((p.values, layout), back, |i| i, masked);
            k.barrier();
        });
    }
}

parameters! {
    /// Sx.
    pub(super) struct Spread<'a, T> {
        scanner: Scanner<'a, T>,
        pictures: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Spread<'_, T> {
    const NAME: &'static str = "sense_spread";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (pixels, picture) = (p.scanner.pixels, of_slice(k, p.scanner, p.pictures, 2));
        let (map, output) = (own(k, p.scanner.maps, pixels), own(k, p.output, pixels));
        k.grid_range(pixels, |i| store(output, i, load(map, i) * load(picture, i)));
    }
}

parameters! {
    pub(super) struct Mask<'a, T> {
        scanner: Scanner<'a, T>,
        spectra: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Mask<'_, T> {
    const NAME: &'static str = "sense_mask";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let mask = of_slice(k, p.scanner, p.scanner.masks, 1);
        let spectrum = own(k, p.spectra, p.scanner.pixels);
        k.grid_range(p.scanner.pixels * 2, |i| {
            spectrum.store(i, spectrum.load(i) * mask.load(i / 2))
        });
    }
}

parameters! {
    /// Leaves each block's part of ‖P·spectra − y‖².
    pub(super) struct Misfit<'a, T> {
        scanner: Scanner<'a, T>,
        spectra: &'a Buffer<T>,
        samples: &'a Buffer<T>,
        parts: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Misfit<'_, T> {
    const NAME: &'static str = "sense_misfit";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (mask, sum) = (of_slice(k, p.scanner, p.scanner.masks, 1), k.var(T::zero()));
        let [spectrum, samples] = [p.spectra, p.samples].map(|all| own(k, all, p.scanner.pixels));
        k.grid_range(p.scanner.pixels * 2, |i| {
            let miss = spectrum.load(i) * mask.load(i / 2) - samples.load(i);
            sum.update(|sum| miss.mul_add(miss, sum));
        });
        leave_sum(k, p.parts, sum.get());
    }
}

/// At one pixel of this block's slice, Sᴴ times the coils' pictures. `see` is shown each map.
fn gather<'k, T: Real>(
    k: &'k Emitter,
    scanner: Params<'k, Scanner<'_, T>>,
    pictures: Ptr<'k, T, ReadOnly>,
    pixel: Val<'k, u32>,
    see: impl FnOnce(Complex<'k, T>),
) -> Complex<'k, T> {
    let (re, im) = (k.var(T::zero()), k.var(T::zero()));
    let first = k.block_xy()[1] * scanner.coils;
    k.range(first, first + scanner.coils, 1, |coil| {
        let start = coil.mul_wide(scanner.pixels * 2);
        let [map, value] = [scanner.maps, pictures].map(|all| load(all.at(start), pixel));
        let term = Complex { im: -map.im, ..map } * value;
        re.update(|sum| sum + term.re);
        im.update(|sum| sum + term.im);
        see(map);
    });
    Complex { re: re.get(), im: im.get() }
}

parameters! {
    /// From Fᴴy, makes Aᴴy, each pixel's sum of |S|², and the zero-filled picture.
    pub(super) struct Begin<'a, T> {
        scanner: Scanner<'a, T>,
        coil_pictures: &'a Buffer<T>,
        least_gain: T,
        targets: &'a mut Buffer<T>,
        gains: &'a mut Buffer<T>,
        pictures: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Begin<'_, T> {
    const NAME: &'static str = "sense_begin";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let pixels = p.scanner.pixels;
        let [target, picture] = [p.targets, p.pictures].map(|all| own(k, all, pixels));
        let gains = p.gains.at(k.block_xy()[1].mul_wide(pixels));
        k.grid_range(pixels, |i| {
            let gain = k.var(T::zero());
            let add_gain = |map| gain.update(|gain| gain + squared_modulus(map));
            let (sum, gain) = (gather(k, p.scanner, p.coil_pictures, i, add_gain), gain.get());
            store(target, i, sum);
            gains.store(i, gain);
            store(picture, i, times(sum, k.constant(T::one()) / gain.max(p.least_gain)));
        });
    }
}

parameters! {
    /// From FᴴPFSz, moves z to z + step · (Aᴴy − AᴴAz).
    pub(super) struct Descend<'a, T> {
        scanner: Scanner<'a, T>,
        coil_pictures: &'a Buffer<T>,
        targets: &'a Buffer<T>,
        step: T,
        pictures: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Descend<'_, T> {
    const NAME: &'static str = "sense_descend";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let pixels = p.scanner.pixels;
        let (target, picture) = (own(k, p.targets, pixels), own(k, p.pictures, pixels));
        k.grid_range(pixels, |i| {
            let sum = gather(k, p.scanner, p.coil_pictures, i, |_| ());
            store(picture, i, load(picture, i) + times(load(target, i) - sum, p.step));
        });
    }
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<SpreadRows<T>>(),
        KernelInfo::of::<FilterColumns<T>>(),
        KernelInfo::of::<Spread<T>>(),
        KernelInfo::of::<Mask<T>>(),
        KernelInfo::of::<Misfit<T>>(),
        KernelInfo::of::<Begin<T>>(),
        KernelInfo::of::<Descend<T>>(),
    ]
}
