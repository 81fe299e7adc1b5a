//! Closeness and harmonic centrality, by many searches at once (Then and others, "The More the
//! Merrier", 2014).
//!
//! Each vertex has a bit for each source of a batch, and a level ORs those bits along the arcs. A
//! vertex that gains k bits at depth d has found k more vertices at distance d. Its sums are whole
//! numbers, so they are the same in any order and on any device.

mod band;
mod cpu;
mod gpu;
mod kernels;
mod sets;
mod verify;
mod weighted;
mod workers;

use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Observer};

pub(crate) use kernels::kernels;

use crate::advance::Extent;
use crate::error::Result;
use crate::progress::progress_option;
use crate::{Error, Graph, Part};

/// 1 in the fixed point that reciprocals are summed in.
const ONE: u64 = 1 << 63;

/// Closeness and harmonic centrality, from the distances that lead *to* each vertex.
///
/// ```
/// use graphalg::{Closeness, Device, Graph};
///
/// let graph = Graph::from_edges(&[(0, 1), (1, 2), (3, 4)])?;
/// let found = Closeness::default().run(&Device::auto(), &graph)?;
/// assert_eq!(found.harmonic, [0.0, 1.0, 1.5, 0.0, 1.0]);
/// assert_eq!(found.closeness[1], 0.25);
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Closeness {
    weighted: bool,
    observer: Observer,
}

/// The result of [`Closeness`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Proximity {
    /// For each vertex, one over the mean distance from the others that reach it, times their share
    /// of all others (Wasserman and Faust). It is 0 if those distances add up to 0.
    pub closeness: Vec<f64>,
    /// For each vertex, the sum of one over each distance to it that is not 0.
    pub harmonic: Vec<f64>,
}

/// Sums over the other vertices that reach one vertex.
#[derive(Clone, Copy, Default)]
struct Tally {
    others: u64,
    distances: u64,
    /// In units of 1 / [`ONE`].
    reciprocals: u128,
}

/// A vertex's count of others, their distances and the reciprocals of those, each added up.
type Sums = [f64; 3];

impl Tally {
    #[inline(always)]
    fn add(&mut self, others: u64, distance: u64, reciprocal: u128) {
        self.others += others;
        self.distances += others * distance;
        self.reciprocals += u128::from(others) * reciprocal;
    }

    fn sums(&self) -> Sums {
        [self.others as f64, self.distances as f64, self.reciprocals as f64 / ONE as f64]
    }
}

fn closeness(others: usize, distances: f64, vertex_count: usize) -> f64 {
    let others = others as f64;
    if distances > 0.0 { others / distances * (others / (vertex_count - 1) as f64) } else { 0.0 }
}

impl Proximity {
    /// From [`Closeness::sums`], added up over all the parts.
    #[doc(hidden)]
    pub fn from_sums(sums: &[Sums]) -> Result<Self> {
        let scores = |&[others, distances, reciprocals]: &Sums| {
            (closeness(others as usize, distances, sums.len()), reciprocals)
        };
        let (closeness, harmonic): (Vec<_>, _) = sums.iter().map(scores).unzip();
        if sums.as_flattened().iter().chain(&closeness).any(|value| value.is_infinite()) {
            let complaint = "the distances or their reciprocals add up to more than f64 can hold";
            return Err(Error::Invalid(format!("{complaint}: rescale the weights")));
        }
        Ok(Self { closeness, harmonic })
    }
}

impl Closeness {
    /// Takes the edges' weights as their lengths, which must not be negative. The searches then run
    /// on the CPU, whatever the device.
    pub fn weighted(self, weighted: bool) -> Self {
        Self { weighted, ..self }
    }

    progress_option!("as searches finish");

    /// Finds both measures for every vertex.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Proximity> {
        Proximity::from_sums(&self.sums(device, graph, Part::WHOLE)?)
    }

    /// What a part of the searches finds out about each vertex.
    #[doc(hidden)]
    pub fn sums(&self, device: &Device, graph: &Graph, part: Part) -> Result<Vec<Sums>> {
        if self.weighted && graph.is_weighted() {
            return weighted::sums(graph, part, &self.observer);
        }
        let tallies = faster(device, &estimate(device, graph, part)?).dispatch(
            |gpu| gpu::tallies(gpu, graph, part, &self.observer),
            || cpu::tallies(graph, part, &self.observer),
        )?;
        Ok(tallies.iter().map(Tally::sums).collect())
    }

    /// Checks `proximity` against a plain search from each vertex, which takes far longer than
    /// [`run`](Self::run).
    pub fn verify(&self, graph: &Graph, proximity: &Proximity) -> Result<()> {
        verify::verify(graph, self.weighted && graph.is_weighted(), proximity)
    }
}

fn estimate(device: &Device, graph: &Graph, part: Part) -> Result<Estimate> {
    let (extent, vertices) = (Extent::of(graph, 1, u32::MAX)?, graph.vertex_count() as f64);
    let sources = part.of(graph.vertex_count()).len() as f64;
    // A batch follows an arc once for each distance at which its sources lie.
    let followed = |batch: usize| {
        let distances = if extent.is_mesh { (2.0 * batch as f64).sqrt() } else { 3.0 };
        (sources / batch as f64).ceil() * distances * extent.arcs
    };
    let waves = (sources / (256 * kernels::BATCH) as f64).ceil();
    Ok(Estimate {
        job: "closeness",
        cpu_seconds: 3e-9 * followed(cpu::BATCH),
        device_bytes: 96.0 * followed(kernels::BATCH as usize),
        // One block takes a thousand arcs at a time, in about as long as a launch.
        launches: waves * (extent.levels + 3.0 * extent.arcs / 1024.0),
        waits: waves,
        bus_bytes: 36.0 * vertices,
        upload_bytes: graph.outgoing.bytes_to_upload(device, 0),
        ..Estimate::default()
    })
}
