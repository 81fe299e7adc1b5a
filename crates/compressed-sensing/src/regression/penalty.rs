//! The penalty λ · Σ (weight · ‖block‖ + ½ · ridge · ‖block‖²), and the duality gap that it gives.
//!
//! A block is a group of columns, or one by itself. A block without a penalty is *free*.

use super::Regression;
use crate::error::{Result, ensure};

/// A threshold or a ridge this large holds its block at 0, and still has a square.
const HUGE: f64 = 1e100;

pub(super) struct Penalty {
    /// Where each block starts among the members, and where the last ends.
    starts: Vec<usize>,
    /// Constant columns are in no block.
    members: Vec<usize>,
    /// For each column, those of its block.
    pub weights: Vec<f64>,
    pub ridges: Vec<f64>,
    pub nonnegative: bool,
}

/// How far some coefficients are from the best.
pub(super) struct Verdict {
    pub objective: f64,
    pub gap: f64,
    /// For each block, the λ that would balance its correlation. It is infinite without a threshold.
    pub pulls: Vec<f64>,
    /// The greatest of the finite ones.
    pub peak: f64,
}

impl Penalty {
    /// For a target and columns of these lengths. Each column's becomes the greatest in its block.
    pub fn new(options: &Regression, target_length: f64, lengths: &mut [f64]) -> Result<Self> {
        let weight = |j: usize| options.penalty_weights.as_ref().map_or(1.0, |weights| weights[j]);
        let label = |j: usize| options.groups.as_ref().map_or(j, |labels| labels[j]);
        let mut members: Vec<usize> = (0..lengths.len()).collect();
        members.sort_by_key(|&j| label(j));
        for pair in members.windows(2).filter(|pair| label(pair[0]) == label(pair[1])) {
            let (i, j) = (pair[0], pair[1]);
            let complaint = format_args!(
                "features {i} and {j}, counting from 0, are in one group but have different penalty weights"
            );
            ensure(weight(i) == weight(j), complaint)?;
        }
        members.retain(|&j| lengths[j] > 0.0);

        // Only the Euclidean length ties a group's members together.
        let are_tied = |&i: &usize, &j: &usize| {
            options.l1_ratio > 0.0 && label(i) == label(j) && weight(i) > 0.0
        };
        let (mut weights, mut ridges) = (vec![0.0; lengths.len()], vec![0.0; lengths.len()]);
        let mut starts = vec![0];
        for block in members.chunk_by(are_tied) {
            let length = block.iter().map(|&j| lengths[j]).fold(0.0, f64::max);
            for &j in block {
                lengths[j] = length;
                weights[j] = (options.l1_ratio * weight(j) / length).min(f64::MAX);
                let share = (1.0 - options.l1_ratio) * weight(j) / length;
                ridges[j] = (share * target_length / length).min(f64::MAX);
            }
            starts.push(starts[starts.len() - 1] + block.len());
        }
        Ok(Self { starts, members, weights, ridges, nonnegative: options.nonnegative })
    }

    pub fn blocks(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        self.starts.windows(2).map(|ends| &self.members[ends[0]..ends[1]])
    }

    pub fn block(&self, index: usize) -> &[usize] {
        &self.members[self.starts[index]..self.starts[index + 1]]
    }

    pub fn has_groups(&self) -> bool {
        self.blocks().len() < self.members.len()
    }

    pub fn threshold(&self, lambda: f64, column: usize) -> f64 {
        (lambda * self.weights[column]).min(HUGE)
    }

    pub fn ridge(&self, lambda: f64, column: usize) -> f64 {
        (lambda * self.ridges[column]).min(HUGE)
    }

    pub fn is_free(&self, lambda: f64, column: usize) -> bool {
        self.threshold(lambda, column) == 0.0 && self.ridge(lambda, column) == 0.0
    }

    /// How hard a correlation pulls a coefficient of 0 in a direction that is allowed.
    pub fn pull(&self, correlation: f64) -> f64 {
        if self.nonnegative { correlation.max(0.0) } else { correlation.abs() }
    }

    /// Judges x by its residual's squared length and correlations, each less its `rounding`.
    ///
    /// The dual point is the residual, shrunk until no block's pull exceeds λ; the ridge counts as
    /// more rows. No shrinking helps a free block, so until those are fitted there is no bound. A
    /// block with only a ridge is bounded by its strong convexity.
    pub fn judge(
        &self,
        lambda: f64,
        x: &[f64],
        (squares, correlation): (f64, &[f64]),
        rounding: f64,
    ) -> Verdict {
        let (mut smooth, mut norms, mut overlap, mut convex) = (squares / 2.0, 0.0, 0.0, 0.0);
        let (mut pulls, mut peak) = (Vec::with_capacity(self.blocks().len()), 0.0f64);
        for block in self.blocks() {
            let threshold = self.threshold(lambda, block[0]);
            if let [j] = *block
                && x[j] == 0.0
                && threshold > 0.0
            {
                let pull = (self.pull(correlation[j]) - rounding) / self.weights[j];
                peak = if pull > peak { pull } else { peak };
                pulls.push(pull);
                continue;
            }
            let (ridge, mut pull, mut length) = (self.ridge(lambda, block[0]), 0.0, 0.0);
            for &j in block {
                let net = correlation[j] - ridge * x[j];
                let size = if threshold == 0.0 && x[j] != 0.0 { net.abs() } else { self.pull(net) };
                pull += (size - rounding).max(0.0).powi(2);
                length += x[j] * x[j];
                overlap += if threshold > 0.0 { net * x[j] + rounding * x[j].abs() } else { 0.0 };
            }
            smooth += ridge * length / 2.0;
            norms += threshold * length.sqrt();
            if threshold > 0.0 {
                let pull = pull.sqrt() / self.weights[block[0]];
                peak = peak.max(pull);
                pulls.push(pull);
            } else {
                convex += if pull > 0.0 { pull / (2.0 * ridge) } else { 0.0 };
                pulls.push(f64::INFINITY);
            }
        }
        let (objective, shrink) = (smooth + norms, if peak > lambda { lambda / peak } else { 1.0 });
        let excess = (1.0 - shrink).powi(2) * smooth + (norms - shrink * overlap) + convex;
        let gap = if excess <= 0.0 { 0.0 } else { (excess / objective).min(1.0) };
        Verdict { objective, gap, pulls, peak }
    }
}
