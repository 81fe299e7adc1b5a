//! The named kernel `bfs_level`: one top-down step between frontiers of flags.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::ptx::Emitter;
use ptx_launch::unstable::faster;
use ptx_launch::unstable::parallel::*;
use ptx_launch::{Buffer, Device, Gpu, Grid, Kernel, KernelInfo, Params, parameters};

use crate::advance::{Row, fold_rows, one_step};
use crate::error::{Result, ensure};
use crate::graph::Rows;
use crate::{Graph, NONE};

parameters! {
    pub(super) struct BfsLevel<'a> {
        rows: Rows<'a>,
        level: &'a mut Buffer<u32>,
        frontier_in: &'a Buffer<u32>,
        frontier_out: &'a mut Buffer<u32>,
        n: u32,
        depth: u32,
    }
}

impl Kernel for BfsLevel<'_> {
    const NAME: &'static str = "bfs_level";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let vertex = k.global_thread();
        let flagged = p.frontier_in.load_if(vertex.lt(p.n), vertex, 0).ne(0);
        let visit = |_, arc| {
            let target = p.rows.targets.load(arc);
            // Threads that race here all write the same values.
            k.when(p.level.load_relaxed(target).eq(NONE), || {
                p.level.store_relaxed(target, p.depth + 1);
                p.frontier_out.store_relaxed(target, 1);
            });
            target
        };
        fold_rows(k, Row::load(p.rows, vertex, flagged), 0, visit, |unused, _| unused);
    }
}

/// PTX for `bfs_level_kernel(row_ptr, col_idx, level, frontier_in, frontier_out, n: u32,
/// depth: u32)`, which does what [`bfs_level`] does. The caller zeroes `frontier_out`.
///
/// ```
/// let text = graphalg::bfs_level_ptx(90);
/// assert!(text.starts_with(".version 8.4\n.target sm_90\n"));
/// ```
pub fn bfs_level_ptx(sm: u32) -> String {
    KernelInfo::of::<BfsLevel>().ptx(sm)
}

/// One step of a search. Each neighbour of a vertex flagged in `frontier` whose level is [`NONE`]
/// gets the level `depth + 1`, and a 1 in the frontier that is returned.
pub fn bfs_level(
    device: &Device,
    graph: &Graph,
    level: &mut [u32],
    frontier: &[u32],
    depth: u32,
) -> Result<Vec<u32>> {
    graph.check_per_vertex("level", level)?;
    graph.check_per_vertex("frontier", frontier)?;
    ensure(depth < NONE - 1, format_args!("there is no level after depth {depth}"))?;
    // Counting the frontier's arcs would take as long as a narrow step, so it is taken for a tenth.
    let (csr, arcs) = (&graph.outgoing, graph.outgoing.targets.len() / 10);
    let (levels, next) = faster(device, &one_step("bfs_level", device, csr, arcs, 2e-9, 4))
        .dispatch(
            |gpu| on_gpu(gpu, graph, level, frontier, depth),
            || Ok(on_cpu(graph, level, frontier, depth)),
        )?;
    level.copy_from_slice(&levels);
    Ok(next)
}

/// The new levels, and the next frontier.
type Step = (Vec<u32>, Vec<u32>);

fn on_gpu(gpu: &Gpu, graph: &Graph, level: &[u32], frontier: &[u32], depth: u32) -> Result<Step> {
    let (rows, n) = (graph.outgoing.on(gpu)?, level.len() as u32);
    let (mut levels, mut next) = (gpu.upload(level)?, gpu.zeros(level.len())?);
    let kernel = BfsLevel {
        rows: rows.rows(),
        level: &mut levels,
        frontier_in: &gpu.upload(frontier)?,
        frontier_out: &mut next,
        n,
        depth,
    };
    // SAFETY: the rows are valid, and every array has `n` elements.
    unsafe { gpu.launch(Grid::threads(n), kernel) }?;
    Ok((levels.download()?, next.download()?))
}

fn on_cpu(graph: &Graph, level: &[u32], frontier: &[u32], depth: u32) -> Step {
    let next: Vec<_> = level.iter().map(|_| AtomicU32::new(0)).collect();
    let flagged = (0..level.len()).into_par_iter().filter(|&vertex| frontier[vertex] != 0);
    flagged.for_each(|vertex| {
        for &target in graph.outgoing.row(vertex) {
            if level[target as usize] == NONE {
                next[target as usize].store(1, Relaxed);
            }
        }
    });
    let next: Vec<u32> = next.into_iter().map(AtomicU32::into_inner).collect();
    let new_level = |(&old, &found): (&u32, &u32)| if found == 1 { depth + 1 } else { old };
    (level.par_iter().zip(&next).map(new_level).collect(), next)
}
