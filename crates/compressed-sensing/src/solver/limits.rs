//! The options that every solver has, and the loop that keeps to them.

use std::ops::ControlFlow;

use ptx_launch::unstable::{Polling, faster, load_together, repeat};
use ptx_launch::{Device, Gpu, Observer, Real, Stop};

use super::{Batch, Demand, Outcomes, Problem, Recovery, Referee, Status, Steps, Sum};
use crate::error::{Result, check_batch, ensure};
use crate::{Error, Operator};

/// A residual this many times that of x = 0 will not come back.
const BLOWN_UP: f64 = 1e6;
/// A solve that ends on one this many times that of x = 0 has not merely overshot.
const USELESS: f64 = 10.0;

/// How a solver names itself when it diverges, and what it advises.
pub(crate) struct Method {
    pub name: &'static str,
    pub divergence_advice: &'static str,
}

impl Method {
    pub fn diverged(&self, iteration: usize) -> Error {
        Error::Diverged { solver: self.name, iteration, advice: self.divergence_advice }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub tolerance: Option<f64>,
    pub max_iterations: usize,
    pub observer: Observer,
}

impl Limits {
    pub fn new(max_iterations: usize) -> Self {
        Self { tolerance: None, max_iterations, observer: Observer::default() }
    }

    pub fn check(&self) -> Result<()> {
        let tolerance = self.tolerance.unwrap_or(0.0);
        ensure(
            tolerance >= 0.0,
            format_args!("the tolerance is {tolerance}, but must be 0 or more"),
        )?;
        ensure(self.max_iterations > 0, "a solver needs at least one iteration")
    }

    /// Checks a job's limits and measurements, and runs all of it on one device. An automatic
    /// device thus chooses once, and can say what it chose.
    #[inline(never)]
    pub fn run<T: Real, R>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
        demand: Demand,
        job: &dyn Fn(&Device) -> Result<R>,
    ) -> Result<R> {
        self.check()?;
        check_batch(operator, batch)?;
        let estimate = demand.estimate(device, operator, batch.len(), self.max_iterations);
        let on_gpu = |gpu: &Gpu| {
            demand.check_memory_beside_gpu(operator, batch.len())?;
            let kernels =
                [&demand.kernels[..], &super::kernels::<T>(), &operator.kernels(batch.len())];
            load_together(gpu, &kernels.concat())?;
            job(&gpu.clone().into())
        };
        let on_cpu = || {
            demand.check_memory_on_cpu(operator, batch.len(), 0.0)?;
            job(&Device::cpu())
        };
        faster(device, &estimate).dispatch(on_gpu, on_cpu)
    }

    /// The tolerance that was set, or else the default for `f32` or for `f64`.
    pub fn tolerance_or<T>(&self, [single, double]: [f64; 2]) -> f64 {
        self.tolerance.unwrap_or(if size_of::<T>() == 4 { single } else { double })
    }

    /// The tolerance on the residual of an exact fit.
    pub fn fit_tolerance<T>(&self) -> f64 {
        self.tolerance_or::<T>([1e-6, 1e-10])
    }

    /// Tells the progress callback, which may cancel.
    pub fn report(&self, iterations: usize, distance: f64) -> Result<()> {
        self.observer
            .report(iterations, None, Some(distance))
            .continue_value()
            .ok_or(Error::Cancelled)
    }

    /// Iterates by the device's own steps, with a copy of one referee for each signal. No result is
    /// worse than x = 0.
    pub fn solve_on<'d, T: Real, G: Steps<T>, C: Steps<T>>(
        &self,
        device: &'d Device,
        problem: &Problem<'_, T>,
        (method, referee): (&Method, &(impl Referee + Clone)),
        on_gpu: impl FnOnce(&'d Gpu) -> Result<G>,
        on_cpu: impl FnOnce() -> C,
    ) -> Outcomes<T> {
        let referees = || vec![referee.clone(); problem.ys.len()];
        self.solve_each_on(device, (method, referees), on_gpu, on_cpu)
    }

    /// The same, with a referee of its own for each signal.
    pub fn solve_each_on<'d, T: Real, G: Steps<T>, C: Steps<T>, R: Referee>(
        &self,
        device: &'d Device,
        (method, referees): (&Method, impl Fn() -> Vec<R>),
        on_gpu: impl FnOnce(&'d Gpu) -> Result<G>,
        on_cpu: impl FnOnce() -> C,
    ) -> Outcomes<T> {
        let outcomes = device.dispatch(
            |gpu| self.solve(method, referees(), on_gpu(gpu)?),
            || self.solve(method, referees(), on_cpu()),
        )?;
        Ok(outcomes.into_iter().map(|found| method.no_worse_than_zero(found?)).collect())
    }

    /// Iterates until every signal has stopped. Each has its own referee.
    pub fn solve<T: Real, S: Steps<T>>(
        &self,
        method: &Method,
        mut referees: Vec<impl Referee>,
        mut steps: S,
    ) -> Outcomes<T> {
        let mut runs = Vec::with_capacity(referees.len());
        for referee in &mut referees {
            runs.push(Run { referee, end: None, wants_best: false });
        }
        self.iterate(method, runs, S::STRIDE, &mut steps)
    }

    /// The loop itself, which is compiled once for all solvers.
    fn iterate<T: Real>(
        &self,
        method: &Method,
        mut runs: Vec<Run<'_, T>>,
        stride: usize,
        steps: &mut dyn AnySteps<T>,
    ) -> Outcomes<T> {
        steer(steps, &runs)?;
        let look = |steps: &mut (dyn AnySteps<T> + '_), iterations| {
            let (is_last, mut farthest) = (iterations == self.max_iterations, 0.0f64);
            for (run, status) in runs.iter_mut().zip(steps.batch().status()?) {
                if run.end.is_none() {
                    farthest = farthest.max(run.review(method, iterations, is_last, &status));
                }
            }
            self.report(iterations, farthest)?;
            if runs.iter().all(|run| run.end.is_some()) {
                return Ok(ControlFlow::Break(()));
            }
            steer(steps, &runs).map(ControlFlow::Continue)
        };
        repeat(steps, Polling::every(stride).at_most(self.max_iterations), AnySteps::step, look)?;

        let wants_best: Vec<_> = runs.iter().map(|run| run.wants_best).collect();
        let signals = steps.batch().signals(&wants_best)?;
        let ends = runs.into_iter().flat_map(|run| run.end).zip(signals);
        let finished = ends.map(|(end, signal)| {
            let found = end?;
            Ok(Recovery { signal: signal?, ..found })
        });
        Ok(finished.collect())
    }
}

/// [`Steps`], as an object.
trait AnySteps<T> {
    fn step(&mut self) -> Result<()>;
    fn batch(&mut self) -> &mut dyn Batch<T>;
}

impl<T, S: Steps<T>> AnySteps<T> for S {
    fn step(&mut self) -> Result<()> {
        Steps::step(self)
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        Steps::batch(self)
    }
}

/// One signal's way through a solve.
struct Run<'r, T> {
    referee: &'r mut dyn Referee,
    /// How it ended, but for the signal itself.
    end: Option<Result<Recovery<T>>>,
    /// Whether it ended with an earlier iterate that is better than its last.
    wants_best: bool,
}

impl<T: Real> Run<'_, T> {
    /// Ends the run if it is over. Gives its distance from the goal, which is 0 if it has diverged.
    fn review(
        &mut self,
        method: &Method,
        iterations: usize,
        is_last: bool,
        status: &Status,
    ) -> f64 {
        let (latest, review) =
            (status[Sum::Residual].sqrt(), self.referee.review(iterations, status));
        let stop = review.stop.or(is_last.then_some(Stop::IterationLimit));
        let best = stop.and_then(|_| status.better_residual::<T>());
        let residual = best.unwrap_or(latest);
        if latest.is_nan() || latest > BLOWN_UP || (stop.is_some() && residual > USELESS) {
            self.end = Some(Err(method.diverged(iterations)));
            return 0.0;
        }
        let (signal, gap) = (Vec::new(), review.gap);
        self.wants_best = best.is_some();
        self.end = stop.map(|stop| {
            Ok(Recovery { signal, iterations, residual, gap, lambda: None, noise: None, stop })
        });
        gap.unwrap_or(latest)
    }
}

fn steer<T>(steps: &mut dyn AnySteps<T>, runs: &[Run<'_, T>]) -> Result<()> {
    let controls = runs.iter().map(|run| run.end.is_none().then(|| run.referee.control()));
    steps.batch().steer(&controls.collect::<Vec<_>>())
}
