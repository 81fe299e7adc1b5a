//! The pixels' eigenvectors on a GPU. The host waits only for the finished maps.

use ptx_launch::unstable::load_together;
use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::Pixels;
use super::kernels::{Eigenvectors, Lines, THREADS, kernels, pixels_in_a_block};
use super::polynomial::{Polynomial, TERMS, terms};
use crate::complex::Complex;
use crate::error::{Result, length};

pub(super) struct Maps<'g, T> {
    gpu: &'g Gpu,
    shape: [usize; 4],
    crop: T,
    row_terms: Buffer<T>,
    column_terms: Buffer<T>,
    coefficients: Buffer<T>,
    start: Buffer<T>,
    lines: Buffer<T>,
    values: Buffer<T>,
}

impl<'g, T: Real> Maps<'g, T> {
    pub fn new(gpu: &'g Gpu, shape: [usize; 4], crop: T) -> Result<Self> {
        let [slices, coils, rows, columns] = shape;
        length(TERMS * columns.max(rows * coils * coils))?;
        load_together(gpu, &kernels::<T>())?;
        Ok(Self {
            gpu,
            shape,
            crop,
            row_terms: gpu.upload(&terms(rows))?,
            column_terms: gpu.upload(&terms(columns))?,
            coefficients: gpu.allocate((TERMS * coils).pow(2))?,
            start: gpu.allocate(2 * coils)?,
            lines: gpu.allocate(rows * TERMS * coils * coils)?,
            values: gpu.zeros(2 * slices * coils * rows * columns)?,
        })
    }
}

impl<T: Real> Pixels<T> for Maps<'_, T> {
    fn find_maps(&mut self, slice: usize, polynomial: &Polynomial<T>) -> Result<()> {
        self.coefficients.write(&polynomial.coefficients)?;
        self.start.write(&polynomial.start)?;
        let [_, coils, rows, columns] = self.shape.map(|len| len as u32);
        let grid = Grid::strided(self.lines.len());
        let lines = Lines {
            coefficients: &self.coefficients,
            row_terms: &self.row_terms,
            rows,
            line_len: TERMS as u32 * coils * coils,
            lines: &mut self.lines,
        };
        // SAFETY: the buffers were made for this shape.
        unsafe { self.gpu.launch(grid, lines) }?;

        let (pixels, width) = (rows * columns, pixels_in_a_block(coils));
        let eigenvectors = Eigenvectors {
            lines: &self.lines,
            column_terms: &self.column_terms,
            start: &self.start,
            coils,
            columns,
            pixels,
            width,
            crop: self.crop,
            first_map: slice as u64 * u64::from(coils),
            maps: &mut self.values,
        };
        let grid = Grid::strided(pixels.div_ceil(width) as usize * THREADS as usize);
        // SAFETY: so were these, the slice is one of the scan's, and `width` matrices fit a block.
        Ok(unsafe { self.gpu.launch(grid, eigenvectors) }?)
    }

    fn into_maps(self) -> Result<Vec<Complex<T>>> {
        Ok(bytemuck::cast_slice(&self.values.download()?).to_vec())
    }
}
