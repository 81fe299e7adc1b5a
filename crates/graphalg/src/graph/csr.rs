//! Compressed sparse rows, and how to share them among threads.

use std::ops::Range;

use ptx_launch::Resident;
use ptx_launch::unstable::parallel::*;

use crate::memory::{collected, prefetch, zeros};

/// Every thread of [`Csr::gather`] reads all the arcs, so more would not help.
const MOST_GATHERERS: usize = 16;
/// The arcs that a gatherer picks out before it places them. They stay in the first-level cache.
const BATCH: usize = 256;
/// Less work than this is not worth handing to another thread.
const LEAST_PART: usize = 1 << 14;

/// `offsets` rises from 0 to `targets.len()`, and every target is below `rows()`. Kernels and
/// unchecked loops rely on that.
#[derive(Clone, Debug)]
pub(crate) struct Csr {
    pub offsets: Vec<u32>,
    pub targets: Vec<u32>,
    pub weights: Option<Vec<f64>>,
    pub resident: Resident,
}

/// Cuts a slice into consecutive pieces of the given lengths.
pub(crate) fn split_mut<T>(
    mut rest: &mut [T],
    lengths: impl Iterator<Item = usize>,
) -> Vec<&mut [T]> {
    lengths.map(|len| rest.split_off_mut(..len.min(rest.len())).unwrap_or_default()).collect()
}

/// Replaces each count by the sum of those before it, and gives the sum of all.
pub(crate) fn counts_to_starts(counts: &mut [u32]) -> u32 {
    let mut total = 0;
    for cell in counts {
        let count = *cell;
        *cell = total;
        total += count;
    }
    total
}

/// Some rows, with their own part of the arc arrays.
pub(crate) struct Part<'a> {
    pub rows: Range<usize>,
    /// The offsets of these rows, and one more. They count from the start of the whole array.
    pub offsets: &'a [u32],
    pub targets: &'a mut [u32],
    /// Empty if there are none.
    pub weights: &'a mut [f64],
}

/// Rows, each with the rest of its arc.
type Batch<T> = [(u32, T)];

fn gatherers() -> usize {
    rayon::current_num_threads().min(MOST_GATHERERS)
}

/// Visits the arcs that lie in `rows`, with their rows counted from its start. Whether an arc is
/// among them cannot be predicted, so they are picked out without a branch.
#[inline(always)]
fn for_each_batch<T: Copy + Default>(
    arcs: impl Iterator<Item = (u32, T)>,
    rows: Range<usize>,
    visit: &mut dyn FnMut(&mut Batch<T>),
) {
    let (first, count) = (rows.start as u32, rows.len() as u32);
    let batch = &mut [(0, T::default()); BATCH];
    let len = arcs.fold(0, |len, (row, rest)| {
        let row = row.wrapping_sub(first);
        batch[len % BATCH] = (row, rest);
        let len = len + usize::from(row < count);
        if len < BATCH {
            return len;
        }
        visit(batch);
        0
    });
    visit(&mut batch[..len]);
}

/// Adds each arc to the degree of its row.
fn count_rows<I>(degrees: &mut [u32], arcs: impl Fn() -> I + Sync)
where
    I: Iterator<Item = (u32, u32, f64)>,
{
    let share = degrees.len().div_ceil(gatherers()).max(1);
    degrees.par_chunks_mut(share).enumerate().for_each(|(part, degrees)| {
        let rows = part * share..part * share + degrees.len();
        for_each_batch(arcs().map(|(row, ..)| (row, ())), rows, &mut |batch| {
            batch.iter().for_each(|&(row, ())| degrees[row as usize] += 1);
        });
    });
}

/// Replaces each row by the next free place in it, and starts fetching that place.
fn take_places<T>(batch: &mut Batch<T>, ends: &mut [u32], targets: &[u32]) {
    for (row, _) in batch {
        let place = ends[*row as usize];
        ends[*row as usize] += 1;
        *row = place;
        prefetch(targets, place as usize);
    }
}

impl Csr {
    /// Rows of the given lengths, whose arcs are still to be filled in.
    pub fn with_degrees(mut degrees: Vec<u32>, weighted: bool) -> Self {
        degrees.push(0);
        let total = counts_to_starts(&mut degrees);
        let weights = weighted.then(|| zeros(total as usize));
        Self {
            offsets: degrees,
            targets: zeros(total as usize),
            weights,
            resident: Resident::default(),
        }
    }

    /// Sorts `(row, target, weight)` triples into rows, keeping their order within each row.
    /// `degrees` has a zero for each row. Each thread owns a range of rows, so nothing is atomic.
    pub fn gather<I>(mut degrees: Vec<u32>, weighted: bool, arcs: impl Fn() -> I + Sync) -> Self
    where
        I: Iterator<Item = (u32, u32, f64)>,
    {
        count_rows(&mut degrees, &arcs);
        let mut csr = Self::with_degrees(degrees, weighted);
        csr.fill(arcs);
        csr
    }

    /// Puts the arcs into rows that have just the room for them.
    fn fill<I>(&mut self, arcs: impl Fn() -> I + Sync)
    where
        I: Iterator<Item = (u32, u32, f64)>,
    {
        self.parts_mut(gatherers()).for_each(|Part { rows, offsets, targets, weights }| {
            let mut ends: Vec<u32> = offsets[..rows.len()].iter().map(|o| o - offsets[0]).collect();
            if weights.is_empty() {
                let arcs = arcs().map(|(row, target, _)| (row, target));
                for_each_batch(arcs, rows, &mut |batch| {
                    take_places(batch, &mut ends, targets);
                    batch.iter().for_each(|&(place, target)| targets[place as usize] = target);
                });
            } else {
                let arcs = arcs().map(|(row, target, weight)| (row, (target, weight)));
                for_each_batch(arcs, rows, &mut |batch| {
                    take_places(batch, &mut ends, targets);
                    for &mut (place, arc) in batch {
                        (targets[place as usize], weights[place as usize]) = arc;
                    }
                });
            }
        });
    }

    pub fn transposed(&self) -> Self {
        let reversed = || self.arcs().map(|(from, to, weight)| (to, from, weight));
        Self::gather(zeros(self.rows()), self.weights.is_some(), reversed)
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.targets[self.span(row)]
    }

    #[inline]
    pub fn degree(&self, row: usize) -> u32 {
        self.offsets[row + 1] - self.offsets[row]
    }

    /// The length of each row.
    pub fn degrees(&self) -> Vec<u32> {
        collected(self.offsets.par_windows(2).with_min_len(LEAST_PART).map(|row| row[1] - row[0]))
    }

    #[inline]
    pub fn weight(&self, arc: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[arc])
    }

    /// Every `(from, to, weight)`, row by row.
    pub fn arcs(&self) -> impl Iterator<Item = (u32, u32, f64)> {
        (0..self.rows()).flat_map(move |row| {
            self.span(row).map(move |arc| (row as u32, self.targets[arc], self.weight(arc)))
        })
    }

    /// What a pass over it visits: its rows and its arcs.
    pub fn work(&self) -> usize {
        self.targets.len() + self.rows()
    }

    /// The first row with at least so much work before it, or else the end.
    pub fn first_row_after(&self, work: usize) -> usize {
        let (mut low, mut high) = (0, self.rows());
        while low < high {
            let row = low.midpoint(high);
            if self.offsets[row] as usize + row < work { low = row + 1 } else { high = row }
        }
        low
    }

    /// Up to `count` ranges that cover the rows, with about as much work in each.
    pub fn balanced_ranges(&self, count: usize) -> Vec<Range<usize>> {
        let share = self.work().div_ceil(count).max(LEAST_PART);
        let (mut ranges, mut start) = (Vec::new(), 0);
        while start < self.rows() {
            let end = self.first_row_after(self.offsets[start] as usize + start + share);
            ranges.push(start..end);
            start = end;
        }
        ranges
    }

    pub fn parts_mut(&mut self, count: usize) -> impl IndexedParallelIterator<Item = Part<'_>> {
        let (ranges, offsets) = (self.balanced_ranges(count), &self.offsets);
        let lengths =
            || ranges.iter().map(|rows| (offsets[rows.end] - offsets[rows.start]) as usize);
        let targets = split_mut(&mut self.targets, lengths());
        let weights = split_mut(self.weights.as_deref_mut().unwrap_or_default(), lengths());
        (ranges, targets, weights).into_par_iter().map(|(rows, targets, weights)| Part {
            offsets: &offsets[rows.start..=rows.end],
            rows,
            targets,
            weights,
        })
    }
}
