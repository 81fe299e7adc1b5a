//! Takes a batch through the solve without noise, and those that show some through the other.

use ptx_launch::{Device, Real};

use super::Vamp;
use super::magnified::unless_noise;
use super::noisy::{Spectrum, keep_better, shows_noise};
use crate::amp::FEWEST_ROWS;
use crate::error::Result;
use crate::memory::bytes_of;
use crate::operator::Dense;
use crate::solver::{GPU_STRIDE, Outcomes, column_scales, rounding};
use crate::vector::norm;
use crate::{Operator, Recovery};

/// The loop sees the whitened system's residual, and the true one may be this many times that.
const FIT_SLACK: f64 = 10.0;

impl Vamp {
    /// A residual up to this counts as a fit.
    pub(super) fn fitted<T: Real>(&self) -> f64 {
        FIT_SLACK * self.limits.fit_tolerance::<T>().max(rounding::<T>())
    }

    /// Noise that shows before this iteration is worth a second solve.
    pub(super) fn noise_deadline<T: Real>(&self, operator: &dyn Operator<T>) -> usize {
        if operator.shape().0 < FEWEST_ROWS {
            0
        } else {
            self.limits.max_iterations.saturating_sub(GPU_STRIDE)
        }
    }

    /// The places of the signals that need a second solve, and the iterations that each has spent.
    fn noisy_signals<T: Real>(
        &self,
        outcomes: &[Result<Recovery<T>>],
        (operator, rank): (&dyn Operator<T>, usize),
        scales: Option<&[T]>,
    ) -> (Vec<usize>, Vec<usize>) {
        let (system, in_time) = ((operator.shape(), rank), 1..self.noise_deadline(operator));
        let noisy = outcomes.iter().enumerate().filter_map(|(place, outcome)| {
            let found = outcome.as_ref().ok()?;
            let is_noisy = in_time.contains(&found.iterations.next_multiple_of(GPU_STRIDE))
                && shows_noise(found, system, scales, self.fitted::<T>());
            is_noisy.then_some((place, found.iterations))
        });
        noisy.unzip()
    }

    /// The operator's rows are orthonormal.
    pub(super) fn solve_transform<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
    ) -> Outcomes<T> {
        let (shape @ (rows, _), deadline) = (operator.shape(), self.noise_deadline(operator));
        let mut outcomes = self.solve_orthonormal(device, (operator, None), batch, deadline)?;
        let (places, spent) = self.noisy_signals(&outcomes, (operator, rows), None);
        if places.is_empty() {
            return Ok(outcomes);
        }
        self.demand::<T>().check_memory_on_cpu(operator, places.len(), bytes_of::<T>(rows))?;
        let spectrum = Spectrum { squares: &vec![T::one(); rows], shape };
        let ys = Vec::from_iter(places.iter().map(|&place| batch[place]));
        let again = self.solve_noisy(device, (operator, spectrum), (&ys, &spent))?;
        for ((place, y), noisy) in places.into_iter().zip(ys).zip(again) {
            keep_better(&mut outcomes[place], noisy, spectrum, y);
        }
        Ok(outcomes)
    }

    /// `matrix` is the operator's.
    pub(super) fn solve_matrix<T: Real>(
        &self,
        device: &Device,
        (operator, matrix): (&dyn Operator<T>, Dense<'_, T>),
        batch: &[&[T]],
    ) -> Outcomes<T> {
        let scales = column_scales::<T>(matrix.norms())?;
        let mut outcomes = self.solve_whitened(device, (operator, matrix, &scales), batch)?;
        let (whitened, shape) = (matrix.whitened()?, operator.shape());
        let rank = whitened.rows.shape().0;
        let (places, spent) = self.noisy_signals(&outcomes, (operator, rank), Some(&scales));
        if !places.is_empty() {
            let spectral = whitened.spectral(matrix)?;
            let turned_bytes = bytes_of::<T>(rank + 1) * places.len() as f64;
            self.demand::<T>().check_memory_on_cpu(operator, places.len(), turned_bytes)?;
            let spectrum = Spectrum { squares: &spectral.squares, shape };
            let turned = spectral.turn(&Vec::from_iter(places.iter().map(|&place| batch[place])));
            let ys = Vec::from_iter(turned.iter().map(Vec::as_slice));
            let again = self.solve_noisy(device, (&spectral.rows, spectrum), (&ys, &spent))?;
            for ((place, y), noisy) in places.into_iter().zip(ys).zip(again) {
                let length = norm(batch[place]);
                let noisy = noisy.and_then(|found| found.rescaled(|j| length * scales[j].widen()));
                keep_better(&mut outcomes[place], noisy, spectrum, y);
            }
        }
        let checked = outcomes.into_iter().zip(batch);
        Ok(checked.map(|(found, y)| unless_noise(found?, &scales, norm(y), rank)).collect())
    }
}
