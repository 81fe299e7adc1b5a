//! The kernels of a convolution. A block's y is its signal, and the adjoint reverses both arrays.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::MOST_DIRECT_TAPS;
use crate::fourier;

const THREADS: u32 = 256;
/// Each load of a tap serves this many sums.
const SUMS_IN_A_THREAD: u32 = 4;
/// The outputs of a block.
pub(super) const TILE: u32 = THREADS * SUMS_IN_A_THREAD;
/// The most rows in a tile. It is then square.
pub(super) const TILE_ROWS: u32 = TILE.isqrt();
/// The most inputs that a tile needs, which is when it is square and the taps are in a line.
pub(super) const WINDOW: u32 = TILE_ROWS * (TILE_ROWS + MOST_DIRECT_TAPS as u32 - 1);

/// The position of a row and a column, counted from the end if `reversed` is 1, and whether there
/// is one. An index below 0 has wrapped, so it is past the end.
fn locate<'k>(
    [row, column]: [Val<'k, u32>; 2],
    [rows, columns]: [Val<'k, u32>; 2],
    reversed: Val<'k, u32>,
) -> (Val<'k, bool>, Val<'k, u32>) {
    let position = row.mul_add(columns, column);
    let from_the_end = rows * columns - 1 - position;
    (row.lt(rows) & column.lt(columns), reversed.ne(0).select(from_the_end, position))
}

parameters! {
    /// A block for each tile of the output, which copies the inputs that it needs to shared memory.
    pub(super) struct SumTaps<'a, T> {
        input: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
        rows: u32,
        columns: u32,
        /// Output i is the sum over t of tap t times input i + t − centre.
        taps: &'a Buffer<T>,
        tap_rows: u32,
        tap_columns: u32,
        centre_row: u32,
        centre_column: u32,
        /// A power of two.
        tile_columns: u32,
        reversed: u32,
    }
}

impl<T: Real> Kernel for SumTaps<'_, T> {
    const NAME: &'static str = "convolution_sums";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        assert_eq!(k.block().threads(), THREADS, "a tile is shared out among a fixed block");
        let (window, taps) = (k.shared::<T>(WINDOW), k.shared::<T>(MOST_DIRECT_TAPS as u32));
        let (size, signal) = ([p.rows, p.columns], k.block_xy()[1].mul_wide(p.rows * p.columns));
        let (input, output) = (p.input.at(signal), p.output.at(signal));
        let tile_rows = k.constant(TILE) / p.tile_columns;
        let tiles_across = (p.columns - 1) / p.tile_columns + 1;
        let top = k.block_index() / tiles_across * tile_rows;
        let left = k.block_index() % tiles_across * p.tile_columns;

        let width = p.tile_columns + p.tap_columns - 1;
        k.block_range((tile_rows + p.tap_rows - 1) * width, |cell| {
            let at = [top + cell / width - p.centre_row, left + cell % width - p.centre_column];
            let (is_inside, position) = locate(at, size, p.reversed);
            window.store(cell, input.load_if(is_inside, position, T::zero()));
        });
        k.block_range(p.tap_rows * p.tap_columns, |tap| taps.store(tap, p.taps.load(tap)));
        k.barrier();

        let outputs = Vec::from_iter((0..SUMS_IN_A_THREAD).map(|turn| {
            let cell = k.thread() + turn * THREADS;
            let (row, column) = (cell / p.tile_columns, cell % p.tile_columns);
            ([top + row, left + column], window.at(row.mul_add(width, column)), k.var(T::zero()))
        }));
        k.range(0, p.tap_rows, 1, |row| {
            k.range(0, p.tap_columns, 1, |column| {
                let tap = taps.load(row.mul_add(p.tap_columns, column));
                let offset = row.mul_add(width, column);
                for (_, corner, sum) in &outputs {
                    sum.update(|sum| tap.mul_add(corner.load(offset), sum));
                }
            });
        });
        for (at, _, sum) in outputs {
            let (is_inside, position) = locate(at, size, p.reversed);
            k.when(is_inside, || output.store(position, sum.get()));
        }
    }
}

parameters! {
    /// Copies a signal's halves into the parts of a padded complex array, or back.
    pub(super) struct Halves<'a, T> {
        input: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
        rows: u32,
        columns: u32,
        /// The complex array's.
        padded_rows: u32,
        padded_columns: u32,
        half: u32,
        margin: u32,
        scale: T,
        /// Flags.
        to_complex: u32,
        reversed: u32,
    }
}

impl<T: Real> Kernel for Halves<'_, T> {
    const NAME: &'static str = "convolution_halves";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (to_complex, signal) = (p.to_complex.ne(0), k.block_xy()[1]);
        let (len, padded_len) = (p.rows * p.columns, p.padded_rows * p.padded_columns * 2);
        let input = p.input.at(signal.mul_wide(to_complex.select(len, padded_len)));
        let output = p.output.at(signal.mul_wide(to_complex.select(padded_len, len)));
        k.grid_range(padded_len, |place| {
            let (row, column) = (place / 2 / p.padded_columns, place / 2 % p.padded_columns);
            let in_half = column - p.margin;
            let at = [row, (place % 2).mul_add(p.half, in_half)];
            let (is_inside, position) = locate(at, [p.rows, p.columns], p.reversed);
            // A margin is filled on the way in, and dropped on the way out.
            let is_wanted = is_inside & (to_complex | in_half.lt(p.half));
            let value = input.load_if(is_wanted, to_complex.select(position, place), T::zero());
            k.when(to_complex | is_wanted, || {
                output.store(to_complex.select(place, position), value * p.scale);
            });
        });
    }
}

pub(super) fn kernels_for<T: Real>(is_long: bool) -> Vec<KernelInfo> {
    match is_long {
        true => [vec![KernelInfo::of::<Halves<T>>()], fourier::kernels::<T>()].concat(),
        false => vec![KernelInfo::of::<SumTaps<T>>()],
    }
}

pub(in crate::operator) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<SumTaps<T>>(), KernelInfo::of::<Halves<T>>()]
}
