//! The graph jobs, with default options.

use std::fs::File;

use anyhow::{Context, Result};
use formats::GraphReader;
use graphalg::{
    AllPairs, AllPairsMethod, Bfs, Components, Device, Graph, NONE, PageRank, Real, ShortestPaths,
    Triangles,
};

use crate::input::{Input, pairs, reals};
use crate::{Timed, serve, timed, widened};

pub const PAGERANK_ITERATIONS: usize = 20;

pub fn graph(input: &Input) -> Result<Timed<Graph>> {
    let (builder, edges) =
        (Graph::builder().undirected(!input.directed), pairs(input.edges.as_deref())?);
    match input.weights.as_deref() {
        Some(path) => {
            let weights = reals(Some(path))?;
            timed(|| builder.weighted_edges(&edges, &weights))
        }
        None => timed(|| builder.edges(&edges)),
    }
}

pub fn load(input: &Input) -> Result<()> {
    let path = input.text.as_deref().context("this job needs --text")?;
    let reader = GraphReader::default().builder(Graph::builder().undirected(true));
    serve(
        (reader, 0.0),
        |reader, _| timed(|| anyhow::Ok(reader.read(File::open(path)?)?)),
        |file| vec![file.graph.edge_count() as f64],
    )
}

pub fn bfs(input: &Input) -> Result<()> {
    let hops = |&level: &u32| if level == NONE { f64::INFINITY } else { level.into() };
    serve(
        graph(input)?,
        |graph, _| timed(|| Bfs::from_source(input.source).run(&Device::cpu(), graph)),
        |tree| tree.levels.iter().map(hops).collect(),
    )
}

pub fn shortest_paths<T: Real>(input: &Input) -> Result<()> {
    let paths = ShortestPaths::from_source(input.source);
    serve(
        graph(input)?,
        |graph, _| timed(|| paths.run_in::<T>(&Device::cpu(), graph)),
        |tree| widened(&tree.distances),
    )
}

pub fn components(input: &Input) -> Result<()> {
    serve(
        graph(input)?,
        |graph, _| timed(|| Components::default().run(&Device::cpu(), graph)),
        |found| found.labels.iter().map(|&label| label.into()).collect(),
    )
}

pub fn pagerank<T: Real>(input: &Input) -> Result<()> {
    let pagerank = PageRank::default().iterations(PAGERANK_ITERATIONS);
    serve(
        graph(input)?,
        |graph, _| timed(|| pagerank.run_in::<T>(&Device::cpu(), graph)),
        |ranks| widened(&ranks.scores),
    )
}

/// Each call gets a copy of the graph that has kept no ordering, since the peers make theirs anew.
pub fn triangles(input: &Input) -> Result<()> {
    serve(
        graph(input)?,
        |graph, _| {
            let unordered = graph.clone();
            timed(|| Triangles::default().total(&Device::cpu(), &unordered))
        },
        |&total| vec![total as f64],
    )
}

pub fn floyd_warshall<T: Real>(input: &Input) -> Result<()> {
    let graph = {
        let (count, weights) = (input.rows.get() as u32, reals(input.matrix.as_deref())?);
        let edges: Vec<_> =
            (0..count).flat_map(|from| (0..count).map(move |to| (from, to))).collect();
        timed(|| Graph::builder().weighted_edges(&edges, &weights))?
    };
    let all_pairs = AllPairs::default().method(AllPairsMethod::FloydWarshall);
    serve(
        graph,
        |graph, _| timed(|| all_pairs.run_in::<T>(&Device::cpu(), graph)),
        |distances| widened(&distances.clone().into_vec()),
    )
}
