//! Shortest paths, components, triangles, communities and reachability on many kinds of graph.

use std::collections::{BTreeMap, BTreeSet};

use graphalg::{
    Components, Device, Graph, LabelPropagation, Reach, Real, ShortestPaths, Triangles, generate,
    modularity,
};
use testkit::{assert_fails, scattered};

use crate::{irregular, vertices};

testkit::on_every_device!(
    shortest_paths,
    components,
    triangles,
    synchronous_labels,
    settled_labels,
    reach,
    known_answers
);

/// Empty graphs, a star above every degree threshold, a long path, a clique, and seeded random
/// graphs from shattered to dense: each directed and undirected.
fn graphs() -> impl Iterator<Item = Graph> {
    let random = |count: u32, edges: usize, seed| {
        scattered(2 * edges, count, seed).chunks(2).map(|ends| (ends[0], ends[1])).collect()
    };
    let shapes: Vec<(usize, Vec<(u32, u32)>)> = vec![
        (0, vec![]),
        (33, vec![]),
        (1300, (0..1300).map(|leaf| (700, leaf)).collect()),
        (300, generate::grid(1, 300).unwrap()),
        (45, (0..45 * 45).map(|i| (i / 45, i % 45)).collect()),
        (400, random(400, 220, 1)),
        (257, random(257, 700, 2)),
        (60, random(60, 900, 3)),
    ];
    let built = shapes.into_iter().flat_map(|(count, edges)| {
        let weights: Vec<f64> = scattered(edges.len(), 8, 4)
            .into_iter()
            .map(|tenths| f64::from(tenths) / 10.0)
            .collect();
        [false, true].map(|undirected| {
            Graph::builder()
                .vertices(count)
                .undirected(undirected)
                .weighted_edges(&edges, &weights)
                .unwrap()
        })
    });
    built.chain([irregular(1100, false), irregular(1100, true)])
}

fn arcs(graph: &Graph) -> Vec<(usize, usize)> {
    vertices(graph)
        .flat_map(|from| graph.neighbours(from).iter().map(move |&to| (from as usize, to as usize)))
        .collect()
}

/// For each vertex, the far end of each arc that it is on, but for self-loops.
fn either_way(graph: &Graph) -> Vec<Vec<usize>> {
    let mut ends = vec![Vec::new(); graph.vertex_count()];
    for (from, to) in arcs(graph).into_iter().filter(|(from, to)| from != to) {
        ends[from].push(to);
        ends[to].push(from);
    }
    ends
}

/// Applies `step` until it changes nothing.
fn fixed_point<T: Clone + PartialEq>(mut values: Vec<T>, step: impl Fn(&mut [T])) -> Vec<T> {
    loop {
        let before = values.clone();
        step(&mut values);
        if values == before {
            return values;
        }
    }
}

pub fn check_paths<T: Real>(device: &Device, graph: &Graph, source: u32) -> Vec<T> {
    let start =
        vertices(graph).map(|vertex| if vertex == source { T::zero() } else { T::infinity() });
    let expected = fixed_point(start.collect(), |d| {
        for from in vertices(graph) {
            graph.edges_from(from).for_each(|(to, weight)| {
                d[to as usize] = d[to as usize].min(d[from as usize] + T::of(weight))
            });
        }
    });
    let paths = ShortestPaths::from_source(source);
    let tree = paths.run_in::<T>(device, graph).unwrap();
    paths.verify(graph, &tree).unwrap();
    assert!(tree.distances == expected);
    expected
}

fn shortest_paths(device: &Device) {
    for graph in graphs().filter(|graph| graph.vertex_count() > 0) {
        check_paths::<f32>(device, &graph, 0);
        check_paths::<f64>(
            device,
            &graph,
            vertices(&graph).max_by_key(|&vertex| graph.neighbours(vertex).len()).unwrap(),
        );
    }
}

fn components(device: &Device) {
    for graph in graphs() {
        let arcs = arcs(&graph);
        let expected = fixed_point(vertices(&graph).collect(), |labels| {
            for &(from, to) in &arcs {
                [labels[from], labels[to]] = [labels[from].min(labels[to]); 2];
            }
        });
        let found = Components::default().run(device, &graph).unwrap();
        Components::default().verify(&graph, &found).unwrap();
        assert_eq!((found.count, &found.labels), (BTreeSet::from_iter(&expected).len(), &expected));
    }
}

fn triangles(device: &Device) {
    for graph in graphs() {
        let found = Triangles::default().run(device, &graph).unwrap();
        Triangles::default().verify(&graph, &found).unwrap();
        assert_eq!(Triangles::default().total(device, &graph), Ok(found.total));
        let has_arc = |from: usize, to: usize| {
            graph.neighbours(from as u32).binary_search(&(to as u32)).is_ok()
        };
        for (vertex, around) in either_way(&graph).into_iter().map(BTreeSet::from_iter).enumerate()
        {
            let pairs = || {
                around
                    .iter()
                    .flat_map(|&a| around.iter().filter(move |&&b| a != b).map(move |&b| (a, b)))
            };
            let closed =
                pairs().filter(|&(a, b)| has_arc(a, b) || has_arc(b, a)).count() as u64 / 2;
            let clustering = pairs().filter(|&(a, b)| has_arc(a, b)).count() as f64
                / pairs().count().max(1) as f64;
            assert_eq!((found.per_vertex[vertex], found.clustering[vertex]), (closed, clustering));
        }
    }
}

/// The labels with the most votes, ascending.
fn leaders(voters: &[usize], labels: &[u32]) -> Vec<u32> {
    let mut votes = BTreeMap::new();
    voters.iter().for_each(|&voter| *votes.entry(labels[voter]).or_insert(0) += 1);
    let most = votes.values().max().copied();
    votes.into_iter().filter(|vote| Some(vote.1) == most).map(|vote| vote.0).collect()
}

fn synchronous_labels(device: &Device) {
    for graph in graphs() {
        let voters = either_way(&graph);
        let round = |labels: Vec<u32>, _| {
            voters
                .iter()
                .zip(&labels)
                .map(|(voters, &own)| leaders(voters, &labels).first().map_or(own, |first| *first))
                .collect()
        };
        let propagation = LabelPropagation::default().synchronous(3);
        let found = propagation.run(device, &graph).unwrap();
        propagation.verify(&graph, &found).unwrap();
        assert_eq!(found.labels, (0..3).fold(vertices(&graph).collect(), round));
    }
}

fn settled_labels(device: &Device) {
    for graph in graphs() {
        let [found, on_cpu] = [device, &Device::cpu()]
            .map(|device| LabelPropagation::default().run(device, &graph).unwrap());
        LabelPropagation::default().verify(&graph, &found).unwrap();
        assert!(
            found.stop.is_converged() && found.iterations < 30 && found.labels == on_cpu.labels
        );
        for (voters, own) in either_way(&graph).iter().zip(&found.labels) {
            assert!(voters.is_empty() || leaders(voters, &found.labels).contains(own));
        }
    }
}

fn reach(device: &Device) {
    for graph in graphs().filter(|graph| graph.vertex_count() > 0) {
        // More than one pass, and one source twice.
        let sources = [vec![0, 0], scattered(33, graph.vertex_count() as u32, 5)].concat();
        for hops in [0, 2, u32::MAX] {
            let reach = Reach::from_sources(sources.clone()).max_depth(hops);
            reach.verify(&graph, &reach.run(device, &graph).unwrap()).unwrap();
        }
    }
}

fn known_answers(device: &Device) {
    let undirected = |edges: &[(u32, u32)]| Graph::builder().undirected(true).edges(edges).unwrap();
    let repeats = undirected(&[(0, 1), (1, 0), (1, 2), (2, 0), (2, 2), (0, 1), (2, 3), (3, 0)]);
    let found = Triangles::default().run(device, &repeats).unwrap();
    assert_eq!((found.total, found.per_vertex), (2, vec![2, 1, 2, 1]));
    for swapping in [&[(0, 1)][..], &[(0, 1), (0, 2), (0, 3)]] {
        assert_eq!(
            LabelPropagation::default().run(device, &undirected(swapping)).unwrap().count,
            1
        );
    }
    let bridged = undirected(&[(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)]);
    approx::assert_abs_diff_eq!(modularity(&bridged, &[9, 9, 9, 4, 4, 4]).unwrap(), 5.0 / 14.0);
}

#[test]
fn triangles_are_counted_past_32_bits() {
    let clique: Vec<_> = (0..3000).flat_map(|a| (0..a).map(move |b| (b, a))).collect();
    let graph = Graph::builder().undirected(true).edges(&clique).unwrap();
    assert_eq!(Triangles::default().run(&Device::cpu(), &graph).unwrap().total, 4_495_501_000);
}

#[test]
fn verifiers_refuse_another_graphs_answer() {
    let [ours, theirs] = [[(0, 1), (1, 2), (2, 0), (3, 3)], [(0, 0), (1, 3), (2, 3), (3, 3)]]
        .map(|edges| Graph::from_edges(&edges).unwrap());
    let (cpu, reach) = (&Device::cpu(), Reach::from_sources([0]));
    assert_fails(
        Components::default().verify(&ours, &Components::default().run(cpu, &theirs).unwrap()),
        "wrong result",
    );
    assert_fails(
        Triangles::default().verify(&ours, &Triangles::default().run(cpu, &theirs).unwrap()),
        "wrong result",
    );
    assert_fails(reach.verify(&ours, &reach.run(cpu, &theirs).unwrap()), "wrong result");
    for propagation in [LabelPropagation::default(), LabelPropagation::default().synchronous(2)] {
        assert_fails(
            propagation.verify(&ours, &propagation.run(cpu, &theirs).unwrap()),
            "wrong result",
        );
    }
}
