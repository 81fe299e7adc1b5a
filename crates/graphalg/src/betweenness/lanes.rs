//! A batch of sources at once, with a SIMD lane for each.
//!
//! A narrow frontier pushes its counts. All other levels pull, by adding up whole rows of a table
//! with no test for each arc. That works because a
//! level is *published* to the table only once it is complete. Going out, the published neighbours
//! of a vertex that is new can only be one level nearer. Going back, they are one level further.

use std::ops::Range;

use pulp::Arch;

use super::Work;
use super::cpu::Batch;
use super::totals::{Totals, fixed};
use super::visits::{
    Disjoint, FEWEST_LANES, LANES, Lanes, MOST_PATHS, Table, Visit, for_each_visit, per_lane,
    select, sum, sum_rows,
};
use crate::graph::Csr;
use crate::memory::zeros;

/// A frontier that has one in this many of all arcs leads nearly everywhere.
const DENSE_SHARE: usize = 8;
/// From this depth on, a batch checks that it is worth going on. No count can overflow before.
const DEEP: usize = 12;

pub(super) struct Levels<'a> {
    work: &'a Work<'a>,
    incoming: &'a Csr,
    /// Whether there are idle threads to share a level with.
    has_helpers: bool,
    /// Path counts, which the pass back replaces by shares.
    own: Table,
    /// Those of the levels that this pass has finished, and otherwise zeros.
    published: Table,
    /// The lanes that have reached each vertex.
    seen: Vec<u32>,
    /// Those that a push has just brought to it.
    news: Vec<u32>,
    reached: Vec<u32>,
    visits: Vec<Visit>,
    levels: Vec<Range<usize>>,
}

impl<'a> Levels<'a> {
    pub fn bytes(work: &Work<'_>) -> usize {
        (2 * size_of::<Lanes>() + LANES * size_of::<Visit>() + 32) * work.graph.vertex_count()
    }

    pub fn new(work: &'a Work<'a>, incoming: &'a Csr, has_helpers: bool) -> Self {
        let count = work.graph.vertex_count();
        Self {
            work,
            incoming,
            has_helpers,
            own: Table::new(count),
            published: Table::new(count),
            seen: zeros(count),
            news: zeros(count),
            reached: Vec::new(),
            visits: Vec::new(),
            levels: Vec::new(),
        }
    }

    fn go_out(&mut self, sources: &[u32]) -> bool {
        for (lane, &vertex) in sources.iter().enumerate() {
            self.visits.push(Visit { vertex, lanes: 1 << lane });
            self.own.rows()[vertex as usize][lane] = 1.0;
        }
        let (mut level, mut lanes_visited) = (0..sources.len(), 0);
        while !level.is_empty() {
            self.publish(level.clone());
            self.levels.push(level.clone());
            for &Visit { vertex, lanes } in &self.visits[level.clone()] {
                let seen = &mut self.seen[vertex as usize];
                self.reached.extend((*seen == 0).then_some(vertex));
                *seen |= lanes;
                lanes_visited += lanes.count_ones() as usize;
            }
            if self.levels.len() > DEEP
                && (lanes_visited < FEWEST_LANES * level.end || self.may_overflow(level.clone()))
            {
                return false;
            }
            self.advance(level.clone());
            level = level.end..self.visits.len();
        }
        true
    }

    fn may_overflow(&mut self, level: Range<usize>) -> bool {
        let rows = self.published.rows();
        self.visits[level].iter().any(|visit| sum(rows[visit.vertex as usize]) > MOST_PATHS)
    }

    /// Lists the level after `frontier`, and counts its paths.
    fn advance(&mut self, frontier: Range<usize>) {
        let csr = &self.work.graph.outgoing;
        let (mut arcs, mut active) = (0, 0);
        for visit in &self.visits[frontier.clone()] {
            arcs += csr.degree(visit.vertex as usize) as usize;
            active |= visit.lanes;
        }
        if arcs > csr.work() / DENSE_SHARE {
            self.pull_paths(active);
        } else {
            Arch::new().dispatch(
                #[inline(always)]
                || self.push_paths(frontier),
            );
        }
    }

    #[inline(always)]
    fn push_paths(&mut self, frontier: Range<usize>) {
        let (csr, own) = (&self.work.graph.outgoing, self.own.rows());
        for index in frontier.clone() {
            let Visit { vertex: from, lanes } = self.visits[index];
            let paths = own[from as usize];
            for &vertex in csr.row(from as usize) {
                let unseen = lanes & !self.seen[vertex as usize];
                if unseen == 0 {
                    continue;
                }
                let (news, row) = (&mut self.news[vertex as usize], &mut own[vertex as usize]);
                if *news == 0 {
                    self.visits.push(Visit { vertex, lanes: 0 });
                }
                // What a lane holds before its first arrival is left from an earlier batch.
                let kept = select(unseen & !*news, [0.0; LANES], *row);
                let arriving = select(unseen, paths, [0.0; LANES]);
                *row = per_lane(|lane| kept[lane] + arriving[lane]);
                *news |= unseen;
            }
        }
        for visit in &mut self.visits[frontier.end..] {
            visit.lanes = std::mem::take(&mut self.news[visit.vertex as usize]);
        }
    }

    /// Tries every vertex that one of the `active` lanes has yet to reach.
    fn pull_paths(&mut self, active: u32) {
        let (csr, seen, published) = (self.incoming, &self.seen, &*self.published.rows());
        let first = self.visits.len();
        let open = (0..csr.rows()).filter(|&v| active & !seen[v] != 0 && csr.degree(v) > 0);
        self.visits.extend(open.map(|vertex| Visit { vertex: vertex as u32, lanes: 0 }));
        // SAFETY: a visit touches only its own vertex, which a level lists once.
        let own = unsafe { Disjoint::new(self.own.rows()) };
        for_each_visit(
            &mut self.visits[first..],
            self.has_helpers.then_some(csr),
            #[inline(always)]
            |visit| {
                let vertex = visit.vertex as usize;
                let paths = sum_rows(published, csr, vertex);
                let bit = |lane: usize| u32::from(paths[lane] > 0.0) << lane;
                visit.lanes = (0..LANES).fold(0, |bits, lane| bits | bit(lane)) & !seen[vertex];
                own.set(vertex, select(visit.lanes, paths, own.get(vertex)));
            },
        );
        self.visits.extract_if(first.., |visit| visit.lanes == 0).for_each(drop);
    }

    fn pull_shares(&mut self, level: Range<usize>, totals: &mut Totals) {
        let (csr, options) = (&self.work.graph.outgoing, self.work.options);
        let (published, are_sources) = (&*self.published.rows(), level.start == 0);
        // SAFETY: a visit touches only its own vertex and that vertex's arcs, and a level lists
        // each vertex once.
        let (own, vertex_totals, arc_totals) = unsafe {
            let Totals { vertices, arcs } = totals;
            (Disjoint::new(self.own.rows()), Disjoint::new(vertices), Disjoint::new(arcs))
        };
        for_each_visit(
            &mut self.visits[level],
            self.has_helpers.then_some(csr),
            #[inline(always)]
            |&mut Visit { vertex, lanes }| {
                let vertex = vertex as usize;
                let (shares, before) = (sum_rows(published, csr, vertex), own.get(vertex));
                let paths = select(lanes, before, [0.0; LANES]);
                let dependencies: Lanes = per_lane(|lane| paths[lane] * shares[lane]);
                let share = per_lane(|lane| (1.0 + dependencies[lane]) / paths[lane]);
                own.set(vertex, select(lanes, share, before));
                let credits = per_lane(|lane| options.credit(dependencies[lane], are_sources));
                let credit = sum(select(lanes, credits, [0.0; LANES]));
                vertex_totals.set(vertex, vertex_totals.get(vertex) + fixed(credit));
                if options.edges {
                    for arc in csr.span(vertex) {
                        let share = &published[csr.targets[arc] as usize];
                        let dependency = sum(per_lane(|lane| paths[lane] * share[lane]));
                        arc_totals.set(arc, arc_totals.get(arc) + fixed(dependency));
                    }
                }
            },
        );
    }

    fn publish(&mut self, level: Range<usize>) {
        let own = &*self.own.rows();
        // SAFETY: a visit touches only its own vertex, which a level lists once.
        let published = unsafe { Disjoint::new(self.published.rows()) };
        for_each_visit(
            &mut self.visits[level],
            self.has_helpers.then_some(self.incoming),
            #[inline(always)]
            |&mut Visit { vertex, lanes }| {
                let vertex = vertex as usize;
                published.set(vertex, select(lanes, own[vertex], published.get(vertex)));
            },
        );
    }

    fn unpublish(&mut self) {
        let rows = self.published.rows();
        self.reached.iter().for_each(|&vertex| rows[vertex as usize] = [0.0; LANES]);
    }
}

impl Batch for Levels<'_> {
    fn add(&mut self, sources: &[u32], totals: &mut Totals) -> bool {
        let is_counted = self.go_out(sources);
        self.unpublish();
        if is_counted {
            while let Some(level) = self.levels.pop() {
                self.pull_shares(level.clone(), totals);
                self.publish(level);
            }
            self.unpublish();
        }
        self.reached.drain(..).for_each(|vertex| self.seen[vertex as usize] = 0);
        self.visits.clear();
        self.levels.clear();
        is_counted
    }
}
