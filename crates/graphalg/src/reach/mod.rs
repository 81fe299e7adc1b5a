//! Reachability by boolean matrix-vector products.
//!
//! Each vertex has a word with a bit for each of 32 sources. A hop ORs words along the arcs, but
//! only from vertices whose word has just changed, so a deep graph costs no more than a search.

mod cpu;
mod gpu;
mod spmv;

use ptx_launch::{Device, KernelInfo, Observer};

pub use spmv::{csr_spmv_bool, csr_spmv_bool_ptx};

use crate::error::{Result, verified};
use crate::memory::check_room;
use crate::progress::{proceed, progress_option};
use crate::{Bfs, Graph, NONE};

const PASS: usize = u32::BITS as usize;

/// Which vertices each of many sources can reach along outgoing edges.
///
/// ```
/// use graphalg::{Device, Graph, Reach};
///
/// let graph = Graph::from_edges(&[(0, 1), (1, 2), (2, 3)])?;
/// let reached = Reach::from_sources([0, 2]).max_depth(2).run(&Device::auto(), &graph)?;
/// assert!(reached.contains(0, 2) && !reached.contains(0, 3) && reached.contains(1, 3));
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Reach {
    sources: Vec<u32>,
    max_depth: u32,
    observer: Observer,
}

/// The result of [`Reach`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reached {
    /// For each 32 sources, a word for each vertex.
    passes: Vec<Vec<u32>>,
}

impl Reached {
    /// Whether the source at this position in the list reaches `vertex`. A source reaches itself.
    pub fn contains(&self, position: usize, vertex: u32) -> bool {
        let word = self.passes.get(position / PASS).and_then(|words| words.get(vertex as usize));
        word.is_some_and(|word| word >> (position % PASS) & 1 == 1)
    }
}

impl Reach {
    /// A query for each of these vertices.
    pub fn from_sources(sources: impl IntoIterator<Item = u32>) -> Self {
        Self {
            sources: sources.into_iter().collect(),
            max_depth: u32::MAX,
            observer: Observer::default(),
        }
    }

    /// Leaves vertices more than this many hops away unreached.
    pub fn max_depth(self, max_depth: u32) -> Self {
        Self { max_depth, ..self }
    }

    progress_option!("after every 32 sources");

    /// Answers the queries.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Reached> {
        self.sources.iter().try_for_each(|&source| graph.check_vertex(source))?;
        let (count, vertices) = (self.sources.len(), graph.vertex_count());
        let what = format_args!("{count} sources in {vertices} vertices");
        check_room::<u32>(count.div_ceil(PASS).saturating_mul(vertices), what)?;
        let passes = |spread: &dyn Fn(&[u32]) -> Result<Vec<u32>>| {
            let passes = self.sources.chunks(PASS).enumerate().map(|(pass, sources)| {
                let words = spread(sources)?;
                proceed(self.observer.report(pass * PASS + sources.len(), Some(count), None))
                    .map(|()| words)
            });
            Ok(Reached { passes: passes.collect::<Result<_>>()? })
        };
        device.dispatch(
            |gpu| passes(&|sources| gpu::spread(gpu, graph, sources, self.max_depth)),
            || passes(&|sources| Ok(cpu::spread(graph, sources, self.max_depth))),
        )
    }

    /// Checks `reached` against a breadth-first search from each source.
    pub fn verify(&self, graph: &Graph, reached: &Reached) -> Result<()> {
        reached.passes.iter().try_for_each(|words| graph.check_per_vertex("reached", words))?;
        self.sources.iter().enumerate().try_for_each(|(position, &source)| {
            let levels = Bfs::from_source(source)
                .max_depth(self.max_depth)
                .run(&Device::cpu(), graph)?
                .levels;
            let agrees = (0..)
                .zip(levels)
                .all(|(vertex, level)| reached.contains(position, vertex) == (level != NONE));
            verified(agrees, format_args!("a search from {source} reaches other vertices"))
        })
    }
}

pub(crate) fn kernels() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<spmv::CsrSpmvBool>(),
        KernelInfo::of::<gpu::Seed>(),
        KernelInfo::of::<gpu::Changed>(),
        KernelInfo::of::<gpu::Hop>(),
    ]
}
