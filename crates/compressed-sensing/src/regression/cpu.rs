//! Regression on the CPU: working sets, on the design's rows or on its columns' products.

use ptx_launch::unstable::parallel::in_pool;

use super::folds::{Fold, Moments, Rows};
use super::problem::Problem;
use super::search::{Course, Found, Point, Progress, Search, Side};
use super::working_set::{Pass, follow};
use crate::error::Result;

struct OnCpu<'p> {
    problem: &'p Problem<'p>,
    moments: Option<Moments>,
}

pub(super) fn run(search: &Search<'_>) -> Result<Found> {
    let problem = search.problem;
    let job = || search.run(&OnCpu { problem, moments: Moments::of(problem) });
    // Folds meet after every round. From inside the pool, that costs no sleeping and waking.
    if problem.holdouts.is_empty() { job() } else { in_pool(job) }
}

pub(super) fn erased(folds: &[impl Fold]) -> Vec<&dyn Fold> {
    folds.iter().map(|fold| fold as &dyn Fold).collect()
}

impl Side for OnCpu<'_> {
    fn follow(&self, course: &Course<'_>, progress: &mut Progress<'_>) -> Result<Vec<Vec<Point>>> {
        let (problem, rounding) = (self.problem, self.problem.rounding());
        if let Some(moments) = &self.moments {
            let mut room = Vec::new();
            let folds = moments.folds(course.folds, &mut room);
            return follow(problem, &erased(&folds), course, Pass { run: &Ok, rounding }, progress);
        }
        let run = &|vectors: Vec<Vec<f64>>| {
            Ok(problem.design.pass(&vectors.iter().map(Vec::as_slice).collect::<Vec<_>>(), false))
        };
        let folds = Rows::of_folds(problem, course.folds);
        follow(problem, &erased(&folds), course, Pass { run, rounding }, progress)
    }
}
