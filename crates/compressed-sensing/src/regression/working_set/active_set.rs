//! The active-set method of Osborne, Presnell and Turlach (2000), with columns that enter in bunches.
//!
//! With the signs of the support held, the objective is a quadratic, and a Newton step solves it. A
//! step stops where a coefficient reaches 0, and goes on without that one. The Cholesky factor lasts
//! from one λ to the next, so a path costs about a solve for each column that enters or leaves.

use super::subproblem::{Aim, terms_among};
use crate::linalg::Factor;
use crate::regression::folds::Fold;
use crate::regression::penalty::Penalty;
use crate::vector::squared_norm;

/// This share more on the diagonal keeps the matrix definite. A step along a dependence among the
/// columns is then very long, and so ends where one of them leaves.
const MARGIN: f64 = 1e-13;
/// A column that the others explain but for this share enters only at the head of a bunch, so that
/// of two equal columns one takes all.
const DEPENDENT: f64 = 1e-10;
/// A bunch has this many columns, or a quarter as many as the support.
const LEAST_BUNCH: usize = 16;
const MOST_BUNCHES: usize = 64;

#[derive(Default)]
pub(super) struct ActiveSet {
    /// In the factor's order, each with the sign that it must keep, or 0 if it may have either.
    members: Vec<usize>,
    signs: Vec<f64>,
    /// The lower half of their products, by rows, from which another ridge is factorised.
    gram: Vec<Vec<f64>>,
    factor: Factor,
    ridge_lambda: f64,
}

/// One solve's problem.
#[derive(Clone, Copy)]
struct Task<'a> {
    fold: &'a dyn Fold,
    penalty: &'a Penalty,
    aim: Aim,
}

impl Task<'_> {
    fn threshold(self, column: usize) -> f64 {
        self.penalty.threshold(self.aim.threshold_lambda, column)
    }

    fn ridge(self, column: usize) -> f64 {
        self.penalty.ridge(self.aim.ridge_lambda, column)
    }

    fn margin(self, column: usize) -> f64 {
        MARGIN * self.fold.squares()[column]
    }

    fn sign(self, column: usize, value: f64) -> f64 {
        if self.penalty.nonnegative || self.threshold(column) > 0.0 { value.signum() } else { 0.0 }
    }
}

impl ActiveSet {
    /// Solves for the `moving` columns. They are among `all`, outside which x is 0.
    pub fn solve(
        &mut self,
        fold: &dyn Fold,
        penalty: &Penalty,
        aim: Aim,
        [all, moving]: [&[usize]; 2],
        x: &mut [f64],
    ) {
        let task = Task { fold, penalty, aim };
        self.cover(task, moving, x);
        let mut pulls = fold.correlate(&terms_among(all, x), &self.members);
        for ((pull, &j), sign) in pulls.iter_mut().zip(&self.members).zip(&self.signs) {
            *pull -= sign * task.threshold(j) + task.ridge(j) * x[j];
        }
        for bunch in 0..=MOST_BUNCHES {
            // The margin leaves this much of a correlation to the next round.
            let unsolved = 4.0 * MARGIN * self.step(pulls, x);
            let outside: Vec<usize> = moving.iter().copied().filter(|&j| x[j] == 0.0).collect();
            if outside.is_empty() || bunch == MOST_BUNCHES {
                return;
            }
            let correlations = fold.correlate(&terms_among(all, x), &outside);
            let excess =
                |&(j, correlation): &(usize, f64)| penalty.pull(correlation) - task.threshold(j);
            let mut eager: Vec<_> = outside.into_iter().zip(correlations).collect();
            eager.retain(|one| {
                excess(one) > aim.slack * task.threshold(one.0) + aim.rounding / 2.0 + unsolved
            });
            if eager.is_empty() {
                return;
            }
            eager.sort_by(|a, b| excess(b).total_cmp(&excess(a)));
            eager.truncate(LEAST_BUNCH.max(self.members.len() / 4));
            pulls = vec![0.0; self.members.len()];
            let entered = self.admit(task, &eager, false);
            pulls.extend(entered.iter().map(|one| excess(one).copysign(one.1)));
        }
    }

    /// Makes the members those of the moving columns that are not 0.
    fn cover(&mut self, task: Task<'_>, moving: &[usize], x: &[f64]) {
        let mut wanted = terms_among(moving, x);
        wanted.sort_unstable_by_key(|term| term.0);
        let is_wanted = |j: &usize| wanted.binary_search_by_key(j, |term| term.0).is_ok();
        for place in (0..self.members.len()).rev() {
            if !is_wanted(&self.members[place]) {
                self.remove(place, &mut vec![0.0; self.members.len()]);
            }
        }
        let has_ridge = self.members.iter().any(|&j| task.penalty.ridges[j] > 0.0);
        if has_ridge && self.ridge_lambda != task.aim.ridge_lambda {
            let extra =
                |place: usize| task.ridge(self.members[place]) + task.margin(self.members[place]);
            let entry = |i: usize, j: usize| self.gram[i][j] + if i == j { extra(i) } else { 0.0 };
            match Factor::of(self.members.len(), entry) {
                Some(factor) => self.factor = factor,
                None => *self = Self::default(),
            }
        }
        self.ridge_lambda = task.aim.ridge_lambda;
        self.signs = self.members.iter().map(|&j| task.sign(j, x[j])).collect();
        let mut known = self.members.clone();
        known.sort_unstable();
        wanted.retain(|term| known.binary_search(&term.0).is_err());
        self.admit(task, &wanted, true);
    }

    /// Adds columns, each with a value of its sign, and gives those that entered.
    fn admit(
        &mut self,
        task: Task<'_>,
        new: &[(usize, f64)],
        is_forced: bool,
    ) -> Vec<(usize, f64)> {
        let (first, mut entered) = (self.members.len(), Vec::new());
        let columns: Vec<usize> =
            self.members.iter().copied().chain(new.iter().map(|one| one.0)).collect();
        let mut places: Vec<usize> = (0..first).collect();
        for (place, overlaps) in (first..).zip(task.fold.overlaps(&columns, first)) {
            let (j, value) = new[place - first];
            let mut products: Vec<f64> = places.iter().map(|&place| overlaps[place]).collect();
            let mut row = products.clone();
            self.factor.solve(&mut row);
            let pivot = overlaps[place] + task.ridge(j) - squared_norm(&row);
            if is_forced || entered.is_empty() || pivot > DEPENDENT * overlaps[place] {
                self.factor.push(&row, (pivot + task.margin(j)).max(task.margin(j)).sqrt());
                products.push(overlaps[place]);
                self.gram.push(products);
                self.members.push(j);
                self.signs.push(task.sign(j, value));
                places.push(place);
                entered.push((j, value));
            }
        }
        entered
    }

    fn remove(&mut self, place: usize, solved: &mut Vec<f64>) {
        self.factor.remove(place, solved);
        self.gram.remove(place);
        self.gram[place..].iter_mut().for_each(|row| _ = row.remove(place));
        self.members.remove(place);
        self.signs.remove(place);
    }

    /// Moves the members to their best values, and gives the longest move. The pulls are minus the
    /// gradient. Every member that is left is not 0.
    fn step(&mut self, mut pulls: Vec<f64>, x: &mut [f64]) -> f64 {
        self.factor.solve(&mut pulls);
        let mut longest = 0.0f64;
        loop {
            let mut moves = pulls.clone();
            self.factor.solve_transposed(&mut moves);
            let room = |place: usize| match self.signs[place] * moves[place] < 0.0 {
                true => -x[self.members[place]] / moves[place],
                false => f64::INFINITY,
            };
            let rooms: Vec<f64> = (0..moves.len()).map(room).collect();
            let share = rooms.iter().copied().fold(1.0, f64::min);
            pulls.iter_mut().for_each(|pull| *pull *= 1.0 - share);
            for place in (0..moves.len()).rev() {
                let (j, change) = (self.members[place], share * moves[place]);
                longest = longest.max(change.abs());
                x[j] += change;
                let has_crossed = self.signs[place] * x[j] < 0.0 || (share == 1.0 && x[j] == 0.0);
                if rooms[place] <= share || has_crossed {
                    x[j] = 0.0;
                    self.remove(place, &mut pulls);
                }
            }
            if share == 1.0 {
                return longest;
            }
        }
    }
}
