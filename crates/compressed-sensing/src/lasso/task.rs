//! Solves LASSO for a batch in which each signal has its own penalty, start and tolerance.

use ptx_launch::{Device, Gpu, Observer, Real};

use super::moduli::Moduli;
use super::referee::{GapJudge, Progress};
use super::regulariser::Regulariser;
use super::way::Way;
use super::{Groups, Lasso, fista, working_set};
use crate::Recovery;
use crate::error::{Result, ensure};
use crate::operator::{Direction, Width, multiply_on_device};
use crate::solver::{Limits, Method, Outcomes, Problem, Scaled, rounding};
use crate::vector::squared_norm;

const METHOD: Method =
    Method { name: "FISTA", divergence_advice: "use a smaller step, or let it choose its own" };

#[derive(Clone, Copy, Debug)]
pub(crate) enum Penalty {
    Lambda(f64),
    /// A fraction of λ_max.
    Ratio(f64),
}

impl Penalty {
    fn lambda(self, lambda_max: f64) -> f64 {
        match self {
            Self::Lambda(lambda) => lambda,
            Self::Ratio(ratio) => ratio * lambda_max,
        }
    }
}

/// One signal's problem.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a, T> {
    pub y: &'a [T],
    pub penalty: Penalty,
    pub start: Option<&'a [T]>,
    pub tolerance: f64,
}

/// The same in the solver's units.
pub(super) struct Goal<T> {
    pub lambda: f64,
    pub lambda_max: f64,
    pub start: Option<Vec<T>>,
    pub tolerance: f64,
    /// Aᵀy, which gave λ_max, and from which working sets start.
    pub correlation: Vec<T>,
}

impl<T: Real> Task<'_, T> {
    /// `length` is that of the measurements, and `correlation` is for length 1.
    fn goal(
        &self,
        regulariser: &impl Regulariser,
        scales: &[T],
        length: f64,
        correlation: Vec<T>,
    ) -> Goal<T> {
        let lambda_max = regulariser.peak(&correlation);
        let lambda = match self.penalty {
            Penalty::Lambda(lambda) => lambda / length,
            Penalty::Ratio(ratio) => ratio * lambda_max,
        };
        let start = self.start.map(|start| first_estimate(start, regulariser, scales, length));
        let goal = Goal { lambda, lambda_max, start, tolerance: self.tolerance, correlation };
        if lambda < lambda_max {
            return goal;
        }
        // The answer is 0. Any λ well clear of λ_max gives that exactly, whatever the rounding.
        Goal { lambda: if lambda_max > 0.0 { 2.0 * lambda_max } else { 1.0 }, start: None, ..goal }
    }
}

/// A start in the solver's units, moved to the nearest point that the regulariser allows.
fn first_estimate<T: Real>(
    start: &[T],
    regulariser: &impl Regulariser,
    scales: &[T],
    length: f64,
) -> Vec<T> {
    let rescaled = |(value, scale): (&T, &T)| T::of(value.widen() / length / scale.widen());
    let finite = |value: T| if value.is_finite() { value } else { T::zero() };
    let mut estimate: Vec<T> = start.iter().zip(scales).map(rescaled).map(finite).collect();
    // That is the prox for a step of 0.
    for block in 0..regulariser.blocks(estimate.len()) {
        regulariser.prox(block, &mut estimate, T::one(), T::zero(), T::zero());
    }
    estimate
}

/// The objective, over that of x = 0, for measurements of this length.
pub(super) fn relative_objective<T: Real>(
    found: &Recovery<T>,
    regulariser: &impl Regulariser,
    length: f64,
) -> f64 {
    let penalty = found.lambda.unwrap_or(0.0) / length * regulariser.total(&found.signal) / length;
    let ridge = regulariser.ridge().map_or(0.0, |ridge| ridge * squared_norm(&found.signal));
    found.residual.powi(2) + 2.0 * penalty + ridge / length / length
}

/// The same limits, for what is left of a job after so many iterations.
pub(crate) fn limits_after(limits: &Limits, spent: usize) -> Limits {
    let outer = limits.observer.clone();
    let observer =
        Observer::new(move |inner| outer.report(spent + inner.step, None, inner.residual));
    Limits { observer, max_iterations: limits.max_iterations - spent, ..limits.clone() }
}

impl Lasso {
    /// A solver that takes its penalties and tolerances from its tasks. Its working sets stall as
    /// soon as they are slow, so that the caller can choose between going on and giving up.
    pub(crate) fn for_tasks(limits: Limits) -> Self {
        Self { limits, progress: Progress::Brisk, ..Self::new(1.0) }
    }

    #[inline(never)]
    pub(crate) fn solve_tasks<T: Real>(
        &self,
        device: &Device,
        scaled: &Scaled<'_, T>,
        tasks: &[Task<'_, T>],
    ) -> Outcomes<T> {
        if scaled.operator.width() == Width::Complex {
            ensure(!self.l1.nonnegative, "a complex signal cannot be nonnegative")?;
            return self.solve_regularised(device, scaled, tasks, &Moduli);
        }
        self.solve_regularised(device, scaled, tasks, &self.l1)
    }

    pub(super) fn solve_by<T: Real>(
        &self,
        way: Way<'_, T>,
        device: &Device,
        scaled: &Scaled<'_, T>,
        tasks: &[Task<'_, T>],
        regulariser: &impl Regulariser,
    ) -> Outcomes<T> {
        self.solve_goals(device, scaled, tasks, regulariser, |problem, goals| {
            self.reach(way, device, problem, goals, regulariser)
        })
    }

    /// By FISTA on this GPU, which stalls as soon as it is slow.
    pub(crate) fn solve_groups<T: Real>(
        &self,
        gpu: &Gpu,
        scaled: &Scaled<'_, T>,
        tasks: &[Task<'_, T>],
        groups: &Groups,
    ) -> Outcomes<T> {
        self.solve_goals(&gpu.clone().into(), scaled, tasks, groups, |problem, goals| {
            let judges = goals.iter().map(|goal| GapJudge::for_fista(goal, Progress::Brisk));
            let steps = fista::OnGpu::new(gpu, problem, goals, groups, None)?;
            self.limits.solve(&METHOD, judges.collect(), steps)
        })
    }

    /// Takes the tasks to the solver's units for `reach`, and its results back.
    fn solve_goals<T: Real>(
        &self,
        device: &Device,
        scaled: &Scaled<'_, T>,
        tasks: &[Task<'_, T>],
        regulariser: &impl Regulariser,
        reach: impl Fn(&Problem<'_, T>, &[Goal<T>]) -> Outcomes<T>,
    ) -> Outcomes<T> {
        let batch: Vec<_> = tasks.iter().map(|task| task.y).collect();
        let mut outcomes = scaled.solve(&batch, |problem| {
            let ys: Vec<_> = problem.ys.iter().map(Vec::as_slice).collect();
            let correlations =
                multiply_on_device(device, problem.operator, Direction::Adjoint, &ys)?;
            let signals = problem.origins.iter().zip(correlations);
            let goals: Vec<_> = signals
                .map(|(&(place, length), correlation)| {
                    tasks[place].goal(regulariser, problem.scales, length, correlation)
                })
                .collect();
            let outcomes = reach(problem, &goals)?;
            let signals = outcomes.into_iter().zip(&goals).zip(&problem.origins);
            let finished = signals.map(|((outcome, goal), &(place, length))| {
                let lambda = Some(tasks[place].penalty.lambda(goal.lambda_max * length));
                self.no_worse_than_zero(Recovery { lambda, ..outcome? }, goal, regulariser, length)
            });
            Ok(finished.collect())
        })?;
        // Measurements of 0 never reach a solver.
        for (outcome, task) in outcomes.iter_mut().zip(tasks) {
            let Ok(found) = outcome else { continue };
            found.gap.get_or_insert(0.0);
            found.lambda.get_or_insert(task.penalty.lambda(0.0));
        }
        Ok(outcomes)
    }

    /// A solve that ends early may be worse than x = 0, after a poor start or too long a step.
    fn no_worse_than_zero<T: Real>(
        &self,
        mut found: Recovery<T>,
        goal: &Goal<T>,
        regulariser: &impl Regulariser,
        length: f64,
    ) -> Result<Recovery<T>> {
        if found.stop.is_converged()
            || relative_objective(&found, regulariser, length) <= 1.0 + 4.0 * rounding::<T>()
        {
            return Ok(found);
        }
        if self.step.is_some() && goal.start.is_none() {
            return Err(METHOD.diverged(found.iterations));
        }
        found.signal.fill(T::zero());
        let gap = (1.0 - goal.lambda / goal.lambda_max).max(0.0).powi(2);
        Ok(Recovery { residual: 1.0, gap: Some(gap), ..found })
    }

    fn reach<T: Real>(
        &self,
        way: Way<'_, T>,
        device: &Device,
        problem: &Problem<'_, T>,
        goals: &[Goal<T>],
        regulariser: &impl Regulariser,
    ) -> Outcomes<T> {
        let judges = |new: fn(&Goal<T>, Progress) -> GapJudge| {
            goals.iter().map(|goal| new(goal, self.progress)).collect()
        };
        if let Way::WorkingSets(columns) = way {
            let rounds = working_set::Rounds::new(device, problem, columns, goals, regulariser)?;
            return self.limits.solve(&METHOD, judges(GapJudge::for_working_sets), rounds);
        }
        let on_gpu = |gpu| {
            let steps = fista::OnGpu::new(gpu, problem, goals, regulariser, self.step)?;
            self.limits.solve(&METHOD, judges(GapJudge::for_fista), steps)
        };
        let on_cpu = || {
            let steps = fista::OnCpu::new(problem, goals, regulariser, self.step)?;
            self.limits.solve(&METHOD, judges(GapJudge::for_fista), steps)
        };
        device.dispatch(on_gpu, on_cpu)
    }
}
