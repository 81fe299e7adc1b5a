//! `sparsewarp._native`: thin wrappers over the libraries, for the package in `python/sparsewarp`.
//!
//! Vertices are numbers here, arrays have the exact type, and results are tuples. Ids, defaults,
//! conversions and documentation are the package's. `_native.pyi` declares all that is exported.

#![cfg(feature = "extension")]

mod arrays;
mod call;
mod failure;
mod graph;
mod machine;
mod options;
mod process;
mod program;
mod sensing;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::graph::Graph;
    #[pymodule_export]
    use crate::graph::centrality::{
        betweenness, betweenness_part, closeness, closeness_from_sums, closeness_part, degrees,
        eigenvector, hits, katz,
    };
    #[pymodule_export]
    use crate::graph::communities::{label_propagation, leiden, louvain, modularity};
    #[pymodule_export]
    use crate::graph::generate::{generate_grid, generate_kronecker, generate_weights};
    #[pymodule_export]
    use crate::graph::networkx::list_arcs;
    #[pymodule_export]
    use crate::graph::networkx::ties::{finishing_times, settle};
    #[pymodule_export]
    use crate::graph::numbering::number_integers;
    #[pymodule_export]
    use crate::graph::pagerank::{pagerank, personalized_pagerank, recommend};
    #[pymodule_export]
    use crate::graph::paths::{all_pairs, bfs, reach, route, shortest_paths};
    #[pymodule_export]
    use crate::graph::reading::read_graph;
    #[pymodule_export]
    use crate::graph::similarity::{most_similar, similarity};
    #[pymodule_export]
    use crate::graph::steps::{
        bfs_level, community_label, csr_spmv_bool, dijkstra_relax, fw_inner, pagerank_step,
        triangle_count,
    };
    #[pymodule_export]
    use crate::graph::structure::{
        components, cores, spanning_forest, strong_components, topological_order, triangles,
    };
    #[pymodule_export]
    use crate::machine::{activity, cuda_count, fallback, kernels, ptx, set_threads, threads};
    #[pymodule_export]
    use crate::program::run_program;
    #[pymodule_export]
    use crate::sensing::generate::{
        conditioned_matrix, gaussian_matrix, low_rank_problem, radial_positions, random_positions,
        random_signs, scan_problem, sparse_problem, sparse_signal,
    };
    #[pymodule_export]
    use crate::sensing::low_rank::{complete, robust_pca};
    #[pymodule_export]
    use crate::sensing::mri::{espirit, sense};
    #[pymodule_export]
    use crate::sensing::operator::Operator;
    #[pymodule_export]
    use crate::sensing::products::multiply;
    #[pymodule_export]
    use crate::sensing::recovery::{lasso_from, lasso_path, phase_transition, recover, tv_denoise};
    #[pymodule_export]
    use crate::sensing::regression::regress;
    #[pymodule_export]
    use crate::sensing::steps::{
        amp_onsager, correlate, hard_threshold, iht_step, keep_largest, soft_threshold,
        svt_threshold, tv_grad,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
