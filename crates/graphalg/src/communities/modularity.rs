//! How well labels divide a graph (Newman and Girvan, 2004).

use hashbrown::HashMap;
use ptx_launch::unstable::parallel::*;

use super::Voters;
use crate::Graph;
use crate::error::Result;
use crate::graph::Csr;

/// Newman's modularity of any labelling: the share of edges inside communities, less the share
/// expected by chance. Each arc of a directed graph is an edge; weights and self-loops are ignored.
pub fn modularity(graph: &Graph, labels: &[u32]) -> Result<f64> {
    graph.check_per_vertex("labels", labels)?;
    let rows = Voters::of(graph)?.rows(graph);
    Ok(in_rows(rows, &by_smallest_vertex(labels), arcs_inside(rows, labels)))
}

/// The arcs whose ends have the same label.
pub(super) fn arcs_inside(rows: &Csr, labels: &[u32]) -> usize {
    let agreeing = |vertex: usize| {
        rows.row(vertex).iter().filter(|&&next| labels[next as usize] == labels[vertex]).count()
    };
    (0..labels.len()).into_par_iter().map(agreeing).sum()
}

/// The modularity of labels that are vertices, in rows that have both ends of each edge.
pub(super) fn in_rows(rows: &Csr, labels: &[u32], inside: usize) -> f64 {
    let (ends, mut degrees) = (rows.targets.len().max(1) as f64, vec![0.0; labels.len()]);
    for (vertex, &label) in labels.iter().enumerate() {
        degrees[label as usize] += f64::from(rows.degree(vertex));
    }
    inside as f64 / ends - degrees.iter().map(|degree| (degree / ends).powi(2)).sum::<f64>()
}

/// Renames each label to the smallest vertex that has it.
pub(super) fn by_smallest_vertex(labels: &[u32]) -> Vec<u32> {
    let mut firsts = HashMap::new();
    (0..).zip(labels).map(|(vertex, &label)| *firsts.entry(label).or_insert(vertex)).collect()
}
