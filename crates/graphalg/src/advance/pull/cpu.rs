//! The pull on the CPU: a pass for any arcs from hubs, and one for the rest.

use std::array;
use std::ops::Range;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::Layout;
use super::sums::{Summing, sum_stencils};
use crate::graph::split_mut;

/// The most vertices that are finished at a time.
pub(crate) const BATCH: usize = 256;
/// The most tasks that a thread takes with no chance for another to steal some.
const TASKS_AT_ONCE: usize = 8;

/// Works on some rows, and their values.
type OnRows<'a, V, R> = dyn Fn(Range<usize>, &mut [V]) -> R + Sync + 'a;

/// The sum of a batch, in enough lanes to vectorise.
#[inline(always)]
pub(crate) fn total<T: Real>(values: &[T]) -> f64 {
    let (groups, rest) = values.as_chunks::<16>();
    let mut sums = [T::zero(); 16];
    for group in groups {
        for lane in 0..16 {
            sums[lane] += group[lane];
        }
    }
    let quarter = |i: usize| (sums[i] + sums[i + 4]) + (sums[i + 8] + sums[i + 12]);
    let all = (quarter(0) + quarter(2)).widen() + (quarter(1) + quarter(3)).widen();
    rest.iter().fold(all, |sum, value| sum + value.widen())
}

impl Layout<'_> {
    /// Sums the values of each vertex's sources, times any weights, into `results`. The values must
    /// be finite. While they are in the cache, `finish(vertices, sums)` turns a [batch](BATCH) of sums
    /// into results, in a loop that can vectorise. What it returns is added up, in a fixed order.
    ///
    /// # Panics
    /// Unless each vertex has a value and a result.
    pub fn pull<T: Real>(
        &self,
        values: &[T],
        results: &mut [T],
        finish: &OnRows<T, [f64; 2]>,
    ) -> [f64; 2] {
        assert_eq!(values.len(), self.vertex_count(), "each vertex needs a value");
        // SAFETY: every source is a vertex, and each vertex has a value.
        let value = move |source: u32| unsafe { *values.get_unchecked(source as usize) };
        let (hubs, weights) = (self.hubs(), self.weights());
        let from_hubs = Summing::new(&hubs.sources, move |_, source: u16| value(source.into()));
        let plain = Summing::new(self.sources(), move |_, source| value(source));
        let weighted = weights.map(|weights| {
            // Terms that are to spare may lie past the last arc.
            let weight = move |arc| weights.get(arc).map_or(T::zero(), |&weight| T::of(weight));
            Summing::new(self.sources(), move |arc, source| value(source) * weight(arc))
        });
        self.in_long_rows(results, &|rows, sums| {
            for (sum, row) in sums.iter_mut().zip(&hubs.rows[rows]) {
                *sum = from_hubs.row(row.hub_arcs());
            }
        });
        self.in_batches(results, |vertices, sums| {
            let long_rows = hubs.rows.get(vertices.start..).unwrap_or_default();
            for (sum, row) in sums.iter_mut().zip(long_rows) {
                *sum += plain.row(row.other_arcs());
            }
            let bounds = &self.offsets()[vertices.start..];
            let turns = self.turns[vertices.clone()].get(long_rows.len()..).unwrap_or_default();
            let turns = sum_stencils(bounds, self.sources(), values, turns, sums);
            match &weighted {
                Some(weighted) => weighted.rows(bounds, turns, sums),
                None => plain.rows(bounds, turns, sums),
            }
            finish(vertices, sums)
        })
    }

    /// Calls `update(vertices, their values)` on every [batch](BATCH), and adds up what it returns
    /// in a fixed order.
    ///
    /// # Panics
    /// Unless each vertex has a value.
    pub fn in_batches<V: Send, const TOTALS: usize>(
        &self,
        values: &mut [V],
        update: impl Fn(Range<usize>, &mut [V]) -> [f64; TOTALS] + Sync,
    ) -> [f64; TOTALS] {
        assert_eq!(values.len(), self.vertex_count(), "each vertex needs a value");
        let of_tasks = self.in_tasks(values, &|rows, values| {
            let batches = rows.step_by(BATCH).zip(values.chunks_mut(BATCH));
            let totals = batches.map(|(first, batch)| update(first..first + batch.len(), batch));
            totals.fold([0.0; TOTALS], add)
        });
        of_tasks.into_iter().fold([0.0; TOTALS], add)
    }

    /// Calls `update(rows, their values)` on ranges that cover the [long rows](Self::hubs).
    pub fn in_long_rows<V: Send>(&self, values: &mut [V], update: &OnRows<V, ()>) {
        let long = self.hubs().rows.len();
        if long > 0 {
            self.in_tasks(&mut values[..long], &|rows, values| {
                update(rows.start.min(long)..rows.end.min(long), values);
            });
        }
    }

    fn in_tasks<V: Send, R: Send>(&self, values: &mut [V], work: &OnRows<V, R>) -> Vec<R> {
        if let [rows] = &self.tasks[..] {
            return vec![work(rows.clone(), values)];
        }
        let pieces = split_mut(values, self.tasks.iter().map(Range::len));
        let tasks = self.tasks.par_iter().zip(pieces).with_max_len(TASKS_AT_ONCE);
        tasks.map(|(rows, values)| work(rows.clone(), values)).collect()
    }
}

/// The sums of two sets of totals.
#[inline(always)]
pub(crate) fn add<const TOTALS: usize>(a: [f64; TOTALS], b: [f64; TOTALS]) -> [f64; TOTALS] {
    array::from_fn(|i| a[i] + b[i])
}
