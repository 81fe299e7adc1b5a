//! All-pairs shortest paths by blocked Floyd-Warshall (Venkataraman, Sahni and Mukhopadhyaya, 2003).
//!
//! The matrix is padded to whole tiles. Each round closes one tile on the diagonal, extends it to
//! its row and column of tiles, and then updates the rest. The last two phases are min-plus matrix
//! products, and nearly all of the work.

mod cpu;
mod cycle;
mod gpu;
mod inner;
mod kernels;
mod path;

use std::ops::ControlFlow;

use ptx_launch::{Device, KernelInfo, Observer, Progress, Real};

pub use inner::{fw_inner, fw_inner_ptx};

use crate::error::{Result, ensure, proceed};
use crate::memory::reserve;
use crate::{Error, Graph};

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
    observer: Observer,
}

/// The result of [`AllPairs`]: a square matrix, with infinity where there is no path.
#[derive(Clone, Debug)]
pub struct Distances<T = f64> {
    count: usize,
    values: Vec<T>,
}

impl<T: Real> Distances<T> {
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
    /// The padded matrix.
    fn finish(self) -> Result<Vec<T>>;
}

impl AllPairs {
    /// Calls `callback` as rounds finish. It cancels the job by returning `Break`.
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: Observer::new(callback) }
    }

    /// Runs in `f64`.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Distances> {
        self.run_in(device, graph)
    }

    /// Runs in the precision `T`.
    pub fn run_in<T: Real>(&self, device: &Device, graph: &Graph) -> Result<Distances<T>> {
        let count = graph.vertex_count();
        // On any device the result comes to the host, so see first that it can.
        reserve_matrix::<T>(count)?;
        check_range::<T>(graph)?;
        let values = device.dispatch(
            |gpu| self.solve(gpu::Matrix::new(gpu, graph, self.observer.is_listening())?, count),
            || self.solve(cpu::Matrix::new(graph)?, count),
        )?;
        if values.iter().step_by(count + 1).all(|&to_itself: &T| to_itself >= T::zero()) {
            return Ok(Distances { count, values });
        }
        Err(match cycle::vertex_on_negative_cycle(graph) {
            Some(vertex) => Error::NegativeCycle { vertex },
            None => Error::Invalid(format!(
                "a cycle is so close to length 0 that rounding in {} makes it negative",
                T::NAME
            )),
        })
    }

    fn solve<T: Real, R: Rounds<T>>(&self, mut matrix: R, count: usize) -> Result<Vec<T>> {
        let tiles = count.div_ceil(R::TILE);
        for tile in 0..tiles {
            matrix.relax_through(tile)?;
            proceed(self.observer.report(tile + 1, Some(tiles), None))?;
        }
        let (mut values, side) = (matrix.finish()?, tiles * R::TILE);
        if side > count {
            (0..count)
                .for_each(|row| values.copy_within(row * side..row * side + count, row * count));
            values.truncate(count * count);
        }
        Ok(values)
    }
}

fn reserve_matrix<T: Real>(side: usize) -> Result<Vec<T>> {
    reserve(side.saturating_mul(side), format_args!("a {side}×{side} matrix of {}", T::NAME))
}

/// A length that overflowed would pass for "no path", so refuse weights that could.
fn check_range<T: Real>(graph: &Graph) -> Result<()> {
    let Some(weights) = &graph.outgoing.weights else { return Ok(()) };
    let heaviest = |row| {
        weights[graph.outgoing.span(row)]
            .iter()
            .fold(0.0, |most: f64, weight| most.max(weight.abs()))
    };
    let longest: f64 = (0..graph.vertex_count()).map(heaviest).sum();
    let complaint =
        format_args!("path lengths could reach {longest:e}, which overflows {}", T::NAME);
    ensure(longest <= T::max_value().widen() / 2.0, complaint)
}

pub(crate) fn kernels() -> Vec<KernelInfo> {
    fn tuned<T: Real>() -> [KernelInfo; 4] {
        [
            KernelInfo::of::<kernels::Fill<T>>(),
            KernelInfo::of::<kernels::Diagonal<T>>(),
            KernelInfo::of::<kernels::Cross<T>>(),
            KernelInfo::of::<kernels::Rest<T>>(),
        ]
    }
    [&[KernelInfo::of::<inner::FwInner>()][..], &tuned::<f32>(), &tuned::<f64>()].concat()
}
