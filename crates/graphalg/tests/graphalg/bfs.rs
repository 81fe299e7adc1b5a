use std::collections::VecDeque;
use std::ops::ControlFlow;

use graphalg::{Bfs, BfsTree, Device, Error, Graph, NONE, generate};
use testkit::{SIZES, assert_fails};

use crate::irregular;

testkit::on_every_device!(every_size, every_direction, long_path, wide_hubs, cancelling);

#[track_caller]
fn check(device: &Device, graph: &Graph, sources: &[u32], max_depth: u32) {
    let (mut levels, mut queue) = (
        vec![NONE; graph.vertex_count()],
        VecDeque::from_iter(sources.iter().map(|&source| (source, 0))),
    );
    while let Some((vertex, level)) = queue.pop_front() {
        if levels[vertex as usize] == NONE && level <= max_depth {
            levels[vertex as usize] = level;
            queue.extend(graph.neighbours(vertex).iter().map(|&next| (next, level + 1)));
        }
    }
    let bfs = Bfs::from_sources(sources.iter().copied()).max_depth(max_depth);
    let tree = bfs.run(device, graph).unwrap();
    assert!(tree.levels == levels);
    bfs.verify(graph, &tree).unwrap();
}

fn every_size(device: &Device) {
    for count in &SIZES[1..] {
        let (graph, last) = (irregular(*count, count % 2 == 0), *count as u32 - 1);
        check(device, &graph, &[last / 2], NONE);
        check(device, &graph, &[0, last, 0], 1);
        check(device, &graph, &[5.min(last)], NONE);
        check(device, &graph, &[0], 0);
    }
}

/// Pushes, pulls for several levels, and pushes again along a tail.
fn every_direction(device: &Device) {
    let mut edges = generate::kronecker(13, 12, 3).unwrap();
    let start = edges[0].0;
    edges.extend([(start, 8192)].into_iter().chain((8192..8220).map(|v| (v, v + 1))));
    // The tail leads back into vertices that only a pull has marked.
    edges.extend((0..8192).step_by(64).map(|v| (8220, v)));
    for undirected in [false, true] {
        let graph = Graph::builder().undirected(undirected).edges(&edges).unwrap();
        check(device, &graph, &[start], NONE);
        check(device, &graph, &[start], 2);
    }
    let grid = Graph::builder().undirected(true).edges(&generate::grid(210, 220).unwrap()).unwrap();
    check(device, &grid, &(0..2500).map(|i| i * 17).collect::<Vec<_>>(), NONE);
}

/// Longer than one block goes without handing back.
fn long_path(device: &Device) {
    check(device, &Graph::from_edges(&generate::grid(1, 2100).unwrap()).unwrap(), &[0], NONE);
}

/// A hub's arcs are split among warps, and its only visited neighbour may be anywhere in its row.
fn wide_hubs(device: &Device) {
    let ballast = (0..200_000).map(|i| (20_000 + i / 500, 20_000 + i % 500));
    let star: Vec<_> =
        (1..10_000).flat_map(|leaf| [(0, leaf), (leaf, leaf + 10_000)]).chain(ballast).collect();
    check(device, &Graph::from_edges(&star).unwrap(), &[0], NONE);

    let sources_of = |hub: u32| (9100..9100 + hub / 2).chain(9500..9501 + hub % 2 * 40);
    let late_parents = (0..200).flat_map(|hub| sources_of(hub).map(move |from| (from, hub)));
    let edges: Vec<_> = (200..9000).map(|leaf| (9500, leaf)).chain(late_parents).collect();
    check(device, &Graph::from_edges(&edges).unwrap(), &[9500], NONE);
}

fn cancelling(device: &Device) {
    let bfs = Bfs::from_source(0).on_progress(|_| ControlFlow::Break(()));
    assert_eq!(bfs.run(device, &irregular(33, true)).unwrap_err(), Error::Cancelled);
}

#[test]
fn bad_sources_are_refused() {
    let graph = irregular(3, true);
    assert_fails(Bfs::from_source(3).run(&Device::cpu(), &graph), "no vertex 3");
    assert_fails(Bfs::from_sources([]).run(&Device::cpu(), &graph), "at least one source");
}

#[test]
fn the_verifier_finds_wrong_trees() {
    let (graph, bfs) = (
        Graph::from_edges(&[(0, 1), (0, 2), (1, 2), (2, 3), (4, 0)]).unwrap(),
        Bfs::from_source(0),
    );
    let damage: [fn(&mut BfsTree); 6] = [
        |tree| tree.parents[3] = 1,
        |tree| tree.parents[3] = 99,
        |tree| tree.parents[0] = 4,
        |tree| (tree.levels[3], tree.parents[3]) = (NONE, NONE),
        |tree| (tree.levels[2], tree.parents[2], tree.levels[3]) = (2, 1, 3),
        |tree| (tree.levels[4], tree.parents[4]) = (1, 0),
    ];
    for damage in damage {
        let mut tree = bfs.run(&Device::cpu(), &graph).unwrap();
        damage(&mut tree);
        assert_fails(bfs.verify(&graph, &tree), "wrong result");
    }
}

#[test]
fn a_second_search_uploads_only_its_source_and_many_levels_need_one_look() {
    let (device, graph) =
        (Device::simulated(90), Graph::from_edges(&generate::grid(40, 40).unwrap()).unwrap());
    let [first, second] = [(); 2].map(|()| {
        Bfs::from_source(0).run(&device, &graph).map(|_| device.gpu().unwrap().activity()).unwrap()
    });
    assert_eq!(
        (&second.kernels, second.bytes_uploaded),
        (&first.kernels, first.bytes_uploaded + 4)
    );
    // The state, the levels and the parents.
    assert_eq!(first.synchronisations, 3);
}

#[test]
fn searches_in_parallel_share_a_directed_graph() {
    use rayon::prelude::*;

    let edges = generate::kronecker(13, 16, 1).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap();
    for _ in 0..10 {
        let graph = Graph::from_edges(&edges).unwrap();
        pool.install(|| {
            edges[..16].par_iter().for_each(|edge| check(&Device::cpu(), &graph, &[edge.0], NONE))
        });
    }
}
