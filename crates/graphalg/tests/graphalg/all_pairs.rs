use std::ops::ControlFlow;

use graphalg::{AllPairs, AllPairsMethod, Device, Error, Graph};
use testkit::{assert_fails, scattered};

use crate::{vertices, weighted};

testkit::on_every_device!(
    matches_the_oracle,
    known_distances,
    negative_cycles,
    paths,
    every_method,
    cancelling
);

const INF: f64 = f64::INFINITY;

/// Sparse, so that paths cross many tiles. Heights make edges negative, but never cycles.
pub fn hilly(count: usize) -> Graph {
    let (ends, heights) =
        (scattered(5 * count / 2 * 2, count.max(1) as u32, 1), scattered(count, 30, 2));
    let edges: Vec<(u32, u32)> = ends.chunks(2).map(|pair| (pair[0], pair[1])).collect();
    let climb = |&(from, to): &(u32, u32)| {
        f64::from(heights[to as usize] + (from + to) % 7) - f64::from(heights[from as usize])
    };
    Graph::builder()
        .vertices(count)
        .weighted_edges(&edges, &edges.iter().map(climb).collect::<Vec<_>>())
        .unwrap()
}

fn oracle(graph: &Graph) -> Vec<f64> {
    let n = graph.vertex_count();
    let mut d = vec![INF; n * n];
    for from in vertices(graph) {
        graph.edges_from(from).for_each(|(to, weight)| d[from as usize * n + to as usize] = weight);
        d[from as usize * (n + 1)] = 0.0;
    }
    for (k, cell) in (0..n).flat_map(|k| (0..n * n).map(move |cell| (k, cell))) {
        d[cell] = d[cell].min(d[cell / n * n + k] + d[k * n + cell % n]);
    }
    d
}

fn matches_the_oracle(device: &Device) {
    for count in [0, 1, 33, 128, 129, 270] {
        let (graph, all_pairs) = (hilly(count), AllPairs::default());
        let expected = oracle(&graph);
        assert!(all_pairs.run(device, &graph).unwrap().into_vec() == expected);
        assert!(
            all_pairs
                .run_in::<f32>(device, &graph)
                .unwrap()
                .into_vec()
                .into_iter()
                .map(f64::from)
                .eq(expected)
        );
    }
}

fn known_distances(device: &Device) {
    let row = |edges: &[(u32, u32, f64)], from| {
        AllPairs::default().run(device, &weighted(edges)).unwrap().row(from).unwrap().to_vec()
    };
    assert_eq!(row(&[(0, 3, 1.0), (1, 3, 1.0), (2, 3, 1.0)], 3), [INF, INF, INF, 0.0]);
    assert_eq!(row(&[(0, 1, 0.0), (1, 2, 1e-9), (0, 2, 4.0)], 0), [0.0, 0.0, 1e-9]);
    let parallel = [(0, 1, 3.0), (0, 1, 8.0), (1, 1, 6.0), (1, 2, 2.0)];
    assert_eq!([row(&parallel, 0), row(&parallel, 1)], [[0.0, 3.0, 5.0], [INF, 0.0, 2.0]]);
    assert_eq!(row(&[(0, 1, 2.0), (0, 2, 5.0), (2, 1, -4.0)], 0), [0.0, 1.0, 5.0]);
    assert_eq!(row(&[(0, 1, 16777216.0), (1, 2, 1.0)], 0)[2], 16777217.0);
    assert_eq!(row(&[(0, 1, 3e9), (1, 2, 3e9), (0, 2, 6000000001.0)], 0)[2], 6e9);
    assert_fails(
        AllPairs::default().run_in::<f32>(device, &weighted(&[(0, 1, 3e38), (1, 2, 3e38)])),
        "overflows f32",
    );
}

fn negative_cycles(device: &Device) {
    let culprit = |edges: &[(u32, u32, f64)]| match AllPairs::default()
        .run_in::<f32>(device, &weighted(edges))
    {
        Err(Error::NegativeCycle { vertex, .. }) => vertex,
        other => panic!("{other:?}"),
    };
    assert!([1, 2].contains(&culprit(&[(0, 1, 2.0), (0, 2, 5.0), (2, 1, -4.0), (1, 2, 3.0)])));
    assert_eq!(culprit(&[(0, 1, 1.0), (1, 1, -1.0)]), 1);
    // Vertex 0 can reach the cycle and come back, but is not on it.
    assert!([70, 140].contains(&culprit(&[
        (0, 70, 1.0),
        (70, 0, 1.0),
        (70, 140, -50.0),
        (140, 70, 1.0)
    ])));
    // Here the distances overflow to minus infinity.
    let clique: Vec<_> = (0..130 * 130).map(|i| (i / 130, i % 130, -1e6)).collect();
    assert!(culprit(&clique) < 130);
}

fn paths(device: &Device) {
    // Tenths round differently along different paths, and some cycles have length 0.
    let edges = scattered(400, 60, 3)
        .chunks(2)
        .map(|pair| (pair[0], pair[1], f64::from(pair[0] * pair[1] % 4) / 10.0))
        .collect::<Vec<_>>();
    for graph in [weighted(&edges), hilly(60)] {
        let distances = AllPairs::default().run(device, &graph).unwrap();
        for (from, to) in
            vertices(&graph).flat_map(|from| vertices(&graph).map(move |to| (from, to)))
        {
            let length = distances.path(&graph, from, to).unwrap().map_or(INF, |path| {
                assert_eq!((path[0], path[path.len() - 1]), (from, to));
                path.windows(2)
                    .map(|hop| graph.edges_from(hop[0]).find(|edge| edge.0 == hop[1]).unwrap().1)
                    .sum()
            });
            approx::assert_relative_eq!(
                length,
                distances.row(from).unwrap()[to as usize],
                epsilon = 1e-12
            );
        }
        assert_fails(distances.path(&graph, 0, 60), "no vertex 60");
        assert_fails(distances.path(&hilly(3), 0, 1), "the graph has 3");
    }
}

fn cancelling(device: &Device) {
    let cancelled =
        AllPairs::default().on_progress(|_| ControlFlow::Break(())).run(device, &hilly(3));
    assert_eq!(cancelled.unwrap_err(), Error::Cancelled);
}

fn every_method(device: &Device) {
    let graph = hilly(40);
    for method in [AllPairsMethod::Auto, AllPairsMethod::FloydWarshall, AllPairsMethod::Repeated] {
        let all_pairs = AllPairs::default().method(method);
        let distances = all_pairs.run(device, &graph).unwrap();
        all_pairs.verify(&graph, &distances).unwrap();
        assert_fails(all_pairs.verify(&crate::irregular(40, false), &distances), "other distances");
        assert!(distances.into_vec() == oracle(&graph));
        assert_fails(
            all_pairs.run(device, &weighted(&[(0, 1, 1.0), (1, 0, -2.0)])),
            "negative length",
        );
    }
}

#[test]
fn a_matrix_that_cannot_fit_is_refused() {
    let graph = Graph::builder().vertices(10_000_000).edges(&[]).unwrap();
    assert_fails(AllPairs::default().run(&Device::cpu(), &graph), "would need 800000.0 GB");
}
