//! Checks scores by one plain iteration on the graph as it was given.

use ptx_launch::Real;

use super::shares::OutWeight;
use super::{PageRank, Ranks};
use crate::Graph;
use crate::error::{Result, verified};

/// Rounding may change the scores by this many units in the last place, summed over all.
const ROUNDING: f64 = 64.0;

/// Each iteration changes the scores by at most the damping times the change before.
pub(super) fn verify<T: Real>(
    graph: &Graph,
    pagerank: &PageRank,
    seeds: &[(u32, f64)],
    Ranks { scores, residual, .. }: &Ranks<T>,
) -> Result<()> {
    graph.check_per_vertex("scores", scores)?;
    if pagerank.weighted {
        graph.heaviest()?;
    }
    let (damping, count) = (pagerank.damping, scores.len());
    let (mut pulled, mut teleporting) = (vec![0.0; count], 1.0 - damping);
    for (from, score) in (0..).zip(scores) {
        let leaving = match pagerank.weighted {
            true => OutWeight::of(graph, from),
            false => OutWeight::of_degree(graph.neighbours(from).len()),
        };
        let passed_on = damping * score.widen();
        if leaving.dangles() {
            teleporting += passed_on;
            continue;
        }
        for (to, weight) in graph.edges_from(from) {
            let share = leaving.share(if pagerank.weighted { weight } else { 1.0 });
            pulled[to as usize] += passed_on * share;
        }
    }
    let uniform = if seeds.is_empty() { 1.0 / count as f64 } else { 0.0 };
    for &(vertex, share) in seeds {
        pulled[vertex as usize] += teleporting * share;
    }
    let change =
        |vertex: usize| (pulled[vertex] + teleporting * uniform - scores[vertex].widen()).abs();
    let change: f64 = (0..count).map(change).sum();
    // The sums here round too, by more the longer they are.
    let rounding = ROUNDING * T::epsilon().widen() + count as f64 * f64::EPSILON;
    verified(
        change <= damping * residual + rounding,
        format_args!("another iteration changes the scores by {change:e}, after {residual:e}"),
    )
}
