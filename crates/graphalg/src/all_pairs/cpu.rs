//! Floyd-Warshall rounds on the CPU, around a SIMD min-plus micro-kernel.

use std::array;
use std::marker::PhantomData;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;
use pulp::bytemuck::{Pod, cast, cast_slice, pod_read_unaligned};
use pulp::{Arch, Simd, WithSimd};

use super::{Rounds, reserve_matrix};
use crate::Graph;
use crate::error::Result;
use crate::memory::prefetch;

const TILE: usize = 64;
/// The micro-kernel keeps this many rows, of this many vectors, in registers.
const MICRO_ROWS: usize = 4;
const MICRO_VECTORS: usize = 2;
/// The pivots that the micro-kernel's loop takes at a time.
const UNROLL: usize = 4;
/// A task's rows. Their pivot columns stay in L1 while the pivot rows stream past.
const TASK_ROWS: usize = 16;

pub(super) struct Matrix<T> {
    side: usize,
    values: Vec<T>,
    /// The pivot rows, rearranged into strips that the micro-kernel reads from end to end.
    strips: Vec<T>,
}

/// Keeps `current` if `candidate` is NaN, and compiles to one vector instruction.
#[inline(always)]
fn lesser<T: Real>(candidate: T, current: T) -> T {
    if candidate < current { candidate } else { current }
}

/// Min-plus arithmetic on `V`, the vector of `T` in the instruction set `S`. Whatever touches a
/// vector must be inlined into `vectorize`, or it is not compiled for that instruction set.
struct MinPlus<S, T, V>(S, PhantomData<(T, V)>);

impl<S: Simd, T: Real, V: Pod + Sync> MinPlus<S, T, V> {
    const WIDTH: usize = MICRO_VECTORS * size_of::<V>() / size_of::<T>();

    #[inline(always)]
    fn load(values: &[T]) -> [V; MICRO_VECTORS] {
        pod_read_unaligned(cast_slice(&values[..Self::WIDTH]))
    }

    /// `min(to_pivot + onward, best)`
    #[inline(always)]
    fn relax(&self, to_pivot: T, onward: V, best: V) -> V {
        let simd = self.0;
        if size_of::<T>() == size_of::<f32>() {
            cast(
                simd.min_f32s(
                    simd.add_f32s(simd.splat_f32s(cast(to_pivot)), cast(onward)),
                    cast(best),
                ),
            )
        } else {
            cast(
                simd.min_f64s(
                    simd.add_f64s(simd.splat_f64s(cast(to_pivot)), cast(onward)),
                    cast(best),
                ),
            )
        }
    }

    /// Lowers `rows` by the min-plus product of their pivot columns and the packed pivot rows.
    #[inline(always)]
    fn relax_rows(&self, rows: &mut [T], first_pivot: usize, strips: &[T]) {
        let (side, width) = (rows.len() / TASK_ROWS, Self::WIDTH);
        let to_pivots: [[T; TILE]; TASK_ROWS] =
            array::from_fn(|row| array::from_fn(|pivot| rows[row * side + first_pivot + pivot]));
        if to_pivots.as_flattened().iter().all(|&distance| distance == T::infinity()) {
            return;
        }

        for (strip, from_pivots) in strips.chunks_exact(TILE * width).enumerate() {
            for (group, to_pivots) in to_pivots.as_chunks::<MICRO_ROWS>().0.iter().enumerate() {
                let start = |row: usize| (group * MICRO_ROWS + row) * side + strip * width;
                let mut best = [[V::zeroed(); MICRO_VECTORS]; MICRO_ROWS];
                for (row, best) in best.iter_mut().enumerate() {
                    *best = Self::load(&rows[start(row)..]);
                    prefetch(rows, start(row) + 2 * width);
                }
                for first in (0..TILE / UNROLL).map(|step| step * UNROLL) {
                    for pivot in (0..UNROLL).map(|i| first + i) {
                        let onward = Self::load(&from_pivots[pivot * width..]);
                        for (best, to_pivots) in best.iter_mut().zip(to_pivots) {
                            for (best, &onward) in best.iter_mut().zip(&onward) {
                                *best = self.relax(to_pivots[pivot], onward, *best);
                            }
                        }
                    }
                }
                for (row, best) in best.iter().enumerate() {
                    rows[start(row)..][..width].copy_from_slice(cast_slice(best));
                }
            }
        }
    }

    fn run_round(&self, Round { matrix, first_pivot }: Round<'_, T>) {
        let (side, strips) = (matrix.side, &mut matrix.strips);
        let (above, rest) = matrix.values.split_at_mut(first_pivot * side);
        let (pivot_rows, below) = rest.split_at_mut(TILE * side);
        let pack = |pivot_rows: &[T], strips: &mut [T]| {
            // A few strips at a time, so that each row is read in runs of several cache lines.
            strips.par_chunks_mut(TILE * TILE).enumerate().for_each(|(tile, strips)| {
                for (pivot, row) in pivot_rows.chunks(side).enumerate() {
                    let pieces = row[tile * TILE..][..TILE].chunks_exact(Self::WIDTH);
                    for (strip, piece) in pieces.enumerate() {
                        strips[(strip * TILE + pivot) * Self::WIDTH..][..Self::WIDTH]
                            .copy_from_slice(piece);
                    }
                }
            });
        };
        let relax = |rows: &mut [T], strips: &[T]| {
            vectorize(
                self.0,
                #[inline(always)]
                || self.relax_rows(rows, first_pivot, strips),
            );
        };

        vectorize(
            self.0,
            #[inline(always)]
            || close_tile(pivot_rows, side, first_pivot),
        );
        pack(pivot_rows, strips);
        pivot_rows.par_chunks_mut(TASK_ROWS * side).for_each(|rows| relax(rows, strips));
        // The finished pivot rows include the closed tile, so one product also does the column.
        pack(pivot_rows, strips);
        let others =
            above.par_chunks_mut(TASK_ROWS * side).chain(below.par_chunks_mut(TASK_ROWS * side));
        others.for_each(|rows| relax(rows, strips));
    }
}

/// The `FnOnce` bound matters: a closure that is also `Fn` is called through a shim that need not
/// be inlined.
fn vectorize(simd: impl Simd, work: impl FnOnce()) {
    simd.vectorize(work);
}

struct Round<'m, T> {
    matrix: &'m mut Matrix<T>,
    first_pivot: usize,
}

impl<T: Real> WithSimd for Round<'_, T> {
    type Output = ();

    fn with_simd<S: Simd>(self, simd: S) {
        if size_of::<T>() == size_of::<f32>() {
            MinPlus::<S, T, S::f32s>(simd, PhantomData).run_round(self);
        } else {
            MinPlus::<S, T, S::f64s>(simd, PhantomData).run_round(self);
        }
    }
}

/// Plain Floyd-Warshall on the tile at `first_pivot` of the pivot rows.
#[inline(always)]
fn close_tile<T: Real>(pivot_rows: &mut [T], side: usize, first_pivot: usize) {
    // A copy, because rows that lie a power of two apart would evict each other from the cache.
    let mut tile = [[T::zero(); TILE]; TILE];
    for (copy, row) in tile.iter_mut().zip(pivot_rows.chunks(side)) {
        copy.copy_from_slice(&row[first_pivot..][..TILE]);
    }
    for pivot in 0..TILE {
        let from_pivot = tile[pivot];
        for row in &mut tile {
            let to_pivot = row[pivot];
            for (best, &onward) in row.iter_mut().zip(&from_pivot) {
                *best = lesser(to_pivot + onward, *best);
            }
        }
    }
    for (copy, row) in tile.iter().zip(pivot_rows.chunks_mut(side)) {
        row[first_pivot..][..TILE].copy_from_slice(copy);
    }
}

impl<T: Real> Matrix<T> {
    pub fn new(graph: &Graph) -> Result<Self> {
        let (rows, side) = (&graph.outgoing, graph.vertex_count().next_multiple_of(TILE));
        let mut values = reserve_matrix(side)?;
        values.par_extend(rayon::iter::repeat_n(T::infinity(), side * side));
        values.par_chunks_mut(side.max(1)).enumerate().for_each(|(from, row)| {
            let arcs = if from < rows.rows() { rows.span(from) } else { 0..0 };
            let targets = rows.targets[arcs.clone()].iter().map(|&to| to as usize);
            match &rows.weights {
                Some(all) => {
                    targets.zip(&all[arcs]).for_each(|(to, &weight)| row[to] = T::of(weight))
                }
                None => targets.for_each(|to| row[to] = T::one()),
            }
            row[from] = lesser(row[from], T::zero());
        });
        Ok(Self { side, values, strips: vec![T::zero(); TILE * side] })
    }
}

impl<T: Real> Rounds<T> for Matrix<T> {
    const TILE: usize = TILE;

    fn relax_through(&mut self, tile: usize) -> Result<()> {
        Arch::new().dispatch(Round { matrix: self, first_pivot: tile * TILE });
        Ok(())
    }

    fn finish(self, count: usize) -> Result<Vec<T>> {
        let Self { side, mut values, .. } = self;
        if side > count {
            for row in 0..count {
                values.copy_within(row * side..row * side + count, row * count);
            }
            values.truncate(count * count);
        }
        Ok(values)
    }
}
