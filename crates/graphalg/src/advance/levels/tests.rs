//! Two small rules that are not searches: one peels and then goes back, and one revisits.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::ptx::{Emitter, Val, WARP};
use ptx_launch::{Buffer, Device, Gpu, Params, parameters};
use testkit::scattered;

use super::cpu::{self as on_cpu, Frontier};
use super::gpu::{self as on_gpu, Level, kernel_names};
use crate::advance::{Window, bitmap_words};
use crate::error::Result;
use crate::{Graph, NONE};

testkit::on_every_device!(peeling_keeps_its_frontiers, a_vertex_joins_a_level_once);

/// Edges that lead to higher vertices: a hub, two wide layers, a narrow one, and a long tail.
fn acyclic(vertices: usize) -> Graph {
    let hub = (1..=9000).map(|to| (0, to));
    let wide = (1..=9000).zip(scattered(9000, 300, 1)).map(|(from, to)| (from, 9001 + to));
    let narrow = (9001..9301).flat_map(|from| [(from, 9301 + from % 7), (from, 9400)]);
    let tail = (9301..10_400).map(|from| (from, from + 1));
    let edges: Vec<_> = hub.chain(wide).chain(narrow).chain(tail).collect();
    Graph::builder().vertices(vertices).edges(&edges).unwrap()
}

fn in_degrees(graph: &Graph) -> Vec<u32> {
    (0..graph.vertex_count()).map(|vertex| graph.incoming().degree(vertex)).collect()
}

/// The paths that start at `vertex`, modulo 2³², from those of its neighbours.
fn paths_from(graph: &Graph, paths: &[u32], vertex: u32) -> u32 {
    graph.neighbours(vertex).iter().fold(1, |sum, &next| sum.wrapping_add(paths[next as usize]))
}

/// A vertex joins when its last incoming arc has been followed.
struct CpuPeel(Vec<AtomicU32>);

impl on_cpu::Rule for CpuPeel {
    const KEEPS_FRONTIERS: bool = true;

    fn follow<const CONTESTED: bool>(&self, _: u32, targets: &[u32], to: &mut Vec<u32>) {
        let is_freed = |&&vertex: &&u32| self.0[vertex as usize].fetch_sub(1, Relaxed) == 1;
        to.extend(targets.iter().filter(is_freed));
    }

    fn close(&mut self, _: &Frontier, _: u32) -> Result<()> {
        Ok(())
    }
}

fn peel_on_cpu(graph: &Graph) -> Result<(Vec<u32>, Vec<u32>)> {
    let (count, degrees) = (graph.vertex_count(), in_degrees(graph));
    let roots = (0..count as u32).filter(|&vertex| degrees[vertex as usize] == 0);
    let first = roots.collect();
    let mut rule = CpuPeel(degrees.into_iter().map(AtomicU32::new).collect());
    let frontiers = on_cpu::search(&graph.outgoing, &mut rule, first, u32::MAX)?;
    let (mut depths, mut paths) = (vec![NONE; count], vec![0; count]);
    for (depth, frontier) in frontiers.iter().enumerate().rev() {
        for vertex in frontier.vertices() {
            depths[vertex as usize] = depth as u32;
            paths[vertex as usize] = paths_from(graph, &paths, vertex);
        }
    }
    Ok((depths, paths))
}

parameters! {
    /// The same, and then a sweep for each kept frontier, deepest first.
    struct GpuPeel<'a> {
        arcs_left: &'a mut Buffer<u32>,
        depths: &'a mut Buffer<u32>,
        paths: &'a mut Buffer<u32>,
        /// The depth that is being swept; `NONE` at first.
        swept: &'a mut Buffer<u32>,
    }
}

impl on_gpu::Rule for GpuPeel<'_> {
    const NAMES: [&'static str; 4] = kernel_names!("peel");
    const SWEEPS: bool = true;
    const NARROW_SWEEPS: bool = true;

    fn start<'k>(k: &'k Emitter, p: Params<'k, Self>, level: Level<'k, '_>) {
        k.grid_range(bitmap_words(level.vertex_count()) * WARP, |vertex| {
            let is_root = p.arcs_left.load_if(vertex.lt(level.vertex_count()), vertex, 1).eq(0);
            level.add(is_root, vertex);
        });
    }

    fn follow<'k>(k: &'k Emitter, p: Params<'k, Self>, frontier: Window<'k>, level: Level<'k, '_>) {
        level.for_each_arc(frontier, |real, edge| {
            let is_freed = k.var(false);
            k.when(real, || is_freed.set(p.arcs_left.atomic_add(edge.target, u32::MAX).eq(1)));
            k.when(is_freed.get(), || p.depths.store(edge.target, level.depth));
            level.add(is_freed.get(), edge.target);
        });
    }

    fn prefers_sweep<'k>(
        k: &'k Emitter,
        p: Params<'k, Self>,
        frontier: Window<'k>,
        level: Level<'k, '_>,
    ) -> Val<'k, bool> {
        let left = p.swept.load(0).min(level.depth - 1);
        let goes_back = frontier.arcs().eq(0) & left.gt(0);
        k.when(goes_back, || p.swept.store(0, left - 1));
        goes_back
    }

    fn sweep_size<'k>(_: &'k Emitter, p: Params<'k, Self>, level: Level<'k, '_>) -> Val<'k, u32> {
        level.kept(p.swept.load(0)).arcs()
    }

    fn sweep<'k>(k: &'k Emitter, p: Params<'k, Self>, level: Level<'k, '_>) {
        level.for_each_arc(level.kept(p.swept.load(0)), |real, edge| {
            k.when(real, || _ = p.paths.atomic_add(edge.source, p.paths.load(edge.target)));
        });
    }
}

fn peel_on_gpu(gpu: &Gpu, graph: &Graph) -> Result<(Vec<u32>, Vec<u32>)> {
    let count = graph.vertex_count();
    let rule = GpuPeel {
        arcs_left: &mut gpu.upload(&in_degrees(graph))?,
        depths: &mut gpu.zeros(count)?,
        paths: &mut gpu.upload(&vec![1; count])?,
        swept: &mut gpu.upload(&[NONE])?,
    };
    // SAFETY: each array has a value for each vertex, which is freed at most once.
    unsafe { on_gpu::search(gpu, &graph.outgoing, &rule, count, 2 * count as u32, |_| Ok(())) }?;
    Ok((rule.depths.download()?, rule.paths.download()?))
}

fn peeling_keeps_its_frontiers(device: &Device) {
    let (graph, count) = (acyclic(10_410), 10_410);
    let (mut depths, mut paths) = (vec![0; count], vec![0; count]);
    for (from, to, _) in graph.outgoing.arcs() {
        depths[to as usize] = depths[to as usize].max(depths[from as usize] + 1);
    }
    for vertex in (0..count).rev() {
        paths[vertex] = paths_from(&graph, &paths, vertex as u32);
    }
    let found = device.dispatch(|gpu| peel_on_gpu(gpu, &graph), || peel_on_cpu(&graph));
    assert!(found.unwrap() == (depths, paths));
}

/// Every target joins, so level d has the ends of the walks of d arcs. It counts the arcs followed
/// from each vertex.
struct CpuWalk {
    followed: Vec<AtomicU32>,
    joined_at: Vec<AtomicU32>,
    depth: u32,
}

impl on_cpu::Rule for CpuWalk {
    fn follow<const CONTESTED: bool>(&self, parent: u32, targets: &[u32], to: &mut Vec<u32>) {
        self.followed[parent as usize].fetch_add(targets.len() as u32, Relaxed);
        let is_first = |&&vertex: &&u32| {
            self.joined_at[vertex as usize].swap(self.depth, Relaxed) != self.depth
        };
        to.extend(targets.iter().filter(is_first));
    }

    fn close(&mut self, _: &Frontier, depth: u32) -> Result<()> {
        self.depth = depth + 1;
        Ok(())
    }
}

fn walk_on_cpu(graph: &Graph, max_depth: u32) -> Result<Vec<u32>> {
    let zeros = || (0..graph.vertex_count()).map(|_| AtomicU32::new(0)).collect();
    let mut rule = CpuWalk { followed: zeros(), joined_at: zeros(), depth: 0 };
    on_cpu::search(&graph.outgoing, &mut rule, vec![0], max_depth)?;
    Ok(rule.followed.into_iter().map(AtomicU32::into_inner).collect())
}

parameters! {
    struct GpuWalk<'a> {
        followed: &'a mut Buffer<u32>,
    }
}

impl on_gpu::Rule for GpuWalk<'_> {
    const NAMES: [&'static str; 4] = kernel_names!("walk");
    const REVISITS: bool = true;

    fn start<'k>(k: &'k Emitter, _: Params<'k, Self>, level: Level<'k, '_>) {
        level.add(k.constant(true), k.constant(0));
    }

    fn follow<'k>(k: &'k Emitter, p: Params<'k, Self>, frontier: Window<'k>, level: Level<'k, '_>) {
        level.for_each_arc(frontier, |real, edge| {
            k.when(real, || _ = p.followed.atomic_add(edge.source, 1));
            level.add(real, edge.target);
        });
    }
}

fn walk_on_gpu(gpu: &Gpu, graph: &Graph, max_depth: u32) -> Result<Vec<u32>> {
    let rule = GpuWalk { followed: &mut gpu.zeros(graph.vertex_count())? };
    // SAFETY: there is a count for each vertex.
    unsafe { on_gpu::search(gpu, &graph.outgoing, &rule, 1, max_depth, |_| Ok(())) }?;
    Ok(rule.followed.download()?)
}

/// Only a large graph's levels are shared among threads.
#[test]
fn threads_find_the_levels_that_one_does() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let [alone, together] =
        [10_410, 1 << 19].map(|count| pool.install(|| walk_on_cpu(&acyclic(count), 12)).unwrap());
    assert!(alone == together[..alone.len()]);
}

fn a_vertex_joins_a_level_once(device: &Device) {
    // The wide levels are dense in the smaller graph, and sparse in the larger.
    for (count, max_depth) in [(10_410, 0), (10_410, 2), (10_410, 12), (50_000, 12)] {
        let (graph, mut expected, mut frontier) = (acyclic(count), vec![0; count], vec![0]);
        for _ in 0..max_depth {
            for &vertex in &frontier {
                expected[vertex as usize] += graph.neighbours(vertex).len() as u32;
            }
            frontier = frontier.iter().flat_map(|&from| graph.neighbours(from)).copied().collect();
            frontier.sort_unstable();
            frontier.dedup();
        }
        let found = device
            .dispatch(|gpu| walk_on_gpu(gpu, &graph, max_depth), || walk_on_cpu(&graph, max_depth));
        assert!(found.unwrap() == expected, "{count} vertices to depth {max_depth}");
    }
}
