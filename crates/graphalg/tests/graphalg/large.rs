//! The CPU's short cuts, which only graphs of some size take.

use graphalg::{
    Bfs, Components, Device, Eigenvector, Graph, Hits, PageRank, PersonalizedPageRank,
    ShortestPaths, Triangles, generate,
};
use rayon::ThreadPoolBuilder;
use testkit::scattered;

use crate::{pagerank, vertices};

/// A graph of this many vertices is shared among threads, however few its arcs.
const SHARED: usize = 1 << 19;

/// A small world, a uniformly random graph and a mesh.
fn shapes() -> [Vec<(u32, u32)>; 3] {
    let random = scattered(200_000, 6000, 1).chunks(2).map(|ends| (ends[0], ends[1])).collect();
    [generate::kronecker(13, 16, 1).unwrap(), random, generate::grid(300, 300).unwrap()]
}

fn busiest(graph: &Graph) -> u32 {
    vertices(graph).max_by_key(|&vertex| graph.neighbours(vertex).len()).unwrap()
}

fn on_threads<R: Send>(count: usize, work: impl FnOnce() -> R + Send) -> R {
    ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}

#[test]
fn shortest_paths_hold_for_any_spread_of_weights() {
    let spreads: [fn(f64) -> f64; 7] = [
        |draw| draw,
        |_| 1.0,
        |draw| (draw / 100.0).floor(),
        |draw| 1000.0 + draw / 7.0,
        |draw| 1.2f64.powf(draw - 128.0),
        |draw| if draw == 255.0 { 1e25 } else { draw / 3.0 },
        |draw| draw * 1e-320,
    ];
    for (edges, spread) in shapes().iter().flat_map(|edges| spreads.map(|spread| (edges, spread))) {
        let weights: Vec<f64> =
            generate::weights(edges.len(), 2).unwrap().into_iter().map(spread).collect();
        for (undirected, threads) in [(true, 1), (true, 5), (false, 3)] {
            let builder = Graph::builder().undirected(undirected);
            let builder = if threads > 1 { builder.vertices(SHARED) } else { builder };
            let graph = builder.weighted_edges(edges, &weights);
            let (graph, cpu) = (&graph.unwrap(), &Device::cpu());
            for paths in [busiest(graph), edges[7].0].map(ShortestPaths::from_source) {
                on_threads(threads, || {
                    paths.verify(graph, &paths.run(cpu, graph).unwrap()).unwrap();
                    paths.verify(graph, &paths.run_in::<f32>(cpu, graph).unwrap()).unwrap();
                });
            }
        }
    }
}

#[test]
fn searches_components_and_triangles_hold_on_any_number_of_threads() {
    for (edges, undirected) in shapes().iter().flat_map(|edges| [(edges, true), (edges, false)]) {
        // A second copy, so that the giant component has a rival.
        let shift = edges.iter().map(|edge| edge.0.max(edge.1)).max().unwrap() + 1;
        let twice = edges.iter().flat_map(|&(from, to)| [(from, to), (from + shift, to + shift)]);
        let graph = Graph::builder().undirected(undirected).edges(&twice.collect::<Vec<_>>());
        let (graph, cpu) = (&graph.unwrap(), &Device::cpu());
        let (bfs, components) = (Bfs::from_source(busiest(graph)), Components::default());
        let [alone, together] = [1, 5].map(|threads| {
            on_threads(threads, || {
                bfs.verify(graph, &bfs.run(cpu, graph).unwrap()).unwrap();
                components.verify(graph, &components.run(cpu, graph).unwrap()).unwrap();
                Triangles::default().run(cpu, graph).unwrap()
            })
        });
        assert!(alone.per_vertex == together.per_vertex && alone.clustering == together.clustering);
        Triangles::default().verify(graph, &together).unwrap();
    }
}

#[test]
fn a_search_stops_at_its_target_on_either_side_of_the_horizon() {
    let edges = generate::kronecker(13, 16, 1).unwrap();
    let weights = generate::weights(edges.len(), 2).unwrap();
    let builder = Graph::builder().vertices(SHARED).undirected(true);
    let (graph, cpu) = (&builder.weighted_edges(&edges, &weights).unwrap(), &Device::cpu());
    let paths = ShortestPaths::from_source(busiest(graph));
    for (target, threads) in (0..8192).step_by(257).zip([1, 3].into_iter().cycle()) {
        let paths = paths.clone().target(target);
        on_threads(threads, || paths.verify(graph, &paths.run(cpu, graph).unwrap()).unwrap());
    }
}

#[test]
fn threads_share_searches_and_components() {
    let random = |edges: usize, count| -> Vec<_> {
        scattered(2 * edges, count, 1).chunks(2).map(|ends| (ends[0], ends[1])).collect()
    };
    // Half of a mesh's edges leave it in pieces of every size, which wind from thread to thread.
    let mesh = generate::grid(500, 500).unwrap();
    let kept = scattered(mesh.len(), 100, 2).into_iter().map(|draw| draw < 51);
    let torn = mesh.into_iter().zip(kept).filter_map(|(edge, kept)| kept.then_some(edge)).collect();
    let small_world = generate::kronecker(16, 10, 1).unwrap();
    for edges in [small_world, random(600_000, 60_000), random(250_000, 300_000), torn] {
        for undirected in [true, false] {
            let graph = &Graph::builder().undirected(undirected).edges(&edges).unwrap();
            let (bfs, components) = (Bfs::from_source(busiest(graph)), Components::default());
            on_threads(3, || {
                // Only later searches of a directed graph pull.
                for _ in 0..if undirected { 1 } else { 8 } {
                    bfs.verify(graph, &bfs.run(&Device::cpu(), graph).unwrap()).unwrap();
                }
                components.verify(graph, &components.run(&Device::cpu(), graph).unwrap()).unwrap();
            });
        }
    }
}

#[test]
fn pagerank_holds_in_a_large_graphs_own_rows() {
    let edges = generate::kronecker(18, 4, 1).unwrap();
    for undirected in [true, false] {
        let graph = &Graph::builder().undirected(undirected).edges(&edges).unwrap();
        let uniform = vec![1.0 / graph.vertex_count() as f64; graph.vertex_count()];
        let (job, cpu) = (PageRank::default().iterations(4), &Device::cpu());
        pagerank::check(cpu, graph, job.clone(), pagerank::oracle(graph, false, &uniform, 4));
        let [alone, together] =
            [1, 5].map(|threads| on_threads(threads, || job.run_in::<f32>(cpu, graph).unwrap()));
        assert!(alone.scores == together.scores);
    }
}

/// Large and skewed enough for a long run of pulls to renumber it.
fn skewed(undirected: bool) -> Graph {
    let edges = generate::kronecker(17, 2, 1).unwrap();
    let weights = generate::weights(edges.len(), 1).unwrap();
    let builder = Graph::builder().vertices(1 << 17).undirected(undirected);
    builder.weighted_edges(&edges, &weights).unwrap()
}

#[test]
fn pagerank_holds_on_a_renumbered_graph() {
    for (undirected, weighted) in [(true, false), (false, false), (false, true)] {
        let (graph, cpu) = (&skewed(undirected), &Device::cpu());
        let seeds = [(busiest(graph), 1.0), (3, 2.0), (100_000, 1.0)];
        let job = PageRank::default().weighted(weighted).personalize(seeds);
        // A clone has kept no layout, so each number of threads makes its own.
        let [alone, together] =
            [1, 5].map(|threads| on_threads(threads, || job.run(cpu, &graph.clone()).unwrap()));
        assert!(alone == together && alone.stop.is_converged());
        job.verify(graph, &alone).unwrap();

        let sources = [busiest(graph), graph.neighbours(busiest(graph))[0], 3];
        let batch = PersonalizedPageRank::from_sources(sources).weighted(weighted).tolerance(1e-7);
        let found = batch.run(cpu, graph).unwrap();
        assert!(found.iter().all(|ranks| ranks.stop.is_converged()));
        batch.verify(graph, &found).unwrap();
    }
}

#[test]
fn spectral_scores_hold_on_a_renumbered_graph() {
    for (undirected, weighted) in [(true, true), (false, false), (false, true)] {
        let (graph, cpu) = (&skewed(undirected), &Device::cpu());
        let hits = Hits::default().weighted(weighted).tolerance(1e-6);
        hits.verify(graph, &hits.run(cpu, graph).unwrap()).unwrap();
        let eigenvector = Eigenvector::default().weighted(weighted).tolerance(1e-6);
        eigenvector.verify(graph, &eigenvector.run(cpu, graph).unwrap()).unwrap();
    }
}

#[test]
fn triangles_of_a_mesh_hold_in_many_stages() {
    let (side, cpu, job) = (600, &Device::cpu(), Triangles::default());
    let mut edges = generate::grid(side, side).unwrap();
    let corners = (0..side * (side - 1)).filter(|corner| corner % side < side - 1);
    edges.extend(corners.flat_map(|corner| [(corner, corner + side + 1), (corner, corner)]));
    let graph = &Graph::builder().undirected(true).edges(&edges).unwrap();
    let found = on_threads(3, || job.run(cpu, graph).unwrap());
    job.verify(graph, &found).unwrap();
    assert_eq!([found.total, job.total(cpu, graph).unwrap()], [2 * 599 * 599; 2]);
}
