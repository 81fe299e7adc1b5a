//! Guards the simulator's counts. `cargo xtask costs --profile` shows where each comes from.

use anyhow::Result;
use bench::costs::{self, Row};
use bench::{Size, baseline, workloads};
use graphalg::{Device, Graph, LabelPropagation};
use ptx_launch::unstable::{Tunable, counting_device};

#[track_caller]
fn assert_met(rows: Result<Vec<Row>>) {
    let rows = rows.unwrap();
    let missed: Vec<_> = rows.iter().filter(|row| !row.is_met()).map(Row::to_string).collect();
    assert!(!rows.is_empty() && missed.is_empty(), "{}", missed.join("\n"));
}

/// Another seed than the table's, so that no tuning can fit one graph.
const SEED: u64 = 2;

#[test]
fn bfs_beats_the_baseline() {
    assert_met(costs::bfs(14, SEED));
}

#[test]
fn pagerank_beats_the_baseline() {
    assert_met(costs::pagerank(14, SEED));
}

#[test]
fn floyd_warshall_beats_the_baseline() {
    assert_met(costs::floyd_warshall(512));
}

#[test]
fn dense_products_are_near_the_fewest_sectors() {
    assert_met(costs::dense_products(1000, 4000));
    assert_met(costs::dense_products(250, 10_000));
}

#[test]
fn element_wise_kernels_are_near_the_fewest_sectors() {
    assert_met(costs::element_wise());
}

#[test]
fn loops_seldom_wait_for_the_host() {
    assert_met(costs::graph_synchronisations());
    assert_met(costs::solver_synchronisations());
}

/// Stars whose hubs have these degrees and share their leaves.
fn stars(degrees: &[u32]) -> Graph {
    let hubs = (0..).zip(degrees);
    let leaf = |i| degrees.len() as u32 + i;
    let edges: Vec<_> =
        hubs.flat_map(|(hub, &degree)| (0..degree).map(move |i| (hub, leaf(i)))).collect();
    Graph::builder().undirected(true).edges(&edges).unwrap()
}

#[test]
fn a_hub_with_many_labels_costs_no_more_than_its_degree() {
    let [small, large] = [2000, 20_000].map(|degree| {
        let device = counting_device();
        LabelPropagation::default().synchronous(1).run(&device, &stars(&[degree])).unwrap();
        device.gpu().unwrap().activity().counts().busiest_warp
    });
    assert!(large < 12 * small, "{small} instructions grew to {large}");
}

#[test]
fn hubs_vote_as_on_the_cpu() {
    let graph = stars(&[600, 511, 1500, 512, 700, 513, 900, 1200]);
    let count = graph.vertex_count() as u32;
    let few = |kinds| (0..count).map(move |vertex| u32::MAX - vertex * vertex % kinds);
    for rule in [LabelPropagation::default(), LabelPropagation::default().synchronous(11)] {
        for rule in
            [rule.clone().initial_labels(few(4)), rule.clone().initial_labels(few(97)), rule]
        {
            let [expected, in_order, shuffled] =
                [Device::cpu(), Device::simulated(90), Device::simulated_shuffled(90, 1)]
                    .map(|device| rule.run(&device, &graph).unwrap())
                    .map(|found| (found.labels, found.iterations, found.stop));
            assert!(in_order == expected && shuffled == expected);
        }
    }
}

#[test]
fn the_baseline_and_every_tuning_give_the_right_answers() {
    let (mut baselines, mut tunings) = (0, 0);
    for workload in workloads().into_iter().filter(|workload| !workload.name.ends_with("-f64")) {
        let (job, device) = ((workload.prepare)(Size::Tiny).unwrap(), counting_device());
        let Some(task) = &job.task else { continue };
        let gpu = device.gpu().unwrap();
        baseline::check(&job, &baseline::run(gpu, task).unwrap()()).expect(workload.name);
        baselines += 1;
        job.check_parity(&device).expect(workload.name);
        for tunable in Tunable::used_on(gpu) {
            let name = tunable.name();
            tunings += tunable.sweep(gpu, |_| job.check_parity(&device).expect(name)).len();
        }
    }
    assert!(baselines >= 10 && tunings >= 30, "{baselines} baselines and {tunings} tunings");
}
