//! The transforms on a GPU: the whole spectrum in a few stages, and then a pick from it.
//!
//! For the DCT of a picture that is three launches: the rows with their signs, the columns, and
//! the pick. The only table that grows with the picture has a place for each measurement.

pub(super) mod complex;
mod cosine_kernels;
mod long_cosines;
mod pairing;
mod product;
mod sampling;
mod signs;
mod stages;

use std::sync::Arc;

use ptx_launch::{Buffer, Gpu, KernelInfo, Real};

use super::cpu::Transform;
use super::{Sample, Subsampled};
use crate::error::Result;
use crate::fourier::{self, Axis, TilePlan};
use crate::operator::{Direction, GpuOperator, Operator, check_buffers};
use cosine_kernels::CosineLines;
use long_cosines::MergeCosines;
use pairing::{Reorder, Rotate};
use product::Product;
use sampling::{Pick, Sampling};
use signs::Signs;
use stages::{Stage, Workspace};

/// What an operator keeps on the device.
struct Tables<T> {
    signs: Signs,
    stages: Vec<Stage<T>>,
    /// None if the measurements are the whole spectrum, in order.
    sampling: Option<Sampling<T>>,
}

impl<T: Real> Tables<T> {
    fn new(gpu: &Gpu, operator: &Subsampled<T>) -> Result<Self> {
        let (shape, samples) = (operator.shape, &operator.samples);
        let (stages, sampling) = match operator.transform {
            Transform::Cosine(_) => {
                let places: Vec<u32> = samples.iter().map(|sample| sample.position).collect();
                let is_whole = places.len() == shape.len() && places.is_sorted();
                let sampling = (!is_whole).then(|| Sampling::new(gpu, shape.len(), &places, &[]));
                (Stage::cosines(gpu, shape)?, sampling.transpose()?)
            }
            Transform::Fourier(_) => {
                let stages = Stage::fourier(gpu, shape)?;
                let place = |sample: &Sample| 2 * sample.position + u32::from(sample.imaginary);
                let places: Vec<u32> = samples.iter().map(place).collect();
                let weights: Vec<T> = samples.iter().map(|sample| T::of(sample.weight)).collect();
                (stages, Some(Sampling::new(gpu, 2 * shape.len(), &places, &weights)?))
            }
        };
        let signs = Signs::new(gpu, operator.signs.as_deref().unwrap_or_default())?;
        Ok(Self { signs, stages, sampling })
    }
}

pub(super) struct Products<T> {
    gpu: Gpu,
    tables: Arc<Tables<T>>,
    signals: u32,
    /// The lengths of a signal and of its measurements.
    lengths: [u32; 2],
    workspaces: Vec<Option<Workspace<T>>>,
    /// Stages write this and the result in turn.
    between: Buffer<T>,
    /// The forward product's spectrum, and the adjoint's, which stays 0 wherever nothing is sampled.
    spectrum: Buffer<T>,
    sampled_spectrum: Buffer<T>,
}

impl<T: Real> Products<T> {
    pub fn new(gpu: &Gpu, operator: &Subsampled<T>, signals: u32) -> Result<Self> {
        let tables = operator.resident.get_or_upload(gpu, || Tables::new(gpu, operator))?;
        let (measurements, pixels) = Operator::shape(operator);
        let between = if tables.stages.len() > 1 { pixels * signals as usize } else { 0 };
        let spectrum_len = tables.sampling.as_ref().map_or(0, |sampling| sampling.spectrum_len);
        let spectra = spectrum_len as usize * signals as usize;
        let workspaces = tables.stages.iter().map(|stage| stage.workspace(gpu, signals));
        Ok(Self {
            gpu: gpu.clone(),
            signals,
            lengths: [pixels as u32, measurements as u32],
            workspaces: workspaces.collect::<Result<_>>()?,
            between: gpu.allocate(between)?,
            spectrum: gpu.allocate(spectra)?,
            sampled_spectrum: gpu.zeros(spectra)?,
            tables,
        })
    }
}

impl<T: Real> GpuOperator<T> for Products<T> {
    fn multiply(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let Self { gpu, tables, workspaces, between, spectrum, sampled_spectrum, .. } = self;
        let (signals, lengths) = (self.signals, self.lengths);
        let (input_len, output_len) = (direction.pick(lengths), direction.reversed().pick(lengths));
        check_buffers(signals, &[(input, input_len), (output, output_len)])?;

        let product = Product { gpu, signals, direction };
        let mut stage = |number: usize, input: &Buffer<T>, output: &mut Buffer<T>| {
            let stage = (&tables.stages[number], &mut workspaces[number]);
            // SAFETY: the signal was checked, and the other arrays were made for these stages.
            unsafe { product.run(stage, tables.signs.view(number == 0), input, output) }
        };
        let mut transform = |input: &Buffer<T>, output: &mut Buffer<T>| {
            let count = tables.stages.len();
            for done in 0..count {
                let (source, target) = match (count - done) % 2 {
                    1 => (&*between, &mut *output),
                    _ => (&*output, &mut *between),
                };
                let number = direction.pick([done, count - 1 - done]);
                stage(number, if done == 0 { input } else { source }, target)?;
            }
            Ok(())
        };
        let Some(sampling) = &tables.sampling else { return transform(input, output) };
        let pick = |input: &Buffer<T>, output: &mut Buffer<T>| {
            // SAFETY: the measurements were checked, and the spectra were made for this sampling.
            unsafe { sampling.run(gpu, signals, direction, input, output) }
        };
        if direction == Direction::Forward {
            transform(input, spectrum)?;
            pick(spectrum, output)
        } else {
            pick(input, sampled_spectrum)?;
            transform(sampled_spectrum, output)
        }
    }
}

/// Those that this operator may launch. Most DCTs need only two, and compiling takes time.
pub(super) fn kernels_for<T: Real>(operator: &Subsampled<T>) -> Vec<KernelInfo> {
    let sides_fit = Axis::all_of(&operator.shape.lengths).into_iter().all(TilePlan::<T>::suits);
    match operator.transform {
        Transform::Cosine(_) if sides_fit => {
            vec![KernelInfo::of::<CosineLines<T>>(), KernelInfo::of::<Pick<T>>()]
        }
        Transform::Cosine(_) => kernels::<T>(),
        Transform::Fourier(_) => {
            let own = vec![KernelInfo::of::<Reorder<T>>(), KernelInfo::of::<Pick<T>>()];
            [own, fourier::kernels::<T>()].concat()
        }
    }
}

pub(in crate::operator) fn kernels<T: Real>() -> Vec<KernelInfo> {
    let own = vec![
        KernelInfo::of::<CosineLines<T>>(),
        KernelInfo::of::<MergeCosines<T>>(),
        KernelInfo::of::<Reorder<T>>(),
        KernelInfo::of::<Rotate<T>>(),
        KernelInfo::of::<Pick<T>>(),
    ];
    [own, fourier::kernels::<T>()].concat()
}
