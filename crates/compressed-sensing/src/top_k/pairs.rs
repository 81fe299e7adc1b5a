//! Selection among complex values: their moduli are selected from, and those left say which stay.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::keep_largest_values;
use crate::threshold::{emit_scaled_modulus, scaled_modulus};

/// The factor that keeps every modulus of some finite values finite.
pub(super) fn safe_factor<T: Real>(values: &[T]) -> T {
    let half = T::of(0.5);
    if values.iter().any(|value| value.abs() > half * T::max_value()) { half } else { T::one() }
}

pub(super) fn keep_largest_pairs<T: Real>(values: &mut [T], count: usize, factor: T) {
    let pairs = values.as_chunks_mut().0;
    let moduli = pairs.iter().map(|&pair| scaled_modulus(pair));
    let mut moduli: Vec<T> = moduli.map(|(scaled, scale)| scaled * factor / scale).collect();
    keep_largest_values(&mut moduli, count);
    for (pair, _) in pairs.iter_mut().zip(moduli).filter(|entry| entry.1 == T::zero()) {
        *pair = [T::zero(); 2];
    }
}

parameters! {
    /// Gives each pair's modulus, times the factor.
    pub(super) struct Moduli<'a, T> {
        moduli: &'a mut Buffer<T>,
        len: u32,
        values: &'a Buffer<T>,
        factor: T,
    }
}

impl<T: Real> Kernel for Moduli<'_, T> {
    const NAME: &'static str = "top_k_moduli";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let i = k.global_thread();
        k.return_if(i.ge(p.len));
        let pair = p.values.at(i * 2);
        let (scaled, scale) = emit_scaled_modulus([0, 1].map(|part| pair.load(part)));
        p.moduli.store(i, scaled * p.factor / scale);
    }
}

parameters! {
    /// Zeroes the pairs whose modulus has been zeroed.
    pub(super) struct KeepPairs<'a, T> {
        values: &'a mut Buffer<T>,
        len: u32,
        moduli: &'a Buffer<T>,
    }
}

impl<T: Real> Kernel for KeepPairs<'_, T> {
    const NAME: &'static str = "top_k_keep_pairs";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let i = k.global_thread();
        k.return_if(i.ge(p.len));
        k.when(p.moduli.load(i / 2).eq(T::zero()), || p.values.store(i, T::zero()));
    }
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Moduli<T>>(), KernelInfo::of::<KeepPairs<T>>()]
}
