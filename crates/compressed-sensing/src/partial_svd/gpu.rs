//! Sweeps on a GPU. Only small square matrices pass to and from the host, in one copy each way.

use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::kernels::{Gram, Mix, ROW_THREADS};
use super::{Grams, Ritz, SHIFT, Sweeps};
use crate::error::{Result, length};
use crate::operator::Direction;

/// A Gram matrix is summed in parts of at least this many rows, and at most this many parts.
const PART_ROWS: usize = 64;
const MOST_PARTS: usize = 64;

/// A matrix Y on a GPU.
pub(crate) trait DeviceMatrix<T> {
    /// The rows and the columns.
    fn shape(&self) -> [usize; 2];

    /// Sets `output` to Y or Yᵀ times `input`, plus `shift` times `base`.
    ///
    /// # Safety
    /// The input and the output must have `width` columns, and as many rows as the product needs.
    /// Unless the shift is 0, the base must be like the output.
    unsafe fn multiply(
        &self,
        direction: Direction,
        input: &Buffer<T>,
        width: usize,
        shifted: (T, &Buffer<T>),
        output: &mut Buffer<T>,
    ) -> Result<()>;
}

pub(crate) struct DeviceSweeps<'g, T, M> {
    gpu: &'g Gpu,
    pub matrix: M,
    /// Those of the latest [`shrink`](Sweeps::shrink).
    pub factors: [Buffer<T>; 2],
    /// Room for sums of the client's own, and then the parts of both Gram matrices. It is zeroed
    /// whenever the basis is set.
    pub summary: Buffer<T>,
    /// The client's sums, which come along with the Gram matrices and so cost no wait.
    pub client_sums: Vec<T>,
    width: usize,
    /// V, B and C.
    basis: Buffer<T>,
    image: Buffer<T>,
    power: Buffer<T>,
    /// The next basis's mix, and then those of the factors.
    mixes: Buffer<T>,
}

pub(crate) fn gram_parts(rows: usize) -> usize {
    (rows / PART_ROWS).clamp(1, MOST_PARTS)
}

/// Leaves the parts of tallᵀ·tall in the summary, from `start` on.
pub(crate) fn launch_gram<T: Real>(
    gpu: &Gpu,
    (tall, width): (&Buffer<T>, usize),
    summary: &mut Buffer<T>,
    start: usize,
) -> Result<()> {
    let (rows, cells) = (tall.len() / width, width * width);
    let parts = gram_parts(rows);
    assert!(start + parts * cells <= summary.len(), "the summary has room for every part");
    let grid = Grid::blocks(gpu.blocks::<Gram<T>>(Grid::threads(cells as u32)), parts as u32);
    let (rows, width, parts, start) = (rows as u32, width as u32, parts as u32, start as u64);
    // SAFETY: every length was taken from the buffers, or checked against them.
    Ok(unsafe { gpu.launch(grid, Gram { tall, rows, width, parts, start, summary }) }?)
}

pub(crate) fn add_up<T: Real>(parts: &[T], cells: usize) -> Vec<f64> {
    let mut sums = vec![0.0; cells];
    for part in parts.chunks(cells) {
        sums.iter_mut().zip(part).for_each(|(sum, term)| *sum += term.widen());
    }
    sums
}

/// Sets `output` to `tall` times the `outputs` columns of `mixes` from column `first` on.
pub(crate) fn mix<T: Real>(
    gpu: &Gpu,
    (tall, width): (&Buffer<T>, usize),
    (mixes, first, outputs): (&Buffer<T>, usize, usize),
    output: &mut Buffer<T>,
) -> Result<()> {
    assert!((first + outputs) * width <= mixes.len(), "the mixes have these columns");
    let rows = tall.len() / width;
    if output.len() != rows * outputs {
        *output = gpu.allocate(rows * outputs)?;
    }
    let kernel = Mix {
        tall,
        rows: rows as u32,
        width: width as u32,
        mixes,
        first: first as u32,
        outputs: outputs as u32,
        output,
    };
    // SAFETY: every length was taken from the buffers, or checked against them.
    Ok(unsafe { gpu.launch(Grid::strided(rows * ROW_THREADS as usize), kernel) }?)
}

impl<'g, T: Real, M> DeviceSweeps<'g, T, M> {
    pub fn new(gpu: &'g Gpu, matrix: M, client_sums: usize) -> Result<Self> {
        Ok(Self {
            gpu,
            matrix,
            factors: [gpu.allocate(0)?, gpu.allocate(0)?],
            summary: gpu.zeros(client_sums)?,
            client_sums: vec![T::zero(); client_sums],
            width: 0,
            basis: gpu.allocate(0)?,
            image: gpu.allocate(0)?,
            power: gpu.allocate(0)?,
            mixes: gpu.allocate(0)?,
        })
    }

    fn mix_next_basis(&mut self) -> Result<()> {
        mix(self.gpu, (&self.power, self.width), (&self.mixes, 0, self.width), &mut self.basis)
    }
}

impl<T: Real, M: DeviceMatrix<T>> Sweeps<T> for DeviceSweeps<'_, T, M> {
    fn basis(&self) -> Result<Vec<T>> {
        Ok(self.basis.download()?)
    }

    fn set_basis(&mut self, basis: &[T], width: usize) -> Result<()> {
        let (gpu, [rows, columns]) = (self.gpu, self.matrix.shape());
        assert_eq!(basis.len(), columns * width, "the basis has a row for each column");
        let cells = length(width * width)? as usize;
        let gram_values = (gram_parts(columns) + gram_parts(rows)) * cells;
        self.basis = gpu.upload(basis)?;
        self.image = gpu.allocate(rows * width)?;
        self.power = gpu.allocate(columns * width)?;
        self.mixes = gpu.allocate(3 * cells)?;
        self.summary = gpu.zeros(self.client_sums.len() + gram_values)?;
        self.width = width;
        Ok(())
    }

    fn sweep(&mut self) -> Result<()> {
        let Self { matrix, width, basis, image, power, .. } = self;
        // SAFETY: `set_basis` made all three for this matrix and this width.
        unsafe {
            matrix.multiply(Direction::Forward, basis, *width, (T::zero(), basis), image)?;
            matrix.multiply(Direction::Adjoint, image, *width, (T::of(SHIFT), basis), power)
        }
    }

    fn grams(&mut self) -> Result<Grams> {
        let Self { gpu, matrix, summary, client_sums, width, basis, image, .. } = self;
        let ([_, columns], cells) = (matrix.shape(), *width * *width);
        let basis_start = client_sums.len();
        let image_start = basis_start + gram_parts(columns) * cells;
        launch_gram(gpu, (basis, *width), summary, basis_start)?;
        launch_gram(gpu, (image, *width), summary, image_start)?;
        let summary = summary.download()?;
        client_sums.copy_from_slice(&summary[..basis_start]);
        Ok(Grams {
            basis: add_up(&summary[basis_start..image_start], cells),
            image: add_up(&summary[image_start..], cells),
        })
    }

    fn advance(&mut self) {
        std::mem::swap(&mut self.basis, &mut self.power);
    }

    fn rotate(&mut self, ritz: &Ritz<T>) -> Result<()> {
        self.mixes.write(&ritz.next)?;
        self.mix_next_basis()
    }

    fn shrink(&mut self, ritz: &Ritz<T>) -> Result<()> {
        self.mixes.write(&[&ritz.next[..], &ritz.left, &ritz.right].concat())?;
        let (width, rank, [left, right]) = (self.width, ritz.rank(), &mut self.factors);
        mix(self.gpu, (&self.image, width), (&self.mixes, width, rank), left)?;
        mix(self.gpu, (&self.basis, width), (&self.mixes, width + rank, rank), right)?;
        self.mix_next_basis()
    }

    fn into_factors(self) -> Result<[Vec<T>; 2]> {
        Ok([self.factors[0].download()?, self.factors[1].download()?])
    }
}
