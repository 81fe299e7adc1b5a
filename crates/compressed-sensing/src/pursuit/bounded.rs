//! Stops a pursuit once its residual is within a bound.

use ptx_launch::{Real, Stop};

use crate::solver::{Judge, Referee, Review, Status, Sum, rounding};

pub(super) struct Bounded {
    judge: Judge,
    /// For measurements of length 1.
    bound: f64,
}

impl Bounded {
    /// A residual that equals the bound is within it, whichever way it was rounded.
    pub fn new<T: Real>(judge: Judge, bound: f64) -> Self {
        Self { judge, bound: bound * (1.0 + rounding::<T>()) }
    }
}

impl Referee for Bounded {
    fn control(&self) -> f64 {
        self.judge.control()
    }

    fn review(&mut self, iteration: usize, status: &Status) -> Review {
        if status[Sum::Residual].sqrt() <= self.bound {
            return Review { stop: Some(Stop::Converged), gap: None };
        }
        self.judge.review(iteration, status)
    }
}
