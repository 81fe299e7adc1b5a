//! A batch's vectors on the CPU.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::best::Best;
use super::measurements::restore_length;
use super::{Batch, Problem, Status, Sum};
use crate::error::Result;
use crate::operator::{Direction, multiply_on_cpu};
use crate::vector::{LEAST_TASK, squared_distance, squared_norm};

/// Roughly how often a piece of work goes over a signal's vectors.
const PASSES: usize = 8;

/// One signal's vectors.
pub(crate) struct HostVectors<'p, T> {
    pub scales: &'p [T],
    pub y: &'p [T],
    pub estimate: Vec<T>,
    pub signal: Vec<T>,
    /// Aᵀ times the residual, and then the next estimate as it is worked out.
    pub candidate: Vec<T>,
    /// A times the signal.
    pub product: Vec<T>,
    pub residual: Vec<T>,
    pub status: Status,
    pub control: f64,
    running: bool,
    pub(super) best: Best<T>,
}

impl<T: Real> HostVectors<'_, T> {
    /// Turns the candidate from Aᵀr into the gradient for the estimate.
    pub fn scale_candidate(&mut self) {
        self.candidate.iter_mut().zip(self.scales).for_each(|(value, &scale)| *value *= scale);
    }

    /// Makes the candidate the estimate, and sets the signal to match.
    pub fn commit(&mut self) {
        self.status[Sum::Change] = squared_distance(&self.estimate, &self.candidate);
        std::mem::swap(&mut self.estimate, &mut self.candidate);
        self.status[Sum::Estimate] = squared_norm(&self.estimate);
        self.show_estimate();
    }

    /// Sets the signal to match the estimate.
    pub fn show_estimate(&mut self) {
        for ((signal, &scale), &estimate) in
            self.signal.iter_mut().zip(self.scales).zip(&self.estimate)
        {
            *signal = scale * estimate;
        }
    }

    /// residual = y − product
    pub fn subtract_product(&mut self) {
        for ((residual, &y), &product) in self.residual.iter_mut().zip(self.y).zip(&self.product) {
            *residual = y - product;
        }
        self.status[Sum::Residual] = squared_norm(&self.residual);
    }
}

/// Each signal's vectors, beside whatever else `E` its solver keeps.
pub(crate) struct HostBatch<'p, T, E = ()> {
    pub problem: &'p Problem<'p, T>,
    signals: Vec<(HostVectors<'p, T>, E)>,
}

impl<'p, T: Real, E: Send> HostBatch<'p, T, E> {
    /// The state at x = 0. `prepare` gets each signal's place in the group, and may change it.
    pub fn new(
        problem: &'p Problem<'p, T>,
        mut prepare: impl FnMut(usize, &mut HostVectors<'p, T>) -> E,
    ) -> Self {
        let signals = problem.ys.iter().enumerate().map(|(place, y)| {
            let zeros = || vec![T::zero(); problem.scales.len()];
            let mut vectors = HostVectors {
                scales: problem.scales,
                y,
                estimate: zeros(),
                signal: zeros(),
                candidate: zeros(),
                product: vec![T::zero(); y.len()],
                residual: y.clone(),
                status: Status::default(),
                control: 0.0,
                running: true,
                best: Best::default(),
            };
            let extra = prepare(place, &mut vectors);
            (vectors, extra)
        });
        Self { problem, signals: signals.collect() }
    }

    /// Works on every running signal, in parallel. The closure is dynamic so that rayon is
    /// compiled once.
    pub fn try_each(
        &mut self,
        work: &(dyn Fn(&mut HostVectors<'p, T>, &mut E) -> Result<()> + Sync),
    ) -> Result<()> {
        let running: Vec<_> = self.signals.iter_mut().filter(|signal| signal.0.running).collect();
        let least = LEAST_TASK / PASSES / self.problem.scales.len();
        running
            .into_par_iter()
            .with_min_len(least)
            .try_for_each(|(vectors, extra)| work(vectors, extra))
    }

    pub fn each(&mut self, work: impl Fn(&mut HostVectors<'p, T>, &mut E) + Sync) {
        _ = self.try_each(&|vectors, extra| {
            work(vectors, extra);
            Ok(())
        });
    }

    fn multiply(&mut self, direction: Direction) -> Result<()> {
        let running = self.signals.iter_mut().map(|signal| &mut signal.0).filter(|v| v.running);
        let pairs = running.map(|v| match direction {
            Direction::Forward => (&v.signal[..], &mut v.product[..]),
            Direction::Adjoint => (&v.residual[..], &mut v.candidate[..]),
        });
        multiply_on_cpu(self.problem.operator, direction, pairs.collect())
    }

    /// candidate = Aᵀ residual
    pub fn correlate(&mut self) -> Result<()> {
        self.multiply(Direction::Adjoint)
    }

    /// product = A signal
    pub fn measure(&mut self) -> Result<()> {
        self.multiply(Direction::Forward)
    }

    /// Keeps each estimate before the latest, if it was the best. It must follow every commit and
    /// its residual, while the candidate still holds that estimate.
    pub fn keep_best(&mut self) {
        let running = self.signals.iter_mut().filter(|signal| signal.0.running);
        running.for_each(|signal| signal.0.keep_best());
    }

    /// residual = y − A signal
    pub fn find_residual(&mut self) -> Result<()> {
        self.measure().map(|()| self.each(|v, _| v.subtract_product()))
    }
}

impl<T: Real, E> Batch<T> for HostBatch<'_, T, E> {
    fn steer(&mut self, controls: &[Option<f64>]) -> Result<()> {
        for ((vectors, _), control) in self.signals.iter_mut().zip(controls) {
            (vectors.running, vectors.control) = (control.is_some(), control.unwrap_or(0.0));
        }
        Ok(())
    }

    fn status(&mut self) -> Result<Vec<Status>> {
        Ok(self.signals.iter().map(|signal| signal.0.status).collect())
    }

    fn signals(&mut self, wants_best: &[bool]) -> Result<Vec<Result<Vec<T>>>> {
        for ((v, _), _) in self.signals.iter_mut().zip(wants_best).filter(|pair| *pair.1) {
            v.estimate = std::mem::take(&mut v.best.estimate);
            v.show_estimate();
        }
        let signals = self.signals.drain(..).zip(&self.problem.origins);
        Ok(signals.map(|((v, _), &(_, length))| restore_length(&v.signal, length)).collect())
    }
}
