//! Completion's steps on a GPU. Only small square matrices pass to and from the host.

use ptx_launch::ptx::WARP;
use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::kernels::{Gram, Mix, ROW_THREADS, Spread, Update};
use super::observed::Observed;
use super::subspace::{Grams, SHIFT};
use super::{Pace, Steps};
use crate::error::{Result, length};
use crate::operator::{DeviceLines, Lines};

/// A Gram matrix is summed in parts of at least this many rows, and at most this many parts.
const PART_ROWS: usize = 64;
const MOST_PARTS: usize = 64;

/// Y by rows, or by columns.
struct Side<T> {
    count: usize,
    observed: DeviceLines<T>,
    y: Buffer<T>,
    velocity: Buffer<T>,
    /// B or C, and this side's factor of X.
    product: Buffer<T>,
    factor: Buffer<T>,
}

impl<T: Real> Side<T> {
    fn new(gpu: &Gpu, observed: &Lines<T>) -> Result<Self> {
        Ok(Self {
            count: observed.count(),
            observed: DeviceLines::new(gpu, observed)?,
            y: gpu.zeros(observed.values.len())?,
            velocity: gpu.zeros(observed.values.len())?,
            product: gpu.allocate(0)?,
            factor: gpu.allocate(0)?,
        })
    }

    fn parts(&self) -> usize {
        (self.count / PART_ROWS).clamp(1, MOST_PARTS)
    }
}

pub(super) struct Iteration<'a, T> {
    gpu: &'a Gpu,
    /// The rows and the columns.
    sides: [Side<T>; 2],
    width: usize,
    basis: Buffer<T>,
    mix: Buffer<T>,
    /// The parts of both Gram matrices, and then of the misfit, so that one download brings all.
    summary: Buffer<T>,
    update_blocks: u32,
}

/// output = tall·mix
fn mix<T: Real>(
    gpu: &Gpu,
    tall: &Buffer<T>,
    width: usize,
    (staged, mix): (&mut Buffer<T>, &[T]),
    output: &mut Buffer<T>,
) -> Result<()> {
    let (rows, outputs) = (tall.len() / width, mix.len() / width);
    if output.len() != rows * outputs {
        *output = gpu.allocate(rows * outputs)?;
    }
    staged.write(mix)?;
    let kernel = Mix {
        tall,
        rows: rows as u32,
        width: width as u32,
        mix: staged,
        outputs: outputs as u32,
        output,
    };
    // SAFETY: every length was taken from the buffers themselves.
    Ok(unsafe { gpu.launch(Grid::strided(rows * ROW_THREADS as usize), kernel) }?)
}

impl<'a, T: Real> Iteration<'a, T> {
    pub fn new(gpu: &'a Gpu, observed: &Observed<T>) -> Result<Self> {
        let sides = [Side::new(gpu, &observed.rows)?, Side::new(gpu, &observed.columns)?];
        let update_blocks = gpu
            .blocks::<Update<T>>(Grid::strided(sides[0].count.max(sides[1].count) * WARP as usize));
        let (basis, mix, summary) = (gpu.allocate(0)?, gpu.allocate(0)?, gpu.allocate(0)?);
        Ok(Self { gpu, sides, width: 0, basis, mix, summary, update_blocks })
    }

    fn gram_values(&self) -> usize {
        (self.sides[0].parts() + self.sides[1].parts()) * self.width * self.width
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    fn basis(&self) -> Result<Vec<T>> {
        Ok(self.basis.download()?)
    }

    fn set_basis(&mut self, basis: &[T], width: usize) -> Result<()> {
        length(width * width)?;
        (self.basis, self.width, self.mix) =
            (self.gpu.upload(basis)?, width, self.gpu.allocate(width * width)?);
        self.summary = self.gpu.zeros(self.gram_values() + self.update_blocks as usize)?;
        for side in &mut self.sides {
            side.product = self.gpu.allocate(side.count * width)?;
        }
        Ok(())
    }

    fn sweep(&mut self) -> Result<Grams> {
        let (gram_values, cells) = (self.gram_values(), self.width * self.width);
        let Self { gpu, sides: [rows, columns], basis, summary, .. } = self;
        let (width, row_parts) = (self.width as u32, rows.parts());
        let mut multiply = |side: &mut Side<T>, input: &Buffer<T>, shift: f64, first: usize| {
            let (lines, parts) = (side.observed.view(), side.parts() as u32);
            let spread = Spread {
                lines,
                y: &side.y,
                input,
                width,
                base: basis,
                shift: T::of(shift),
                output: &mut side.product,
            };
            // SAFETY: the input has a row for each index, the product one for each line, and so has
            // the basis where it is read. The summary has room for every part.
            unsafe {
                gpu.launch(Grid::strided(side.count * ROW_THREADS as usize), spread)?;
                let gram = Gram {
                    tall: &side.product,
                    rows: side.count as u32,
                    width,
                    parts,
                    first: first as u32,
                    summary,
                };
                gpu.launch(Grid::blocks(gpu.blocks::<Gram<T>>(Grid::strided(cells)), parts), gram)
            }
        };
        multiply(rows, basis, 0.0, 0)?;
        multiply(columns, &rows.product, SHIFT, row_parts)?;

        let summary = summary.download()?;
        let (grams, misfits) = summary.split_at(gram_values);
        let (image, power) = grams.split_at(row_parts * cells);
        let add_up = |parts: &[T], len: usize| -> Vec<f64> {
            (0..len)
                .map(|cell| parts[cell..].iter().step_by(len).map(|part| part.widen()).sum())
                .collect()
        };
        Ok(Grams {
            image: add_up(image, cells),
            power: add_up(power, cells),
            misfit: add_up(misfits, 1)[0],
        })
    }

    fn rotate(&mut self, next: &[T]) -> Result<()> {
        mix(self.gpu, &self.sides[1].product, self.width, (&mut self.mix, next), &mut self.basis)
    }

    fn update(&mut self, left: &[T], right: &[T], Pace { step, momentum }: Pace<T>) -> Result<()> {
        let (first, rank) = (self.gram_values() as u64, (left.len() / self.width) as u32);
        let Self { gpu, sides: [rows, columns], width, basis, mix: staged, summary, update_blocks } =
            self;
        mix(gpu, &rows.product, *width, (staged, left), &mut rows.factor)?;
        mix(gpu, basis, *width, (staged, right), &mut columns.factor)?;
        let mut update = |side: &mut Side<T>, other: &Buffer<T>| {
            let Side { observed, y, velocity, factor: own, .. } = side;
            let update = Update {
                lines: observed.view(),
                y,
                velocity,
                own,
                other,
                rank,
                step,
                momentum,
                first,
                summary,
            };
            // SAFETY: the factors have `rank` values for each row and each column, and the summary
            // ends with one for each block.
            unsafe { gpu.launch(Grid::blocks(*update_blocks, 1), update) }
        };
        update(rows, &columns.factor)?;
        Ok(update(columns, &rows.factor)?)
    }

    fn factors(self) -> Result<[Vec<T>; 2]> {
        Ok([self.sides[0].factor.download()?, self.sides[1].factor.download()?])
    }
}
