//! LASSO: minimises ½‖y − Ax‖² + λ‖x‖₁.
//!
//! On the CPU, an explicit matrix is solved by working sets. Anything else is solved by FISTA.
//! Both see columns of length 1 with a weighted penalty, which is the same problem, better
//! conditioned. Both are stopped by the duality gap.

mod fista;
mod gap;
mod working_set;

use ptx_launch::{Device, Real};

pub(crate) use fista::kernels;

use crate::error::{Result, check_batch, check_finite, check_len, check_step, ensure};
use crate::operator::{Direction, multiply_on_device};
use crate::solver::{
    Limits, Method, Outcomes, Problem, Scaled, Scaling, limit_options, run_methods,
};
use crate::{Operator, Recovery};
use gap::GapJudge;
use working_set::Columns;

const METHOD: Method =
    Method { name: "FISTA", divergence_advice: "use a smaller step, or let it choose its own" };

/// LASSO: the x that minimises ½‖y − Ax‖² + λ‖x‖₁.
///
/// scikit-learn's `alpha` is λ divided by the number of rows, and PyLops' `eps` is 2λ.
///
/// ```
/// use compressed_sensing::{DenseMatrix, Device, Lasso};
///
/// let identity = DenseMatrix::from_rows(2, 2, &[1.0f64, 0.0, 0.0, 1.0])?;
/// let found = Lasso::new(1.0).run(&Device::auto(), &identity, &[3.0, 0.8])?;
/// assert!((found.signal[0] - 2.0).abs() < 1e-6 && found.signal[1] == 0.0);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Lasso {
    penalty: Penalty,
    nonnegative: bool,
    working_sets: bool,
    step: Option<f64>,
    limits: Limits,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Penalty {
    Lambda(f64),
    /// A fraction of λ_max.
    Ratio(f64),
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
struct Goal<T> {
    lambda: f64,
    lambda_max: f64,
    start: Option<Vec<T>>,
    tolerance: f64,
    /// Aᵀy.
    correlation: Vec<T>,
}

impl Lasso {
    /// A solver for this λ, which must be above 0.
    pub fn new(lambda: f64) -> Self {
        let (penalty, limits) = (Penalty::Lambda(lambda), Limits::new(10_000));
        Self { penalty, nonnegative: false, working_sets: true, step: None, limits }
    }

    /// A solver for this fraction of each signal's λ_max, the least λ that gives x = 0.
    pub fn with_ratio(ratio: f64) -> Self {
        Self { penalty: Penalty::Ratio(ratio), ..Self::new(1.0) }
    }

    /// Whether x must have no negative entry. By default it may.
    pub fn nonnegative(self, nonnegative: bool) -> Self {
        Self { nonnegative, ..self }
    }

    /// Whether the CPU may use working sets on an explicit matrix, as it does by default. If not,
    /// it uses FISTA, which is slower.
    pub fn working_sets(self, working_sets: bool) -> Self {
        Self { working_sets, ..self }
    }

    /// Runs FISTA with this fixed step on the matrix as it is, instead of scaling its columns and
    /// adapting the step. One above 1/‖A‖² may diverge.
    pub fn step(self, step: f64) -> Self {
        Self { step: Some(step), ..self }
    }

    limit_options! {
        /// Stops once the relative duality gap is at most this. The default is 1e-8 in `f64` and
        /// 1e-4 in `f32`.
        iterations: "10,000"
    }
    run_methods!();

    /// Like [`run`](Self::run), but begins at `start`, such as the solution for a nearby λ.
    pub fn run_from<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        y: &[T],
        start: &[T],
    ) -> Result<Recovery<T>> {
        self.limits.check()?;
        check_batch(operator.shape(), &[y])?;
        check_len("the start", start, operator.shape().1)?;
        check_finite("the start", start)?;
        let task = Task { start: Some(start), ..self.task(y) };
        self.solve_tasks(device, &self.scaled(operator)?, &[task])?.remove(0)
    }

    /// The solutions at `points` values of λ, evenly spaced in logarithm from λ_max down to this
    /// solver's own. Each begins at the one before, and gives its [`lambda`](Recovery::lambda).
    ///
    /// ```
    /// use compressed_sensing::{DenseMatrix, Device, Lasso};
    ///
    /// let identity = DenseMatrix::from_rows(2, 2, &[1.0, 0.0, 0.0, 1.0])?;
    /// let path = Lasso::new(1.0).run_path(&Device::auto(), &identity, &[16.0, 2.0], 3)?;
    /// let nonzeros = path.iter().map(|found| found.signal.iter().filter(|&&x| x != 0.0).count());
    /// assert_eq!(nonzeros.collect::<Vec<_>>(), [0, 1, 2]);
    /// # Ok::<(), compressed_sensing::Error>(())
    /// ```
    pub fn run_path<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        y: &[T],
        points: usize,
    ) -> Result<Vec<Recovery<T>>> {
        ensure(points >= 2, "a path needs at least two points")?;
        self.limits.check()?;
        check_batch(operator.shape(), &[y])?;
        let scaled = self.scaled(operator)?;
        let solve = |penalty, start: Option<&[T]>| {
            self.solve_tasks(device, &scaled, &[Task { penalty, start, ..self.task(y) }])?.remove(0)
        };
        let mut path = vec![solve(Penalty::Ratio(1.0), None)?];
        let last = match self.penalty {
            Penalty::Lambda(lambda) => (lambda / path[0].lambda.unwrap_or(0.0)).min(1.0),
            Penalty::Ratio(ratio) => ratio.min(1.0),
        };
        for point in 1..points {
            let between = Penalty::Ratio(last.powf(point as f64 / (points - 1) as f64));
            let penalty = if point == points - 1 { self.penalty } else { between };
            path.push(solve(penalty, Some(&path[point - 1].signal))?);
        }
        Ok(path)
    }

    fn task<'a, T>(&self, y: &'a [T]) -> Task<'a, T> {
        Task {
            y,
            penalty: self.penalty,
            start: None,
            tolerance: self.limits.tolerance_or::<T>([1e-4, 1e-8]),
        }
    }

    /// Checks the options, and scales the operator as they ask.
    fn scaled<'a, T: Real>(&self, operator: &'a dyn Operator<T>) -> Result<Scaled<'a, T>> {
        let (name, value) = match self.penalty {
            Penalty::Lambda(lambda) => ("lambda", lambda),
            Penalty::Ratio(ratio) => ("the ratio of lambda", ratio),
        };
        ensure(
            value > 0.0 && value.is_finite(),
            format_args!("{name} is {value}, but must be finite and above 0"),
        )?;
        check_step::<T>(self.step)?;
        Scaled::new(operator, if self.step.is_some() { Scaling::None } else { Scaling::Columns })
    }

    #[inline(never)]
    pub(crate) fn solve<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
    ) -> Outcomes<T> {
        let tasks: Vec<_> = batch.iter().map(|y| self.task(y)).collect();
        self.solve_tasks(device, &self.scaled(operator)?, &tasks)
    }

    /// A solver that takes its penalties and tolerances from its tasks.
    pub(crate) fn for_tasks(limits: Limits) -> Self {
        Self { limits, ..Self::new(1.0) }
    }

    #[inline(never)]
    pub(crate) fn solve_tasks<T: Real>(
        &self,
        device: &Device,
        scaled: &Scaled<'_, T>,
        tasks: &[Task<'_, T>],
    ) -> Outcomes<T> {
        let batch: Vec<_> = tasks.iter().map(|task| task.y).collect();
        let mut outcomes = scaled.solve(&batch, |problem| {
            let ys: Vec<_> = problem.ys.iter().map(Vec::as_slice).collect();
            let correlations =
                multiply_on_device(device, problem.operator, Direction::Adjoint, &ys)?;
            let signals = problem.origins.iter().zip(correlations);
            let goals: Vec<_> = signals
                .map(|(&(place, length), correlation)| {
                    self.goal(problem, &tasks[place], length, correlation)
                })
                .collect();
            let mut outcomes = self.reach(device, problem, &goals)?;
            for ((outcome, goal), &(_, length)) in
                outcomes.iter_mut().zip(&goals).zip(&problem.origins)
            {
                outcome.iter_mut().for_each(|found| found.lambda = Some(goal.lambda_max * length));
            }
            Ok(outcomes)
        })?;
        // So far `lambda` is λ_max, and measurements of 0 have neither it nor a gap.
        for (outcome, task) in outcomes.iter_mut().zip(tasks) {
            let Ok(found) = outcome else { continue };
            found.gap.get_or_insert(0.0);
            found.lambda = Some(match task.penalty {
                Penalty::Lambda(lambda) => lambda,
                Penalty::Ratio(ratio) => ratio * found.lambda.unwrap_or(0.0),
            });
        }
        Ok(outcomes)
    }

    fn goal<T: Real>(
        &self,
        problem: &Problem<'_, T>,
        task: &Task<'_, T>,
        length: f64,
        correlation: Vec<T>,
    ) -> Goal<T> {
        let lambda_max = gap::peak(&correlation, self.nonnegative);
        let lambda = match task.penalty {
            Penalty::Lambda(lambda) => lambda / length,
            Penalty::Ratio(ratio) => ratio * lambda_max,
        };
        let estimate = |(value, scale): (&T, &T)| {
            let estimate = T::of(value.widen() / length / scale.widen());
            if estimate.is_finite() && !(self.nonnegative && estimate < T::zero()) {
                estimate
            } else {
                T::zero()
            }
        };
        let start =
            task.start.map(|start| start.iter().zip(problem.scales).map(estimate).collect());
        let goal = Goal { lambda, lambda_max, start, tolerance: task.tolerance, correlation };
        if lambda < lambda_max {
            return goal;
        }
        // The answer is 0. Any λ well clear of λ_max gives that exactly, whatever the rounding.
        Goal { lambda: if lambda_max > 0.0 { 2.0 * lambda_max } else { 1.0 }, start: None, ..goal }
    }

    fn reach<T: Real>(
        &self,
        device: &Device,
        problem: &Problem<'_, T>,
        goals: &[Goal<T>],
    ) -> Outcomes<T> {
        let judges = |new: fn(&Goal<T>) -> GapJudge| goals.iter().map(new).collect();
        let (limits, fista_judges) = (&self.limits, || judges(GapJudge::for_fista));
        device.dispatch(
            |gpu| {
                limits.solve(&METHOD, fista_judges(), fista::OnGpu::new(gpu, problem, goals, self)?)
            },
            || match Columns::of(problem.operator)
                .filter(|_| self.working_sets && self.step.is_none())
            {
                Some(columns) => {
                    let rounds =
                        working_set::Rounds::new(problem, columns, goals, self.nonnegative)?;
                    limits.solve(&METHOD, judges(GapJudge::for_working_sets), rounds)
                }
                None => {
                    limits.solve(&METHOD, fista_judges(), fista::OnCpu::new(problem, goals, self)?)
                }
            },
        )
    }
}
