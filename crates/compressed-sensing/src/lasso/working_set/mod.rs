//! LASSO by working sets.
//!
//! Each round takes the support and the blocks most eager to join it, solves the problem on those
//! alone, and makes one pass over the matrix to see who else wants in. The small problem starts from
//! the true gradient, so rounding in its Gram matrix costs a round, and no accuracy.
//!
//! The device makes the pass over the matrix, and the host solves the small problem.

mod descent;
mod gram;
mod newton;

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::{Device, Real};

use super::Goal;
use super::gap::{allow_for_rounding, sum_dual, sum_primal};
use super::regulariser::Regulariser;
use crate::error::Result;
use crate::memory::{at_once, bytes_of, check_memory};
use crate::operator::{AnyColumns, AnyCombination, Direction, multiply_on_device};
use crate::shortlist::Shortlist;
use crate::solver::{Batch, HostBatch, HostVectors, Problem, Steps};
use descent::Subproblem;
use gram::Gram;

/// A round aims at no less than this fraction of the greatest correlation. Aiming lower from far
/// away would fill the set with columns that later leave.
const REACH: f64 = 0.04;
/// But λ falls by this factor at least: any small move may raise a long column's correlation.
const LEAST_FALL: f64 = 0.5;
/// The size of the first set, for each row of the matrix, and its bounds.
const FIRST_SHARE: f64 = 0.125;
const FIRST_SIZES: [usize; 2] = [16, 512];
/// The size of a set, for each block that is not 0.
const GROWTH: f64 = 1.5;

struct WorkingSet<T> {
    /// The signal's place in its group.
    place: usize,
    /// Those that stay from one round to the next come first, which keeps their products.
    blocks: Vec<usize>,
    /// The λ that they are solved for.
    lambda: f64,
    gram: Gram<T>,
    tolerance: f64,
    /// The greatest correlation that rounding does not explain.
    peak: f64,
}

impl<T> WorkingSet<T> {
    /// The blocks must ascend.
    fn change_to(&mut self, chosen: &[usize]) {
        let mut is_new = vec![true; chosen.len()];
        self.blocks.retain(|block| chosen.binary_search(block).map(|i| is_new[i] = false).is_ok());
        self.blocks.extend(chosen.iter().zip(is_new).filter(|pair| pair.1).map(|pair| pair.0));
    }
}

pub(super) struct Rounds<'p, T, R> {
    device: &'p Device,
    columns: AnyColumns<'p, T>,
    regulariser: &'p R,
    /// Between rounds, the candidate is Aᵀ times the residual.
    batch: HostBatch<'p, T, WorkingSet<T>>,
    /// The bytes for Gram matrices that are known to fit in memory.
    checked_bytes: f64,
}

impl<'p, T: Real, R: Regulariser> Rounds<'p, T, R> {
    pub fn new(
        device: &'p Device,
        problem: &'p Problem<'p, T>,
        columns: AnyColumns<'p, T>,
        goals: &[Goal<T>],
        regulariser: &'p R,
    ) -> Result<Self> {
        let batch = HostBatch::new(problem, |place, v| {
            let goal = &goals[place];
            goal.start.iter().for_each(|start| v.estimate.clone_from(start));
            v.show_estimate();
            v.candidate.clone_from(&goal.correlation);
            let (tolerance, peak) = (goal.tolerance, goal.lambda_max);
            WorkingSet {
                place,
                blocks: Vec::new(),
                lambda: f64::INFINITY,
                gram: Gram::EMPTY,
                tolerance,
                peak,
            }
        });
        let mut rounds = Self { device, columns, regulariser, batch, checked_bytes: 0.0 };
        if goals.iter().any(|goal| goal.start.is_some()) {
            rounds.survey()?;
        }
        Ok(rounds)
    }

    /// Chooses each signal's set, and fails if their Gram matrices would not fit in memory.
    fn choose_sets(&mut self) -> Result<()> {
        let (regulariser, most) = (self.regulariser, Gram::most_columns(self.columns));
        let [held, wanted, widest] = [0; 3].map(AtomicUsize::new);
        self.batch.each(|v, set| {
            set.lambda = v.control.max((REACH * set.peak).min(LEAST_FALL * set.lambda));
            set.change_to(&choose(v, regulariser, set.lambda));
            let len: usize = set.blocks.iter().map(|&b| regulariser.members(b).count()).sum();
            if len <= most {
                held.fetch_add(set.gram.values.len(), Relaxed);
                wanted.fetch_add(len * len, Relaxed);
                widest.fetch_max(len, Relaxed);
            }
        });
        let (widest, signals) = (widest.into_inner(), self.batch.problem.ys.len());
        let bytes = bytes_of::<T>(wanted.into_inner())
            + at_once(signals) * Gram::scratch_bytes(self.columns, widest);
        if bytes > self.checked_bytes {
            let more = bytes - bytes_of::<T>(held.into_inner());
            check_memory(more, format_args!("working sets of {widest} columns"))?;
            self.checked_bytes = bytes;
        }
        Ok(())
    }

    /// The pass over the matrix, and the sums for the duality gap.
    fn survey(&mut self) -> Result<()> {
        self.batch.find_residual()?;
        if self.device.gpu().is_some() {
            self.correlate_on_device()?;
        } else {
            self.batch.correlate()?;
        }
        let regulariser = self.regulariser;
        self.batch.each(|v, set| {
            sum_dual(v, regulariser, None);
            sum_primal(v, regulariser);
            set.peak = allow_for_rounding(v, regulariser);
        });
        Ok(())
    }

    /// candidate = Aᵀ residual, in one product for all the signals that are running.
    fn correlate_on_device(&mut self) -> Result<()> {
        let Problem { operator, ys, .. } = self.batch.problem;
        let residuals = vec![OnceLock::new(); ys.len()];
        self.batch.each(|v, set| _ = residuals[set.place].set(v.residual.clone()));
        let running = residuals.iter().enumerate();
        let (places, inputs): (Vec<usize>, Vec<&[T]>) =
            running.filter_map(|(place, residual)| Some((place, &residual.get()?[..]))).unzip();
        let products = multiply_on_device(self.device, *operator, Direction::Adjoint, &inputs)?;
        self.batch.each(|v, set| {
            v.candidate.clone_from(&products[places.partition_point(|&place| place < set.place)]);
        });
        Ok(())
    }
}

/// The blocks that are not 0, and those whose correlation most exceeds λ or is nearest to it.
fn choose<T: Real>(
    v: &HostVectors<'_, T>,
    regulariser: &impl Regulariser,
    lambda: f64,
) -> Vec<usize> {
    let blocks = 0..regulariser.blocks(v.scales.len());
    let is_zero = |block| regulariser.members(block).all(|j| v.estimate[j] == T::zero());
    let mut set: Vec<usize> = blocks.clone().filter(|&block| !is_zero(block)).collect();
    let [least, most] = FIRST_SIZES;
    let first = ((v.y.len() as f64 * FIRST_SHARE) as usize).clamp(least, most);
    let mut eager = Shortlist::new(first.max((set.len() as f64 * GROWTH) as usize) - set.len());
    for block in blocks {
        let scale = v.scales[regulariser.first_member(block)];
        if scale > T::zero() && is_zero(block) {
            eager.offer(regulariser.violation(block, &v.candidate, scale, lambda), block);
        }
    }
    set.extend(eager.finish().0);
    set.sort_unstable();
    set
}

impl<T: Real, R: Regulariser> Steps<T> for Rounds<'_, T, R> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        let (columns, regulariser) = (self.columns, self.regulariser);
        self.choose_sets()?;
        self.batch.each(|v, WorkingSet { blocks, lambda, gram, tolerance, .. }| {
            let slack = if *lambda > v.control { 1e-2 } else { tolerance.min(0.1) / 10.0 };
            let mut small = Subproblem::new(regulariser, v, blocks, *lambda, slack);
            if small.columns.len() <= Gram::most_columns(columns) {
                let gradient = |&j: &usize| v.candidate[j].widen() * v.scales[j].widen();
                gram.cover(columns, v.scales, &small.columns);
                small.solve_with_gram(&gram.values, small.columns.iter().map(gradient).collect());
            } else {
                small.solve_with_residual(
                    AnyCombination::new(columns, v.residual.clone()),
                    v.scales,
                );
            }
            for (j, value) in small.columns.into_iter().zip(small.x) {
                v.estimate[j] = T::of(value);
            }
            v.show_estimate();
        });
        self.survey()
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
