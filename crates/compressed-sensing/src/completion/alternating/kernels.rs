//! The kernels that sum the lines' systems, and that learn from their solutions.
//!
//! A line is cut into segments, so that a long one is shared by many warps. A segment's system is
//! a square matrix, the gradient, the sum of the other factor's variances, and the squared misses.
//! The beliefs are the figures, and then each prior's centre and spread.

use ptx_launch::ptx::{Block, Emitter, Ptr, Val, WARP};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::solve_kernel::Solve;
use super::{FIGURES, QUAD, TINY};
use crate::operator::LinesView;
use crate::partial_svd::for_each_cell;

/// The most entries in a segment.
pub(super) const SEGMENT: u32 = 256;
/// The rows of a lane's patch of the matrix. It has four columns.
const PATCH_ROWS: u32 = 2;

/// The values from one segment's system to the next.
pub(super) const fn system_len(width: usize) -> usize {
    width * (width + 2) + QUAD
}

parameters! {
    /// Sums the systems of `count` segments from `first` on, a warp to each.
    pub(super) struct Sum<'a, T> {
        lines: LinesView<'a, T>,
        segment_starts: &'a Buffer<u32>,
        segment_lines: &'a Buffer<u32>,
        first: u32,
        count: u32,
        own: &'a Buffer<T>,
        means: &'a Buffer<T>,
        variances: &'a Buffer<T>,
        width: u32,
        system_len: u32,
        systems: &'a mut Buffer<T>,
    }
}

fn load_quad<'k, T: Real, A: Copy>(row: Ptr<'k, T, A>) -> Vec<Val<'k, T>> {
    let starts = (0..QUAD as u32).step_by(Ptr::<T, A>::VECTOR as usize);
    starts.flat_map(|start| row.load_vector(start)).collect()
}

impl<T: Real> Kernel for Sum<'_, T> {
    const NAME: &'static str = "alternating_sum";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (lane, width, quad) = (k.lane(), p.width, QUAD as u32);
        let (slots, own_slots) =
            (Self::BLOCK.threads() / WARP * SEGMENT, k.thread() / WARP * SEGMENT);
        let (indices, misses) =
            (k.shared::<u32>(slots).at(own_slots), k.shared::<T>(slots).at(own_slots));
        k.range(k.global_thread() / WARP, p.count, k.thread_count() / WARP, |place| {
            let (segment, system) = (p.first + place, p.systems.at(place.mul_wide(p.system_len)));
            let start = p.segment_starts.load(segment);
            let entries = p.segment_starts.at(segment).load(1) - start;
            let (own, squares) =
                (p.own.at(p.segment_lines.load(segment).mul_wide(width)), k.var(T::zero()));
            k.range(lane, entries, WARP, |entry| {
                let (index, fitted) = (p.lines.indices.load(start + entry), k.var(T::zero()));
                let other = p.means.at(index.mul_wide(width));
                k.range(0, width, quad, |i| {
                    let terms = load_quad(own.at(i)).into_iter().zip(load_quad(other.at(i)));
                    fitted.update(|sum| terms.fold(sum, |sum, (a, b)| a.mul_add(b, sum)));
                });
                let miss = p.lines.values.load(start + entry) - fitted.get();
                squares.update(|sum| miss.mul_add(miss, sum));
                indices.store(entry, index);
                misses.store(entry, miss);
            });
            let (squares, gradient) =
                (k.warp_reduce(WARP, squares.get(), |a, b| a + b), system.at(width * width));
            k.when(lane.eq(0), || gradient.store(width * 2, squares));
            k.warp_barrier();

            k.range(lane, width, WARP, |i| {
                let (slope, doubt) = (k.var(T::zero()), k.var(T::zero()));
                let (means, variances) = (p.means.at(i), p.variances.at(i));
                k.range(0, entries, 1, |entry| {
                    let row = indices.load(entry).mul_wide(width);
                    slope.update(|sum| misses.load(entry).mul_add(means.load(row), sum));
                    doubt.update(|sum| sum + variances.load(row));
                });
                gradient.store(i, slope.get());
                gradient.store(width + i, doubt.get());
            });
            let quads = width / quad;
            k.range(lane, width / PATCH_ROWS * quads, WARP, |patch| {
                let (top, left) = (patch / quads * PATCH_ROWS, patch % quads * quad);
                let sums =
                    [(); PATCH_ROWS as usize].map(|()| [(); QUAD].map(|()| k.var(T::zero())));
                let (down, across) = (p.means.at(top), p.means.at(left));
                k.range(0, entries, 1, |entry| {
                    let row = indices.load(entry).mul_wide(width);
                    let (down, across) = (down.at(row), load_quad(across.at(row)));
                    for (i, sums) in (0..).zip(&sums) {
                        let value = down.load(i);
                        for (sum, &other) in sums.iter().zip(&across) {
                            sum.update(|sum| value.mul_add(other, sum));
                        }
                    }
                });
                for (i, sums) in (0..).zip(&sums) {
                    let cells = system.at((top + i).mul_add(width, left));
                    let vector = Ptr::<T>::VECTOR as usize;
                    for (j, sums) in (0u32..).step_by(vector).zip(sums.chunks(vector)) {
                        cells.store_vector(j, &Vec::from_iter(sums.iter().map(|sum| sum.get())));
                    }
                }
            });
            k.warp_barrier();
        });
    }
}

parameters! {
    /// A block learns the prior of each column, from the `observed` lines that have entries. Then
    /// a block adds up each figure. The priors start at `priors` in the beliefs.
    pub(super) struct Learn<'a, T> {
        count: u32,
        first_segments: &'a Buffer<u32>,
        observed: T,
        means: &'a Buffer<T>,
        variances: &'a Buffer<T>,
        figures: &'a Buffer<T>,
        rank: u32,
        width: u32,
        priors: u32,
        beliefs: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Learn<'_, T> {
    const NAME: &'static str = "alternating_learn";
    const BLOCK: Block = Block::new(512, 1);

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (column, is_first) = (k.block_index(), k.thread().eq(0));
        k.when(column.lt(p.rank), || {
            let prior = p.beliefs.at(column.mul_add(2, p.priors));
            let (centre, shift, square) = (prior.load(0), k.var(T::zero()), k.var(T::zero()));
            let (means, variances) = (p.means.at(column), p.variances.at(column));
            k.block_range(p.count, |line| {
                let (segments, row) = (p.first_segments.at(line), line.mul_wide(p.width));
                k.when(segments.load(0).lt(segments.load(1)), || {
                    let distance = means.load(row) - centre;
                    shift.update(|sum| sum + distance);
                    square.update(|sum| sum + distance.mul_add(distance, variances.load(row)));
                });
            });
            let [shift, square] = [shift, square].map(|sum| k.block_sum(sum.get()) / p.observed);
            k.when(is_first, || {
                prior.store(0, centre + shift);
                prior.store(1, (square - shift * shift).max(T::of(TINY)));
            });
        });
        k.when(column.ge(p.rank), || {
            let (figure, sum) = (column - p.rank, k.var(T::zero()));
            let figures = p.figures.at(figure);
            k.block_range(p.count, |line| {
                sum.update(|sum| sum + figures.load(line.mul_wide(FIGURES as u32)))
            });
            let sum = k.block_sum(sum.get());
            k.when(is_first, || p.beliefs.store(figure, sum));
        });
    }
}

parameters! {
    /// Copies a tall matrix of `count` columns into a factor, from its column `first` on.
    pub(super) struct SetColumns<'a, T> {
        values: &'a Buffer<T>,
        rows: u32,
        count: u32,
        first: u32,
        width: u32,
        means: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for SetColumns<'_, T> {
    const NAME: &'static str = "alternating_set_columns";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        for_each_cell(k, p.rows, p.count, |row, column| {
            let value = p.values.at(row.mul_wide(p.count)).load(column);
            p.means.at(row.mul_wide(p.width)).store(p.first + column, value);
        });
    }
}

pub(in crate::completion) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<Sum<T>>(),
        KernelInfo::of::<Solve<T>>(),
        KernelInfo::of::<Learn<T>>(),
        KernelInfo::of::<SetColumns<T>>(),
    ]
}
