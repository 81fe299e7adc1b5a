//! The named kernel `pagerank_step`: one plain iteration.

use ptx_launch::ptx::Emitter;
use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, faster, load_together};
use ptx_launch::{Buffer, Device, Grid, Kernel, KernelInfo, Params, parameters};

use super::check_damping;
use crate::Graph;
use crate::advance::{Row, fold_rows};
use crate::error::{Result, check_values, ensure};
use crate::graph::{Rows, preparing_kernels};

parameters! {
    pub(super) struct PageRankStep<'a> {
        incoming: Rows<'a>,
        out_degree: &'a Buffer<u32>,
        rank_in: &'a Buffer<f32>,
        rank_out: &'a mut Buffer<f32>,
        n: u32,
        damping: f32,
    }
}

impl Kernel for PageRankStep<'_> {
    const NAME: &'static str = "pagerank_step";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let vertex = k.global_thread();
        let arriving = |_, arc| {
            let source = p.incoming.targets.load(arc);
            p.rank_in.load(source) / p.out_degree.load(source).cast::<f32>()
        };
        let pulled =
            fold_rows(k, Row::load(p.incoming, vertex, vertex.lt(p.n)), 0.0, arriving, |a, b| {
                a + b
            });
        let teleported = (k.constant(1.0) - p.damping) / p.n.cast::<f32>();
        k.when(vertex.lt(p.n), || p.rank_out.store(vertex, p.damping.mul_add(pulled, teleported)));
    }
}

/// PTX for `pagerank_step_kernel(row_ptr_t, col_idx_t, out_degree, rank_in, rank_out, n: u32,
/// damping: f32)`, which does what [`pagerank_step`] does. Its rows are those of the transposed
/// graph.
pub fn pagerank_step_ptx(sm: u32) -> String {
    KernelInfo::of::<PageRankStep>().ptx(sm)
}

/// One iteration: each vertex gets `(1 − damping) / n + damping · Σ rank[u] / degree(u)` over
/// its incoming edges. Unlike in [`PageRank`](crate::PageRank), a dangling vertex's rank is lost.
pub fn pagerank_step(
    device: &Device,
    graph: &Graph,
    rank: &[f32],
    damping: f32,
) -> Result<Vec<f32>> {
    graph.check_per_vertex("rank", rank)?;
    check_values("rank", rank, f32::is_finite)?;
    check_damping(damping)?;
    let n = rank.len() as u32;
    let arcs = graph.outgoing.targets.len() as f64;
    let estimate = Estimate {
        job: "pagerank_step",
        cpu_seconds: 5e-9 * (arcs + f64::from(n)),
        device_bytes: 68.0 * arcs,
        bus_bytes: 8.0 * f64::from(n),
        upload_bytes: graph.outgoing.bytes_to_upload(device, 0),
        ..Estimate::default()
    };
    let next = faster(device, &estimate).dispatch(
        |gpu| -> Result<_> {
            let own = vec![KernelInfo::of::<PageRankStep>()];
            load_together(gpu, &[own, preparing_kernels()].concat())?;
            let (rows, out_degree) =
                (graph.incoming_on(gpu)?, &graph.outgoing.on(gpu)?.out_degrees(gpu)?);
            let (rank_in, mut next) = (&gpu.upload(rank)?, gpu.allocate(rank.len())?);
            let kernel = PageRankStep {
                incoming: rows.rows(),
                out_degree,
                rank_in,
                rank_out: &mut next,
                n,
                damping,
            };
            // SAFETY: the rows are valid, and every array has `n` elements.
            unsafe { gpu.launch(Grid::threads(n), kernel) }?;
            Ok(next.download()?)
        },
        || {
            let incoming = graph.incoming();
            let arriving = |&source: &u32| {
                f64::from(rank[source as usize]) / f64::from(graph.outgoing.degree(source as usize))
            };
            let pulled = (0..rank.len())
                .into_par_iter()
                .map(|vertex| incoming.row(vertex).iter().map(arriving).sum::<f64>());
            Ok(pulled.map(|pulled| (1.0 - damping) / n as f32 + damping * pulled as f32).collect())
        },
    )?;
    ensure(next.iter().all(|rank| rank.is_finite()), "the ranks add up to more than f32 can hold")?;
    Ok(next)
}
