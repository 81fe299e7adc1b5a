//! One pass of reachability on a GPU. A hop is [`Changed`], then [`Hop`].

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Gpu, Grid, Kernel, Params, parameters};

use crate::Graph;
use crate::advance::{Worklist, WorklistBuffers, collect, follow, mark};
use crate::error::Result;

const HOPS_PER_POLL: u32 = 8;

parameters! {
    pub(super) struct Seed<'a> {
        list: Worklist<'a>,
        words: &'a mut Buffer<u32>,
        sources: &'a Buffer<u32>,
        count: u32,
    }
}

impl Kernel for Seed<'_> {
    const NAME: &'static str = "reach_seed";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.grid_range(p.count, |bit| {
            let source = p.sources.load(bit);
            p.words.atomic_or(source, k.constant(1) << bit);
            mark(k, p.list, source);
        });
    }
}

parameters! {
    /// Queues the vertices whose word has changed. It copies their words, so that no bit can
    /// travel two arcs in one hop.
    pub(super) struct Changed<'a> {
        list: Worklist<'a>,
        words: &'a Buffer<u32>,
        sent: &'a mut Buffer<u32>,
    }
}

impl Kernel for Changed<'_> {
    const NAME: &'static str = "reach_changed";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        collect(k, p.list, |is_marked, vertex| {
            k.when(is_marked, || p.sent.store(vertex, p.words.load(vertex)));
            is_marked
        });
    }
}

parameters! {
    pub(super) struct Hop<'a> {
        list: Worklist<'a>,
        words: &'a mut Buffer<u32>,
        sent: &'a Buffer<u32>,
    }
}

impl Kernel for Hop<'_> {
    const NAME: &'static str = "reach_hop";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        follow(k, p.list, |edge| {
            let news = p.sent.load(edge.source) & !p.words.load_relaxed(edge.target);
            k.when(news.ne(0), || {
                p.words.atomic_or(edge.target, news);
                mark(k, p.list, edge.target);
            });
        });
    }
}

pub(super) fn spread(gpu: &Gpu, graph: &Graph, sources: &[u32], max_hops: u32) -> Result<Vec<u32>> {
    let mut work = WorklistBuffers::new(gpu, &graph.outgoing, false)?;
    let (words, sent) =
        (&mut gpu.zeros(graph.vertex_count())?, &mut gpu.allocate(graph.vertex_count())?);
    let (grids, count, sources) = (work.grids, sources.len() as u32, &gpu.upload(sources)?);
    // SAFETY: the sources are vertices, the rows are valid, and each hop starts with an empty queue.
    unsafe {
        gpu.launch(Grid::threads(count), Seed { list: work.list(), words, sources, count })?;
        for hop in 1..=max_hops {
            gpu.launch(grids[0], Changed { list: work.emptied(), words, sent })?;
            gpu.launch(grids[1], Hop { list: work.list(), words, sent })?;
            if hop.is_multiple_of(HOPS_PER_POLL) && work.is_idle()? {
                break;
            }
        }
    }
    Ok(words.download()?)
}
