//! The order in which edges are preferred: by cost, and then by their place in the rows.
//!
//! An undirected edge stands in two rows, and counts as the arc from its lower end.

use crate::Graph;

/// The edges that go first, for each vertex. They must join most of the vertices that have many.
const FIRST_EDGES: f64 = 1.5;
const SAMPLED_ARCS: usize = 1024;

/// A place in the order. As floats compare, −0 ties with 0.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Place {
    pub cost: f64,
    pub arc: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Order<'g> {
    pub graph: &'g Graph,
    /// A cost is a weight times this.
    pub sign: f64,
}

impl<'g> Order<'g> {
    pub fn new(graph: &'g Graph, maximum: bool) -> Self {
        Self { graph, sign: if maximum { -1.0 } else { 1.0 } }
    }

    #[inline]
    pub fn place(self, arc: u32) -> Place {
        Place { cost: self.sign * self.graph.outgoing.weight(arc as usize), arc }
    }

    /// The last place of each of at most two stages. A stage joins all that the edges up to there can.
    pub fn stages(self) -> impl Iterator<Item = Place> {
        self.end_of_first_edges().into_iter().chain([Place { cost: f64::INFINITY, arc: 0 }])
    }

    /// There is none unless it would leave out most of the edges.
    fn end_of_first_edges(self) -> Option<Place> {
        let share = FIRST_EDGES * self.graph.vertex_count() as f64 / self.graph.edge_count() as f64;
        (share < 0.5).then(|| {
            let arcs = self.graph.outgoing.targets.len();
            let sampled = (0..arcs).step_by(arcs / SAMPLED_ARCS + 1);
            let mut sample: Vec<Place> = sampled.map(|arc| self.place(arc as u32)).collect();
            let rising = |a: &Place, b: &Place| a.cost.total_cmp(&b.cost).then(a.arc.cmp(&b.arc));
            let last = (sample.len() as f64 * share) as usize;
            *sample.select_nth_unstable_by(last, rising).1
        })
    }
}
