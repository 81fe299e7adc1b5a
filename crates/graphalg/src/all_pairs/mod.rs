//! All-pairs shortest paths by blocked Floyd-Warshall (Venkataraman, Sahni and Mukhopadhyaya, 2003).
//!
//! The matrix is padded to whole tiles. Each round closes one tile on the diagonal, extends it to
//! its row and column of tiles, and then updates the rest. The last two phases are min-plus matrix
//! products, and nearly all of the work. A sparse graph is better served by a search from each vertex.

mod cpu;
mod gpu;
mod inner;
mod kernels;
mod path;
mod repeated;

use ptx_launch::unstable::parallel::in_pool;
use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, KernelInfo, Observer, Real};

pub use inner::{fw_inner, fw_inner_ptx};

use crate::error::{Result, ensure, verified};
use crate::memory::reserve;
use crate::progress::{proceed, progress_option};
use crate::shortest_paths::Lengths;
use crate::{Graph, ShortestPaths};

/// The length of a shortest path between every two vertices. Weights are lengths, and may be
/// negative.
///
/// ```
/// use graphalg::{AllPairs, Device, Graph};
///
/// let graph = Graph::builder().weighted_edges(&[(0, 1), (0, 2), (2, 1)], &[2.0, 5.0, -4.0])?;
/// let distances = AllPairs::default().run(&Device::auto(), &graph)?;
/// assert_eq!(distances.row(0), Some(&[0.0, 1.0, 5.0][..]));
/// assert_eq!(distances.path(&graph, 0, 1)?, Some(vec![0, 2, 1]));
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AllPairs {
    method: AllPairsMethod,
    observer: Observer,
}

/// How [`AllPairs`] works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AllPairsMethod {
    /// Repeated searches for a sparse graph without negative weights on the CPU, and otherwise
    /// Floyd-Warshall. A GPU runs that faster than it can launch a search for each vertex.
    #[default]
    Auto,
    /// Blocked Floyd-Warshall: n³ work, whatever the edges.
    FloydWarshall,
    /// A single-source search from each vertex.
    Repeated,
}

/// The result of [`AllPairs`]: a square matrix, with infinity where there is no path.
#[derive(Clone, Debug, PartialEq)]
pub struct Distances<T = f64> {
    count: usize,
    values: Vec<T>,
}

impl<T: Real> Distances<T> {
    /// The side of the matrix.
    pub fn vertex_count(&self) -> usize {
        self.count
    }

    /// The distances from one vertex, unless there is no such vertex.
    pub fn row(&self, from: u32) -> Option<&[T]> {
        self.values.chunks(self.count.max(1)).nth(from as usize)
    }

    /// The whole matrix, row by row.
    pub fn into_vec(self) -> Vec<T> {
        self.values
    }

    /// The vertices of a shortest path, both ends included, or `None` if there is no path.
    /// `graph` must be the graph that these distances are of.
    pub fn path(&self, graph: &Graph, from: u32, to: u32) -> Result<Option<Vec<u32>>> {
        let (ours, theirs) = (self.count, graph.vertex_count());
        ensure(
            ours == theirs,
            format_args!("the distances are for {ours} vertices, but the graph has {theirs}"),
        )?;
        graph.check_vertex(from)?;
        graph.check_vertex(to)?;
        Ok(path::find(graph, from, to, |vertex| {
            self.values[vertex as usize * ours + to as usize].widen()
        }))
    }
}

/// Whole rounds on one device.
trait Rounds<T> {
    /// The side of a tile.
    const TILE: usize;
    /// Lets paths pass through the vertices of one more tile.
    fn relax_through(&mut self, tile: usize) -> Result<()>;
    /// The first `count` rows and columns.
    fn finish(self, count: usize) -> Result<Vec<T>>;
}

impl AllPairs {
    /// Sets the algorithm.
    pub fn method(self, method: AllPairsMethod) -> Self {
        Self { method, ..self }
    }

    progress_option!("as rounds finish");

    /// Runs in `f64`.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Distances> {
        self.run_in(device, graph)
    }

    /// Runs in the precision `T`.
    #[inline(never)]
    pub fn run_in<T: Real>(&self, device: &Device, graph: &Graph) -> Result<Distances<T>> {
        let count = graph.vertex_count();
        // On any device the result comes to the host, so see first that it can.
        std::hint::black_box(reserve_matrix::<T>(count)?);
        let suits_searches = !Lengths::of::<T>(graph)?.any_negative && repeated::is_faster(graph);
        let cpu_searches = self.method == AllPairsMethod::Repeated
            || (self.method == AllPairsMethod::Auto && suits_searches);
        let report = |rows| proceed(self.observer.report(rows, Some(count), None));
        let values = faster(device, &self.estimate::<T>(device, graph, cpu_searches)).dispatch(
            |gpu| match self.method {
                AllPairsMethod::Repeated => repeated::solve(Some(gpu), graph, &report),
                _ => self.solve(gpu::Matrix::new(gpu, graph, self.observer.is_listening())?, graph),
            },
            || match cpu_searches {
                true => repeated::solve(None, graph, &report),
                // From inside the pool, sharing a round costs no sleeping and waking.
                false => in_pool(|| self.solve(cpu::Matrix::new(graph)?, graph)),
            },
        )?;
        Ok(Distances { count, values })
    }

    /// Checks each row of `distances` against a single-source search in `f64`, allowing for rounding.
    pub fn verify<T: Real>(&self, graph: &Graph, distances: &Distances<T>) -> Result<()> {
        ensure(distances.count == graph.vertex_count(), "the distances are for another graph")?;
        let rows = distances.values.chunks(distances.count.max(1));
        (0..).zip(rows).try_for_each(|(from, row)| {
            let exact = ShortestPaths::from_source(from).distances::<f64>(None, graph)?;
            let scale = exact
                .iter()
                .filter(|length| length.is_finite())
                .fold(0.0, |most: f64, length| most.max(length.abs()));
            let slack = 2.0 * scale * row.len() as f64 * T::epsilon().widen();
            let close = row.iter().zip(exact).all(|(found, exact)| {
                found.widen() == exact || (found.widen() - exact).abs() <= slack
            });
            verified(close, format_args!("a search from {from} finds other distances"))
        })
    }

    fn estimate<T: Real>(&self, device: &Device, graph: &Graph, cpu_searches: bool) -> Estimate {
        let (count, size) = (graph.vertex_count() as f64, size_of::<T>() as f64);
        // An update in `f64` costs two in `f32`, on either side.
        let updates = count.powi(3) * size / 4.0;
        let cpu_updates = if cpu_searches { count * repeated::updates(graph) } else { updates };
        let common = Estimate {
            cpu_seconds: 0.05e-9 * cpu_updates,
            bus_bytes: count * count * size,
            upload_bytes: graph.outgoing.bytes_to_upload(device, size_of::<T>()),
            ..Estimate::default()
        };
        if self.method == AllPairsMethod::Repeated {
            let device_bytes = 64.0 * count * graph.outgoing.targets.len() as f64;
            let (launches, waits) = (50.0 * count, 4.0 * count);
            return Estimate { job: "repeated searches", device_bytes, launches, waits, ..common };
        }
        // The one block that closes a round's diagonal tile takes as long as many launches.
        let launches = 20.0 * count / f64::from(kernels::TILE);
        Estimate { job: "floyd-warshall", device_operations: updates, launches, ..common }
    }

    fn solve<T: Real, R: Rounds<T>>(&self, mut matrix: R, graph: &Graph) -> Result<Vec<T>> {
        let (count, tiles) = (graph.vertex_count(), graph.vertex_count().div_ceil(R::TILE));
        let report = |done| proceed(self.observer.report(done, Some(tiles), None));
        for tile in 0..tiles {
            matrix.relax_through(tile)?;
            report(tile + 1)?;
        }
        let values = matrix.finish(count)?;
        if values.iter().step_by(count + 1).all(|&to_itself| to_itself >= T::zero()) {
            return Ok(values);
        }
        // A cycle is negative, or rounded sums went round one of length 0. Searches tell which.
        drop(values);
        repeated::solve(None, graph, &|_| report(tiles))
    }
}

fn reserve_matrix<T: Real>(side: usize) -> Result<Vec<T>> {
    reserve(side.saturating_mul(side), format_args!("a {side}×{side} matrix of {}", T::NAME))
}

pub(crate) fn kernels() -> Vec<KernelInfo> {
    let named = vec![KernelInfo::of::<inner::FwInner>()];
    [named, gpu::kernels::<f32>(), gpu::kernels::<f64>()].concat()
}
