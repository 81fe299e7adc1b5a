//! Approximate message passing (Donoho, Maleki and Montanari, 2009).
//!
//! Each iteration sets x = soft(x + Aᵀz, α‖z‖/√m) and z = y − Ax + (nonzeros of x / m) · z. The last
//! term, Onsager's, makes x + Aᵀz look like the signal plus Gaussian noise, so the threshold can
//! follow the noise down. Damping blends the x and z that are carried to the next iteration; the x
//! that is measured and returned is the sparse one. If the residual stops falling, [`noise`] raises α.
//!
//! Complex AMP (Maleki, Anitori, Yang and Baraniuk, 2013) thresholds each entry v by its modulus,
//! with an α of its own. One that survives a threshold θ counts as 1 − θ/2|v| in Onsager's term.

mod cpu;
mod gpu;
mod kernels;
mod noise;
mod onsager;
mod tuner;
mod tuning;

use ptx_launch::{Device, KernelInfo, Real};

pub(crate) use kernels::emit_damp;
pub(crate) use noise::{Assumption, FEWEST_ROWS, SURVIVOR_DISCOUNT, noise_deviation};
pub use onsager::{amp_onsager, amp_onsager_ptx};
pub(crate) use tuner::{Phase, Tuner};
pub use tuning::PhaseTransition;

use crate::error::{Result, ensure};
use crate::operator::Width;
use crate::solver::{
    Demand, Limits, Method, Outcomes, Scaled, Scaling, limit_options, run_complex_methods,
    run_methods,
};
use crate::{Operator, Recovery};

const REAL: Method = Method {
    name: "AMP",
    divergence_advice: "it needs a matrix of independent entries with mean 0; use VAMP, which does not",
};
const COMPLEX: Method = Method {
    name: "AMP",
    divergence_advice: "it needs a complex matrix of independent entries with mean 0 and evenly spread phases; use basis pursuit or LASSO",
};

/// Approximate message passing: finds a sparse x with Ax ≈ y, without being told how sparse.
///
/// It suits matrices of independent entries with mean 0, at any scale. On others it may report
/// that it [diverged](crate::Error::Diverged), and [`Vamp`](crate::Vamp) is the one to use. A
/// complex signal needs a complex matrix: with a real one, use [`Lasso`](crate::Lasso).
///
/// If y is noisy, it [settles](crate::Stop::Settled) at a threshold that suits the noise, and gives
/// its estimate of that as [`noise`](Recovery::noise).
///
/// ```
/// use compressed_sensing::generate::SparseProblem;
/// use compressed_sensing::{Amp, Device};
///
/// let problem = SparseProblem::<f64>::gaussian(200, 400, 20, 1)?;
/// let found = Amp::default().run(&Device::auto(), &problem.matrix, &problem.measurements)?;
/// assert!(found.signal.iter().zip(&problem.signal).all(|(a, b)| (a - b).abs() < 1e-8));
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Amp {
    damping: f64,
    limits: Limits,
}

impl Default for Amp {
    fn default() -> Self {
        Self { damping: 0.1, limits: Limits::new(1000) }
    }
}

impl Amp {
    /// Sets the share of the previous iterate that each new one keeps: from 0 to below 1. More is
    /// steadier and slower. The default is 0.1.
    pub fn damping(self, damping: f64) -> Self {
        Self { damping, ..self }
    }

    limit_options!(iterations for an exact fit: "1,000");
    run_methods!();
    run_complex_methods!();

    fn demand<T: Real>(&self) -> Demand {
        Demand {
            products: 1.3,
            vectors: 4,
            ..Demand::new("AMP", iteration_kernels::<T>(Width::Real), 60)
        }
    }

    fn complex_demand<T: Real>(&self) -> Demand {
        Demand { kernels: iteration_kernels::<T>(Width::Complex), ..self.demand::<T>() }
    }

    #[inline(never)]
    pub(crate) fn solve<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
    ) -> Outcomes<T> {
        let (damping, width) = (check_damping::<T>(self.damping)?, operator.width());
        let (rows, columns) =
            (width.entries(operator.shape().0), width.entries(operator.shape().1));
        let (m, n) = (rows as f64, columns as f64);
        // Survivors are counted in parts, of which a complex entry has two.
        let parts = width.values(1) as f64;
        let threshold_for = |survivors: f64| {
            PhaseTransition::best_threshold(SURVIVOR_DISCOUNT * survivors / (parts * n), width)
                / m.sqrt()
        };
        let most = parts * m.min(n) / SURVIVOR_DISCOUNT;
        let assumption = Assumption::new(most, most, &threshold_for);
        let phase = if rows < FEWEST_ROWS { Phase::Fixed } else { Phase::Exact };
        let method = if width == Width::Real { &REAL } else { &COMPLEX };
        let tuner = Tuner::new::<T>(&self.limits, assumption, phase);
        let mut outcomes = Scaled::new(operator, Scaling::Columns)?.solve(batch, |problem| {
            let mut tuners = vec![tuner.clone(); problem.ys.len()];
            let referees = tuners.iter_mut().collect();
            let outcomes = match device.gpu() {
                Some(gpu) => {
                    self.limits.solve(method, referees, gpu::Iteration::new(gpu, problem, damping)?)
                }
                None => self.limits.solve(method, referees, cpu::Iteration::new(problem, damping)),
            };
            let ends = outcomes?.into_iter().zip(tuners).zip(&problem.origins);
            let sound = ends.map(|((found, tuner), &(_, length))| {
                let found = method.no_worse_than_zero(found?)?;
                let freedom = if found.residual < 1.0 { tuner.survivors / parts } else { 0.0 };
                let noise = Some(noise_deviation(found.residual * length, rows, freedom));
                Ok(Recovery { noise, ..found })
            });
            Ok(sound.collect())
        })?;
        // Measurements of 0 are never solved for.
        outcomes.iter_mut().flatten().for_each(|found| _ = found.noise.get_or_insert(0.0));
        Ok(outcomes)
    }
}

/// Blends this share of the old value into the new.
pub(crate) fn damp<T: Real>(damping: T, old: T, new: T) -> T {
    new + damping * (old - new)
}

pub(crate) fn check_damping<T: Real>(damping: f64) -> Result<T> {
    let damping = T::of(damping);
    let complaint = format_args!("the damping is {damping}, but must be at least 0 and below 1");
    ensure((T::zero()..T::one()).contains(&damping), complaint).map(|()| damping)
}

fn iteration_kernels<T: Real>(width: Width) -> Vec<KernelInfo> {
    let denoise = match width {
        Width::Real => KernelInfo::of::<kernels::Denoise<T>>(),
        Width::Complex => KernelInfo::of::<kernels::DenoisePairs<T>>(),
    };
    vec![denoise, KernelInfo::of::<kernels::Correct<T>>()]
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    let others = vec![
        KernelInfo::of::<onsager::AmpOnsager<T>>(),
        KernelInfo::of::<kernels::DenoisePairs<T>>(),
    ];
    [others, iteration_kernels::<T>(Width::Real)].concat()
}
