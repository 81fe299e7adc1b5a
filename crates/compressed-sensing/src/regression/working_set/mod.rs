//! Paths by working sets, for several folds at once.
//!
//! In each round every fold solves its problem on a few columns. One pass over the matrix, which
//! they share, then gives each its duality gap and the columns that want in. A fold that is done
//! with one λ goes on to the next without waiting for the others.

mod active_set;
mod descent;
mod subproblem;

use ptx_launch::Stop;
use ptx_launch::unstable::parallel::*;

pub(super) use descent::{Descent, Tracker};

use super::Terms;
use super::folds::{Fold, Misfit};
use super::penalty::Verdict;
use super::problem::Problem;
use super::search::{Course, Point, Progress};
use crate::error::Result;
use crate::memory::{bytes_of, check_memory};
use crate::shortlist::Shortlist;
use subproblem::{Aim, Solver};

/// A round aims at no less than this share of the greatest pull. Aiming lower from far away would
/// fill the set with columns that later leave.
const REACH: f64 = 0.1;
/// A block whose pull is above this share of λ is always a candidate.
const NEARLY_IN: f64 = 0.95;
/// The blocks that may always join in a round, for each row, and their bounds. So may half as many
/// as are not 0.
const NEWCOMERS_FOR_A_ROW: f64 = 0.125;
const NEWCOMERS: [usize; 2] = [16, 512];
/// While a pull is this many times λ, the set is a guess, and is solved only to the rough slack.
const FAR: f64 = 2.0;
const ROUGH_SLACK: f64 = 0.02;
/// The rounds to wait for progress.
const PATIENCE: usize = 8;

/// Turns the vectors of some [`Misfit`]s into their correlations.
pub(super) struct Pass<'a> {
    pub run: &'a dyn Fn(Vec<Vec<f64>>) -> Result<Vec<Vec<f64>>>,
    /// As [`Problem::rounding`].
    pub rounding: f64,
}

/// One fold's way along the path.
struct Run<'a> {
    problem: &'a Problem<'a>,
    fold: &'a dyn Fold,
    course: &'a Course<'a>,
    keeps_terms: bool,
    solver: Solver<'a>,
    points: Vec<Point>,
    gap: f64,
    stage: Stage,
}

/// How the work on one λ stands.
struct Stage {
    rounds: usize,
    /// The λ that the last round was solved for, and the share of the tolerance for the next.
    aim: f64,
    strictness: f64,
    /// The least objective and gap, and the round that last lowered either.
    records: [f64; 2],
    last_progress: usize,
}

impl Stage {
    const NEW: Self = Self {
        rounds: 0,
        aim: f64::INFINITY,
        strictness: 0.5,
        records: [f64::INFINITY; 2],
        last_progress: 0,
    };

    fn stop(&mut self, verdict: &Verdict, tolerance: f64, limit: usize) -> Option<Stop> {
        let [objective, gap] = &mut self.records;
        if verdict.objective < *objective * (1.0 - 1e-14) || verdict.gap < 0.99 * *gap {
            (*objective, *gap) = (verdict.objective.min(*objective), verdict.gap.min(*gap));
            self.last_progress = self.rounds;
        }
        // A small gap says little of small coefficients, so a start is solved for at least once.
        if verdict.gap <= if self.rounds == 0 { 0.0 } else { tolerance } {
            Some(Stop::Converged)
        } else if self.rounds >= limit {
            Some(Stop::IterationLimit)
        } else {
            (self.rounds - self.last_progress >= PATIENCE).then_some(Stop::Stalled)
        }
    }
}

impl Run<'_> {
    fn lambda(&self) -> Option<f64> {
        self.course.lambdas.get(self.points.len()).copied()
    }

    fn misfit(&self) -> Misfit {
        self.fold.misfit(&self.solver.terms())
    }

    /// Judges the last round, and does the next unless the path has ended.
    fn advance(
        &mut self,
        misfit: &Misfit,
        correlation: &[f64],
        rounding: f64,
        limit: usize,
    ) -> Result<()> {
        let (penalty, terms) = (&self.problem.penalty, self.solver.terms());
        let growth = 1.0 + terms.iter().map(|term| term.1 * term.1).sum::<f64>().sqrt();
        while let Some(lambda) = self.lambda() {
            let residual = (misfit.squares, correlation);
            let verdict = penalty.judge(lambda, &self.solver.x, residual, rounding * growth);
            self.gap = verdict.gap;
            if let Some(stop) = self.stage.stop(&verdict, self.course.tolerance, limit) {
                self.record(&terms, &verdict, misfit.held_out, stop)?;
                // The verdict's pulls serve the next λ too, but 0 may be its answer already.
                if terms.is_empty() || self.lambda().is_none() {
                    continue;
                }
            }
            return self.solve(&verdict, self.problem.rounding() * growth);
        }
        Ok(())
    }

    fn record(&mut self, terms: &Terms, verdict: &Verdict, error: f64, stop: Stop) -> Result<()> {
        let terms = if self.keeps_terms { terms.clone() } else { Terms::new() };
        let left = (self.course.lambdas.len() - self.points.len()) as f64;
        check_memory(2.0 * left * bytes_of::<(usize, f64)>(terms.len()), "the path")?;
        self.points.push(Point { terms, error, gap: verdict.gap, peak: verdict.peak, stop });
        self.stage = Stage::NEW;
        Ok(())
    }

    fn solve(&mut self, verdict: &Verdict, rounding: f64) -> Result<()> {
        let (lambda, peak) = (self.course.lambdas[self.points.len()], verdict.peak);
        self.stage.rounds += 1;
        self.stage.aim = lambda.max((REACH * peak).min(self.stage.aim / 2.0));
        let (blocks, is_whole) = self.choose(verdict, self.stage.aim);
        let strict = self.stage.strictness * self.course.tolerance.min(0.1);
        let is_rough = !is_whole || peak > FAR * lambda;
        if !is_rough {
            self.stage.strictness /= 4.0;
        }
        let slack = if is_rough { strict.max(ROUGH_SLACK) } else { strict };
        let aim = Aim { threshold_lambda: self.stage.aim, ridge_lambda: lambda, slack, rounding };
        self.solver.solve(&blocks, aim, strict)
    }

    /// The blocks that are not 0, and the most eager of those that pass the strong rule (Tibshirani
    /// and others, 2012). Says whether that is every block whose pull exceeds λ.
    fn choose(&self, verdict: &Verdict, lambda: f64) -> (Vec<usize>, bool) {
        let (penalty, x) = (&self.problem.penalty, &self.solver.x);
        let bar = (2.0 * lambda - verdict.peak).clamp(0.0, NEARLY_IN * lambda);
        let (mut set, mut passed) = (Vec::new(), Vec::new());
        for (index, (block, &pull)) in penalty.blocks().zip(&verdict.pulls).enumerate() {
            if pull == f64::INFINITY || block.iter().any(|&j| x[j] != 0.0) {
                set.push(index);
            } else if pull > bar {
                passed.push(index);
            }
        }
        let always = (self.problem.shape().0 as f64 * NEWCOMERS_FOR_A_ROW) as usize;
        let mut eager = Shortlist::new(always.clamp(NEWCOMERS[0], NEWCOMERS[1]).max(set.len() / 2));
        for index in passed {
            let weight = penalty.weights[penalty.block(index)[0]];
            eager.offer((verdict.pulls[index] - lambda) * weight, index);
        }
        let (newcomers, best_left_out) = eager.finish();
        set.extend(newcomers);
        set.sort_unstable();
        (set, best_left_out <= 0.0)
    }
}

/// Each fold's point at each of the course's λs.
pub(super) fn follow(
    problem: &Problem<'_>,
    folds: &[&dyn Fold],
    course: &Course<'_>,
    pass: Pass<'_>,
    progress: &mut Progress<'_>,
) -> Result<Vec<Vec<Point>>> {
    let start = |place: usize| Run {
        problem,
        fold: folds[place],
        course,
        keeps_terms: course.folds[place].is_none(),
        solver: Solver::new(
            problem,
            folds[place],
            course.starts.get(place),
            course.lambdas.len() > 1,
        ),
        points: Vec::new(),
        gap: 1.0,
        stage: Stage::NEW,
    };
    let mut runs: Vec<Run<'_>> = (0..folds.len()).map(start).collect();
    let (limit, rounding) = (progress.limits.max_iterations, pass.rounding);
    let mut misfits: Vec<Misfit> = runs.par_iter().with_max_len(1).map(Run::misfit).collect();
    loop {
        let mut running: Vec<_> = runs.iter_mut().filter(|run| run.lambda().is_some()).collect();
        let vectors = misfits.iter_mut().map(|misfit| std::mem::take(&mut misfit.vector));
        let correlations = (pass.run)(vectors.collect())?;
        // A round ends with its own misfit, so that it wakes the pool only once.
        let rounds = running.par_iter_mut().enumerate().with_max_len(1).map(|(place, run)| {
            let advanced = run.advance(&misfits[place], &correlations[place], rounding, limit);
            advanced.map(|()| run.lambda().is_some().then(|| run.misfit()))
        });
        let outcomes: Vec<Result<Option<Misfit>>> = rounds.collect();
        misfits = outcomes.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        progress.report(running.iter().map(|run| run.gap).fold(0.0, f64::max))?;
        if misfits.is_empty() {
            return Ok(runs.into_iter().map(|run| run.points).collect());
        }
        progress.iterations += 1;
    }
}
