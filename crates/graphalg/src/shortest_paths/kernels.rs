//! The kernels of shortest paths. A round is [`Near`], then [`Relax`].

use ptx_launch::ptx::{Emitter, Val, Var, WARP};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

use crate::advance::{Worklist, collect, follow, mark};

parameters! {
    pub(super) struct Paths<'a, T> {
        /// A vertex is marked from when its distance falls until its arcs are relaxed.
        list: Worklist<'a>,
        weights: &'a Buffer<T>,
        distances: &'a mut Buffer<T>,
        /// Once it has been read, it is reset to be the next round's `next_nearest`.
        nearest: &'a mut Buffer<T>,
        next_nearest: &'a mut Buffer<T>,
    }
}

/// Lowers `next_nearest` to the least of the threads' values, with one atomic for a warp.
fn offer_nearest<'k, T: Real>(k: &'k Emitter, paths: Params<'k, Paths<'_, T>>, own: Var<'k, T>) {
    let least = k.warp_reduce(WARP, own.get(), Val::min);
    k.when(k.lane().eq(0) & least.lt(T::infinity()), || paths.next_nearest.atomic_min(0, least));
}

parameters! {
    pub(super) struct Start<'a, T> {
        paths: Paths<'a, T>,
        source: u32,
    }
}

impl<T: Real> Kernel for Start<'_, T> {
    const NAME: &'static str = "sssp_start";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.grid_range(p.paths.list.n, |vertex| {
            p.paths.distances.store(vertex, vertex.eq(p.source).select(T::zero(), T::infinity()))
        });
        k.when(k.global_thread().eq(0), || {
            mark(k, p.paths.list, p.source);
            p.paths.nearest.store(0, T::infinity());
        });
    }
}

parameters! {
    /// Queues the marked vertices within `delta` of the nearest.
    pub(super) struct Near<'a, T> {
        paths: Paths<'a, T>,
        delta: T,
    }
}

impl<T: Real> Kernel for Near<'_, T> {
    const NAME: &'static str = "sssp_near";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (limit, nearest_left) = (p.paths.nearest.load(0) + p.delta, k.var(T::infinity()));
        collect(k, p.paths.list, |is_marked, vertex| {
            let distance = p.paths.distances.load_if(is_marked, vertex, T::infinity());
            let far = distance.gt(limit);
            nearest_left.update(|least| far.select(least.min(distance), least));
            !far
        });
        offer_nearest(k, p.paths, nearest_left);
    }
}

parameters! {
    pub(super) struct Relax<'a, T> {
        paths: Paths<'a, T>,
    }
}

impl<T: Real> Kernel for Relax<'_, T> {
    const NAME: &'static str = "sssp_relax";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (p, nearest) = (p.paths, k.var(T::infinity()));
        k.when(k.global_thread().eq(0), || p.nearest.store(0, T::infinity()));
        follow(k, p.list, |edge| {
            let through = p.distances.load_relaxed(edge.source) + p.weights.load(edge.arc);
            k.when(through.lt(p.distances.load_relaxed(edge.target)), || {
                p.distances.atomic_min(edge.target, through);
                mark(k, p.list, edge.target);
                nearest.update(|least| least.min(through));
            });
        });
        offer_nearest(k, p, nearest);
    }
}

parameters! {
    pub(super) struct Parents<'a, T> {
        paths: Paths<'a, T>,
        parents: &'a mut Buffer<u32>,
    }
}

impl<T: Real> Kernel for Parents<'_, T> {
    const NAME: &'static str = "sssp_parents";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        follow(k, p.paths.list, |edge| {
            let [from, to] =
                [edge.source, edge.target].map(|vertex| p.paths.distances.read_only().load(vertex));
            let downhill = from.lt(to) & (from + p.paths.weights.load(edge.arc)).eq(to);
            k.when(downhill, || p.parents.store_relaxed(edge.target, edge.source));
        });
    }
}
