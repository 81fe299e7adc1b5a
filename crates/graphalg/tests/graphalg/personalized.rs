use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use graphalg::{Device, Error, Graph, PageRank, PersonalizedPageRank, Stop, generate};
use rayon::ThreadPoolBuilder;
use testkit::{assert_fails, scattered};

use crate::pagerank::oracle;
use crate::{irregular, vertices, weighted};

testkit::on_every_device!(
    fixed_iterations_match_the_oracle,
    converges_to_what_single_runs_give,
    recommends_the_best_of_the_scores,
    extreme_weights_and_bad_input,
    reports_sources_and_can_be_cancelled,
);

fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum()
}

fn fixed_iterations_match_the_oracle(device: &Device) {
    for (count, sources, undirected, use_weights) in
        [(1, 2, false, false), (33, 35, true, true), (60, 16, false, true), (1200, 3, false, false)]
    {
        let (graph, sources) = (irregular(count, undirected), scattered(sources, count as u32, 3));
        let job =
            PersonalizedPageRank::from_sources(sources.clone()).weighted(use_weights).iterations(4);
        let (double, single) =
            (job.run(device, &graph).unwrap(), job.run_in::<f32>(device, &graph).unwrap());
        job.verify(&graph, &double).unwrap();
        job.verify(&graph, &single).unwrap();
        for ((source, double), single) in sources.into_iter().zip(double).zip(single) {
            let teleport: Vec<f64> = vertices(&graph).map(|v| f64::from(v == source)).collect();
            let (scores, residual) = oracle(&graph, use_weights, &teleport, 4);
            assert!(distance(&double.scores, &scores) < 1e-14, "{source} of {count}");
            assert!((double.residual - residual).abs() < 1e-14 && double.iterations == 4);
            let widened: Vec<f64> = single.scores.into_iter().map(f64::from).collect();
            assert!(distance(&widened, &scores) < 2e-6, "{source} of {count}");
        }
    }
}

#[track_caller]
fn check_converged(device: &Device, graph: &Graph, sources: &[u32], damping: f64, tolerance: f64) {
    let job = PersonalizedPageRank::from_sources(sources.to_vec()).weighted(true);
    let job = job.damping(damping).tolerance(tolerance);
    let found = job.run(device, graph).unwrap();
    job.verify(graph, &found).unwrap();
    let mut slowest = 0;
    for (&source, ranks) in sources.iter().zip(&found) {
        let single = PageRank::default().weighted(true).damping(damping).tolerance(tolerance);
        let single = single.personalize([(source, 1.0)]).run(&Device::cpu(), graph).unwrap();
        assert_eq!(ranks.stop, Stop::Converged, "{source} at {damping}");
        let allowed = 2.0 * tolerance / (1.0 - damping);
        assert!(distance(&ranks.scores, &single.scores) <= allowed, "{source} at {damping}");
        assert!(ranks.scores.iter().all(|&score| score >= 0.0));
        slowest = slowest.max(single.iterations);
    }
    let most = found.iter().map(|ranks| ranks.iterations).max().unwrap();
    assert!(most <= slowest + slowest / 10 + 8, "{most} against {slowest} at {damping}");
}

fn converges_to_what_single_runs_give(device: &Device) {
    check_converged(device, &irregular(30, false), &[0, 5, 29, 0], 0.85, 1e-10);
    let path = Graph::builder().undirected(true).edges(&[(0, 1), (1, 2), (3, 4)]).unwrap();
    check_converged(device, &path, &[0, 1, 4], 0.6, 1e-12);
    check_converged(device, &path, &[2], 0.0, 1e-10);
}

#[test]
fn any_damping_and_tolerance_converge_on_any_shape() {
    let undirected = |edges: &[(u32, u32)]| Graph::builder().undirected(true).edges(edges).unwrap();
    let star: Vec<_> = (1..1000).map(|leaf| (0, leaf)).collect();
    let skewed = Graph::from_edges(&generate::kronecker(9, 4, 1).unwrap()).unwrap();
    let grid = undirected(&generate::grid(12, 12).unwrap());
    let loops = undirected(&generate::kronecker(9, 2, 2).unwrap());
    for graph in [irregular(400, true), undirected(&star), grid, skewed, loops] {
        for (damping, tolerance) in [(0.3, 1e-3), (0.85, 1e-10), (0.85, 1e-13), (0.99, 1e-9)] {
            check_converged(&Device::cpu(), &graph, &[0, 7, 100], damping, tolerance);
        }
    }
    check_converged(&Device::cpu(), &irregular(100, false), &[1, 2], 0.99999, 1e-10);
}

/// Rank reaches little of a long strip, and each batch must find none of the one before.
#[test]
fn rank_that_spreads_slowly_is_not_lost() {
    let (edges, cpu) = (generate::grid(3000, 3).unwrap(), &Device::cpu());
    let sources: Vec<u32> = (0..35).map(|i| 4000 + 29 * i).chain([0, 8999]).collect();
    let alone = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for undirected in [true, false] {
        let graph = &Graph::builder().undirected(undirected).edges(&edges).unwrap();
        let job = PersonalizedPageRank::from_sources(sources.clone()).iterations(7);
        let found = alone.install(|| job.run(cpu, graph).unwrap());
        for (&source, ranks) in sources.iter().zip(found) {
            let teleport: Vec<f64> = vertices(graph).map(|v| f64::from(v == source)).collect();
            let (scores, residual) = oracle(graph, false, &teleport, 7);
            assert!(distance(&ranks.scores, &scores) < 1e-14, "{source}");
            assert!((ranks.residual - residual).abs() < 1e-14, "{source}");
        }
        alone.install(|| check_converged(cpu, graph, &sources, 0.7, 1e-10));
    }
}

#[test]
fn says_why_it_stopped() {
    let job = PersonalizedPageRank::from_sources([1, 5]);
    for graph in [irregular(200, false), irregular(200, true)] {
        for limit in 1..12 {
            let limited = job.clone().max_iterations(limit);
            let found = limited.run(&Device::cpu(), &graph).unwrap();
            limited.verify(&graph, &found).unwrap();
            assert_eq!((found[0].stop, found[0].iterations), (Stop::IterationLimit, limit));
            assert_eq!(found[1].stop, Stop::Converged, "vertex 5 has no edges");
        }
        let endless = job.clone().tolerance(0.0).run(&Device::cpu(), &graph).unwrap();
        assert!(endless[0].iterations < 500 && endless[0].residual < 1e-15);
    }
}

#[test]
fn is_the_same_on_any_number_of_threads() {
    for (count, sources, undirected) in [(500, 70, false), (33_000, 17, true)] {
        let graph = irregular(count, undirected);
        let job = PersonalizedPageRank::from_sources(0..sources).tolerance(1e-7).damping(0.5);
        let [one, three] = [1, 3].map(|threads| {
            let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| job.run(&Device::cpu(), &graph).unwrap())
        });
        assert!(one == three, "{count} vertices");
        job.verify(&graph, &one).unwrap();
    }
}

fn recommends_the_best_of_the_scores(device: &Device) {
    let (graph, sources) = (irregular(70, false), (0..70).step_by(4).chain([5, 69]));
    let job = PersonalizedPageRank::from_sources(sources.clone()).iterations(2);
    let all = job.run(device, &graph).unwrap();
    for top in [0, 3, usize::MAX] {
        let found = job.recommend(device, &graph, top).unwrap();
        assert_eq!(found.len(), all.len());
        for ((source, ranks), found) in sources.clone().zip(&all).zip(found) {
            let mut best: Vec<_> = vertices(&graph).zip(ranks.scores.clone()).collect();
            best.retain(|&(v, score)| {
                score > 0.0 && v != source && !graph.neighbours(source).contains(&v)
            });
            best.sort_by(|a, b| b.1.total_cmp(&a.1));
            best.truncate(top);
            assert_eq!((found.best, found.stop), (best, ranks.stop), "the top {top} of {source}");
        }
    }
}

fn extreme_weights_and_bad_input(device: &Device) {
    let edges = [(0, 1, 1e308), (0, 2, 1.5e308), (0, 4, 1.0), (1, 3, 0.0), (2, 0, 5e-324)];
    check_converged(device, &weighted(&edges), &[0, 1, 2], 0.5, 1e-10);

    let from = |sources: &[u32]| PersonalizedPageRank::from_sources(sources.to_vec());
    let (empty, negative) = (Graph::from_edges(&[]).unwrap(), weighted(&[(0, 1, -1.0)]));
    assert_eq!(from(&[]).run(device, &empty), Ok(Vec::new()));
    assert_fails(from(&[0]).recommend(device, &empty, 1), "no vertex 0");
    assert_fails(from(&[0]).weighted(true).run(device, &negative), "has weight -1");
    assert_fails(from(&[0]).damping(1.0).run(device, &negative), "damping is 1");
    assert_fails(from(&[0]).iterations(0).run(device, &negative), "at least one iteration");

    let found = from(&[0, 1]).damping(0.1).run(device, &negative).unwrap();
    assert_fails(from(&[1, 0]).damping(0.1).verify(&negative, &found), "wrong result");
    assert_fails(from(&[0]).verify(&negative, &found), "2 results for 1 sources");
}

fn reports_sources_and_can_be_cancelled(device: &Device) {
    let (graph, steps) = (irregular(20, true), Arc::new(Mutex::new(Vec::new())));
    let (job, heard) = (PersonalizedPageRank::from_sources(0..20).damping(0.05), steps.clone());
    let listening = job.clone().on_progress(move |progress| {
        heard.lock().unwrap().push((progress.step, progress.total));
        ControlFlow::Continue(())
    });
    listening.recommend(device, &graph, 1).unwrap();
    let steps = steps.lock().unwrap();
    assert!(steps.is_sorted() && steps[0].0 == 0 && steps.last() == Some(&(20, Some(20))));
    let cancelled = job.on_progress(|_| ControlFlow::Break(())).run(device, &graph);
    assert_eq!(cancelled, Err(Error::Cancelled));
}
