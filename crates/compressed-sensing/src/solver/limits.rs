//! The options that every solver has, and the loop that keeps to them.

use ptx_launch::{Device, Gpu, Observer, Real, Stop};

use super::{Outcomes, Problem, Recovery, Referee, Steps, Sum};
use crate::Error;
use crate::error::{Result, check_batch, ensure};

/// A residual this many times that of x = 0 will not come back.
const BLOWN_UP: f64 = 1e6;
/// One this many times that of x = 0 is no answer to return.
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
    pub fn run<T: Real, R>(
        &self,
        device: &Device,
        shape: (usize, usize),
        batch: &[&[T]],
        job: impl Fn(&Device) -> Result<R>,
    ) -> Result<R> {
        self.check()?;
        check_batch(shape, batch)?;
        device.dispatch(|gpu| job(&gpu.clone().into()), || job(&Device::cpu()))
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

    /// Iterates by the device's own steps, with a copy of one referee for each signal.
    pub fn solve_on<'d, T: Real, G: Steps<T>, C: Steps<T>>(
        &self,
        device: &'d Device,
        problem: &Problem<'_, T>,
        (method, referee): (&Method, &(impl Referee + Clone)),
        on_gpu: impl FnOnce(&'d Gpu) -> Result<G>,
        on_cpu: impl FnOnce() -> C,
    ) -> Outcomes<T> {
        let referees = || vec![referee.clone(); problem.ys.len()];
        device.dispatch(
            |gpu| self.solve(method, referees(), on_gpu(gpu)?),
            || self.solve(method, referees(), on_cpu()),
        )
    }

    /// Iterates until every signal has stopped. Each has its own referee.
    pub fn solve<T: Real, S: Steps<T>>(
        &self,
        method: &Method,
        mut referees: Vec<impl Referee>,
        mut steps: S,
    ) -> Outcomes<T> {
        let mut outcomes: Vec<Option<Result<Recovery<T>>>> = vec![None; referees.len()];
        let mut iterations = 0;
        while outcomes.iter().any(Option::is_none) {
            let running = outcomes.iter().zip(&referees);
            let controls =
                running.map(|(outcome, referee)| outcome.is_none().then(|| referee.control()));
            steps.batch().steer(&controls.collect::<Vec<_>>())?;
            let count = S::STRIDE.min(self.max_iterations - iterations);
            (0..count).try_for_each(|_| steps.step())?;
            iterations += count;

            let mut farthest = 0.0f64;
            let signals = outcomes.iter_mut().zip(&mut referees).zip(steps.batch().status()?);
            for ((outcome, referee), status) in
                signals.filter(|((outcome, _), _)| outcome.is_none())
            {
                let (residual, review) =
                    (status[Sum::Residual].sqrt(), referee.review(iterations, &status));
                let stop = review
                    .stop
                    .or((iterations == self.max_iterations).then_some(Stop::IterationLimit));
                if residual.is_nan() || residual > if stop.is_some() { USELESS } else { BLOWN_UP } {
                    *outcome = Some(Err(method.diverged(iterations)));
                    continue;
                }
                farthest = farthest.max(review.gap.unwrap_or(residual));
                let (signal, gap) = (Vec::new(), review.gap);
                *outcome = stop.map(|stop| {
                    Ok(Recovery { signal, iterations, residual, gap, lambda: None, stop })
                });
            }
            self.report(iterations, farthest)?;
        }
        let finished = outcomes.into_iter().flatten().zip(steps.batch().signals()?);
        Ok(finished
            .map(|(outcome, signal)| outcome.map(|found| Recovery { signal, ..found }))
            .collect())
    }
}
