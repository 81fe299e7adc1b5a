//! Spanning forests, against Prim's algorithm.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use graphalg::{Device, Error, Forest, Graph, SpanningForest, generate};
use testkit::{assert_fails, scattered};

use crate::{irregular, vertices, weighted};

testkit::on_every_device!(
    known_forests,
    extreme_weights,
    forests_match_prims,
    progress_rises_and_can_cancel
);

/// In rising order. Some differ only in their last bit, and the two zeros tie.
const WEIGHTS: [f64; 9] =
    [-1e300, -1.0 - f64::EPSILON, -1.0, -0.0, 0.0, 5e-324, 0.1, 1.0, 1.0 + f64::EPSILON];

fn prim(graph: &Graph, maximum: bool) -> Vec<(u32, u32, f64)> {
    let arcs = vertices(graph).flat_map(|u| graph.edges_from(u).map(move |(v, w)| (u, v, w)));
    let mut edges: Vec<_> =
        arcs.filter(|&(from, to, _)| graph.is_directed() || from < to).collect();
    edges.sort_by(|a, b| {
        let (a, b) = if maximum { (b, a) } else { (a, b) };
        a.2.partial_cmp(&b.2).unwrap()
    });
    let mut touching = vec![Vec::new(); graph.vertex_count()];
    for (rank, &(from, to, _)) in edges.iter().enumerate() {
        touching[from as usize].push(Reverse((Some(rank), to)));
        touching[to as usize].push(Reverse((Some(rank), from)));
    }
    let (mut is_spanned, mut forest) = (vec![false; graph.vertex_count()], Vec::new());
    for root in vertices(graph) {
        let mut waiting = BinaryHeap::from([Reverse((None::<usize>, root))]);
        while let Some(Reverse((rank, vertex))) = waiting.pop() {
            if !std::mem::replace(&mut is_spanned[vertex as usize], true) {
                forest.extend(rank.map(|rank| edges[rank]));
                waiting.extend(&touching[vertex as usize]);
            }
        }
    }
    forest.sort_by_key(|&(from, to, _)| (from, to));
    forest
}

fn check(device: &Device, graph: &Graph, maximum: bool) -> Forest {
    let spanning = SpanningForest::default().maximum(maximum);
    let forest = spanning.run(device, graph).unwrap();
    assert!(forest.edges == prim(graph, maximum), "{} vertices", graph.vertex_count());
    spanning.verify(graph, &forest).unwrap();
    forest
}

fn random(count: u32, edges: usize, undirected: bool) -> Graph {
    let ends = scattered(2 * edges, count, edges as u64);
    let ends: Vec<_> = ends.chunks(2).map(|pair| (pair[0], pair[1])).collect();
    let weights: Vec<_> = scattered(edges, 9, 1).iter().map(|&i| WEIGHTS[i as usize]).collect();
    let builder = Graph::builder().vertices(count as usize).undirected(undirected);
    builder.weighted_edges(&ends, &weights).unwrap()
}

fn known_forests(device: &Device) {
    let graph = weighted(&[(0, 1, 0.0), (1, 2, 2.0), (0, 2, 3.0), (3, 4, 1e-9)]);
    let (least, greatest) = (check(device, &graph, false), check(device, &graph, true));
    assert_eq!(least.edges, [(0, 1, 0.0), (1, 2, 2.0), (3, 4, 1e-9)]);
    assert_eq!((least.weight, greatest.weight), (2.0 + 1e-9, 5.0 + 1e-9));

    let both_ways = weighted(&[(0, 1, 5.0), (1, 0, -2.0), (1, 1, -9.0)]);
    assert_eq!(check(device, &both_ways, false).edges, [(1, 0, -2.0)]);
    assert_eq!(check(device, &both_ways, true).edges, [(0, 1, 5.0)]);
    for maximum in [false, true] {
        let zeros = weighted(&[(0, 1, 0.0), (0, 2, -0.0), (1, 2, 0.0), (2, 0, -0.0)]);
        assert_eq!(check(device, &zeros, maximum).edges, [(0, 1, 0.0), (0, 2, 0.0)]);
    }
    for (count, edges) in [(0, &[][..]), (3, &[]), (1, &[(0, 0)])] {
        let forest = check(device, &Graph::builder().vertices(count).edges(edges).unwrap(), false);
        assert_eq!((forest.edges.len(), forest.weight.to_bits()), (0, 0));
    }
}

fn extreme_weights(device: &Device) {
    let graph = weighted(&[(0, 1, f64::MAX), (1, 2, f64::MIN), (0, 2, f64::MAX)]);
    assert_eq!(check(device, &graph, false).weight, 0.0);
    let overflowing = SpanningForest::default().maximum(true).run(device, &graph);
    assert_fails(overflowing, "more than f64 can hold");
}

fn forests_match_prims(device: &Device) {
    let clique: Vec<_> = (0..40 * 40).map(|i| (i / 40, i % 40)).collect();
    for undirected in [false, true] {
        let plain = Graph::builder().undirected(undirected).edges(&clique).unwrap();
        let seeded = [(400, 220), (257, 700), (60, 900)].map(|(n, m)| random(n, m, undirected));
        for graph in seeded.iter().chain([&plain, &irregular(300, undirected)]) {
            check(device, graph, false);
            check(device, graph, true);
        }
    }
}

fn progress_rises_and_can_cancel(device: &Device) {
    let (graph, steps) = (random(60, 900, true), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&steps);
    let watched = SpanningForest::default().on_progress(move |progress| {
        log.lock().unwrap().push(progress.step);
        ControlFlow::Continue(())
    });
    watched.run(device, &graph).unwrap();
    let steps = steps.lock().unwrap();
    assert!(steps.len() > 1 && steps.is_sorted(), "{steps:?}");
    let cancelled = SpanningForest::default().on_progress(|progress| {
        if progress.step > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert_eq!(cancelled.run(device, &graph), Err(Error::Cancelled));
}

#[test]
fn any_number_of_threads_finds_the_same_forest() {
    // Each is large enough to be shared. Whole weights are compared in another way than the rest.
    let skewed = generate::kronecker(15, 10, 1).unwrap();
    let weights = generate::weights(skewed.len(), 1).unwrap();
    let skewed = Graph::builder().undirected(true).weighted_edges(&skewed, &weights).unwrap();
    for graph in [random(120_000, 210_000, true), random(30_000, 500_000, false), skewed] {
        let expected = prim(&graph, false);
        for threads in [1, 2, 7] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let forest = pool.install(|| SpanningForest::default().run(&Device::cpu(), &graph));
            assert!(forest.unwrap().edges == expected, "{threads} threads");
        }
    }
}

/// The first round makes one chain of each path, which a plain walk to the root would take 10¹¹
/// steps over.
#[test]
fn deep_and_wide_graphs_are_no_obstacle() {
    const EDGES: u32 = 1_000_000;
    let star: Vec<_> = (0..EDGES).map(|leaf| (EDGES, leaf)).collect();
    let weights: Vec<f64> = (0..EDGES).map(f64::from).collect();
    for edges in [generate::grid(1, EDGES + 1).unwrap(), star] {
        let graph = Graph::builder().undirected(true).weighted_edges(&edges, &weights).unwrap();
        for maximum in [false, true] {
            let forest = SpanningForest::default().maximum(maximum).run(&Device::cpu(), &graph);
            assert_eq!(forest.unwrap().weight, weights.iter().sum::<f64>());
        }
    }
}

#[test]
fn the_verifier_finds_wrong_forests() {
    let graph = weighted(&[(0, 1, 1.0), (1, 2, 2.0), (0, 2, 3.0), (3, 4, 0.0)]);
    let damage: [fn(&mut Forest); 5] = [
        |forest| (forest.edges[1], forest.weight) = ((0, 2, 3.0), 4.0),
        |forest| forest.edges.truncate(2),
        |forest| forest.edges.push((9, 9, 0.0)),
        |forest| forest.edges[2].2 = f64::NAN,
        |forest| forest.weight = 2.0,
    ];
    for damage in damage {
        let mut forest = SpanningForest::default().run(&Device::cpu(), &graph).unwrap();
        damage(&mut forest);
        assert_fails(SpanningForest::default().verify(&graph, &forest), "wrong result");
    }
}
