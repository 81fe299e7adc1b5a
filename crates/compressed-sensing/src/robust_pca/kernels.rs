//! Robust PCA's kernels. A block takes tiles of a matrix product through shared memory.

use ptx_launch::ptx::{Emitter, Ptr, ReadOnly, Val};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use crate::partial_svd::for_each_cell;

/// The rows and the columns of a tile.
pub(super) const TILE: [u32; 2] = [64, 32];
/// The terms of each sum that are in shared memory at a time.
pub(super) const DEPTH: u32 = 16;
/// A block's threads are a square of this side, and a thread's cells are this far apart.
const SIDE: u32 = 16;

/// A matrix whose cell (i, term) is at i·`line_step` + term·`term_step`. One step is 1.
#[derive(Clone, Copy)]
struct Operand<'k, T> {
    values: Ptr<'k, T, ReadOnly>,
    lines: Val<'k, u32>,
    line_step: Val<'k, u32>,
    term_step: Val<'k, u32>,
}

/// Gives `finish` the row, the column and the value of each cell of a·bᵀ, summed over these terms.
/// The grid's blocks along x share the tiles.
fn for_each_product<'k, T: Real>(
    k: &'k Emitter,
    operands: [Operand<'k, T>; 2],
    [start, end]: [Val<'k, u32>; 2],
    finish: impl Fn(Val<'k, u32>, Val<'k, u32>, Val<'k, T>),
) {
    // An odd stride spreads either order of writing over the banks.
    let shared = TILE.map(|len| k.shared::<T>(DEPTH * (len + 1)));
    let [down, across] = [0, 1].map(|i| (operands[i].lines + (TILE[i] - 1)) / TILE[i]);
    let (thread, own) = (k.thread(), [k.thread() / SIDE, k.thread() % SIDE]);
    k.range(k.block_index(), down * across, k.block_count(), |tile| {
        let corner = [tile / across * TILE[0], tile % across * TILE[1]];
        let sums = [(); (TILE[0] / SIDE) as usize]
            .map(|()| [(); (TILE[1] / SIDE) as usize].map(|()| k.var(T::zero())));
        k.range(start, end, DEPTH, |first| {
            for (i, operand) in operands.iter().enumerate() {
                // Neighbouring threads read neighbouring values, whichever way those lie.
                let is_by_lines = operand.term_step.eq(1);
                for slot in
                    (0..TILE[i] * DEPTH).step_by((SIDE * SIDE) as usize).map(|slot| thread + slot)
                {
                    let line = is_by_lines.select(slot / DEPTH, slot % TILE[i]);
                    let term = is_by_lines.select(slot % DEPTH, slot / TILE[i]);
                    let (row, column) = (corner[i] + line, first + term);
                    let place =
                        row.mul_wide(operand.line_step) + column.mul_wide(operand.term_step);
                    let value = operand.values.load_if(
                        row.lt(operand.lines) & column.lt(end),
                        place,
                        T::zero(),
                    );
                    shared[i].store(term.mul_add(TILE[i] + 1, line), value);
                }
            }
            k.barrier();
            let starts = [0, 1].map(|i| shared[i].at(own[i]));
            for term in 0..DEPTH {
                let [a, b] = [0, 1].map(|i| {
                    Vec::from_iter(
                        (0..TILE[i] / SIDE)
                            .map(|j| starts[i].load(term * (TILE[i] + 1) + j * SIDE)),
                    )
                });
                for (sums, a) in sums.iter().zip(a) {
                    sums.iter().zip(&b).for_each(|(sum, &b)| sum.update(|sum| a.mul_add(b, sum)));
                }
            }
            k.barrier();
        });
        for (i, sums) in (0..).zip(sums) {
            for (j, sum) in (0..).zip(sums) {
                let (row, column) = (corner[0] + own[0] + i * SIDE, corner[1] + own[1] + j * SIDE);
                let exists = row.lt(operands[0].lines) & column.lt(operands[1].lines);
                k.when(exists, || finish(row, column, sum.get()));
            }
        }
    });
}

parameters! {
    /// Blocks with y = i leave part i of matrix·input: the sums over `part_terms` terms. The steps
    /// say how the matrix is stored.
    pub(super) struct Multiply<'a, T> {
        matrix: &'a Buffer<T>,
        lines: u32,
        terms: u32,
        line_step: u32,
        term_step: u32,
        part_terms: u32,
        input: &'a Buffer<T>,
        width: u32,
        parts: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Multiply<'_, T> {
    const NAME: &'static str = "robust_multiply";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(2);
        let operands = [
            Operand {
                values: p.matrix,
                lines: p.lines,
                line_step: p.line_step,
                term_step: p.term_step,
            },
            Operand {
                values: p.input,
                lines: p.width,
                line_step: k.constant(1),
                term_step: p.width,
            },
        ];
        let part = k.block_xy()[1];
        let (start, output) = (part * p.part_terms, p.parts.at((part * p.lines).mul_wide(p.width)));
        for_each_product(
            k,
            operands,
            [start, (start + p.part_terms).min(p.terms)],
            |row, column, sum| {
                output.at(row.mul_wide(p.width)).store(column, sum);
            },
        );
    }
}

parameters! {
    /// output = the sum of the parts + shift·base. Without a shift, `base` is not read.
    pub(super) struct AddParts<'a, T> {
        parts: &'a Buffer<T>,
        count: u32,
        lines: u32,
        width: u32,
        base: &'a Buffer<T>,
        shift: T,
        output: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for AddParts<'_, T> {
    const NAME: &'static str = "robust_add_parts";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        for_each_cell(k, p.lines, p.width, |line, column| {
            let place = line.mul_wide(p.width) + column.cast::<u64>();
            let sum = k.var(p.shift * p.base.load_if(p.shift.ne(T::zero()), place, T::zero()));
            let cells = p.parts.at(place);
            k.range(0, p.count, 1, |part| {
                sum.update(|sum| sum + cells.load((part * p.lines).mul_wide(p.width)))
            });
            p.output.store(place, sum.get());
        });
    }
}

parameters! {
    /// Works out μS and the next Z from left·rightᵀ, which is never stored. Each block leaves its
    /// sum of the squared misfits.
    pub(super) struct Update<'a, T> {
        values: &'a Buffer<T>,
        rows: u32,
        columns: u32,
        left: &'a Buffer<T>,
        right: &'a Buffer<T>,
        rank: u32,
        penalty: T,
        growth: T,
        lambda: T,
        shrinkable: &'a mut Buffer<T>,
        sparse: &'a mut Buffer<T>,
        misfits: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Update<'_, T> {
    const NAME: &'static str = "robust_update";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(2);
        let operands = [(p.left, p.rows), (p.right, p.columns)].map(|(values, lines)| Operand {
            values,
            lines,
            line_step: p.rank,
            term_step: k.constant(1),
        });
        let squares = k.var(T::zero());
        for_each_product(k, operands, [k.constant(0), p.rank], |row, column, cell| {
            let place = row.mul_wide(p.columns) + column.cast::<u64>();
            let (multiplier, grown) = (p.shrinkable.load(place) - cell, p.growth * cell);
            let rest = p.penalty * p.values.load(place) - grown + multiplier;
            let clipped = rest.min(p.lambda).max(-p.lambda);
            p.shrinkable.store(place, clipped + grown);
            p.sparse.store(place, rest - clipped);
            let misfit = clipped - multiplier;
            squares.update(|sum| misfit.mul_add(misfit, sum));
        });
        let part = k.block_sum(squares.get());
        k.when(k.thread().eq(0), || p.misfits.store(k.block_index(), part));
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<Multiply<T>>(),
        KernelInfo::of::<AddParts<T>>(),
        KernelInfo::of::<Update<T>>(),
    ]
}
