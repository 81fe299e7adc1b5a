//! VAMP iterations on a GPU.

use ptx_launch::unstable::download_with;
use ptx_launch::{Buffer, Gpu, Real};

use super::Tuning;
use super::kernels::{Blend, Denoise, Extract, ExtractAssumed, SETTING_LEN, Weigh};
use super::noisy::{Setting, Spectrum};
use crate::error::Result;
use crate::solver::{Batch, DeviceBatch, GPU_STRIDE, Problem, Steps};
use crate::vector::norm;
use crate::{DenseMatrix, Operator};

/// What an iteration with noise weighs the rows by.
struct Weights<'p, T> {
    spectrum: Spectrum<'p, T>,
    squares: Buffer<T>,
    /// The survivors that each signal assumes, and the settings for those.
    assumed: Vec<(T, Setting<T>)>,
    settings: Buffer<T>,
}

impl<'p, T: Real> Weights<'p, T> {
    fn new(gpu: &Gpu, spectrum: Spectrum<'p, T>, signals: usize) -> Result<Self> {
        Ok(Self {
            spectrum,
            squares: gpu.upload(spectrum.squares)?,
            assumed: vec![(T::zero(), Setting::default()); signals],
            settings: gpu.allocate(SETTING_LEN as usize * signals)?,
        })
    }

    /// Brings the settings up to date with the controls of the signals that are running.
    fn follow(&mut self, controls: &[T]) -> Result<()> {
        let mut has_changed = false;
        for (assumed, &control) in self.assumed.iter_mut().zip(controls) {
            if control > T::zero() && control != assumed.0 {
                *assumed = (control, self.spectrum.setting(control.widen()));
                has_changed = true;
            }
        }
        if has_changed {
            let fields = self.assumed.iter().flat_map(|(_, s)| [s.share, s.ridge, s.threshold]);
            self.settings.write(&Vec::from_iter(fields))?;
        }
        Ok(())
    }
}

pub(super) struct Iteration<'p, T> {
    gpu: &'p Gpu,
    tuning: Tuning<T>,
    /// None if the rows are orthonormal, and y is taken as exact.
    weights: Option<Weights<'p, T>>,
    /// 0 in the first iteration, which has nothing to blend with.
    damping: T,
    batch: DeviceBatch<T>,
    /// r₁.
    noisy: Buffer<T>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(
        gpu: &'p Gpu,
        problem: &Problem<'_, T>,
        tuning: Tuning<T>,
        spectrum: Option<Spectrum<'p, T>>,
    ) -> Result<Self> {
        let weights =
            spectrum.map(|spectrum| Weights::new(gpu, spectrum, problem.ys.len())).transpose()?;
        let batch = DeviceBatch::new(gpu, problem)?;
        Ok(Self { gpu, tuning, weights, damping: T::zero(), noisy: batch.like_estimate()?, batch })
    }

    /// The length of each signal's last residual, once it is multiplied by `unmixer`.
    pub fn residuals_after(&self, unmixer: &DenseMatrix<T>) -> Result<Vec<f64>> {
        let ((rows, columns), residuals) = (unmixer.shape(), &self.batch.residual);
        let signals = residuals.len() / columns;
        let mut unmixed = self.gpu.allocate(rows * signals)?;
        unmixer.on_gpu(self.gpu, signals as u32)?.apply(residuals, &mut unmixed)?;
        let lengths = |_, piece: &[T]| Vec::from_iter(piece.chunks(rows).map(norm));
        Ok(download_with(&unmixed, 0..unmixed.len(), rows, lengths)?.concat())
    }
}

/// The loop only borrows it, because the residuals are asked for afterwards.
impl<T: Real> Steps<T> for &mut Iteration<'_, T> {
    const STRIDE: usize = GPU_STRIDE;

    fn step(&mut self) -> Result<()> {
        let damping = std::mem::replace(&mut self.damping, self.tuning.damping);
        let Tuning { gain, threshold, .. } = self.tuning;
        let Iteration { gpu, weights, batch, noisy, .. } = self;
        // SAFETY: each kernel gets the vectors on their own grid, `noisy` is like the estimate, and
        // there is a square for each row and a setting for each signal.
        unsafe {
            if let Some(weights) = weights {
                weights.follow(batch.controls())?;
                let Weights { squares, settings, .. } = weights;
                gpu.launch(batch.grid, ExtractAssumed { v: batch.all(), noisy, settings })?;
                batch.measure()?;
                gpu.launch(batch.grid, Weigh { v: batch.all(), squares, settings })?;
            } else {
                gpu.launch(batch.grid, Extract { v: batch.all(), noisy })?;
                batch.find_residual()?;
            }
            gpu.launch(batch.grid, Blend { v: batch.all(), damping })?;
            batch.correlate()?;
            gpu.launch(batch.grid, Denoise { v: batch.all(), noisy, gain, threshold, damping })?;
        }
        batch.find_residual()
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
