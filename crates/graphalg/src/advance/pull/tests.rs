//! A second client: a step of Katz centrality, x ← 1 + Aᵀx, on two vectors at once.

use std::ops::Range;

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Device, Gpu, Kernel, Params, parameters};
use testkit::scattered;

use super::renumbered::{HUBS, Renumbered};
use super::{
    Adjacency, GpuLayout, Layout, TieredRows, Tiers, Workload, arranged_on_host, leave_part, pull,
};
use crate::Graph;

testkit::on_every_device!(two_vectors_take_a_step_together);

parameters! {
    struct Katz<'a> {
        rows: TieredRows<'a>,
        old: &'a Buffer<f64>,
        new: &'a mut Buffer<f64>,
        parts: &'a mut Buffer<f64>,
    }
}

impl Kernel for Katz<'_> {
    const NAME: &'static str = "katz";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let total = k.var(0.0);
        let finish = |vertex, sums: [_; 2]| {
            for (i, sum) in (0..).zip(sums) {
                p.new.at(vertex).at(vertex).store(i, sum + 1.0);
                total.update(|total| total + sum);
            }
        };
        pull(k, p.rows, |arc| arc.sent::<f64, 2>(p.old), finish);
        leave_part(k, p.parts, total.get());
    }
}

/// The new values in the graph's order, and the total of all that was pulled.
type Step = (Vec<[f64; 2]>, f64);

fn on_gpu(gpu: &Gpu, graph: &Graph, values: &[[f64; 2]]) -> Step {
    let tiers = Tiers::new::<Katz>(gpu, GpuLayout::of(gpu, graph).unwrap()).unwrap();
    let (numbers, rows) = arranged_on_host(graph, None);
    let on_device = tiers.layout.incoming.rows();
    assert!(on_device.offsets.download().unwrap() == rows.offsets);
    assert!(on_device.targets.download().unwrap() == rows.targets);

    let old = &gpu.upload(numbers.arrange(values).as_flattened()).unwrap();
    let (new, parts) =
        (&mut gpu.allocate(old.len()).unwrap(), &mut gpu.allocate(tiers.blocks()).unwrap());
    // SAFETY: each vertex has two values, and each block a part.
    unsafe { gpu.launch(tiers.grid(), Katz { rows: tiers.rows(), old, new, parts }) }.unwrap();
    let new = numbers.restore(new.download().unwrap().as_chunks().0);
    (new, parts.download().unwrap().iter().sum())
}

fn on_cpu(layout: &Layout, values: &[[f64; 2]]) -> Step {
    let finish = |_: Range<usize>, sums: &mut [f64]| {
        let pulled = sums.iter().sum();
        sums.iter_mut().for_each(|sum| *sum += 1.0);
        [pulled, 0.0]
    };
    let [(first, first_total), (second, second_total)] = [0, 1].map(|vector| {
        let value = |place| values[layout.vertex(place) as usize][vector];
        let (old, mut new) =
            (Vec::from_iter((0..values.len()).map(value)), vec![0.0; values.len()]);
        let [total, _] = layout.pull(&old, &mut new, &finish);
        (layout.restore(new), total)
    });
    (first.into_iter().zip(second).map(Into::into).collect(), first_total + second_total)
}

/// Whole numbers, so that every order of summing gives the same.
fn check(device: &Device, graph: &Graph) {
    let values: Vec<_> =
        scattered(2 * graph.vertex_count(), 1000, 1).into_iter().map(f64::from).collect();
    let values = values.as_chunks().0;
    let (mut expected, mut total) = (vec![[1.0; 2]; values.len()], 0.0);
    for (from, to, _) in graph.outgoing.arcs() {
        for (sum, sent) in expected[to as usize].iter_mut().zip(values[from as usize]) {
            *sum += sent;
            total += sent;
        }
    }
    let expected = (expected, total);
    if let Some(gpu) = device.gpu() {
        assert!(on_gpu(gpu, graph, values) == expected);
        return;
    }
    let in_place = Layout::of::<Adjacency>(graph, Workload { value_bytes: 8, pulls: 1 }).unwrap();
    let renumbered = Renumbered::new(graph.incoming(), None);
    for layout in [in_place, Layout::renumbered(&renumbered)] {
        assert!(on_cpu(&layout, values) == expected);
    }
}

/// Vertex v has `in_degree(v)` incoming arcs, from scattered sources.
fn with_in_degrees(count: u32, in_degree: impl Fn(u32) -> u32) -> Graph {
    let arcs_to = |to: u32| (0..in_degree(to)).map(move |i| ((to + i * 7919) % count, to));
    let edges: Vec<_> = (0..count).flat_map(arcs_to).collect();
    Graph::builder().vertices(count as usize).edges(&edges).unwrap()
}

fn two_vectors_take_a_step_together(device: &Device) {
    check(device, &with_in_degrees(1, |_| 0));
    // Both sides of every tier's bound, and runs of each short length.
    let long = [1023, 1024, 2500, 63, 64, 7, 8];
    check(device, &with_in_degrees(3001, |v| long.get(v as usize).copied().unwrap_or(v % 7)));
}

#[test]
fn the_pass_over_hubs_leaves_out_no_arc() {
    let graph = with_in_degrees(HUBS as u32 + 9000, |v| if v % 16 == 0 { 40 + v % 9 } else { 1 });
    assert!(!Renumbered::new(graph.incoming(), None).hubs.rows.is_empty());
    check(&Device::cpu(), &graph);
}

#[test]
fn only_many_pulls_on_a_large_skewed_graph_renumber_it() {
    let skewed = |count| with_in_degrees(count, |v| if v % 16 == 0 { 40 } else { 1 });
    let renumbers = |graph: &Graph, pulls| {
        let layout = Layout::of::<Adjacency>(graph, Workload { value_bytes: 64, pulls });
        layout.unwrap().numbers().is_some()
    };
    let large = skewed(20_000);
    assert!(renumbers(&large, 100) && !renumbers(&large, 1));
    assert!(!renumbers(&skewed(1000), 100) && !renumbers(&with_in_degrees(20_000, |_| 4), 100));
}
