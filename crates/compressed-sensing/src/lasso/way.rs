//! Chooses between FISTA and working sets, so that every device comes to the same answer.

use ptx_launch::{Device, Real, Stop};

use super::referee::Progress;
use super::regulariser::Regulariser;
use super::task::{limits_after, relative_objective};
use super::{Lasso, Task};
use crate::Recovery;
use crate::operator::AnyColumns;
use crate::solver::{Limits, Outcomes, Scaled};
use crate::vector::norm;

#[derive(Clone, Copy)]
pub(super) enum Way<'a, T> {
    Fista,
    WorkingSets(AnyColumns<'a, T>),
}

/// The result of working sets, unless they were cut short while still behind FISTA's.
fn follow<T: Real>(
    trial: Recovery<T>,
    later: Recovery<T>,
    regulariser: &impl Regulariser,
    y: &[T],
) -> Recovery<T> {
    let (iterations, stop) = (trial.iterations + later.iterations, later.stop);
    let objective = |found| relative_objective(found, regulariser, norm(y));
    let is_behind = stop == Stop::IterationLimit && objective(&trial) < objective(&later);
    Recovery { iterations, stop, ..if is_behind { trial } else { later } }
}

impl Lasso {
    /// The members of each of the regulariser's blocks must share their scale.
    pub(super) fn solve_regularised<T: Real>(
        &self,
        device: &Device,
        scaled: &Scaled<'_, T>,
        tasks: &[Task<'_, T>],
        regulariser: &impl Regulariser,
    ) -> Outcomes<T> {
        let solve = |lasso: &Self, way, tasks: &[Task<'_, T>]| {
            lasso.solve_by(way, device, scaled, tasks, regulariser)
        };
        let Some(columns) = AnyColumns::of(scaled.operator).filter(|_| self.may_use_working_sets())
        else {
            return solve(&Self { progress: Progress::Any, ..self.clone() }, Way::Fista, tasks);
        };
        if device.gpu().is_none() {
            return solve(self, Way::WorkingSets(columns), tasks);
        }

        // FISTA never leaves the GPU, and is the faster while the columns are far from parallel.
        let max_iterations = self.limits.max_iterations.div_ceil(2);
        let limits = Limits { max_iterations, ..self.limits.clone() };
        let trial = Self { limits, progress: Progress::Brisk, ..self.clone() };
        let outcomes = solve(&trial, Way::Fista, tasks)?;
        let is_slow = |found: &Recovery<T>| !found.stop.is_converged();
        let (spent, slow): (Vec<usize>, Vec<Task<'_, T>>) = (outcomes.iter().zip(tasks))
            .filter_map(|(outcome, &task)| Some((outcome.as_ref().ok()?, task)))
            .filter_map(|(found, task)| is_slow(found).then_some((found.iterations, task)))
            .unzip();
        let spent = spent.into_iter().max().filter(|&spent| spent < self.limits.max_iterations);
        let Some(spent) = spent else { return Ok(outcomes) };

        // These begin afresh, as on the CPU: FISTA's many small entries would only swell the sets.
        self.demand::<T>().check_memory_on_cpu(scaled.operator, slow.len(), 0.0)?;
        let rest = Self { limits: limits_after(&self.limits, spent), ..self.clone() };
        let mut later = solve(&rest, Way::WorkingSets(columns), &slow)?.into_iter();
        let finished = outcomes.into_iter().zip(tasks).map(|(outcome, task)| match outcome {
            Ok(trial) if is_slow(&trial) => {
                let later = later.next().expect("each slow task has an outcome")?;
                Ok(follow(trial, later, regulariser, task.y))
            }
            outcome => outcome,
        });
        Ok(finished.collect())
    }
}
