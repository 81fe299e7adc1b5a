//! Turns of moves, and of refinement, on the CPU.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use super::tally::Tally;
use super::{AHEAD, LEAST_SHARED, share};
use crate::leiden::level::Level;
use crate::leiden::steps::SLACK_SHARE;
use crate::leiden::turns::{TURNS, Turn};
use crate::memory::{filled, prefetch, zeros};

/// So that threads end a turn together, although rows take unequal times.
const BATCHES_PER_THREAD: usize = 8;
/// Up to this many vertices, all their labels and sums fit in a core's cache.
const CACHED_VERTICES: usize = 1 << 14;
/// The neighbours whose labels are fetched ahead. That saves two fifths of the time on a 500×500 grid.
const SHORT_ROW: usize = 8;

/// A vertex and the label that it wants.
type Wish = (u32, u32);

/// What a round is for.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    /// Without `waking`, every vertex is due again in the next round.
    Move { waking: bool },
    /// Splitting these communities.
    Refine(&'a [u32]),
}

pub(super) struct Moves<'a> {
    level: Level<'a>,
    /// The resolution over the total strength.
    chance: f64,
    pub labels: Vec<u32>,
    /// The strength of each label.
    totals: Vec<u64>,
    /// For whole groups. Where there is no vertex, or one without edges, it stays above 0.
    slack: Vec<AtomicI64>,
}

/// Weights are below 2⁶³, and a signed conversion is one instruction.
#[inline(always)]
fn float(weight: u64) -> f64 {
    weight as i64 as f64
}

impl<'a> Moves<'a> {
    pub fn new(level: Level<'a>, chance: f64, start: Option<Vec<u32>>) -> Self {
        let n = level.vertices();
        let (labels, mut totals) = (start.unwrap_or_else(|| (0..n as u32).collect()), zeros(2 * n));
        assert_eq!(labels.len(), n, "each vertex needs a label");
        for (&label, strength) in labels.iter().zip(level.strengths) {
            totals[label as usize] += strength;
        }
        let is_idle = |vertex| vertex >= n as u32 || level.degree(vertex) == 0;
        let padded = 0..(n as u32).next_multiple_of(TURNS);
        let mut slack = filled(padded.len(), AtomicI64::default);
        padded.zip(&mut slack).for_each(|(at, slack)| *slack.get_mut() = is_idle(at).into());
        Self { level, chance, labels, totals, slack }
    }

    /// Only threads that are `SHARING` a turn pay for an atomic addition.
    #[inline(always)]
    fn add_slack<const SHARING: bool>(&self, vertex: u32, amount: i64) {
        let slack = &self.slack[vertex as usize];
        if !SHARING {
            slack.store(slack.load(Relaxed) + amount, Relaxed);
        } else if amount != 0 {
            slack.fetch_add(amount, Relaxed);
        }
    }

    /// The label that `vertex` would rather have. The tally must have room for every total.
    #[inline(always)]
    fn choose<const SHARING: bool>(
        &self,
        tally: &mut Tally,
        vertex: u32,
        goal: Goal<'_>,
    ) -> Option<Wish> {
        let Self { level, labels, totals, .. } = self;
        let (own, strength) = (labels[vertex as usize], level.strengths[vertex as usize]);
        let pull = float(strength) * self.chance;
        let gain = |weight, total| float(weight) - pull * float(total);
        let offer = |label: u32, weight| gain(weight, totals[label as usize]);
        // SAFETY: it is called with a level's targets, which are vertices.
        let label_of = |next: usize| unsafe { *labels.get_unchecked(next) };
        match goal {
            Goal::Refine(bounds) => {
                let bound = bounds[vertex as usize];
                let within =
                    |next| select_unpredictable(bounds[next] == bound, label_of(next), own);
                // SAFETY: every label has a total.
                unsafe { tally.add(level, vertex, own, within) };
                let (wish, best) = tally.best(offer);
                (best > 0.0).then(|| {
                    self.add_slack::<SHARING>(wish, 1);
                    (vertex, wish)
                })
            }
            Goal::Move { waking } => {
                // SAFETY: the same.
                let inside = unsafe { tally.add(level, vertex, own, label_of) };
                let staying = gain(inside, totals[own as usize] - strength);
                let ((rival, best), spare) = (tally.best(offer), labels.len() as u32 + vertex);
                let alone = staying < 0.0 && best < 0.0 && totals[spare as usize] == 0;
                let (wish, gain) = if alone { (spare, 0.0) } else { (rival, best) };
                if waking && gain > staying {
                    level.for_each_arc(vertex, |next, weight| {
                        let differs = label_of(next as usize) != wish;
                        self.add_slack::<SHARING>(next, -(weight as i64) * i64::from(differs));
                    });
                } else if waking {
                    let lead = (staying - best.max(0.0)) * SLACK_SHARE;
                    self.add_slack::<SHARING>(vertex, lead as u64 as i64 + 1);
                }
                (gain > staying).then_some((vertex, wish))
            }
        }
    }

    /// Starts fetching what `vertex` needs to know of its neighbours' labels. A long row's misses
    /// overlap by themselves.
    #[inline(always)]
    fn prefetch_labels(&self, tally: &Tally, vertex: u32) {
        let row = &self.level.targets[self.level.span(vertex)];
        for &next in row.iter().take(SHORT_ROW) {
            let label = self.labels[next as usize];
            prefetch(&self.totals, label as usize);
            tally.prefetch(label);
        }
    }

    fn wishes<const SHARING: bool>(
        &self,
        tally: &mut Tally,
        due: &[u32],
        goal: Goal<'_>,
    ) -> Vec<Wish> {
        let (level, mut wishes) = (&self.level, Vec::with_capacity(due.len()));
        let is_large = level.vertices() > CACHED_VERTICES;
        for (i, &vertex) in due.iter().enumerate() {
            if let Some(&later) = due.get(i + 2 * AHEAD) {
                level.prefetch_row(later);
                if is_large {
                    let last = due[(due.len() - 1).min(i + 3 * AHEAD)];
                    prefetch(level.starts, last as usize);
                    prefetch(level.ends, last as usize);
                    prefetch(level.strengths, later as usize);
                    prefetch(&self.labels, later as usize);
                    prefetch(&self.slack, later as usize);
                    self.prefetch_labels(tally, due[i + AHEAD]);
                }
            }
            wishes.extend(self.choose::<SHARING>(tally, vertex, goal));
        }
        wishes
    }

    #[inline]
    fn grant(&mut self, (vertex, wish): Wish) {
        let strength = self.level.strengths[vertex as usize];
        let label = &mut self.labels[vertex as usize];
        self.totals[*label as usize] -= strength;
        self.totals[wish as usize] += strength;
        *label = wish;
    }

    /// The group's vertex in this turn, if it is due. Its slack starts afresh.
    #[inline]
    fn take_due(&self, turn: Turn, group: u32) -> Option<u32> {
        let vertex = turn.vertex(group);
        let slack = &self.slack[vertex as usize];
        (slack.load(Relaxed) <= 0).then(|| {
            slack.store(0, Relaxed);
            vertex
        })
    }

    /// The same for several groups, without a branch to mispredict.
    fn take_all_due(&self, turn: Turn, groups: Range<u32>) -> Vec<u32> {
        let (mut due, mut len) = (vec![0; groups.len()], 0);
        for vertex in groups.map(|group| turn.vertex(group)) {
            due[len] = vertex;
            len += usize::from(self.slack[vertex as usize].load(Relaxed) <= 0);
        }
        due.truncate(len);
        due.iter().for_each(|&vertex| self.slack[vertex as usize].store(0, Relaxed));
        due
    }

    fn groups(&self) -> u32 {
        (self.labels.len() as u32).div_ceil(TURNS)
    }

    /// A turn in which each vertex moves before the next chooses. It says whether any moved.
    pub fn one_by_one(&mut self, tally: &mut Tally, turn: Turn, goal: Goal<'_>) -> bool {
        let mut moved = false;
        for group in 0..self.groups() {
            let due = self.take_due(turn, group);
            if let Some(wish) = due.and_then(|vertex| self.choose::<false>(tally, vertex, goal)) {
                self.grant(wish);
                moved = true;
            }
        }
        moved
    }

    /// A turn in which all choose before any moves. It says whether any wanted to.
    pub fn together(&mut self, tallies: &mut [Tally], turn: Turn, goal: Goal<'_>) -> bool {
        let groups = self.groups();
        let due = if tallies.len() > 1 && groups as usize > LEAST_SHARED {
            let len = groups.div_ceil(tallies.len() as u32);
            let parts = (0..groups).step_by(len as usize).map(|at| at..groups.min(at + len));
            share(tallies, parts, |_, part| self.take_all_due(turn, part)).concat()
        } else {
            self.take_all_due(turn, 0..groups)
        };
        let mut work = due.iter().scan(0, |work, &vertex| {
            *work += 1 + self.level.degree(vertex);
            Some(*work)
        });
        let wishes = if tallies.len() > 1 && work.any(|work| work > LEAST_SHARED) {
            let batches = due.chunks(due.len().div_ceil(BATCHES_PER_THREAD * tallies.len()));
            share(tallies, batches, |tally, batch| self.wishes::<true>(tally, batch, goal)).concat()
        } else {
            self.wishes::<false>(&mut tallies[0], &due, goal)
        };
        for &(vertex, wish) in &wishes {
            if matches!(goal, Goal::Move { .. }) || founder_stays(&wishes, turn, (vertex, wish)) {
                self.grant((vertex, wish));
            }
        }
        !wishes.is_empty()
    }
}

/// Whether the founder of the part that a vertex wants is still there after a turn's `wishes`, which
/// are in the order of their vertices.
fn founder_stays(wishes: &[Wish], turn: Turn, (vertex, founder): Wish) -> bool {
    if turn.vertex(founder / TURNS) != founder {
        return true;
    }
    let position = wishes.binary_search_by_key(&founder, |wish| wish.0).ok();
    position.is_none_or(|at| wishes[at].1 == vertex && founder < vertex)
}
