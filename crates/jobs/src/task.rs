//! Jobs as plain data, so that the baseline and the peers can work on the same inputs.

use std::rc::Rc;

use compressed_sensing::generate::{ScanProblem, SparseProblem};
use graphalg::Graph;

/// What a job computes, in `f32`. Graphs are undirected, except for Floyd-Warshall.
#[derive(Clone)]
pub enum Task {
    /// Levels from this source.
    Bfs(Rc<Graph>, u32),
    /// Scores after this many iterations.
    PageRank(Rc<Graph>, usize),
    /// All distances, row by row.
    FloydWarshall(Rc<Graph>),
    /// The smallest vertex of each vertex's component.
    Components(Rc<Graph>),
    /// For each vertex, a bit for each of the first 32 vertices that reaches it.
    Reach(Rc<Graph>),
    /// The matrix times this vector, [`Task::PRODUCTS`] times over.
    Apply(Rc<SparseProblem<f32>>, Rc<[f32]>),
    /// The transposed matrix times the measurements, [`Task::PRODUCTS`] times over.
    ApplyAdjoint(Rc<SparseProblem<f32>>),
    /// The matrix times each of these vectors, which lie one after another, once.
    ApplyBatch(Rc<SparseProblem<f32>>, Rc<[f32]>),
    /// The transposed matrix times each of these vectors, once.
    AdjointBatch(Rc<SparseProblem<f32>>, Rc<[f32]>),
    /// A square picture's orthonormal DCT at these positions, [`Task::PRODUCTS`] times over.
    Dct(Rc<[f32]>, Rc<[usize]>),
    /// √2 times the real and imaginary parts of a square picture's unitary Fourier transform at
    /// these positions, of which no two are conjugate, [`Task::PRODUCTS`] times over.
    Fourier(Rc<[f32]>, Rc<[usize]>),
    /// The signal, by IHT with this sparsity.
    Iht(Rc<SparseProblem<f32>>, usize),
    /// The signal, by AMP.
    Amp(Rc<SparseProblem<f32>>),
    /// These values, shrunk by this much.
    SoftThreshold(Rc<[f32]>, f32),
    /// A square picture, after this many iterations of total variation denoising with this λ.
    Denoise(Rc<[f32]>, usize, f64),
    /// The real and imaginary parts of a square slice, after this many iterations of SENSE with
    /// wavelets and this λ. The side is a multiple of 16.
    Mri(Rc<ScanProblem<f32>>, usize, f64),
}

impl Task {
    /// One product is too short to time.
    pub const PRODUCTS: usize = 10;
    /// Every recovery stops at this relative residual.
    pub const RESIDUAL: f64 = 1e-6;
    /// A rival's AMP threshold, in standard deviations: the best with a quarter as many
    /// measurements as unknowns.
    pub const AMP_THRESHOLD: f32 = 1.29;
    /// PageRank's damping.
    pub const DAMPING: f32 = 0.85;
}
