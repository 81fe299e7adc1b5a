//! SENSE on the CPU. Threads share out the slices of a group, and the coils of a slice.

mod coils;
mod prox;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::rounds::Steps;
use super::schedule::Turn;
use super::{Group, Problem, Slice};
use crate::complex::Complex;
use crate::error::Result;
use crate::fourier::CpuPlan;
use crate::vector::vectorize;
use coils::Coils;
use prox::Prox;

/// Enough coils for threads to share evenly. More slices would only crowd the caches.
const COILS_FOR_A_THREAD: usize = 4;

pub(super) fn group<T: Real>(problem: &Problem<'_, T>) -> Group {
    let wanted = (COILS_FOR_A_THREAD * rayon::current_num_threads()).div_ceil(problem.coils);
    let slices = wanted.min(problem.slices());
    let plan = CpuPlan::<T>::bytes(&[problem.shape.rows, problem.shape.columns]);
    Group { slices, host_bytes: plan + slices as f64 * problem.bytes(5, 10) }
}

struct State<T> {
    coils: Coils<T>,
    prox: Prox<T>,
    lambda: T,
    /// Aᴴy, and each pixel's sum of |S|².
    target: Vec<Complex<T>>,
    gains: Vec<T>,
    /// x.
    latest: Vec<Complex<T>>,
    /// z, which each step turns into u, then x⁺, and then the next z.
    ahead: Vec<Complex<T>>,
    /// The sum of this round's iterates, and the mean of the last round's.
    total: Vec<Complex<T>>,
    picture: Vec<Complex<T>>,
    is_running: bool,
}

impl<T: Real> State<T> {
    fn new(problem: &Problem<'_, T>, plan: &CpuPlan<T>, slice: Slice<T>) -> Self {
        let (lambda, least_gain) = (slice.lambda, T::of(problem.prior.least_gain()));
        let mut coils = Coils::new(plan, slice);
        let (target, gains) = (coils.back_project(), coils.gains());
        let pixels = target.iter().zip(&gains);
        let picture: Vec<_> = pixels.map(|(pixel, gain)| pixel / gain.max(least_gain)).collect();
        let (latest, ahead) = (picture.clone(), picture.clone());
        let total = vec![Complex::default(); picture.len()];
        let prox = Prox::new(problem.prior, problem.shape);
        Self { coils, prox, lambda, target, gains, latest, ahead, total, picture, is_running: true }
    }

    fn step(&mut self, turn: Turn) {
        let (step, momentum) = (T::of(turn.step), T::of(turn.momentum));
        self.coils.descend(&mut self.ahead, &self.target, step);
        self.prox.apply(&mut self.ahead, step * self.lambda.max(T::of(turn.floor)), turn.shift);
        let pixels = self.ahead.iter_mut().zip(&mut self.latest).zip(&mut self.total);
        vectorize(
            #[inline(always)]
            || {
                for ((ahead, latest), total) in pixels {
                    let next = *ahead;
                    *ahead = next + (next - *latest) * momentum;
                    *latest = next;
                    *total += next;
                }
            },
        );
    }

    fn review(&mut self, steps: usize) -> [f64; 2] {
        let (share, [mut change, mut length]) = (T::of(1.0 / steps as f64), [0.0; 2]);
        for ((pixel, total), gain) in self.picture.iter_mut().zip(&mut self.total).zip(&self.gains)
        {
            let mean = std::mem::take(total) * share;
            if *gain > T::zero() {
                change += (mean - *pixel).norm_sqr().widen();
                length += mean.norm_sqr().widen();
            }
            *pixel = mean;
        }
        [change, length]
    }
}

pub(super) struct Iteration<T>(Vec<State<T>>);

impl<T: Real> Iteration<T> {
    pub fn new(problem: &Problem<'_, T>, slices: Vec<Slice<T>>) -> Self {
        let plan = CpuPlan::new(&[problem.shape.rows, problem.shape.columns]);
        Self(slices.into_par_iter().map(|slice| State::new(problem, &plan, slice)).collect())
    }
}

impl<T: Real> Steps<T> for Iteration<T> {
    fn step(&mut self, turn: Turn) -> Result<()> {
        self.0.par_iter_mut().filter(|state| state.is_running).for_each(|state| state.step(turn));
        Ok(())
    }

    fn review(&mut self, steps: usize) -> Result<Vec<[f64; 2]>> {
        let review =
            |state: &mut State<T>| if state.is_running { state.review(steps) } else { [0.0; 2] };
        Ok(self.0.par_iter_mut().map(review).collect())
    }

    fn steer(&mut self, is_running: &[bool]) -> Result<()> {
        self.0.iter_mut().zip(is_running).for_each(|(state, &runs)| state.is_running = runs);
        Ok(())
    }

    fn finish(&mut self) -> Result<Vec<(Vec<Complex<T>>, f64)>> {
        let finish = |state: &mut State<T>| {
            let misfit = state.coils.misfit(&state.picture);
            (std::mem::take(&mut state.picture), misfit)
        };
        Ok(self.0.par_iter_mut().map(finish).collect())
    }
}
