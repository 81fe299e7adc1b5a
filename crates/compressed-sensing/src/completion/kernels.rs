//! Completion's kernels. Tall matrices are stored row by row, `width` values to a row.

use ptx_launch::ptx::{Emitter, Val, WARP};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use crate::operator::LinesView;

/// The threads that share a row of a tall matrix.
pub(super) const ROW_THREADS: u32 = 8;

/// Shares the rows of a tall matrix among the grid, and their columns among neighbouring threads.
fn for_each_cell<'k>(
    k: &'k Emitter,
    rows: Val<'k, u32>,
    width: Val<'k, u32>,
    body: impl FnOnce(Val<'k, u32>, Val<'k, u32>),
) {
    let thread = k.global_thread();
    k.range(thread / ROW_THREADS, rows, k.thread_count() / ROW_THREADS, |row| {
        k.range(thread % ROW_THREADS, width, ROW_THREADS, |column| body(row, column));
    });
}

parameters! {
    /// output = Y·input + shift·base. Without a shift, `base` is not read.
    pub(super) struct Spread<'a, T> {
        lines: LinesView<'a, T>,
        y: &'a Buffer<T>,
        input: &'a Buffer<T>,
        width: u32,
        base: &'a Buffer<T>,
        shift: T,
        output: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Spread<'_, T> {
    const NAME: &'static str = "completion_spread";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        for_each_cell(k, p.lines.count, p.width, |line, column| {
            let (place, starts) = (line.mul_wide(p.width), p.lines.starts.at(line));
            let sum =
                k.var(p.shift * p.base.at(place).load_if(p.shift.ne(T::zero()), column, T::zero()));
            let input = p.input.at(column);
            k.range(starts.load(0), starts.load(1), 1, |entry| {
                let factor = input.load(p.lines.indices.load(entry).mul_wide(p.width));
                sum.update(|sum| p.y.load(entry).mul_add(factor, sum));
            });
            p.output.at(place).store(column, sum.get());
        });
    }
}

parameters! {
    /// output = tall·mix, where the mix has `outputs` columns, one after another.
    pub(super) struct Mix<'a, T> {
        tall: &'a Buffer<T>,
        rows: u32,
        width: u32,
        mix: &'a Buffer<T>,
        outputs: u32,
        output: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Mix<'_, T> {
    const NAME: &'static str = "completion_mix";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        for_each_cell(k, p.rows, p.outputs, |row, column| {
            let (values, mix) =
                (p.tall.at(row.mul_wide(p.width)), p.mix.at(column.mul_wide(p.width)));
            let sum = k.var(T::zero());
            k.range(0, p.width, 1, |i| sum.update(|sum| values.load(i).mul_add(mix.load(i), sum)));
            p.output.at(row.mul_wide(p.outputs)).store(column, sum.get());
        });
    }
}

parameters! {
    /// Blocks with y = i sum tallᵀ·tall over every `parts`-th row from i, into Gram number `first + i`.
    pub(super) struct Gram<'a, T> {
        tall: &'a Buffer<T>,
        rows: u32,
        width: u32,
        parts: u32,
        first: u32,
        summary: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Gram<'_, T> {
    const NAME: &'static str = "completion_gram";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (part, cells) = (k.block_xy()[1], p.width * p.width);
        k.grid_range(cells, |cell| {
            let (left, right, sum) =
                (p.tall.at(cell / p.width), p.tall.at(cell % p.width), k.var(T::zero()));
            k.range(part, p.rows, p.parts, |row| {
                let row = row.mul_wide(p.width);
                sum.update(|sum| left.load(row).mul_add(right.load(row), sum));
            });
            p.summary.at((p.first + part).mul_wide(cells)).store(cell, sum.get());
        });
    }
}

parameters! {
    /// Moves Y by what `own · otherᵀ` misses, a warp to a line. Each block leaves its sum of the
    /// squares of that in the summary, from `first` on.
    pub(super) struct Update<'a, T> {
        lines: LinesView<'a, T>,
        y: &'a mut Buffer<T>,
        velocity: &'a mut Buffer<T>,
        own: &'a Buffer<T>,
        other: &'a Buffer<T>,
        rank: u32,
        step: T,
        momentum: T,
        first: u64,
        summary: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Update<'_, T> {
    const NAME: &'static str = "completion_update";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let squares = k.var(T::zero());
        k.range(k.global_thread() / WARP, p.lines.count, k.thread_count() / WARP, |line| {
            let (own, starts) = (p.own.at(line.mul_wide(p.rank)), p.lines.starts.at(line));
            k.range(starts.load(0) + k.lane(), starts.load(1), WARP, |entry| {
                let (other, fitted) =
                    (p.other.at(p.lines.indices.load(entry).mul_wide(p.rank)), k.var(T::zero()));
                k.range(0, p.rank, 1, |i| {
                    fitted.update(|sum| own.load(i).mul_add(other.load(i), sum))
                });
                let misfit = p.lines.values.load(entry) - fitted.get();
                let velocity = p.momentum.mul_add(p.velocity.load(entry), p.step * misfit);
                p.velocity.store(entry, velocity);
                p.y.store(entry, p.y.load(entry) + p.momentum.mul_add(velocity, p.step * misfit));
                squares.update(|sum| misfit.mul_add(misfit, sum));
            });
        });
        let part = k.block_sum(squares.get());
        k.when(k.thread().eq(0), || p.summary.at(p.first).store(k.block_index(), part));
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<Spread<T>>(),
        KernelInfo::of::<Mix<T>>(),
        KernelInfo::of::<Gram<T>>(),
        KernelInfo::of::<Update<T>>(),
    ]
}
