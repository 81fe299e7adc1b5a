//! Rounds of label propagation on a GPU.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Gpu, Grid, Kernel, Params, parameters};

use super::tally::most_frequent;
use super::{Rounds, Voters};
use crate::Graph;
use crate::advance::Row;
use crate::error::Result;
use crate::graph::Rows;

parameters! {
    /// A thread for each of the positions `first..end`.
    pub(super) struct Vote<'a> {
        rows: Rows<'a>,
        /// Two sets of labels. It reads the one at `from`, and writes the one at `to`.
        labels: &'a mut Buffer<u32>,
        from: u32,
        to: u32,
        /// If `from` is `to`, the vertex at each position; these then share no edge.
        order: &'a Buffer<u32>,
        first: u32,
        end: u32,
        changed: &'a mut Buffer<u32>,
    }
}

impl Kernel for Vote<'_> {
    const NAME: &'static str = "communities_vote";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(4);
        let (position, in_place, labels) =
            (p.first + k.global_thread(), p.from.eq(p.to), p.labels.at(p.from));
        let real = position.lt(p.end);
        let vertex = p.order.load_if(real & in_place, position, position);
        let (row, own) = (Row::load(p.rows, vertex, real), labels.load_if(real, vertex, 0));
        let winner =
            most_frequent(k, row, own, in_place, |arc| labels.load(p.rows.targets.load(arc)));
        k.when(real, || p.labels.at(p.to).store(vertex, winner));
        k.when(real & winner.ne(own), || p.changed.store_relaxed(0, 1));
    }
}

pub(super) struct Election<'g> {
    gpu: &'g Gpu,
    graph: &'g Graph,
    labels: Buffer<u32>,
    /// Where the current labels start.
    current: u32,
}

impl<'g> Election<'g> {
    pub fn new(gpu: &'g Gpu, graph: &'g Graph, labels: &[u32]) -> Result<Self> {
        Ok(Self { gpu, graph, labels: gpu.upload(&labels.repeat(2))?, current: 0 })
    }
}

impl Rounds for Election<'_> {
    fn vote(&mut self, synchronous: bool) -> Result<bool> {
        let Self { gpu, graph, current: from, .. } = *self;
        let (voters, n) = (Voters::of(graph), graph.vertex_count() as u32);
        let (bounds, order, to) = if synchronous {
            (&[0, n][..], gpu.allocate(0)?.into(), n - from)
        } else {
            let colours = voters.colours(graph);
            (
                &colours.offsets[..],
                voters.resident.get_or_upload(gpu, || gpu.upload(&colours.targets))?,
                from,
            )
        };
        let (rows, changed) = (voters.rows(graph).on(gpu)?, &mut gpu.zeros(1)?);
        for turn in bounds.windows(2) {
            let (first, end) = (turn[0], turn[1]);
            let vote = Vote {
                rows: rows.rows(),
                labels: &mut self.labels,
                from,
                to,
                order: &order,
                first,
                end,
                changed,
            };
            // SAFETY: the rows are valid, there are two labels for each vertex, and `order` is read
            // only when it holds every vertex.
            unsafe { gpu.launch(Grid::threads(end - first), vote) }?;
        }
        self.current = to;
        Ok(changed.download()? == [1])
    }

    fn labels(self) -> Result<Vec<u32>> {
        Ok(self.labels.download()?[self.current as usize..][..self.graph.vertex_count()].to_vec())
    }
}
