//! The loop, and its rule for stopping.

use std::ops::ControlFlow;

use ptx_launch::Real;
use ptx_launch::unstable::{Polling, repeat};

use super::Prior;
use super::schedule::Turn;
use crate::complex::Complex;
use crate::error::Result;
use crate::solver::{GPU_STRIDE, Limits, rounding};

/// Whole iterations on a group of slices, whose pictures start zero-filled.
pub(super) trait Steps<T> {
    fn step(&mut self, turn: Turn) -> Result<()>;

    /// Makes each picture the mean of its `steps` iterates since the last review. Gives the squared
    /// lengths of its change and of itself, where the coils see it.
    fn review(&mut self, steps: usize) -> Result<Vec<[f64; 2]>>;

    /// The pictures of the slices that are not running no longer change.
    fn steer(&mut self, is_running: &[bool]) -> Result<()>;

    /// Each picture, with the square of its relative residual.
    fn finish(&mut self) -> Result<Vec<(Vec<Complex<T>>, f64)>>;
}

/// Runs one group after another.
pub(super) struct Rounds<'l> {
    limits: &'l Limits,
    prior: Prior,
    tolerance: f64,
    /// The iterations of all the groups so far, and of the longest.
    total: usize,
    pub longest: usize,
    /// Whether a slice has reached the limit.
    pub ran_out: bool,
}

impl<'l> Rounds<'l> {
    pub fn new(limits: &'l Limits, prior: Prior, tolerance: f64) -> Self {
        Self { limits, prior, tolerance, total: 0, longest: 0, ran_out: false }
    }

    pub fn run<T: Real>(&mut self, steps: &mut dyn Steps<T>, lambdas: &[f64]) -> Result<()> {
        if self.prior == Prior::None {
            return Ok(());
        }
        let (mut turns, mut is_running) = (self.prior.turns(), vec![true; lambdas.len()]);
        let mut floors = self.prior.turns().step_by(GPU_STRIDE).map(|turn| turn.floor);
        let polling = Polling::every(GPU_STRIDE).at_most(self.limits.max_iterations);
        let iterations = repeat(
            steps,
            polling,
            |steps| turns.next().map_or(Ok(()), |turn| steps.step(turn)),
            |steps, iterations| {
                let in_round = (iterations - 1) % GPU_STRIDE + 1;
                let (floor, mut greatest) = (floors.next().unwrap_or(0.0), 0.0f64);
                let slices = is_running.iter_mut().zip(lambdas).zip(steps.review(in_round)?);
                for ((is_running, lambda), [change, length]) in slices.filter(|slice| *slice.0.0) {
                    let change = if change == 0.0 { 0.0 } else { (change / length).sqrt() };
                    // A picture may rest while λ is still on its way down.
                    let has_its_lambda = floor <= lambda.max(self.tolerance);
                    *is_running =
                        !(has_its_lambda && change.max(rounding::<T>()) <= self.tolerance);
                    greatest = greatest.max(change);
                }
                self.limits.report(self.total + iterations, greatest)?;
                if !is_running.contains(&true) {
                    return Ok(ControlFlow::Break(()));
                }
                steps.steer(&is_running).map(ControlFlow::Continue)
            },
        )?;
        self.total += iterations;
        self.longest = self.longest.max(iterations);
        self.ran_out |= is_running.contains(&true);
        Ok(())
    }
}
