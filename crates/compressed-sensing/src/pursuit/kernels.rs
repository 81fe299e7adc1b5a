//! The kernels of HTP and OMP, in order: one keeps the best signal, two choose the support, three
//! make a conjugate gradient step on it, and one shows the result.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use crate::solver::{Sum, Tally, Vectors, emit_record, enter, own, rounding, total};

parameters! {
    /// Keeps the signal if it is the best so far.
    pub(super) struct KeepBest<'a, T> {
        v: Vectors<'a, T>,
        best: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for KeepBest<'_, T> {
    const NAME: &'static str = "pursuit_keep_best";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, best) = (enter(k, p.v), own(k, p.best, p.v.n));
        k.when(emit_record(k, v), || k.grid_range(v.n, |i| best.store(i, v.signal.load(i))));
    }
}

parameters! {
    /// Turns Aᵀr into scores, of which the largest make the next support.
    pub(super) struct Score<'a, T> {
        v: Vectors<'a, T>,
        mask: &'a Buffer<T>,
        /// Whether the support so far stays.
        grow: u32,
    }
}

impl<T: Real> Kernel for Score<'_, T> {
    const NAME: &'static str = "pursuit_score";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, mask) = (enter(k, p.v), own(k, p.mask, p.v.n));
        let (step, grow) = (v.control.load(0), p.grow.ne(0));
        k.grid_range(v.n, |i| {
            let stepped = step.mul_add(v.scales.load(i) * v.candidate.load(i), v.estimate.load(i));
            let stays = mask.load_if(grow, i, T::zero()).ne(T::zero());
            v.candidate.store(i, stays.select(T::max_value(), stepped));
        });
    }
}

parameters! {
    pub(super) struct Fit<'a, T> {
        v: Vectors<'a, T>,
        /// 1 on the support, and 0 elsewhere.
        mask: &'a mut Buffer<T>,
        direction: &'a mut Buffer<T>,
    }
}

pub(super) fn enter_fit<'k, 'a, T: Real>(
    k: &'k Emitter,
    mut fit: Params<'k, Fit<'a, T>>,
) -> Params<'k, Fit<'a, T>> {
    fit.v = enter(k, fit.v);
    [fit.mask, fit.direction] = [fit.mask, fit.direction].map(|all| own(k, all, fit.v.n));
    fit
}

parameters! {
    /// Takes the scores that are left as the support, and starts a fit from the estimate on it.
    pub(super) struct Adopt<'a, T> {
        fit: Fit<'a, T>,
        /// Whether values come in pairs, of which either part brings in the other.
        complex: u32,
    }
}

impl<T: Real> Kernel for Adopt<'_, T> {
    const NAME: &'static str = "pursuit_adopt";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let fit = enter_fit(k, p.fit);
        let v = fit.v;
        k.grid_range(v.n, |i| {
            let other_part = v.candidate.load_if(p.complex.ne(0), i ^ 1, T::zero());
            let chosen = v.candidate.load(i).ne(T::zero()) | other_part.ne(T::zero());
            let estimate = chosen.select(v.estimate.load(i), T::zero());
            fit.mask.store(i, chosen.select(T::one(), T::zero()));
            fit.direction.store(i, T::zero());
            v.estimate.store(i, estimate);
            v.signal.store(i, v.scales.load(i) * estimate);
        });
    }
}

parameters! {
    /// Turns Aᵀr into the gradient on the support, and measures it and r.
    pub(super) struct Gradient<'a, T> {
        fit: Fit<'a, T>,
    }
}

impl<T: Real> Kernel for Gradient<'_, T> {
    const NAME: &'static str = "pursuit_gradient";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let fit = enter_fit(k, p.fit);
        let (v, [length, residual]) =
            (fit.v, [Sum::Gradient, Sum::Residual].map(|sum| Tally::new(k, sum)));
        k.grid_range(v.n, |i| {
            let on_support = fit.mask.load(i).ne(T::zero());
            let gradient = v.scales.load(i) * v.candidate.load_if(on_support, i, T::zero());
            length.add_square(gradient);
            v.candidate.store(i, gradient);
        });
        k.grid_range(v.m, |i| residual.add_square(v.residual.load(i)));
        length.finish(k, v);
        residual.finish(k, v);
    }
}

parameters! {
    /// Makes the next direction, and puts it into the signal to be measured.
    pub(super) struct Turn<'a, T> {
        fit: Fit<'a, T>,
    }
}

impl<T: Real> Kernel for Turn<'_, T> {
    const NAME: &'static str = "pursuit_turn";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let fit = enter_fit(k, p.fit);
        let (v, [length, last]) =
            (fit.v, [Sum::Gradient, Sum::LastGradient].map(|sum| total(k, fit.v, sum)));
        let memory = last.gt(T::zero()).select(length / last, T::zero());
        k.grid_range(v.n, |i| {
            let direction = memory.mul_add(fit.direction.load(i), v.candidate.load(i));
            fit.direction.store(i, direction);
            v.signal.store(i, v.scales.load(i) * direction);
        });
    }
}

parameters! {
    /// Steps along the direction, unless the gradient or the residual is mere rounding.
    pub(super) struct Advance<'a, T> {
        fit: Fit<'a, T>,
    }
}

impl<T: Real> Kernel for Advance<'_, T> {
    const NAME: &'static str = "pursuit_advance";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let fit = enter_fit(k, p.fit);
        let v = fit.v;
        let [length, residual, curvature] =
            [Sum::Gradient, Sum::Residual, Sum::Curvature].map(|sum| total(k, v, sum));
        let measurable = length.gt(residual * T::of(rounding::<T>().powi(2)))
            & residual.gt(T::epsilon().powi(2));
        let moves = measurable & curvature.gt(T::zero());
        let step = length / curvature;
        k.when(moves, || {
            k.grid_range(v.n, |i| {
                v.estimate.store(i, step.mul_add(fit.direction.load(i), v.estimate.load(i)))
            });
            k.grid_range(v.m, |i| {
                v.residual.store(i, (-step).mul_add(v.product.load(i), v.residual.load(i)))
            });
        });
        // Without a step, there is no direction to stay conjugate to.
        let [last, latest] =
            [Sum::LastGradient, Sum::Gradient].map(|sum| sum.parts(k, v).at(k.block_index()));
        k.when(k.thread().eq(0), || last.store(0, moves.select(latest.load(0), T::zero())));
    }
}

parameters! {
    /// Sets the signal to match the estimate, and measures how far that has come.
    pub(super) struct Show<'a, T> {
        v: Vectors<'a, T>,
        before: &'a Buffer<T>,
    }
}

impl<T: Real> Kernel for Show<'_, T> {
    const NAME: &'static str = "pursuit_show";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, before) = (enter(k, p.v), own(k, p.before, p.v.n));
        let [change, length] = [Sum::Change, Sum::Estimate].map(|sum| Tally::new(k, sum));
        k.grid_range(v.n, |i| {
            let estimate = v.estimate.load(i);
            change.add_square(estimate - before.load(i));
            length.add_square(estimate);
            v.signal.store(i, v.scales.load(i) * estimate);
        });
        change.finish(k, v);
        length.finish(k, v);
    }
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<KeepBest<T>>(),
        KernelInfo::of::<Score<T>>(),
        KernelInfo::of::<Adopt<T>>(),
        KernelInfo::of::<Gradient<T>>(),
        KernelInfo::of::<Turn<T>>(),
        KernelInfo::of::<Advance<T>>(),
        KernelInfo::of::<Show<T>>(),
    ]
}
