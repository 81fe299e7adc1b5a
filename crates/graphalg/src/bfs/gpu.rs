//! Breadth-first search on a GPU. The device picks each level's direction itself, so the host
//! queues rounds blindly and looks only now and then.

use ptx_launch::ptx::WARP;
use ptx_launch::unstable::Tunable;
use ptx_launch::{Buffer, Gpu, Grid};

use super::kernels::{DONE, LEVEL, MODE, Pull, Push, STATE_LEN, Search, Seed, Steer};
use super::{ALPHA, BETA, Bfs, BfsTree};
use crate::Graph;
use crate::advance::QueueBuffers;
use crate::error::Result;
use crate::graph::Rows;
use crate::progress::proceed;

/// A round advances at least one level.
const ROUNDS_PER_POLL: usize = 8;

/// The frontier pulls once it has more than one in this many of the unexplored arcs.
const PULL_SHARE: Tunable = Tunable::new("bfs.alpha", ALPHA, &[5, 45, 135]);
/// One block expands a frontier of up to this many arcs by itself, saving three launches.
const NARROW_ARCS: Tunable = Tunable::new("bfs.narrow_arcs", 4096, &[1024, 16_384]);
const SOLO_ARCS: Tunable = Tunable::new("bfs.solo_arcs", 16, &[4, 8, 32]);

struct Buffers {
    levels: Buffer<u32>,
    parents: Buffer<u32>,
    visited: Buffer<u32>,
    queue: QueueBuffers,
}

impl Buffers {
    fn search<'a>(&'a mut self, outgoing: Rows<'a>) -> Search<'a> {
        let Self { levels, parents, visited, queue } = self;
        Search { outgoing, n: levels.len() as u32, levels, parents, visited, queue: queue.queue() }
    }
}

pub(super) fn search(gpu: &Gpu, graph: &Graph, bfs: &Bfs) -> Result<BfsTree> {
    let (count, arcs) = (graph.vertex_count(), graph.outgoing.targets.len());
    let (outgoing, incoming) = (graph.outgoing.on(gpu)?, graph.incoming().on(gpu)?);
    let mut buffers = Buffers {
        levels: gpu.allocate(count)?,
        parents: gpu.allocate(count)?,
        visited: gpu.zeros(2 * count.div_ceil(WARP as usize))?,
        queue: QueueBuffers::new(gpu, count)?,
    };
    buffers.levels.fill_bytes(0xFF)?;
    buffers.parents.fill_bytes(0xFF)?;
    let mut state = gpu.zeros(STATE_LEN)?;

    let [alpha, narrow_arcs, solo_arcs] = [PULL_SHARE, NARROW_ARCS, SOLO_ARCS].map(|it| it.on(gpu));
    // Most pushes have nothing to do, so their grid is no larger than the widest one needs.
    let widest_push = (arcs / alpha as usize).max(count / BETA as usize).max(narrow_arcs as usize);

    let (sources, source_count) = (gpu.upload(&bfs.sources)?, bfs.sources.len() as u32);
    let seed = Seed { search: buffers.search(outgoing.rows()), sources: &sources, source_count };
    // SAFETY: the sources are vertices, and the buffers have the sizes that `Search` asks for.
    unsafe { gpu.launch(Grid::threads(source_count), seed) }?;
    loop {
        for _ in 0..ROUNDS_PER_POLL {
            // SAFETY: the rows are valid, and a vertex enters the queue only when it is first
            // visited.
            unsafe {
                let search = buffers.search(outgoing.rows());
                gpu.launch(
                    Grid::blocks(1, 1),
                    Steer {
                        search,
                        state: &mut state,
                        max_depth: bfs.max_depth,
                        alpha,
                        narrow_arcs,
                    },
                )?;
                let search = buffers.search(outgoing.rows());
                gpu.launch(Grid::strided(widest_push), Push { search, state: &state })?;
                let search = buffers.search(outgoing.rows());
                gpu.launch(
                    Grid::strided(count),
                    Pull { search, state: &state, incoming: incoming.rows(), solo_arcs },
                )?;
            }
        }
        let state = state.download()?;
        proceed(bfs.observer.report(state[LEVEL as usize] as usize, None, None))?;
        if state[MODE as usize] == DONE {
            return Ok(BfsTree {
                levels: buffers.levels.download()?,
                parents: buffers.parents.download()?,
            });
        }
    }
}
