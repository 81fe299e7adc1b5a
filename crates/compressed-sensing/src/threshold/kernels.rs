//! The named threshold kernels. Each tests for "at most", which NaN fails, and so passes through.

use ptx_launch::ptx::{Emitter, Ptr, ReadOnly, Val};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

pub(crate) fn emit_soft<'k, T: Real>(x: Val<'k, T>, lambda: Val<'k, T>) -> Val<'k, T> {
    let excess = x.abs() - lambda;
    excess.le(T::zero()).select(T::zero(), excess.copysign(x))
}

fn map<'k, T: Real>(
    k: &'k Emitter,
    output: Ptr<'k, T>,
    input: Ptr<'k, T, ReadOnly>,
    n: Val<'k, u32>,
    f: impl FnOnce(Val<'k, T>) -> Val<'k, T>,
) {
    let i = k.global_thread();
    k.when(i.lt(n), || output.store(i, f(input.may_alias().load(i))));
}

parameters! {
    pub(super) struct SoftThreshold<'a, T> {
        y: &'a mut Buffer<T>,
        x: &'a Buffer<T>,
        lambda: T,
        n: u32,
    }
}

impl<T: Real> Kernel for SoftThreshold<'_, T> {
    const NAME: &'static str = "soft_threshold";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        map(k, p.y, p.x, p.n, |x| emit_soft(x, p.lambda));
    }
}

parameters! {
    pub(super) struct HardThreshold<'a, T> {
        out: &'a mut Buffer<T>,
        x: &'a Buffer<T>,
        threshold: T,
        n: u32,
    }
}

impl<T: Real> Kernel for HardThreshold<'_, T> {
    const NAME: &'static str = "hard_threshold";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        map(k, p.out, p.x, p.n, |x| x.abs().le(p.threshold).select(T::zero(), x));
    }
}

parameters! {
    pub(super) struct SvtThreshold<'a, T> {
        sigma_out: &'a mut Buffer<T>,
        sigma_in: &'a Buffer<T>,
        tau: T,
        n: u32,
    }
}

impl<T: Real> Kernel for SvtThreshold<'_, T> {
    const NAME: &'static str = "svt_threshold";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        map(k, p.sigma_out, p.sigma_in, p.n, |sigma| {
            sigma.le(p.tau).select(T::zero(), sigma - p.tau)
        });
    }
}
