//! Shortest paths from the nearest source, by delta-stepping (Meyer and Sanders, 2003).
//!
//! Each round relaxes the changed vertices that lie in a band of width delta. With negative
//! weights delta is infinite, which makes this Bellman-Ford. Parents that the search itself does not
//! give are found afterwards, from the distances.
//!
//! Some weights defeat any delta, and have the same arcs followed again and again. So a parallel
//! search has a budget of work, linear in the graph. If that runs out, one thread of the host starts
//! afresh, with [`dijkstra`] or, for negative weights, the [`exact`] search. The distances are the
//! same either way. To keep them so, the exact search also takes negative weights whose sums round.

mod both_ends;
mod buckets;
mod cpu;
mod dijkstra;
mod exact;
mod extremes;
mod gpu;
mod hops;
mod horizon;
mod kernels;
mod lengths;
mod long_rows;
mod parents;
mod relax;
mod route;
mod short_rows;
mod tree;
mod verify;
mod watch;

use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Gpu, KernelInfo, Observer, Real};

pub(crate) use exact::ExactSearch;
pub(crate) use lengths::Lengths;
pub use relax::{dijkstra_relax, dijkstra_relax_ptx};
use route::Ends;
use watch::Watch;

use crate::Graph;
use crate::advance::Extent;
use crate::error::{Result, ensure};
use crate::progress::progress_option;
use crate::route::path_to;
use crate::threads::Threads;

/// Bellman-Ford gives up after this many rounds, however little they did. It is likely to be going
/// round a negative cycle.
const MOST_NEGATIVE_ROUNDS: u32 = 256;

/// The time of a search from both ends, over that of a whole one, on a Kronecker graph.
const BOTH_ENDS_SHARE: f64 = 0.1;

/// What a parallel search finds.
struct Found<T> {
    distances: Vec<T>,
    /// Tight arcs that form no cycle. With negative weights they might, so there are none.
    downhill: Option<Vec<u32>>,
}

/// Shortest paths from one vertex, or the nearest of several. Weights are lengths, and may be negative.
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
    /// Sorted, without repeats.
    sources: Vec<u32>,
    target: Option<u32>,
    observer: Observer,
}

/// The result of [`ShortestPaths`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathTree<T = f64> {
    /// Each vertex's distance from the nearest source, or infinity.
    pub distances: Vec<T>,
    /// Each vertex's predecessor, or [`NONE`](crate::NONE) for a source or an unreached vertex.
    /// They always form a tree; where several would do, the choice may differ between runs.
    pub parents: Vec<u32>,
}

impl<T: Real> PathTree<T> {
    /// The vertices reached, sources included.
    pub fn reached(&self) -> usize {
        self.distances.iter().filter(|distance| distance.is_finite()).count()
    }

    /// The vertices of a shortest path from the nearest source to `to`, both included. There is
    /// none if `to` was not reached, or is not a vertex.
    pub fn path(&self, to: u32) -> Option<Vec<u32>> {
        self.distances.get(to as usize).filter(|distance| distance.is_finite())?;
        path_to(&self.parents, to)
    }
}

/// The result of [`ShortestPaths::route`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Route {
    /// Each vertex from the nearest source to the target, with its distance from that source. There
    /// are none if the target cannot be reached.
    pub stops: Vec<(u32, f64)>,
    /// The vertices that the search settled.
    pub reached: usize,
}

impl ShortestPaths {
    /// Paths from this vertex.
    pub fn from_source(source: u32) -> Self {
        Self::from_sources([source])
    }

    /// Paths from whichever of these vertices is nearest. A source to which another has a path of
    /// negative length gets that distance, and a parent.
    pub fn from_sources(sources: impl IntoIterator<Item = u32>) -> Self {
        let mut sources: Vec<u32> = sources.into_iter().collect();
        sources.sort_unstable();
        sources.dedup();
        Self { sources, target: None, observer: Observer::default() }
    }

    /// Stops once the distance of this vertex is final. The tree holds exactly the vertices that
    /// are no farther than it, and leaves the others unreached.
    ///
    /// The tree is whole if the target cannot be reached, or if the graph has a negative weight:
    /// no distance is then final until all are.
    ///
    /// ```
    /// use graphalg::{Device, Graph, ShortestPaths};
    ///
    /// let roads = [(0, 1), (1, 2), (0, 2), (2, 3)];
    /// let graph = Graph::builder().weighted_edges(&roads, &[2.0, 1.0, 5.0, 4.0])?;
    /// let tree = ShortestPaths::from_source(0).target(2).run(&Device::auto(), &graph)?;
    /// assert_eq!(tree.path(2), Some(vec![0, 1, 2]));
    /// assert_eq!(tree.distances, [0.0, 2.0, 3.0, f64::INFINITY]);
    /// # Ok::<(), graphalg::Error>(())
    /// ```
    pub fn target(self, target: u32) -> Self {
        Self { target: Some(target), ..self }
    }

    progress_option!("as rounds finish");

    /// Runs in `f64`. It is an error if a source reaches a negative cycle.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<PathTree> {
        self.run_in(device, graph)
    }

    /// Runs in the precision `T`.
    #[inline(never)]
    pub fn run_in<T: Real>(&self, device: &Device, graph: &Graph) -> Result<PathTree<T>> {
        self.check(graph)?;
        if let Some(target) = self.target.filter(|_| hops::suit::<T>(graph)) {
            return hops::search(device, graph, self, target);
        }
        let (ends, watch) = (self.ends(), &Watch::new(&self.observer));
        let found = faster(device, &estimate::<T>(device, graph, ends)?).dispatch(
            |gpu| gpu::Search::run(gpu, graph, ends, watch)?.map(gpu::Search::finish).transpose(),
            || Threads::run(&graph.outgoing, |threads| cpu::search(graph, ends, watch, threads)),
        )?;
        if let Some(Found { distances, downhill }) = found.map(|found| ends.trimmed(found))
            && (downhill.is_some() || Lengths::of::<T>(graph)?.add_exactly_to(&distances))
            && let Some(parents) = parents::complete(graph, ends.sources, &distances, downhill)
        {
            return Ok(PathTree { distances, parents });
        }
        self.run_on_one_thread(graph, watch)
    }

    /// One shortest path to `target`. Without a tree to fill, the CPU can search from both ends,
    /// which in an undirected small world is far less work.
    ///
    /// ```
    /// use graphalg::{Device, Graph, ShortestPaths};
    ///
    /// let graph = Graph::builder().weighted_edges(&[(0, 1), (1, 2), (0, 2)], &[2.0, 1.0, 5.0])?;
    /// let route = ShortestPaths::from_source(0).route(&Device::auto(), &graph, 2)?;
    /// assert_eq!(route.stops, [(0, 0.0), (1, 2.0), (2, 3.0)]);
    /// # Ok::<(), graphalg::Error>(())
    /// ```
    pub fn route(&self, device: &Device, graph: &Graph, target: u32) -> Result<Route> {
        let search = self.clone().target(target);
        search.check(graph)?;
        if !graph.is_directed()
            && !Lengths::of::<f64>(graph)?.any_negative
            && !Extent::of(graph, self.sources.len(), u32::MAX)?.is_mesh
        {
            let (csr, watch) = (&graph.outgoing, &Watch::new(&self.observer));
            let whole = estimate::<f64>(device, graph, search.ends())?;
            let estimate = Estimate { cpu_seconds: BOTH_ENDS_SHARE * whole.cpu_seconds, ..whole };
            let found = faster(device, &estimate).dispatch(
                |_| Ok(None),
                || both_ends::search(csr, &self.sources, target, watch).map(Some),
            )?;
            if let Some(route) = found {
                return Ok(route);
            }
        }
        let tree = search.run(device, graph)?;
        let stop = |vertex: u32| (vertex, tree.distances[vertex as usize]);
        let stops = tree.path(target).into_iter().flatten().map(stop).collect();
        Ok(Route { stops, reached: tree.reached() })
    }

    fn run_on_one_thread<T: Real>(&self, graph: &Graph, watch: &Watch) -> Result<PathTree<T>> {
        let (csr, sources) = (&graph.outgoing, &self.sources);
        watch.step()?;
        if Lengths::of::<T>(graph)?.any_negative {
            ExactSearch::for_sources(csr, sources).run(sources, &|| watch.step())
        } else {
            dijkstra::search(csr, self.ends(), watch)
        }
    }

    /// Checks that `tree` is a right answer, in time linear in the graph.
    pub fn verify<T: Real>(&self, graph: &Graph, tree: &PathTree<T>) -> Result<()> {
        self.check(graph)?;
        verify::verify(graph, self.ends(), tree)
    }

    fn check(&self, graph: &Graph) -> Result<()> {
        ensure(!self.sources.is_empty(), "a search needs at least one source")?;
        self.sources.iter().chain(&self.target).try_for_each(|&end| graph.check_vertex(end))
    }

    fn ends(&self) -> Ends<'_> {
        Ends { sources: &self.sources, target: self.target }
    }

    /// On the CPU this takes one thread, for callers that run many searches at once. There must be
    /// no target.
    pub(crate) fn distances<T: Real>(&self, gpu: Option<&Gpu>, graph: &Graph) -> Result<Vec<T>> {
        let (ends, watch) = (self.ends(), &Watch::new(&self.observer));
        let distances = match gpu {
            _ if Lengths::of::<T>(graph)?.any_negative => None,
            Some(gpu) => {
                let search = gpu::Search::run(gpu, graph, ends, watch)?;
                search.map(|search| search.distances()).transpose()?
            }
            None => cpu::search(graph, ends, watch, Threads::ONE)?.map(|found| found.distances),
        };
        distances.map_or_else(|| Ok(self.run_on_one_thread(graph, watch)?.distances), Ok)
    }
}

fn estimate<T: Real>(device: &Device, graph: &Graph, ends: Ends) -> Result<Estimate> {
    let extent = Extent::of(graph, ends.sources.len(), u32::MAX)?;
    let weight_bytes = if graph.is_weighted() { size_of::<T>() } else { 0 };
    Ok(Estimate {
        job: if size_of::<T>() == 4 { "shortest paths f32" } else { "shortest paths f64" },
        cpu_seconds: if extent.is_mesh { 26e-9 } else { 10e-9 } * extent.arcs,
        // A GPU relaxes an arc several times, and takes about two rounds for each level.
        device_bytes: 250.0 * extent.arcs,
        launches: 2.0 * extent.launches(),
        waits: 4.0,
        bus_bytes: (size_of::<T>() + 4) as f64 * graph.vertex_count() as f64,
        upload_bytes: graph.outgoing.bytes_to_upload(device, weight_bytes),
        ..Estimate::default()
    })
}

pub(crate) fn kernels() -> Vec<KernelInfo> {
    let named = vec![KernelInfo::of::<relax::DijkstraRelax>()];
    let routes = [route::kernels::<f32>(), route::kernels::<f64>()].concat();
    [named, gpu::kernels::<f32>(), gpu::kernels::<f64>(), routes].concat()
}
