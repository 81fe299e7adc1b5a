//! Betweenness, against its definition over all pairs.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::{Arc, Mutex};

use approx::assert_relative_eq;
use graphalg::{Betweenness, Brokerage, Device, Error, Graph, generate};
use testkit::{assert_fails, scattered};

use crate::{vertices, weighted};

testkit::on_every_device!(
    random_graphs_match_the_definition,
    small_cases_have_their_known_scores,
    progress_rises_and_can_cancel,
);

fn counting() -> Betweenness {
    Betweenness::default().normalized(false)
}

fn undirected(edges: &[(u32, u32)]) -> Graph {
    Graph::builder().undirected(true).edges(edges).unwrap()
}

fn on_cpu(job: &Betweenness, graph: &Graph) -> Brokerage {
    job.run(&Device::cpu(), graph).unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_relative_eq!(found, expected, epsilon = 1e-12, max_relative = 1e-12);
}

/// Two components, with loops, isolated vertices and whole weights that often tie.
fn random(count: u32, is_undirected: bool, seed: u64) -> Graph {
    let ends = scattered(5 * count as usize, count, seed);
    let edges = ends.as_chunks().0.iter().map(|&[from, to]| (from, to));
    let edges: Vec<_> = edges.filter(|&(from, to)| (from < 9) == (to < 9)).collect();
    let weights = scattered(edges.len(), 4, seed + 1).into_iter().map(|w| f64::from(w + 1));
    let builder = Graph::builder().vertices(count as usize + 2).undirected(is_undirected);
    builder.weighted_edges(&edges, &weights.collect::<Vec<_>>()).unwrap()
}

/// The length and the number of the shortest paths between all pairs, by Floyd and Warshall.
fn all_paths(graph: &Graph, is_weighted: bool) -> Vec<Vec<(f64, f64)>> {
    let n = graph.vertex_count();
    let mut paths = vec![vec![(f64::INFINITY, 0.0); n]; n];
    for from in vertices(graph) {
        for (to, weight) in graph.edges_from(from) {
            paths[from as usize][to as usize] = (if is_weighted { weight } else { 1.0 }, 1.0);
        }
    }
    for (via, from, to) in (0..n * n * n).map(|i| (i / n / n, i / n % n, i % n)) {
        let (first, second, known) = (paths[from][via], paths[via][to], &mut paths[from][to]);
        if first.0 + second.0 < known.0 {
            *known = (first.0 + second.0, 0.0);
        }
        if first.0 + second.0 == known.0 {
            known.1 += first.1 * second.1;
        }
    }
    (0..n).for_each(|vertex| paths[vertex][vertex] = (0.0, 1.0));
    paths
}

/// Normalised scores: the mean, over the pairs that could count, of the share of their paths.
fn by_definition(graph: &Graph, sources: &[u32], is_weighted: bool, endpoints: bool) -> Vec<f64> {
    let paths = all_paths(graph, is_weighted);
    let between = |from: u32, to: u32| paths[from as usize][to as usize];
    let pairs = || sources.iter().flat_map(|&s| vertices(graph).map(move |t| (s, t)));
    let mean_share = |from: u32, length: f64, to: u32, skipped: Option<u32>| {
        let counted = pairs().filter(|&(s, t)| s != t && Some(s) != skipped && Some(t) != skipped);
        let shares = counted.map(|(s, t)| {
            let (first, last, whole) = (between(s, from), between(to, t), between(s, t));
            let is_on = whole.1 > 0.0 && first.0 + length + last.0 == whole.0;
            if is_on { first.1 * last.1 / whole.1 } else { 0.0 }
        });
        let shares: Vec<f64> = shares.collect();
        shares.iter().sum::<f64>() / shares.len().max(1) as f64
    };
    let mut scores: Vec<_> =
        vertices(graph).map(|v| mean_share(v, 0.0, v, (!endpoints).then_some(v))).collect();
    for from in vertices(graph) {
        for (to, weight) in graph.edges_from(from).filter(|e| graph.is_directed() || from <= e.0) {
            let length = if is_weighted { weight } else { 1.0 };
            let back = if graph.is_directed() { 0.0 } else { mean_share(to, length, from, None) };
            scores.push(mean_share(from, length, to, None) + back);
        }
    }
    scores
}

fn random_graphs_match_the_definition(device: &Device) {
    for case in 0..if device.gpu().is_some() { 6 } else { 36 } {
        let (is_weighted, endpoints) = (case / 6 % 2 == 1, case % 4 < 2);
        let graph = random(38, case % 2 == 1, case);
        let sources: Vec<u32> = vertices(&graph).step_by([1, 7, 25][case as usize % 3]).collect();
        let job = Betweenness::default().weighted(is_weighted).endpoints(endpoints).edges(true);
        let job =
            if sources.len() < graph.vertex_count() { job.sources(sources.clone()) } else { job };
        let found = job.run(device, &graph).unwrap();
        job.verify(&graph, &found).unwrap();
        let all = found.scores.into_iter().chain(found.edges.iter().map(|edge| edge.2));
        let expected = by_definition(&graph, &sources, is_weighted, endpoints);
        assert_close(&all.collect::<Vec<_>>(), &expected);
    }
}

fn small_cases_have_their_known_scores(device: &Device) {
    let scores = |job: Betweenness, graph: &Graph| job.run(device, graph).unwrap().scores;
    let path = undirected(&[(0, 1), (1, 2), (2, 3)]);
    assert_eq!(scores(counting().endpoints(true), &path), [3.0, 5.0, 5.0, 3.0]);
    let sixths = [3.0, 5.0, 5.0, 3.0].map(|pairs| pairs / 6.0);
    assert_close(&scores(Betweenness::default().endpoints(true), &path), &sixths);
    assert_eq!(scores(counting().samples(9, 1), &path), [0.0, 2.0, 2.0, 0.0]);
    assert_eq!(scores(counting().sources([1, 1]), &path), [0.0, 0.0, 1.5, 0.0]);

    let star = undirected(&[(0, 1), (0, 2), (0, 3), (0, 4), (0, 5)]);
    for seed in 0..6 {
        let found = scores(Betweenness::default().samples(2, seed), &star);
        assert_eq!(found, [1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    }

    let rounded = Graph::builder().undirected(true);
    let rounded = rounded.weighted_edges(&[(0, 1), (1, 2), (0, 2)], &[0.1, 0.2, 0.3]).unwrap();
    assert_eq!(scores(counting().weighted(true), &rounded), [0.0, 0.5, 0.0]);

    for (edges, count) in [(&[][..], 0), (&[], 3), (&[(0, 0)], 1), (&[(0, 1)], 2)] {
        let graph = Graph::builder().vertices(count).edges(edges).unwrap();
        let job = Betweenness::default().edges(true);
        let found = job.run(device, &graph).unwrap();
        job.verify(&graph, &found).unwrap();
        assert_eq!((found.scores, found.edges.len()), (vec![0.0; count], edges.len()));
    }
}

fn progress_rises_and_can_cancel(device: &Device) {
    let (graph, steps) = (random(20, true, 1), Arc::new(Mutex::new(Vec::new())));
    let kept = Arc::clone(&steps);
    let listening = counting().on_progress(move |progress| {
        kept.lock().unwrap().push((progress.step, progress.total));
        Continue(())
    });
    listening.run(device, &graph).unwrap();
    let steps = steps.lock().unwrap();
    assert!(steps.is_sorted() && steps.last() == Some(&(22, Some(22))), "{steps:?}");
    assert_eq!(counting().on_progress(|_| Break(())).run(device, &graph), Err(Error::Cancelled));
}

/// The joints are the multiples of 3.
fn diamonds(count: u32) -> Vec<(u32, u32)> {
    let diamond = |v| [(v, v + 1), (v, v + 2), (v + 1, v + 3), (v + 2, v + 3)];
    (0..count).flat_map(|i| diamond(3 * i)).collect()
}

#[test]
fn path_counts_never_overflow() {
    for (count, middle) in [(70, 11_025.0), (1100, 2_722_500.0)] {
        let chain = Graph::from_edges(&diamonds(count)).unwrap();
        assert_eq!(on_cpu(&counting(), &chain).scores[3 * count as usize / 2], middle);
    }
    // These sources keep in step, so they stay a batch until its counts grow too large.
    let mut edges = diamonds(1100);
    edges.extend((3301..3317).map(|source| (source, 0)));
    let found = on_cpu(&counting().sources(3301..3317), &Graph::from_edges(&edges).unwrap());
    assert_eq!(found.scores[1650], 1650.0 * 3316.0);
}

/// Beside the diamonds runs a plain path that ends where they do: one path against 2¹¹⁰⁰.
#[test]
fn counts_in_one_level_may_be_further_apart_than_floats() {
    let mut edges = diamonds(1100);
    edges.extend((3301..5499).map(|v| (v, v + 1)).chain([(0, 3301), (5499, 3300)]));
    let graph = Graph::from_edges(&edges).unwrap();
    let lengths = Graph::builder().weighted_edges(&edges, &vec![0.1; edges.len()]).unwrap();
    let job = counting().sources([0]).weighted(true);
    let runs =
        [(Device::cpu(), &graph), (Device::cpu(), &lengths), (Device::simulated(90), &graph)];
    for (device, graph) in runs {
        let scores = job.run(&device, graph).unwrap().scores;
        let found = [1650, 3298, 3301, 5498, 5499].map(|vertex| scores[vertex] / 5499.0);
        assert_close(&found, &[1650.0, 0.5, 2198.0, 1.0, 0.0]);
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let skewed = generate::kronecker(11, 8, 1).unwrap();
    let weights = generate::weights(skewed.len(), 1).unwrap();
    let skewed = Graph::builder().undirected(true).weighted_edges(&skewed, &weights).unwrap();
    let grid = undirected(&generate::grid(40, 40).unwrap());
    for (graph, samples, is_weighted) in
        [(&skewed, 16, false), (&skewed, 90, false), (&skewed, 9, true), (&grid, 40, false)]
    {
        let job = counting().samples(samples, 3).weighted(is_weighted).edges(true);
        let [one, several] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| on_cpu(&job, graph))
        });
        assert!(one == several);
        job.verify(graph, &one).unwrap();
    }
}

#[test]
fn batches_that_suit_lanes_and_those_that_do_not_add_up() {
    let mut edges = generate::grid(2, 600).unwrap();
    edges.extend(generate::kronecker(11, 2, 1).unwrap().iter().map(|e| (e.0 + 1200, e.1 + 1200)));
    let (job, graph) = (counting().endpoints(true), undirected(&edges));
    job.verify(&graph, &on_cpu(&job, &graph)).unwrap();
}

/// A grid without a few of its edges, with some diagonals and a loop. Some streets are one-way.
fn streets(is_undirected: bool) -> Graph {
    let mut edges = generate::grid(23, 19).unwrap();
    edges.extend((0..400).step_by(7).map(|vertex| (vertex + 20, vertex)).chain([(5, 5)]));
    let kinds = scattered(edges.len(), 8, 1);
    let ways = edges.iter().zip(kinds).flat_map(|(&(from, to), kind)| {
        [(kind > 1).then_some((from, to)), (kind > 2 || kind == 1).then_some((to, from))]
    });
    Graph::builder().undirected(is_undirected).edges(&ways.flatten().collect::<Vec<_>>()).unwrap()
}

#[test]
fn sources_that_lie_close_together_share_their_visits() {
    let jobs = [counting().edges(true), counting().endpoints(true), counting().samples(150, 1)];
    for graph in [streets(true), streets(false)] {
        for job in &jobs {
            let [one, several] = [1, 3].map(|threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| on_cpu(job, &graph))
            });
            assert!(one == several);
            job.verify(&graph, &one).unwrap();
        }
    }
}

#[test]
fn a_long_path_and_a_wide_star_take_linear_time() {
    const N: u32 = 300_000;
    let path = undirected(&(1..N).map(|v| (v - 1, v)).collect::<Vec<_>>());
    let star = undirected(&(1..N).map(|v| (0, v)).collect::<Vec<_>>());
    let job = Betweenness::default().sources(1..5);
    assert_close(&on_cpu(&job, &path).scores[N as usize / 2 - 1..][..1], &[150_000.0 / 299_998.0]);
    assert_eq!(on_cpu(&job, &star).scores[0], 1.0);

    // Every source's search meets the hub, but by one arc only.
    let inwards: Vec<_> = (2..N).map(|v| (v, 0)).chain([(0, 1)]).collect();
    let scores = on_cpu(&counting(), &Graph::from_edges(&inwards).unwrap()).scores;
    assert_eq!(scores[..2], [f64::from(N - 2), 0.0]);
}

#[test]
fn only_rounding_makes_a_tie() {
    let middle = |first, second, direct| {
        let graph = weighted(&[(0, 1, first), (1, 2, second), (0, 2, direct), (1, 1, 0.0)]);
        on_cpu(&counting().weighted(true), &graph).scores[1]
    };
    assert_eq!(middle(0.1e-200, 0.7e-200, 0.8e-200), 0.5);
    assert_eq!(middle(0.1, 0.2, 0.300_000_000_001), 1.0);
    assert_eq!(middle(4e15, 4e15, 8e15 - 1.0), 0.0);
}

#[test]
fn unusable_input_and_wrong_results_are_errors() {
    let run = |job: Betweenness, weight| {
        job.run(&Device::cpu(), &weighted(&[(0, 1, 1.0), (1, 2, weight)]))
    };
    assert_fails(run(counting().weighted(true), 0.0), "from 1 to 2 has weight 0");
    assert_fails(run(counting().weighted(true), -1.0), "needs weights above 0");
    assert_fails(run(counting().weighted(true), 1e308), "could overflow");
    assert_fails(run(counting().weighted(true), 1e-20), "too far apart");
    assert_fails(run(counting().samples(0, 1), 1.0), "at least 1");
    assert_fails(run(counting().sources([]), 1.0), "at least one");
    assert_fails(run(counting().sources([3]), 1.0), "no vertex 3");

    let (job, graph) = (counting().edges(true), random(20, false, 1));
    let right = on_cpu(&job, &graph);
    let faults: [fn(&mut Brokerage); 4] = [
        |found| found.scores[12] += 1e-4,
        |found| found.scores[0] = f64::NAN,
        |found| found.edges[3].2 += 1e-4,
        |found| found.edges.clear(),
    ];
    for fault in faults {
        let mut wrong = right.clone();
        fault(&mut wrong);
        assert_fails(job.verify(&graph, &wrong), "wrong result");
    }
}
