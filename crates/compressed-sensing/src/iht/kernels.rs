//! The kernels that IHT runs between its products and its selection, in order.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Kernel, Params, Real, parameters};

use crate::solver::{Sum, Tally, Vectors, emit_commit, enter, total};

parameters! {
    /// Puts the gradient on the support into the signal, to be measured.
    pub(super) struct Direction<'a, T> {
        v: Vectors<'a, T>,
    }
}

impl<T: Real> Kernel for Direction<'_, T> {
    const NAME: &'static str = "iht_direction";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, length) = (enter(k, p.v), Tally::new(k, Sum::Gradient));
        k.grid_range(v.n, |i| {
            let scale = v.scales.load(i);
            let gradient =
                v.estimate.load(i).eq(T::zero()).select(T::zero(), scale * v.candidate.load(i));
            length.add_square(gradient);
            v.signal.store(i, scale * gradient);
        });
        length.finish(k, v);
    }
}

parameters! {
    /// Steps along the gradient, by `step` times the caution, and times the best step if that has
    /// been measured.
    pub(super) struct Propose<'a, T> {
        v: Vectors<'a, T>,
        step: T,
    }
}

impl<T: Real> Kernel for Propose<'_, T> {
    const NAME: &'static str = "iht_propose";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let v = enter(k, p.v);
        let [length, curvature] = [Sum::Gradient, Sum::Curvature].map(|sum| total(k, v, sum));
        let measured = length.gt(T::zero()) & curvature.gt(T::zero());
        let step = p.step * v.control.load(0) * measured.select(length / curvature, T::one());
        k.grid_range(v.n, |i| {
            v.candidate
                .store(i, step.mul_add(v.scales.load(i) * v.candidate.load(i), v.estimate.load(i)));
        });
    }
}

parameters! {
    pub(super) struct Commit<'a, T> {
        v: Vectors<'a, T>,
    }
}

impl<T: Real> Kernel for Commit<'_, T> {
    const NAME: &'static str = "iht_commit";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let v = enter(k, p.v);
        emit_commit(k, v, |i| v.candidate.load(i));
    }
}
