//! Searches and shortest paths.

use graphalg::{AllPairs, AllPairsMethod, Bfs, PathTree, Reach, ShortestPaths};
use pyo3::prelude::*;

use super::{Graph, Vertices, signed};
use crate::arrays::{Array, Floats, Numpy};
use crate::call::Call;
use crate::options::{With, choose};

/// The levels and the parents.
#[pyfunction]
pub fn bfs(
    call: Call<'_>,
    graph: Graph,
    sources: Array<u32>,
    target: Option<u32>,
    max_depth: Option<u32>,
) -> PyResult<(Vertices, Vertices)> {
    call.run(move |job| {
        let tree = Bfs::from_sources(sources.iter().copied())
            .with(target, Bfs::target)
            .with(max_depth, Bfs::max_depth)
            .on_progress(job.observer())
            .run(&job.device, &graph)?;
        Ok((signed(tree.levels), signed(tree.parents)))
    })
}

/// The distances and the parents.
#[pyfunction]
pub fn shortest_paths(
    call: Call<'_>,
    graph: Graph,
    sources: Array<u32>,
    target: Option<u32>,
    single: bool,
) -> PyResult<(Floats, Vertices)> {
    fn columns<T>(tree: PathTree<T>) -> (Floats, Vertices)
    where
        Vec<T>: Into<Floats>,
    {
        (tree.distances.into(), signed(tree.parents))
    }
    call.run(move |job| {
        let search = ShortestPaths::from_sources(sources.iter().copied())
            .with(target, ShortestPaths::target)
            .on_progress(job.observer());
        Ok(match single {
            true => columns(search.run_in::<f32>(&job.device, &graph)?),
            false => columns(search.run(&job.device, &graph)?),
        })
    })
}

/// The stops, their distances, and how many vertices the search settled.
#[pyfunction]
pub fn route(
    call: Call<'_>,
    graph: Graph,
    sources: Array<u32>,
    target: u32,
) -> PyResult<(Vertices, Numpy<f64>, usize)> {
    call.run(move |job| {
        let route = ShortestPaths::from_sources(sources.iter().copied())
            .on_progress(job.observer())
            .route(&job.device, &graph, target)?;
        let (vertices, distances) = route.stops.into_iter().unzip();
        Ok((signed(vertices), Numpy(distances), route.reached))
    })
}

/// The matrix, row by row.
#[pyfunction]
pub fn all_pairs(call: Call<'_>, graph: Graph, method: &str, single: bool) -> PyResult<Floats> {
    use AllPairsMethod::{Auto, FloydWarshall, Repeated};
    let methods = [("auto", Auto), ("floyd-warshall", FloydWarshall), ("repeated", Repeated)];
    let search = AllPairs::default().method(choose("method", method, &methods)?);
    call.run(move |job| {
        let search = search.on_progress(job.observer());
        Ok(match single {
            true => search.run_in::<f32>(&job.device, &graph)?.into_vec().into(),
            false => search.run(&job.device, &graph)?.into_vec().into(),
        })
    })
}

/// A flag for each vertex, source by source.
#[pyfunction]
pub fn reach(
    call: Call<'_>,
    graph: Graph,
    sources: Array<u32>,
    max_depth: Option<u32>,
) -> PyResult<Numpy<bool>> {
    call.run(move |job| {
        let reached = &Reach::from_sources(sources.iter().copied())
            .with(max_depth, Reach::max_depth)
            .on_progress(job.observer())
            .run(&job.device, &graph)?;
        let count = graph.vertex_count();
        let row = |source| (0..count as u32).map(move |vertex| reached.contains(source, vertex));
        Numpy::of(sources.len() * count, (0..sources.len()).flat_map(row))
    })
}
