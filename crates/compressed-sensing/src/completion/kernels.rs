//! Completion's kernels. Tall matrices are stored row by row, `width` values to a row.

use ptx_launch::ptx::{Emitter, WARP};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use crate::operator::LinesView;
use crate::partial_svd::for_each_cell;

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
            let base = p.base.at(place).load_if(p.shift.ne(T::zero()), column, T::zero());
            let sum = k.var(p.shift * base);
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
    /// Moves Y by what `own · otherᵀ` misses, a warp to a line. Each block leaves its sum of the
    /// squares of that.
    pub(super) struct Update<'a, T> {
        lines: LinesView<'a, T>,
        y: &'a mut Buffer<T>,
        velocity: &'a mut Buffer<T>,
        own: &'a Buffer<T>,
        other: &'a Buffer<T>,
        rank: u32,
        step: T,
        momentum: T,
        misfits: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Update<'_, T> {
    const NAME: &'static str = "completion_update";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let squares = k.var(T::zero());
        k.range(k.global_thread() / WARP, p.lines.count, k.thread_count() / WARP, |line| {
            let (own, starts) = (p.own.at(line.mul_wide(p.rank)), p.lines.starts.at(line));
            k.range(starts.load(0) + k.lane(), starts.load(1), WARP, |entry| {
                let other = p.other.at(p.lines.indices.load(entry).mul_wide(p.rank));
                let fitted = k.var(T::zero());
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
        k.when(k.thread().eq(0), || p.misfits.store(k.block_index(), part));
    }
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Spread<T>>(), KernelInfo::of::<Update<T>>()]
}
