//! The named kernel `triangle_count`: counts each triangle at its lowest vertex.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Buffer, Device, Grid, Kernel, KernelInfo, Params, parameters};

use super::steps_per_edge;
use crate::advance::{Row, fold_rows};
use crate::error::Result;
use crate::graph::Rows;
use crate::{Error, Graph};

/// A vertex with more higher neighbours than this could be in 2³² triangles.
const MOST_NEIGHBOURS: usize = 92_682;

parameters! {
    pub(super) struct TriangleCount<'a> {
        rows: Rows<'a>,
        count: &'a mut Buffer<u32>,
        n: u32,
    }
}

impl Kernel for TriangleCount<'_> {
    const NAME: &'static str = "triangle_count";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        // Merges the rest of u's row, which lies above v, with v's row.
        let closed_by = |u: Row<'k>, arc: Val<'k, u32>| {
            let next = p.rows.targets.load(arc);
            let v = Row::load(p.rows, next, next.gt(u.vertex));
            let (i, j, common) = (k.var(arc + 1), k.var(v.begin), k.var(0));
            k.repeat_while(
                || i.get().lt(u.end) & j.get().lt(v.end),
                || {
                    let [a, b] = [i, j].map(|cursor| p.rows.targets.load(cursor.get()));
                    for (counter, advances) in [(common, a.eq(b)), (i, a.le(b)), (j, b.le(a))] {
                        counter.update(|value| advances.select(value + 1, value));
                    }
                },
            );
            common.get()
        };
        let vertex = k.global_thread();
        let count =
            fold_rows(k, Row::load(p.rows, vertex, vertex.lt(p.n)), 0, closed_by, |a, b| a + b);
        k.when(vertex.lt(p.n), || p.count.store(vertex, count));
    }
}

/// PTX for `triangle_count_kernel(row_ptr, col_idx, count, n: u32)`, which does what
/// [`triangle_count`] does. Rows must be sorted and have no repeats.
pub fn triangle_count_ptx(sm: u32) -> String {
    KernelInfo::of::<TriangleCount>().ptx(sm)
}

fn above(row: &[u32], vertex: u32) -> &[u32] {
    &row[row.partition_point(|&other| other <= vertex)..]
}

fn count_at(graph: &Graph, u: u32) -> usize {
    let higher = above(graph.neighbours(u), u);
    let closed_by = |&v: &u32| {
        let (a, b) = (above(higher, v), above(graph.neighbours(v), v));
        let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
        short.iter().filter(|w| long.binary_search(w).is_ok()).count()
    };
    higher.iter().map(closed_by).sum()
}

/// For each vertex u, the triangles u < v < w. Direction and self-loops are ignored.
pub fn triangle_count(device: &Device, graph: &Graph) -> Result<Vec<u32>> {
    let (graph, n) = (graph.undirected()?, graph.vertex_count() as u32);
    let overflows = |&u: &u32| {
        graph.neighbours(u).len() > MOST_NEIGHBOURS
            && above(graph.neighbours(u), u).len() > MOST_NEIGHBOURS
            && count_at(graph, u) > u32::MAX as usize
    };
    if let Some(u) = (0..n).into_par_iter().find_first(overflows) {
        return Err(Error::TooLarge(format!(
            "vertex {u} has more triangles than 32 bits can count"
        )));
    }
    // Without an order by degree, every neighbour of a hub searches or merges the hub's row.
    let steps = 4.0 * graph.edge_count() as f64 * steps_per_edge(graph);
    let estimate = Estimate {
        job: "triangle_count",
        cpu_seconds: 10e-9 * steps,
        device_bytes: 640.0 * steps,
        bus_bytes: 4.0 * f64::from(n),
        upload_bytes: graph.outgoing.bytes_to_upload(device, 0),
        ..Estimate::default()
    };
    faster(device, &estimate).dispatch(
        |gpu| {
            let (rows, mut count) = (graph.outgoing.on(gpu)?, gpu.allocate(n as usize)?);
            // SAFETY: the rows are valid, and `count` has `n` elements.
            unsafe {
                gpu.launch(
                    Grid::threads(n),
                    TriangleCount { rows: rows.rows(), count: &mut count, n },
                )
            }?;
            Ok(count.download()?)
        },
        || Ok((0..n).into_par_iter().map(|u| count_at(graph, u) as u32).collect()),
    )
}
