//! Searches from several sources, or to a target.
//!
//! A search stops after the band that holds its target. How far that band reaches depends on the
//! device, and the distances beyond it are tentative. So all beyond the target itself are forgotten.

use ptx_launch::ptx::{Emitter, Val, WARP};
use ptx_launch::unstable::parallel::*;
use ptx_launch::{Buffer, KernelInfo, Params, Real, parameters};

use super::Found;
use super::kernels::{LIMIT, NearFar, open_first_band};
use crate::NONE;
use crate::advance::levels::gpu::{Level, Rule, kernel_names, leading_kernels};
use crate::advance::{Window, bitmap_words};
use crate::primitives::partition_point;

/// The vertices that a thread trims at least.
const BATCH: usize = 1 << 16;

/// Where a search starts, and where it may stop.
#[derive(Clone, Copy)]
pub(super) struct Ends<'j> {
    /// Sorted, without repeats, and not empty.
    pub sources: &'j [u32],
    pub target: Option<u32>,
}

impl Ends<'_> {
    /// Without negative weights, no greater distance is wanted.
    pub fn radius<T: Real>(self, distances: &[T]) -> T {
        self.target.map_or(T::infinity(), |target| distances[target as usize])
    }

    /// Makes the vertices beyond the target unreached. No weight may be negative.
    pub fn trim<T: Real>(self, distances: &mut [T], parents: &mut [u32]) {
        let radius = self.radius(distances);
        if radius == T::infinity() {
            return;
        }
        let batches = distances.par_chunks_mut(BATCH).zip(parents.par_chunks_mut(BATCH));
        batches.for_each(|(distances, parents)| {
            for (distance, parent) in distances.iter_mut().zip(parents) {
                let is_beyond = *distance > radius;
                *parent = if is_beyond { NONE } else { *parent };
                *distance = if is_beyond { T::infinity() } else { *distance };
            }
        });
    }

    /// With negative weights the search has run to its end, and all of it is kept.
    pub fn trimmed<T: Real>(self, mut found: Found<T>) -> Found<T> {
        if let Some(parents) = &mut found.downhill {
            self.trim(&mut found.distances, parents);
        }
        found
    }
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    leading_kernels::<Route<T>>()
}

parameters! {
    /// It only starts and steers. The wide steps are the plain search's.
    pub(super) struct Route<'a, T> {
        search: NearFar<'a, T>,
        /// Sorted.
        sources: &'a Buffer<u32>,
        source_count: u32,
        /// A vertex, or `NONE`.
        target: u32,
    }
}

impl<T: Real> Rule for Route<'_, T> {
    const NAMES: [&'static str; 4] = kernel_names!("sssp_route");
    const REVISITS: bool = true;
    const DEFERS: bool = true;
    const GIVES_UP: bool = true;

    fn start<'k>(k: &'k Emitter, p: Params<'k, Self>, level: Level<'k, '_>) {
        k.when(k.global_thread().eq(0), || open_first_band(p.search));
        let n = level.vertex_count();
        k.grid_range(bitmap_words(n) * WARP, |vertex| {
            let last = p.source_count - 1;
            let place = partition_point(k, 0, last, |i| p.sources.load(i).lt(vertex));
            let is_source = p.sources.load(place).eq(vertex);
            let distance = is_source.select(T::zero(), T::infinity());
            k.when(vertex.lt(n), || p.search.paths.distances.store(vertex, distance));
            level.add(is_source, vertex);
        });
    }

    fn follow<'k>(k: &'k Emitter, p: Params<'k, Self>, frontier: Window<'k>, level: Level<'k, '_>) {
        NearFar::<T>::follow(k, p.search, frontier, level);
    }

    fn gives_up<'k>(k: &'k Emitter, p: Params<'k, Self>, work: Val<'k, u32>) -> Val<'k, bool> {
        NearFar::<T>::gives_up(k, p.search, work)
    }

    /// No near vertex is left, so every distance up to the limit is final.
    fn refills<'k>(
        k: &'k Emitter,
        p: Params<'k, Self>,
        has_gathered: Val<'k, bool>,
    ) -> Val<'k, bool> {
        let distance = p.search.paths.distances.load_if(p.target.ne(NONE), p.target, T::infinity());
        let is_far = distance.gt(p.search.band.load(LIMIT));
        is_far & NearFar::<T>::refills(k, p.search, has_gathered)
    }

    fn gather<'k>(k: &'k Emitter, p: Params<'k, Self>, level: Level<'k, '_>) {
        NearFar::<T>::gather(k, p.search, level);
    }
}
