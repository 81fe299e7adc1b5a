//! Core numbers on the CPU.

use ptx_launch::unstable::parallel::*;

use super::one_way::OneWay;
use crate::Graph;
use crate::advance::Peeling;
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::{collected, zeros};
use crate::threads::Threads;

/// The vertices that a thread takes at a time.
const BATCH: usize = 1 << 12;

fn neighbour_counts(graph: &Graph, one_way: Option<&Csr>, threads: Threads) -> Vec<u32> {
    let rows = &graph.outgoing;
    // An undirected graph has two arcs for each edge but a self-loop.
    let may_have_loops = rows.targets.len() < 2 * graph.edge_count();
    let others = |vertex| {
        let has_loop = may_have_loops && rows.row(vertex).binary_search(&(vertex as u32)).is_ok();
        rows.degree(vertex) - u32::from(has_loop) + one_way.map_or(0, |rows| rows.degree(vertex))
    };
    let vertices = (0..rows.rows()).into_par_iter().with_min_len(BATCH.max(threads.min_len()));
    collected(vertices.map(others))
}

/// Moves the vertices with `core` neighbours left to the frontier, and forgets those with fewer,
/// which are gone.
fn start_core(peeling: &mut Peeling, remaining: &mut Vec<u32>, core: u32) {
    let mut kept = 0;
    for i in 0..remaining.len() {
        let vertex = remaining[i];
        let count = peeling.counts[vertex as usize];
        if count == core {
            peeling.frontier.push(vertex);
        }
        remaining[kept] = vertex;
        kept += usize::from(count > core);
    }
    remaining.truncate(kept);
}

/// Calls `report` with the rounds so far.
pub(super) fn peel(
    graph: &Graph,
    threads: Threads,
    report: impl Fn(usize) -> Result<()>,
) -> Result<Vec<u32>> {
    let rows = &graph.outgoing;
    let one_way = if graph.is_directed() { Some(&graph.derived::<OneWay>()?.0) } else { None };
    let mut peeling =
        Peeling::new(rows, one_way, neighbour_counts(graph, one_way, threads), threads);
    let mut remaining: Vec<u32> = (0..rows.rows() as u32).collect();
    let (mut cores, mut core, mut rounds) = (zeros(rows.rows()), 0, 0);
    report(rounds)?;
    while !remaining.is_empty() {
        // Vertices without neighbours lower no count, so they need no round.
        core += 1;
        start_core(&mut peeling, &mut remaining, core);
        while !peeling.frontier.is_empty() {
            peeling.frontier.iter().for_each(|&vertex| cores[vertex as usize] = core);
            peeling.round(core);
            rounds += 1;
            report(rounds)?;
        }
    }
    Ok(cores)
}
