//! Several of OMP's steps for one pass over a dense matrix.
//!
//! The next atoms are nearly always among the columns that match the residual best now. So a round
//! takes several steps that choose from such a shortlist alone. One matrix product then gives the
//! whole gradient at each of their residuals, and the steps are kept up to the first that chose
//! another atom than its gradient does. A wrong guess costs time, and never changes the answer.

use std::collections::VecDeque;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::in_pool;

use super::growing::{Atoms, Fit};
use super::{Choice, Pursuit};
use crate::Operator;
use crate::error::Result;
use crate::memory::{bytes_of, check_memory};
use crate::operator::{Dense, Direction, Selection, Structure, Width, multiply_on_cpu};
use crate::solver::{HostVectors, Problem, Sum};
use crate::top_k::{keep_largest_on_cpu, largest_entry};
use crate::vector::squared_norm;

/// A pass over a matrix with fewer values is too short to be worth saving.
const LEAST_VALUES: usize = 1 << 17;
/// A batch shares its passes anyway. At 1000×4000, looking ahead is twice as fast for 4 signals, and
/// a quarter slower for 16.
const MOST_SIGNALS: usize = 8;
/// The steps of a round. They double after a round that kept all, and else fall to those kept.
/// At 2000×8000, a limit of 24 or 96 takes about as long as 48.
const LEAST_DEPTH: usize = 4;
const FIRST_DEPTH: usize = 16;
const MOST_DEPTH: usize = 48;
/// The columns on the shortlist for each step of a round. 2 does as well, and 8 is slower.
const LISTED_PER_STEP: usize = 4;
/// A round's gradients, its residuals and its shortlist are each at most one part in this many of
/// the matrix, unless the round has the least depth.
const SHARE: usize = 16;

/// What the lookaheads of a batch have in common.
#[derive(Clone, Copy)]
pub(super) struct Plan<'p, T> {
    operator: &'p dyn Operator<T>,
    matrix: Dense<'p, T>,
    most_atoms: usize,
    most_depth: usize,
}

impl<'p, T: Real> Plan<'p, T> {
    /// There is none where looking ahead would not pay, or might not fit in memory.
    pub fn new(problem: &Problem<'p, T>, pursuit: Pursuit) -> Option<Self> {
        let (operator, signals) = (problem.operator, problem.ys.len());
        let Structure::Dense(matrix) = operator.structure() else { return None };
        let (rows, columns) = matrix.shape();
        let is_real_omp = pursuit.choice == Choice::OneMore && operator.width() == Width::Real;
        if !is_real_omp || signals > MOST_SIGNALS || rows * columns < LEAST_VALUES {
            return None;
        }
        let most_atoms = pursuit.sparsity.min(rows).min(Selection::room(matrix) / signals);
        let most_depth = (rows.min(columns) / SHARE / signals).clamp(LEAST_DEPTH, MOST_DEPTH);

        let copied = most_atoms + LISTED_PER_STEP * most_depth;
        let copies = if matrix.is_by_rows() { copied * rows } else { 0 };
        // The product has copies of its operands, and the signal's own five vectors are still to come.
        let round = (2 * most_depth + 5) * (rows + columns + most_atoms);
        let bytes = signals as f64 * bytes_of::<T>(most_atoms.pow(2) / 2 + copies + round);
        check_memory(bytes, "OMP").ok()?;
        Some(Self { operator, matrix, most_atoms, most_depth })
    }
}

/// One signal's steps, worked out before they are asked for.
pub(super) struct Lookahead<'p, T: Real> {
    plan: Plan<'p, T>,
    scales: &'p [T],
    /// The residual past which nobody will ask for a step.
    goal: f64,
    depth: usize,
    atoms: Atoms<'p, T>,
    /// The fit of the latest step taken, and those of the steps that are ready.
    taken: Fit<T>,
    ready: VecDeque<Fit<T>>,
    /// At the last of those fits, with 0 for its atoms. It is empty before the first round.
    gradient: Vec<T>,
}

impl<'p, T: Real> Lookahead<'p, T> {
    pub fn new(plan: Plan<'p, T>, v: &HostVectors<'p, T>, goal: f64) -> Self {
        Self {
            plan,
            scales: v.scales,
            goal,
            depth: FIRST_DEPTH.min(plan.most_depth),
            atoms: Atoms::new(plan.matrix, v.scales, v.y),
            taken: Fit::on_no_atoms(v.y),
            ready: VecDeque::new(),
            gradient: Vec::new(),
        }
    }

    /// Makes a step ready, unless no more atoms can be added this way. Says whether one is.
    pub fn prepare(&mut self) -> Result<bool> {
        if self.ready.is_empty() && self.atoms.indices().len() < self.plan.most_atoms {
            // A round shares out many small products, which is cheaper from inside the pool.
            in_pool(|| self.run_round())?;
        }
        Ok(!self.ready.is_empty())
    }

    /// Takes the step that is ready. The support is in ascending order.
    pub fn step(&mut self, v: &mut HostVectors<'_, T>, support: &mut Vec<usize>) {
        let Some(fit) = self.ready.pop_front() else { return };
        let atoms = &self.atoms.indices()[..fit.values.len()];
        let new = atoms[support.len()];
        support.insert(support.partition_point(|&entry| entry < new), new);
        v.candidate.fill(T::zero());
        atoms.iter().zip(&fit.values).for_each(|(&j, &value)| v.candidate[j] = value);
        v.commit();
        v.residual.copy_from_slice(&fit.residual);
        v.status[Sum::Residual] = squared_norm(&fit.residual);
        self.taken = fit;
    }

    fn run_round(&mut self) -> Result<()> {
        if self.gradient.is_empty() {
            self.gradient = self.gradients(std::slice::from_ref(&self.taken))?.remove(0);
        }
        let known = self.atoms.indices().len();
        let mut fits = self.guess();
        if fits.is_empty() {
            return Ok(());
        }
        let mut gradients = self.gradients(&fits)?;
        // The first atom was chosen from a whole gradient, and so is no guess.
        let guesses = self.atoms.indices()[known + 1..].iter().zip(&gradients);
        let right = guesses
            .take_while(|&(&guess, gradient)| largest_entry(gradient, Width::Real) == Some(guess));
        let kept = 1 + right.count();

        let depth = if kept == fits.len() { 2 * self.depth } else { kept };
        self.depth = depth.clamp(LEAST_DEPTH, self.plan.most_depth);
        self.atoms.truncate(known + kept);
        self.gradient = gradients.swap_remove(kept - 1);
        fits.truncate(kept);
        self.ready = fits.into();
        Ok(())
    }

    /// Adds a round's atoms from the shortlist, and gives the fit after each.
    fn guess(&mut self) -> Vec<Fit<T>> {
        let shortlist = self.shortlist();
        let steps = self.depth.min(self.plan.most_atoms - self.atoms.indices().len());
        let mut is_added = vec![false; shortlist.indices().len()];
        let mut slopes: Vec<T> = shortlist.indices().iter().map(|&j| self.gradient[j]).collect();
        let mut fits = Vec::new();
        while let Some(best) = largest_entry(&slopes, Width::Real)
            && let Some(fit) =
                self.atoms.add(shortlist.indices()[best], fits.last().unwrap_or(&self.taken))
        {
            is_added[best] = true;
            if fits.len() + 1 == steps || squared_norm(&fit.residual).sqrt() <= self.goal {
                slopes.clear();
            } else {
                slopes = shortlist.apply_adjoint(self.scales, &fit.residual);
                let added = slopes.iter_mut().zip(&is_added).filter(|pair| *pair.1);
                added.for_each(|(slope, _)| *slope = T::zero());
            }
            fits.push(fit);
        }
        fits
    }

    /// The columns with the largest entries of the gradient, in ascending order.
    fn shortlist(&self) -> Selection<'p, T> {
        let (mut largest, columns) = (self.gradient.clone(), self.gradient.len());
        let count = (LISTED_PER_STEP * self.depth).min(columns.div_ceil(SHARE));
        keep_largest_on_cpu(&mut largest, Width::Real, count);
        let listed = (0..columns).filter(|&j| largest[j] != T::zero());
        Selection::new(self.plan.matrix, listed.collect())
    }

    /// The gradient at each fit, with 0 for its atoms.
    fn gradients(&self, fits: &[Fit<T>]) -> Result<Vec<Vec<T>>> {
        let mut gradients = vec![vec![T::zero(); self.scales.len()]; fits.len()];
        let pairs =
            fits.iter().zip(&mut gradients).map(|(fit, to)| (&fit.residual[..], &mut to[..]));
        multiply_on_cpu(self.plan.operator, Direction::Adjoint, pairs.collect())?;
        for (gradient, fit) in gradients.iter_mut().zip(fits) {
            gradient.iter_mut().zip(self.scales).for_each(|(value, &scale)| *value *= scale);
            self.atoms.indices()[..fit.values.len()].iter().for_each(|&j| gradient[j] = T::zero());
        }
        Ok(gradients)
    }
}
