//! The kernels of a search. A round is [`Steer`], then [`Push`] and [`Pull`], of which at most
//! one has work.

use ptx_launch::ptx::{Block, Emitter, Ptr, Val, WARP};
use ptx_launch::{Buffer, Kernel, Params, parameters};

use super::BETA;
use crate::NONE;
use crate::advance::{Edge, Queue, Row, Window, append, for_each_arc, queue_end};
use crate::graph::Rows;

/// The words of the state, which starts as zeros.
pub(super) const STATE_LEN: usize = 7;
pub(super) const MODE: u32 = 0;
pub(super) const LEVEL: u32 = 1;

const PUSH: u32 = 0;
const PULL: u32 = 1;
pub(super) const DONE: u32 = 2;

/// One block hands back after this many levels, so that a display's watchdog never fires.
const NARROW_LEVELS: u32 = 1024;

parameters! {
    pub(super) struct Search<'a> {
        outgoing: Rows<'a>,
        n: u32,
        levels: &'a mut Buffer<u32>,
        parents: &'a mut Buffer<u32>,
        /// Two bitmaps of `n` bits. A pull reads one and writes the other.
        visited: &'a mut Buffer<u32>,
        queue: Queue<'a>,
    }
}

#[derive(Clone, Copy)]
struct State<'k> {
    mode: Val<'k, u32>,
    /// The level being found.
    level: Val<'k, u32>,
    /// The word at which the current bitmap starts.
    bitmap: Val<'k, u32>,
    frontier: Window<'k>,
}

impl<'k> State<'k> {
    fn from_words(word: impl Fn(u32) -> Val<'k, u32>) -> Self {
        let [mode, level, bitmap, head, tail, first_arc, end_arc] =
            std::array::from_fn(|i| word(i as u32));
        Self { mode, level, bitmap, frontier: Window { head, tail, first_arc, end_arc } }
    }

    fn words(self) -> [Val<'k, u32>; STATE_LEN] {
        let Window { head, tail, first_arc, end_arc } = self.frontier;
        [self.mode, self.level, self.bitmap, head, tail, first_arc, end_arc]
    }
}

fn bitmap_words<'k>(search: Params<'k, Search<'_>>) -> Val<'k, u32> {
    (search.n + (WARP - 1)) / WARP
}

/// Gives `vertex` its level and parent where `found` holds, and queues it.
fn adopt<'k>(
    k: &'k Emitter,
    search: Params<'k, Search<'_>>,
    found: Val<'k, bool>,
    [vertex, parent, level]: [Val<'k, u32>; 3],
) {
    k.when(found, || {
        search.levels.store(vertex, level);
        search.parents.store(vertex, parent);
    });
    append(k, search.queue, Row::load(search.outgoing, vertex, found));
}

/// Marks `vertex` as visited where `wanted` holds, and says whether this thread was the first.
fn claim<'k>(
    k: &'k Emitter,
    bitmap: Ptr<'k, u32>,
    wanted: Val<'k, bool>,
    vertex: Val<'k, u32>,
) -> Val<'k, bool> {
    let (word, bit) = (bitmap.at(vertex / WARP), k.constant(1) << (vertex % WARP));
    let first = k.var(wanted & (word.load_relaxed(0) & bit).eq(0));
    k.when(first.get(), || first.set((word.atomic_or(0, bit) & bit).eq(0)));
    first.get()
}

fn push<'k>(k: &'k Emitter, search: Params<'k, Search<'_>>, state: State<'k>) {
    let bitmap = search.visited.at(state.bitmap);
    for_each_arc(
        k,
        search.outgoing,
        search.queue,
        state.frontier,
        |real, Edge { source, target, .. }| {
            adopt(k, search, claim(k, bitmap, real, target), [target, source, state.level]);
        },
    );
}

parameters! {
    /// Puts the sources at level 0.
    pub(super) struct Seed<'a> {
        search: Search<'a>,
        sources: &'a Buffer<u32>,
        source_count: u32,
    }
}

impl Kernel for Seed<'_> {
    const NAME: &'static str = "bfs_seed";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let i = k.global_thread();
        let real = i.lt(p.source_count);
        let source = p.sources.load_if(real, i, 0);
        adopt(
            k,
            p.search,
            claim(k, p.search.visited, real, source),
            [source, k.constant(NONE), k.constant(0)],
        );
    }
}

parameters! {
    /// One block closes the finished level and picks the next one's direction. While frontiers
    /// are narrow, it expands them itself.
    pub(super) struct Steer<'a> {
        search: Search<'a>,
        state: &'a mut Buffer<u32>,
        max_depth: u32,
        alpha: u32,
        /// A frontier of up to this many arcs is narrow.
        narrow_arcs: u32,
    }
}

fn next_level<'k>(p: Params<'k, Steer<'_>>, old: State<'k>) -> State<'k> {
    let [end_arc, tail] = queue_end(p.search.queue);
    let frontier =
        Window { head: old.frontier.tail, tail, first_arc: old.frontier.end_arc, end_arc };
    let unexplored = p.search.outgoing.offsets.load(p.search.n) - end_arc;
    let wide = frontier.arcs().gt((unexplored / p.alpha).max(p.search.n / BETA).max(p.narrow_arcs));
    let finished = frontier.arcs().eq(0) | old.level.ge(p.max_depth);
    State {
        mode: finished.select(DONE, wide.select(PULL, PUSH)),
        level: old.level + 1,
        bitmap: old.mode.eq(PULL).select(bitmap_words(p.search) - old.bitmap, old.bitmap),
        frontier,
    }
}

impl Kernel for Steer<'_> {
    const NAME: &'static str = "bfs_steer";
    const BLOCK: Block = Block::new(1024, 1);

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let first = State::from_words(|i| p.state.load(i));
        k.return_if(first.mode.eq(DONE));
        let words = first.words().map(|word| k.var(word));
        k.repeat(|| {
            let state = next_level(p, State::from_words(|i| words[i as usize].get()));
            words.iter().zip(state.words()).for_each(|(word, value)| word.set(value));
            // Every thread has seen the queue's end before any appends to it.
            k.barrier();
            let narrow = state.mode.eq(PUSH)
                & state.frontier.arcs().le(p.narrow_arcs)
                & (state.level - first.level).le(NARROW_LEVELS);
            k.when(narrow, || push(k, p.search, state));
            k.barrier();
            narrow
        });
        k.when(k.thread().eq(0), || {
            (0..).zip(words).for_each(|(i, word)| p.state.store(i, word.get()))
        });
    }
}

parameters! {
    /// The whole grid shares the frontier's outgoing arcs.
    pub(super) struct Push<'a> {
        search: Search<'a>,
        state: &'a Buffer<u32>,
    }
}

impl Kernel for Push<'_> {
    const NAME: &'static str = "bfs_push";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.return_if(p.state.load(MODE).ne(PUSH));
        push(k, p.search, State::from_words(|i| p.state.load(i)));
    }
}

parameters! {
    /// Each warp takes a word of the bitmap, and its unvisited vertices look for a parent.
    pub(super) struct Pull<'a> {
        search: Search<'a>,
        state: &'a Buffer<u32>,
        incoming: Rows<'a>,
        solo_arcs: u32,
    }
}

/// Any value of `candidate` in each thread's row that is not `NONE`, if there is one. A thread
/// scans `solo_arcs` before its warp helps with the rest.
fn find_in_rows<'k>(
    k: &'k Emitter,
    row: Row<'k>,
    solo_arcs: Val<'k, u32>,
    candidate: impl Fn(Val<'k, u32>) -> Val<'k, u32>,
) -> Val<'k, u32> {
    let (found, scanned) = (k.var(NONE), k.var(0));
    k.repeat_while(
        || found.get().eq(NONE) & scanned.get().lt(row.len().min(solo_arcs)),
        || {
            found.set(candidate(row.begin + scanned.get()));
            scanned.update(|scanned| scanned + 1);
        },
    );
    k.for_each_lane(found.get().eq(NONE) & row.len().gt(solo_arcs), |owner| {
        let (row, scanned) = (row.of_lane(owner), k.var(solo_arcs));
        k.repeat(|| {
            let own = candidate(row.begin + (scanned.get() + k.lane()).min(row.len() - 1));
            let successful = k.ballot(own.ne(NONE));
            let first = own.shuffle(successful.trailing_zeros() % WARP);
            found.update(|found| k.lane().eq(owner).select(first, found));
            scanned.update(|scanned| scanned + WARP);
            successful.eq(0) & scanned.get().lt(row.len())
        });
    });
    found.get()
}

impl Kernel for Pull<'_> {
    const NAME: &'static str = "bfs_pull";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.return_if(p.state.load(MODE).ne(PULL));
        let (state, words) = (State::from_words(|i| p.state.load(i)), bitmap_words(p.search));
        let current = p.search.visited.at(state.bitmap).read_only();
        let next = p.search.visited.at(words - state.bitmap);
        let is_visited =
            |vertex: Val<'k, u32>| (current.load(vertex / WARP) >> (vertex % WARP) & 1).ne(0);

        k.grid_range(words * WARP, |vertex| {
            let seen = is_visited(vertex);
            let row = Row::load(p.incoming, vertex, vertex.lt(p.search.n) & !seen);
            let parent = find_in_rows(k, row, p.solo_arcs, |arc| {
                let source = p.incoming.targets.load(arc);
                is_visited(source).select(source, NONE)
            });
            let word = k.ballot(seen | parent.ne(NONE));
            k.when(k.lane().eq(0), || next.store(vertex / WARP, word));
            adopt(k, p.search, parent.ne(NONE), [vertex, parent, state.level]);
        });
    }
}
