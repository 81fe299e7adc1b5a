//! The named kernels' wrappers. On the simulator, an output left unwritten is an error.

use std::collections::BTreeMap;

use approx::assert_relative_eq;
use graphalg::{Device, Graph, NONE};
use testkit::{SIZES, assert_fails, scattered};

use crate::{irregular, vertices, weighted};

testkit::on_every_device!(
    bfs_level,
    dijkstra_relax,
    pagerank_step,
    fw_inner,
    triangle_count,
    csr_spmv_bool,
    community_label
);

fn graphs() -> impl Iterator<Item = (usize, Graph)> {
    SIZES.into_iter().map(|count| (count, irregular(count, count % 3 == 0)))
}

fn floats(len: usize, bound: u32, lowest: f32) -> Vec<f32> {
    scattered(len, bound, 5).into_iter().map(|value| value as f32 + lowest).collect()
}

fn bfs_level(device: &Device) {
    for (count, graph) in graphs() {
        let frontier: Vec<u32> = (0..count)
            .map(|v| u32::from(v % 7 == 0 || (v + 1 == count && count % 2 == 0)))
            .collect();
        let mut level: Vec<u32> = (0..count).map(|v| if v % 4 == 0 { 2 } else { NONE }).collect();
        let (mut expected, mut next) = (level.clone(), vec![0; count]);
        for &target in vertices(&graph)
            .filter(|&v| frontier[v as usize] == 1)
            .flat_map(|v| graph.neighbours(v))
        {
            if level[target as usize] == NONE {
                (expected[target as usize], next[target as usize]) = (5, 1);
            }
        }
        assert_eq!(graphalg::bfs_level(device, &graph, &mut level, &frontier, 4).unwrap(), next);
        assert_eq!(level, expected);
    }
}

fn dijkstra_relax(device: &Device) {
    for (count, graph) in graphs() {
        let Some(hub) = vertices(&graph).last() else {
            assert_fails(graphalg::dijkstra_relax(device, &graph, &mut [], 0), "no vertex 0");
            continue;
        };
        let mut dist = floats(count, 40, -20.0);
        (dist[0], dist[count - 1]) = (f32::INFINITY, -9.0);
        let (mut expected, mut lowered) = (dist.clone(), vec![0; count]);
        for (target, weight) in graph
            .edges_from(hub)
            .filter(|&(target, weight)| weight as f32 - 9.0 < dist[target as usize])
        {
            (expected[target as usize], lowered[target as usize]) = (weight as f32 - 9.0, 1);
        }
        assert_eq!(graphalg::dijkstra_relax(device, &graph, &mut dist, hub).unwrap(), lowered);
        assert_eq!(dist, expected);
    }
}

fn pagerank_step(device: &Device) {
    for (count, graph) in graphs() {
        let (rank, mut expected) = (floats(count, 9, 0.5), vec![0.25 / count as f64; count]);
        for from in vertices(&graph) {
            let share = 0.75 * f64::from(rank[from as usize]) / graph.neighbours(from).len() as f64;
            graph.neighbours(from).iter().for_each(|&to| expected[to as usize] += share);
        }
        let expected: Vec<f32> = expected.into_iter().map(|rank| rank as f32).collect();
        assert_relative_eq!(
            graphalg::pagerank_step(device, &graph, &rank, 0.75).unwrap()[..],
            expected[..],
            max_relative = 1e-5
        );
    }
}

fn fw_inner(device: &Device) {
    for n in SIZES.map(|n| n.min(2001)) {
        let (mut dist, k) = (floats(n * n, 50, -5.0), n * 2 / 3);
        dist.iter_mut().step_by(11).for_each(|distance| *distance = f32::INFINITY);
        dist.iter_mut().step_by(n + 1).for_each(|distance| *distance = 0.0);
        let expected: Vec<f32> = (0..n * n)
            .map(|cell| dist[cell].min(dist[cell / n * n + k] + dist[k * n + cell % n]))
            .collect();
        graphalg::fw_inner(device, &mut dist, n, k as u32).unwrap();
        assert!(dist == expected);
    }
}

fn triangle_count(device: &Device) {
    for (_, graph) in graphs() {
        let joined = |a: u32, b: u32| {
            [(a, b), (b, a)]
                .iter()
                .any(|(from, to)| graph.neighbours(*from).binary_search(to).is_ok())
        };
        let expected = vertices(&graph).map(|u| {
            let higher: Vec<u32> = vertices(&graph).filter(|&v| v > u && joined(u, v)).collect();
            higher
                .iter()
                .map(|&v| higher.iter().filter(|&&w| w > v && joined(v, w)).count() as u32)
                .sum()
        });
        assert_eq!(
            graphalg::triangle_count(device, &graph).unwrap(),
            expected.collect::<Vec<u32>>()
        );
    }
    let repeats =
        Graph::from_edges(&[(0, 1), (1, 0), (1, 2), (2, 0), (2, 2), (0, 1), (2, 3), (3, 0)])
            .unwrap();
    assert_eq!(graphalg::triangle_count(device, &repeats).unwrap(), [2, 0, 0, 0]);
}

fn csr_spmv_bool(device: &Device) {
    for (count, graph) in graphs() {
        // Rare bits, so that a long row's result still depends on single entries.
        let x: Vec<u32> = (0..count)
            .map(|v| if v % 97 == 0 || v + 1 == count { 1 << (v % 32) } else { 0 })
            .collect();
        let expected = vertices(&graph)
            .map(|v| graph.neighbours(v).iter().fold(0, |bits, &next| bits | x[next as usize]));
        assert_eq!(
            graphalg::csr_spmv_bool(device, &graph, &x).unwrap(),
            expected.collect::<Vec<_>>()
        );
    }
}

fn community_label(device: &Device) {
    // Few labels, more than a table holds, and the two extreme ones.
    for ((count, graph), kinds) in graphs().flat_map(|graph| [(graph.clone(), 4), (graph, 1500)]) {
        let labels: Vec<u32> =
            scattered(count, kinds, 3).into_iter().map(|label| label.wrapping_sub(1)).collect();
        let expected = vertices(&graph).map(|v| {
            let mut votes = BTreeMap::new();
            graph
                .neighbours(v)
                .iter()
                .for_each(|&next| *votes.entry(labels[next as usize]).or_insert(0) += 1);
            votes
                .into_iter()
                .rev()
                .max_by_key(|vote| vote.1)
                .map_or(labels[v as usize], |vote| vote.0)
        });
        assert_eq!(
            graphalg::community_label(device, &graph, &labels).unwrap(),
            expected.collect::<Vec<_>>()
        );
    }
}

#[test]
fn bad_arguments_are_refused() {
    let (device, graph) = (&Device::simulated(90), &weighted(&[(0, 1, 1.0), (1, 1, -1.0)]));
    assert_fails(
        graphalg::bfs_level(device, graph, &mut [0], &[0, 0], 0),
        "`level` has 1 values for 2 vertices",
    );
    assert_fails(graphalg::bfs_level(device, graph, &mut [0, 0], &[0, 0], NONE), "no level after");
    assert_fails(
        graphalg::dijkstra_relax(device, graph, &mut [0.0, f32::NAN], 0),
        "NaN at position 1",
    );
    assert_fails(graphalg::dijkstra_relax(device, graph, &mut [0.0, 0.0], 1), "negative length");
    assert_fails(graphalg::pagerank_step(device, graph, &[0.5, 0.5], 1.5), "damping");
    assert_fails(graphalg::pagerank_step(device, graph, &[f32::MAX; 2], 0.5), "more than f32");
    let steep = &weighted(&[(0, 1, -1e300)]);
    assert_fails(graphalg::dijkstra_relax(device, steep, &mut [0.0; 2], 0), "overflows f32");
    assert_fails(graphalg::fw_inner(device, &mut [0.0; 3], 2, 0), "not 2 squared");
    assert_fails(graphalg::fw_inner(device, &mut [0.0; 4], 2, 2), "there is no vertex 2");
    assert_fails(graphalg::fw_inner(device, &mut [-1.0; 4], 2, 1), "negative length");
    assert_fails(graphalg::csr_spmv_bool(device, graph, &[]), "`x` has 0 values");
    assert_fails(graphalg::community_label(device, graph, &[]), "`labels` has 0 values");
}
