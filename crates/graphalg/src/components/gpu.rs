//! Afforest on a GPU: five launches, and no look from the host until the end.

use ptx_launch::ptx::{Emitter, Ptr, Val};
use ptx_launch::{Buffer, Gpu, Grid, Kernel, KernelInfo, Params, parameters};

use super::SAMPLED;
use crate::advance::{Row, Worklist, WorklistBuffers, collect, follow};
use crate::error::Result;
use crate::{Graph, NONE};

/// Halves the path on the way. Any ancestor is a valid parent, so racing stores do no harm.
fn root<'k>(k: &'k Emitter, forest: Ptr<'k, u32>, vertex: Val<'k, u32>) -> Val<'k, u32> {
    let at = k.var(vertex);
    k.repeat(|| {
        let parent = forest.load_relaxed(at.get());
        let grandparent = forest.load_relaxed(parent);
        k.when(parent.ne(grandparent), || forest.store_relaxed(at.get(), grandparent));
        at.set(grandparent);
        parent.ne(grandparent)
    });
    at.get()
}

fn link<'k>(k: &'k Emitter, forest: Ptr<'k, u32>, ends: [Val<'k, u32>; 2]) {
    k.repeat(|| {
        let [a, b] = ends.map(|end| root(k, forest, end));
        let (low, high, beaten) = (a.min(b), a.max(b), k.var(false));
        k.when(low.ne(high), || beaten.set(forest.compare_and_swap(high, high, low).ne(high)));
        beaten.get()
    });
}

parameters! {
    struct Plant<'a> {
        forest: &'a mut Buffer<u32>,
        n: u32,
    }
}

impl Kernel for Plant<'_> {
    const NAME: &'static str = "components_plant";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.grid_range(p.n, |vertex| p.forest.store(vertex, vertex));
    }
}

parameters! {
    struct Sample<'a> {
        forest: &'a mut Buffer<u32>,
        list: Worklist<'a>,
    }
}

impl Kernel for Sample<'_> {
    const NAME: &'static str = "components_sample";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.grid_range(p.list.n, |vertex| {
            let row = Row::load(p.list.rows, vertex, k.constant(true));
            k.range(0, row.len().min(SAMPLED), 1, |i| {
                link(k, p.forest, [vertex, p.list.rows.targets.load(row.begin + i)])
            });
        });
    }
}

parameters! {
    /// Queues the vertices outside the tree of `giant`, or with `NONE` all of them.
    struct Outsiders<'a> {
        forest: &'a mut Buffer<u32>,
        list: Worklist<'a>,
        giant: u32,
    }
}

impl Kernel for Outsiders<'_> {
    const NAME: &'static str = "components_outsiders";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let skipped = k.var(NONE);
        k.when(p.giant.ne(NONE), || skipped.set(root(k, p.forest, p.giant)));
        collect(k, p.list, |real, vertex| {
            root(k, p.forest, real.select(vertex, 0)).ne(skipped.get())
        });
    }
}

parameters! {
    struct Link<'a> {
        forest: &'a mut Buffer<u32>,
        list: Worklist<'a>,
    }
}

impl Kernel for Link<'_> {
    const NAME: &'static str = "components_link";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        follow(k, p.list, |edge| link(k, p.forest, [edge.source, edge.target]));
    }
}

parameters! {
    struct Label<'a> {
        forest: &'a mut Buffer<u32>,
        labels: &'a mut Buffer<u32>,
        n: u32,
    }
}

impl Kernel for Label<'_> {
    const NAME: &'static str = "components_label";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.grid_range(p.n, |vertex| p.labels.store(vertex, root(k, p.forest, vertex)));
    }
}

pub(super) fn label(gpu: &Gpu, graph: &Graph, giant: u32) -> Result<Vec<u32>> {
    let (count, mut work) =
        (graph.vertex_count(), WorklistBuffers::new(gpu, &graph.outgoing, true)?);
    let (forest, labels) = (&mut gpu.allocate(count)?, &mut gpu.allocate(count)?);
    let (n, each_vertex, grids) = (count as u32, Grid::strided(count), work.grids);
    // SAFETY: the rows are valid, and the forest holds only vertices.
    unsafe {
        gpu.launch(each_vertex, Plant { forest, n })?;
        gpu.launch(each_vertex, Sample { forest, list: work.list() })?;
        gpu.launch(grids[0], Outsiders { forest, list: work.list(), giant })?;
        gpu.launch(grids[1], Link { forest, list: work.list() })?;
        gpu.launch(each_vertex, Label { forest, labels, n })?;
    }
    Ok(labels.download()?)
}

pub(crate) fn kernels() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<Plant>(),
        KernelInfo::of::<Sample>(),
        KernelInfo::of::<Outsiders>(),
        KernelInfo::of::<Link>(),
        KernelInfo::of::<Label>(),
    ]
}
