//! Iterations on the CPU.

use std::marker::PhantomData;
use std::mem::swap;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::unstable::parallel::*;

use super::power::{Change, Iterate, Problem, Update, unit};
use crate::Graph;
use crate::advance::pull::{Adjacency, BATCH, Layout, Matrix, Weigher, Workload, total};
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::{filled, zeros};

/// For pulling against the arcs, without weights.
struct Backward;

impl Matrix for Backward {
    fn rows(graph: &Graph) -> &Csr {
        &graph.outgoing
    }
}

/// The arcs of `M` with their weights, in units of the heaviest.
struct Weighted<M>(PhantomData<M>);

impl<M: Matrix> Matrix for Weighted<M> {
    fn rows(graph: &Graph) -> &Csr {
        M::rows(graph)
    }

    fn weigher(graph: &Graph) -> Result<Option<Box<Weigher<'_>>>> {
        let (rows, unit) = (M::rows(graph), unit(graph, true)?.unwrap_or(1.0));
        Ok(Some(Box::new(move |row, weights| {
            for (weight, arc) in weights.iter_mut().zip(rows.span(row)) {
                *weight = rows.weight(arc) / unit;
            }
        })))
    }
}

fn layout_of<'g, M: Matrix>(problem: &Problem<'g>) -> Result<Layout<'g>> {
    let workload = Workload { value_bytes: size_of::<f64>(), pulls: problem.likely_iterations };
    match problem.unit {
        Some(_) => Layout::of::<Weighted<M>>(problem.graph, workload),
        None => Layout::of::<M>(problem.graph, workload),
    }
}

/// Pulls `sent`, which sums to `sum`, into `next`, which follows `old`.
fn pull(
    layout: &Layout,
    update: Update,
    sent: &[f64],
    sum: f64,
    old: &[f64],
    next: &mut [f64],
) -> Change {
    let (gain, greatest) = (update.gain.unwrap_or(sum.recip()), AtomicU64::new(0));
    let finish = |vertices: Range<usize>, new: &mut [f64]| {
        let mut changes = [0.0; BATCH];
        for ((new, old), change) in new.iter_mut().zip(&old[vertices]).zip(&mut changes) {
            *new = gain * *new + (update.kept * old + update.offset);
            *change = (*new - old).abs() + if *new < 0.0 { -*new } else { 0.0 };
        }
        if update.gain.is_some() {
            // Floats that are not negative order like their bits.
            let most = changes.iter().fold(0, |most, change| change.to_bits().max(most));
            if most > greatest.load(Relaxed) {
                greatest.fetch_max(most, Relaxed);
            }
        }
        [total(&changes), total(new)]
    };
    let [summed, total] = layout.pull(sent, next, &finish);
    Change { summed, greatest: f64::from_bits(greatest.into_inner()), total }
}

/// What HITS needs besides.
struct Hubs<'g> {
    layout: Layout<'g>,
    scores: Vec<f64>,
    /// Only if the orders of the two layouts may differ.
    crossing: Option<Crossing>,
}

/// Carries vectors from the order of one layout to that of the other.
struct Crossing {
    /// For each place in the order of the hubs, that in the order of the authorities; and the reverse.
    positions: [Vec<u32>; 2],
    carried: Vec<f64>,
}

impl Crossing {
    fn new(forward: &Layout, backward: &Layout) -> Option<Self> {
        forward.numbers().or(backward.numbers())?;
        let count = forward.vertex_count();
        let positions = [(backward, forward), (forward, backward)].map(|(to, from)| {
            (0..count).map(|place| from.place(to.vertex(place)) as u32).collect()
        });
        Some(Self { positions, carried: zeros(count) })
    }

    fn carry<'v>(crossing: &'v mut Option<Self>, way: usize, values: &'v [f64]) -> &'v [f64] {
        let Some(Self { positions, carried }) = crossing else { return values };
        let pairs = carried.par_iter_mut().zip(&positions[way]).with_min_len(1 << 14);
        pairs.for_each(|(carried, &from)| *carried = values[from as usize]);
        carried
    }
}

pub(super) struct Iteration<'g> {
    layout: Layout<'g>,
    update: Update,
    scores: Vec<f64>,
    before: Vec<f64>,
    /// Where the step before the latest began. Only momentum needs it.
    older: Vec<f64>,
    change: Change,
    hubs: Option<Hubs<'g>>,
}

impl<'g> Iteration<'g> {
    pub fn new(problem: &Problem<'g>) -> Result<Self> {
        let &Problem { graph, update, start, has_hubs, .. } = problem;
        let (count, layout) = (graph.vertex_count(), layout_of::<Adjacency>(problem)?);
        let mut hubs =
            has_hubs.then(|| Hubs { layout: layout.clone(), scores: zeros(count), crossing: None });
        if let Some(hubs) = hubs.as_mut().filter(|_| graph.is_directed()) {
            hubs.layout = layout_of::<Backward>(problem)?;
            hubs.crossing = Crossing::new(&layout, &hubs.layout);
        }
        let change = Change { summed: 0.0, greatest: 0.0, total: start * count as f64 };
        Ok(Self {
            layout,
            update,
            scores: filled(count, || start),
            before: zeros(count),
            older: Vec::new(),
            change,
            hubs,
        })
    }
}

impl Iterate for Iteration<'_> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        swap(&mut self.scores, &mut self.before);
        let (mut sent, mut sum) = (&self.before[..], self.change.total);
        if let Some(Hubs { layout, scores, crossing }) = &mut self.hubs {
            let authorities = Crossing::carry(crossing, 0, &self.before);
            sum = pull(layout, self.update, authorities, sum, authorities, scores).total;
            sent = Crossing::carry(crossing, 1, scores);
        }
        self.change = pull(&self.layout, self.update, sent, sum, &self.before, &mut self.scores);
        Ok(())
    }

    fn extrapolate(&mut self, factor: f64) -> Result<()> {
        self.older.resize(self.scores.len(), 0.0);
        [self.change.total] = self.layout.in_batches(&mut self.scores, |vertices, scores| {
            for (score, older) in scores.iter_mut().zip(&self.older[vertices]) {
                *score = older + factor * (*score - older);
            }
            [total(scores)]
        });
        swap(&mut self.older, &mut self.before);
        Ok(())
    }

    fn change(&mut self) -> Result<Change> {
        Ok(self.change)
    }

    fn vectors(self) -> Result<[Vec<f64>; 2]> {
        let hubs = self.hubs.map(|hubs| hubs.layout.restore(hubs.scores));
        Ok([self.layout.restore(self.scores), hubs.unwrap_or_default()])
    }
}
