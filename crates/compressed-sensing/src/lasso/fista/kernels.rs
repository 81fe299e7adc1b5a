//! The kernels that FISTA runs around its two products, in order. A signal's pace is two numbers:
//! the curvature L, and the age of the momentum.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::{RAISE, RELAX};
use crate::solver::{Sum, Tally, Vectors, enter, own, rounding, total};
use crate::threshold::emit_soft;

parameters! {
    /// Steps and thresholds into the candidate, and puts that into the signal to be measured.
    pub(super) struct Propose<'a, T> {
        v: Vectors<'a, T>,
        ahead: &'a Buffer<T>,
        pace: &'a Buffer<T>,
        nonnegative: u32,
    }
}

impl<T: Real> Kernel for Propose<'_, T> {
    const NAME: &'static str = "fista_propose";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, ahead, nonnegative) = (enter(k, p.v), own(k, p.ahead, p.v.n), p.nonnegative.ne(0));
        let (step, lambda) =
            (k.constant(T::one()) / own(k, p.pace, k.constant(2)).load(0), v.control.load(0));
        let tallies =
            [Sum::Peak, Sum::Change, Sum::Estimate, Sum::Uphill].map(|sum| Tally::new(k, sum));
        let [peak, change, length, uphill] = tallies;
        k.grid_range(v.n, |i| {
            let (scale, pull, ahead) = (v.scales.load(i), v.candidate.load(i), ahead.load(i));
            let next = emit_soft(step.mul_add(scale * pull, ahead), step * (scale * lambda));
            let next = (nonnegative & next.lt(T::zero())).select(T::zero(), next);
            peak.add(nonnegative.select(pull, pull.abs()));
            change.add_square(next - ahead);
            length.add_square(next);
            uphill.add((ahead - next) * (next - v.estimate.load(i)));
            v.candidate.store(i, next);
            v.signal.store(i, scale * next);
        });
        tallies.into_iter().for_each(|tally| tally.finish(k, v));
    }
}

parameters! {
    /// Turns the product into the candidate's residual, and compares it with the one ahead.
    pub(super) struct Probe<'a, T> {
        v: Vectors<'a, T>,
    }
}

impl<T: Real> Kernel for Probe<'_, T> {
    const NAME: &'static str = "fista_probe";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let v = enter(k, p.v);
        let tallies @ [image, length, overlap] =
            [Sum::Curvature, Sum::Noise, Sum::Overlap].map(|sum| Tally::new(k, sum));
        k.grid_range(v.m, |i| {
            let (y, ahead) = (v.y.load(i), v.residual.load(i));
            let misfit = y - v.product.load(i);
            image.add_square(misfit - ahead);
            length.add_square(ahead);
            overlap.add(ahead * y);
            v.product.store(i, misfit);
        });
        tallies.into_iter().for_each(|tally| tally.finish(k, v));
    }
}

parameters! {
    /// Takes the candidate if its step was short enough, and adapts the pace.
    pub(super) struct Advance<'a, T> {
        v: Vectors<'a, T>,
        ahead: &'a mut Buffer<T>,
        /// The estimate's residual.
        misfit: &'a mut Buffer<T>,
        pace: &'a Buffer<T>,
        next_pace: &'a mut Buffer<T>,
        adaptive: u32,
    }
}

impl<T: Real> Kernel for Advance<'_, T> {
    const NAME: &'static str = "fista_advance";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, two, adaptive) = (enter(k, p.v), k.constant(2), p.adaptive.ne(0));
        let [curvature, old_age] = [0, 1].map(|i| own(k, p.pace, two).load(i));
        let [step, image, length] =
            [Sum::Change, Sum::Curvature, Sum::Estimate].map(|sum| total(k, v, sum).sqrt());
        let noise = (length + T::one()) * T::of(rounding::<T>());
        let failed = adaptive & step.gt(T::zero()) & (image - noise).gt(curvature.sqrt() * step);
        let (met, relaxed) = ((image - noise) / step, curvature * T::of(RELAX));
        let roomy = adaptive & (image + noise).lt(relaxed.sqrt() * step);
        let age = total(k, v, Sum::Uphill).gt(T::zero()).select(T::one(), old_age);
        let next_age = age.mul_add(age, T::of(0.25)).sqrt() + T::of(0.5);
        k.when(k.global_thread().eq(0), || {
            let next_pace = own(k, p.next_pace, two);
            next_pace.store(
                0,
                failed.select(met * met * T::of(RAISE), roomy.select(relaxed, curvature)),
            );
            next_pace.store(1, failed.select(old_age, next_age));
        });

        let lead = (age - T::one()) / next_age;
        let [magnitude, residual] = [Sum::Magnitude, Sum::Residual].map(|sum| Tally::new(k, sum));
        let (ahead, misfit) = (own(k, p.ahead, v.n), own(k, p.misfit, v.m));
        k.grid_range(v.n, |i| {
            let old = v.estimate.load(i);
            let new = failed.select(old, v.candidate.load(i));
            k.when(!failed, || ahead.store(i, lead.mul_add(new - old, new)));
            let signal = v.scales.load(i) * new;
            magnitude.add(signal.abs());
            v.estimate.store(i, new);
            v.signal.store(i, signal);
        });
        k.grid_range(v.m, |i| {
            let old = misfit.load(i);
            let new = failed.select(old, v.product.load(i));
            k.when(!failed, || v.residual.store(i, lead.mul_add(new - old, new)));
            residual.add_square(new);
            misfit.store(i, new);
        });
        magnitude.finish(k, v);
        residual.finish(k, v);
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<Propose<T>>(),
        KernelInfo::of::<Probe<T>>(),
        KernelInfo::of::<Advance<T>>(),
    ]
}
