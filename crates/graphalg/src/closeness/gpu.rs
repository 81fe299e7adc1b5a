//! Searches on a GPU, in waves of as many batches as it has room for.

use std::ops::ControlFlow::{Break, Continue};

use ptx_launch::ptx::WARP;
use ptx_launch::unstable::{Polling, load_together, repeat};
use ptx_launch::{Buffer, Gpu, Grid, Kernel, Observer};

use super::Tally;
use super::kernels::{Advance, BATCH, BIT_WORDS, Searches, Start, TALLY_WORDS, kernels};
use crate::advance::Queue;
use crate::balls::in_balls;
use crate::error::Result;
use crate::progress::proceed;
use crate::{Graph, Part};

/// The arrays of [`Searches`].
struct Wave {
    blocks: usize,
    vertices: usize,
    bits: Buffer<u64>,
    arrivals: Buffer<u32>,
    has_arrived: Buffer<u32>,
    frontiers: Buffer<u32>,
    arcs_before: Buffer<u32>,
    cursors: Buffer<u64>,
    state: Buffer<u32>,
}

impl Wave {
    fn new(gpu: &Gpu, blocks: usize, vertices: usize) -> Result<Self> {
        let entries = blocks * vertices;
        Ok(Self {
            blocks,
            vertices,
            bits: gpu.allocate(entries * BIT_WORDS as usize)?,
            arrivals: gpu.allocate(entries)?,
            has_arrived: gpu.zeros(blocks * vertices.div_ceil(WARP as usize))?,
            frontiers: gpu.allocate(entries)?,
            arcs_before: gpu.allocate(entries)?,
            cursors: gpu.allocate(2 * blocks)?,
            state: gpu.zeros(2 * blocks)?,
        })
    }

    /// With fewer blocks, if that many do not fit.
    fn fitting(gpu: &Gpu, blocks: usize, vertices: usize) -> Result<Self> {
        match Self::new(gpu, blocks, vertices) {
            Err(error) if error.is_full_gpu() && blocks > 1 => {
                Self::fitting(gpu, blocks / 2, vertices)
            }
            outcome => outcome,
        }
    }

    fn searches(&mut self) -> Searches<'_> {
        let Self { bits, arrivals, has_arrived, frontiers, arcs_before, cursors, state, .. } = self;
        let queue = Queue { vertices: frontiers, arcs_before, cursor: cursors };
        Searches { n: self.vertices as u32, bits, arrivals, has_arrived, queue, state }
    }

    fn has_ended(&self) -> Result<bool> {
        Ok(self.state.download()?.as_chunks().0.iter().all(|&[_, arrivals]| arrivals == 0))
    }
}

pub(super) fn tallies(
    gpu: &Gpu,
    graph: &Graph,
    part: Part,
    observer: &Observer,
) -> Result<Vec<Tally>> {
    load_together(gpu, &kernels())?;
    let (count, rows, batch) = (graph.vertex_count(), graph.outgoing.on(gpu)?, BATCH as usize);
    let sources = &gpu.upload(&in_balls(&graph.outgoing, part, batch))?;
    let tallies = &mut gpu.zeros(count * TALLY_WORDS as usize)?;
    let threads = sources.len().div_ceil(batch) * Advance::BLOCK.threads() as usize;
    let blocks = gpu.blocks::<Advance>(Grid::strided(threads)).max(1);
    let mut wave = Wave::fitting(gpu, blocks as usize, count)?;

    for first in (0..sources.len()).step_by(wave.blocks * batch) {
        let end = sources.len().min(first + wave.blocks * batch);
        let grid = Grid::blocks((end - first).div_ceil(batch) as u32, 1);
        wave.bits.fill_bytes(0)?;
        let start =
            Start { searches: wave.searches(), sources, first: first as u32, end: end as u32 };
        // SAFETY: the sources are distinct vertices, and the wave has a stretch for each block.
        unsafe { gpu.launch(grid, start) }?;
        let advance = |wave: &mut Wave| -> Result<()> {
            let kernel = Advance { searches: wave.searches(), rows: rows.rows(), tallies };
            // SAFETY: as above; the rows are valid, and a level lists no vertex twice.
            Ok(unsafe { gpu.launch(grid, kernel) }?)
        };
        repeat(&mut wave, Polling::every(8), advance, |wave, _| {
            let (done, flow) =
                if wave.has_ended()? { (end, Break(())) } else { (first, Continue(())) };
            proceed(observer.report(done, Some(sources.len()), None)).map(|()| flow)
        })?;
    }
    let tally = |&[others, distances, low, high]: &[u64; TALLY_WORDS as usize]| Tally {
        others,
        distances,
        reciprocals: (u128::from(high) << 32) + u128::from(low),
    };
    Ok(tallies.download()?.as_chunks().0.iter().map(tally).collect())
}
