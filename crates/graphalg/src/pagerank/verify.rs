//! Checks scores by one plain iteration on the graph as it was given.

use ptx_launch::Real;

use super::layout::out_weight;
use super::{PageRank, Ranks};
use crate::Graph;
use crate::error::{Result, verified};

/// Rounding may change the scores by this many units in the last place, summed over all.
const ROUNDING: f64 = 64.0;

/// Each iteration changes the scores by at most the damping times the change before.
pub(super) fn verify<T: Real>(
    graph: &Graph,
    pagerank: &PageRank,
    seeds: Option<&[f64]>,
    Ranks { scores, residual, .. }: &Ranks<T>,
) -> Result<()> {
    graph.check_per_vertex("scores", scores)?;
    let (damping, count) = (pagerank.damping, scores.len());
    let (mut pulled, mut teleporting) = (vec![0.0; count], 1.0 - damping);
    for (from, score) in (0..).zip(scores) {
        let (unit, total) = match pagerank.weighted {
            true => out_weight(graph, from)?,
            false => (1.0, graph.neighbours(from).len() as f64),
        };
        let passed_on = damping * score.widen();
        if total == 0.0 {
            teleporting += passed_on;
            continue;
        }
        for (to, weight) in graph.edges_from(from) {
            let share = if pagerank.weighted { weight / unit } else { 1.0 } / total;
            pulled[to as usize] += passed_on * share;
        }
    }
    let change = |vertex: usize| {
        let share = seeds.map_or(1.0 / count as f64, |shares| shares[vertex]);
        (pulled[vertex] + teleporting * share - scores[vertex].widen()).abs()
    };
    let change: f64 = (0..count).map(change).sum();
    // The sums here round too, by more the longer they are.
    let rounding = ROUNDING * T::epsilon().widen() + count as f64 * f64::EPSILON;
    verified(
        change <= damping * residual + rounding,
        format_args!("another iteration changes the scores by {change:e}, after {residual:e}"),
    )
}
