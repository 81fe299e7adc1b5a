//! Single-source shortest paths by delta-stepping (Meyer and Sanders, 2003).
//!
//! Each round relaxes the changed vertices that lie within delta of the nearest one. With negative
//! weights delta is infinite, which makes this Bellman-Ford. Parents that the search itself does not
//! give are found afterwards, from the distances.

mod buckets;
mod cpu;
pub(crate) mod cycle;
mod gpu;
mod horizon;
mod kernels;
mod lengths;
mod parents;
mod relax;
mod tree;
mod verify;

use ptx_launch::{Device, Gpu, KernelInfo, Observer, Real};

pub(crate) use lengths::Lengths;
use lengths::longest_allowed;
pub use relax::{dijkstra_relax, dijkstra_relax_ptx};

use crate::Graph;
use crate::error::Result;
use crate::progress::{proceed, progress_option};

/// Bellman-Ford stops to look for a negative cycle if it runs this long.
const SUSPICIOUS_ROUNDS: usize = 256;

/// Shortest paths from one vertex. Weights are lengths, and may be negative.
///
/// ```
/// use graphalg::{Device, Graph, NONE, ShortestPaths};
///
/// let graph = Graph::builder().weighted_edges(&[(0, 1), (0, 2), (2, 1)], &[2.0, 5.0, -4.0])?;
/// let tree = ShortestPaths::from_source(0).run(&Device::auto(), &graph)?;
/// assert_eq!((tree.distances, tree.parents), (vec![0.0, 1.0, 5.0], vec![NONE, 2, 0]));
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ShortestPaths {
    source: u32,
    observer: Observer,
}

/// The result of [`ShortestPaths`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathTree<T = f64> {
    /// Each vertex's distance from the source, or infinity.
    pub distances: Vec<T>,
    /// Each vertex's predecessor, or [`NONE`](crate::NONE) for the source or an unreached vertex.
    /// They always form a tree; where several would do, the choice may differ between runs.
    pub parents: Vec<u32>,
}

impl<T: Real> PathTree<T> {
    /// The vertices reached, the source included.
    pub fn reached(&self) -> usize {
        self.distances.iter().filter(|distance| distance.is_finite()).count()
    }
}

/// Whole rounds on one device.
trait Rounds {
    /// The rounds in one call of `advance`.
    const STRIDE: usize;
    /// Says whether there may be more to do.
    fn advance(&mut self) -> Result<bool>;
}

impl ShortestPaths {
    /// Paths from this vertex.
    pub fn from_source(source: u32) -> Self {
        Self { source, observer: Observer::default() }
    }

    progress_option!("as rounds finish");

    /// Runs in `f64`. It is an error if the source reaches a negative cycle.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<PathTree> {
        self.run_in(device, graph)
    }

    /// Runs in the precision `T`.
    pub fn run_in<T: Real>(&self, device: &Device, graph: &Graph) -> Result<PathTree<T>> {
        graph.check_vertex(self.source)?;
        let lengths = Lengths::of::<T>(graph)?;
        let (distances, downhill) = device.dispatch(
            |gpu| {
                let mut search =
                    self.settle::<T, _>(graph, gpu::Search::<T>::new(gpu, graph, self.source)?)?;
                Ok((
                    search.distances()?,
                    (!lengths.any_negative).then(|| search.downhill_parents()).transpose()?,
                ))
            },
            || -> Result<_> {
                // From inside the pool, sharing a bucket costs no sleeping and waking.
                let (distances, parents) = rayon::scope(|_| {
                    let search = cpu::Search::new(graph, self.source, rayon::current_num_threads());
                    self.settle::<T, _>(graph, search?).map(cpu::Search::finish)
                })?;
                Ok((distances, (!lengths.any_negative).then_some(parents)))
            },
        )?;
        let parents = parents::complete(graph, self.source, &distances, downhill);
        Ok(PathTree {
            parents: parents.ok_or_else(|| cycle::error::<T>(graph, Some(self.source)))?,
            distances,
        })
    }

    /// Checks that `tree` is a right answer, in time linear in the graph.
    pub fn verify<T: Real>(&self, graph: &Graph, tree: &PathTree<T>) -> Result<()> {
        graph.check_vertex(self.source)?;
        verify::verify(graph, self.source, tree)
    }

    /// On the CPU this takes one thread, for callers that run many searches at once.
    pub(crate) fn distances<T: Real>(&self, gpu: Option<&Gpu>, graph: &Graph) -> Result<Vec<T>> {
        match gpu {
            Some(gpu) => {
                self.settle::<T, _>(graph, gpu::Search::new(gpu, graph, self.source)?)?.distances()
            }
            None => {
                Ok(self.settle::<T, _>(graph, cpu::Search::new(graph, self.source, 1)?)?.finish().0)
            }
        }
    }

    fn settle<T: Real, R: Rounds>(&self, graph: &Graph, mut search: R) -> Result<R> {
        let (may_circle, mut rounds) = (Lengths::of::<T>(graph)?.any_negative, 0);
        while search.advance()? {
            rounds += R::STRIDE;
            let report = || proceed(self.observer.report(rounds, None, None));
            report()?;
            if may_circle && rounds > graph.vertex_count() {
                return Err(cycle::error::<T>(graph, Some(self.source)));
            }
            if may_circle && rounds == SUSPICIOUS_ROUNDS {
                cycle::check(graph, Some(self.source), report)?;
            }
        }
        Ok(search)
    }
}

pub(crate) fn kernels() -> Vec<KernelInfo> {
    fn tuned<T: Real>() -> [KernelInfo; 4] {
        [
            KernelInfo::of::<kernels::Start<T>>(),
            KernelInfo::of::<kernels::Near<T>>(),
            KernelInfo::of::<kernels::Relax<T>>(),
            KernelInfo::of::<kernels::Parents<T>>(),
        ]
    }
    [&[KernelInfo::of::<relax::DijkstraRelax>()][..], &tuned::<f32>(), &tuned::<f64>()].concat()
}
