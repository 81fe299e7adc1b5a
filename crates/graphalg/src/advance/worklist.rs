//! Vertices that may need a visit more than once. They are marked in a bitmap; each round collects
//! some of them into the queue, and then follows their arcs.

use std::sync::Arc;

use ptx_launch::ptx::{Emitter, Val, WARP};
use ptx_launch::{Buffer, Error, Gpu, Grid, Params, parameters};

use super::{Edge, Queue, QueueBuffers, Row, Window, append, for_each_arc, queue_end};
use crate::graph::{Csr, Rows, UploadedRows};

parameters! {
    pub(crate) struct Worklist<'a> {
        rows: Rows<'a>,
        n: u32,
        marked: &'a mut Buffer<u32>,
        queue: Queue<'a>,
        /// Each collection zeroes this for the next, which saves a fill between launches.
        spare_cursor: &'a mut Buffer<u64>,
    }
}

pub(crate) struct WorklistBuffers {
    rows: Arc<UploadedRows>,
    n: u32,
    marked: Buffer<u32>,
    queue: QueueBuffers,
    spare_cursor: Buffer<u64>,
    /// For kernels that call [`collect`], and for those that call [`follow`].
    pub grids: [Grid; 2],
}

impl WorklistBuffers {
    /// A worklist with every vertex marked, or none.
    pub fn new(gpu: &Gpu, csr: &Csr, all_marked: bool) -> Result<Self, Error> {
        let words = csr.rows().div_ceil(WARP as usize);
        let mut marked = gpu.allocate(words)?;
        marked.fill_bytes(if all_marked { 0xFF } else { 0 })?;
        // Kernels also reset state for the next round, so they must run even with no arcs.
        let grids = [Grid::strided(words), Grid::strided(csr.targets.len().max(1))];
        Ok(Self {
            rows: csr.on(gpu)?,
            n: csr.rows() as u32,
            marked,
            queue: QueueBuffers::new(gpu, csr.rows())?,
            spare_cursor: gpu.zeros(1)?,
            grids,
        })
    }

    pub fn list(&mut self) -> Worklist<'_> {
        Worklist {
            rows: self.rows.rows(),
            n: self.n,
            marked: &mut self.marked,
            queue: self.queue.queue(),
            spare_cursor: &mut self.spare_cursor,
        }
    }

    /// The list with an empty queue, for a launch that must call [`collect`].
    pub fn emptied(&mut self) -> Worklist<'_> {
        std::mem::swap(self.queue.queue().cursor, &mut self.spare_cursor);
        self.list()
    }

    /// Whether the latest collection found no arcs to follow.
    pub fn is_idle(&mut self) -> Result<bool, Error> {
        Ok(self.queue.queue().cursor.download()? == [0])
    }
}

pub(crate) fn mark<'k>(k: &'k Emitter, list: Params<'k, Worklist<'_>>, vertex: Val<'k, u32>) {
    list.marked.atomic_or(vertex / WARP, k.constant(1) << (vertex % WARP));
}

/// Moves to the queue each marked vertex for which `take(is_marked, vertex)` holds.
pub(crate) fn collect<'k>(
    k: &'k Emitter,
    list: Params<'k, Worklist<'_>>,
    take: impl FnOnce(Val<'k, bool>, Val<'k, u32>) -> Val<'k, bool>,
) {
    let (lane, words) = (k.lane(), (list.n + (WARP - 1)) / WARP);
    k.when(k.global_thread().eq(0), || list.spare_cursor.store(0, 0));
    k.grid_range((words + (WARP - 1)) / WARP * WARP, |index| {
        let word = list.marked.load_if(index.lt(words), index, 0);
        k.for_each_lane(word.ne(0), |owner| {
            let vertex = index.shuffle(owner).mul_add(WARP, lane);
            let is_marked = (word.shuffle(owner) >> lane & 1).ne(0) & vertex.lt(list.n);
            let taken = is_marked & take(is_marked, vertex);
            append(k, list.queue, Row::load(list.rows, vertex, taken));
            let left = k.ballot(is_marked & !taken);
            k.when(lane.eq(owner), || list.marked.store(index, left));
        });
    });
}

/// Visits every arc of the queue's vertices once, shared evenly among the grid.
pub(crate) fn follow<'k>(
    k: &'k Emitter,
    list: Params<'k, Worklist<'_>>,
    visit: impl FnOnce(Edge<'k>),
) {
    let ([end_arc, tail], zero) = (queue_end(list.queue), k.constant(0));
    k.when(end_arc.gt(0), || {
        let window = Window { head: zero, tail, first_arc: zero, end_arc };
        for_each_arc(k, list.rows, list.queue, window, |real, edge| k.when(real, || visit(edge)));
    });
}
