//! The tiered pull: each vertex sums a term over its incoming arcs, and finishes with the sum.
//!
//! That is one step of PageRank, or of any other power iteration. No sum needs an atomic, so results
//! repeat exactly.
//!
//! A GPU renumbers the vertices by falling in-degree, once for a graph. The most-read values then
//! share cache lines, and rows of like length lie together, in tiers that each get the method that
//! suits them. The CPU does so only for a [`Workload`] that repays it, and otherwise reads the graph's
//! own rows. An algorithm keeps its vectors in the layout's order, and restores the graph's at the end.
//!
//! | | Arranged by | One step |
//! |---|---|---|
//! | CPU | [`Layout`] | [`Layout::pull`] |
//! | GPU | [`GpuLayout`], then [`Tiers`] | a kernel that calls [`pull`], on one vector or several |

mod cpu;
mod gpu;
mod kernel;
mod layout;
mod renumbered;
mod schedule;
mod sums;
#[cfg(test)]
mod tests;

use ptx_launch::KernelInfo;

pub(crate) use cpu::{BATCH, add, total};
pub(crate) use gpu::{GpuLayout, Tiers, arranged_on_host};
pub(crate) use kernel::{Arriving, TieredRows, leave_part, pull, sum_of_parts};
pub(crate) use layout::{Adjacency, Layout, Matrix, Weigher, Workload, in_pool_if_large};
pub(crate) use renumbered::HubArcs;

/// The kernel that [`Tiers::new`] launches.
pub(crate) fn tier_kernel() -> KernelInfo {
    KernelInfo::of::<gpu::FindTiers>()
}
