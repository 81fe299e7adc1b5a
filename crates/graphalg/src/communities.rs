//! The named kernel `community_label`: one synchronous round of label propagation.
//!
//! A thread counts a short row by itself. A warp counts a longer one in a shared-memory hash
//! table. When the labels do not fit, it takes a narrower range of hashes at a time; the hash is
//! one-to-one, so some range always fits.

use std::cmp::Reverse;

use ptx_launch::ptx::{Emitter, Ptr, Val, WARP};
use ptx_launch::{Buffer, Device, Grid, Kernel, KernelInfo, Params, parameters};
use rayon::prelude::*;

use crate::Graph;
use crate::advance::Row;
use crate::error::Result;
use crate::graph::Rows;

const SHORT_ROW: u32 = 12;
/// The slots in a warp's table, and how many of them a label tries.
const SLOTS: u32 = 256;
const PROBES: u32 = 32;
/// Odd, so that multiplying by it is one-to-one.
const HASH_FACTOR: u32 = 0x9E37_79B1;
const ALL_HASHES: u64 = 1 << 32;
/// A tally has its count in the high half and the label's complement in the low half. The
/// greatest tally is then the winner, and 0 is an empty slot.
const ONE_VOTE: u64 = 1 << 32;

parameters! {
    struct CommunityLabel<'a> {
        rows: Rows<'a>,
        label_in: &'a Buffer<u32>,
        label_out: &'a mut Buffer<u32>,
        n: u32,
    }
}

fn label_at<'k>(p: Params<'k, CommunityLabel<'_>>, row: Row<'k>, i: Val<'k, u32>) -> Val<'k, u32> {
    p.label_in.load(p.rows.targets.load(row.begin + i))
}

/// Counts one vote, and says whether the table had room for it.
fn vote<'k>(
    k: &'k Emitter,
    table: Ptr<'k, u64>,
    label: Val<'k, u32>,
    hash: Val<'k, u32>,
) -> Val<'k, bool> {
    let (probe, counted) = (k.var(0), k.var(false));
    k.repeat(|| {
        let slot = table.at(((hash ^ (hash >> 16)) + probe.get()) % SLOTS);
        let old = slot.compare_and_swap(0, 0, (!label).cast::<u64>() + ONE_VOTE);
        let same_label = old.ne(0) & old.cast::<u32>().eq(!label);
        k.when(same_label, || _ = slot.atomic_add(0, ONE_VOTE));
        counted.set(same_label | old.eq(0));
        probe.update(|probe| probe + 1);
        !counted.get() & probe.get().lt(PROBES)
    });
    counted.get()
}

/// The winning tally of a row that the whole warp shares.
fn count_together<'k>(
    k: &'k Emitter,
    p: Params<'k, CommunityLabel<'_>>,
    table: Ptr<'k, u64>,
    row: Row<'k>,
) -> Val<'k, u64> {
    let (best, first_hash, hashes) = (k.var(0), k.var(0), k.var(ALL_HASHES));
    k.repeat(|| {
        k.range(k.lane(), SLOTS, WARP, |slot| table.store(slot, 0));
        k.warp_barrier();
        let (i, fits) = (k.var(k.lane()), k.var(true));
        k.repeat_while(
            || i.get().lt(row.len()) & fits.get(),
            || {
                let label = label_at(p, row, i.get());
                let hash = label * HASH_FACTOR;
                k.when((hash.cast::<u64>() - first_hash.get()).lt(hashes.get()), || {
                    fits.set(vote(k, table, label, hash))
                });
                i.update(|i| i + WARP);
            },
        );
        k.warp_barrier();
        let all_fit = k.ballot(!fits.get()).eq(0);
        k.when(all_fit, || {
            k.range(k.lane(), SLOTS, WARP, |slot| best.update(|best| best.max(table.load(slot))));
            first_hash.update(|first| first + hashes.get());
        });
        k.when(!all_fit, || hashes.update(|hashes| hashes / 2));
        first_hash.get().lt(ALL_HASHES)
    });
    k.warp_reduce(WARP, best.get(), Val::max)
}

impl Kernel for CommunityLabel<'_> {
    const NAME: &'static str = "community_label";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let vertex = k.global_thread();
        let (row, best) = (Row::load(p.rows, vertex, vertex.lt(p.n)), k.var(0));
        k.when(row.len().le(SHORT_ROW), || {
            k.range(0, row.len(), 1, |i| {
                let (label, count) = (label_at(p, row, i), k.var(0));
                k.range(i, row.len(), 1, |j| {
                    count.update(|count| label_at(p, row, j).eq(label).select(count + 1, count))
                });
                best.update(|best| best.max(Val::from_halves(!label, count.get())));
            });
        });
        let table =
            k.shared::<u64>(Self::BLOCK.threads() / WARP * SLOTS).at(k.thread() / WARP * SLOTS);
        k.for_each_lane(row.len().gt(SHORT_ROW), |owner| {
            let winner = count_together(k, p, table, row.of_lane(owner));
            best.update(|own| k.lane().eq(owner).select(winner, own));
        });
        k.when(vertex.lt(p.n), || {
            p.label_out.store(
                vertex,
                p.label_in.load_if(row.len().eq(0), vertex, !best.get().cast::<u32>()),
            );
        });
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
    let n = labels.len() as u32;
    device.dispatch(
        |gpu| {
            let (rows, mut next) = (graph.outgoing.on(gpu)?, gpu.allocate(labels.len())?);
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
            let most_frequent = |votes: &mut Vec<u32>, vertex: u32| {
                votes.clear();
                votes.extend(graph.neighbours(vertex).iter().map(|&next| labels[next as usize]));
                votes.sort_unstable();
                let winner = votes.chunk_by(u32::eq).min_by_key(|same| Reverse(same.len()));
                winner.map_or(labels[vertex as usize], |same| same[0])
            };
            Ok((0..n).into_par_iter().map_init(Vec::new, most_frequent).collect())
        },
    )
}

pub(crate) fn kernels() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<CommunityLabel>()]
}
