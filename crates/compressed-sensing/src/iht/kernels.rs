//! The kernels that IHT runs between its products and its selection, in order.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Kernel, Params, Real, parameters};

use crate::solver::{Sum, Tally, Vectors, emit_commit, total};

parameters! {
    /// Puts the gradient on the support into the signal, to be measured.
    pub(super) struct Direction<'a, T> {
        v: Vectors<'a, T>,
    }
}

impl<T: Real> Kernel for Direction<'_, T> {
    const NAME: &'static str = "iht_direction";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, length) = (p.v, Tally::new(k));
        k.grid_range(v.n, |i| {
            let scale = v.scales.load(i);
            let gradient =
                v.estimate.load(i).eq(T::zero()).select(T::zero(), scale * v.candidate.load(i));
            length.add_square(gradient);
            v.signal.store(i, scale * gradient);
        });
        length.finish(k, v, Sum::Gradient);
    }
}

parameters! {
    pub(super) struct Curvature<'a, T> {
        v: Vectors<'a, T>,
    }
}

impl<T: Real> Kernel for Curvature<'_, T> {
    const NAME: &'static str = "iht_curvature";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let curvature = Tally::new(k);
        k.grid_range(p.v.m, |i| curvature.add_square(p.v.product.load(i)));
        curvature.finish(k, p.v, Sum::Curvature);
    }
}

parameters! {
    /// Steps along the gradient, by `step` times the best step if that has been measured.
    pub(super) struct Propose<'a, T> {
        v: Vectors<'a, T>,
        step: T,
    }
}

impl<T: Real> Kernel for Propose<'_, T> {
    const NAME: &'static str = "iht_propose";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let v = p.v;
        let [length, curvature] = [Sum::Gradient, Sum::Curvature].map(|sum| total(k, v, sum));
        let measured = length.gt(T::zero()) & curvature.gt(T::zero());
        let step = p.step * measured.select(length / curvature, T::one());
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
        emit_commit(k, p.v, |i| p.v.candidate.load(i));
    }
}

parameters! {
    pub(super) struct Residual<'a, T> {
        v: Vectors<'a, T>,
    }
}

impl<T: Real> Kernel for Residual<'_, T> {
    const NAME: &'static str = "iht_residual";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, length) = (p.v, Tally::new(k));
        k.grid_range(v.m, |i| {
            let residual = v.y.load(i) - v.product.load(i);
            length.add_square(residual);
            v.residual.store(i, residual);
        });
        length.finish(k, v, Sum::Residual);
    }
}
