//! Closeness, harmonic centrality and degrees.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::{Arc, Mutex};

use approx::assert_relative_eq;
use graphalg::{Closeness, Degrees, Device, Error, Graph, generate};
use testkit::{assert_fails, scattered};

use crate::{irregular, vertices, weighted};

testkit::on_every_device!(
    random_graphs_match_all_distances,
    distances_lead_to_a_vertex,
    a_path_is_deeper_than_a_launch,
    progress_rises_and_can_cancel,
    degrees_match_the_edges,
    degrees_take_any_finite_weight
);

/// Sparse enough to fall apart. Some weights are 0.
fn sparse(count: usize, undirected: bool, seed: u64) -> Graph {
    let ends = scattered(2 * count, count.max(1) as u32, seed);
    let edges: Vec<_> = ends.chunks(2).map(|pair| (pair[0], pair[1])).collect();
    let weights: Vec<_> =
        scattered(count, 9, seed).into_iter().map(|w| 0.1 * f64::from(w)).collect();
    Graph::builder()
        .vertices(count)
        .undirected(undirected)
        .weighted_edges(&edges, &weights)
        .unwrap()
}

/// By Floyd-Warshall.
fn oracle(graph: &Graph, weighted: bool) -> Vec<[f64; 2]> {
    let count = graph.vertex_count();
    let mut leading_to = vec![vec![f64::INFINITY; count]; count];
    for from in vertices(graph) {
        for (to, weight) in graph.edges_from(from) {
            leading_to[to as usize][from as usize] = if weighted { weight } else { 1.0 };
        }
        leading_to[from as usize][from as usize] = 0.0;
    }
    for pivot in 0..count {
        let to_pivot = leading_to[pivot].clone();
        for row in &mut leading_to {
            let onward = row[pivot];
            row.iter_mut()
                .zip(&to_pivot)
                .for_each(|(best, first)| *best = best.min(first + onward));
        }
    }
    let scores = |row: Vec<f64>| {
        let finite = || row.iter().filter(|distance| distance.is_finite());
        let (others, total) = ((finite().count() - 1) as f64, finite().sum::<f64>());
        let closeness =
            if total > 0.0 { others * others / total / (count - 1) as f64 } else { 0.0 };
        [
            closeness,
            finite().filter(|&&distance| distance > 0.0).map(|distance| 1.0 / distance).sum(),
        ]
    };
    leading_to.into_iter().map(scores).collect()
}

fn random_graphs_match_all_distances(device: &Device) {
    let sparse = [(0, false), (1, true), (33, true), (150, false), (140, true)]
        .map(|(count, undirected)| sparse(count, undirected, count as u64));
    for graph in sparse.into_iter().chain([irregular(290, false), irregular(130, true)]) {
        for weighted in [false, true] {
            let closeness = Closeness::default().weighted(weighted);
            let found = closeness.run(device, &graph).unwrap();
            assert_eq!(found.harmonic.len(), graph.vertex_count());
            for (vertex, [closeness, harmonic]) in oracle(&graph, weighted).into_iter().enumerate()
            {
                assert_relative_eq!(found.closeness[vertex], closeness, max_relative = 1e-13);
                assert_relative_eq!(found.harmonic[vertex], harmonic, max_relative = 1e-13);
            }
        }
    }
}

fn distances_lead_to_a_vertex(device: &Device) {
    let graph = Graph::from_edges(&[(0, 1), (1, 2), (3, 4)]).unwrap();
    let found = Closeness::default().run(device, &graph).unwrap();
    assert_eq!(found.closeness, [0.0, 0.25, 1.0 / 3.0, 0.0, 0.25]);
    assert_eq!(found.harmonic, [0.0, 1.0, 1.5, 0.0, 1.0]);
}

fn a_path_is_deeper_than_a_launch(device: &Device) {
    let graph = Graph::from_edges(&generate::grid(1, 100).unwrap()).unwrap();
    let found = Closeness::default().run(device, &graph).unwrap();
    let harmonic_number: f64 = (1..100).map(|distance| 1.0 / f64::from(distance)).sum();
    assert_relative_eq!(found.harmonic[99], harmonic_number, max_relative = 1e-14);
    assert_relative_eq!(found.closeness[99], 2.0 / 100.0, max_relative = 1e-14);
}

fn progress_rises_and_can_cancel(device: &Device) {
    let graph = irregular(70, false);
    for weighted in [false, true] {
        let reports = Arc::new(Mutex::new(Vec::new()));
        let (closeness, log) = (Closeness::default().weighted(weighted), reports.clone());
        let logging = closeness.clone().on_progress(move |progress| {
            log.lock().unwrap().push(progress);
            Continue(())
        });
        logging.run(device, &graph).unwrap();
        let reports = reports.lock().unwrap();
        assert!(reports.is_sorted_by_key(|report| report.step));
        assert!(reports.last().is_some_and(|last| Some(last.step) == last.total));
        assert_eq!(closeness.on_progress(|_| Break(())).run(device, &graph), Err(Error::Cancelled));
    }
    assert_eq!(
        Degrees::default().on_progress(|_| Break(())).run(device, &graph),
        Err(Error::Cancelled)
    );
}

#[test]
fn any_number_of_threads_gives_the_same_verified_result() {
    let grid = Graph::builder().undirected(true).edges(&generate::grid(12, 50).unwrap()).unwrap();
    for (graph, weighted) in
        [(grid, false), (irregular(700, false), false), (sparse(300, true, 1), true)]
    {
        let closeness = Closeness::default().weighted(weighted);
        let [mut one, several] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| closeness.run(&Device::cpu(), &graph).unwrap())
        });
        assert_eq!(one, several);
        closeness.verify(&graph, &one).unwrap();
        one.harmonic[7] += 1e-6;
        assert_fails(closeness.verify(&graph, &one), "vertex 7");
    }
}

/// One-way streets make a vertex gain sources, pause, and gain again.
#[test]
fn a_mesh_may_have_gaps_between_its_fronts() {
    let grid = generate::grid(30, 40).unwrap();
    let turned = |(&(from, to), turns)| if turns == 0 { (to, from) } else { (from, to) };
    let edges: Vec<_> = grid.iter().zip(scattered(grid.len(), 2, 1)).map(turned).collect();
    let (graph, closeness) = (Graph::from_edges(&edges).unwrap(), Closeness::default());
    closeness.verify(&graph, &closeness.run(&Device::cpu(), &graph).unwrap()).unwrap();
}

/// Clearing every vertex after each search would take quadratic time.
#[test]
fn a_search_costs_only_what_it_reaches() {
    let pairs: Vec<_> = (0..100_000).map(|pair| (2 * pair, 2 * pair + 1, 4.0)).collect();
    for (is_weighted, expected) in [(false, 1.0), (true, 0.25)] {
        let found =
            Closeness::default().weighted(is_weighted).run(&Device::cpu(), &weighted(&pairs));
        assert!(found.unwrap().harmonic.chunks(2).all(|pair| pair == [0.0, expected]));
    }
}

#[test]
fn unusable_lengths_are_errors() {
    let run =
        |edges: &[_]| Closeness::default().weighted(true).run(&Device::cpu(), &weighted(edges));
    assert_fails(run(&[(0, 1, 1.0), (1, 2, -1.0)]), "from 1 to 2 has weight -1");
    assert_fails(run(&[(0, 1, 1e308), (1, 2, 1e308)]), "more than f64 can hold");
    assert_fails(run(&[(0, 1, 1e-320)]), "more than f64 can hold");
    assert_eq!(run(&[(0, 1, 1e300), (1, 0, -0.0)]).unwrap().harmonic, [0.0, 1e300f64.recip()]);
}

fn degrees_match_the_edges(device: &Device) {
    for (count, undirected) in [(0, false), (1, true), (33, false), (300, false), (300, true)] {
        let graph = irregular(count, undirected);
        for weighted in [false, true] {
            let (mut incoming, mut outgoing) = (vec![0.0; count], vec![0.0; count]);
            for from in vertices(&graph) {
                for (to, weight) in graph.edges_from(from) {
                    let times = if undirected && from == to { 2.0 } else { 1.0 };
                    let term = times * if weighted { weight } else { 1.0 };
                    outgoing[from as usize] += term;
                    incoming[to as usize] += term;
                }
            }
            let degrees = Degrees::default().weighted(weighted);
            let mut found = degrees.run(device, &graph).unwrap();
            assert_eq!((&found.incoming, &found.outgoing), (&incoming, &outgoing));
            degrees.verify(&graph, &found).unwrap();
            if let Some(first) = found.incoming.first_mut() {
                *first += 0.5;
                assert_fails(degrees.verify(&graph, &found), "incoming edges of vertex 0");
            }
        }
    }
}

fn degrees_take_any_finite_weight(device: &Device) {
    let run = |edges: &[_]| Degrees::default().weighted(true).run(device, &weighted(edges));
    let found = run(&[(0, 1, -2.0), (0, 2, 0.5), (2, 2, 1e308)]).unwrap();
    assert_eq!((found.incoming, found.outgoing), (vec![0.0, -2.0, 1e308], vec![-1.5, 0.0, 1e308]));
    assert_fails(run(&[(0, 2, 1e308), (1, 2, 1e308)]), "more than f64 can hold");
}

#[test]
fn degrees_summed_in_parts_repeat_on_any_number_of_threads() {
    let edges = generate::kronecker(12, 24, 1).unwrap();
    let weights: Vec<_> =
        generate::weights(edges.len(), 1).unwrap().iter().map(|w| w / 7.0).collect();
    let graph = Graph::builder().weighted_edges(&edges, &weights).unwrap();
    for degrees in [Degrees::default(), Degrees::default().weighted(true)] {
        let [one, several] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| degrees.run(&Device::cpu(), &graph).unwrap())
        });
        assert_eq!(one, several);
        degrees.verify(&graph, &one).unwrap();
    }
}
