//! Strong components on one thread, by Tarjan's algorithm (1972) without recursion.

use ptx_launch::unstable::parallel::*;

use crate::NONE;
use crate::graph::Csr;
use crate::memory::collected;

/// In place of a position: the vertex's component is complete.
const CLOSED: u32 = NONE - 1;

/// Depth-first searches, each of which passes over what the earlier ones found.
pub(crate) struct Tarjan<'g> {
    csr: &'g Csr,
    /// The visited vertices that have no component yet.
    open: Vec<u32>,
    /// Each vertex's position among them, or `NONE` before its visit.
    positions: Vec<u32>,
    path: Vec<Visit>,
}

/// A vertex on the path of a search.
struct Visit {
    next_arc: u32,
    end_arc: u32,
    position: u32,
    /// The least position that it is known to reach.
    lowest: u32,
}

impl<'g> Tarjan<'g> {
    /// For the graph without the vertices that are `left_out`.
    pub fn new(csr: &'g Csr, left_out: impl Fn(u32) -> bool + Sync) -> Self {
        let vertices = (0..csr.rows() as u32).into_par_iter().with_min_len(1 << 16);
        let positions = collected(vertices.map(|at| if left_out(at) { CLOSED } else { NONE }));
        Self { csr, open: Vec::new(), positions, path: Vec::new() }
    }

    #[inline(always)]
    fn enter(&mut self, vertex: u32) -> Visit {
        let (position, arcs) = (self.open.len() as u32, self.csr.span(vertex as usize));
        self.positions[vertex as usize] = position;
        self.open.push(vertex);
        Visit { next_arc: arcs.start as u32, end_arc: arcs.end as u32, position, lowest: position }
    }

    /// Follows arcs until one leads to a vertex that has had no visit.
    #[inline(always)]
    fn next_unvisited(&self, visit: &mut Visit) -> Option<u32> {
        let row = &self.csr.targets[visit.next_arc as usize..visit.end_arc as usize];
        row.iter().copied().find(|&next| {
            let position = self.positions[next as usize];
            visit.next_arc += 1;
            visit.lowest = visit.lowest.min(position);
            position == NONE
        })
    }

    /// Gives `close` the members of each new component that `root` reaches, after those of every
    /// component that it has an arc to.
    #[inline]
    pub fn search(&mut self, root: u32, mut close: impl FnMut(&[u32])) {
        if self.positions[root as usize] != NONE {
            return;
        }
        let mut visit = self.enter(root);
        loop {
            if let Some(next) = self.next_unvisited(&mut visit) {
                self.path.push(visit);
                visit = self.enter(next);
                continue;
            }
            if visit.lowest == visit.position {
                let members = &self.open[visit.position as usize..];
                members.iter().for_each(|&member| self.positions[member as usize] = CLOSED);
                close(members);
                self.open.truncate(visit.position as usize);
            }
            let Some(caller) = self.path.pop() else { return };
            visit = Visit { lowest: caller.lowest.min(visit.lowest), ..caller };
        }
    }
}
