//! Checks communities on the graph as it was given, in floating point.

use super::{Method, Options};
use crate::error::{Result, verified};
use crate::{Communities, Graph};

/// What rounding may add to a modularity, at a resolution of 1.
const ROUNDING: f64 = 1e-9;

/// Each edge once, with a weight of at most 1. Those of weight 0 join nothing.
fn edges(graph: &Graph, weighted: bool) -> Result<impl Iterator<Item = (usize, usize, f64)>> {
    let heaviest = if weighted { graph.heaviest()? } else { 1.0 };
    let once = graph.outgoing.arcs().filter(|&(from, to, _)| graph.is_directed() || from <= to);
    Ok(once.filter_map(move |(from, to, weight)| {
        let weight = if weighted { weight } else { 1.0 };
        (weight > 0.0).then(|| (from as usize, to as usize, weight / heaviest))
    }))
}

fn modularity(graph: &Graph, options: &Options<'_>, labels: &[u32]) -> Result<f64> {
    let (mut total, mut inside, mut strengths) = (0.0, 0.0, vec![0.0; labels.len()]);
    for (from, to, weight) in edges(graph, options.weighted)? {
        total += weight;
        inside += if labels[from] == labels[to] { weight } else { 0.0 };
        strengths[labels[from] as usize] += weight;
        strengths[labels[to] as usize] += weight;
    }
    let expected: f64 = strengths.iter().map(|strength| (strength / (2.0 * total)).powi(2)).sum();
    Ok(if total > 0.0 { inside / total - options.resolution * expected } else { 0.0 })
}

/// The connected pieces that the communities have in all.
fn count_pieces(graph: &Graph, weighted: bool, labels: &[u32]) -> Result<usize> {
    let (mut parents, mut pieces) = (Vec::from_iter(0..labels.len()), labels.len());
    let root = |parents: &mut [usize], mut vertex: usize| {
        while parents[vertex] != vertex {
            parents[vertex] = parents[parents[vertex]];
            vertex = parents[vertex];
        }
        vertex
    };
    for (from, to, _) in edges(graph, weighted)?.filter(|edge| labels[edge.0] == labels[edge.1]) {
        let (from, to) = (root(&mut parents, from), root(&mut parents, to));
        pieces -= usize::from(from != to);
        parents[from.max(to)] = from.min(to);
    }
    Ok(pieces)
}

pub(super) fn verify(options: &Options<'_>, graph: &Graph, found: &Communities) -> Result<()> {
    options.check()?;
    let labels = &found.labels;
    graph.check_per_vertex("labels", labels)?;
    let mut named = (0..).zip(labels);
    verified(
        named.all(|(vertex, &label)| label <= vertex && labels[label as usize] == label),
        "a community is not named by its smallest vertex",
    )?;
    let count = (0..).zip(labels).filter(|&(vertex, &label)| vertex == label).count();
    verified(count == found.count, format_args!("there are {count} communities"))?;
    let modularity = modularity(graph, options, labels)?;
    verified(
        (modularity - found.modularity).abs() <= ROUNDING * options.resolution.max(1.0),
        format_args!("the modularity of the labels is {modularity}"),
    )?;
    verified(
        options.method == Method::Louvain
            || count_pieces(graph, options.weighted, labels)? == count,
        "a community is not connected",
    )
}
