//! Graph jobs.

use std::rc::Rc;

use anyhow::Result;
use graphalg::{
    AllPairs, AllPairsMethod, Bfs, Components, Device, Graph, LabelPropagation, NONE, PageRank,
    Reach, Real, ShortestPaths, Triangles, generate,
};

use super::{Size, Workload};
use crate::job::answer;
use crate::{Answer, Job, Task};

const PAGERANK_ITERATIONS: usize = 20;

pub(super) const WORKLOADS: &[Workload] = &[
    Workload { name: "bfs/kronecker", prepare: |size| bfs(kronecker(size)?) },
    Workload { name: "bfs/grid", prepare: |size| bfs(grid(size)?) },
    Workload { name: "pagerank/kronecker", prepare: |size| Ok(pagerank::<f32>(kronecker(size)?)) },
    Workload {
        name: "pagerank/kronecker-f64",
        prepare: |size| Ok(pagerank::<f64>(kronecker(size)?)),
    },
    Workload { name: "pagerank/grid", prepare: |size| Ok(pagerank::<f32>(grid(size)?)) },
    Workload { name: "pagerank/grid-f64", prepare: |size| Ok(pagerank::<f64>(grid(size)?)) },
    Workload {
        name: "floyd-warshall/random",
        prepare: |size| floyd_warshall::<f32>(size.pick([140, 2048, 8192])),
    },
    Workload {
        name: "floyd-warshall/random-f64",
        prepare: |size| floyd_warshall::<f64>(size.pick([140, 2048, 8192])),
    },
    Workload { name: "repeated-searches/kronecker", prepare: repeated_searches },
    Workload { name: "sssp/kronecker", prepare: |size| sssp(kronecker(size)?) },
    Workload { name: "sssp/grid", prepare: |size| sssp(grid(size)?) },
    Workload { name: "components/kronecker", prepare: |size| Ok(components(kronecker(size)?)) },
    Workload {
        name: "triangles/kronecker",
        prepare: |size| {
            Ok(exact(kronecker(size.min(Size::Standard))?, |device, graph| {
                Ok(answer(Triangles::default().run(device, graph)?.clustering))
            }))
        },
    },
    Workload {
        name: "communities/kronecker",
        prepare: |size| {
            Ok(exact(kronecker(size.min(Size::Standard))?, |device, graph| {
                Ok(answer(LabelPropagation::default().run(device, graph)?.labels))
            }))
        },
    },
    Workload { name: "reach/kronecker", prepare: |size| Ok(reach(kronecker(size)?)) },
];

#[derive(Clone)]
pub(crate) struct NamedGraph {
    pub name: String,
    pub graph: Rc<Graph>,
    pub source: u32,
}

impl NamedGraph {
    /// Searches start from its largest hub.
    pub fn kronecker(scale: u32, seed: u64) -> Result<Self> {
        let builder = Graph::builder().vertices(1 << scale).undirected(true).drop_self_loops(true);
        let graph = builder.edges(&generate::kronecker(scale, 16, seed)?)?;
        let source = (0..1 << scale).max_by_key(|&vertex| graph.neighbours(vertex).len());
        Ok(Self {
            name: format!("Kronecker {scale}"),
            graph: graph.into(),
            source: source.unwrap_or(0),
        })
    }

    /// Searches start from a corner.
    pub fn grid(side: u32) -> Result<Self> {
        let graph = Graph::builder().undirected(true).edges(&generate::grid(side, side)?)?;
        Ok(Self { name: format!("{side}×{side} grid"), graph: graph.into(), source: 0 })
    }

    pub fn weighted(self) -> Result<Self> {
        let (graph, count) = (&self.graph, self.graph.vertex_count());
        let ends = (0..count as u32)
            .flat_map(|from| graph.neighbours(from).iter().map(move |&to| (from, to)));
        let edges: Vec<_> = ends.filter(|(from, to)| from < to).collect();
        let weights = generate::weights(edges.len(), 1)?;
        let builder = Graph::builder().vertices(count).undirected(true);
        Ok(Self { graph: builder.weighted_edges(&edges, &weights)?.into(), ..self })
    }
}

fn kronecker(size: Size) -> Result<NamedGraph> {
    NamedGraph::kronecker(size.pick([10, 20, 22]), 1)
}

fn grid(size: Size) -> Result<NamedGraph> {
    NamedGraph::grid(size.pick([30, 1000, 3000]))
}

pub(crate) fn bfs(NamedGraph { name, graph, source }: NamedGraph) -> Result<Job> {
    let (bfs, task) = (Bfs::from_source(source), Task::Bfs(graph.clone(), source));
    let tree = bfs.run(&Device::cpu(), &graph)?;
    bfs.verify(&graph, &tree)?;
    let reached = (0..).zip(&tree.levels).filter(|(_, level)| **level != NONE);
    let arcs = reached.map(|(vertex, _)| graph.neighbours(vertex).len() as u64).sum();
    let run = move |device: &Device| Ok(answer(bfs.run(device, &graph)?.levels));
    Ok(Job::new(name, (arcs, "arcs of the reached component"), 0.0, run).with_task(task))
}

/// A job whose result is the same to the bit on every device.
fn exact(
    NamedGraph { name, graph, .. }: NamedGraph,
    run: impl Fn(&Device, &Graph) -> Result<Answer> + 'static,
) -> Job {
    Job::new(name, (graph.edge_count() as u64, "edges"), 0.0, move |device| run(device, &graph))
}

fn sssp(input: NamedGraph) -> Result<Job> {
    let paths = ShortestPaths::from_source(input.source);
    Ok(exact(input.weighted()?, move |device, graph| {
        Ok(answer(paths.run_in::<f32>(device, graph)?.distances))
    }))
}

fn repeated_searches(size: Size) -> Result<Job> {
    let all_pairs = AllPairs::default().method(AllPairsMethod::Repeated);
    Ok(exact(NamedGraph::kronecker(size.pick([5, 11, 11]), 1)?, move |device, graph| {
        Ok(answer(all_pairs.run_in::<f32>(device, graph)?.into_vec()))
    }))
}

fn components(input: NamedGraph) -> Job {
    let task = Task::Components(input.graph.clone());
    exact(input, |device, graph| Ok(answer(Components::default().run(device, graph)?.labels)))
        .with_task(task)
}

fn reach(input: NamedGraph) -> Job {
    let task = Task::Reach(input.graph.clone());
    let run = |device: &Device, graph: &Graph| -> Result<Answer> {
        let (reached, count) =
            (Reach::from_sources(0..32).run(device, graph)?, graph.vertex_count() as u32);
        let word = move |vertex| {
            (0..32)
                .filter(|&source| reached.contains(source, vertex))
                .map(|source| f64::from(1u32 << source))
                .sum()
        };
        Ok(Box::new(move || (0..count).map(word).collect()))
    };
    exact(input, run).with_task(task)
}

pub(crate) fn pagerank<T: Real + Into<f64>>(NamedGraph { name, graph, .. }: NamedGraph) -> Job {
    let task = (T::NAME == "f32").then(|| Task::PageRank(graph.clone(), PAGERANK_ITERATIONS));
    let pagerank = PageRank::default().iterations(PAGERANK_ITERATIONS);
    let job = Job::new(
        format!("{name}, {PAGERANK_ITERATIONS} iterations"),
        ((2 * graph.edge_count() * PAGERANK_ITERATIONS) as u64, "arcs"),
        256.0 * T::epsilon().widen(),
        move |device| Ok(answer(pagerank.run_in::<T>(device, &graph)?.scores)),
    );
    job.with_task(task)
}

pub(crate) fn floyd_warshall<T: Real + Into<f64>>(count: u32) -> Result<Job> {
    // Every vertex has an edge into every tile, so no part of the work can be skipped.
    let edges: Vec<_> = (0..count)
        .flat_map(|from| (from % 17..count).step_by(17).map(move |to| (from, (to + 1) % count)))
        .collect();
    let weights = generate::weights(edges.len(), 1)?;
    let graph = Rc::new(Graph::builder().weighted_edges(&edges, &weights)?);
    let task = (T::NAME == "f32").then(|| Task::FloydWarshall(graph.clone()));
    let all_pairs = AllPairs::default().method(AllPairsMethod::FloydWarshall);
    let run = move |device: &Device| Ok(answer(all_pairs.run_in::<T>(device, &graph)?.into_vec()));
    let work = (u64::from(count).pow(3), "min-plus updates");
    Ok(Job::new(format!("{count} vertices"), work, 0.0, run).with_task(task))
}
