//! What a batch on the CPU is made of: rows with a lane for each source, and visits to them.

use std::cell::Cell;
use std::hint::black_box;

use ptx_launch::unstable::parallel::*;
use pulp::Arch;

use crate::graph::Csr;
use crate::memory::{prefetch, zeros};

pub(super) const LANES: usize = 16;
/// A level with fewer arcs than this is done sooner than other threads can join in.
const SHARED_ARCS: usize = 1 << 13;
/// The visits that a thread takes at a time.
const TASK_VISITS: usize = 64;
/// How many arcs ahead a row is fetched.
const PREFETCH_DISTANCE: usize = 32;
/// A table of up to this many rows stays in the cache, where fetching ahead only costs time.
const CACHED_ROWS: usize = 1 << 14;
/// A visit costs about as much as this many in a search from one source.
pub(super) const FEWEST_LANES: usize = 3;
/// One more level cannot take a count from here to infinity, or a share to zero.
pub(super) const MOST_PATHS: f64 = 1e270;

pub(super) type Lanes = [f64; LANES];

/// A vertex, and a bit for each source that finds it at this level's depth.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub vertex: u32,
    pub lanes: u32,
}

/// Lanes for each vertex, aligned to cache lines. Pages that no search reaches are never touched.
pub(super) struct Table(Vec<f64>);

impl Table {
    pub fn new(vertices: usize) -> Self {
        Self(zeros((vertices + 1) * LANES))
    }

    pub fn rows(&mut self) -> &mut [Lanes] {
        let skipped = self.0.as_ptr().align_offset(size_of::<Lanes>()).min(LANES);
        self.0[skipped..].as_chunks_mut().0
    }
}

/// Like `array::from_fn`, which is not always inlined and then misses the wide vectors.
#[inline(always)]
pub(super) fn per_lane<const N: usize>(value: impl Fn(usize) -> f64) -> [f64; N] {
    let mut row = [0.0; N];
    for (lane, cell) in row.iter_mut().enumerate() {
        *cell = value(lane);
    }
    row
}

/// Each four bits, as a word of ones or of zeros for each.
static MASKS: [[u64; 4]; 16] = {
    let (mut masks, mut i) = ([[0; 4]; 16], 0);
    while i < 64 {
        masks[i / 4][i % 4] = if (i / 4) >> (i % 4) & 1 == 1 { u64::MAX } else { 0 };
        i += 1;
    }
    masks
};

/// The compiler would turn a test of each bit into a branch.
#[inline(always)]
pub(super) fn select(lanes: u32, chosen: Lanes, others: Lanes) -> Lanes {
    per_lane(|lane| {
        let mask = MASKS[lanes as usize >> (lane / 4 * 4) & 15][lane % 4];
        f64::from_bits(chosen[lane].to_bits() & mask | others[lane].to_bits() & !mask)
    })
}

/// The sum across the lanes, in an order that suits vectors of any width.
#[inline(always)]
pub(super) fn sum(row: Lanes) -> f64 {
    let eight: [f64; 8] = per_lane(|lane| row[lane] + row[lane + 8]);
    let four: [f64; 4] = per_lane(|lane| eight[lane] + eight[lane + 4]);
    (four[0] + four[2]) + (four[1] + four[3])
}

/// The sum of the rows of a vertex's neighbours. Wide levels are in order, so it fetches ahead
/// past the end of its own arcs.
///
/// The result is hidden from the compiler, which would else add in pairs to suit a later [`sum`].
#[inline(always)]
pub(super) fn sum_rows(rows: &[Lanes], csr: &Csr, vertex: usize) -> Lanes {
    let (mut sums, targets) = ([0.0; LANES], &csr.targets[..]);
    if rows.len() <= CACHED_ROWS {
        for &next in csr.row(vertex) {
            let row = &rows[next as usize];
            sums = per_lane(|lane| sums[lane] + row[lane]);
        }
        return black_box(sums);
    }
    for arc in csr.span(vertex) {
        if let Some(&later) = targets.get(arc + PREFETCH_DISTANCE) {
            prefetch(rows, later as usize);
            prefetch(rows.as_flattened(), later as usize * LANES + LANES / 2);
        }
        let row = &rows[targets[arc] as usize];
        sums = per_lane(|lane| sums[lane] + row[lane]);
    }
    black_box(sums)
}

/// Runs `visit`, which should be inlined, with the processor's widest vectors. Threads share the
/// level if it has many arcs in `shared_by`.
pub(super) fn for_each_visit(
    level: &mut [Visit],
    shared_by: Option<&Csr>,
    visit: impl Fn(&mut Visit) + Sync,
) {
    let run = |part: &mut [Visit]| {
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for each in part {
                    visit(each);
                }
            },
        );
    };
    let is_wide = |csr: &Csr| {
        let arcs = level.iter().map(|visit| csr.degree(visit.vertex as usize) as usize);
        level.len() >= SHARED_ARCS || arcs.sum::<usize>() >= SHARED_ARCS
    };
    match shared_by.is_some_and(is_wide) {
        true => level.par_chunks_mut(TASK_VISITS).for_each(run),
        false => run(level),
    }
}

/// A slice in which threads write scattered elements, each its own.
pub(super) struct Disjoint<'a, T>(&'a [Cell<T>]);

// SAFETY: whoever makes one promises that no element is shared.
unsafe impl<T: Send> Sync for Disjoint<'_, T> {}

impl<'a, T: Copy> Disjoint<'a, T> {
    /// # Safety
    /// No two threads may touch the same element.
    pub unsafe fn new(values: &'a mut [T]) -> Self {
        Self(Cell::from_mut(values).as_slice_of_cells())
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> T {
        self.0[index].get()
    }

    #[inline(always)]
    pub fn set(&self, index: usize, value: T) {
        self.0[index].set(value);
    }
}
