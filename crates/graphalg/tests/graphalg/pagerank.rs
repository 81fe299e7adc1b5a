use std::ops::ControlFlow;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use graphalg::{Device, Error, Graph, PageRank, Stop, generate};
use testkit::{SIZES, assert_fails};

use crate::{irregular, vertices, weighted};

testkit::on_every_device!(
    fixed_iterations_match_the_oracle,
    more_blocks_than_threads,
    known_scores,
    the_tolerance_does_not_loosen_with_size,
    says_why_it_stopped,
    repeats_exactly,
);

/// The scores, and the last iteration's change.
pub fn oracle(
    graph: &Graph,
    use_weights: bool,
    teleport: &[f64],
    iterations: usize,
) -> (Vec<f64>, f64) {
    let edges = |from| {
        graph
            .edges_from(from)
            .map(|(to, weight)| (to as usize, if use_weights { weight } else { 1.0 }))
    };
    (0..iterations).fold((teleport.to_vec(), 0.0), |(ranks, _), _| {
        let (mut next, mut teleporting) = (vec![0.0; ranks.len()], 0.15);
        for (from, rank) in vertices(graph).zip(&ranks) {
            match edges(from).map(|edge| edge.1).sum::<f64>() {
                0.0 => teleporting += 0.85 * rank,
                total => {
                    edges(from).for_each(|(to, weight)| next[to] += 0.85 * rank * weight / total)
                }
            }
        }
        next.iter_mut().zip(teleport).for_each(|(rank, share)| *rank += teleporting * share);
        let change = next.iter().zip(&ranks).map(|(a, b)| (a - b).abs()).sum();
        (next, change)
    })
}

#[track_caller]
pub fn check(
    device: &Device,
    graph: &Graph,
    pagerank: PageRank,
    (expected, change): (Vec<f64>, f64),
) {
    let (double, single) =
        (pagerank.run(device, graph).unwrap(), pagerank.run_in::<f32>(device, graph).unwrap());
    pagerank.verify(graph, &double).unwrap();
    pagerank.verify(graph, &single).unwrap();
    assert_relative_eq!(double.scores[..], expected[..], max_relative = 1e-10, epsilon = 0.0);
    assert_relative_eq!(double.residual, change, max_relative = 1e-8, epsilon = 1e-14);
    let single: Vec<f64> = single.scores.into_iter().map(f64::from).collect();
    assert_relative_eq!(single[..], expected[..], max_relative = 1e-5, epsilon = 0.0);
}

fn fixed_iterations_match_the_oracle(device: &Device) {
    for count in SIZES {
        let (graph, uniform) = (irregular(count, count == 32), vec![1.0 / count as f64; count]);
        check(
            device,
            &graph,
            PageRank::default().iterations(9),
            oracle(&graph, false, &uniform, 9),
        );
        if count > 1 {
            let mut teleport = vec![0.0; count];
            (teleport[1], teleport[5]) = (0.75, 0.25);
            let pagerank = PageRank::default().iterations(3).weighted(true).personalize([
                (1, 2.0),
                (5, 1.0),
                (1, 1.0),
            ]);
            check(device, &graph, pagerank, oracle(&graph, true, &teleport, 3));
        }
    }
}

fn more_blocks_than_threads(device: &Device) {
    let graph =
        Graph::builder().vertices(70_000).edges(&generate::grid(3, 20_000).unwrap()).unwrap();
    check(
        device,
        &graph,
        PageRank::default().iterations(2),
        oracle(&graph, false, &vec![1.0 / 70_000.0; 70_000], 2),
    );
}

fn known_scores(device: &Device) {
    let (plain, edges) = (PageRank::default, |edges| Graph::from_edges(edges).unwrap());
    let shares = |first| weighted(&[(0, 1, first), (1, 2, 2.0), (1, 0, 6.0), (2, 0, 1.0)]);
    let cases: [(Graph, PageRank, &[f64]); 6] = [
        (
            edges(&[(0, 3), (1, 3), (2, 3)]),
            plain(),
            &[0.152671756, 0.152671756, 0.152671756, 0.541984733],
        ),
        (
            edges(&[(0, 1), (1, 2), (3, 1)]),
            plain().personalize([(0, 1.0)]),
            &[0.388726919, 0.330417881, 0.280855199, 0.0],
        ),
        (edges(&[(0, 0), (0, 1), (1, 0)]), plain(), &[0.649122807, 0.350877193]),
        (
            Graph::builder().undirected(true).edges(&[(0, 0), (0, 1)]).unwrap(),
            plain(),
            &[0.649122807, 0.350877193],
        ),
        (shares(0.0), plain().weighted(true), &[0.546676911, 0.204891792, 0.248431297]),
        (
            weighted(&[(0, 0, 1e308), (0, 1, 1e308), (1, 0, 1e-320)]),
            plain().weighted(true),
            &[0.649122807, 0.350877193],
        ),
    ];
    for (graph, pagerank, expected) in cases {
        let ranks = pagerank.run(device, &graph).unwrap();
        assert_eq!(ranks.stop, Stop::Converged);
        assert_abs_diff_eq!(ranks.scores[..], expected, epsilon = 1e-8);
        assert!(
            ranks
                .scores
                .iter()
                .zip(expected)
                .all(|(&score, &expected)| (score == 0.0) == (expected == 0.0))
        );
    }
    assert_fails(plain().weighted(true).run(device, &shares(-1.0)), "from 0 to 1 has weight -1");
}

fn the_tolerance_does_not_loosen_with_size(device: &Device) {
    let graph = Graph::builder().vertices(5000).edges(&[(0, 1), (1, 2), (2, 3), (3, 4)]).unwrap();
    let (double, single) = (
        PageRank::default().run(device, &graph).unwrap(),
        PageRank::default().run_in::<f32>(device, &graph).unwrap(),
    );
    assert_abs_diff_eq!(double.scores[4] / double.scores[0], 3.70863, epsilon = 1e-5);
    assert_abs_diff_eq!(single.scores[4] / single.scores[0], 3.70863, epsilon = 1e-3);
}

fn says_why_it_stopped(device: &Device) {
    let graph = irregular(257, false);
    let cut_short = PageRank::default().max_iterations(3).run(device, &graph).unwrap();
    assert_eq!((cut_short.stop, cut_short.iterations), (Stop::IterationLimit, 3));
    let fixed = PageRank::default().iterations(50).tolerance(1e-3).run(device, &graph).unwrap();
    assert_eq!((fixed.stop, fixed.iterations), (Stop::Converged, 50));
    let too_fine = PageRank::default().tolerance(0.0).run_in::<f32>(device, &graph).unwrap();
    assert!(
        too_fine.iterations < 200
            && (too_fine.stop == Stop::Converged) == (too_fine.residual == 0.0)
    );
    let cancelled = PageRank::default().on_progress(|_| ControlFlow::Break(())).run(device, &graph);
    assert_eq!(cancelled.unwrap_err(), Error::Cancelled);
}

fn repeats_exactly(device: &Device) {
    let graph = irregular(3001, false);
    let run = || {
        (
            PageRank::default().iterations(4).run_in::<f32>(device, &graph).unwrap().scores,
            device.gpu().map(|gpu| gpu.activity()),
        )
    };
    let ((first, before), (second, after)) = (run(), run());
    assert!(first == second);
    let [before, after] = [before, after]
        .map(|activity| activity.map(|activity| (activity.kernels, activity.bytes_uploaded)));
    assert_eq!(before, after, "a second call compiles and uploads nothing");
}

/// Most rows of a mesh repeat the one before, a vertex further on. Each vertex starts differently.
#[test]
fn meshes_with_flaws_match_the_oracle() {
    let count: u32 = 150 * 130;
    let total = f64::from(count * (count + 1) / 2);
    let teleport: Vec<f64> = (1..=count).map(|share| f64::from(share) / total).collect();
    let pagerank = PageRank::default().iterations(3).personalize((0..).zip(teleport.clone()));
    for (diagonals, undirected) in [(0, true), (0, false), (3, true)] {
        let mut edges = generate::grid(150, 130).unwrap();
        edges
            .extend((0..diagonals).flat_map(|by| (0..count - 200).map(move |v| (v, v + 131 + by))));
        edges.iter_mut().step_by(401).for_each(|edge| edge.0 /= 2);
        let graph = Graph::builder().undirected(undirected).edges(&edges).unwrap();
        check(&Device::cpu(), &graph, pagerank.clone(), oracle(&graph, false, &teleport, 3));
    }
}

#[test]
fn a_gpu_without_room_to_sort_gives_the_same_ranks() {
    let edges = generate::kronecker(9, 64, 1).unwrap();
    let weights = generate::weights(edges.len(), 1).unwrap();
    let graph = Graph::builder().weighted_edges(&edges, &weights).unwrap();
    let (count, device) = (graph.vertex_count(), Device::simulated(90));
    let (gpu, room) = (device.gpu().unwrap(), 19 * graph.edge_count());
    let _ballast = gpu.allocate::<u32>((gpu.free_bytes().unwrap() - room) / 4).unwrap();
    for use_weights in [false, true] {
        let pagerank = PageRank::default().iterations(3).weighted(use_weights);
        let (expected, _) = oracle(&graph, use_weights, &vec![1.0 / count as f64; count], 3);
        let found = pagerank.run(&device, &graph).unwrap().scores;
        assert_relative_eq!(found[..], expected[..], max_relative = 1e-10, epsilon = 0.0);
    }
}

#[test]
fn the_verifier_finds_wrong_scores() {
    let (graph, pagerank) = (irregular(40, false), PageRank::default());
    let right = pagerank.run(&Device::cpu(), &graph).unwrap();
    pagerank.verify(&graph, &right).unwrap();
    for other in [pagerank.clone().damping(0.8), pagerank.clone().weighted(true)] {
        assert_fails(other.verify(&graph, &right), "wrong result");
    }
    let damage: [fn(&mut [f64]); 3] = [
        |scores| scores.swap(0, 1),
        |scores| scores[3] = f64::NAN,
        |scores| scores.iter_mut().for_each(|score| *score *= 1.001),
    ];
    for damage in damage {
        let mut wrong = right.clone();
        damage(&mut wrong.scores);
        assert_fails(pagerank.verify(&graph, &wrong), "wrong result");
    }
}

#[test]
fn bad_options_are_refused() {
    let plain = PageRank::default;
    for (pagerank, message) in [
        (plain().damping(1.0), "damping is 1"),
        (plain().damping(f64::NAN), "damping is NaN"),
        (plain().tolerance(f64::NAN), "tolerance is NaN"),
        (plain().iterations(0), "at least one iteration"),
        (plain().personalize([(9, 1.0)]), "no vertex 9"),
        (plain().personalize([(0, -1.0)]), "seed 0 has weight -1"),
        (plain().personalize([(0, 0.0)]), "add up to 0"),
    ] {
        assert_fails(pagerank.run(&Device::cpu(), &irregular(3, false)), message);
    }
}
