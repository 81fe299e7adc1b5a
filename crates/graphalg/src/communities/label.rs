//! The named kernel `community_label`: one synchronous round of label propagation.

use ptx_launch::ptx::Emitter;
use ptx_launch::unstable::faster;
use ptx_launch::unstable::parallel::*;
use ptx_launch::{Buffer, Device, Grid, Kernel, KernelInfo, Params, parameters};

use super::cpu::winner;
use super::tally::{Ballot, most_frequent};
use crate::Graph;
use crate::advance::{Row, one_step};
use crate::error::Result;
use crate::graph::Rows;

parameters! {
    pub(super) struct CommunityLabel<'a> {
        rows: Rows<'a>,
        label_in: &'a Buffer<u32>,
        label_out: &'a mut Buffer<u32>,
        n: u32,
    }
}

impl Kernel for CommunityLabel<'_> {
    const NAME: &'static str = "community_label";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let vertex = k.global_thread();
        let real = vertex.lt(p.n);
        let (row, own) = (Row::load(p.rows, vertex, real), p.label_in.load_if(real, vertex, 0));
        let ballot = Ballot {
            label_at: &|_, arc| p.label_in.load(p.rows.targets.load(arc)),
            loyal: k.constant(false),
        };
        let winner = most_frequent(k, row, own, ballot);
        k.when(real, || p.label_out.store(vertex, winner));
    }
}

/// PTX for `community_label_kernel(row_ptr, col_idx, label_in, label_out, n: u32)`, which does
/// what [`community_label`] does. A neighbour listed twice votes twice.
pub fn community_label_ptx(sm: u32) -> String {
    KernelInfo::of::<CommunityLabel>().ptx(sm)
}

/// For each vertex, the most frequent label among its neighbours: the smallest on a tie, and its
/// own if it has no neighbours. Exact at any degree.
pub fn community_label(device: &Device, graph: &Graph, labels: &[u32]) -> Result<Vec<u32>> {
    graph.check_per_vertex("labels", labels)?;
    let (n, csr) = (labels.len() as u32, &graph.outgoing);
    let estimate = one_step("community_label", device, csr, csr.targets.len(), 10e-9, 2);
    faster(device, &estimate).dispatch(
        |gpu| {
            let (rows, mut next) = (csr.on(gpu)?, gpu.allocate(labels.len())?);
            let kernel = CommunityLabel {
                rows: rows.rows(),
                label_in: &gpu.upload(labels)?,
                label_out: &mut next,
                n,
            };
            // SAFETY: the rows are valid, and both arrays have `n` elements.
            unsafe { gpu.launch(Grid::threads(n), kernel) }?;
            Ok(next.download()?)
        },
        || {
            let vote = |votes: &mut Vec<u32>, vertex| winner(csr, labels, vertex, false, votes);
            Ok((0..labels.len()).into_par_iter().map_init(Vec::new, vote).collect())
        },
    )
}
