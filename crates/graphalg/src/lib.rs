//! Graph analytics on an NVIDIA GPU or a multi-core CPU, with only a driver installed.
//!
//! Build a [`Graph`], pick a [`Device`], and run a job. A graph keeps what it has uploaded, so a
//! second call on it compiles and uploads nothing.
//!
//! | To find | Jobs |
//! |---|---|
//! | Paths | [`Bfs`], [`ShortestPaths`], [`AllPairs`], [`Reach`], [`SpanningForest`] |
//! | Vertices that matter | [`PageRank`], [`Betweenness`], [`Closeness`], [`Katz`], [`Eigenvector`], [`Hits`], [`Degrees`] |
//! | Groups | [`Leiden`], [`Louvain`], [`LabelPropagation`], [`Components`], [`StrongComponents`], [`Cores`], [`Triangles`] |
//! | An order of dependencies | [`TopologicalOrder`] |
//! | Recommendations | [`PersonalizedPageRank`], [`Similarity`] |
//!
//! ```
//! use graphalg::{Device, Graph, PageRank};
//!
//! let graph = Graph::from_edges(&[(0, 1), (1, 2), (2, 0), (2, 3)])?;
//! let device = Device::auto(); // or Device::cpu(), Device::cuda(0)?, Device::simulated(90)
//! let ranks = PageRank::default().tolerance(1e-8).run(&device, &graph)?;
//! println!("{:.4?} after {} iterations", ranks.scores, ranks.iterations);
//! assert!(ranks.scores[2] > ranks.scores[3]);
//! # Ok::<(), graphalg::Error>(())
//! ```
//!
//! # Named kernels
//!
//! Each `NAME_ptx(sm)` function gives a whole PTX module with the entry `NAME_kernel`, for
//! programs that launch it themselves; its parameters and launch shape never change. Pointers have
//! 64 bits. Indices, levels, flags, degrees, counts and labels are `u32`, and other arrays are
//! `f32`. Unless it says otherwise, a kernel takes `ceil(n / 256)` blocks of 256 threads, and its
//! outputs must not overlap its inputs. The function `NAME` runs that one step on any device.

mod advance;
mod all_pairs;
mod balls;
mod batches;
mod best;
mod betweenness;
mod bfs;
mod bitmap;
mod closeness;
mod communities;
mod components;
mod cores;
mod degrees;
mod error;
pub mod generate;
mod graph;
mod leiden;
mod memory;
mod order;
mod pagerank;
mod part;
mod precompiled;
mod primitives;
mod progress;
mod reach;
mod route;
mod shortest_paths;
mod similarity;
mod spanning;
mod spectral;
mod strong;
mod threads;
mod triangles;

pub use ptx_launch::{Device, Error as DeviceError, KernelInfo, Progress, Real, Stop};

pub use all_pairs::{AllPairs, AllPairsMethod, Distances, fw_inner, fw_inner_ptx};
pub use betweenness::{Betweenness, Brokerage};
pub use bfs::{Bfs, BfsTree, bfs_level, bfs_level_ptx};
pub use closeness::{Closeness, Proximity};
pub use communities::{
    Communities, LabelPropagation, community_label, community_label_ptx, modularity,
};
pub use components::{Components, Partition};
pub use cores::{CoreNumbers, Cores};
pub use degrees::{DegreeSums, Degrees};
pub use error::Error;
pub use graph::{Duplicates, Graph, GraphBuilder};
pub use leiden::{Leiden, Louvain};
pub use order::{Generations, TopologicalOrder};
pub use pagerank::{
    PageRank, PersonalizedPageRank, Ranks, Recommendations, pagerank_step, pagerank_step_ptx,
};
#[doc(hidden)]
pub use part::Part;
#[doc(hidden)]
pub use precompiled::precompiled;
pub use reach::{Reach, Reached, csr_spmv_bool, csr_spmv_bool_ptx};
pub use shortest_paths::{PathTree, Route, ShortestPaths, dijkstra_relax, dijkstra_relax_ptx};
pub use similarity::Similarity;
pub use spanning::{Forest, SpanningForest};
pub use spectral::{Eigenvector, Hits, HubsAndAuthorities, Katz};
pub use strong::StrongComponents;
pub use triangles::{TriangleCounts, Triangles, triangle_count, triangle_count_ptx};

/// The level of a vertex that was not reached, and the parent of a vertex that has none.
pub const NONE: u32 = u32::MAX;

/// Every kernel that this crate can launch. Those without a `_ptx` function may change between
/// releases.
pub fn kernels() -> Vec<KernelInfo> {
    let groups = [
        bfs::kernels(),
        pagerank::kernels(),
        all_pairs::kernels(),
        shortest_paths::kernels(),
        triangles::kernels(),
        reach::kernels(),
        betweenness::kernels(),
        communities::kernels(),
        leiden::kernels(),
        components::kernels(),
        strong::kernels(),
        cores::kernels(),
        order::kernels(),
        spanning::kernels(),
        closeness::kernels(),
        spectral::kernels(),
        degrees::kernels(),
        similarity::kernels(),
        best::kernels(),
        graph::preparing_kernels(),
        vec![advance::pull::tier_kernel()],
    ];
    groups.concat()
}
