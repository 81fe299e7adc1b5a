//! Delta-stepping on the CPU. Small buckets stay on one thread, and so need no synchronisation.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::Real;
use rayon::prelude::*;

use super::{Lengths, Rounds};
use crate::Graph;
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::filled;

/// Fewer arcs than this are done sooner than another thread can take them.
const TASK_ARCS: usize = 4096;

/// A vertex and its distance when it was queued. If that has fallen since, the entry is stale.
type Entry = (u32, f64);

pub(super) struct Search<'g, T> {
    csr: &'g Csr,
    delta: f64,
    /// The bits of `f64`s, each rounded to `T`.
    distances: Vec<AtomicU64>,
    buckets: BTreeMap<u64, Vec<Entry>>,
    precision: PhantomData<T>,
}

impl<'g, T: Real> Search<'g, T> {
    pub fn new(graph: &'g Graph, source: u32) -> Result<Self> {
        let distances = filled(graph.vertex_count(), || AtomicU64::new(f64::INFINITY.to_bits()));
        distances[source as usize].store(0f64.to_bits(), Relaxed);
        // A dense graph wastes much work on each premature relaxation, and a sparse one needs wide
        // buckets to have any parallelism.
        let delta = Lengths::of::<T>(graph)?.delta(graph, |degree| 8.0 / (degree * degree));
        let buckets = BTreeMap::from([(0, vec![(source, 0.0)])]);
        Ok(Self { csr: &graph.outgoing, delta, distances, buckets, precision: PhantomData })
    }

    /// Gives the vertices that it lowered. Only `CONTESTED` distances need a locked instruction.
    fn relax<const CONTESTED: bool>(&self, entries: &[Entry]) -> Vec<Entry> {
        let mut lowered = Vec::new();
        for &(vertex, distance) in entries {
            if self.distances[vertex as usize].load(Relaxed) != distance.to_bits() {
                continue;
            }
            for arc in self.csr.span(vertex as usize) {
                let (target, through) = (
                    self.csr.targets[arc],
                    (T::of(distance) + T::of(self.csr.weight(arc))).widen(),
                );
                let known = &self.distances[target as usize];
                let lower = |bits| (through < f64::from_bits(bits)).then_some(through.to_bits());
                let is_lower = match CONTESTED {
                    true => known.fetch_update(Relaxed, Relaxed, lower).is_ok(),
                    false => {
                        lower(known.load(Relaxed)).map(|bits| known.store(bits, Relaxed)).is_some()
                    }
                };
                if is_lower {
                    lowered.push((target, through));
                }
            }
        }
        lowered
    }

    pub fn distances(self) -> Vec<T> {
        self.distances.into_iter().map(|bits| T::of(f64::from_bits(bits.into_inner()))).collect()
    }
}

impl<T: Real> Rounds for Search<'_, T> {
    const STRIDE: usize = 1;

    fn advance(&mut self) -> Result<bool> {
        let (_, entries) = self.buckets.pop_first().unwrap_or_default();
        let lowered = match entries
            .iter()
            .map(|entry| self.csr.degree(entry.0 as usize) as usize)
            .sum::<usize>()
            / TASK_ARCS
        {
            0 | 1 => vec![self.relax::<false>(&entries)],
            tasks => entries
                .par_chunks(entries.len().div_ceil(tasks))
                .map(|part| self.relax::<true>(part))
                .collect(),
        };
        for entry in lowered.into_iter().flatten() {
            self.buckets.entry((entry.1 / self.delta) as u64).or_default().push(entry);
        }
        Ok(!self.buckets.is_empty())
    }
}
