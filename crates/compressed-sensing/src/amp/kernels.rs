//! The kernels that AMP runs after each of its two products.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

use crate::solver::{Sum, Tally, Vectors, emit_commit, enter, own, total};
use crate::threshold::{emit_modulus, emit_soft};

pub(crate) fn emit_damp<'k, T: Real>(
    damping: Val<'k, T>,
    old: Val<'k, T>,
    new: Val<'k, T>,
) -> Val<'k, T> {
    damping.mul_add(old - new, new)
}

parameters! {
    /// Thresholds x + Aᵀz into the new estimate. The control is the threshold for each unit of ‖z‖.
    pub(super) struct Denoise<'a, T> {
        v: Vectors<'a, T>,
        /// The damped estimate.
        carried: &'a mut Buffer<T>,
        damping: T,
    }
}

impl<T: Real> Kernel for Denoise<'_, T> {
    const NAME: &'static str = "amp_denoise";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, survivors) = (enter(k, p.v), Tally::new(k, Sum::Survivors));
        let carried = own(k, p.carried, v.n);
        let threshold = v.control.load(0) * total(k, v, Sum::Noise).sqrt();
        emit_commit(k, v, |i| {
            let old = carried.load(i);
            let next = emit_soft(v.scales.load(i).mul_add(v.candidate.load(i), old), threshold);
            carried.store(i, emit_damp(p.damping, old, next));
            survivors.add(next.ne(T::zero()).select(T::one(), T::zero()));
            next
        });
        survivors.finish(k, v);
    }
}

parameters! {
    /// The same by the modulus of each pair of values. Survivors are counted by their degrees of
    /// freedom.
    pub(super) struct DenoisePairs<'a, T> {
        v: Vectors<'a, T>,
        carried: &'a mut Buffer<T>,
        damping: T,
    }
}

impl<T: Real> Kernel for DenoisePairs<'_, T> {
    const NAME: &'static str = "amp_denoise_complex";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, carried) = (enter(k, p.v), own(k, p.carried, p.v.n));
        let [freedom, change, estimate] =
            [Sum::Survivors, Sum::Change, Sum::Estimate].map(|sum| Tally::new(k, sum));
        let threshold = v.control.load(0) * total(k, v, Sum::Noise).sqrt();
        k.grid_range(v.n / 2, |entry| {
            let first = entry * 2;
            let (places, scale) = ([first, first + 1], v.scales.load(first));
            let old = places.map(|i| carried.load(i));
            let noisy = [0, 1].map(|part| scale.mul_add(v.candidate.load(places[part]), old[part]));
            let length = emit_modulus(noisy);
            let (vanishes, left) = (length.le(threshold), (length - threshold) / length);
            freedom.add(vanishes.select(T::zero(), left + T::one()));
            for ((i, old), noisy) in places.into_iter().zip(old).zip(noisy) {
                let next = vanishes.select(T::zero(), noisy * left);
                carried.store(i, emit_damp(p.damping, old, next));
                change.add_square(next - v.estimate.load(i));
                estimate.add_square(next);
                v.estimate.store(i, next);
                v.signal.store(i, scale * next);
            }
        });
        [freedom, change, estimate].into_iter().for_each(|tally| tally.finish(k, v));
    }
}

parameters! {
    /// Makes the new z from the residual and the Onsager term.
    pub(super) struct Correct<'a, T> {
        v: Vectors<'a, T>,
        damping: T,
    }
}

impl<T: Real> Kernel for Correct<'_, T> {
    const NAME: &'static str = "amp_correct";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, [length, noise]) =
            (enter(k, p.v), [Sum::Residual, Sum::Noise].map(|sum| Tally::new(k, sum)));
        let onsager = total(k, v, Sum::Survivors) / v.m.cast::<T>();
        k.grid_range(v.m, |i| {
            let (residual, old) = (v.y.load(i) - v.product.load(i), v.residual.load(i));
            let z = emit_damp(p.damping, old, onsager.mul_add(old, residual));
            v.residual.store(i, z);
            length.add_square(residual);
            noise.add_square(z);
        });
        length.finish(k, v);
        noise.finish(k, v);
    }
}
