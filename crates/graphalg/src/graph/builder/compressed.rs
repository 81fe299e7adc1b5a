//! Builds a graph from compressed rows or columns, without listing its edges.

use std::iter::once;

use ptx_launch::unstable::parallel::*;

use super::{Duplicates, GraphBuilder, MAX_ARCS, check_weights};
use crate::Error;
use crate::error::{Result, check_limit, ensure};
use crate::graph::{Csr, Graph};
use crate::memory::{check_room, collected, zeros};

/// Fewer values than this are not worth handing to another thread.
const LEAST_PART: usize = 1 << 12;

/// A caller's arrays. Line i, a row or a column, holds `indices[offsets[i]..offsets[i + 1]]`.
#[derive(Clone, Copy)]
struct Lines<'a> {
    offsets: &'a [usize],
    indices: &'a [u32],
    weights: Option<&'a [f64]>,
}

/// What one pass over the indices finds.
#[derive(Clone, Copy, Default)]
struct Survey {
    highest: u32,
    self_loops: usize,
}

impl Lines<'_> {
    fn count(self) -> usize {
        self.offsets.len() - 1
    }

    /// `name` is what the indices are called.
    fn check_offsets(self, name: &str) -> Result<()> {
        let len = self.indices.len();
        let spans_all = self.offsets.first() == Some(&0) && self.offsets.last() == Some(&len);
        ensure(
            spans_all,
            format_args!("the offsets must start at 0, and end at the {len} {name}"),
        )?;
        match self.offsets.par_windows(2).position_first(|line| line[0] > line[1]) {
            Some(line) => Err(Error::Invalid(format!("the offsets fall after position {line}"))),
            None => Ok(()),
        }
    }

    fn survey(self) -> Survey {
        let of_line = |(line, bounds): (usize, &[usize])| {
            let mut survey = Survey::default();
            for &index in &self.indices[bounds[0]..bounds[1]] {
                survey.highest = survey.highest.max(index);
                survey.self_loops += usize::from(index == line as u32);
            }
            survey
        };
        let join = |a: Survey, b: Survey| Survey {
            highest: a.highest.max(b.highest),
            self_loops: a.self_loops + b.self_loops,
        };
        self.offsets.par_windows(2).enumerate().map(of_line).reduce(Survey::default, join)
    }

    fn weight(self, entry: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[entry])
    }

    /// Every `(line, index, weight)`, line by line.
    fn entries(self) -> impl Iterator<Item = (u32, u32, f64)> {
        (0..self.count()).flat_map(move |line| {
            let entries = self.offsets[line]..self.offsets[line + 1];
            entries.map(move |entry| (line as u32, self.indices[entry], self.weight(entry)))
        })
    }

    /// The lines as they stand.
    fn copied(self, weighted: bool) -> Csr {
        let entries = || (0..self.indices.len()).into_par_iter().with_min_len(LEAST_PART);
        Csr {
            offsets: collected(
                self.offsets.par_iter().with_min_len(LEAST_PART).map(|&at| at as u32),
            ),
            targets: collected(self.indices.par_iter().with_min_len(LEAST_PART).copied()),
            weights: weighted.then(|| collected(entries().map(|entry| self.weight(entry)))),
            resident: Default::default(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Axis {
    Rows,
    Columns,
}

impl GraphBuilder {
    /// Builds a graph from compressed sparse rows: the edges from vertex v go to
    /// `targets[offsets[v]..offsets[v + 1]]`, in any order. The arrays are checked and copied, and
    /// they set the number of vertices.
    ///
    /// Each entry is an edge. In an [undirected](Self::undirected) graph, one that is in the rows
    /// of both its ends is thus a [repeat](Self::duplicates).
    ///
    /// ```
    /// let graph = graphalg::Graph::builder().csr(&[0, 2, 2, 3], &[2, 1, 0], None)?;
    /// assert_eq!(graph.neighbours(0), [1, 2]);
    /// # Ok::<(), graphalg::Error>(())
    /// ```
    pub fn csr(
        &self,
        offsets: &[usize],
        targets: &[u32],
        weights: Option<&[f64]>,
    ) -> Result<Graph> {
        self.compressed(Lines { offsets, indices: targets, weights }, Axis::Rows)
    }

    /// Builds a graph from compressed sparse columns: the edges to vertex v come from
    /// `sources[offsets[v]..offsets[v + 1]]`. All else is as for [`csr`](Self::csr).
    ///
    /// ```
    /// let graph = graphalg::Graph::builder().csc(&[0, 2, 2, 3], &[2, 1, 0], None)?;
    /// assert_eq!(graph.neighbours(0), [2]);
    /// # Ok::<(), graphalg::Error>(())
    /// ```
    pub fn csc(
        &self,
        offsets: &[usize],
        sources: &[u32],
        weights: Option<&[f64]>,
    ) -> Result<Graph> {
        self.compressed(Lines { offsets, indices: sources, weights }, Axis::Columns)
    }

    fn compressed(&self, lines: Lines<'_>, axis: Axis) -> Result<Graph> {
        lines.check_offsets(if axis == Axis::Rows { "targets" } else { "sources" })?;
        let (survey, edges) = (lines.survey(), lines.indices.len());
        lines.weights.map_or(Ok(()), |weights| check_weights(weights, edges))?;
        let highest = (edges > 0).then_some(survey.highest);
        let count = self.clone().vertices(lines.count()).vertex_count(highest)?;
        let arcs = edges << usize::from(self.undirected);
        check_limit(arcs, MAX_ARCS, "arcs")?;
        let weighted = lines.weights.is_some() || self.duplicates == Duplicates::Sum;
        let words = 2 * count + arcs * if weighted { 3 } else { 1 };
        check_room::<u32>(words, format_args!("{count} vertices and {arcs} arcs"))?;

        let drops_any = self.drop_self_loops && survey.self_loops > 0;
        let kept = || lines.entries().filter(|entry| !drops_any || entry.0 != entry.1);
        let reversed = |(from, to, weight)| (to, from, weight);
        let both_ways =
            |arc: (u32, u32, f64)| once(arc).chain((arc.0 != arc.1).then(|| reversed(arc)));
        let rows = match axis {
            _ if self.undirected => {
                Csr::gather(zeros(count), weighted, || kept().flat_map(both_ways))
            }
            Axis::Columns => Csr::gather(zeros(count), weighted, || kept().map(reversed)),
            Axis::Rows if drops_any => Csr::gather(zeros(count), weighted, kept),
            Axis::Rows => lines.copied(weighted),
        };
        self.finish(rows, edges, survey.self_loops)
    }
}
