//! The kernels that FISTA runs around its two products, in order. A signal's pace is two numbers:
//! the curvature L, and the age of the momentum.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::{RAISE, RELAX};
use crate::lasso::gap::{DUAL_RIDGE, PRIMAL_RIDGE};
use crate::lasso::regulariser::{GpuRegulariser, Regulariser};
use crate::solver::{Sum, Tally, Vectors, enter, own, rounding, total};

parameters! {
    /// Steps and shrinks into the candidate, and puts that into the signal to be measured.
    pub(super) struct Propose<'a, T, R: GpuRegulariser<T>> {
        v: Vectors<'a, T>,
        ahead: &'a Buffer<T>,
        pace: &'a Buffer<T>,
        regulariser: R,
    }
}

impl<T: Real, R: GpuRegulariser<T>> Kernel for Propose<'_, T, R> {
    const NAME: &'static str = R::PROPOSE;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, ahead, r) = (enter(k, p.v), own(k, p.ahead, p.v.n), p.regulariser);
        let curvature = own(k, p.pace, k.constant(2)).load(0);
        let (step, lambda) = (k.constant(T::one()) / curvature, v.control.load(0));
        let tallies @ [peak, change, length, uphill] =
            [Sum::Peak, Sum::Change, Sum::Estimate, Sum::Uphill].map(|sum| Tally::new(k, sum));
        let ridge = R::ridge(r).map(|ridge| (ridge, Tally::new(k, DUAL_RIDGE)));
        k.grid_range(R::blocks(r, v.n), |block| {
            let scale = v.scales.load(R::first_member(r, block));
            peak.add(R::dual_norm(k, r, block, |i| match ridge {
                Some((ridge, _)) => v.candidate.load(i) - ridge * (scale * ahead.load(i)),
                None => v.candidate.load(i),
            }));
            let stepped = |i, ahead| step.mul_add(scale * v.candidate.load(i), ahead);
            let threshold = step * (scale * lambda);
            let shrinkage = R::shrinkage(k, r, block, |i| stepped(i, ahead.load(i)), threshold);
            R::each_member(k, r, block, |i| {
                let ahead = ahead.load(i);
                let mut next = R::shrink(r, stepped(i, ahead), shrinkage);
                if let Some((ridge, squares)) = ridge {
                    let ridge = ridge * scale * scale;
                    next = next / step.mul_add(ridge, T::one());
                    squares.add(ridge * ahead * ahead);
                }
                change.add_square(next - ahead);
                length.add_square(next);
                uphill.add((ahead - next) * (next - v.estimate.load(i)));
                v.candidate.store(i, next);
                v.signal.store(i, scale * next);
            });
        });
        tallies.into_iter().for_each(|tally| tally.finish(k, v));
        ridge.into_iter().for_each(|(_, squares)| squares.finish(k, v));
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
    pub(super) struct Advance<'a, T, R: GpuRegulariser<T>> {
        v: Vectors<'a, T>,
        ahead: &'a mut Buffer<T>,
        /// The estimate's residual.
        misfit: &'a mut Buffer<T>,
        pace: &'a Buffer<T>,
        next_pace: &'a mut Buffer<T>,
        adaptive: u32,
        regulariser: R,
    }
}

impl<T: Real, R: GpuRegulariser<T>> Kernel for Advance<'_, T, R> {
    const NAME: &'static str = R::ADVANCE;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        // Left to itself, ptxas spills the complex f64 kernel on sm_103 to stay within 32 registers.
        k.resident_blocks(4);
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
        let r = p.regulariser;
        let ridge = R::ridge(r).map(|ridge| (ridge, Tally::new(k, PRIMAL_RIDGE)));
        k.grid_range(R::blocks(r, v.n), |block| {
            R::each_member(k, r, block, |i| {
                let old = v.estimate.load(i);
                let new = failed.select(old, v.candidate.load(i));
                k.when(!failed, || ahead.store(i, lead.mul_add(new - old, new)));
                let signal = v.scales.load(i) * new;
                if let Some((ridge, squares)) = ridge {
                    squares.add(ridge * signal * signal);
                }
                v.estimate.store(i, new);
                v.signal.store(i, signal);
            });
            magnitude.add(R::value(k, r, block, |i| v.signal.load(i)));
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
        ridge.into_iter().for_each(|(_, squares)| squares.finish(k, v));
    }
}

pub(in crate::lasso) fn kernels<T: Real, R: Regulariser>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<Propose<T, R::Argument<'_, T>>>(),
        KernelInfo::of::<Probe<T>>(),
        KernelInfo::of::<Advance<T, R::Argument<'_, T>>>(),
    ]
}
