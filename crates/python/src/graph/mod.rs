//! The graph, and the shapes in which its jobs' results go to Python.

pub mod centrality;
pub mod communities;
pub mod generate;
pub mod networkx;
pub mod numbering;
pub mod pagerank;
pub mod paths;
pub mod reading;
pub mod similarity;
pub mod steps;
pub mod structure;

use std::ops::Deref;
use std::sync::Arc;

use graphalg::{Duplicates, GraphBuilder};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::{Array, Numpy};
use crate::call;
use crate::failure::Result;
use crate::options::choose;

/// Clones share the graph, with its uploads.
#[pyclass(frozen, from_py_object, module = "sparsewarp._native")]
#[derive(Clone)]
pub struct Graph(Arc<graphalg::Graph>);

impl From<graphalg::Graph> for Graph {
    fn from(graph: graphalg::Graph) -> Self {
        Self(Arc::new(graph))
    }
}

impl Deref for Graph {
    type Target = graphalg::Graph;

    fn deref(&self) -> &graphalg::Graph {
        &self.0
    }
}

/// In Python: whether it is directed, how duplicates merge, and whether to drop self-loops.
pub struct Building(pub GraphBuilder);

impl FromPyObject<'_, '_> for Building {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (directed, duplicates, drop_self_loops): (bool, String, bool) = object.extract()?;
        let rules = [("min", Duplicates::Min), ("max", Duplicates::Max), ("sum", Duplicates::Sum)];
        let builder =
            GraphBuilder::default().undirected(!directed).drop_self_loops(drop_self_loops);
        Ok(Self(builder.duplicates(choose("duplicates", &duplicates, &rules)?)))
    }
}

#[pymethods]
impl Graph {
    #[staticmethod]
    fn from_edges(
        py: Python<'_>,
        count: usize,
        sources: Array<u32>,
        targets: Array<u32>,
        weights: Option<Array<f64>>,
        building: Building,
    ) -> PyResult<Self> {
        call::run(py, move || {
            let (builder, edges) = (building.0.vertices(count), pairs(&sources, &targets)?);
            Ok(Self::from(match weights {
                Some(weights) => builder.weighted_edges(&edges, &weights)?,
                None => builder.edges(&edges)?,
            }))
        })
    }

    /// The builder checks the offsets and indices before it copies them, so nothing else may hold them.
    #[staticmethod]
    fn from_compressed(
        py: Python<'_>,
        offsets: Array<usize>,
        indices: Array<u32>,
        weights: Option<Array<f64>>,
        by_columns: bool,
        building: Building,
    ) -> PyResult<Self> {
        let build = if by_columns { GraphBuilder::csc } else { GraphBuilder::csr };
        call::run(
            py,
            move || Ok(build(&building.0, &offsets, &indices, weights.as_deref())?.into()),
        )
    }

    #[getter]
    fn vertex_count(&self) -> usize {
        self.0.vertex_count()
    }

    #[getter]
    fn edge_count(&self) -> usize {
        self.0.edge_count()
    }

    #[getter]
    fn merged_edges(&self) -> usize {
        self.0.merged_edges()
    }

    #[getter]
    fn directed(&self) -> bool {
        self.0.is_directed()
    }

    #[getter]
    fn weighted(&self) -> bool {
        self.0.is_weighted()
    }

    fn neighbours(&self, vertex: u32) -> Vertices {
        signed(self.0.neighbours(vertex).to_vec())
    }

    /// With `each_edge_once`, an undirected edge is only in the row of its lower end.
    fn rows(&self, py: Python<'_>, each_edge_once: bool) -> PyResult<Rows> {
        let graph = Arc::clone(&self.0);
        call::run(py, move || rows(&graph, each_edge_once && !graph.is_directed()))
    }
}

/// Offsets, targets and any weights.
type Rows = (Numpy<i64>, Vertices, Option<Numpy<f64>>);

fn rows(graph: &graphalg::Graph, only_upwards: bool) -> Result<Rows> {
    let vertices = || 0..graph.vertex_count() as u32;
    let row =
        |from: u32| graph.edges_from(from).filter(move |&(to, _)| !only_upwards || to >= from);
    let mut arcs = 0;
    let ends = vertices().map(|vertex| {
        arcs += row(vertex).count();
        arcs as i64
    });
    let offsets = Numpy::of(graph.vertex_count() + 1, [0].into_iter().chain(ends))?;
    let targets = Numpy::of(arcs, vertices().flat_map(row).map(|(to, _)| to.cast_signed()))?;
    let weights = || Numpy::of(arcs, vertices().flat_map(row).map(|(_, weight)| weight));
    Ok((offsets, targets, graph.is_weighted().then(weights).transpose()?))
}

fn pairs(sources: &[u32], targets: &[u32]) -> Result<Vec<(u32, u32)>> {
    if sources.len() != targets.len() {
        let complaint =
            format!("there are {} sources but {} targets", sources.len(), targets.len());
        return Err(PyValueError::new_err(complaint).into());
    }
    let mut pairs = Numpy::of(sources.len(), [].into_iter())?.0;
    sources.par_iter().copied().zip(targets.par_iter().copied()).collect_into_vec(&mut pairs);
    Ok(pairs)
}

/// Vertices, or counts that are no larger. All are below 2³¹, and [`graphalg::NONE`] becomes −1.
type Vertices = Numpy<i32>;

fn signed(values: Vec<u32>) -> Vertices {
    Numpy(values.into_iter().map(u32::cast_signed).collect())
}

/// Pairs of vertices, each with a value.
type Edges = (Vertices, Vertices, Numpy<f64>);

fn edge_columns(edges: impl IntoIterator<Item = (u32, u32, f64)>) -> Edges {
    let (sources, targets, values) = edges.into_iter().collect();
    (signed(sources), signed(targets), Numpy(values))
}

/// A row for each vertex in each source's list.
fn shortlist_columns(sources: &[u32], lists: impl IntoIterator<Item = Vec<(u32, f64)>>) -> Edges {
    edge_columns(sources.iter().zip(lists).flat_map(|(&source, list)| {
        list.into_iter().map(move |(vertex, score)| (source, vertex, score))
    }))
}
