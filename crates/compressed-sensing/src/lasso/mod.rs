//! LASSO: minimises ½‖y − Ax‖² + λ‖x‖₁.
//!
//! An explicit matrix is solved by working sets, unless a GPU solves it quickly by FISTA. Anything
//! else is solved by FISTA. Both see columns of length 1 with a weighted penalty, which is the same
//! problem, better conditioned. Both are stopped by the duality gap. They know the penalty only as
//! a [`Regulariser`].

mod fista;
mod gap;
mod groups;
mod l1;
mod moduli;
mod referee;
mod regulariser;
mod task;
#[cfg(test)]
mod tests;
mod way;
mod working_set;

use ptx_launch::{Device, KernelInfo, Real};

pub(crate) use groups::Groups;
pub(crate) use task::{Penalty, Task, limits_after};

use crate::error::{Result, check_finite, check_len, check_step, ensure};
use crate::memory::{bytes_of, check_memory};
use crate::solver::{
    Demand, Limits, Outcomes, Scaled, Scaling, limit_options, run_complex_methods, run_methods,
};
use crate::{Error, Operator, Recovery};
use l1::L1;
use moduli::Moduli;
use referee::Progress;
use regulariser::{Regulariser, share_scales};
use task::Goal;

/// Of FISTA, in one solve.
const TYPICAL_ITERATIONS: usize = 100;
/// The work of working sets, over FISTA's.
const WORKING_SETS_SHARE: f64 = 0.2;
const MOST_PATH_POINTS: usize = 1_000_000;

/// Those of every regulariser, which share some.
pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    let mut all = fista::kernels::<T, L1>();
    for kernel in group_kernels::<T>().into_iter().chain(complex_kernels::<T>()) {
        if all.iter().all(|known| known.name() != kernel.name()) {
            all.push(kernel);
        }
    }
    all
}

/// Those that [`Lasso::solve_groups`] launches.
pub(crate) fn group_kernels<T: Real>() -> Vec<KernelInfo> {
    fista::kernels::<T, Groups>()
}

pub(crate) fn complex_kernels<T: Real>() -> Vec<KernelInfo> {
    fista::kernels::<T, Moduli>()
}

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
    l1: L1,
    working_sets: bool,
    step: Option<f64>,
    progress: Progress,
    limits: Limits,
}

impl Lasso {
    /// A solver for this λ, which must be above 0.
    pub fn new(lambda: f64) -> Self {
        let (penalty, limits) = (Penalty::Lambda(lambda), Limits::new(10_000));
        let (l1, progress) = (L1::default(), Progress::Any);
        Self { penalty, l1, working_sets: true, step: None, progress, limits }
    }

    /// A solver for this fraction of each signal's λ_max, the least λ that gives x = 0.
    pub fn with_ratio(ratio: f64) -> Self {
        Self { penalty: Penalty::Ratio(ratio), ..Self::new(1.0) }
    }

    /// Whether x must have no negative entry. By default it may. A complex x has no such order.
    pub fn nonnegative(self, nonnegative: bool) -> Self {
        Self { l1: L1 { nonnegative }, ..self }
    }

    /// Whether an explicit matrix may be solved by working sets, as by default. A GPU turns to
    /// them when FISTA is slow. FISTA alone needs many iterations for nearly parallel columns.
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
    run_complex_methods!();

    fn complex_demand<T: Real>(&self) -> Demand {
        Demand { kernels: complex_kernels::<T>(), ..self.demand::<T>() }
    }

    fn demand<T: Real>(&self) -> Demand {
        self.demand_of::<T>("LASSO", 1)
    }

    /// That of a job of this many solves.
    pub(crate) fn demand_of<T: Real>(&self, job: &'static str, solves: usize) -> Demand {
        let cpu_share = if self.may_use_working_sets() { WORKING_SETS_SHARE } else { 1.0 };
        let iterations = TYPICAL_ITERATIONS.saturating_mul(solves);
        Demand { cpu_share, ..Demand::new(job, fista::kernels::<T, L1>(), iterations) }
    }

    fn may_use_working_sets(&self) -> bool {
        self.working_sets && self.step.is_none()
    }

    /// Like [`run`](Self::run), but begins at `start`, such as the solution for a nearby λ.
    pub fn run_from<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        y: &[T],
        start: &[T],
    ) -> Result<Recovery<T>> {
        check_len("the start", start, operator.shape().1)?;
        check_finite("the start", start)?;
        let task = Task { start: Some(start), ..self.task(y) };
        self.limits.run(device, operator, &[y], self.demand::<T>(), &|device| {
            self.solve_tasks(device, &self.scaled(operator, &self.l1)?, &[task])?.remove(0)
        })
    }

    /// The solutions at `points` values of λ, evenly spaced in logarithm from λ_max down to this
    /// solver's own. Each begins at the one before, and gives its [`lambda`](Recovery::lambda).
    /// A path has at most a million points.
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
        if points > MOST_PATH_POINTS {
            return Err(Error::TooLarge(format!(
                "a path of {points} points exceeds the limit of {MOST_PATH_POINTS}"
            )));
        }
        let demand = self.demand_of::<T>("LASSO", points);
        let solution = bytes_of::<T>(operator.shape().1) + bytes_of::<Recovery<T>>(2);
        let working = bytes_of::<T>(operator.shape().1) * demand.vectors as f64;
        check_memory(
            points as f64 * solution + working,
            format_args!("a path of {points} points"),
        )?;
        self.limits.run(device, operator, &[y], demand, &|device| {
            self.follow_path(device, &self.scaled(operator, &self.l1)?, y, points)
        })
    }

    fn follow_path<T: Real>(
        &self,
        device: &Device,
        scaled: &Scaled<'_, T>,
        y: &[T],
        points: usize,
    ) -> Result<Vec<Recovery<T>>> {
        let solve = |penalty, start: Option<&[T]>| {
            self.solve_tasks(device, scaled, &[Task { penalty, start, ..self.task(y) }])?.remove(0)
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
    fn scaled<'a, T: Real>(
        &self,
        operator: &'a dyn Operator<T>,
        regulariser: &impl Regulariser,
    ) -> Result<Scaled<'a, T>> {
        let (name, value) = match self.penalty {
            Penalty::Lambda(lambda) => ("lambda", lambda),
            Penalty::Ratio(ratio) => ("the ratio of lambda", ratio),
        };
        ensure(
            value > 0.0 && value.is_finite(),
            format_args!("{name} is {value}, but must be finite and above 0"),
        )?;
        check_step::<T>(self.step)?;
        if self.step.is_some() {
            return Scaled::new(operator, Scaling::None);
        }
        let mut scaled = Scaled::new(operator, Scaling::Columns)?;
        share_scales(regulariser, &mut scaled.scales);
        Ok(scaled)
    }

    #[inline(never)]
    pub(crate) fn solve<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
    ) -> Outcomes<T> {
        let tasks: Vec<_> = batch.iter().map(|y| self.task(y)).collect();
        self.solve_tasks(device, &self.scaled(operator, &self.l1)?, &tasks)
    }
}
