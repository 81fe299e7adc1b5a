//! Builds a graph from a list of edges.

use rayon::prelude::*;

use super::csr::{Part, count_rows};
use super::{Csr, Graph};
use crate::Error;
use crate::error::{Result, ensure};
use crate::memory::reserve;

const MAX_VERTICES: usize = i32::MAX as usize;
const MAX_ARCS: usize = u32::MAX as usize;

/// How repeated edges merge into one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Duplicates {
    /// Keep the least weight.
    #[default]
    Min,
    /// Keep the greatest weight.
    Max,
    /// Add the weights. Edges without weights count 1 each, so the graph becomes weighted.
    Sum,
}

/// Options for building a [`Graph`]. By default it is directed and keeps self-loops.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct GraphBuilder {
    vertices: Option<usize>,
    undirected: bool,
    drop_self_loops: bool,
    duplicates: Duplicates,
}

impl GraphBuilder {
    /// Sets the number of vertices. By default it is one more than the highest in an edge.
    pub fn vertices(self, count: usize) -> Self {
        Self { vertices: Some(count), ..self }
    }

    /// Makes each edge run both ways.
    pub fn undirected(self, undirected: bool) -> Self {
        Self { undirected, ..self }
    }

    /// Leaves out edges from a vertex to itself. The vertex stays.
    pub fn drop_self_loops(self, drop_self_loops: bool) -> Self {
        Self { drop_self_loops, ..self }
    }

    /// Sets how repeated edges merge.
    pub fn duplicates(self, duplicates: Duplicates) -> Self {
        Self { duplicates, ..self }
    }

    /// Builds a graph without weights.
    pub fn edges(&self, edges: &[(u32, u32)]) -> Result<Graph> {
        self.build(edges, self.duplicates == Duplicates::Sum, |_| 1.0)
    }

    /// Builds a graph with a finite weight for each edge. A weight of 0 is still an edge.
    pub fn weighted_edges(&self, edges: &[(u32, u32)], weights: &[f64]) -> Result<Graph> {
        let (have, need) = (weights.len(), edges.len());
        ensure(have == need, format_args!("there are {have} weights for {need} edges"))?;
        if let Some(edge) = weights.par_iter().position_first(|weight| !weight.is_finite()) {
            return Err(Error::Invalid(format!(
                "edge {edge} has weight {}, which is not finite",
                weights[edge]
            )));
        }
        self.build(edges, true, |edge| weights[edge])
    }

    fn vertex_count(&self, edges: &[(u32, u32)]) -> Result<usize> {
        let highest = edges.par_iter().map(|&(from, to)| from.max(to)).max();
        let count = self.vertices.unwrap_or(highest.map_or(0, |vertex| vertex as usize + 1));
        match highest {
            Some(vertex) if vertex as usize >= count => Err(Error::NoSuchVertex { vertex, count }),
            _ if count > MAX_VERTICES => {
                Err(Error::TooLarge(format!("{count} vertices exceed the limit of {MAX_VERTICES}")))
            }
            _ => Ok(count),
        }
    }

    fn build(
        &self,
        edges: &[(u32, u32)],
        weighted: bool,
        weight: impl Fn(usize) -> f64 + Sync,
    ) -> Result<Graph> {
        let count = self.vertex_count(edges)?;
        let arcs = edges.len() << usize::from(self.undirected);
        if arcs > MAX_ARCS {
            return Err(Error::TooLarge(format!("{arcs} arcs exceed the limit of {MAX_ARCS}")));
        }
        let mut degrees = reserve(count + 1, format_args!("{count} vertices"))?;
        degrees.resize(count, 0);

        let given = || edges.iter().enumerate().map(|(edge, &(from, to))| (from, to, weight(edge)));
        let kept = || given().filter(|&(from, to, _)| from != to || !self.drop_self_loops);
        // Reversed arcs go first: rows then come out sorted if the edges were, low end first.
        let reversed = || {
            let needed = given().take(if self.undirected { edges.len() } else { 0 });
            needed.filter(|&(from, to, _)| from != to).map(|(from, to, weight)| (to, from, weight))
        };
        let all_arcs = || reversed().chain(kept());
        count_rows(&mut degrees, all_arcs);
        // Running out of memory while filling the rows would abort the program.
        let arc_bytes = size_of::<u32>() + if weighted { size_of::<f64>() } else { 0 };
        drop(std::hint::black_box(reserve::<u8>(
            arcs * arc_bytes + 8 * count,
            format_args!("{arcs} arcs"),
        )?));
        let mut outgoing = Csr::with_degrees(degrees, weighted);
        outgoing.fill(all_arcs);
        let loops_given = edges.par_iter().filter(|(from, to)| from == to).count();
        merge_repeats(&mut outgoing, self.duplicates);
        if self.duplicates == Duplicates::Sum {
            let finite = outgoing.arcs().all(|(.., weight)| weight.is_finite());
            ensure(finite, "the weights of a repeated edge add up to more than f64 can hold")?;
        }

        let mut edge_count = outgoing.targets.len();
        if self.undirected {
            let has_loop = |&row: &usize| outgoing.row(row).binary_search(&(row as u32)).is_ok();
            let rows = if loops_given > 0 { 0..count } else { 0..0 };
            edge_count = (edge_count + rows.into_par_iter().filter(has_loop).count()) / 2;
        }
        Ok(Graph {
            outgoing,
            directed: !self.undirected,
            edge_count,
            merged_edges: edges.len()
                - if self.drop_self_loops { loops_given } else { 0 }
                - edge_count,
            incoming: Default::default(),
            rank_layouts: Default::default(),
            lengths: Default::default(),
            oriented: Default::default(),
            voters: Default::default(),
        })
    }
}

/// Sorts every row, and merges arcs with the same target.
fn merge_repeats(csr: &mut Csr, duplicates: Duplicates) {
    let parts = csr.parts_mut(8 * rayon::current_num_threads());
    let merged: Vec<_> =
        parts.map(|part| (part.offsets[0] as usize, merge_part(part, duplicates))).collect();

    csr.offsets.truncate(1);
    let mut end = 0;
    for (old_start, degrees) in merged {
        let start = end;
        csr.offsets.extend(degrees.iter().map(|&degree| {
            end += degree as usize;
            end as u32
        }));
        if old_start == start {
            continue;
        }
        let old = old_start..old_start + end - start;
        csr.targets.copy_within(old.clone(), start);
        csr.weights.iter_mut().for_each(|weights| weights.copy_within(old.clone(), start));
    }
    csr.targets.truncate(end);
    csr.weights.iter_mut().for_each(|weights| weights.truncate(end));
}

/// This looks at every pair, so that it runs on vectors.
fn is_ascending(row: &[u32]) -> bool {
    row.iter().zip(row.iter().skip(1)).fold(true, |so_far, (a, b)| so_far & (a < b))
}

/// Packs the part's merged rows at its front, and gives their lengths.
fn merge_part(
    Part { offsets, targets, weights, .. }: Part<'_>,
    duplicates: Duplicates,
) -> Vec<u32> {
    let (mut row, mut end) = (Vec::new(), 0);
    let degrees = offsets.windows(2).map(|bounds| {
        let (span, start) =
            ((bounds[0] - offsets[0]) as usize..(bounds[1] - offsets[0]) as usize, end);
        // Files are often sorted already, and then nothing needs to move.
        if end == span.start && is_ascending(&targets[span.clone()]) {
            end = span.end;
        } else if weights.is_empty() {
            targets[span.clone()].sort_unstable();
            for arc in span {
                if end == start || targets[arc] != targets[end - 1] {
                    targets[end] = targets[arc];
                    end += 1;
                }
            }
        } else {
            row.clear();
            row.extend(span.map(|arc| (targets[arc], weights[arc])));
            // Weights are sorted too, so that both directions of an edge add up alike.
            row.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            for repeats in row.chunk_by(|a, b| a.0 == b.0) {
                targets[end] = repeats[0].0;
                weights[end] = match duplicates {
                    Duplicates::Min => repeats[0].1,
                    Duplicates::Max => repeats[repeats.len() - 1].1,
                    Duplicates::Sum => repeats.iter().map(|arc| arc.1).sum(),
                };
                end += 1;
            }
        }
        (end - start) as u32
    });
    degrees.collect()
}
