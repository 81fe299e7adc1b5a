//! Betweenness on the CPU. Workers take batches of sources, [by levels](super::lanes) or [in
//! balls](super::ball), and then singly the sources that suited neither. Each worker has its own
//! tables and totals.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use ptx_launch::unstable::parallel::*;

use super::Work;
use super::ball::Ball;
use super::lanes::Levels;
use super::lengths::Lengths;
use super::single::Search;
use super::sources::search_order;
use super::totals::Totals;
use super::visits::{FEWEST_LANES, LANES};
use crate::balls::{all_in_balls, has_no_hubs};
use crate::batches::claim;
use crate::error::Result;
use crate::memory::check_room;

/// Past this much memory in all, threads share a batch instead of having one each.
const BATCH_BYTES: usize = 1 << 29;
/// Workers take batches in runs. Their length cannot depend on the threads, since it decides which
/// sources are taken singly, and so the rounding.
const LONGEST_RUN: usize = 8;
const FEWEST_RUNS: usize = 64;
/// Fewer sources are likely a sample, and far apart.
const FEWEST_FOR_BALLS: usize = 4 * LANES;

pub(super) fn weighted(work: &Work<'_>, lengths: Lengths<'_>) -> Result<Totals> {
    Crew::new(work).singly(work.sources, Some(lengths))
}

pub(super) fn unweighted(work: &Work<'_>) -> Result<Totals> {
    let crew = Crew::new(work);
    // A ball's visit reads all of a vertex's arcs, however few of them its sources come by.
    let suits_balls = work.sources.len() >= FEWEST_FOR_BALLS
        && has_no_hubs(&work.graph.outgoing)
        && has_no_hubs(work.graph.incoming());
    let ways = [Crew::by_balls, Crew::by_levels];
    let (mut totals, mut left) = (Vec::new(), work.sources.to_vec());
    for way in &ways[usize::from(!suits_balls)..] {
        let (more, rest) = way(&crew, left)?;
        totals.extend(more);
        left = rest;
    }
    if !left.is_empty() {
        totals.push(crew.singly(&left, None)?);
    }
    Ok(added(totals))
}

/// A way to search from up to [`LANES`] distinct sources at once.
pub(super) trait Batch {
    /// Adds their dependencies, unless they do not suit it. Says whether it did.
    fn add(&mut self, sources: &[u32], totals: &mut Totals) -> bool;
}

/// The totals if any source was tried, and the sources that are still to do, in no fixed order.
type Partial = (Option<Totals>, Vec<u32>);

/// What the workers of one call share.
struct Crew<'a> {
    work: &'a Work<'a>,
    searched: Mutex<usize>,
    has_failed: AtomicBool,
}

impl<'a> Crew<'a> {
    fn new(work: &'a Work<'a>) -> Self {
        Self { work, searched: Mutex::new(0), has_failed: AtomicBool::new(false) }
    }

    fn by_levels(&self, sources: Vec<u32>) -> Result<Partial> {
        if sources.len() < FEWEST_LANES {
            return Ok((None, sources));
        }
        let (work, bytes) = (self.work, Levels::bytes(self.work) + Totals::bytes(self.work));
        let sources = search_order(&work.graph.outgoing, &sources);
        let batches = sources.len().div_ceil(LANES);
        let workers = workers_that_fit(batches.min(BATCH_BYTES / bytes), bytes)?;
        let (incoming, has_helpers) =
            (work.graph.incoming(), workers < rayon::current_num_threads());
        self.in_batches(&sources, workers, &|| Box::new(Levels::new(work, incoming, has_helpers)))
    }

    fn by_balls(&self, mut sources: Vec<u32>) -> Result<Partial> {
        let (work, incoming) = (self.work, self.work.graph.incoming());
        sources.sort_unstable();
        let sources = all_in_balls(&work.graph.outgoing, &sources, LANES);
        let bytes = Ball::bytes(work) + Totals::bytes(work);
        let workers = workers_that_fit(sources.len().div_ceil(LANES), bytes)?;
        self.in_batches(&sources, workers, &|| Box::new(Ball::new(work, incoming)))
    }

    fn in_batches(
        &self,
        sources: &[u32],
        workers: usize,
        new_batch: &(dyn Fn() -> Box<dyn Batch + 'a> + Sync),
    ) -> Result<Partial> {
        let run_len = (sources.len().div_ceil(LANES) / FEWEST_RUNS).clamp(1, LONGEST_RUN);
        let next = AtomicUsize::new(0);
        let worker = || {
            let (mut batch, mut totals, mut left) =
                (new_batch(), Totals::new(self.work), Vec::new());
            for run in self.share(sources, &next, run_len * LANES) {
                // Where one batch is not worth it, its neighbours are spared the attempt.
                let mut done = 0;
                for sources in run.chunks(LANES).take_while(|next| batch.add(next, &mut totals)) {
                    done += sources.len();
                    self.report(sources.len())?;
                }
                left.extend_from_slice(&run[done..]);
            }
            Ok((totals, left))
        };
        let (totals, left): (Vec<_>, Vec<_>) = self.run(workers, worker)?.into_iter().unzip();
        Ok((Some(added(totals)), left.concat()))
    }

    fn singly(&self, sources: &[u32], lengths: Option<Lengths<'_>>) -> Result<Totals> {
        let (work, next) = (self.work, AtomicUsize::new(0));
        let workers = workers_that_fit(sources.len(), Search::bytes(work) + Totals::bytes(work))?;
        let worker = || {
            let (mut search, mut totals) = (Search::new(work, lengths), Totals::new(work));
            for &source in self.share(sources, &next, 1).flatten() {
                search.add(source, &mut totals)?;
                self.report(1)?;
            }
            Ok(totals)
        };
        self.run(workers, worker).map(added)
    }

    fn run<R: Send>(&self, workers: usize, work: impl Fn() -> Result<R> + Sync) -> Result<Vec<R>> {
        let worker = |_| work().inspect_err(|_| self.has_failed.store(true, Relaxed));
        // From inside the pool, sharing a level costs no sleeping and waking.
        in_pool(|| (0..workers).into_par_iter().with_max_len(1).map(worker).collect())
    }

    /// The sources that this worker wins, `len` at a time, until any worker fails.
    fn share<'s>(
        &self,
        sources: &'s [u32],
        next: &AtomicUsize,
        len: usize,
    ) -> impl Iterator<Item = &'s [u32]> {
        let won = claim(next, len, sources.len()).map(|range| &sources[range]);
        won.take_while(|_| !self.has_failed.load(Relaxed))
    }

    fn report(&self, sources: usize) -> Result<()> {
        if !self.work.options.observer.is_listening() {
            return Ok(());
        }
        // Under the lock, reports come in rising order, and none follows a cancelling one.
        let mut searched = self.searched.lock().unwrap_or_else(PoisonError::into_inner);
        if self.has_failed.load(Relaxed) {
            return Ok(());
        }
        *searched += sources;
        self.work.report(*searched).inspect_err(|_| self.has_failed.store(true, Relaxed))
    }
}

fn added(totals: Vec<Totals>) -> Totals {
    totals.into_iter().reduce(Totals::plus).expect("there is a worker")
}

/// At least one worker and at most `wanted`, each of which needs `bytes`.
fn workers_that_fit(wanted: usize, bytes: usize) -> Result<usize> {
    let mut workers = wanted.clamp(1, rayon::current_num_threads());
    loop {
        match check_room::<u8>(workers.saturating_mul(bytes), "betweenness") {
            Err(_) if workers > 1 => workers /= 2,
            room => return room.map(|()| workers),
        }
    }
}
