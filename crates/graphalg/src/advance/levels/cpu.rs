//! Levels on the CPU. A narrow frontier stays on one thread, and a wide one is shared by its arcs.

use ptx_launch::unstable::parallel::*;

use crate::bitmap::set_bits;
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::prefetch;
use crate::threads::Threads;

/// Fewer arcs than this are done sooner than another thread can take them.
const TASK_ARCS: usize = 400;
/// The arcs of one long row that a thread takes at a time.
pub(crate) const LONG_ROW: usize = 1 << 13;
/// How far along the frontier rows are fetched ahead of their use.
const PREFETCH_DISTANCE: usize = 16;

/// An algorithm's own part of a search.
pub(crate) trait Rule: Sync {
    /// Whether [`search`] gives every frontier back.
    const KEEPS_FRONTIERS: bool = false;

    /// Lists those of `targets` that the arcs from `source` bring into the next frontier. No vertex
    /// may be listed twice in a level. Other threads do the same meanwhile only if it is `CONTESTED`.
    fn follow<const CONTESTED: bool>(&self, source: u32, targets: &[u32], next: &mut Vec<u32>);

    /// Sees each frontier once it is complete, and may end the search with an error.
    fn close(&mut self, frontier: &Frontier, depth: u32) -> Result<()>;

    /// The frontier at `depth`, if the rule would rather find it in its own way than follow the one
    /// before. If that has no arcs, only a sweep keeps the search going.
    fn sweep(&mut self, _previous: &Frontier, _depth: u32) -> Option<Frontier> {
        None
    }

    /// Whether to end the search with the frontier that has just closed.
    fn stops(&self) -> bool {
        false
    }
}

/// The vertices of one level.
#[derive(Default)]
pub(crate) struct Frontier {
    listed: Vec<u32>,
    /// A sweep marks its vertices here instead. They are listed only if their arcs are followed.
    marked: Vec<u64>,
    arcs: usize,
}

impl Frontier {
    /// The vertices of a bitmap, which have this many arcs in all.
    pub fn from_bitmap(marked: Vec<u64>, arcs: usize) -> Self {
        Self { listed: Vec::new(), marked, arcs }
    }

    fn from_list(csr: &Csr, listed: Vec<u32>) -> Self {
        let arcs = listed.iter().map(|&vertex| csr.degree(vertex as usize) as usize).sum();
        Self { listed, marked: Vec::new(), arcs }
    }

    pub fn arcs(&self) -> usize {
        self.arcs
    }

    pub fn vertices(&self) -> impl Iterator<Item = u32> {
        let in_word = |(word, &bits)| set_bits(bits).map(move |bit| (word * 64 + bit) as u32);
        self.listed.iter().copied().chain((0usize..).zip(&self.marked).flat_map(in_word))
    }

    fn list(&mut self) {
        if !self.marked.is_empty() {
            self.listed = self.vertices().collect();
            self.marked = Vec::new();
        }
    }

    /// Both must be listed.
    fn join(mut self, mut other: Self) -> Self {
        if self.listed.is_empty() {
            std::mem::swap(&mut self.listed, &mut other.listed);
        }
        self.listed.append(&mut other.listed);
        Self { arcs: self.arcs + other.arcs, ..self }
    }
}

/// Finds levels along `csr` from the `first` vertices, until there are no more or the one at
/// `max_depth` is found. Gives the frontiers by depth if the rule keeps them.
pub(crate) fn search<R: Rule + Send>(
    csr: &Csr,
    rule: &mut R,
    first: Vec<u32>,
    max_depth: u32,
) -> Result<Vec<Frontier>> {
    Threads::run(csr, |threads| {
        let mut kept = Vec::new();
        let mut frontier = Frontier::from_list(csr, first);
        rule.close(&frontier, 0)?;
        for depth in 1..=max_depth {
            if rule.stops() {
                break;
            }
            let next = match rule.sweep(&frontier, depth) {
                Some(swept) => swept,
                None if frontier.arcs == 0 => break,
                None => {
                    frontier.list();
                    Level { csr, rule }.follow(&frontier, threads)
                }
            };
            rule.close(&next, depth)?;
            let previous = std::mem::replace(&mut frontier, next);
            kept.extend(R::KEEPS_FRONTIERS.then_some(previous));
        }
        kept.extend(R::KEEPS_FRONTIERS.then_some(frontier));
        Ok(kept)
    })
}

/// The level that is being found.
struct Level<'s, R> {
    csr: &'s Csr,
    rule: &'s R,
}

impl<R: Rule> Level<'_, R> {
    fn follow_long_row(&self, source: u32, row: &[u32]) -> Frontier {
        let follow_piece = |piece| {
            let mut next = Vec::new();
            self.rule.follow::<true>(source, piece, &mut next);
            Frontier::from_list(self.csr, next)
        };
        row.par_chunks(LONG_ROW).map(follow_piece).reduce(Frontier::default, Frontier::join)
    }

    fn follow_part<const CONTESTED: bool>(&self, sources: &[u32]) -> Frontier {
        let (rule, offsets, targets) = (self.rule, &self.csr.offsets[..], &self.csr.targets[..]);
        let span =
            |vertex: u32| offsets[vertex as usize] as usize..offsets[vertex as usize + 1] as usize;
        let mut next = Vec::with_capacity(2 * sources.len());
        let mut from_long_rows = Frontier::default();
        for (i, &source) in sources.iter().enumerate() {
            if let Some(later) = sources.get(i + PREFETCH_DISTANCE).map(|&later| span(later)) {
                // Even a short row may straddle two cache lines.
                prefetch(targets, later.start);
                prefetch(targets, later.end);
            }
            let row = &targets[span(source)];
            if CONTESTED && row.len() > LONG_ROW {
                from_long_rows = from_long_rows.join(self.follow_long_row(source, row));
            } else {
                rule.follow::<CONTESTED>(source, row, &mut next);
            }
        }
        Frontier::from_list(self.csr, next).join(from_long_rows)
    }

    fn follow(&self, Frontier { listed, arcs, .. }: &Frontier, threads: Threads) -> Frontier {
        let threads = threads.count();
        // A thread that keeps its part of a narrow frontier from level to level keeps its cache too.
        let tasks = (arcs / TASK_ARCS).min(threads.max(arcs / LONG_ROW));
        if tasks < 2 || threads == 1 {
            return self.follow_part::<false>(listed);
        }
        let parts = listed.par_chunks(listed.len().div_ceil(tasks));
        parts.map(|part| self.follow_part::<true>(part)).reduce(Frontier::default, Frontier::join)
    }
}
