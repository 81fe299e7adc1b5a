//! Betweenness centrality, by Brandes's algorithm ("A faster algorithm for betweenness centrality",
//! 2001).
//!
//! A search from each source counts the shortest paths σ to every vertex. A pass back then gives
//! each vertex its *dependency* δ, the source's paths that go through it:
//!
//! δ(v) = σ(v) · Σ (1 + δ(w)) / σ(w), over the w that follow v on a shortest path.
//!
//! A term of that sum is the dependency of the arc to w, and (1 + δ(w)) / σ(w) is w's *share*.

mod ball;
mod count;
mod cpu;
mod gpu;
mod kernels;
mod lanes;
mod lengths;
mod pieces;
mod single;
mod sources;
mod steps;
mod totals;
mod verify;
mod visits;
mod wide;

use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Observer};

pub(crate) use gpu::kernels;
use lengths::Lengths;
use sources::Sources;
use totals::Totals;

use crate::advance::Extent;
use crate::error::Result;
use crate::progress::{proceed, progress_option};
use crate::{Graph, Part};

/// How much of the shortest paths between other vertices goes through each vertex, or each edge.
///
/// Definitions and scaling are NetworkX's. The exact scores take a search from every vertex, so on
/// a large graph ask for [`samples`](Self::samples).
///
/// ```
/// use graphalg::{Betweenness, Device, Graph};
///
/// let path = Graph::builder().undirected(true).edges(&[(0, 1), (1, 2), (2, 3)])?;
/// let found = Betweenness::default().normalized(false).edges(true).run(&Device::auto(), &path)?;
/// assert_eq!(found.scores, [0.0, 2.0, 2.0, 0.0]);
/// assert_eq!(found.edges, [(0, 1, 3.0), (1, 2, 4.0), (2, 3, 3.0)]);
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Betweenness {
    weighted: bool,
    endpoints: bool,
    normalized: bool,
    edges: bool,
    sources: Sources,
    observer: Observer,
}

/// The result of [`Betweenness`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Brokerage {
    /// Each vertex's betweenness.
    pub scores: Vec<f64>,
    /// Each edge's ends and betweenness, in order of the ends; empty unless
    /// [asked for](Betweenness::edges). An undirected edge is here once, with its lower end first.
    pub edges: Vec<(u32, u32, f64)>,
}

impl Default for Betweenness {
    fn default() -> Self {
        Self {
            weighted: false,
            endpoints: false,
            normalized: true,
            edges: false,
            sources: Sources::All,
            observer: Observer::default(),
        }
    }
}

impl Betweenness {
    /// Takes the graph's weights as lengths, which must be above 0. Paths tie if only rounding
    /// sets their lengths apart. The CPU does this work, whatever the device.
    pub fn weighted(self, weighted: bool) -> Self {
        Self { weighted, ..self }
    }

    /// Counts a path for the vertices at its ends too. It makes no difference to edges.
    pub fn endpoints(self, endpoints: bool) -> Self {
        Self { endpoints, ..self }
    }

    /// Divides each score by the number of pairs that could add to it, as is the default.
    pub fn normalized(self, normalized: bool) -> Self {
        Self { normalized, ..self }
    }

    /// Estimates the scores from `count` sources drawn at random, instead of any given before. If
    /// the graph has no more vertices than that, they are exact.
    pub fn samples(self, count: usize, seed: u64) -> Self {
        Self { sources: Sources::Sampled { count, seed }, ..self }
    }

    /// Takes these vertices as the [sample](Self::samples), and scales the scores likewise. A
    /// repeated one counts once.
    pub fn sources(self, sources: impl IntoIterator<Item = u32>) -> Self {
        Self { sources: Sources::Given(sources.into_iter().collect()), ..self }
    }

    /// Scores the edges as well.
    pub fn edges(self, edges: bool) -> Self {
        Self { edges, ..self }
    }

    progress_option!("now and then, with the number of sources that are done");

    /// Finds the scores.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Brokerage> {
        self.run_part(device, graph, Part::WHOLE)
    }

    /// Searches from a part of the sources. The scores of all the parts add up to the whole's.
    #[doc(hidden)]
    pub fn run_part(&self, device: &Device, graph: &Graph, part: Part) -> Result<Brokerage> {
        let sample = self.sources.list(graph)?;
        let ordered = sources::search_order(&graph.outgoing, &sample);
        let sources = &ordered[part.of(ordered.len())];
        let work = &Work { options: self, graph, sources, sample_len: sample.len() };
        let totals = match self.lengths(graph)? {
            _ if sources.is_empty() => Totals::new(work),
            Some(lengths) => cpu::weighted(work, lengths)?,
            None => faster(device, &work.estimate(device)?)
                .dispatch(|gpu| gpu::unweighted(gpu, work), || cpu::unweighted(work))?,
        };
        let (vertices, arcs) = (&totals.vertices, &totals.arcs);
        self.scaled(graph, &sample, |v| totals::value(vertices[v]), |arc| totals::value(arcs[arc]))
    }

    /// Checks `brokerage` against a plain search from each source, one after another.
    pub fn verify(&self, graph: &Graph, brokerage: &Brokerage) -> Result<()> {
        verify::check(self, graph, brokerage)
    }

    fn lengths<'g>(&self, graph: &'g Graph) -> Result<Option<Lengths<'g>>> {
        let weights = graph.outgoing.weights.as_deref().filter(|_| self.weighted);
        weights.map(|weights| Lengths::new(&graph.outgoing, weights)).transpose()
    }

    /// What a vertex's dependency adds to its score. A source's own is the number of vertices that
    /// it reaches.
    #[inline(always)]
    fn credit(&self, dependency: f64, is_source: bool) -> f64 {
        let own_end = f64::from(u8::from(self.endpoints));
        if is_source { dependency * own_end } else { dependency + own_end }
    }
}

/// The searches of one call.
struct Work<'a> {
    options: &'a Betweenness,
    graph: &'a Graph,
    /// Those of the sample that have arcs. They are distinct.
    sources: &'a [u32],
    sample_len: usize,
}

impl Work<'_> {
    /// The arcs that get a total.
    fn scored_arcs(&self) -> usize {
        if self.options.edges { self.graph.outgoing.targets.len() } else { 0 }
    }

    fn report(&self, searched: usize) -> Result<()> {
        let done = self.sample_len - self.sources.len() + searched;
        proceed(self.options.observer.report(done, Some(self.sample_len), None))
    }

    fn estimate(&self, device: &Device) -> Result<Estimate> {
        let (extent, count) = (Extent::of(self.graph, 1, u32::MAX)?, self.graph.vertex_count());
        let arcs = self.sources.len() as f64 * self.graph.outgoing.targets.len() as f64;
        // On a mesh, the sources of a batch seldom reach a vertex at the same depth.
        let (arc_seconds, arc_bytes) = if extent.is_mesh { (4e-9, 200.0) } else { (0.6e-9, 24.0) };
        let levels = gpu::likely_batches(count, self.sources.len()) as f64 * extent.levels;
        Ok(Estimate {
            job: "betweenness",
            cpu_seconds: arc_seconds * arcs,
            device_bytes: arc_bytes * arcs,
            launches: 2.0 * gpu::STEPS_PER_LEVEL as f64 * (levels + 8.0),
            waits: 2.0 + levels / 8.0,
            bus_bytes: 16.0 * (count + self.scored_arcs()) as f64,
            upload_bytes: self.graph.outgoing.bytes_to_upload(device, 0),
            ..Estimate::default()
        })
    }
}
