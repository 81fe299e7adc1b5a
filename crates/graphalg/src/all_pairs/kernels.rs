//! The kernels of blocked Floyd-Warshall. A block holds a 128×128 tile in its registers, 8×8
//! cells a thread.

use std::array;

use ptx_launch::ptx::{Block, Emitter, Ptr, Val, Var};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

use crate::advance::Row;
use crate::graph::Rows;

pub(super) const TILE: u32 = THREADS * CELLS as u32;
/// Threads, and a thread's cells, along each side of a tile.
const THREADS: u32 = 16;
const CELLS: usize = 8;
const TILE_BLOCK: Block = Block::new(THREADS, THREADS);
/// The pivots that are staged in shared memory at a time.
const DEPTH: u32 = 16;

parameters! {
    /// A block a row: infinity, the edges' weights, and at most 0 on the diagonal.
    pub(super) struct Fill<'a, T> {
        matrix: &'a mut Buffer<T>,
        side: u32,
        rows: Rows<'a>,
        weights: &'a Buffer<T>,
        n: u32,
    }
}

impl<T: Real> Kernel for Fill<'_, T> {
    const NAME: &'static str = "fw_fill";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let from = k.block_index();
        let distances = p.matrix.at(from.mul_wide(p.side));
        let without_edge = |to: Val<'k, u32>| to.eq(from).select(T::zero(), T::infinity());
        k.block_range(p.side, |to| distances.store(to, without_edge(to)));
        k.barrier();
        let row = Row::load(p.rows, from, from.lt(p.n));
        k.block_range(row.len(), |i| {
            let to = p.rows.targets.load(row.begin + i);
            // Adding 0 turns -0 into +0, whose bits are in order with the other distances'.
            let weight = p.weights.load(row.begin + i) + T::zero();
            distances.store(to, weight.min(without_edge(to)));
        });
    }
}

parameters! {
    pub(super) struct Round<'a, T> {
        matrix: &'a mut Buffer<T>,
        /// A multiple of [`TILE`].
        side: u32,
        /// The tile on the diagonal that paths may now pass through.
        pivot: u32,
    }
}

#[derive(Clone, Copy)]
struct Tile<'k, T> {
    corner: Ptr<'k, T>,
    side: Val<'k, u32>,
}

impl<'k, T: Real> Tile<'k, T> {
    fn new(round: Params<'k, Round<'_, T>>, row: Val<'k, u32>, column: Val<'k, u32>) -> Self {
        Self {
            corner: round.matrix.at((row * TILE).mul_wide(round.side)).at(column * TILE),
            side: round.side,
        }
    }

    fn row(self, row: Val<'k, u32>) -> Ptr<'k, T> {
        self.corner.at(row.mul_wide(self.side))
    }
}

/// Where each of a thread's vectors starts in a row. Neighbouring threads take neighbouring
/// vectors, so global accesses coalesce and shared ones have no bank conflicts.
fn vectors<'k, T: Real>(k: &'k Emitter, row: Ptr<'k, T>) -> impl Iterator<Item = Ptr<'k, T>> {
    let first = row.at(k.thread_xy()[0] * Ptr::<T>::VECTOR);
    (0..TILE).step_by((THREADS * Ptr::<T>::VECTOR) as usize).map(move |column| first.at(column))
}

fn load_cells<'k, T: Real>(k: &'k Emitter, row: Ptr<'k, T>) -> Vec<Val<'k, T>> {
    vectors(k, row).flat_map(|vector| vector.load_vector(0)).collect()
}

fn store_cells<'k, T: Real>(k: &'k Emitter, row: Ptr<'k, T>, cells: &[Var<'k, T>; CELLS]) {
    let values = cells.map(Var::get);
    for (vector, values) in vectors(k, row).zip(values.chunks(Ptr::<T>::VECTOR as usize)) {
        vector.store_vector(0, values);
    }
}

/// Keeps `current` if `candidate` is NaN. In `f64`, ptxas makes twice as many instructions of `min`
/// as of a comparison and a select.
fn lesser<'k, T: Real>(candidate: Val<'k, T>, current: Val<'k, T>) -> Val<'k, T> {
    if size_of::<T>() == 4 {
        current.min(candidate)
    } else {
        candidate.lt(current).select(candidate, current)
    }
}

/// Floats with no sign order as their bits do. From sm_90 on, ptxas makes one instruction of two
/// integer minima, so two updates cost three instructions instead of four.
fn lesser_by_bits<'k, T: Real>(candidate: Val<'k, T>, current: Val<'k, T>) -> Val<'k, T> {
    Val::from_bits(current.to_bits().min(candidate.to_bits()))
}

type Lesser<'k, T> = fn(Val<'k, T>, Val<'k, T>) -> Val<'k, T>;

/// A thread's cells of a tile. Its i-th row is row `16 * i + y`.
struct Cells<'k, T>([[Var<'k, T>; CELLS]; CELLS]);

impl<'k, T: Real> Cells<'k, T> {
    fn row_in(k: &'k Emitter, tile: Tile<'k, T>, i: usize) -> Ptr<'k, T> {
        tile.row(k.thread_xy()[1] + i as u32 * THREADS)
    }

    fn load(k: &'k Emitter, tile: Tile<'k, T>) -> Self {
        Self(array::from_fn(|i| {
            let values = load_cells(k, Self::row_in(k, tile, i));
            array::from_fn(|j| k.var(values[j]))
        }))
    }

    fn store(&self, k: &'k Emitter, tile: Tile<'k, T>) {
        (0..CELLS).for_each(|i| store_cells(k, Self::row_in(k, tile, i), &self.0[i]));
    }

    /// For each pivot, `to_pivots` has a distance a row and `from_pivots` one a column.
    fn relax(
        &self,
        to_pivots: &[Vec<Val<'k, T>>; CELLS],
        from_pivots: &[Vec<Val<'k, T>>],
        lesser: Lesser<'k, T>,
    ) {
        // ptxas fuses two minima only if both of their sums come before them.
        for (pair, from_pair) in from_pivots.chunks(2).enumerate() {
            for (row, to_pivots) in self.0.iter().zip(to_pivots) {
                for (j, cell) in row.iter().enumerate() {
                    let sums = to_pivots[2 * pair..].iter().zip(from_pair);
                    let sums: Vec<_> = sums.map(|(&to, from)| to + from[j]).collect();
                    cell.update(|best| sums.into_iter().fold(best, |best, sum| lesser(sum, best)));
                }
            }
        }
    }
}

parameters! {
    /// One block closes the pivot tile, passing one row and column at a time through shared memory.
    pub(super) struct Diagonal<'a, T> {
        round: Round<'a, T>,
    }
}

impl<T: Real> Kernel for Diagonal<'_, T> {
    const NAME: &'static str = "fw_diagonal";
    const BLOCK: Block = TILE_BLOCK;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let ([x, y], width) = (k.thread_xy(), Ptr::<T>::VECTOR);
        let tile = Tile::new(p.round, p.round.pivot, p.round.pivot);
        let (cells, pivot_row, pivot_column) =
            (Cells::load(k, tile), k.shared::<T>(TILE), k.shared::<T>(TILE));
        k.range(0, TILE, 1, |pivot| {
            // Registers cannot be indexed, so each candidate row and column tests for itself.
            for (i, row) in (0..).zip(&cells.0) {
                k.when(pivot.eq(y + i * THREADS), || store_cells(k, pivot_row, row));
            }
            for j in 0..CELLS as u32 {
                k.when(pivot.eq(x * width + (j / width * THREADS * width + j % width)), || {
                    for (i, row) in (0..).zip(&cells.0) {
                        pivot_column.at(y).store(i * THREADS, row[j as usize].get());
                    }
                });
            }
            k.barrier();
            let to_pivot = array::from_fn(|i| vec![pivot_column.at(y).load(i as u32 * THREADS)]);
            cells.relax(&to_pivot, &[load_cells(k, pivot_row)], lesser);
            k.barrier();
        });
        cells.store(k, tile);
    }
}

/// Copies a `rows` × `columns` corner of a tile to shared memory, a vector a thread at a time.
fn stage<'k, T: Real>(k: &'k Emitter, from: Tile<'k, T>, to: Ptr<'k, T>, rows: u32, columns: u32) {
    let width = Ptr::<T>::VECTOR;
    for first in (0..rows * columns).step_by((TILE_BLOCK.threads() * width) as usize) {
        let i = k.thread().mul_add(width, first);
        to.store_vector(i, &from.row(i / columns).load_vector(i % columns));
    }
}

/// Lowers a tile by the min-plus product of its row's and its column's pivot tiles. It may be one
/// of them: it is stored only after the last barrier.
fn relax_tile<'k, T: Real>(
    k: &'k Emitter,
    round: Params<'k, Round<'_, T>>,
    [row, column]: [Val<'k, u32>; 2],
    lesser: Lesser<'k, T>,
) {
    // In `f64` the cells take half of the registers, and a vector of pivots would spill on sm_120.
    let pivots = if size_of::<T>() == 4 { Ptr::<T>::VECTOR } else { 1 };
    if size_of::<T>() == 4 {
        // Two blocks just fit. Left to guess, ptxas misses that on sm_80, and 12.9 spills on sm_120.
        k.resident_blocks(2);
    }
    let tile = Tile::new(round, row, column);
    let (left, right) = (Tile::new(round, row, round.pivot), Tile::new(round, round.pivot, column));
    let (to_pivots, from_pivots) = (k.shared::<T>(TILE * DEPTH), k.shared::<T>(DEPTH * TILE));
    let cells = Cells::load(k, tile);
    k.range(0, TILE, DEPTH, |first| {
        stage(k, Tile { corner: left.corner.at(first), ..left }, to_pivots, TILE, DEPTH);
        stage(k, Tile { corner: right.row(first), ..right }, from_pivots, DEPTH, TILE);
        k.barrier();
        k.range(0, DEPTH, pivots, |pivot| {
            let (to, from) = (
                to_pivots.at(k.thread_xy()[1].mul_add(DEPTH, pivot)),
                from_pivots.at(pivot * TILE),
            );
            let from: Vec<_> =
                (0..pivots).map(|ahead| load_cells(k, from.at(ahead * TILE))).collect();
            let rows = array::from_fn(|i| to.at(i as u32 * THREADS * DEPTH));
            cells.relax(
                &rows.map(|row| if pivots == 1 { vec![row.load(0)] } else { row.load_vector(0) }),
                &from,
                lesser,
            );
        });
        k.barrier();
    });
    cells.store(k, tile);
}

/// The `index`-th tile along a side, not counting the pivot.
fn other_tile<'k>(index: Val<'k, u32>, pivot: Val<'k, u32>) -> Val<'k, u32> {
    index.lt(pivot).select(index, index + 1)
}

parameters! {
    /// The other tiles of the pivot's row (y = 0) and column (y = 1).
    pub(super) struct Cross<'a, T> {
        round: Round<'a, T>,
    }
}

impl<T: Real> Kernel for Cross<'_, T> {
    const NAME: &'static str = "fw_cross";
    const BLOCK: Block = TILE_BLOCK;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let ([index, arm], pivot) = (k.block_xy(), p.round.pivot);
        let (other, in_row) = (other_tile(index, pivot), arm.eq(0));
        relax_tile(k, p.round, [in_row.select(pivot, other), in_row.select(other, pivot)], lesser);
    }
}

parameters! {
    /// Every tile outside the pivot's row and column.
    pub(super) struct Rest<'a, T> {
        round: Round<'a, T>,
        /// Not 0 only if no distance is negative.
        unsigned: u32,
    }
}

impl<T: Real> Kernel for Rest<'_, T> {
    const NAME: &'static str = "fw_rest";
    const BLOCK: Block = TILE_BLOCK;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        if size_of::<T>() == 4 {
            k.when(p.unsigned.ne(0), || relax_rest(k, p.round, lesser_by_bits));
            k.return_if(p.unsigned.ne(0));
        }
        relax_rest(k, p.round, lesser);
    }
}

fn relax_rest<'k, T: Real>(k: &'k Emitter, round: Params<'k, Round<'_, T>>, lesser: Lesser<'k, T>) {
    let [column, row] = k.block_xy().map(|index| other_tile(index, round.pivot));
    relax_tile(k, round, [row, column], lesser);
}
