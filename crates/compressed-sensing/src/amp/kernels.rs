//! The kernels that AMP runs after each of its two products.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

use crate::solver::{Sum, Tally, Vectors, emit_commit, enter, own, total};
use crate::threshold::emit_soft;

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
