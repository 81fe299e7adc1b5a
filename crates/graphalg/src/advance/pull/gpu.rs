//! A graph's incoming arcs on a GPU, renumbered there by falling degree and cut into tiers.

use std::sync::Arc;

use ptx_launch::ptx::{Block, Emitter, WARP};
use ptx_launch::unstable::Tunable;
use ptx_launch::{Buffer, Gpu, Grid, Kernel, Params, parameters};

use super::TieredRows;
use crate::Graph;
use crate::error::Result;
use crate::graph::{Csr, GpuRenumbering, Renumbering, UploadedRows};
use crate::primitives::partition_point;

/// The least degrees at which a row gets a block, a warp and four threads. Each one's values lie
/// above the next one's.
const TIER_DEGREES: [Tunable; 3] = [
    Tunable::new("pull.block_degree", 1024, &[512, 4096, 16_384]),
    Tunable::new("pull.warp_degree", 64, &[32, 128, 256]),
    Tunable::new("pull.group_degree", 8, &[4, 16]),
];

/// The numbers and rows of a [`GpuLayout`], for a GPU that has no room to sort the arcs. With
/// `weigh`, an arc weighs `weigh(its source, its weight in the graph)`.
pub(crate) fn arranged_on_host(
    graph: &Graph,
    weigh: Option<&(dyn Fn(u32, f64) -> f64 + Sync)>,
) -> (Renumbering, Csr) {
    let old = graph.incoming();
    let numbers = Renumbering::falling(&old.degrees());
    let places = &numbers.places[..];
    let renumbered = |arc: usize| {
        let from = old.targets[arc];
        (places[from as usize], weigh.map_or(1.0, |weigh| weigh(from, old.weight(arc))))
    };
    let arcs = |vertex| old.span(vertex).map(renumbered);
    let rows = numbers.rows(weigh.is_some(), |vertex| old.degree(vertex), arcs);
    (numbers, rows)
}

/// Each row is sorted.
pub(crate) struct GpuLayout {
    pub numbers: GpuRenumbering,
    pub incoming: UploadedRows,
}

impl GpuLayout {
    /// The first call launches the [preparing kernels](crate::graph::preparing_kernels). If the GPU
    /// has no room to sort the arcs, the host does it.
    pub fn of(gpu: &Gpu, graph: &Graph) -> Result<Arc<Self>> {
        graph.outgoing.resident.get_or_upload(gpu, || {
            let outgoing = graph.outgoing.on(gpu)?;
            match Self::arranged(gpu, &outgoing, graph.is_directed()) {
                Err(error) if error.is_full_gpu() => Self::uploaded(gpu, graph),
                outcome => outcome,
            }
        })
    }

    /// The layout of the graph that has these rows.
    pub fn arranged(gpu: &Gpu, outgoing: &UploadedRows, directed: bool) -> Result<Self> {
        let in_degrees =
            if directed { outgoing.in_degrees(gpu) } else { outgoing.out_degrees(gpu) };
        let numbers = GpuRenumbering::falling(gpu, &in_degrees?)?;
        Ok(Self { incoming: outgoing.transposed(gpu, Some(&numbers))?, numbers })
    }

    fn uploaded(gpu: &Gpu, graph: &Graph) -> Result<Self> {
        let (numbers, rows) = arranged_on_host(graph, None);
        let numbers = GpuRenumbering::uploaded(gpu, &numbers)?;
        Ok(Self { numbers, incoming: UploadedRows::new(gpu, &rows)? })
    }
}

parameters! {
    /// One warp, with a lane for each tier.
    pub(super) struct FindTiers<'a> {
        offsets: &'a Buffer<u32>,
        n: u32,
        block_degree: u32,
        warp_degree: u32,
        group_degree: u32,
        ends: &'a mut Buffer<u32>,
    }
}

impl Kernel for FindTiers<'_> {
    const NAME: &'static str = "pull_tiers";
    const BLOCK: Block = Block::new(WARP, 1);

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (tier, least) = (k.thread(), k.var(0));
        k.return_if(tier.ge(4));
        for (index, degree) in (0..).zip([p.block_degree, p.warp_degree, p.group_degree]) {
            least.update(|least| tier.eq(index).select(degree, least));
        }
        let end = partition_point(k, 0, p.n, |row| {
            let bounds = p.offsets.at(row);
            (bounds.load(1) - bounds.load(0)).ge(least.get())
        });
        p.ends.store(tier, end);
    }
}

/// What a job needs to launch kernels that [pull](super::pull).
pub(crate) struct Tiers {
    pub layout: Arc<GpuLayout>,
    ends: Buffer<u32>,
    blocks: u32,
}

impl Tiers {
    /// For kernels with the block of `K`.
    pub fn new<K: Kernel>(gpu: &Gpu, layout: Arc<GpuLayout>) -> Result<Self> {
        let (rows, mut ends) = (&layout.incoming, gpu.allocate(4)?);
        let [block_degree, warp_degree, group_degree] = TIER_DEGREES.map(|degree| degree.on(gpu));
        let (offsets, n) = (rows.rows().offsets, rows.vertex_count());
        let kernel =
            FindTiers { offsets, n, block_degree, warp_degree, group_degree, ends: &mut ends };
        // SAFETY: there are `n` rows and four tiers.
        unsafe { gpu.launch(Grid::blocks(1, 1), kernel) }?;
        // Every block reads a part of a sum from every other, so a small graph should not have
        // too many.
        let threads = n as usize + rows.arc_count() as usize / 8;
        let blocks = gpu.blocks::<K>(Grid::strided(threads));
        Ok(Self { layout, ends, blocks })
    }

    pub fn rows(&self) -> TieredRows<'_> {
        TieredRows { incoming: self.layout.incoming.rows(), tier_ends: &self.ends }
    }

    /// The blocks of the [grid](Self::grid), each of which leaves [a part](super::leave_part) of a sum.
    pub fn blocks(&self) -> usize {
        self.blocks as usize
    }

    pub fn grid(&self) -> Grid {
        Grid::blocks(self.blocks, 1)
    }
}
