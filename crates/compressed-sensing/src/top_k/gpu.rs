//! Radix selection on a GPU, with no visit to the host.

use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::kernels::{BINS, Count, Keep, Selection, digits};
use super::list::list_nonzeros;
use super::pairs::{KeepPairs, Moduli};
use crate::error::{Result, ensure, length};
use crate::operator::{Support, Width};

/// Each block resolves the digits so far for itself, so it should have more to do than that.
const VALUES_PER_THREAD: usize = 4;

/// Selects entries from each of some vectors of one length, one after another.
pub(crate) struct Selector<T> {
    radix: Radix,
    /// If the entries are complex, the moduli of those that were kept last, and else 0.
    moduli: Option<Buffer<T>>,
}

impl<T: Real> Selector<T> {
    /// Each vector has `len` values.
    pub fn new(gpu: &Gpu, len: usize, width: Width, vectors: usize) -> Result<Self> {
        let entries = width.entries(len);
        let moduli = (width == Width::Complex).then(|| gpu.allocate(entries * vectors));
        let radix = Radix::new(gpu, entries as u32, vectors as u32)?;
        Ok(Self { radix, moduli: moduli.transpose()? })
    }

    pub fn keep_largest(&mut self, values: &mut Buffer<T>, count: u32) -> Result<()> {
        self.keep_largest_times(T::one(), values, count)
    }

    /// Moduli are compared once they are multiplied by `factor`.
    pub(super) fn keep_largest_times(
        &mut self,
        factor: T,
        values: &mut Buffer<T>,
        count: u32,
    ) -> Result<()> {
        let Some(moduli) = &mut self.moduli else { return self.radix.keep_largest(values, count) };
        ensure(values.len() == 2 * moduli.len(), "the selection does not fit its vector")?;
        let (gpu, len) = (self.radix.gpu.clone(), length(values.len())?);
        // SAFETY: there are `len` values, and half as many moduli.
        unsafe {
            gpu.launch(Grid::threads(len / 2), Moduli { moduli, len: len / 2, values, factor })?;
            self.radix.keep_largest(moduli, count)?;
            Ok(gpu.launch(Grid::threads(len), KeepPairs { values, len, moduli })?)
        }
    }

    /// Lists the entries that were kept last. `kept` is zero at the others, and only there.
    pub fn list(&self, kept: &Buffer<T>, support: &mut Support) -> Result<()> {
        list_nonzeros(&self.radix.gpu, self.moduli.as_ref().unwrap_or(kept), support)
    }
}

/// Scratch space for selecting among real values.
struct Radix {
    gpu: Gpu,
    len: u32,
    vectors: u32,
    blocks: u32,
    histograms: Buffer<u32>,
    block_histograms: Buffer<u32>,
}

impl Radix {
    fn new(gpu: &Gpu, len: u32, vectors: u32) -> Result<Self> {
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

    fn keep_largest<T: Real>(&mut self, values: &mut Buffer<T>, count: u32) -> Result<()> {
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
