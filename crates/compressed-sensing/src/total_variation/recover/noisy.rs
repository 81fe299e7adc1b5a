//! Recovery from noisy measurements: what comes before the iterations, and after them.

use ptx_launch::{Device, Real, Stop};

use super::mean::{Mean, Rest};
use super::referee::{Allowance, StepJudge};
use super::slack::Slack;
use super::{METHOD, Tuning, cpu, gpu};
use crate::error::{Result, ensure};
use crate::memory::{bytes_of, check_memory};
use crate::operator::{Direction, Structure, multiply_on_device};
use crate::shape::Shape;
use crate::solver::{Limits, Outcomes, Problem, Scaled, rounding};
use crate::vector::{norm, sum};
use crate::{Error, Operator, Recovery};

/// τ, for each unit of a typical pixel's distance from the mean.
const PRIMAL_STEP: f64 = 0.06;
const TOLERANCE: f64 = 1e-4;
/// A bound is to be kept, so the aim is inside it: by so many tolerances, but at most this share.
const MARGIN: f64 = 10.0;
const GREATEST_MARGIN: f64 = 0.01;

/// What holds y − Ax back: a bound on its length, or its square beside λ·TV(x).
#[derive(Clone, Copy, Debug)]
pub(super) enum Misfit {
    Bounded(f64),
    Penalised(f64),
}

pub(super) struct Noisy<'a, T> {
    device: &'a Device,
    limits: &'a Limits,
    tolerance: f64,
    misfit: Misfit,
    tuning: Tuning<T>,
    mean: Mean<T>,
    scaled: Scaled<'a, T>,
}

impl<'a, T: Real> Noisy<'a, T> {
    pub fn new(
        device: &'a Device,
        limits: &'a Limits,
        operator: &'a dyn Operator<T>,
        shape: Shape,
        misfit: Misfit,
    ) -> Result<Self> {
        let (name, value) = match misfit {
            Misfit::Bounded(bound) => ("the noise", bound),
            Misfit::Penalised(lambda) => ("lambda", lambda),
        };
        ensure(value >= 0.0, format_args!("{name} is {value}, but must be 0 or more"))?;
        let (rows, columns) = operator.shape();
        let tuning = Tuning::new(shape, PRIMAL_STEP / (rows.min(columns) as f64).sqrt());
        let (mean, scaled) = Mean::new(device, operator)?;
        let tolerance = limits.tolerance.unwrap_or(TOLERANCE);
        Ok(Self { device, limits, tolerance, misfit, tuning, mean, scaled })
    }

    pub fn solve(&self, batch: &[&[T]]) -> Outcomes<T> {
        let (rows, columns) = self.scaled.operator.shape();
        let mut outcomes = Vec::with_capacity(batch.len());
        for group in batch.chunks(self.scaled.group_len()) {
            let copies = group.len() as f64 * bytes_of::<T>(2 * rows + columns);
            check_memory(copies + 2.0 * bytes_of::<f64>(rows), "taking out the pictures' means")?;
            outcomes.extend(self.solve_group(group)?);
        }
        Ok(outcomes)
    }

    fn solve_group(&self, group: &[&[T]]) -> Outcomes<T> {
        let rests: Vec<_> = group.iter().map(|y| self.mean.remove(y)).collect();
        // Without measurements a signal comes back as 0, which is a constant picture's rest.
        let pairs = rests.iter().zip(self.are_constant(&rests)?);
        let ys: Vec<&[T]> =
            pairs.map(|(rest, is_constant)| if is_constant { &[] } else { &rest.y[..] }).collect();
        let outcomes = self.scaled.solve(&ys, |problem| self.iterate(problem, &rests))?;

        let signals: Vec<_> = outcomes.iter().flatten().map(|found| &found.signal[..]).collect();
        let mut products = self.multiply(Direction::Forward, &signals)?.into_iter();
        let finished = outcomes.into_iter().zip(&rests).zip(group).map(|((found, rest), y)| {
            self.finish(found?, products.next().expect("each signal has a product"), rest, norm(y))
        });
        Ok(finished.collect())
    }

    fn multiply(&self, direction: Direction, inputs: &[&[T]]) -> Result<Vec<Vec<T>>> {
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        multiply_on_device(self.device, self.scaled.operator, direction, inputs)
    }

    /// Whether each answer is surely a constant picture. Iterations would only circle round it.
    fn are_constant(&self, rests: &[Rest<T>]) -> Result<Vec<bool>> {
        Ok(match self.misfit {
            Misfit::Bounded(bound) => rests.iter().map(|rest| rest.length <= bound).collect(),
            Misfit::Penalised(lambda) => {
                let ys: Vec<_> = rests.iter().map(|rest| &rest.y[..]).collect();
                let pulls = self.multiply(Direction::Adjoint, &ys)?;
                let is_held = |(rest, pull): (&Rest<T>, Vec<T>)| {
                    flattening_lambda(&pull, self.tuning.shape) <= lambda / rest.length
                };
                rests.iter().zip(pulls).map(is_held).collect()
            }
        })
    }

    /// For measurements of this length.
    fn allowance(&self, length: f64) -> Allowance {
        match self.misfit {
            Misfit::Bounded(bound) => {
                let bound = (bound / length).max(T::min_positive_value().widen());
                let control = bound * (1.0 - (MARGIN * self.tolerance).min(GREATEST_MARGIN));
                // Orthonormal rows keep it at every step, and a tiny one asks for an exact fit.
                let is_kept = bound <= self.tolerance
                    || matches!(self.scaled.operator.structure(), Structure::OrthonormalRows);
                let most_residual = if is_kept { f64::INFINITY } else { bound };
                Allowance { is_bounded: true, control, most_residual }
            }
            Misfit::Penalised(lambda) => {
                let (step, scale) =
                    (self.tuning.primal_step.widen(), self.scaled.scales[0].widen());
                let control = step / (step + lambda / length * scale);
                Allowance { is_bounded: false, control, most_residual: f64::INFINITY }
            }
        }
    }

    fn iterate(&self, problem: &Problem<'_, T>, rests: &[Rest<T>]) -> Outcomes<T> {
        let judge = |&(place, _): &(usize, f64)| {
            StepJudge::new::<T>(self.tolerance, Some(self.allowance(rests[place].length)))
        };
        let judges = || problem.origins.iter().map(judge).collect();
        let is_bounded = matches!(self.misfit, Misfit::Bounded(_));
        let slack = Some(Slack { direction: &self.mean.direction, is_bounded });
        let on_gpu = |gpu| {
            let mut steps = gpu::Iteration::new(gpu, problem, self.tuning, slack)?;
            self.limits.solve(&METHOD, judges(), &mut steps)
        };
        let on_cpu = || {
            self.limits.solve(&METHOD, judges(), cpu::Iteration::new(problem, self.tuning, slack))
        };
        self.device.dispatch(on_gpu, on_cpu)
    }

    /// Gives a picture that was found for `rest`, and has this product, its scale and its mean.
    /// `whole` is the length of the measurements as they were given.
    fn finish(
        &self,
        mut found: Recovery<T>,
        mut product: Vec<T>,
        rest: &Rest<T>,
        whole: f64,
    ) -> Result<Recovery<T>> {
        product.iter_mut().zip(&rest.y).for_each(|(product, &y)| *product = y - *product);
        let misfit = self.mean.remove(&product);
        let residual = misfit.length * rest.length;
        let leeway = self.tolerance.max(rounding::<T>().sqrt()) * rest.length;
        if let Misfit::Bounded(bound) = self.misfit
            && found.stop != Stop::IterationLimit
            && residual > bound + leeway
        {
            return Err(Error::Invalid(format!(
                "no picture was found that comes within the noise {bound:.5e}: the residual stopped \
                 falling at {residual:.5e}. Allow more noise: it bounds the length of the whole of \
                 y - Ax, not each value"
            )));
        }
        let mean = rest.mean + misfit.mean * rest.length;
        found.signal.iter_mut().for_each(|x| *x = T::of(x.widen() * rest.length + mean));
        let complaint = format_args!("the signal is too large for {}", T::NAME);
        ensure(found.signal.iter().all(|x| x.is_finite()), complaint)?;
        let residual = if whole > 0.0 { residual / whole } else { 0.0 };
        METHOD.no_worse_than_zero(Recovery { residual, ..found })
    }
}

/// A λ from which on TV holds a picture constant against this pull, whose mean is 0.
///
/// It is the longest vector of a field whose divergence is the pull: running sums along each row,
/// and of the rows' means down the columns. For a signal, no smaller λ does.
fn flattening_lambda<T: Real>(pull: &[T], shape: Shape) -> f64 {
    let (mut down, mut longest) = (0.0f64, 0.0f64);
    for row in pull.chunks(shape.columns) {
        let (mean, mut across, mut widest) = (sum(row) / row.len() as f64, 0.0f64, 0.0f64);
        for value in row {
            across += value.widen() - mean;
            widest = widest.max(across.abs());
        }
        down += mean;
        longest = longest.max(down.hypot(widest));
    }
    longest
}
