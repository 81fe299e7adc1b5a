//! A copy of a matrix's rows on the host, renumbered by falling length.
//!
//! On a skewed graph, most arcs lead from the 65,536 busiest vertices into long rows. The CPU sums
//! those in a pass of their own. Their sources take 16 bits each, and the values that they read stay
//! in a core's own cache, because no other value comes between to push them out.
//!
//! Rows are not sorted: that takes four times as long as copying them, and makes no pull faster.

use std::ops::Range;

use ptx_launch::unstable::parallel::*;

use super::Weigher;
use crate::graph::{Csr, Part, Renumbering, split_mut};
use crate::memory::{prefetch, zeros};

pub(super) const HUBS: usize = 1 << u16::BITS;
/// A shorter row gains less than a second visit costs.
const LONG_ROW: u32 = 32;
/// How many rows ahead an old row is fetched. Its offset is fetched from twice as far.
const PREFETCH_ROWS: usize = 8;

pub(super) struct Renumbered {
    pub numbers: Renumbering,
    pub rows: Csr,
    pub hubs: HubArcs,
}

/// Where the two parts of a long row lie.
#[derive(Clone, Default)]
pub(crate) struct LongRow {
    from_hubs: Range<u32>,
    rest: Range<u32>,
}

impl LongRow {
    /// Among [`HubArcs::sources`].
    #[inline]
    pub fn hub_arcs(&self) -> Range<usize> {
        self.from_hubs.start as usize..self.from_hubs.end as usize
    }

    /// Among the layout's sources.
    #[inline]
    pub fn other_arcs(&self) -> Range<usize> {
        self.rest.start as usize..self.rest.end as usize
    }
}

/// The arcs from hubs into the long rows, which come first.
pub(crate) struct HubArcs {
    pub rows: Vec<LongRow>,
    /// Each is a vertex, even between the rows.
    pub sources: Vec<u16>,
}

impl HubArcs {
    pub(super) const NONE: Self = Self { rows: Vec::new(), sources: Vec::new() };
}

impl Renumbered {
    /// Each thread packs both parts of its long rows at the start of room for all their arcs. That
    /// needs no count beforehand, and the pages that are left over are never touched.
    pub fn new(old: &Csr, weigher: Option<&Weigher>) -> Self {
        let degrees = old.degrees();
        let numbers = Renumbering::falling(&degrees);
        let mut rows = Csr::with_degrees(numbers.arrange(&degrees), weigher.is_some());
        let is_long = |&vertex: &u32| weigher.is_none() && degrees[vertex as usize] >= LONG_ROW;
        let long = numbers.order.partition_point(is_long);
        let mut hubs = HubArcs {
            rows: vec![LongRow::default(); long],
            sources: zeros(rows.offsets[long] as usize),
        };

        let count = 2 * rayon::current_num_threads();
        let ranges = rows.balanced_ranges(count);
        let arcs = |of: &Range<usize>| (rows.offsets[of.end] - rows.offsets[of.start]) as usize;
        let long_rows = split_mut(&mut hubs.rows, ranges.iter().map(Range::len));
        let hub_sources = split_mut(&mut hubs.sources, ranges.iter().map(arcs));
        let copying = Copying { old, numbers: &numbers, weigher };
        (rows.parts_mut(count).zip(long_rows).zip(hub_sources))
            .with_max_len(1)
            .for_each(|((part, long_rows), hubs)| copying.fill(part, long_rows, hubs));
        Self { numbers, rows, hubs }
    }
}

struct Copying<'a> {
    old: &'a Csr,
    numbers: &'a Renumbering,
    weigher: Option<&'a Weigher<'a>>,
}

impl Copying<'_> {
    /// The sources of the row at this place, renumbered.
    #[inline]
    fn row(&self, place: usize) -> impl Iterator<Item = u32> {
        let (old, order, places) = (self.old, &self.numbers.order, &self.numbers.places[..]);
        if let Some(&later) = order.get(place + 2 * PREFETCH_ROWS) {
            prefetch(&old.offsets, later as usize);
            prefetch(&old.targets, old.offsets[order[place + PREFETCH_ROWS] as usize] as usize);
        }
        old.row(order[place] as usize).iter().map(move |&from| places[from as usize])
    }

    fn fill(&self, part: Part, long_rows: &mut [LongRow], hub_sources: &mut [u16]) {
        let (base, mut hub_end, mut rest_end) = (part.offsets[0], 0, 0);
        for (place, row) in part.rows.clone().zip(&mut *long_rows) {
            let (hub_start, rest_start) = (hub_end, rest_end);
            for from in self.row(place) {
                // Which part an arc is in cannot be predicted, so it is written to both.
                (hub_sources[hub_end], part.targets[rest_end]) = (from as u16, from);
                let is_hub = (from as usize) < HUBS;
                hub_end += usize::from(is_hub);
                rest_end += usize::from(!is_hub);
            }
            row.from_hubs = base + hub_start as u32..base + hub_end as u32;
            row.rest = base + rest_start as u32..base + rest_end as u32;
        }
        for (place, bounds) in part.rows.zip(part.offsets.windows(2)).skip(long_rows.len()) {
            let span = (bounds[0] - base) as usize..(bounds[1] - base) as usize;
            let sources = part.targets[span.clone()].iter_mut();
            sources.zip(self.row(place)).for_each(|(source, from)| *source = from);
            if let Some(weigher) = self.weigher {
                weigher(self.numbers.order[place] as usize, &mut part.weights[span]);
            }
        }
    }
}
