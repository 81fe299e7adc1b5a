//! Jobs as plain data, so that the baseline and the peers can work on the same inputs.

use std::rc::Rc;

use compressed_sensing::generate::SparseProblem;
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
    /// The signal, by IHT with this sparsity.
    Iht(Rc<SparseProblem<f32>>, usize),
    /// The signal, by AMP.
    Amp(Rc<SparseProblem<f32>>),
    /// These values, shrunk by this much.
    SoftThreshold(Rc<[f32]>, f32),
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

/// Row offsets and targets, as kernels take them.
pub fn compressed_rows<I: IntoIterator<Item = u32>>(
    graph: &Graph,
    row: impl Fn(u32) -> I,
) -> [Vec<u32>; 2] {
    let (mut offsets, mut targets) = (vec![0], Vec::new());
    for vertex in 0..graph.vertex_count() as u32 {
        targets.extend(row(vertex));
        offsets.push(targets.len() as u32);
    }
    [offsets, targets]
}

/// The matrix, column by column.
pub fn columns(problem: &SparseProblem<f32>) -> Vec<f32> {
    (0..).map_while(|index| problem.matrix.column(index)).collect::<Vec<_>>().concat()
}
