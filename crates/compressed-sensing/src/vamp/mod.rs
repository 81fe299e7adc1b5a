//! Vector approximate message passing (Rangan, Schniter and Fletcher, 2019).
//!
//! A solve starts as if y were [`exact`], which needs only a Cholesky factor. A signal that shows
//! noise there is solved again as [`noisy`], which needs the matrix's spectrum.

mod cpu;
mod exact;
mod gpu;
mod kernels;
mod magnified;
mod noisy;

use ptx_launch::{Device, Real};

pub(crate) use kernels::kernels;

use crate::amp::{FEWEST_ROWS, check_damping, noise_deviation};
use crate::error::Result;
use crate::memory::bytes_of;
use crate::operator::{Dense, Structure};
use crate::solver::{
    Demand, GPU_STRIDE, Limits, Method, Outcomes, column_scales, limit_options, rounding,
    run_methods,
};
use crate::vector::{count_nonzero, norm};
use crate::{DenseMatrix, Operator, Recovery};
use magnified::unless_noise;
use noisy::Spectrum;

const METHOD: Method =
    Method { name: "VAMP", divergence_advice: "try more damping, or basis pursuit" };
/// The loop sees the whitened system's residual, and the true one may be this many times that.
const FIT_SLACK: f64 = 10.0;
/// Keeps r₂ finite when nothing is thresholded.
const GREATEST_SHARE: f64 = 0.99;

/// Vector approximate message passing: finds a sparse x with Ax ≈ y, without being told how
/// sparse, on the ill-conditioned or uncentred matrices where [`Amp`](crate::Amp) diverges.
///
/// It needs one factorisation of the matrix, on the host, which a [`DenseMatrix`] keeps for later
/// calls. Transforms need none. Any other operator is first written out as a dense matrix.
///
/// If y proves noisy, it starts again with a model of the noise, [settles](crate::Stop::Settled),
/// and gives its estimate as [`noise`](Recovery::noise). That takes a second, slower factorisation,
/// which is kept too. An estimate that is only magnified noise is reported as having
/// [diverged](crate::Error::Diverged), and [`Lasso`](crate::Lasso) is then the one to use.
///
/// ```
/// use compressed_sensing::generate::{self, SparseProblem};
/// use compressed_sensing::{Device, Vamp};
///
/// let problem = SparseProblem::new(generate::conditioned_matrix::<f64>(60, 120, 100.0, 1)?, 6, 2)?;
/// let found = Vamp::default().run(&Device::auto(), &problem.matrix, &problem.measurements)?;
/// assert!(found.signal.iter().zip(&problem.signal).all(|(a, b)| (a - b).abs() < 1e-8));
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Vamp {
    damping: f64,
    limits: Limits,
}

impl Default for Vamp {
    fn default() -> Self {
        Self { damping: 0.15, limits: Limits::new(1000) }
    }
}

/// The constants of an iteration.
#[derive(Clone, Copy)]
struct Tuning<T> {
    /// The factor of Aᵀ's product.
    gain: T,
    /// The threshold, for each unit of the root of the residual's sum.
    threshold: T,
    damping: T,
}

impl Vamp {
    /// Sets the share of the previous iterate that each new one keeps: from 0 to below 1. More is
    /// steadier and slower. The default is 0.15.
    pub fn damping(self, damping: f64) -> Self {
        Self { damping, ..self }
    }

    limit_options!(iterations for an exact fit: "1,000");
    run_methods!();

    fn demand<T: Real>(&self) -> Demand {
        Demand { vectors: 4, ..Demand::new("VAMP", kernels::<T>(), 40) }
    }

    #[inline(never)]
    pub(crate) fn solve<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
    ) -> Outcomes<T> {
        check_damping::<T>(self.damping)?;
        let (rows, columns) = operator.shape();
        let outcomes = match operator.structure() {
            Structure::OrthonormalRows => self.solve_transform(device, operator, batch)?,
            Structure::Dense(matrix) => {
                if !matrix.is_whitened() {
                    self.check_memory(operator, batch.len(), 0.0)?;
                }
                self.solve_matrix(device, (operator, matrix), batch)?
            }
            _ => {
                self.check_memory(operator, batch.len(), DenseMatrix::<T>::bytes(rows, columns))?;
                let written_out = DenseMatrix::write_out(operator)?;
                self.solve_matrix(device, (operator, written_out.dense()), batch)?
            }
        };
        let sound = outcomes.into_iter().zip(batch).map(|(found, y)| {
            let found = METHOD.no_worse_than_zero(found?)?;
            let freedom = count_nonzero(&found.signal) as f64;
            let noise = Some(noise_deviation(found.residual * norm(y), rows, freedom));
            Ok(Recovery { noise, ..found })
        });
        Ok(sound.collect())
    }

    /// A residual up to this counts as a fit.
    fn fitted<T: Real>(&self) -> f64 {
        FIT_SLACK * self.limits.fit_tolerance::<T>().max(rounding::<T>())
    }

    /// Noise that shows before this iteration is worth a second solve.
    fn noise_deadline<T: Real>(&self, operator: &dyn Operator<T>) -> usize {
        if operator.shape().0 < FEWEST_ROWS {
            0
        } else {
            self.limits.max_iterations.saturating_sub(GPU_STRIDE)
        }
    }

    /// That of the whole job, whitening included, beside a `copy` of so many bytes.
    fn check_memory<T: Real>(
        &self,
        operator: &dyn Operator<T>,
        signals: usize,
        copy: f64,
    ) -> Result<()> {
        let mixed = bytes_of::<T>(operator.shape().0) * signals as f64;
        let kept = copy + Dense::<T>::whitening_bytes(operator.shape()) + mixed;
        self.demand::<T>().check_memory_on_cpu(operator, signals, kept)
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
            let found = outcome
                .as_ref()
                .ok()
                .filter(|found| in_time.contains(&found.iterations.next_multiple_of(GPU_STRIDE)))?;
            noisy::shows_noise(found, system, scales, self.fitted::<T>())
                .then_some((place, found.iterations))
        });
        noisy.unzip()
    }

    /// The operator's rows are orthonormal.
    fn solve_transform<T: Real>(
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
            noisy::keep_better(&mut outcomes[place], noisy, spectrum, y);
        }
        Ok(outcomes)
    }

    /// `matrix` is the operator's.
    fn solve_matrix<T: Real>(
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
                noisy::keep_better(&mut outcomes[place], noisy, spectrum, y);
            }
        }
        let checked = outcomes.into_iter().zip(batch);
        Ok(checked.map(|(found, y)| unless_noise(found?, &scales, norm(y), rank)).collect())
    }
}
