//! Similarity on the CPU. Each thread has scratch arrays as long as the graph, and clears only what
//! it has touched.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ptx_launch::unstable::parallel::*;

use super::worth::Scoring;
use crate::best::{Best, Scored};
use crate::error::Result;
use crate::memory::{check_room, prefetch, zeros};

/// The pairs that a thread takes at a time.
const TASK_PAIRS: usize = 512;
/// A binary search costs about as much as marking this many neighbours.
const MARKS_PER_SEARCH: usize = 16;
/// How many rows ahead one is fetched.
const PREFETCH_ROWS: usize = 4;

/// The arcs to look at between reports: a fraction of a second's worth.
pub(super) fn batch_work() -> u64 {
    (rayon::current_num_threads().min(64) as u64) << 26
}

/// Scratch space that outlives a parallel loop.
struct Scratches<S>(Vec<Mutex<S>>);

impl<S> Scratches<S> {
    fn new(count: usize, bytes_each: usize, make: impl Fn() -> S) -> Result<Self> {
        check_room::<u8>(count.saturating_mul(bytes_each), "the threads' scratch space")?;
        Ok(Self((0..count).map(|_| Mutex::new(make())).collect()))
    }

    /// The thread's own if there is one for every thread, and otherwise any that is free.
    fn take(&self) -> MutexGuard<'_, S> {
        let own = rayon::current_thread_index().unwrap_or(0) % self.0.len();
        let free = self.0[own..].iter().chain(&self.0[..own]).find_map(|one| one.try_lock().ok());
        free.unwrap_or_else(|| self.0[own].lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[derive(Clone, Copy)]
struct Pair {
    short: u32,
    long: u32,
    position: u32,
}

pub(super) struct PairScorer<'a> {
    scoring: &'a Scoring<'a>,
    /// A bit for each vertex.
    marks: Scratches<Vec<u64>>,
}

impl<'a> PairScorer<'a> {
    pub fn new(scoring: &'a Scoring<'a>) -> Result<Self> {
        let words = scoring.rows.rows().div_ceil(64);
        let marks = Scratches::new(rayon::current_num_threads(), 8 * words, || zeros(words))?;
        Ok(Self { scoring, marks })
    }

    /// Pairs with the same longer row are brought together, so that it is marked once for them all.
    pub fn scores(&self, pairs: &[(u32, u32)]) -> Vec<f64> {
        let pair = |(position, &pair)| {
            let (short, long) = self.scoring.shorter_first(pair);
            Pair { short, long, position: position as u32 }
        };
        let mut sorted: Vec<Pair> = pairs.par_iter().enumerate().map(pair).collect();
        sorted.par_sort_unstable_by_key(|pair| pair.long);
        let mut found = zeros(pairs.len());
        let tasks = sorted.par_chunks(TASK_PAIRS).zip(found.par_chunks_mut(TASK_PAIRS));
        tasks.with_max_len(4).for_each(|(pairs, scores)| self.score_sorted(pairs, scores));
        let mut scores = zeros(pairs.len());
        sorted.iter().zip(found).for_each(|(pair, score)| scores[pair.position as usize] = score);
        scores
    }

    fn score_sorted(&self, pairs: &[Pair], scores: &mut [f64]) {
        let (rows, marks, mut done) = (self.scoring.rows, &mut self.marks.take()[..], 0);
        for group in pairs.chunk_by(|a, b| a.long == b.long) {
            let long = rows.row(group[0].long as usize);
            let lookups: usize = group.iter().map(|pair| rows.row(pair.short as usize).len()).sum();
            let marked = if long.len() <= lookups * MARKS_PER_SEARCH { long } else { &[] };
            marked.iter().for_each(|&vertex| marks[vertex as usize / 64] |= 1 << (vertex % 64));
            for &pair in group {
                if let Some(later) = pairs.get(done + PREFETCH_ROWS) {
                    prefetch(&rows.targets, rows.span(later.short as usize).start);
                }
                scores[done] = match marked {
                    [] => self.score(pair, |vertex| long.binary_search(&vertex).is_ok().into()),
                    _ => {
                        self.score(pair, |vertex| marks[vertex as usize / 64] >> (vertex % 64) & 1)
                    }
                };
                done += 1;
            }
            marked.iter().for_each(|&vertex| marks[vertex as usize / 64] = 0);
        }
    }

    /// `in_long` gives 1 or 0. Which cannot be predicted, so nothing branches on it.
    #[inline]
    fn score(&self, Pair { short, long, .. }: Pair, in_long: impl Fn(u32) -> u64) -> f64 {
        let (scoring, row) = (self.scoring, self.scoring.rows.row(short as usize));
        let mut sum: u64 = match scoring.rarities {
            Some(rarities) => worth_of_hits(row, &rarities.worths, &in_long),
            None => row.iter().map(|&vertex| in_long(vertex)).sum(),
        };
        for &member in &[short, long][usize::from(short == long)..] {
            if in_long(member) == 1 && row.binary_search(&member).is_ok() {
                sum = sum - scoring.worth(member) + scoring.worth_of_member();
            }
        }
        scoring.score((short, long), sum)
    }
}

/// A miss reads vertex 0's worth, which is always in the cache, and is taken off in the end. Masking
/// the worth instead would compile to a branch.
#[inline]
fn worth_of_hits(row: &[u32], worths: &[u64], is_hit: impl Fn(u32) -> u64) -> u64 {
    let (mut sum, mut misses) = (0, row.len() as u64);
    for &vertex in row {
        let hit = is_hit(vertex);
        sum += worths[vertex as usize * hit as usize];
        misses -= hit;
    }
    sum - misses * worths[0]
}

struct Tally {
    /// For each vertex; zeros between sources.
    sums: Vec<u64>,
    /// Room for each vertex with a sum, and one more.
    ends: Vec<u32>,
}

pub(super) struct SourceScorer<'a> {
    scoring: &'a Scoring<'a>,
    tallies: Scratches<Tally>,
}

impl<'a> SourceScorer<'a> {
    pub fn new(scoring: &'a Scoring<'a>, sources: usize) -> Result<Self> {
        let count = scoring.rows.rows();
        let tally = || Tally { sums: zeros(count), ends: zeros(count + 1) };
        let tallies = Scratches::new(rayon::current_num_threads().min(sources), 12 * count, tally)?;
        Ok(Self { scoring, tallies })
    }

    pub fn most_similar(&self, sources: &[u32], top: usize) -> Vec<Vec<Scored>> {
        let best = |&source: &u32| self.best_for(source, top, &mut self.tallies.take());
        sources.par_iter().with_max_len(16).map(best).collect()
    }

    fn best_for(&self, source: u32, top: usize, tally: &mut Tally) -> Vec<Scored> {
        let (scoring, rows) = (self.scoring, self.scoring.rows);
        let (sums, ends, mut len) = (&mut tally.sums[..], &mut tally.ends[..], 0);
        let neighbours = rows.row(source as usize);
        for (i, &middle) in neighbours.iter().enumerate() {
            if let Some(&later) = neighbours.get(i + PREFETCH_ROWS) {
                prefetch(&rows.targets, rows.span(later as usize).start);
            }
            let worth = scoring.worth(middle);
            for &end in rows.row(middle as usize) {
                let sum = &mut sums[end as usize];
                // Every end is written down, but only a new one is kept.
                ends[len] = end;
                len += usize::from(*sum == 0);
                *sum += worth;
            }
        }
        neighbours.iter().chain([&source]).for_each(|&near| sums[near as usize] = 0);

        let mut best = Best::new(top);
        for &end in &ends[..len] {
            let sum = std::mem::take(&mut sums[end as usize]);
            if sum > 0 {
                best.offer(end, scoring.score((source, end), sum));
            }
        }
        best.sorted()
    }
}
