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
mod stages;

use ptx_launch::{Device, Real};

pub(crate) use kernels::kernels;

use crate::amp::{check_damping, noise_deviation};
use crate::error::Result;
use crate::memory::bytes_of;
use crate::operator::{Dense, Structure};
use crate::solver::{Demand, Limits, Method, Outcomes, limit_options, run_methods};
use crate::vector::{count_nonzero, norm};
use crate::{DenseMatrix, Operator, Recovery};

const METHOD: Method =
    Method { name: "VAMP", divergence_advice: "try more damping, or basis pursuit" };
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
}
