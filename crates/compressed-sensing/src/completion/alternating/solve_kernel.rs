//! The kernel that solves the lines' systems, a warp to each, by symmetric elimination.

use ptx_launch::ptx::{Block, Emitter, Ptr, Val, WARP};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

use super::kernels::system_len;
use super::{FIGURES, Figure, TINY, damping};

/// A wider system is solved where its first segment left it, rather than in shared memory.
const WIDEST_SHARED: usize = 16;

parameters! {
    /// Moves the lines from `first` to below `end`, whose segments' systems are given in order.
    /// The priors start at `priors` in the beliefs.
    pub(super) struct Solve<'a, T> {
        first: u32,
        end: u32,
        first_segments: &'a Buffer<u32>,
        systems: &'a mut Buffer<T>,
        system_len: u32,
        rank: u32,
        width: u32,
        beliefs: &'a Buffer<T>,
        priors: u32,
        ridge: T,
        caution: T,
        of_squares: T,
        of_doubt: T,
        relaxation: T,
        means: &'a mut Buffer<T>,
        variances: &'a mut Buffer<T>,
        figures: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Solve<'_, T> {
    const NAME: &'static str = "alternating_solve";
    const BLOCK: Block = Block::new(128, 1);

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(4);
        let len = system_len(WIDEST_SHARED) as u32;
        let shared = k.shared::<T>(Self::BLOCK.threads() / WARP * len).at(k.thread() / WARP * len);
        let (base, fits) = (p.first_segments.load(p.first), p.width.le(WIDEST_SHARED as u32));
        k.range(p.first + k.global_thread() / WARP, p.end, k.thread_count() / WARP, |line| {
            let [first, end] = [0, 1].map(|i| p.first_segments.at(line).load(i));
            k.when(first.lt(end), || {
                let parts = p.systems.at((first - base).mul_wide(p.system_len));
                for (is_here, system) in [(fits, shared), (!fits, parts)] {
                    k.when(is_here, || {
                        add_up::<T>(k, p, parts, end - first, system);
                        add_priors::<T>(k, p, line, system);
                        solve::<T>(k, p, line, system);
                    });
                }
            });
        });
    }
}

fn add_up<'k, T: Real>(
    k: &'k Emitter,
    p: Params<'k, Solve<'_, T>>,
    parts: Ptr<'k, T>,
    count: Val<'k, u32>,
    system: Ptr<'k, T>,
) {
    k.range(k.lane(), p.width.mul_add(p.width + 2, 1), WARP, |cell| {
        let (cells, sum) = (parts.at(cell), k.var(T::zero()));
        k.range(0, count, 1, |part| {
            sum.update(|sum| sum + cells.load(part.mul_wide(p.system_len)))
        });
        system.store(cell, sum.get());
    });
    k.warp_barrier();
}

/// Also leaves the line's variances, and every figure but the step.
fn add_priors<'k, T: Real>(
    k: &'k Emitter,
    p: Params<'k, Solve<'_, T>>,
    line: Val<'k, u32>,
    system: Ptr<'k, T>,
) {
    let [squares, doubt] = [Figure::Squares, Figure::Doubt].map(|i| p.beliefs.load(i as u32));
    let noise = p.of_squares.mul_add(squares, p.of_doubt * doubt);
    let (row, gradient) = (line.mul_wide(p.width), system.at(p.width * p.width));
    let (doubts, pulls) = (k.var(T::zero()), k.var(T::zero()));
    k.range(k.lane(), p.rank, WARP, |i| {
        let (prior, diagonal) =
            (p.beliefs.at(i.mul_add(2, p.priors)), system.at(i.mul_add(p.width, i)));
        let (own, doubt) = (p.means.at(row).load(i), p.caution * gradient.load(p.width + i));
        let (weight, stiffness) = (diagonal.load(0) + doubt, noise / prior.load(1));
        let pull = (doubt + p.ridge).mul_add(own, stiffness * (own - prior.load(0)));
        let whole = weight + (p.ridge + stiffness + T::of(TINY));
        let variance = noise / whole;
        diagonal.store(0, whole * (T::one() + damping()));
        gradient.store(i, gradient.load(i) - pull);
        p.variances.at(row).store(i, variance);
        doubts.update(|sum| sum + (own * own).mul_add(doubt, variance * weight));
        pulls.update(|sum| own.mul_add(pull, sum));
    });
    let [doubts, pulls] = [doubts, pulls].map(|sum| k.warp_reduce(WARP, sum.get(), |a, b| a + b));
    k.when(k.lane().eq(0), || {
        let figures = p.figures.at(line.mul_wide(FIGURES as u32));
        figures.store(Figure::Squares as u32, gradient.load(p.width * 2));
        figures.store(Figure::Doubt as u32, doubts);
        figures.store(Figure::Pull as u32, pulls);
    });
}

/// Lanes share the columns of the upper half. One that rounding has left with no pivot takes no step.
fn solve<'k, T: Real>(
    k: &'k Emitter,
    p: Params<'k, Solve<'_, T>>,
    line: Val<'k, u32>,
    system: Ptr<'k, T>,
) {
    let (lane, gradient, energy) = (k.lane(), system.at(p.width * p.width), k.var(T::zero()));
    let inverse_pivot = |i: Val<'k, u32>| {
        let pivot = system.load(i.mul_add(p.width, i));
        pivot.gt(T::zero()).select(k.constant(T::one()) / pivot, T::zero())
    };
    k.range(0, p.rank, 1, |pivot| {
        k.warp_barrier();
        let (row, inverse, slope) =
            (system.at(pivot * p.width), inverse_pivot(pivot), gradient.load(pivot));
        energy.update(|sum| (slope * inverse).mul_add(slope, sum));
        k.range(pivot + 1 + lane, p.rank, WARP, |column| {
            let (factor, cells) = (-(row.load(column) * inverse), system.at(column));
            k.range(pivot + 1, column + 1, 1, |i| {
                let cell = cells.at(i * p.width);
                cell.store(0, factor.mul_add(row.load(i), cell.load(0)));
            });
            gradient.store(column, factor.mul_add(slope, gradient.load(column)));
        });
    });
    let means = p.means.at(line.mul_wide(p.width));
    k.range(1, p.rank + 1, 1, |done| {
        k.warp_barrier();
        let column = p.rank - done;
        let step = gradient.load(column) * inverse_pivot(column);
        k.range(lane, column, WARP, |i| {
            gradient
                .store(i, system.load(i.mul_add(p.width, column)).mul_add(-step, gradient.load(i)));
        });
        k.when(lane.eq(0), || means.store(column, p.relaxation.mul_add(step, means.load(column))));
    });
    let figures = p.figures.at(line.mul_wide(FIGURES as u32));
    k.when(lane.eq(0), || figures.store(Figure::Step as u32, energy.get()));
    k.warp_barrier();
}
