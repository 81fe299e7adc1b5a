//! SENSE on a GPU. A group of slices stays there until all have stopped.

mod coil_kernels;
mod coils;
mod picture_kernels;
mod values;

use bytemuck::cast_slice;
use ptx_launch::unstable::{download_with, load_together};
use ptx_launch::{Buffer, Gpu, Grid, KernelInfo, Real};

use super::rounds::Steps;
use super::schedule::{DUAL_STEPS, Turn, wavelets};
use super::{Group, Prior, Problem, Slice};
use crate::complex::Complex;
use crate::error::Result;
use crate::operator::GpuOperator;
use crate::shape::Shape;
use crate::wavelet::DeviceWavelets;
use coils::Coils;
use picture_kernels::{Advance, Penalty, Raise, Review, Shrink};

/// The most blocks along a grid's y.
const MOST_SIGNALS: usize = 65_535;
/// So many samples keep any GPU busy.
const SAMPLES_IN_A_GROUP: usize = 1 << 24;
/// The arrays like a slice's samples: four, and Bluestein's two of up to three times the length.
const ARRAYS: usize = 10;

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    [coil_kernels::kernels::<T>(), picture_kernels::kernels::<T>()].concat()
}

/// Loads the kernels, and finds how many slices fit.
pub(super) fn prepare<T: Real>(gpu: &Gpu, problem: &Problem<'_, T>) -> Result<Group> {
    if problem.coils > MOST_SIGNALS {
        return Err(ptx_launch::Error::CpuOnly(format!("a scan of {} coils", problem.coils)).into());
    }
    let all = [kernels::<T>(), crate::fourier::kernels::<T>(), crate::wavelet::kernels::<T>()];
    load_together(gpu, &all.concat())?;
    let wanted = SAMPLES_IN_A_GROUP / (problem.coils * problem.shape.len());
    let mut slices = wanted.min(MOST_SIGNALS / problem.coils).clamp(1, problem.slices());
    if slices > 1 {
        let fitting = gpu.free_bytes()? as f64 / problem.bytes(ARRAYS, 10);
        slices = (fitting as usize).clamp(1, slices);
    }
    Ok(Group { slices, host_bytes: slices as f64 * problem.bytes(2, 2) })
}

/// Adds up blocks' parts, which lie slice after slice.
fn sums_by_slice<T: Real>(parts: &[T], slices: usize) -> Vec<f64> {
    let sum = |parts: &[T]| parts.iter().map(|part| part.widen()).sum();
    parts.chunks(parts.len() / slices).map(sum).collect()
}

/// For each slice: Aᴴy, each pixel's sum of |S|², and the mean of the last round.
struct Pictures<T> {
    targets: Buffer<T>,
    gains: Buffer<T>,
    means: Buffer<T>,
}

pub(super) struct Iteration<'g, T> {
    gpu: &'g Gpu,
    prior: Prior,
    shape: Shape,
    /// The blocks for each slice.
    blocks: u32,
    coils: Coils<T>,
    lambdas: Buffer<T>,
    is_running: Buffer<u32>,
    pictures: Pictures<T>,
    /// x, z, and the sum of this round's iterates.
    latest: Buffer<T>,
    ahead: Buffer<T>,
    totals: Buffer<T>,
    /// The wavelets with their coefficients, or else the fields before and after a step.
    wavelets: Option<(DeviceWavelets<T>, Buffer<T>)>,
    fields: [Buffer<T>; 2],
    parts: Buffer<T>,
}

impl<'g, T: Real> Iteration<'g, T> {
    pub fn new(gpu: &'g Gpu, problem: &Problem<'_, T>, slices: Vec<Slice<T>>) -> Result<Self> {
        let (prior, shape, count) = (problem.prior, problem.shape, slices.len());
        let mut coils = Coils::new(gpu, problem, &slices)?;
        let pictures = coils.begin(T::of(prior.least_gain()))?;
        let len = pictures.means.len();
        let (mut latest, mut ahead) = (gpu.allocate(len)?, gpu.allocate(len)?);
        latest.copy_from(&pictures.means)?;
        ahead.copy_from(&pictures.means)?;
        let with_coefficients = || -> Result<_> {
            Ok((DeviceWavelets::new(gpu, &wavelets(shape), 2, count as u32)?, gpu.allocate(len)?))
        };
        let field_len = if prior == Prior::TotalVariation { 2 * len } else { 0 };
        let blocks = gpu.blocks::<Review<T>>(Grid::strided(shape.len()));
        Ok(Self {
            lambdas: gpu.upload(&Vec::from_iter(slices.iter().map(|slice| slice.lambda)))?,
            is_running: gpu.upload(&vec![1; count])?,
            totals: gpu.zeros(len)?,
            wavelets: (prior == Prior::Wavelet).then(with_coefficients).transpose()?,
            fields: [gpu.zeros(field_len)?, gpu.allocate(field_len)?],
            parts: gpu.allocate(2 * count * blocks as usize)?,
            gpu,
            prior,
            shape,
            blocks,
            coils,
            pictures,
            latest,
            ahead,
        })
    }

    fn grid(&self) -> Grid {
        Grid::blocks(self.blocks, self.lambdas.len() as u32)
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    fn step(&mut self, turn: Turn) -> Result<()> {
        let (gpu, grid, step) = (self.gpu, self.grid(), T::of(turn.step));
        let (pixels, width) = (self.shape.len() as u32, self.shape.columns as u32);
        let penalty =
            || Penalty { pixels, width, lambdas: &self.lambdas, floor: T::of(turn.floor), step };
        let (has_fields, [fields, raised]) =
            (self.prior == Prior::TotalVariation, &mut self.fields);
        // SAFETY: each buffer has a picture for each slice, and a field that is used has two.
        unsafe {
            self.coils.descend(&mut self.ahead, &self.pictures.targets, step)?;
            if let Some((basis, coefficients)) = &mut self.wavelets {
                let sums = wavelets(self.shape).coarsest();
                let (sum_rows, sum_columns) = (sums.rows as u32, sums.columns as u32);
                basis.set_shift(turn.shift);
                basis.apply_adjoint(&self.ahead, coefficients)?;
                gpu.launch(
                    grid,
                    Shrink { penalty: penalty(), coefficients, sum_rows, sum_columns },
                )?;
                basis.apply(coefficients, &mut self.ahead)?;
            }
            for _ in 0..if has_fields { DUAL_STEPS } else { 0 } {
                gpu.launch(
                    grid,
                    Raise { penalty: penalty(), inputs: &self.ahead, fields, raised },
                )?;
                std::mem::swap(fields, raised);
            }
            let advance = Advance {
                penalty: penalty(),
                has_fields: has_fields.into(),
                is_quadratic: (self.prior == Prior::L2).into(),
                fields,
                momentum: T::of(turn.momentum),
                ahead: &mut self.ahead,
                latest: &mut self.latest,
                totals: &mut self.totals,
            };
            Ok(gpu.launch(grid, advance)?)
        }
    }

    fn review(&mut self, steps: usize) -> Result<Vec<[f64; 2]>> {
        let (grid, slices) = (self.grid(), self.lambdas.len());
        let review = Review {
            pixels: self.shape.len() as u32,
            slices: slices as u32,
            is_running: &self.is_running,
            gains: &self.pictures.gains,
            share: T::of(1.0 / steps as f64),
            totals: &mut self.totals,
            means: &mut self.pictures.means,
            parts: &mut self.parts,
        };
        // SAFETY: each buffer was made for these slices, and there are two parts for each block.
        unsafe { self.gpu.launch(grid, review) }?;
        let sums = sums_by_slice(&self.parts.download()?, 2 * slices);
        Ok((0..slices).map(|slice| [sums[slice], sums[slices + slice]]).collect())
    }

    fn steer(&mut self, is_running: &[bool]) -> Result<()> {
        Ok(self.is_running.write(&Vec::from_iter(is_running.iter().map(|&runs| runs.into())))?)
    }

    fn finish(&mut self) -> Result<Vec<(Vec<Complex<T>>, f64)>> {
        let (means, len) = (&self.pictures.means, 2 * self.shape.len());
        // SAFETY: there is a mean for each slice.
        let misfits = unsafe { self.coils.misfits(means) }?;
        let split = |_, piece: &[T]| {
            Vec::from_iter(piece.chunks(len).map(|picture| cast_slice(picture).to_vec()))
        };
        let pictures = download_with(means, 0..means.len(), len, split)?;
        Ok(pictures.into_iter().flatten().zip(misfits).collect())
    }
}
