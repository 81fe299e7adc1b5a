//! A batch of sources on a GPU: two launches an iteration.

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{download_range, load_together};
use ptx_launch::{Buffer, Gpu, Grid, KernelInfo, Real};

use super::kernels::{AddUp, Exclude, Pull, Scores, Start, TOTALS};
use super::{LANES, greatest, in_every_lane};
use crate::Graph;
use crate::advance::pull::{GpuLayout, Tiers, tier_kernel};
use crate::best::{self, Scored, best_of_runs};
use crate::error::{Result, check_limit};
use crate::graph::preparing_kernels;
use crate::pagerank::gpu_shares::{GpuShares, Share, Weigh};
use crate::pagerank::{Iterate, Problem};

/// The blocks that share a source's row.
const EXCLUDING_BLOCKS: u32 = 4;

pub(super) fn kernels_in<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Start<T>>(), KernelInfo::of::<Pull<T>>(), KernelInfo::of::<Scores<T>>()]
}

pub(super) fn common_kernels() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<AddUp>(), KernelInfo::of::<Exclude>()]
}

fn load_kernels<T: Real>(gpu: &Gpu, weighted: bool) -> Result<()> {
    let mut kernels =
        [preparing_kernels(), kernels_in::<T>(), common_kernels(), best::kernels()].concat();
    kernels.push(tier_kernel());
    if weighted {
        kernels.extend([KernelInfo::of::<Weigh>(), KernelInfo::of::<Share<T>>()]);
    }
    Ok(load_together(gpu, &kernels)?)
}

pub(super) struct Batch<'g, T> {
    gpu: &'g Gpu,
    damping: T,
    tiers: Tiers,
    shares: GpuShares<T>,
    sources: Buffer<u32>,
    source_places: Buffer<u32>,
    /// What each vertex sends in each lane.
    sent: Buffer<T>,
    /// The same before the latest iteration; in the end, the scores.
    spare: Buffer<T>,
    of_blocks: Buffer<f64>,
    totals: Buffer<f64>,
    /// As of the host's latest look.
    pub residuals: [f64; LANES],
}

impl<'g, T: Real> Batch<'g, T> {
    pub fn new(gpu: &'g Gpu, problem: &Problem<'_, T>) -> Result<Self> {
        let (graph, count) = (problem.graph, problem.graph.vertex_count());
        check_limit(count, u32::MAX as usize / LANES, "vertices on a GPU")?;
        load_kernels::<T>(gpu, problem.weighted)?;
        let layout = GpuLayout::of(gpu, graph)?;
        let blocks = gpu.blocks::<Pull<T>>(Grid::strided(count * LANES));
        Ok(Self {
            gpu,
            damping: problem.damping,
            shares: GpuShares::of(gpu, graph, &layout, problem.weighted)?,
            tiers: Tiers::new::<Pull<T>>(gpu, layout)?,
            sources: gpu.allocate(LANES)?,
            source_places: gpu.allocate(LANES)?,
            sent: gpu.allocate(count * LANES)?,
            spare: gpu.allocate(count * LANES)?,
            of_blocks: gpu.allocate((blocks * TOTALS) as usize)?,
            totals: gpu.allocate(TOTALS as usize)?,
            residuals: [0.0; LANES],
        })
    }

    /// Starts afresh from these sources, which must be vertices.
    pub fn start(&mut self, sources: &[u32]) -> Result<()> {
        self.sources.write(&in_every_lane(sources))?;
        self.sent.fill_bytes(0)?;
        let start = Start {
            sources: &self.sources,
            places: self.tiers.layout.numbers.places(),
            divisors: self.shares.divisors(),
            sent: &mut self.sent,
            totals: &mut self.totals,
            source_places: &mut self.source_places,
        };
        // SAFETY: each lane's source is a vertex, and each vertex has a value in every lane.
        Ok(unsafe { self.gpu.launch(Grid::blocks(1, 1), start) }?)
    }

    /// Leaves the scores in `spare`, and gives the length of each lane's.
    fn write_scores(&mut self) -> Result<u32> {
        let (places, n) =
            (self.tiers.layout.numbers.places(), self.tiers.layout.incoming.vertex_count());
        let divisors = self.shares.divisors();
        let kernel = Scores { sent: &self.sent, divisors, places, n, scores: &mut self.spare };
        // SAFETY: every place is a vertex, and each vertex has a value in every lane.
        unsafe { self.gpu.launch(Grid::strided(n as usize), kernel) }?;
        Ok(n)
    }

    /// The scores of the first `lanes`, in the graph's order.
    pub fn scores(&mut self, lanes: usize) -> Result<Vec<Vec<T>>> {
        let count = self.write_scores()? as usize;
        let scores = download_range(&self.spare, 0..lanes * count)?;
        Ok(scores.par_chunks(count).map(<[T]>::to_vec).collect())
    }
}

impl Batch<'_, f64> {
    /// For each of the first `lanes`, the best of the vertices that its source has no edge to.
    pub fn best(&mut self, graph: &Graph, lanes: usize, top: usize) -> Result<Vec<Vec<Scored>>> {
        let (n, outgoing) = (self.write_scores()?, graph.outgoing.on(self.gpu)?);
        let (sources, scores) = (&self.sources, &mut self.spare);
        let exclude = Exclude { outgoing: outgoing.rows(), sources, n, scores };
        // SAFETY: the rows are valid, and each lane has a source and `n` scores.
        unsafe { self.gpu.launch(Grid::blocks(EXCLUDING_BLOCKS, lanes as u32), exclude) }?;
        let bounds: Vec<u32> = (0..=lanes as u32).map(|lane| lane * n).collect();
        Ok(best_of_runs(self.gpu, scores, None, &bounds, top)?)
    }
}

impl<T: Real> Iterate for Batch<'_, T> {
    const STRIDE: usize = 8;

    fn step(&mut self) -> Result<()> {
        std::mem::swap(&mut self.sent, &mut self.spare);
        let blocks = self.of_blocks.len() as u32 / TOTALS;
        let pull = Pull {
            rows: self.tiers.rows(),
            n: self.tiers.layout.incoming.vertex_count(),
            divisors: self.shares.divisors(),
            weighted: self.shares.of_arcs().is_some().into(),
            shares: self.shares.of_arcs().unwrap_or(&self.spare),
            damping: self.damping,
            source_places: &self.source_places,
            old: &self.spare,
            totals: &self.totals,
            sent: &mut self.sent,
            of_blocks: &mut self.of_blocks,
        };
        // SAFETY: the rows are valid, each vertex has a value in every lane, and each block has a
        // part of every total.
        unsafe {
            self.gpu.launch(Grid::blocks(blocks, 1), pull)?;
            let add_up = AddUp { of_blocks: &self.of_blocks, blocks, totals: &mut self.totals };
            Ok(self.gpu.launch(Grid::blocks(2, 1), add_up)?)
        }
    }

    fn residual(&mut self) -> Result<f64> {
        self.residuals.copy_from_slice(&self.totals.download()?[LANES..]);
        Ok(greatest(&self.residuals))
    }
}
