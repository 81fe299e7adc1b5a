//! How each vertex shares out its rank, on the host.

use std::borrow::Cow;
use std::iter::once;

use ptx_launch::unstable::parallel::*;

use crate::Graph;
use crate::advance::pull::{Adjacency, Layout, Matrix, Weigher, Workload};
use crate::error::Result;
use crate::graph::{Derived, counts_to_starts};

/// In the layout's order. With weights, an arc's is its share of its source's rank.
#[derive(Clone)]
pub(super) struct Shares<'g> {
    pub layout: Layout<'g>,
    /// The running total of the [divisors](Self::divisor), from 0. In this form, most graphs have
    /// them already.
    pub bounds: Cow<'g, [u32]>,
}

impl<'g> Shares<'g> {
    pub fn of(graph: &'g Graph, weighted: bool, workload: Workload) -> Result<Self> {
        if weighted {
            let (layout, leaving) =
                (Layout::of::<ByWeight>(graph, workload)?, graph.derived::<OutWeights>()?);
            return Ok(Self::with_divisors(layout, |vertex| leaving.divisor(vertex)));
        }
        let layout = Layout::of::<Adjacency>(graph, workload)?;
        Ok(match (graph.is_directed(), layout.numbers()) {
            (false, _) => Self { bounds: layout.offsets().into(), layout },
            (true, None) => Self { bounds: graph.outgoing.offsets[..].into(), layout },
            _ => Self::with_divisors(layout, |vertex| graph.outgoing.degree(vertex as usize)),
        })
    }

    fn with_divisors(layout: Layout<'g>, divisor: impl Fn(u32) -> u32) -> Self {
        let divisors = (0..layout.vertex_count()).map(|place| divisor(layout.vertex(place)));
        let mut bounds: Vec<u32> = divisors.chain(once(0)).collect();
        counts_to_starts(&mut bounds);
        Self { layout, bounds: bounds.into() }
    }

    /// The parts that a vertex's rank is cut into: its out-degree, or 1 with weights. 0 if it dangles.
    #[inline]
    pub fn divisor(&self, place: usize) -> u32 {
        self.bounds[place + 1] - self.bounds[place]
    }
}

struct ByWeight;

impl Matrix for ByWeight {
    fn weigher(graph: &Graph) -> Result<Option<Box<Weigher<'_>>>> {
        let (leaving, rows) = (graph.derived::<OutWeights>()?, graph.incoming());
        Ok(Some(Box::new(move |row, shares| {
            for (share, arc) in shares.iter_mut().zip(rows.span(row)) {
                *share = leaving.share(rows.targets[arc], rows.weight(arc));
            }
        })))
    }
}

/// What leaves each vertex of a graph that has no negative weight.
pub(super) struct OutWeights(Vec<OutWeight>);

impl Derived for OutWeights {
    fn derive(graph: &Graph) -> Result<Self> {
        graph.heaviest()?;
        let vertices = (0..graph.vertex_count() as u32).into_par_iter();
        Ok(Self(vertices.map(|from| OutWeight::of(graph, from)).collect()))
    }
}

impl OutWeights {
    pub fn share(&self, from: u32, weight: f64) -> f64 {
        self.0[from as usize].share(weight)
    }

    /// As [`Shares::divisor`].
    pub fn divisor(&self, vertex: u32) -> u32 {
        u32::from(!self.0[vertex as usize].dangles())
    }
}

/// The weight that leaves a vertex, in units of its heaviest edge, so that it cannot overflow.
pub(super) struct OutWeight {
    unit: f64,
    total: f64,
}

impl OutWeight {
    pub fn of(graph: &Graph, from: u32) -> Self {
        let unit = graph.edges_from(from).fold(f64::MIN_POSITIVE, |most, edge| most.max(edge.1));
        Self { unit, total: graph.edges_from(from).map(|edge| edge.1 / unit).sum() }
    }

    /// As if every edge weighed 1.
    pub fn of_degree(degree: usize) -> Self {
        Self { unit: 1.0, total: degree as f64 }
    }

    pub fn dangles(&self) -> bool {
        self.total == 0.0
    }

    /// The share of the vertex's rank that an edge of this weight carries.
    pub fn share(&self, weight: f64) -> f64 {
        if self.dangles() { 0.0 } else { weight / self.unit / self.total }
    }
}
