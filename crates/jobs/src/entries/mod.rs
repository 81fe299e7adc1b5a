//! The entries. A new job is a file here, and its name in this one.

mod all_pairs;
mod alternating;
mod amp;
mod betweenness;
mod bfs;
mod closeness;
mod communities;
mod completion;
mod complex;
mod components;
mod convolution;
mod cores;
mod degrees;
mod espirit;
mod fourier;
mod iht;
mod lasso;
mod leiden;
mod mri;
mod order;
mod pagerank;
mod personalized;
mod products;
mod pursuits;
mod reach;
mod regression;
mod robust_pca;
mod routes;
mod shortest_paths;
mod similarity;
mod spanning;
mod spectral;
mod strong;
mod thresholds;
mod total_variation;
mod transforms;
mod triangles;
mod vamp;

use crate::costs::Cost;
use crate::{Check, Workload};

/// All that parity, the costs, the benchmarks and the GPU kit know of one job.
#[derive(Clone, Copy)]
pub struct Entry {
    /// The start of its tests' names.
    pub name: &'static str,
    /// Its parity checks.
    pub checks: fn() -> Vec<Check>,
    /// Its workloads.
    pub workloads: &'static [Workload],
    /// Its rows of the cost table.
    pub costs: &'static [Cost],
}

/// Every job, in the order of the tables. As a constant, it would be compiled again wherever it is used.
pub static ENTRIES: &[Entry] = &[
    bfs::ENTRY,
    shortest_paths::ENTRY,
    routes::ENTRY,
    spanning::ENTRY,
    reach::ENTRY,
    pagerank::ENTRY,
    betweenness::ENTRY,
    closeness::ENTRY,
    spectral::ENTRY,
    degrees::ENTRY,
    personalized::ENTRY,
    similarity::ENTRY,
    all_pairs::ENTRY,
    triangles::ENTRY,
    components::ENTRY,
    strong::ENTRY,
    cores::ENTRY,
    order::ENTRY,
    communities::ENTRY,
    leiden::ENTRY,
    products::ENTRY,
    transforms::ENTRY,
    fourier::ENTRY,
    convolution::ENTRY,
    thresholds::ENTRY,
    iht::ENTRY,
    amp::ENTRY,
    pursuits::ENTRY,
    vamp::ENTRY,
    lasso::ENTRY,
    regression::ENTRY,
    complex::ENTRY,
    total_variation::ENTRY,
    mri::ENTRY,
    completion::ENTRY,
    alternating::ENTRY,
    robust_pca::ENTRY,
    espirit::ENTRY,
];
