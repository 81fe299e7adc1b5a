//! What is known of a graph's weights, and the bucket widths that suit them.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use crate::Graph;
use crate::error::{Result, ensure};
use crate::graph::{Csr, Derived, WeightRange};

const SAMPLED_ARCS: usize = 1024;
/// A small graph has one arc in this many sampled, lest sorting them take much of a search's time.
const ARCS_PER_SAMPLE: usize = 512;
const FEWEST_SAMPLED_ARCS: usize = 32;
/// The arcs shorter than a bucket that a search should meet at each vertex. More would repeat
/// work, and fewer would leave too little in a bucket to share.
const LIGHT_ARCS: f64 = 2.0;
/// The same for the horizon, which must be far enough off for the search to spread everywhere.
const ARCS_WITHIN_HORIZON: f64 = 8.0;
/// It is also past this share of the weights, so that only vertices with few arcs lie beyond it.
const SHARE_WITHIN_HORIZON: f64 = 1.0 / 16.0;
const MOST_BUCKETS_AHEAD: f64 = 4096.0;
/// In a typical weight, none counts for more than this many medians.
const OUTLIER: f64 = 64.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lengths {
    pub any_negative: bool,
    /// The CPU's delta.
    pub(super) bucket_width: f64,
    /// The buckets that nearly every arc stays within.
    pub(super) buckets_ahead: usize,
    /// How far off a horizon should be, unless vertices have too few arcs for one to pay.
    pub(super) horizon_reach: Option<f64>,
    /// No path without a repeated vertex is longer, either way.
    longest_path: f64,
    /// The greatest magnitude, if some weight is negative and all are whole numbers.
    greatest_whole: Option<f64>,
}

/// A bound on the paths without a repeated vertex. It is tightened only if it could overflow.
fn longest_path(csr: &Csr, range: WeightRange) -> f64 {
    let loose = range.greatest.max(-range.least) * csr.rows() as f64;
    if loose <= longest_allowed::<f32>() / 2.0 {
        return loose;
    }
    let greatest_in = |row| csr.span(row).map(|arc| csr.weight(arc).abs()).fold(0.0, f64::max);
    (0..csr.rows()).map(greatest_in).sum()
}

fn greatest_whole(weights: &[f64]) -> Option<f64> {
    let magnitude = |&weight: &f64| (weight as i64 as f64 == weight).then(|| weight.abs());
    weights.par_iter().map(magnitude).try_reduce(|| 0.0, |a, b| Some(a.max(b)))
}

/// Whether two whole numbers of this size add up without rounding.
fn adds_exactly<T: Real>(whole: f64) -> bool {
    whole.abs() * T::epsilon().widen() <= 1.0
}

impl Derived for Lengths {
    fn derive(graph: &Graph) -> Result<Self> {
        Ok(Self::new(&graph.outgoing, *graph.derived()?))
    }
}

impl Lengths {
    /// A length that overflowed would pass for "no path", so weights that could are refused.
    pub fn of<T: Real>(graph: &Graph) -> Result<Self> {
        let lengths = *graph.derived::<Self>()?;
        let complaint = format_args!(
            "path lengths could reach {:e}, which overflows {}",
            lengths.longest_path,
            T::NAME
        );
        ensure(lengths.longest_path <= longest_allowed::<T>(), complaint).map(|()| lengths)
    }

    /// Rounding could lead Bellman-Ford round a cycle of length 0, so it needs whole numbers.
    pub(super) fn suit_parallel_search<T: Real>(self) -> bool {
        !self.any_negative || self.greatest_whole.is_some_and(adds_exactly::<T>)
    }

    /// Whether weights, of which some are negative, add to these distances without rounding.
    pub(super) fn add_exactly_to<T: Real>(self, distances: &[T]) -> bool {
        let is_small =
            |&distance: &T| distance == T::infinity() || adds_exactly::<T>(distance.widen());
        self.greatest_whole.is_some_and(adds_exactly::<T>) && distances.iter().all(is_small)
    }

    fn new(csr: &Csr, range: WeightRange) -> Self {
        let least = range.least;
        let samples =
            (csr.targets.len() / ARCS_PER_SAMPLE).clamp(FEWEST_SAMPLED_ARCS, SAMPLED_ARCS);
        // Arcs lead to hubs, so on a skewed graph this is far above the mean degree.
        let degree_met =
            sampled_mean(csr, samples, |arc| csr.degree(csr.targets[arc] as usize).into());
        // Quantiles, because a few huge weights would carry off a mean.
        let positive = sampled_positive_weights(csr, samples);
        let quantile = |share: f64| {
            positive.get((share * positive.len() as f64) as usize).copied().unwrap_or(1.0)
        };
        let bucket_width =
            if least < 0.0 { f64::INFINITY } else { quantile((LIGHT_ARCS / degree_met).min(0.9)) };
        let within_horizon = (ARCS_WITHIN_HORIZON / degree_met).max(SHARE_WITHIN_HORIZON);
        Self {
            any_negative: least < 0.0,
            bucket_width,
            buckets_ahead: (quantile(0.99) / bucket_width).min(MOST_BUCKETS_AHEAD) as usize + 3,
            horizon_reach: (least >= 0.0 && within_horizon < 0.5).then(|| quantile(within_horizon)),
            longest_path: longest_path(csr, range),
            greatest_whole: csr.weights.as_deref().filter(|_| least < 0.0).and_then(greatest_whole),
        }
    }
}

fn sampled_arcs(csr: &Csr, samples: usize) -> impl ExactSizeIterator<Item = usize> {
    (0..csr.targets.len()).step_by(csr.targets.len() / samples + 1)
}

fn sampled_mean(csr: &Csr, samples: usize, value: impl Fn(usize) -> f64) -> f64 {
    sampled_arcs(csr, samples).map(value).sum::<f64>() / sampled_arcs(csr, samples).len() as f64
}

/// In rising order.
fn sampled_positive_weights(csr: &Csr, samples: usize) -> Vec<f64> {
    let mut positive: Vec<f64> = sampled_arcs(csr, samples)
        .map(|arc| csr.weight(arc))
        .filter(|&weight| weight > 0.0)
        .collect();
    positive.sort_unstable_by(f64::total_cmp);
    positive
}

/// About the mean weight but for a few huge ones, or 1 if that is not positive.
pub(super) fn typical_weight(csr: &Csr) -> f64 {
    let positive = sampled_positive_weights(csr, SAMPLED_ARCS);
    let cap = positive.get(positive.len() / 2).map_or(0.0, |median| OUTLIER * median);
    let mean = sampled_mean(csr, SAMPLED_ARCS, |arc| csr.weight(arc).min(cap));
    if mean > 0.0 { mean } else { 1.0 }
}

/// Leaves room above every distance for a value that means "none".
pub(super) fn longest_allowed<T: Real>() -> f64 {
    T::max_value().widen() / 256.0
}
