//! Radix selection on a GPU, with no visit to the host.

use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::kernels::{BINS, Count, Keep, Selection, digits};
use crate::error::{Result, ensure};

/// Each block resolves the digits so far for itself, so it should have more to do than that.
const VALUES_PER_THREAD: usize = 4;

/// Scratch space for selecting from vectors of one length.
pub(crate) struct Selector {
    gpu: Gpu,
    len: u32,
    blocks: u32,
    histograms: Buffer<u32>,
    block_histograms: Buffer<u32>,
}

impl Selector {
    pub fn new(gpu: &Gpu, len: u32) -> Result<Self> {
        let blocks =
            gpu.blocks::<Count<f32>>(Grid::strided((len as usize).div_ceil(VALUES_PER_THREAD)));
        Ok(Self {
            gpu: gpu.clone(),
            len,
            blocks,
            histograms: gpu.allocate((digits::<f64>() * BINS) as usize)?,
            block_histograms: gpu.allocate((blocks * BINS) as usize)?,
        })
    }

    pub fn keep_largest<T: Real>(&mut self, values: &mut Buffer<T>, count: u32) -> Result<()> {
        let Self { gpu, len, blocks, histograms, block_histograms } = self;
        ensure(
            values.len() == *len as usize && (1..=*len).contains(&count),
            "the selection does not fit its vector",
        )?;
        let (grid, len) = (Grid::blocks(*blocks, 1), *len);
        histograms.fill_bytes(0)?;
        for digit in 0..=digits::<T>() {
            let selection = Selection { values, len, count, histograms, block_histograms };
            // SAFETY: there are `len` values, and a histogram for each digit and for each block.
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
