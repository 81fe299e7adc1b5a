//! Rounds of label propagation on the CPU.

use std::cmp::Reverse;

use ptx_launch::unstable::parallel::*;

use super::Rounds;
use super::colours::Colours;
use super::modularity::arcs_inside;
use crate::error::Result;
use crate::graph::Csr;

/// The vertices that a thread takes at least.
const BATCH: usize = 256;

/// The most frequent label in a vertex's row. A tie goes to its own if it is `loyal`, and otherwise
/// to the smallest. `votes` is scratch space.
pub(super) fn winner(
    rows: &Csr,
    labels: &[u32],
    vertex: usize,
    loyal: bool,
    votes: &mut Vec<u32>,
) -> u32 {
    let (own, row) = (labels[vertex], rows.row(vertex));
    votes.clear();
    votes.extend(row.iter().map(|&next| labels[next as usize]).filter(|&label| label != own));
    let for_own = row.len() - votes.len();
    // After the first rounds, most vertices agree with most of their neighbours.
    if for_own > votes.len() {
        return own;
    }
    votes.sort_unstable();
    let rivals = votes.chunk_by(u32::eq).map(|same| (same.len(), false, Reverse(same[0])));
    let (_, _, Reverse(label)) = rivals.fold((for_own, loyal, Reverse(own)), Ord::max);
    label
}

pub(super) struct Election<'g> {
    rows: &'g Csr,
    labels: Vec<u32>,
    /// Without them, all vertices vote at once.
    colours: Option<&'g Colours>,
    /// Whether a label has changed since the last look.
    changed: bool,
}

impl<'g> Election<'g> {
    pub fn new(rows: &'g Csr, labels: Vec<u32>, colours: Option<&'g Colours>) -> Self {
        Self { rows, labels, colours, changed: false }
    }

    fn update(&mut self, vertices: impl IndexedParallelIterator<Item = u32>, loyal: bool) {
        let (rows, labels) = (self.rows, &self.labels);
        let winners = vertices.with_min_len(BATCH).map_init(Vec::new, |votes, vertex| {
            (vertex as usize, winner(rows, labels, vertex as usize, loyal, votes))
        });
        let changes: Vec<(usize, u32)> =
            winners.filter(|&(vertex, label)| labels[vertex] != label).collect();
        changes.iter().for_each(|&(vertex, label)| self.labels[vertex] = label);
        self.changed |= !changes.is_empty();
    }
}

impl Rounds for Election<'_> {
    const STRIDE: usize = 1;

    fn vote(&mut self) -> Result<()> {
        match self.colours {
            Some(colours) => {
                colours.groups().for_each(|group| self.update(group.par_iter().copied(), true))
            }
            None => self.update((0..self.labels.len() as u32).into_par_iter(), false),
        }
        Ok(())
    }

    fn look(&mut self) -> Result<Vec<bool>> {
        Ok(vec![std::mem::take(&mut self.changed)])
    }

    fn finish(self) -> Result<(Vec<u32>, usize)> {
        let inside = arcs_inside(self.rows, &self.labels);
        Ok((self.labels, inside))
    }
}
