//! Radix selection on a GPU, with no visit to the host.

use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::kernels::{BINS, Count, Keep, Selection, digits};
use crate::error::{Result, ensure};

/// Each block resolves the digits so far for itself, so it should have more to do than that.
const VALUES_PER_THREAD: usize = 4;

/// Scratch space for selecting from each of some vectors of one length, one after another.
pub(crate) struct Selector {
    gpu: Gpu,
    len: u32,
    vectors: u32,
    blocks: u32,
    histograms: Buffer<u32>,
    block_histograms: Buffer<u32>,
}

impl Selector {
    pub fn new(gpu: &Gpu, len: u32, vectors: u32) -> Result<Self> {
        let threads = (len as usize).div_ceil(VALUES_PER_THREAD) * vectors as usize;
        let blocks = gpu.blocks::<Count<f32>>(Grid::strided(threads)).div_ceil(vectors);
        Ok(Self {
            gpu: gpu.clone(),
            len,
            vectors,
            blocks,
            histograms: gpu.allocate((vectors * digits::<f64>() * BINS) as usize)?,
            block_histograms: gpu.allocate((vectors * blocks * BINS) as usize)?,
        })
    }

    pub fn keep_largest<T: Real>(&mut self, values: &mut Buffer<T>, count: u32) -> Result<()> {
        let Self { gpu, len, vectors, blocks, histograms, block_histograms } = self;
        ensure(
            values.len() == *len as usize * *vectors as usize && (1..=*len).contains(&count),
            "the selection does not fit its vector",
        )?;
        let (grid, len) = (Grid::blocks(*blocks, *vectors), *len);
        histograms.fill_bytes(0)?;
        for digit in 0..=digits::<T>() {
            let selection = Selection { values, len, count, histograms, block_histograms };
            // SAFETY: each vector has `len` values, and a histogram for each digit and for each block.
            unsafe {
                if digit < digits::<T>() {
                    gpu.launch(grid, Count { selection, digit })
                } else {
                    gpu.launch(grid, Keep { selection })
                }
            }?;
        }
        Ok(())
    }
}
