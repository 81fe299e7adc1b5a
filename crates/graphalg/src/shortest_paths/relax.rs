//! The named kernel `dijkstra_relax`: relaxes the edges of one vertex.

use ptx_launch::ptx::Emitter;
use ptx_launch::unstable::faster;
use ptx_launch::unstable::parallel::*;
use ptx_launch::{Buffer, Device, Gpu, Grid, Kernel, KernelInfo, Params, parameters};

use super::Lengths;
use crate::advance::{Row, one_step};
use crate::error::{Result, check_values};
use crate::graph::{Csr, Rows};
use crate::{Error, Graph};

parameters! {
    pub(super) struct DijkstraRelax<'a> {
        rows: Rows<'a>,
        weights: &'a Buffer<f32>,
        dist: &'a mut Buffer<f32>,
        frontier: &'a mut Buffer<u32>,
        n: u32,
        u: u32,
    }
}

impl Kernel for DijkstraRelax<'_> {
    const NAME: &'static str = "dijkstra_relax";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (i, row) = (k.global_thread(), Row::load(p.rows, p.u, p.u.lt(p.n)));
        k.return_if(i.ge(row.len()));
        let arc = row.begin + i;
        let target = p.rows.targets.load(arc);
        let through = p.dist.load_relaxed(p.u) + p.weights.load(arc);
        k.when(through.lt(p.dist.load_relaxed(target)), || {
            p.dist.atomic_min(target, through);
            p.frontier.store_relaxed(target, 1);
        });
    }
}

/// PTX for `dijkstra_relax_kernel(row_ptr, col_idx, weights, dist, frontier, n: u32, u: u32)`,
/// which does what [`dijkstra_relax`] does. It takes `ceil(degree(u) / 256)` blocks, and the caller
/// zeroes `frontier`. Of parallel edges, the shortest wins.
pub fn dijkstra_relax_ptx(sm: u32) -> String {
    KernelInfo::of::<DijkstraRelax>().ptx(sm)
}

/// For each edge from `u` to v, lowers `dist[v]` to `dist[u]` plus its weight. Returns a flag for
/// each vertex: 1 if it was lowered.
pub fn dijkstra_relax(
    device: &Device,
    graph: &Graph,
    dist: &mut [f32],
    u: u32,
) -> Result<Vec<u32>> {
    graph.check_per_vertex("dist", dist)?;
    graph.check_vertex(u)?;
    check_values("dist", dist, |distance| !distance.is_nan())?;
    Lengths::of::<f32>(graph)?;
    if graph.edges_from(u).any(|(target, weight)| target == u && weight < 0.0) {
        return Err(Error::NegativeCycle { vertex: u, within_rounding: false });
    }
    let (csr, arcs) = (&graph.outgoing, graph.neighbours(u).len());
    let (lowered, frontier) =
        faster(device, &one_step("dijkstra_relax", device, csr, arcs, 3e-9, 3))
            .dispatch(|gpu| on_gpu(gpu, csr, dist, u), || Ok(on_cpu(csr, dist, u)))?;
    dist.copy_from_slice(&lowered);
    Ok(frontier)
}

/// The new distances, and the flags.
type Relaxed = (Vec<f32>, Vec<u32>);

fn on_gpu(gpu: &Gpu, csr: &Csr, dist: &[f32], u: u32) -> Result<Relaxed> {
    let (rows, weights) = (csr.on(gpu)?, &csr.weights_on(gpu)?);
    let (mut lowered, mut frontier) = (gpu.upload(dist)?, gpu.zeros(dist.len())?);
    let kernel = DijkstraRelax {
        rows: rows.rows(),
        weights,
        dist: &mut lowered,
        frontier: &mut frontier,
        n: dist.len() as u32,
        u,
    };
    // SAFETY: the rows are valid with a weight an arc, and the other arrays have `n` elements.
    unsafe { gpu.launch(Grid::threads(csr.degree(u as usize)), kernel) }?;
    Ok((lowered.download()?, frontier.download()?))
}

fn on_cpu(csr: &Csr, dist: &[f32], u: u32) -> Relaxed {
    let offer = |arc| (csr.targets[arc] as usize, dist[u as usize] + csr.weight(arc) as f32);
    let offers = csr.span(u as usize).into_par_iter().map(offer);
    let shorter: Vec<_> = offers.filter(|&(target, through)| through < dist[target]).collect();
    let (mut lowered, mut frontier) = (dist.to_vec(), vec![0; dist.len()]);
    for (target, through) in shorter {
        lowered[target] = through;
        frontier[target] = 1;
    }
    (lowered, frontier)
}
