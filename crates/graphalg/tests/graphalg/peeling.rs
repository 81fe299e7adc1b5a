//! Cores, strong components and topological order, against their definitions.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::mpsc;

use graphalg::{
    Components, Cores, Device, Error, Graph, Progress, StrongComponents, TopologicalOrder, generate,
};
use rayon::ThreadPoolBuilder;
use testkit::{assert_fails, scattered};

use crate::{irregular, vertices};

testkit::on_every_device!(
    cores_match_their_definition,
    loops_and_mutual_arcs_add_nothing_to_a_core,
    strong_components_match_mutual_reach,
    generations_are_longest_paths,
    a_cycle_is_listed,
    progress_rises_and_can_cancel
);

type Edges = Vec<(u32, u32)>;

fn random_edges(vertices: u32, edges: usize, seed: u64) -> Edges {
    scattered(2 * edges, vertices, seed).chunks(2).map(|ends| (ends[0], ends[1])).collect()
}

fn directed(vertices: usize, edges: &[(u32, u32)]) -> Graph {
    Graph::builder().vertices(vertices).edges(edges).unwrap()
}

/// The smallest graphs, and then random ones from scattered trees to one dense component.
fn small_graphs() -> Vec<Graph> {
    let smallest = [directed(0, &[]), directed(1, &[]), directed(1, &[(0, 0)])];
    let random = [(33, 20), (64, 90), (150, 210), (90, 200), (40, 700)].map(|(count, edges)| {
        directed(count + 2, &random_edges(count as u32, edges, edges as u64))
    });
    [&smallest[..], &random, &[irregular(130, false), irregular(70, true)]].concat()
}

fn arcs(graph: &Graph) -> Edges {
    let from_vertex = |from| graph.neighbours(from).iter().map(move |&to| (from, to));
    vertices(graph).flat_map(from_vertex).collect()
}

/// Each edge leads to its higher end in a shuffled order of the vertices.
fn without_cycles(graph: &Graph) -> Graph {
    let rank = |vertex: u32| vertex.wrapping_mul(0x9E37_79B9);
    let rising = |(a, b)| if rank(a) < rank(b) { (a, b) } else { (b, a) };
    let edges: Edges = arcs(graph).into_iter().filter(|(a, b)| a != b).map(rising).collect();
    directed(graph.vertex_count(), &edges)
}

fn cores_by_definition(graph: &Graph) -> Vec<u32> {
    let both_ways = arcs(graph).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    let mut arcs: BTreeSet<_> = both_ways.filter(|(a, b)| a != b).collect();
    let (mut cores, mut k) = (vec![0; graph.vertex_count()], 1);
    while !arcs.is_empty() {
        let degree = |vertex| arcs.range((vertex, 0)..(vertex + 1, 0)).count();
        let stays: Vec<bool> = vertices(graph).map(|vertex| degree(vertex) >= k).collect();
        let before = arcs.len();
        arcs.retain(|&(a, b)| stays[a as usize] && stays[b as usize]);
        if arcs.len() == before {
            arcs.iter().for_each(|&(vertex, _)| cores[vertex as usize] = k as u32);
            k += 1;
        }
    }
    cores
}

fn cores_match_their_definition(device: &Device) {
    for graph in small_graphs() {
        let found = Cores::default().run(device, &graph).unwrap();
        assert_eq!(found.cores, cores_by_definition(&graph));
        Cores::default().verify(&graph, &found).unwrap();
    }
}

fn loops_and_mutual_arcs_add_nothing_to_a_core(device: &Device) {
    let edges = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 2), (3, 3), (4, 4)];
    for undirected in [true, false] {
        let graph = Graph::builder().undirected(undirected).edges(&edges).unwrap();
        assert_eq!(Cores::default().run(device, &graph).unwrap().cores, [2, 2, 2, 1, 0]);
    }
}

fn labels_by_definition(graph: &Graph) -> Vec<u32> {
    let reached_from = |source| {
        let (mut reached, mut waiting) = (vec![false; graph.vertex_count()], vec![source]);
        while let Some(vertex) = waiting.pop() {
            if !std::mem::replace(&mut reached[vertex as usize], true) {
                waiting.extend(graph.neighbours(vertex));
            }
        }
        reached
    };
    let reaches: Vec<Vec<bool>> = vertices(graph).map(reached_from).collect();
    let label = |a: usize| (0..=a).find(|&b| reaches[a][b] && reaches[b][a]).unwrap() as u32;
    (0..graph.vertex_count()).map(label).collect()
}

fn chain_of_cycles(cycles: u32) -> Graph {
    let links = |first| [(first, first + 1), (first + 1, first), (first + 1, first + 2)];
    directed(
        2 * cycles as usize + 1,
        &(0..2 * cycles).step_by(2).flat_map(links).collect::<Edges>(),
    )
}

/// A hub's only way back from most of its component is long, leads to ever higher vertices, and has
/// cycles of its own. Other cycles hang off it.
fn long_way_back() -> Graph {
    let spokes = (1..40).flat_map(|petal| [(0, petal), (petal, 0)]);
    let way = (39..90).map(|from| (from, (from + 1) % 90));
    let others = [(55, 50), (60, 90), (90, 91), (91, 90), (92, 93), (93, 92), (93, 45)];
    directed(94, &spokes.chain(way).chain(others).collect::<Edges>())
}

fn strong_components_match_mutual_reach(device: &Device) {
    for graph in small_graphs().into_iter().chain([chain_of_cycles(30), long_way_back()]) {
        let found = StrongComponents::default().run(device, &graph).unwrap();
        assert_eq!(found.labels, labels_by_definition(&graph));
        assert_eq!(found.count, BTreeSet::from_iter(&found.labels).len());
        StrongComponents::default().verify(&graph, &found).unwrap();
    }
}

fn generations_are_longest_paths(device: &Device) {
    for graph in small_graphs().iter().map(without_cycles) {
        let (mut longest, arcs) = (vec![0; graph.vertex_count()], arcs(&graph));
        for &(from, to) in vertices(&graph).flat_map(|_| &arcs) {
            longest[to as usize] = u32::max(longest[to as usize], longest[from as usize] + 1);
        }
        let mut order: Vec<u32> = vertices(&graph).collect();
        order.sort_by_key(|&vertex| longest[vertex as usize]);
        let found = TopologicalOrder::default().run(device, &graph).unwrap();
        assert_eq!((&found.order, &found.generations), (&order, &longest));
        TopologicalOrder::default().verify(&graph, &found).unwrap();
    }
    assert_fails(TopologicalOrder::default().run(device, &irregular(9, true)), "undirected");
}

fn cycle_in(device: &Device, graph: &Graph) -> Vec<u32> {
    match TopologicalOrder::default().run(device, graph) {
        Err(Error::Cycle { vertices, .. }) => vertices,
        other => panic!("{other:?}"),
    }
}

fn a_cycle_is_listed(device: &Device) {
    assert_eq!(cycle_in(device, &directed(3, &[(0, 1), (1, 1), (1, 2)])), [1]);
    // Vertex 0 only comes after the cycle, which has a short cut.
    let edges = [(6, 5), (5, 2), (2, 4), (4, 1), (1, 3), (3, 5), (4, 5), (5, 0)];
    assert_eq!(cycle_in(device, &directed(7, &edges)), [2, 4, 5]);
    for seed in 0..4 {
        let graph = directed(80, &random_edges(80, 160, seed));
        let cycle = cycle_in(device, &graph);
        let mut steps = cycle.iter().zip(cycle.iter().cycle().skip(1));
        assert!(steps.all(|(&from, to)| graph.neighbours(from).contains(to)), "{cycle:?}");
        assert_eq!(BTreeSet::from_iter(&cycle).len(), cycle.len());
        assert_eq!(cycle, cycle_in(&Device::cpu(), &graph));
    }
}

fn progress_rises_and_can_cancel(device: &Device) {
    type Callback = Box<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>;
    let (cyclic, undirected) = (long_way_back(), irregular(20, true));
    let acyclic = without_cycles(&cyclic);
    let jobs: [&dyn Fn(Callback) -> Option<Error>; 4] = [
        &|tell| Cores::default().on_progress(tell).run(device, &cyclic).err(),
        &|tell| StrongComponents::default().on_progress(tell).run(device, &cyclic).err(),
        &|tell| StrongComponents::default().on_progress(tell).run(device, &undirected).err(),
        &|tell| TopologicalOrder::default().on_progress(tell).run(device, &acyclic).err(),
    ];
    for job in jobs {
        assert_eq!(job(Box::new(|_| Break(()))), Some(Error::Cancelled));
        let (sender, receiver) = mpsc::channel();
        let record = move |at| {
            sender.send(at).unwrap();
            Continue(())
        };
        assert_eq!(job(Box::new(record)), None);
        let reports: Vec<Progress> = receiver.try_iter().collect();
        let last = reports.last().unwrap();
        assert!(reports.is_sorted_by_key(|report| report.step), "{reports:?}");
        assert!(last.step > 0 && last.total.is_none_or(|total| total == last.step), "{reports:?}");
    }
}

fn deep_and_wide(device: &Device, depth: u32, width: u32) {
    let path: Edges = (1..depth).map(|to| (to - 1, to)).collect();
    let fan: Edges = (2..width).flat_map(|middle| [(0, middle), (middle, 1)]).collect();
    for (edges, count, core, last_generation) in [(&path, depth, 1, depth - 1), (&fan, width, 2, 2)]
    {
        let graph = &Graph::from_edges(edges).unwrap();
        assert!(StrongComponents::default().run(device, graph).unwrap().count == count as usize);
        assert!(Cores::default().run(device, graph).unwrap().cores == vec![core; count as usize]);
        let generations = TopologicalOrder::default().run(device, graph).unwrap().generations;
        assert_eq!(generations.into_iter().max(), Some(last_generation));
    }
    let ring = &Graph::from_edges(&[&path[..], &[(depth - 1, 0)]].concat()).unwrap();
    assert!(cycle_in(device, ring).into_iter().eq(0..depth));
    assert_eq!(StrongComponents::default().run(device, ring).unwrap().count, 1);
    let labels =
        StrongComponents::default().run(device, &chain_of_cycles(depth / 2)).unwrap().labels;
    assert!(labels.into_iter().eq((0..=depth).map(|vertex| vertex / 2 * 2)));
}

#[test]
fn the_cpu_takes_any_depth_and_width() {
    deep_and_wide(&Device::cpu(), 1_000_000, 100_000);
}

#[test]
fn a_gpu_takes_more_levels_than_one_launch_and_more_arcs_than_one_block() {
    deep_and_wide(&Device::simulated(90), 1100, 7000);
}

#[test]
fn threads_change_nothing() {
    let is_kept = |&(from, to): &(u32, u32)| (from ^ to ^ from >> 3).count_ones() % 2 == 0;
    let turned = |edge: (u32, u32)| if is_kept(&edge) { edge } else { (edge.1, edge.0) };
    let grid: Edges = generate::grid(150, 150).unwrap().into_iter().map(turned).collect();
    // Only the long rows of large graphs are shared among threads.
    let layered = |(from, to)| (from, from / 1000 * 1000 + 1000 + to % 1000);
    let dense: Edges = random_edges(3000, 900_000, 1).into_iter().map(layered).collect();
    let cpu = &Device::cpu();
    for edges in [generate::kronecker(15, 20, 1).unwrap(), grid, dense] {
        let graph = &Graph::from_edges(&edges).unwrap();
        let acyclic = if edges.len() == 900_000 { graph } else { &without_cycles(graph) };
        let (cores, strong, order) =
            (Cores::default(), StrongComponents::default(), TopologicalOrder::default());
        let run = || (cores.run(cpu, graph), strong.run(cpu, graph), order.run(cpu, acyclic));
        let [alone, together] = [1, 5]
            .map(|count| ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(run));
        assert!(alone == together);
        cores.verify(graph, &together.0.unwrap()).unwrap();
        strong.verify(graph, &together.1.unwrap()).unwrap();
        order.verify(acyclic, &together.2.unwrap()).unwrap();
    }
}

#[test]
fn wrong_answers_fail_verification() {
    let (cpu, graph) = (&Device::cpu(), &directed(5, &[(0, 1), (1, 2), (2, 0), (2, 3), (3, 4)]));
    let mut numbers = Cores::default().run(cpu, graph).unwrap();
    for (cores, complaint) in [([2, 2, 2, 2, 1], "not in the 2-core"), ([1; 5], "a deeper core")] {
        numbers.cores = cores.to_vec();
        assert_fails(Cores::default().verify(graph, &numbers), complaint);
    }

    let weak = Components::default().run(cpu, graph).unwrap();
    assert_fails(StrongComponents::default().verify(graph, &weak), "vertex 3 belongs with 3");

    let (job, graph) = (TopologicalOrder::default(), &directed(3, &[(0, 2), (1, 2)]));
    let mut found = job.run(cpu, graph).unwrap();
    for order in [[1, 0, 2], [0, 0, 2], [0, 1, 3]] {
        found.order = order.to_vec();
        assert_fails(job.verify(graph, &found), "the order");
    }
    found.generations[2] = 2;
    assert_fails(job.verify(graph, &found), "vertex 2 belongs in generation 1");
}
