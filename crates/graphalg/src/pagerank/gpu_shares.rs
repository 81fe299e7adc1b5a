//! How each vertex shares out its rank, worked out on a GPU as `shares.rs` does on the host.

use std::sync::Arc;

use ptx_launch::ptx::Emitter;
use ptx_launch::unstable::upload_with;
use ptx_launch::{Buffer, Gpu, Grid, Kernel, Params, Real, parameters};

use super::shares::OutWeights;
use crate::Graph;
use crate::advance::pull::{GpuLayout, arranged_on_host};
use crate::advance::{Row, fold_rows};
use crate::error::Result;
use crate::graph::Rows;

parameters! {
    /// A thread for each vertex finds the weight that leaves it, in units of its heaviest edge.
    /// The results are in the layout's order.
    pub(super) struct Weigh<'a> {
        outgoing: Rows<'a>,
        weights: &'a Buffer<f64>,
        n: u32,
        places: &'a Buffer<u32>,
        units: &'a mut Buffer<f64>,
        totals: &'a mut Buffer<f64>,
        divisors: &'a mut Buffer<u32>,
        any_negative: &'a mut Buffer<u32>,
    }
}

impl Kernel for Weigh<'_> {
    const NAME: &'static str = "pagerank_weigh";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (vertex, saw_negative) = (k.global_thread(), k.var(false));
        let real = vertex.lt(p.n);
        let (row, place) = (Row::load(p.outgoing, vertex, real), p.places.load_if(real, vertex, 0));
        let checked_weight = |_, arc| {
            let weight = p.weights.load(arc);
            saw_negative.update(|seen| seen | weight.lt(0.0));
            weight
        };
        let unit = fold_rows(k, row, f64::MIN_POSITIVE, checked_weight, |a, b| a.max(b));
        k.when(saw_negative.get(), || p.any_negative.store_relaxed(0, 1));
        k.when(real, || p.units.store(place, unit));
        // The whole warp reads the unit of a long row.
        k.warp_barrier();
        let in_units =
            |row: Row<'k>, arc| p.weights.load(arc) / p.units.load(p.places.load(row.vertex));
        let total = fold_rows(k, row, 0.0, in_units, |a, b| a + b);
        k.when(real, || {
            p.totals.store(place, total);
            p.divisors.store(place, total.gt(0.0).select(1, 0));
        });
    }
}

parameters! {
    /// Gives each of the layout's arcs its share of its source's rank.
    pub(super) struct Share<'a, T> {
        sources: &'a Buffer<u32>,
        /// Where each arc's weight is.
        origins: &'a Buffer<u32>,
        arcs: u32,
        weights: &'a Buffer<f64>,
        units: &'a Buffer<f64>,
        totals: &'a Buffer<f64>,
        shares: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Share<'_, T> {
    const NAME: &'static str = "pagerank_share";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.grid_range(p.arcs, |arc| {
            let (source, weight) = (p.sources.load(arc), p.weights.load(p.origins.load(arc)));
            let total = p.totals.load(source);
            let share = total.gt(0.0).select(weight / p.units.load(source) / total, 0.0);
            p.shares.store(arc, share.cast::<T>());
        });
    }
}

/// Each vertex's out-degree, in the layout's order.
pub(super) struct OutDegrees(Buffer<u32>);

pub(super) struct ByWeight<T> {
    /// 1, or 0 if the vertex dangles.
    divisors: Buffer<u32>,
    of_arcs: Buffer<T>,
}

pub(super) enum GpuShares<T> {
    Equal(Arc<OutDegrees>),
    ByWeight(Arc<ByWeight<T>>),
}

impl<T: Real> GpuShares<T> {
    pub fn of(gpu: &Gpu, graph: &Graph, layout: &GpuLayout, weighted: bool) -> Result<Self> {
        let resident = &graph.outgoing.resident;
        let out_degrees = || -> Result<_> {
            let degrees = graph.outgoing.on(gpu)?.out_degrees(gpu)?;
            Ok(OutDegrees(layout.numbers.arrange(gpu, &degrees)?))
        };
        match graph.outgoing.weights.as_deref().filter(|_| weighted) {
            Some(weights) => resident
                .get_or_upload(gpu, || ByWeight::new(gpu, graph, layout, weights))
                .map(Self::ByWeight),
            None => resident.get_or_upload(gpu, out_degrees).map(Self::Equal),
        }
    }

    /// The parts that each vertex's rank is cut into; 0 if it dangles.
    pub fn divisors(&self) -> &Buffer<u32> {
        match self {
            Self::Equal(degrees) => &degrees.0,
            Self::ByWeight(shares) => &shares.divisors,
        }
    }

    /// Each arc's share of its source's rank, unless they are equal.
    pub fn of_arcs(&self) -> Option<&Buffer<T>> {
        match self {
            Self::Equal(_) => None,
            Self::ByWeight(shares) => Some(&shares.of_arcs),
        }
    }
}

impl<T: Real> ByWeight<T> {
    /// If the GPU has no room to sort the arcs, the host does it.
    fn new(gpu: &Gpu, graph: &Graph, layout: &GpuLayout, weights: &[f64]) -> Result<Self> {
        match Self::worked_out(gpu, graph, layout, weights) {
            Err(error) if error.is_full_gpu() => Self::uploaded(gpu, graph),
            outcome => outcome,
        }
    }

    fn uploaded(gpu: &Gpu, graph: &Graph) -> Result<Self> {
        let leaving = graph.derived::<OutWeights>()?;
        let (numbers, rows) =
            arranged_on_host(graph, Some(&|from, weight| leaving.share(from, weight)));
        let divisors: Vec<_> = numbers.order.iter().map(|&from| leaving.divisor(from)).collect();
        let shares = rows.weights.unwrap_or_default();
        let of_arcs = upload_with(gpu, shares.len(), |start, piece| {
            piece.iter_mut().zip(&shares[start..]).for_each(|(to, &share)| *to = T::of(share));
        })?;
        Ok(Self { divisors: gpu.upload(&divisors)?, of_arcs })
    }

    fn worked_out(gpu: &Gpu, graph: &Graph, layout: &GpuLayout, weights: &[f64]) -> Result<Self> {
        let (outgoing, count) = (graph.outgoing.on(gpu)?, graph.vertex_count());
        let origins = &outgoing.origins(gpu, &layout.numbers)?;
        // A share fits any precision, but a weight need not.
        let weights = &gpu.upload(weights)?;
        let (units, totals) = (&mut gpu.allocate(count)?, &mut gpu.allocate(count)?);
        let (mut divisors, mut any_negative) = (gpu.allocate(count)?, gpu.zeros(1)?);
        let weigh = Weigh {
            outgoing: outgoing.rows(),
            weights,
            n: count as u32,
            places: layout.numbers.places(),
            units,
            totals,
            divisors: &mut divisors,
            any_negative: &mut any_negative,
        };
        // SAFETY: the rows are valid with a weight for each arc, and every place is a vertex.
        unsafe { gpu.launch(Grid::threads(count as u32), weigh) }?;

        let (sources, arcs) = (layout.incoming.rows().targets, outgoing.arc_count());
        let mut of_arcs = gpu.allocate(arcs as usize)?;
        let share = Share { sources, origins, arcs, weights, units, totals, shares: &mut of_arcs };
        // SAFETY: every source is a vertex, and every origin an arc.
        unsafe { gpu.launch(Grid::strided(arcs as usize), share) }?;
        if any_negative.download()? != [0] {
            graph.heaviest()?;
        }
        Ok(Self { divisors, of_arcs })
    }
}
