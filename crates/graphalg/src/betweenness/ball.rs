//! A batch of sources that lie close together, for a deep graph.
//!
//! They reach a vertex at several depths, but mostly along the same arcs. So a lane keeps its own
//! depth, and one visit serves them all: it takes each lane's depth and paths from the neighbours
//! as they stand. Where a neighbour turns out to have come too early, those lanes visit it again.
//! A lane's last visit to a vertex thus follows its last visit to every vertex before that on a
//! shortest path, and the pass back takes those visits in reverse.

use std::collections::VecDeque;
use std::hint::select_unpredictable;
use std::mem::take;

use ptx_launch::unstable::prefer_huge_pages;
use pulp::{Arch, Simd, WithSimd};

use super::Work;
use super::cpu::Batch;
use super::totals::{Totals, fixed};
use super::visits::{FEWEST_LANES, LANES, Lanes, MOST_PATHS, sum};
use super::wide::Wide;
use crate::NONE;
use crate::graph::Csr;
use crate::memory::{filled, zeros};

const ZEROS: Lanes = [0.0; LANES];
const ONES: Lanes = [1.0; LANES];
const UNREACHED: Lanes = [f64::INFINITY; LANES];
/// The visits in which the sources may find each other, before a batch must be worth going on.
const GRACE: usize = 1024;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row {
    depths: Lanes,
    /// Path counts, which the pass back replaces by shares.
    values: Lanes,
}

pub(super) struct Ball<'a> {
    work: &'a Work<'a>,
    incoming: &'a Csr,
    /// The vertices in the order of their first visits, and a spare slot.
    order: Vec<u32>,
    found: usize,
    /// Each vertex's place in that order. The rest goes by place, so both passes stream through it.
    places: Vec<u32>,
    /// Those that have had a visit.
    rows: Vec<Row>,
    /// The lanes that must visit again. In the pass back, those that are done.
    marks: Vec<u32>,
    again: VecDeque<u32>,
    /// A place, and the lanes that the visit was for.
    visits: Vec<(u32, u32)>,
}

impl<'a> Ball<'a> {
    pub fn bytes(work: &Work<'_>) -> usize {
        (size_of::<Row>() + 8 * LANES / FEWEST_LANES + 16) * work.graph.vertex_count()
    }

    pub fn new(work: &'a Work<'a>, incoming: &'a Csr) -> Self {
        let count = work.graph.vertex_count();
        let mut rows = Vec::with_capacity(count);
        prefer_huge_pages(&mut rows);
        Self {
            work,
            incoming,
            order: zeros(count + 1),
            found: 0,
            places: filled(count, || NONE),
            rows,
            marks: zeros(count),
            again: VecDeque::new(),
            visits: Vec::new(),
        }
    }

    /// Counts the paths, unless that takes too many visits or a count grows too large.
    #[inline(always)]
    fn go_out<S: Simd>(&mut self, wide: Wide<S>, sources: &[u32]) -> bool {
        for (lane, &source) in sources.iter().enumerate() {
            (self.order[lane], self.places[source as usize]) = (source, lane as u32);
        }
        self.found = sources.len();
        let (mut lanes_served, mut most_paths) = (0, ZEROS);
        loop {
            let again = self.again.pop_front();
            let place = again.map_or(self.rows.len(), |place| place as usize);
            if place == self.found {
                return sum(most_paths) < MOST_PATHS;
            }
            if again.is_none() {
                self.rows.push(Row { depths: UNREACHED, values: ZEROS });
            }
            let mut row = self.arrive(wide, place);
            if place < sources.len() {
                row.depths = wide.select(1 << place, ZEROS, row.depths);
                row.values = wide.select(1 << place, ONES, row.values);
            }
            self.rows[place] = row;
            most_paths = wide.max(most_paths, row.values);

            let lanes = match again {
                Some(_) => take(&mut self.marks[place]),
                None => wide.less(row.depths, UNREACHED),
            };
            lanes_served += again.map_or(lanes.count_ones() as usize, |_| 0);
            self.visits.push((place as u32, lanes));
            self.pass_on(wide, place, lanes);
            if self.visits.len() > GRACE + lanes_served / FEWEST_LANES {
                return false;
            }
        }
    }

    /// The place of a neighbour that has had a visit, or else `own`, which changes nothing.
    #[inline(always)]
    fn visited_or(&self, neighbour: u32, own: usize) -> usize {
        let neighbour = neighbour as usize;
        select_unpredictable(neighbour < self.rows.len(), neighbour, own)
    }

    /// The depths and paths at a place, from those of the vertices that have an arc to it.
    #[inline(always)]
    fn arrive<S: Simd>(&self, wide: Wide<S>, place: usize) -> Row {
        let (mut least, mut paths) = (UNREACHED, ZEROS);
        for &from in self.incoming.row(self.order[place] as usize) {
            let Row { depths, values } =
                self.rows[self.visited_or(self.places[from as usize], place)];
            let lower = wide.min(least, depths);
            paths =
                wide.add(wide.if_equal(least, lower, paths), wide.if_equal(depths, lower, values));
            least = lower;
        }
        Row { depths: wide.add(least, ONES), values: paths }
    }

    /// Finds the new neighbours, and calls back those that are deeper in some of the `lanes`.
    #[inline(always)]
    fn pass_on<S: Simd>(&mut self, wide: Wide<S>, place: usize, lanes: u32) {
        let targets = self.work.graph.outgoing.row(self.order[place] as usize);
        let (own, mut deepest, mut found) = (self.rows[place].depths, ZEROS, self.found);
        for &to in targets {
            // Whether it is new cannot be predicted, so it is written down, and kept by counting it.
            let known = self.places[to as usize];
            (self.order[found], self.places[to as usize]) = (to, known.min(found as u32));
            found += usize::from(known == NONE);
            deepest = wide.max(deepest, self.rows[self.visited_or(known, place)].depths);
        }
        self.found = found;
        if lanes & wide.less(own, deepest) == 0 {
            return;
        }
        for &to in targets {
            let next = self.visited_or(self.places[to as usize], place);
            let stale = lanes & wide.less(own, self.rows[next].depths);
            if (stale != 0) & (self.marks[next] == 0) {
                self.again.push_back(next as u32);
            }
            self.marks[next] |= stale;
        }
    }

    #[inline(always)]
    fn go_back<S: Simd>(&mut self, wide: Wide<S>, totals: &mut Totals) {
        let (csr, options) = (&self.work.graph.outgoing, self.work.options);
        let (rows, places) = (&mut self.rows[..], &self.places[..]);
        for &(place, lanes) in self.visits.iter().rev() {
            let place = place as usize;
            let lanes = lanes & !self.marks[place];
            if lanes == 0 {
                continue;
            }
            self.marks[place] |= lanes;
            let (vertex, Row { depths, values }) = (self.order[place] as usize, rows[place]);
            let (onward, paths) = (wide.add(depths, ONES), wide.select(lanes, values, ZEROS));
            let mut shares = ZEROS;
            for (arc, &to) in csr.span(vertex).zip(csr.row(vertex)) {
                let next = &rows[places[to as usize] as usize];
                let share = wide.if_equal(next.depths, onward, next.values);
                shares = wide.add(shares, share);
                if options.edges {
                    totals.arcs[arc] += fixed(sum(wide.mul(paths, share)));
                }
            }
            let dependencies = wide.mul(paths, shares);
            let share = wide.div(wide.add(ONES, dependencies), values);
            rows[place].values = wide.select(lanes, share, values);
            // Where it is not the source, a lane's credit is its dependency and a constant.
            let own_lane = if place < LANES { lanes & !wide.less(ZEROS, depths) } else { 0 };
            let mut credit = sum(wide.select(own_lane, ZEROS, dependencies))
                + options.credit(0.0, false) * f64::from((lanes & !own_lane).count_ones());
            if own_lane != 0 {
                credit += options.credit(sum(wide.select(own_lane, dependencies, ZEROS)), true);
            }
            totals.vertices[vertex] += fixed(credit);
        }
    }
}

/// A closure of this size is not inlined, and so would miss the wide vectors.
struct Passes<'b, 'a> {
    ball: &'b mut Ball<'a>,
    sources: &'b [u32],
    totals: &'b mut Totals,
}

impl WithSimd for Passes<'_, '_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let is_counted = self.ball.go_out(Wide(simd), self.sources);
        if is_counted {
            self.ball.go_back(Wide(simd), self.totals);
        }
        is_counted
    }
}

impl Batch for Ball<'_> {
    fn add(&mut self, sources: &[u32], totals: &mut Totals) -> bool {
        let is_counted = Arch::new().dispatch(Passes { ball: self, sources, totals });
        self.order[..self.found].iter().for_each(|&vertex| self.places[vertex as usize] = NONE);
        self.marks[..self.rows.len()].fill(0);
        self.rows.clear();
        self.again.clear();
        self.visits.clear();
        is_counted
    }
}
