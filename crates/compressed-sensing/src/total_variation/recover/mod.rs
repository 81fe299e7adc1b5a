//! Least total variation given the measurements, by the method of Chambolle and Pock (2011).
//!
//! With A scaled to norm 1, and from x = x̄ = w = p = 0, each iteration goes round:
//!
//! 1. p = p + σDx̄, with each vector cut to length 1;
//! 2. u = x − τDᵀp − w;
//! 3. c = Aᵀ(y − Au), x⁺ = u + c, w = w − c, x̄ = 2x⁺ − x.
//!
//! For orthonormal rows, step 3 is the exact projection on the measurements. For other operators
//! it is one step towards it, and w remembers the steps so far. For noisy measurements, [`slack`]
//! puts another vector in the place of y − Au.

mod cpu;
mod gpu;
mod mean;
mod noisy;
mod referee;
mod slack;

use ptx_launch::{Device, KernelInfo, Real};

use crate::error::{Result, ensure};
use crate::shape::Shape;
use crate::solver::{
    Demand, Limits, Method, Outcomes, Scaled, Scaling, limit_options, run_methods,
};
use crate::{Error, Operator, Recovery};
use noisy::{Misfit, Noisy};
use referee::StepJudge;

const METHOD: Method =
    Method { name: "TV recovery", divergence_advice: "check the operator's adjoint" };
/// τ, for each unit of a typical measurement. Photographs like it larger, and drawings smaller.
const PRIMAL_STEP: f64 = 0.02;

/// Total variation recovery: the picture or signal of least TV(x) with Ax = y. In a picture, TV is
/// isotropic. It is fastest with a [`Subsampled`](crate::Subsampled) transform.
///
/// An exact fit takes in the noise too, so give noisy measurements a [`noise`](Self::noise) bound
/// or a [`lambda`](Self::lambda).
///
/// ```
/// use compressed_sensing::{Device, Subsampled, TvRecover, generate, measure};
///
/// let square: Vec<f64> = (0..256).map(|i| f64::from(i / 16 < 8 && i % 16 < 8)).collect();
/// let sensor = Subsampled::dct(&[16, 16], &generate::random_positions(256, 100, 1)?)?
///     .with_signs(&generate::random_signs(256, 2)?)?;
/// let y = measure(&Device::auto(), &sensor, &square)?;
///
/// let found = TvRecover::new(&[16, 16]).run(&Device::auto(), &sensor, &y)?;
/// assert!(found.signal.iter().zip(&square).all(|(a, b)| (a - b).abs() < 0.01));
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct TvRecover {
    shape: Vec<usize>,
    /// None for an exact fit.
    misfit: Option<Misfit>,
    limits: Limits,
}

/// The constants of an iteration.
#[derive(Clone, Copy)]
struct Tuning<T> {
    shape: Shape,
    /// τ and σ.
    primal_step: T,
    dual_step: T,
}

impl<T: Real> Tuning<T> {
    fn new(shape: Shape, primal_step: f64) -> Self {
        let dual_step = T::of(1.0 / (primal_step * super::greatest_gain(shape)));
        Self { shape, primal_step: T::of(primal_step), dual_step }
    }
}

impl TvRecover {
    /// A solver for signals of shape `[length]`, or pictures of shape `[rows, columns]`, which it
    /// gives row by row.
    pub fn new(shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), misfit: None, limits: Limits::new(5000) }
    }

    /// Finds the least TV(x) with ‖y − Ax‖ at most `bound`, in the units of y. For m measurements
    /// with noise of deviation σ, that is σ√m. It replaces any [`lambda`](Self::lambda), and 0 asks
    /// for an exact fit.
    ///
    /// If a constant picture is within the bound, the answer is the one that fits best. If the
    /// residual stops falling short of the bound, that is an error.
    ///
    /// ```
    /// use compressed_sensing::{DenseMatrix, Device, TvRecover};
    ///
    /// let identity = DenseMatrix::from_rows(2, 2, &[1.0f64, 0.0, 0.0, 1.0])?;
    /// let solver = TvRecover::new(&[2]).noise(0.02f64.sqrt());
    /// let found = solver.run(&Device::auto(), &identity, &[0.0, 1.0])?;
    /// assert!((found.signal[0] - 0.1).abs() < 0.01 && (found.signal[1] - 0.9).abs() < 0.01);
    /// # Ok::<(), compressed_sensing::Error>(())
    /// ```
    pub fn noise(self, bound: f64) -> Self {
        Self { misfit: (bound != 0.0).then_some(Misfit::Bounded(bound)), ..self }
    }

    /// Minimises ½‖y − Ax‖² + λ·TV(x). It replaces any [`noise`](Self::noise), and 0 asks for an
    /// exact fit.
    pub fn lambda(self, lambda: f64) -> Self {
        Self { misfit: (lambda != 0.0).then_some(Misfit::Penalised(lambda)), ..self }
    }

    limit_options! {
        /// Stops once an iteration changes x, and misses y, by at most this fraction. The default is
        /// 2e-5, which is past what the eye can see. With a bound or a λ it is 1e-4, and the
        /// fractions are of what is left without the picture's mean.
        iterations: "5,000"
    }
    run_methods!();

    fn demand<T: Real>(&self) -> Demand {
        let for_noise = self.misfit.map_or_else(Vec::new, |_| slack::kernels::<T>());
        let launches = for_noise.len();
        let demand = Demand::new("TV recovery", [gpu::kernels::<T>(), for_noise].concat(), 500);
        Demand { vectors: 7, launches: demand.launches + launches, ..demand }
    }

    #[inline(never)]
    pub(crate) fn solve<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
    ) -> Outcomes<T> {
        let (shape, (rows, columns)) = (Shape::new(&self.shape)?, operator.shape());
        let complaint = format_args!(
            "the shape {:?} does not match an operator of {columns} columns",
            self.shape
        );
        ensure(shape.len() == columns, complaint)?;
        if let Some(misfit) = self.misfit {
            return Noisy::new(device, &self.limits, operator, shape, misfit)?.solve(batch);
        }
        let tuning = Tuning::new(shape, PRIMAL_STEP / (rows as f64).sqrt());
        let judge = StepJudge::new::<T>(self.limits.tolerance_or::<T>([2e-5; 2]), None);

        // The iteration's own residual is that of u, so each side works out that of x at the end.
        Scaled::new(operator, Scaling::Whole)?.solve(batch, |problem| {
            let judges = || vec![judge.clone(); problem.ys.len()];
            let on_gpu = |gpu| {
                let mut steps = gpu::Iteration::new(gpu, problem, tuning, None)?;
                let outcomes = self.limits.solve(&METHOD, judges(), &mut steps)?.into_iter();
                let pairs = outcomes.zip(steps.residuals()?);
                Ok(pairs.map(|(found, residual)| Ok(Recovery { residual, ..found? })).collect())
            };
            let on_cpu = || {
                let steps = cpu::Iteration::new(problem, tuning, None);
                let pairs =
                    self.limits.solve(&METHOD, judges(), steps)?.into_iter().zip(&problem.origins);
                Ok(pairs
                    .map(|(found, &(place, _))| found?.with_residual(operator, batch[place]))
                    .collect())
            };
            let outcomes: Vec<Result<_>> = device.dispatch::<_, Error>(on_gpu, on_cpu)?;
            Ok(outcomes.into_iter().map(|found| METHOD.no_worse_than_zero(found?)).collect())
        })
    }
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    [gpu::kernels::<T>(), slack::kernels::<T>()].concat()
}
