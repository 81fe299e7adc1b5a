//! The complex transform on a GPU: a launch for each axis, and one to pick from the spectrum.

use std::sync::Arc;

use ptx_launch::{Buffer, Gpu, KernelInfo, Real};

use super::sampling::{Pick, Sampling};
use crate::error::Result;
use crate::fourier::{self, Axis, Plan, Transform};
use crate::operator::{Direction, GpuOperator, InterleavedFourier, Operator, check_buffers};

/// What an operator keeps on the device.
struct Tables<T> {
    plan: Arc<Plan<T>>,
    sampling: Option<Sampling<T>>,
}

impl<T: Real> Tables<T> {
    fn new(gpu: &Gpu, operator: &InterleavedFourier<T>) -> Result<Self> {
        let plan = Plan::unitary(gpu, &Axis::all_of(&operator.shape.lengths), operator.centred)?;
        let sampling = operator.positions.as_ref().map(|positions| {
            let parts = Vec::from_iter(positions.iter().flat_map(|at| [2 * at, 2 * at + 1]));
            Sampling::new(gpu, 2 * operator.shape.len(), &parts, &[])
        });
        Ok(Self { plan: Arc::new(plan), sampling: sampling.transpose()? })
    }
}

pub(crate) struct Products<T> {
    gpu: Gpu,
    tables: Arc<Tables<T>>,
    signals: u32,
    /// The real values in a signal's measurements.
    measurements: u32,
    transform: Transform<T>,
    /// The forward product's spectrum, and the adjoint's, which stays 0 wherever nothing is sampled.
    spectrum: Buffer<T>,
    sampled_spectrum: Buffer<T>,
}

impl<T: Real> Products<T> {
    pub fn new(gpu: &Gpu, operator: &InterleavedFourier<T>, signals: u32) -> Result<Self> {
        let tables = operator.resident.get_or_upload(gpu, || Tables::new(gpu, operator))?;
        let (rows, columns) = operator.shape();
        let spectra = if tables.sampling.is_some() { columns * signals as usize } else { 0 };
        Ok(Self {
            gpu: gpu.clone(),
            signals,
            measurements: rows as u32,
            transform: Transform::new(gpu, tables.plan.clone(), signals)?,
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
        let Self { gpu, tables, signals, transform, spectrum, sampled_spectrum, .. } = self;
        let Some(sampling) = &tables.sampling else {
            return transform.run(direction, input, output);
        };
        check_buffers(*signals, &[(direction.pick([&*output, input]), self.measurements)])?;
        let pick = |input: &Buffer<T>, output: &mut Buffer<T>| {
            // SAFETY: the measurements were checked, and the spectra were made for this sampling.
            unsafe { sampling.run(gpu, *signals, direction, input, output) }
        };
        if direction == Direction::Forward {
            transform.run(direction, input, spectrum)?;
            pick(spectrum, output)
        } else {
            pick(input, sampled_spectrum)?;
            transform.run(direction, sampled_spectrum, output)
        }
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    [fourier::kernels::<T>(), vec![KernelInfo::of::<Pick<T>>()]].concat()
}
