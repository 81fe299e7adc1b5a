//! Every job on seeded inputs.

use anyhow::{Result, ensure};
use compressed_sensing::generate::SparseProblem;
use compressed_sensing::{Amp, Iht, soft_threshold};
use graphalg::{
    AllPairs, AllPairsMethod, Bfs, Components, Device, Graph, LabelPropagation, PageRank, Reach,
    Real, ShortestPaths, Triangles, generate,
};

/// How large an input to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    /// Quick on the simulator.
    Tiny,
    /// The size at which CPU libraries are usually compared.
    Standard,
    /// Several times a large GPU's L2 cache.
    Large,
}

impl Size {
    fn pick<T: Copy>(self, choices: [T; 3]) -> T {
        choices[self as usize]
    }
}

/// A job's result. Converting it is left for later, so that this is not timed.
pub type Answer = Box<dyn FnOnce() -> Vec<f64>>;

fn answer<T: Into<f64> + 'static>(values: Vec<T>) -> Answer {
    Box::new(|| values.into_iter().map(Into::into).collect())
}

type Run = dyn Fn(&Device) -> Result<Answer>;

/// A job with its input.
pub struct Job {
    /// The input, in words.
    pub input: String,
    /// The work in one run, and what is counted.
    pub work: (u64, &'static str),
    /// The difference allowed between devices, relative to the greatest magnitude.
    tolerance: f64,
    run: Box<Run>,
}

impl Job {
    /// Runs the job once.
    pub fn run(&self, device: &Device) -> Result<Answer> {
        (self.run)(device)
    }

    /// Fails unless `device` agrees with the CPU.
    pub fn check_parity(&self, device: &Device) -> Result<()> {
        let (expected, found) = (self.run(&Device::cpu())?(), self.run(device)?());
        ensure!(
            expected.len() == found.len(),
            "{device} gives {} values, and the CPU {}",
            found.len(),
            expected.len()
        );
        let scale = expected
            .iter()
            .filter(|value| value.is_finite())
            .fold(0.0, |most: f64, value| most.max(value.abs()));
        for (i, (a, b)) in expected.into_iter().zip(found).enumerate() {
            ensure!(
                a == b || (a - b).abs() <= self.tolerance * scale,
                "value {i} is {b} on {device}, and {a} on the CPU"
            );
        }
        Ok(())
    }
}

/// A job's name, and how to make its input.
pub struct Workload {
    /// Such as `bfs/kronecker`.
    pub name: &'static str,
    /// Generates the input.
    pub prepare: fn(Size) -> Result<Job>,
}

/// Every workload. Those that do not name a precision are in `f32`.
pub const WORKLOADS: [Workload; 18] = [
    Workload { name: "bfs/kronecker", prepare: |size| bfs(kronecker(size)?) },
    Workload { name: "bfs/grid", prepare: |size| bfs(grid(size)?) },
    Workload { name: "pagerank/kronecker", prepare: |size| Ok(pagerank::<f32>(kronecker(size)?)) },
    Workload {
        name: "pagerank/kronecker-f64",
        prepare: |size| Ok(pagerank::<f64>(kronecker(size)?)),
    },
    Workload { name: "pagerank/grid", prepare: |size| Ok(pagerank::<f32>(grid(size)?)) },
    Workload { name: "pagerank/grid-f64", prepare: |size| Ok(pagerank::<f64>(grid(size)?)) },
    Workload { name: "floyd-warshall/random", prepare: floyd_warshall::<f32> },
    Workload { name: "floyd-warshall/random-f64", prepare: floyd_warshall::<f64> },
    Workload { name: "repeated-searches/kronecker", prepare: repeated_searches },
    Workload { name: "sssp/kronecker", prepare: |size| sssp(kronecker(size)?) },
    Workload { name: "sssp/grid", prepare: |size| sssp(grid(size)?) },
    Workload {
        name: "components/kronecker",
        prepare: |size| {
            exact(kronecker(size)?, |device, graph| {
                Ok(answer(Components::default().run(device, graph)?.labels))
            })
        },
    },
    Workload {
        name: "triangles/kronecker",
        prepare: |size| {
            exact(kronecker(size.min(Size::Standard))?, |device, graph| {
                Ok(answer(Triangles::default().run(device, graph)?.clustering))
            })
        },
    },
    Workload {
        name: "communities/kronecker",
        prepare: |size| {
            exact(kronecker(size.min(Size::Standard))?, |device, graph| {
                Ok(answer(LabelPropagation::default().run(device, graph)?.labels))
            })
        },
    },
    Workload { name: "reach/kronecker", prepare: |size| exact(kronecker(size)?, reach) },
    Workload { name: "iht/gaussian", prepare: |size| recover(size, true) },
    Workload { name: "amp/gaussian", prepare: |size| recover(size, false) },
    Workload { name: "soft-threshold/ramp", prepare: threshold },
];

struct NamedGraph {
    name: String,
    graph: Graph,
    source: u32,
}

fn kronecker(size: Size) -> Result<NamedGraph> {
    let scale = size.pick([10, 20, 22]);
    let builder = Graph::builder().vertices(1 << scale).undirected(true).drop_self_loops(true);
    let graph = builder.edges(&generate::kronecker(scale, 16, 1)?)?;
    let source = (0..1 << scale).max_by_key(|&vertex| graph.neighbours(vertex).len()).unwrap_or(0);
    Ok(NamedGraph { name: format!("Kronecker {scale}"), graph, source })
}

fn grid(size: Size) -> Result<NamedGraph> {
    let side = size.pick([30, 1000, 3000]);
    let graph = Graph::builder().undirected(true).edges(&generate::grid(side, side)?)?;
    Ok(NamedGraph { name: format!("{side}×{side} grid"), graph, source: 0 })
}

fn bfs(NamedGraph { name, graph, source }: NamedGraph) -> Result<Job> {
    let bfs = Bfs::from_source(source);
    let tree = bfs.run(&Device::cpu(), &graph)?;
    bfs.verify(&graph, &tree)?;
    let reached = (0..).zip(&tree.levels).filter(|(_, level)| **level != graphalg::NONE);
    let arcs = reached.map(|(vertex, _)| graph.neighbours(vertex).len() as u64).sum();
    let run = Box::new(move |device: &Device| Ok(answer(bfs.run(device, &graph)?.levels)));
    Ok(Job { input: name, work: (arcs, "arcs of the reached component"), tolerance: 0.0, run })
}

/// A job whose result is the same to the bit on every device.
fn exact(
    NamedGraph { name, graph, .. }: NamedGraph,
    run: impl Fn(&Device, &Graph) -> Result<Answer> + 'static,
) -> Result<Job> {
    let work = (graph.edge_count() as u64, "edges");
    Ok(Job { input: name, work, tolerance: 0.0, run: Box::new(move |device| run(device, &graph)) })
}

fn sssp(NamedGraph { name, graph, source }: NamedGraph) -> Result<Job> {
    let count = graph.vertex_count();
    let ends =
        (0..count as u32).flat_map(|from| graph.neighbours(from).iter().map(move |&to| (from, to)));
    let edges: Vec<_> = ends.filter(|(from, to)| from < to).collect();
    let weights: Vec<f64> = generate::weights(edges.len(), 1).collect();
    let graph =
        Graph::builder().vertices(count).undirected(true).weighted_edges(&edges, &weights)?;
    exact(NamedGraph { name, graph, source }, move |device, graph| {
        Ok(answer(ShortestPaths::from_source(source).run_in::<f32>(device, graph)?.distances))
    })
}

fn repeated_searches(size: Size) -> Result<Job> {
    let scale = size.pick([5, 11, 11]);
    let graph = Graph::builder().undirected(true).edges(&generate::kronecker(scale, 16, 1)?)?;
    exact(NamedGraph { name: format!("Kronecker {scale}"), graph, source: 0 }, |device, graph| {
        Ok(answer(
            AllPairs::default()
                .method(AllPairsMethod::Repeated)
                .run_in::<f32>(device, graph)?
                .into_vec(),
        ))
    })
}

fn reach(device: &Device, graph: &Graph) -> Result<Answer> {
    let (reached, count) =
        (Reach::from_sources(0..32).run(device, graph)?, graph.vertex_count() as u32);
    let word = move |vertex| {
        (0..32)
            .filter(|&source| reached.contains(source, vertex))
            .map(|source| f64::from(1u32 << source))
            .sum()
    };
    Ok(Box::new(move || (0..count).map(word).collect()))
}

fn pagerank<T: Real + Into<f64>>(NamedGraph { name, graph, .. }: NamedGraph) -> Job {
    const ITERATIONS: usize = 20;
    Job {
        input: format!("{name}, {ITERATIONS} iterations"),
        work: ((2 * graph.edge_count() * ITERATIONS) as u64, "arcs"),
        tolerance: 256.0 * T::epsilon().widen(),
        run: Box::new(move |device| {
            Ok(answer(
                PageRank::default().iterations(ITERATIONS).run_in::<T>(device, &graph)?.scores,
            ))
        }),
    }
}

fn floyd_warshall<T: Real + Into<f64>>(size: Size) -> Result<Job> {
    let count: u32 = size.pick([140, 2048, 8192]);
    // Every vertex has an edge into every tile, so no part of the work can be skipped.
    let edges: Vec<_> = (0..count)
        .flat_map(|from| (from % 17..count).step_by(17).map(move |to| (from, (to + 1) % count)))
        .collect();
    let graph = Graph::builder()
        .weighted_edges(&edges, &generate::weights(edges.len(), 1).collect::<Vec<_>>())?;
    Ok(Job {
        input: format!("{count} vertices"),
        work: (u64::from(count).pow(3), "min-plus updates"),
        tolerance: 0.0,
        run: Box::new(move |device| {
            Ok(answer(
                AllPairs::default()
                    .method(AllPairsMethod::FloydWarshall)
                    .run_in::<T>(device, &graph)?
                    .into_vec(),
            ))
        }),
    })
}

fn recover(size: Size, sparsity_is_known: bool) -> Result<Job> {
    let [rows, columns, sparsity] =
        size.pick([[100, 400, 8], [2000, 8000, 200], [8000, 32000, 800]]);
    let SparseProblem { matrix, measurements, .. } =
        SparseProblem::<f32>::gaussian(rows, columns, sparsity, 1)?;
    let run = Box::new(move |device: &Device| {
        let found = match sparsity_is_known {
            true => Iht::new(sparsity).run(device, &matrix, &measurements)?,
            false => Amp::default().run(device, &matrix, &measurements)?,
        };
        ensure!(
            found.residual < 1e-5,
            "the solver {} with residual {:e}",
            found.stop,
            found.residual
        );
        Ok(answer(found.signal))
    });
    Ok(Job {
        input: format!("{rows}×{columns}, {sparsity} nonzeros"),
        work: (1, "solves"),
        tolerance: 1e-4,
        run,
    })
}

fn threshold(size: Size) -> Result<Job> {
    let len = size.pick([5000, 1 << 24, 1 << 27]);
    let x: Vec<f32> = (0..len).map(|i| (i % 2001) as f32 / 1000.0 - 1.0).collect();
    let run = Box::new(move |device: &Device| Ok(answer(soft_threshold(device, &x, 0.5)?)));
    Ok(Job {
        input: format!("{len} values"),
        work: (8 * len, "bytes read and written"),
        tolerance: 0.0,
        run,
    })
}
