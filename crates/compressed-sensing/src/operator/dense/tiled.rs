//! The kernels of dense products with many signals: register-tiled matrix products.

use ptx_launch::ptx::{Block, Emitter, Val};
use ptx_launch::{Kernel, Params, Real, parameters};

use super::kernels::Product;
use crate::operator::Direction;

/// A block is this many threads square, and takes this many terms at a time.
pub(super) const SIDE: u32 = 16;
/// A thread's outputs and signals.
const CELLS: [u32; 2] = [4, 2];
/// A block's outputs and signals.
pub(super) const TILE: [u32; 2] = [CELLS[0] * SIDE, CELLS[1] * SIDE];

/// Blocks along x count through the outputs' tiles, and then the signals'.
fn emit_product<'k, T: Real>(
    k: &'k Emitter,
    p: Params<'k, Product<'_, T>>,
    signals: Val<'k, u32>,
    direction: Direction,
) {
    let ([x, y], [tile, part]) = (k.thread_xy(), k.block_xy());
    let [outputs, terms] = direction.pick([[p.rows, p.columns], [p.columns, p.rows]]);
    let tiles = (outputs + (TILE[0] - 1)) / TILE[0];
    let (first_output, first_signal) = (tile % tiles * TILE[0], tile / tiles * TILE[1]);
    // A line of terms for each output or signal. The odd width keeps lines in different banks.
    let [matrix_tile, input_tile] = TILE.map(|lines| k.shared::<T>(lines * (SIDE + 1)));
    let totals: Vec<_> = (0..CELLS[0] * CELLS[1]).map(|_| k.var(T::zero())).collect();
    let end = (part * p.span + p.span).min(terms);

    k.range(part * p.span, end, SIDE, |first_term| {
        // Neighbouring threads read down a column, whichever way the product runs.
        let [line, depth] = direction.pick([[x, y], [y, x]]);
        for i in 0..CELLS[0] {
            let (output, term) = (first_output + line + i * SIDE, first_term + depth);
            let [row, column] = direction.pick([[output, term], [term, output]]);
            let inside = output.lt(outputs) & term.lt(end);
            let value = p.matrix.at(column.mul_wide(p.stride)).load_if(inside, row, T::zero());
            matrix_tile.at(line.mul_add(SIDE + 1, depth)).store(i * SIDE * (SIDE + 1), value);
        }
        for j in 0..CELLS[1] {
            let (signal, term) = (first_signal + y + j * SIDE, first_term + x);
            let inside = signal.lt(signals) & term.lt(end);
            let value = p.input.at(signal.mul_wide(terms)).load_if(inside, term, T::zero());
            input_tile.at(y.mul_add(SIDE + 1, x)).store(j * SIDE * (SIDE + 1), value);
        }
        k.barrier();
        // Warps past the last signal only help to load.
        k.when((first_signal + y).lt(signals), || {
            let (matrix_line, input_line) =
                (matrix_tile.at(x * (SIDE + 1)), input_tile.at(y * (SIDE + 1)));
            let mut sums = vec![k.constant(T::zero()); totals.len()];
            for depth in 0..SIDE {
                let at = |cell: u32| cell * SIDE * (SIDE + 1) + depth;
                let left: Vec<_> = (0..CELLS[0]).map(|i| matrix_line.load(at(i))).collect();
                let right: Vec<_> = (0..CELLS[1]).map(|j| input_line.load(at(j))).collect();
                for (cell, sum) in sums.iter_mut().enumerate() {
                    *sum = left[cell % left.len()].mul_add(right[cell / left.len()], *sum);
                }
            }
            totals.iter().zip(sums).for_each(|(total, sum)| total.update(|total| total + sum));
        });
        k.barrier();
    });

    for (cell, total) in (0..).zip(totals) {
        let output = first_output + x + cell % CELLS[0] * SIDE;
        let signal = first_signal + y + cell / CELLS[0] * SIDE;
        k.when(output.lt(outputs) & signal.lt(signals), || {
            p.parts.at(part.mul_add(signals, signal).mul_wide(outputs)).store(output, total.get());
        });
    }
}

parameters! {
    pub(super) struct ApplyBatch<'a, T> {
        product: Product<'a, T>,
        signals: u32,
    }
}

impl<T: Real> Kernel for ApplyBatch<'_, T> {
    const NAME: &'static str = "dense_apply_batch";
    const BLOCK: Block = Block::new(SIDE, SIDE);

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        emit_product(k, p.product, p.signals, Direction::Forward);
    }
}

parameters! {
    pub(super) struct ApplyAdjointBatch<'a, T> {
        product: Product<'a, T>,
        signals: u32,
    }
}

impl<T: Real> Kernel for ApplyAdjointBatch<'_, T> {
    const NAME: &'static str = "dense_apply_adjoint_batch";
    const BLOCK: Block = Block::new(SIDE, SIDE);

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        emit_product(k, p.product, p.signals, Direction::Adjoint);
    }
}
