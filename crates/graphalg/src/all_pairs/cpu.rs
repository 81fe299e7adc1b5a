//! Floyd-Warshall rounds on the CPU, around a SIMD min-plus micro-kernel.

use std::array;

use ptx_launch::Real;
use rayon::prelude::*;

use super::{Rounds, reserve_matrix};
use crate::Graph;
use crate::error::Result;

const TILE: usize = 64;
/// The micro-kernel keeps this many rows, each 64 bytes wide, in registers.
const MICRO_ROWS: usize = 4;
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

/// Lowers `rows` by the min-plus product of their pivot columns and the packed pivot rows.
#[inline(always)]
fn relax_rows<T: Real, const WIDTH: usize>(
    rows: &mut [T],
    side: usize,
    first_pivot: usize,
    strips: &[T],
) {
    let to_pivots: [[T; TILE]; TASK_ROWS] =
        array::from_fn(|row| array::from_fn(|pivot| rows[row * side + first_pivot + pivot]));
    if to_pivots.as_flattened().iter().all(|&distance| distance == T::infinity()) {
        return;
    }
    for (strip, from_pivots) in
        strips.as_chunks::<WIDTH>().0.as_chunks::<TILE>().0.iter().enumerate()
    {
        for (group, to_pivots) in to_pivots.as_chunks::<MICRO_ROWS>().0.iter().enumerate() {
            let start = |row: usize| (group * MICRO_ROWS + row) * side + strip * WIDTH;
            let mut best = [[T::zero(); WIDTH]; MICRO_ROWS];
            for (row, best) in best.iter_mut().enumerate() {
                best.copy_from_slice(&rows[start(row)..][..WIDTH]);
            }
            for (pivot, from_pivot) in from_pivots.iter().enumerate() {
                for (best, to_pivots) in best.iter_mut().zip(to_pivots) {
                    for (best, &onward) in best.iter_mut().zip(from_pivot) {
                        *best = lesser(to_pivots[pivot] + onward, *best);
                    }
                }
            }
            for (row, best) in best.iter().enumerate() {
                rows[start(row)..][..WIDTH].copy_from_slice(best);
            }
        }
    }
}

/// Plain Floyd-Warshall on the tile at `first_pivot` of the pivot rows.
fn close_tile<T: Real>(pivot_rows: &mut [T], side: usize, first_pivot: usize) {
    for pivot in 0..TILE {
        let from_pivot: [T; TILE] =
            array::from_fn(|column| pivot_rows[pivot * side + first_pivot + column]);
        for row in pivot_rows.chunks_mut(side) {
            let row = &mut row[first_pivot..][..TILE];
            let to_pivot = row[pivot];
            row.iter_mut()
                .zip(from_pivot)
                .for_each(|(best, onward)| *best = lesser(to_pivot + onward, *best));
        }
    }
}

impl<T: Real> Matrix<T> {
    pub fn new(graph: &Graph) -> Result<Self> {
        let side = graph.vertex_count().next_multiple_of(TILE);
        let mut values = reserve_matrix(side)?;
        values.par_extend(rayon::iter::repeat_n(T::infinity(), side * side));
        values.par_chunks_mut(side.max(1)).enumerate().for_each(|(from, row)| {
            graph.edges_from(from as u32).for_each(|(to, weight)| row[to as usize] = T::of(weight));
            row[from] = lesser(row[from], T::zero());
        });
        Ok(Self { side, values, strips: vec![T::zero(); TILE * side] })
    }

    fn round<const WIDTH: usize>(&mut self, first_pivot: usize) {
        let side = self.side;
        let (above, rest) = self.values.split_at_mut(first_pivot * side);
        let (pivot_rows, below) = rest.split_at_mut(TILE * side);
        let pack = |pivot_rows: &[T], strips: &mut [T]| {
            for (i, piece) in strips.chunks_exact_mut(WIDTH).enumerate() {
                piece.copy_from_slice(&pivot_rows[i % TILE * side + i / TILE * WIDTH..][..WIDTH]);
            }
        };
        let relax = |rows: &mut [T], strips: &[T]| {
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || relax_rows::<T, WIDTH>(rows, side, first_pivot, strips),
            );
        };

        close_tile(pivot_rows, side, first_pivot);
        pack(pivot_rows, &mut self.strips);
        pivot_rows.par_chunks_mut(TASK_ROWS * side).for_each(|rows| relax(rows, &self.strips));
        // The finished pivot rows include the closed tile, so one product also does the column.
        pack(pivot_rows, &mut self.strips);
        let others =
            above.par_chunks_mut(TASK_ROWS * side).chain(below.par_chunks_mut(TASK_ROWS * side));
        others.for_each(|rows| relax(rows, &self.strips));
    }
}

impl<T: Real> Rounds<T> for Matrix<T> {
    const TILE: usize = TILE;

    fn relax_through(&mut self, tile: usize) -> Result<()> {
        match size_of::<T>() {
            4 => self.round::<16>(tile * TILE),
            _ => self.round::<8>(tile * TILE),
        }
        Ok(())
    }

    fn finish(self) -> Result<Vec<T>> {
        Ok(self.values)
    }
}
