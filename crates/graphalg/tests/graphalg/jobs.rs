//! What all jobs promise alike: progress, cancelling, sharing among threads, and no panics.

use std::ops::ControlFlow;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use graphalg::{
    AllPairs, Bfs, Communities, Components, Device, Error, Graph, LabelPropagation, PageRank,
    Progress, Reach, ShortestPaths, Triangles, generate,
};
use testkit::{assert_fails, scattered};

use crate::irregular;

testkit::on_every_device!(
    progress_rises_and_can_cancel,
    threads_share_a_graph_and_a_device,
    the_smallest_graphs_are_no_trouble
);

type Callback = Box<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>;
/// Runs a job, and prints the part of its result that repeats.
type Job = fn(&Device, &Graph, Callback) -> Result<String, Error>;

const JOBS: [Job; 8] = [
    |device, graph, callback| {
        let tree = Bfs::from_source(0).on_progress(callback).run(device, graph)?;
        Ok(format!("{:?}", tree.levels))
    },
    |device, graph, callback| {
        let tree = ShortestPaths::from_source(0).on_progress(callback).run(device, graph)?;
        Ok(format!("{:?}", tree.distances))
    },
    |device, graph, callback| {
        Ok(format!("{:?}", AllPairs::default().on_progress(callback).run(device, graph)?))
    },
    |device, graph, callback| {
        Ok(format!("{:?}", Reach::from_sources([0]).on_progress(callback).run(device, graph)?))
    },
    |device, graph, callback| {
        let pagerank = PageRank::default().iterations(10).weighted(true);
        Ok(format!("{:?}", pagerank.on_progress(callback).run(device, graph)?))
    },
    |device, graph, callback| {
        Ok(format!("{:?}", Triangles::default().on_progress(callback).run(device, graph)?))
    },
    |device, graph, callback| {
        Ok(format!("{:?}", Components::default().on_progress(callback).run(device, graph)?))
    },
    |device, graph, callback| {
        Ok(format!("{:?}", LabelPropagation::default().on_progress(callback).run(device, graph)?))
    },
];

fn silent() -> Callback {
    Box::new(|_| ControlFlow::Continue(()))
}

/// Directed, with triangles, and too deep for a GPU to search between two reports.
fn strip() -> Graph {
    let edges: Vec<_> = (0..60).flat_map(|from| [(from, from + 1), (from + 2, from)]).collect();
    let weights = generate::weights(edges.len(), 1).unwrap();
    Graph::builder().weighted_edges(&edges, &weights).unwrap()
}

fn progress_rises_and_can_cancel(device: &Device) {
    let graph = strip();
    for job in JOBS {
        let cancelled = job(device, &graph, Box::new(|_| ControlFlow::Break(())));
        assert_eq!(cancelled, Err(Error::Cancelled));

        let reports = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&reports);
        let record = move |progress| {
            log.lock().unwrap().push(progress);
            ControlFlow::Continue(())
        };
        assert_eq!(job(device, &graph, Box::new(record)), job(device, &strip(), silent()));
        let reports = reports.lock().unwrap();
        let last = reports.last().unwrap();
        assert!(reports.is_sorted_by_key(|report| report.step), "{reports:?}");
        assert!(last.total.is_none_or(|total| last.step == total), "{reports:?}");
    }
}

fn threads_share_a_graph_and_a_device(device: &Device) {
    // Nothing has been derived from this graph yet, so the threads race to do that too.
    let (shared, start) = (&irregular(60, false), &Barrier::new(4));
    for job in JOBS {
        let expected = &job(device, &irregular(60, false), silent()).unwrap();
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(move || {
                    start.wait();
                    assert_eq!(&job(device, shared, silent()).unwrap(), expected);
                });
            }
        });
    }
}

fn the_smallest_graphs_are_no_trouble(device: &Device) {
    let shapes: [(usize, &[(u32, u32)]); 4] = [(0, &[]), (1, &[]), (1, &[(0, 0)]), (2, &[(1, 0)])];
    for ((count, edges), undirected) in shapes.iter().flat_map(|it| [(it, false), (it, true)]) {
        let graph = Graph::builder().vertices(*count).undirected(undirected).edges(edges).unwrap();
        for job in JOBS {
            match job(device, &graph, silent()) {
                Ok(result) => assert!(!result.contains("NaN"), "{result}"),
                Err(error) => assert!(*count == 0 && matches!(error, Error::NoSuchVertex { .. })),
            }
        }
    }
}

#[test]
fn graphs_jobs_and_errors_can_move_between_threads() {
    fn shareable<T: Send + Sync + 'static>() {}
    shareable::<(Graph, Device, Error, Bfs, ShortestPaths, AllPairs, Reach, PageRank)>();
    shareable::<(Triangles, Components, LabelPropagation)>();
}

#[test]
fn arbitrary_rows_and_weights_give_a_result_or_an_error() {
    let weights = [1.0, 0.0, -0.0, 2.5, 1e-320, 1e300, f64::MAX, -1.0, f64::NAN, f64::INFINITY];
    let (mut built, mut refused) = (0, 0);
    for seed in 0..3000 {
        let draws = scattered(4, 5, 4 * seed);
        let [rows, arcs] = [draws[0], draws[1]].map(|len| len as usize + 1);
        let mut offsets = scattered(rows - 1, arcs as u32 + 1, 4 * seed + 1);
        if draws[2] > 0 {
            offsets.sort_unstable();
            offsets = [&[0], &offsets[..], &[arcs as u32]].concat();
        }
        let offsets: Vec<usize> = offsets.into_iter().map(|offset| offset as usize).collect();
        let targets = scattered(arcs, rows as u32 + u32::from(draws[3] == 0), 4 * seed + 2);
        let picks = scattered(arcs, weights.len() as u32, 4 * seed + 3);
        let weights: Vec<f64> = picks.into_iter().map(|pick| weights[pick as usize]).collect();
        match Graph::builder().undirected(seed % 2 == 0).csr(&offsets, &targets, Some(&weights)) {
            Ok(graph) => {
                built += 1;
                let results = JOBS.map(|job| job(&Device::cpu(), &graph, silent()));
                assert!(results.iter().flatten().all(|it| !it.contains("NaN")), "{results:?}");
            }
            Err(_) => refused += 1,
        }
    }
    assert!(built > 500 && refused > 500, "{built} built and {refused} refused");
}

#[test]
fn options_that_are_not_numbers_are_refused() {
    let (cpu, graph, plain) = (&Device::cpu(), &strip(), PageRank::default);
    assert_fails(plain().damping(f64::NAN).run(cpu, graph), "damping is NaN");
    assert_fails(plain().tolerance(f64::NAN).run(cpu, graph), "tolerance is NaN");
    assert_fails(plain().personalize([(0, f64::NAN)]).run(cpu, graph), "weight NaN");
    assert_fails(plain().personalize([(0, f64::INFINITY)]).run(cpu, graph), "add up to inf");
    assert_fails(graphalg::pagerank_step(cpu, graph, &[0.0; 62], f32::NAN), "damping is NaN");
}

#[test]
fn results_and_labels_of_another_size_are_refused() {
    fn check(cpu: &Device, ours: &Graph, theirs: &Graph) -> Result<[Result<(), Error>; 10], Error> {
        let (bfs, paths) = (Bfs::from_source(0), ShortestPaths::from_source(0));
        let (reach, all_pairs) = (Reach::from_sources([0]), AllPairs::default());
        let (triangles, components) = (Triangles::default(), Components::default());
        let (propagation, labels) = (LabelPropagation::default(), vec![0; theirs.vertex_count()]);
        Ok([
            bfs.verify(ours, &bfs.run(cpu, theirs)?),
            paths.verify(ours, &paths.run(cpu, theirs)?),
            reach.verify(ours, &reach.run(cpu, theirs)?),
            all_pairs.verify(ours, &all_pairs.run(cpu, theirs)?),
            triangles.verify(ours, &triangles.run(cpu, theirs)?),
            components.verify(ours, &components.run(cpu, theirs)?),
            propagation.verify(ours, &propagation.run(cpu, theirs)?),
            PageRank::default().verify(ours, &PageRank::default().run(cpu, theirs)?),
            graphalg::modularity(ours, &labels).map(drop),
            propagation.initial_labels(labels).run(cpu, ours).map(drop),
        ])
    }
    let [short, long] =
        [3, 9].map(|len| Graph::from_edges(&generate::grid(1, len).unwrap()).unwrap());
    for (ours, theirs) in [(&short, &long), (&long, &short)] {
        let verdicts = check(&Device::cpu(), ours, theirs).unwrap();
        assert!(verdicts.iter().all(|it| matches!(it, Err(Error::Invalid(_)))), "{verdicts:?}");
    }
}

#[test]
fn a_result_too_large_for_memory_is_refused() {
    let graph = Graph::builder().vertices(1 << 24).edges(&[]).unwrap();
    let found = Reach::from_sources(0..1 << 24).run(&Device::cpu(), &graph);
    assert_fails(found, "16777216 sources in 16777216 vertices would need 35184.4 GB");
}

#[test]
fn communities_are_verified_whole_however_many_rounds_are_allowed() {
    let edges = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)];
    let graph = Graph::from_edges(&edges).unwrap();
    let settling = LabelPropagation::default();
    let damage: [fn(&mut Communities); 3] = [
        |found| found.count = 1,
        |found| found.modularity = 0.0,
        |found| found.labels[..3].fill(1),
    ];
    for rule in [settling.clone(), settling.synchronous(usize::MAX)] {
        let found = rule.run(&Device::cpu(), &graph).unwrap();
        rule.verify(&graph, &found).unwrap();
        for damage in damage {
            let mut wrong = found.clone();
            damage(&mut wrong);
            assert_fails(rule.verify(&graph, &wrong), "wrong result");
        }
    }
}

#[test]
fn a_second_triangle_count_on_a_directed_graph_uploads_nothing() {
    let (device, graph) = (Device::simulated(90), strip());
    let uploads = [(); 2].map(|()| {
        assert_eq!(graphalg::triangle_count(&device, &graph).unwrap().iter().sum::<u32>(), 59);
        device.gpu().unwrap().take_activity().bytes_uploaded
    });
    assert!(uploads[0] > 0 && uploads[1] == 0, "{uploads:?}");
}
