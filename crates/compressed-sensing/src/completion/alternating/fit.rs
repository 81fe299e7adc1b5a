//! A fit in progress, and the moves that a search can make on it.

use std::ops::ControlFlow;

use ptx_launch::unstable::{Polling, repeat};
use ptx_launch::{Device, Real, Stop};

use super::balance::{Balance, mixed_priors};
use super::{Beliefs, Figure, Pass, Prior, Steps, TINY, cpu, gpu, width_of};
use crate::completion::observed::Observed;
use crate::completion::{LowRank, METHOD};
use crate::error::Result;
use crate::generate::gaussian_values;
use crate::memory::{bytes_of, check_memory};
use crate::solver::{GPU_STRIDE, Limits, rounding};

pub(in crate::completion) struct Fit<'a, T> {
    pub(super) observed: &'a Observed<T>,
    pub(super) limits: &'a Limits,
    pub iterations: usize,
    /// X's singular values at the last look.
    pub(super) values: Vec<f64>,
    steps: Box<dyn Steps<T> + 'a>,
    beliefs: Beliefs,
}

impl<'a, T: Real> Fit<'a, T> {
    /// X = 0, of rank 0. The device must be the CPU or a GPU, with nothing left to choose.
    pub fn new(device: &'a Device, observed: &'a Observed<T>, limits: &'a Limits) -> Result<Self> {
        let steps: Box<dyn Steps<T>> = match device.gpu() {
            Some(gpu) => Box::new(gpu::Factors::new(gpu, observed)?),
            None => Box::new(cpu::Factors::new(observed)),
        };
        let mut beliefs = Beliefs::default();
        beliefs.figures[Figure::Squares as usize] = observed.length.powi(2);
        Ok(Self { observed, limits, iterations: 0, values: Vec::new(), steps, beliefs })
    }

    pub fn rank(&self) -> usize {
        self.beliefs.rank()
    }

    /// As a fraction of the entries' norm, half an iteration before the last look.
    pub(super) fn residual(&self) -> f64 {
        self.beliefs.figure(Figure::Squares).sqrt() / self.observed.length
    }

    /// The length of the last step, in the same unit.
    pub(super) fn step(&self) -> f64 {
        self.beliefs.figure(Figure::Step).sqrt() / self.observed.length
    }

    pub(super) fn is_out_of_iterations(&self) -> bool {
        self.iterations >= self.limits.max_iterations
    }

    /// Adds random columns, which together are as large as the misses. The very first can start
    /// from the entries' mean.
    pub(super) fn widen(&mut self, rank: usize, from_mean: bool) -> Result<()> {
        let (observed, old) = (self.observed, self.rank());
        let Some(count) = rank.checked_sub(old).filter(|&count| count > 0) else { return Ok(()) };
        // Means and variances, the next of each beside the last, and the small matrices.
        let (lines, width) = (observed.rows.count() + observed.columns.count(), width_of(rank));
        let small = 16.0 * bytes_of::<f64>(width * (1 + rayon::current_num_threads()));
        let bytes = (4.0 * bytes_of::<T>(lines) + small) * width as f64;
        check_memory(bytes, format_args!("factors of rank {rank}"))?;

        let mean = if from_mean && old == 0 { observed.mean } else { 0.0 };
        if mean != 0.0 {
            self.beliefs.figures = Default::default();
            self.beliefs.figures[Figure::Squares as usize] =
                (observed.spread * observed.length).powi(2);
        }
        let miss = (self.beliefs.figure(Figure::Squares) / observed.count()).sqrt();
        let spread = miss / (count as f64).sqrt();
        for (priors, sign) in self.beliefs.priors.iter_mut().zip([1.0, mean.signum()]) {
            priors.resize(rank, Prior { centre: 0.0, spread: spread.max(TINY) });
            let share = miss / (miss + mean.abs()).max(TINY);
            priors[old] =
                Prior { centre: sign * mean.abs().sqrt(), spread: (share * spread).max(TINY) };
        }
        let mut keep = vec![T::zero(); width_of(old) * width];
        keep.iter_mut().step_by(width_of(old) + 1).take(old).for_each(|one| *one = T::one());
        self.steps.mix([&keep, &keep], &self.beliefs)?;

        // U is fitted first, so only V needs to be random.
        let columns = observed.columns.count();
        let draws = gaussian_values::<f64>(columns * count, 1, self.iterations as u64)?;
        let unit_variance = (draws.len() as f64).sqrt();
        for (side, lines) in observed.sides().into_iter().enumerate() {
            let mut values = vec![T::zero(); lines.count() * count];
            let rows = values.chunks_mut(count).enumerate();
            for (line, row) in rows.filter(|(line, _)| !lines.range(*line).is_empty()) {
                for (i, prior) in self.beliefs.priors[side][old..].iter().enumerate() {
                    let draw =
                        if side == 0 { 0.0 } else { unit_variance * draws[line * count + i] };
                    row[i] = T::of(prior.centre + prior.spread.sqrt() * draw);
                }
            }
            self.steps.set_last_columns(side, count, &values)?;
        }
        Ok(())
    }

    fn look(&mut self) -> Result<Balance> {
        let (beliefs, grams) = self.steps.look()?;
        if !grams.iter().flatten().chain(&beliefs.figures).all(|value| value.is_finite()) {
            return Err(METHOD.diverged(self.iterations));
        }
        self.beliefs = beliefs;
        Balance::new(&grams, self.rank())
    }

    /// Keeps the singular vectors that are more than rounding, and more than `negligible`, up to
    /// `most` of them. U takes this power of their values, and V the rest.
    fn turn(&mut self, balance: Balance, most: usize, negligible: f64, power: f64) -> Result<()> {
        let least = negligible.max(rounding::<T>() * balance.values[0]).max(TINY);
        let kept = balance.values.partition_point(|&value| value > least).min(most);
        let mixes = [balance.mix(0, kept, power), balance.mix(1, kept, 1.0 - power)];
        for (priors, mix) in self.beliefs.priors.iter_mut().zip(&mixes) {
            *priors = mixed_priors(priors, mix, kept);
            priors.iter_mut().for_each(|prior| prior.spread = prior.spread.max(TINY));
        }
        self.values = balance.values[..kept].to_vec();
        let [left, right] = mixes.map(|mix| Vec::from_iter(mix.into_iter().map(T::of)));
        self.steps.mix([&left, &right], &self.beliefs)
    }

    /// Iterates until the next look, and then keeps at most `most` singular values: those above
    /// what `negligible` gives for the residual.
    pub(super) fn advance(
        &mut self,
        pass: Pass,
        most: usize,
        negligible: &dyn Fn(f64) -> f64,
    ) -> Result<()> {
        // New columns are far from their fit, and must not overshoot it.
        let mut next = Pass { relaxation: 1.0, ..pass };
        let step = |fit: &mut Self| {
            let pass = std::mem::replace(&mut next, pass);
            (0..2).try_for_each(|side| fit.steps.refit(side, pass))
        };
        let left = self.limits.max_iterations - self.iterations;
        repeat(self, Polling::every(GPU_STRIDE).at_most(left), step, |fit, taken| {
            fit.iterations += taken;
            let balance = fit.look()?;
            fit.limits.report(fit.iterations, fit.residual())?;
            fit.turn(balance, most, negligible(fit.residual()), 0.5).map(ControlFlow::Break)
        })
        .map(drop)
    }

    /// X as it stands. Its `lambda` is the one that would shrink it as much as `pass` does.
    pub(super) fn result(&mut self, pass: Pass, stop: Stop) -> Result<LowRank<T>> {
        let observed = self.observed;
        let mut found = LowRank::zero(observed, stop);
        if self.rank() > 0 {
            self.steps.refit(0, Pass { relaxation: 0.0, ..pass })?;
            let balance = self.look()?;
            self.turn(balance, usize::MAX, 0.0, 1.0)?;
        }
        if self.rank() > 0 && self.residual() <= 1.0 {
            let unpadded = |side| -> Result<Vec<T>> {
                let padded = self.steps.factor(side)?;
                let rows = padded.chunks(width_of(self.rank()));
                Ok(rows.flat_map(|row| &row[..self.rank()]).copied().collect())
            };
            let factors = [unpadded(0)?, unpadded(1)?];
            found = LowRank::new(observed, factors, &self.values, self.residual(), stop)?;
            let shrinkage = self.beliefs.figure(Figure::Pull) / self.values.iter().sum::<f64>();
            found.lambda = Some(shrinkage.max(0.0) * observed.unit);
        }
        found.iterations = self.iterations;
        Ok(found)
    }
}
