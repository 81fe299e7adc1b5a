//! The kernels that VAMP runs between its products.

use ptx_launch::ptx::{Emitter, Ptr, Val};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::GREATEST_SHARE;
use crate::amp::emit_damp;
use crate::solver::{Sum, Tally, Vectors, emit_commit, enter, own, total};
use crate::threshold::emit_soft;

/// A signal's [`Setting`](super::noisy::Setting) is its share, its ridge and its threshold.
pub(super) const SETTING_LEN: u32 = 3;

parameters! {
    /// Puts r₂ into the signal.
    pub(super) struct Extract<'a, T> {
        v: Vectors<'a, T>,
        noisy: &'a Buffer<T>,
    }
}

impl<T: Real> Kernel for Extract<'_, T> {
    const NAME: &'static str = "vamp_extract";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let v = enter(k, p.v);
        let share = (total(k, v, Sum::Survivors) / v.n.cast::<T>()).min(T::of(GREATEST_SHARE));
        emit_extract(k, v, p.noisy, share);
    }
}

fn emit_extract<'k, T: Real, Access: Copy>(
    k: &'k Emitter,
    v: Params<'k, Vectors<'_, T>>,
    noisy: Ptr<'k, T, Access>,
    share: Val<'k, T>,
) {
    let (noisy, rest) = (own(k, noisy, v.n), k.constant(T::one()) - share);
    k.grid_range(v.n, |i| v.signal.store(i, (v.estimate.load(i) - share * noisy.load(i)) / rest));
}

parameters! {
    /// The same with the share of survivors that each signal assumes.
    pub(super) struct ExtractAssumed<'a, T> {
        v: Vectors<'a, T>,
        noisy: &'a Buffer<T>,
        settings: &'a Buffer<T>,
    }
}

impl<T: Real> Kernel for ExtractAssumed<'_, T> {
    const NAME: &'static str = "vamp_extract_assumed";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let v = enter(k, p.v);
        emit_extract(k, v, p.noisy, own(k, p.settings, k.constant(SETTING_LEN)).load(0));
    }
}

parameters! {
    /// Puts u into the residual, and the square of the threshold into its sum.
    pub(super) struct Weigh<'a, T> {
        v: Vectors<'a, T>,
        /// One for each row.
        squares: &'a Buffer<T>,
        settings: &'a Buffer<T>,
    }
}

impl<T: Real> Kernel for Weigh<'_, T> {
    const NAME: &'static str = "vamp_weigh";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, length) = (enter(k, p.v), Tally::new(k, Sum::Residual));
        let setting = own(k, p.settings, k.constant(SETTING_LEN));
        let [share, ridge, threshold] = [0, 1, 2].map(|field| setting.load(field));
        k.grid_range(v.m, |i| {
            let weighed = (v.y.load(i) - v.product.load(i)) / (share * (p.squares.load(i) + ridge));
            v.residual.store(i, weighed);
            length.add_square(threshold * weighed);
        });
        length.finish(k, v);
    }
}

parameters! {
    /// Blends the residual's sum into the noise. That is linear, so each block does its part.
    pub(super) struct Blend<'a, T> {
        v: Vectors<'a, T>,
        damping: T,
    }
}

impl<T: Real> Kernel for Blend<'_, T> {
    const NAME: &'static str = "vamp_blend";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let v = enter(k, p.v);
        let [noise, latest] =
            [Sum::Noise, Sum::Residual].map(|sum| sum.parts(k, v).at(k.block_index()));
        k.when(k.thread().eq(0), || {
            noise.store(0, emit_damp(p.damping, noise.load(0), latest.load(0)))
        });
    }
}

parameters! {
    /// Updates r₁, and thresholds it into the new estimate.
    pub(super) struct Denoise<'a, T> {
        v: Vectors<'a, T>,
        noisy: &'a mut Buffer<T>,
        gain: T,
        threshold: T,
        damping: T,
    }
}

impl<T: Real> Kernel for Denoise<'_, T> {
    const NAME: &'static str = "vamp_denoise";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(4);
        let (v, noisy) = (enter(k, p.v), own(k, p.noisy, p.v.n));
        let survivors = Tally::new(k, Sum::Survivors);
        let threshold = p.threshold * total(k, v, Sum::Noise).sqrt();
        emit_commit(k, v, |i| {
            let latest = p.gain.mul_add(v.candidate.load(i), v.signal.load(i));
            let blended = emit_damp(p.damping, noisy.load(i), latest);
            noisy.store(i, blended);
            let next = emit_soft(blended, threshold);
            survivors.add(next.ne(T::zero()).select(T::one(), T::zero()));
            next
        });
        survivors.finish(k, v);
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<Extract<T>>(),
        KernelInfo::of::<ExtractAssumed<T>>(),
        KernelInfo::of::<Weigh<T>>(),
        KernelInfo::of::<Blend<T>>(),
        KernelInfo::of::<Denoise<T>>(),
    ]
}
