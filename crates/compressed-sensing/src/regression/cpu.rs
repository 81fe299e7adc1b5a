//! Regression on the CPU: working sets, on the design's rows or on its columns' products.

use ptx_launch::unstable::parallel::*;

use super::folds::{Fold, Moments, Rows};
use super::problem::Problem;
use super::search::{Course, Point, Progress, Side};
use super::working_set::{Pass, follow};
use crate::error::Result;

pub(super) struct OnCpu<'p> {
    problem: &'p Problem<'p>,
    moments: Option<Moments>,
}

impl<'p> OnCpu<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Self {
        Self { problem, moments: Moments::of(problem) }
    }
}

pub(super) fn erased(folds: &[impl Fold]) -> Vec<&dyn Fold> {
    folds.iter().map(|fold| fold as &dyn Fold).collect()
}

impl Side for OnCpu<'_> {
    fn follow(&self, course: &Course<'_>, progress: &mut Progress<'_>) -> Result<Vec<Vec<Point>>> {
        let (problem, rounding) = (self.problem, self.problem.rounding());
        if let Some(moments) = &self.moments {
            let folds: Vec<_> = course.folds.par_iter().map(|&fold| moments.fold(fold)).collect();
            return follow(problem, &erased(&folds), course, Pass { run: &Ok, rounding }, progress);
        }
        let run = &|vectors: Vec<Vec<f64>>| {
            Ok(problem.design.pass(&vectors.iter().map(Vec::as_slice).collect::<Vec<_>>(), false))
        };
        let folds = Rows::of_folds(problem, course.folds);
        follow(problem, &erased(&folds), course, Pass { run, rounding }, progress)
    }
}
