//! The kernels that IHT runs between its products. [`Advance`] does in one block what [`Propose`], a
//! selection and [`Commit`] do on a grid.

use ptx_launch::ptx::{Block, Emitter, Val};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use crate::operator::{Places, Width, own_list};
use crate::solver::{Sum, Tally, Vectors, emit_commit, emit_record, enter, own, total};
use crate::top_k::{self, Cut, Stretch, WIDE_BLOCK, wide_sum};

parameters! {
    /// Keeps the signal if it is the best so far, and puts the gradient on the support in its
    /// place, to be measured.
    pub(super) struct Direction<'a, T> {
        v: Vectors<'a, T>,
        best: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Direction<'_, T> {
    const NAME: &'static str = "iht_direction";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, length) = (enter(k, p.v), Tally::new(k, Sum::Gradient));
        let (best, is_best) = (own(k, p.best, v.n), emit_record(k, v));
        k.grid_range(v.n, |i| {
            let (scale, estimate) = (v.scales.load(i), v.estimate.load(i));
            let gradient = estimate.eq(T::zero()).select(T::zero(), scale * v.candidate.load(i));
            k.when(is_best, || best.store(i, scale * estimate));
            length.add_square(gradient);
            v.signal.store(i, scale * gradient);
        });
        length.finish(k, v);
    }
}

/// `step` times the caution, and times the best step if that has been measured.
fn step_size<'k, T: Real>(
    k: &'k Emitter,
    v: Params<'k, Vectors<'_, T>>,
    step: Val<'k, T>,
    curvature: Val<'k, T>,
) -> Val<'k, T> {
    let length = total(k, v, Sum::Gradient);
    let measured = length.gt(T::zero()) & curvature.gt(T::zero());
    step * v.control.load(0) * measured.select(length / curvature, T::one())
}

parameters! {
    /// Steps along the gradient, makes the largest entries the estimate, and lists them. Only each
    /// signal's first block works.
    pub(super) struct Advance<'a, T> {
        v: Vectors<'a, T>,
        step: T,
        /// One for each entry to keep.
        places: Places<'a>,
    }
}

impl<T: Real> Kernel for Advance<'_, T> {
    const NAME: &'static str = "iht_advance";
    const BLOCK: Block = WIDE_BLOCK;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.return_if(k.block_index().ne(0));
        let (v, curvature) = (enter(k, p.v), k.var(T::zero()));
        Stretch::new(k, v.m).rounds(|places| {
            for value in places.map(|place| place.load(v.product)) {
                curvature.update(|sum| value.mul_add(value, sum));
            }
        });
        let step = step_size(k, v, p.step, wide_sum(k, curvature.get()));

        let stretch = Stretch::new(k, v.n);
        stretch.rounds(|places| {
            let stepped = places.map(|place| {
                let gradient = place.load(v.scales) * place.load(v.candidate);
                step.mul_add(gradient, place.load(v.estimate))
            });
            for (place, value) in places.into_iter().zip(stepped) {
                k.when(place.inside, || v.candidate.store(place.index, value));
            }
        });

        let (cut, list) =
            (Cut::find(stretch, v.candidate, p.places.capacity), own_list(k, p.places));
        let [change, estimate] = [Sum::Change, Sum::Estimate].map(|sum| Tally::new(k, sum));
        stretch.rounds(|places| {
            let given = places.map(|place| {
                (place.load(v.candidate), place.load(v.estimate), place.load(v.scales))
            });
            for (place, (stepped, old, scale)) in places.into_iter().zip(given) {
                let (kept, rank) = cut.admit(place, stepped);
                let new = kept.select(stepped, T::zero());
                change.add_square(new - old);
                estimate.add_square(new);
                k.when(kept, || list.store(rank, place.index));
                k.when(place.inside, || {
                    v.estimate.store(place.index, new);
                    v.signal.store(place.index, scale * new);
                });
            }
        });
        change.finish(k, v);
        estimate.finish(k, v);
    }
}

parameters! {
    /// Steps along the gradient.
    pub(super) struct Propose<'a, T> {
        v: Vectors<'a, T>,
        step: T,
    }
}

impl<T: Real> Kernel for Propose<'_, T> {
    const NAME: &'static str = "iht_propose";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let v = enter(k, p.v);
        let step = step_size(k, v, p.step, total(k, v, Sum::Curvature));
        k.grid_range(v.n, |i| {
            let gradient = v.scales.load(i) * v.candidate.load(i);
            v.candidate.store(i, step.mul_add(gradient, v.estimate.load(i)));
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

pub(super) fn always<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Direction<T>>(), KernelInfo::of::<Advance<T>>()]
}

pub(super) fn on_a_grid<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Propose<T>>(), KernelInfo::of::<Commit<T>>()]
}

/// Those, and the selection between them.
pub(super) fn with_selection<T: Real>(width: Width) -> Vec<KernelInfo> {
    [on_a_grid::<T>(), top_k::kernels_for::<T>(width)].concat()
}
