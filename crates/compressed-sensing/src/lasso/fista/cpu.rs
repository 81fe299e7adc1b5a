//! FISTA iterations on the CPU.

use ptx_launch::Real;

use super::{RAISE, RELAX, first_curvature};
use crate::error::Result;
use crate::lasso::gap::peak;
use crate::lasso::{Goal, Lasso};
use crate::solver::{
    Batch, HostBatch, HostVectors, Problem, Steps, Sum, gather_momentum, rounding,
};
use crate::threshold::soft;
use crate::vector::{dot, magnitude, squared_distance, squared_norm};

/// The batch's residual is that of the point ahead.
struct Momentum<T> {
    ahead: Vec<T>,
    /// The estimate's residual.
    misfit: Vec<T>,
    curvature: f64,
    age: f64,
}

pub(in crate::lasso) struct OnCpu<'p, T> {
    options: &'p Lasso,
    batch: HostBatch<'p, T, Momentum<T>>,
}

impl<'p, T: Real> OnCpu<'p, T> {
    pub fn new(problem: &'p Problem<'p, T>, goals: &[Goal<T>], options: &'p Lasso) -> Result<Self> {
        let mut batch = HostBatch::new(problem, |place, v| {
            goals[place].start.iter().for_each(|start| v.estimate.clone_from(start));
            v.show_estimate();
            let curvature = first_curvature(options.step);
            Momentum { ahead: v.estimate.clone(), misfit: Vec::new(), curvature, age: 1.0 }
        });
        batch.find_residual()?;
        batch.each(|v, momentum| momentum.misfit.clone_from(&v.residual));
        Ok(Self { options, batch })
    }
}

/// Steps and thresholds into the candidate, and puts that into the signal to be measured.
fn propose<T: Real>(v: &mut HostVectors<'_, T>, momentum: &Momentum<T>, nonnegative: bool) {
    v.status[Sum::Peak] = peak(&v.candidate, nonnegative);
    v.status[Sum::Noise] = squared_norm(&v.residual);
    v.status[Sum::Overlap] = dot(&v.residual, v.y);
    let (step, lambda) = (T::of(momentum.curvature.recip()), T::of(v.control));
    let floor = if nonnegative { T::zero() } else { T::neg_infinity() };
    let entries =
        v.candidate.iter_mut().zip(&mut v.signal).zip(momentum.ahead.iter().zip(v.scales));
    for ((candidate, signal), (&ahead, &scale)) in entries {
        let next = soft(ahead + step * (scale * *candidate), step * (scale * lambda));
        *candidate = if next < floor { floor } else { next };
        *signal = scale * *candidate;
    }
}

/// Adapts L to the step just measured, and says whether that step was short enough.
fn adapt<T: Real>(v: &HostVectors<'_, T>, momentum: &mut Momentum<T>) -> bool {
    let step = squared_distance(&v.candidate, &momentum.ahead).sqrt();
    let image = squared_distance(&v.product, &v.residual).sqrt();
    let noise = rounding::<T>() * (1.0 + squared_norm(&v.candidate).sqrt());
    if step > 0.0 && image - noise > momentum.curvature.sqrt() * step {
        momentum.curvature = RAISE * ((image - noise) / step).powi(2);
        return false;
    }
    if image + noise < (RELAX * momentum.curvature).sqrt() * step {
        momentum.curvature *= RELAX;
    }
    true
}

/// Makes the candidate the estimate, and moves the point ahead.
fn advance<T: Real>(v: &mut HostVectors<'_, T>, momentum: &mut Momentum<T>) {
    // These two now hold z − x⁺ and x⁺ − x.
    for ((ahead, old), &new) in momentum.ahead.iter_mut().zip(&mut v.estimate).zip(&v.candidate) {
        (*ahead, *old) = (*ahead - new, new - *old);
    }
    if dot(&momentum.ahead, &v.estimate) > 0.0 {
        momentum.age = 1.0;
    }
    let lead = T::of(gather_momentum(&mut momentum.age));
    for ((ahead, estimate), &new) in
        momentum.ahead.iter_mut().zip(&mut v.estimate).zip(&v.candidate)
    {
        (*ahead, *estimate) = (new + lead * *estimate, new);
    }
    for ((ahead, old), &new) in v.residual.iter_mut().zip(&mut momentum.misfit).zip(&v.product) {
        (*ahead, *old) = (new + lead * (new - *old), new);
    }
}

impl<T: Real> Steps<T> for OnCpu<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        let Self { options, batch } = self;
        batch.correlate()?;
        batch.each(|v, momentum| propose(v, momentum, options.nonnegative));
        batch.measure()?;
        batch.each(|v, momentum| {
            // The product becomes the candidate's residual.
            v.product.iter_mut().zip(v.y).for_each(|(product, &y)| *product = y - *product);
            if options.step.is_some() || adapt(v, momentum) {
                advance(v, momentum);
            } else {
                v.show_estimate();
            }
            v.status[Sum::Residual] = squared_norm(&momentum.misfit);
            v.status[Sum::Magnitude] = magnitude(&v.signal);
        });
        Ok(())
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
