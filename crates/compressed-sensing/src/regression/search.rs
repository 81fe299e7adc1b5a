//! The fits that a regression makes, on either device: one, or a path for each fold and then one.

use ptx_launch::{Real, Stop};

use super::problem::Problem;
use super::{Alpha, Fit, PathPoint, Regression, Terms};
use crate::error::{Result, ensure};
use crate::memory::{bytes_of, check_memory};
use crate::solver::Limits;

/// Some fits that share their passes over the matrix.
pub(super) struct Course<'a> {
    /// `None` is the fit to all rows.
    pub folds: &'a [Option<usize>],
    pub lambdas: &'a [f64],
    /// One for each fold, or none to start at 0.
    pub starts: &'a [Terms],
    pub tolerance: f64,
}

/// One fold's solution at one λ.
pub(super) struct Point {
    /// Only the fit to all rows keeps them.
    pub terms: Terms,
    /// On the rows that were held out.
    pub error: f64,
    pub gap: f64,
    /// The least λ at which no block that is 0 would enter. FISTA leaves it 0.
    pub peak: f64,
    pub stop: Stop,
}

pub(super) struct Progress<'a> {
    pub limits: &'a Limits,
    /// Of the whole job so far.
    pub iterations: usize,
}

impl Progress<'_> {
    pub fn report(&self, gap: f64) -> Result<()> {
        self.limits.report(self.iterations, gap)
    }
}

pub(super) trait Side {
    /// Each fold's point at each λ.
    fn follow(&self, course: &Course<'_>, progress: &mut Progress<'_>) -> Result<Vec<Vec<Point>>>;
}

pub(super) struct Search<'a> {
    pub options: &'a Regression,
    pub problem: &'a Problem<'a>,
    /// Along the paths, and for the last fit.
    pub tolerances: [f64; 2],
}

/// A fit in the solver's units.
pub(super) struct Found {
    last: Point,
    alpha: f64,
    iterations: usize,
    path: Vec<PathPoint<f64>>,
}

impl Search<'_> {
    fn lambda(&self, alpha: f64) -> f64 {
        (alpha / self.problem.target_length).min(f64::MAX)
    }

    pub fn run(&self, side: &dyn Side) -> Result<Found> {
        let progress = &mut Progress { limits: &self.options.limits, iterations: 0 };
        let fit = |lambda: f64, starts: &[Terms], progress: &mut Progress<'_>| -> Result<Point> {
            let course = Course {
                folds: &[None],
                lambdas: &[lambda],
                starts,
                tolerance: self.tolerances[1],
            };
            Ok(side.follow(&course, progress)?.remove(0).remove(0))
        };
        if let Alpha::Given(alpha) = self.options.alpha {
            let last = fit(self.lambda(alpha), &[], progress)?;
            return Ok(Found { last, alpha, iterations: progress.iterations, path: Vec::new() });
        }
        let alpha_max = || Ok(fit(f64::MAX, &[], progress)?.peak * self.problem.target_length);
        let alphas = self.options.grid.alphas(alpha_max)?;
        let (path, stop) = self.cross_validate(side, &alphas, progress)?;
        let best =
            path.iter().reduce(|best, point| if point.error < best.error { point } else { best });
        let PathPoint { alpha, coefficients, .. } = best.expect("there is an alpha");
        let mut last = fit(self.lambda(*alpha), std::slice::from_ref(coefficients), progress)?;
        if last.stop.is_converged() {
            last.stop = stop;
        }
        Ok(Found { last, alpha: *alpha, iterations: progress.iterations, path })
    }

    /// The path, and the worst stop along it.
    fn cross_validate(
        &self,
        side: &dyn Side,
        alphas: &[f64],
        progress: &mut Progress<'_>,
    ) -> Result<(Vec<PathPoint<f64>>, Stop)> {
        let folds = self.problem.holdouts.len();
        let bytes = bytes_of::<f64>(2 * folds) + bytes_of::<Point>(2 * self.problem.batch_len + 4);
        check_memory(
            bytes * alphas.len() as f64,
            format_args!("a path of {} alphas", alphas.len()),
        )?;
        let lambdas: Vec<f64> = alphas.iter().map(|&alpha| self.lambda(alpha)).collect();
        let blank = |&alpha| PathPoint {
            alpha,
            error: 0.0,
            fold_errors: Vec::new(),
            coefficients: Vec::new(),
        };
        let (mut path, mut stop) = (alphas.iter().map(blank).collect::<Vec<_>>(), Stop::Converged);
        for batch in self.problem.batches() {
            let course = Course {
                folds: &batch,
                lambdas: &lambdas,
                starts: &[],
                tolerance: self.tolerances[0],
            };
            for (fold, points) in batch.iter().zip(side.follow(&course, progress)?) {
                for (total, point) in path.iter_mut().zip(points) {
                    stop = if stop.is_converged() { point.stop } else { stop };
                    if fold.is_some() {
                        total.error += point.error / folds as f64;
                        total.fold_errors.push(point.error);
                    } else {
                        total.coefficients = point.terms;
                    }
                }
            }
        }
        Ok((path, stop))
    }
}

impl Found {
    /// The same in the data's units.
    pub fn into_fit<T: Real>(self, problem: &Problem<'_>) -> Result<Fit<T>> {
        let Self { last: Point { terms, gap, stop, .. }, alpha, iterations, path } = self;
        let (frame, length) = (problem.design.frame(), problem.target_length);
        let restored = |terms: Terms| {
            let restore = |(j, value): (usize, f64)| (j, T::of(value * frame.units[j] * length));
            let mut terms: Vec<_> = terms.into_iter().map(restore).collect();
            terms.sort_unstable_by_key(|term| term.0);
            terms
        };
        let (mut coefficients, mut intercept) =
            (vec![T::zero(); problem.shape().1], problem.target_mean);
        for (j, value) in restored(terms) {
            coefficients[j] = value;
            intercept -=
                value.widen() * (frame.centres[j] + problem.spread.means[j] / frame.units[j]);
        }
        let intercept = T::of(intercept);
        let is_finite = coefficients.iter().chain([&intercept]).all(|value| value.is_finite());
        ensure(is_finite, format_args!("the coefficients are too large for {}", T::NAME))?;
        let squared = |error: f64| error * length * length;
        let point = |point: PathPoint<f64>| PathPoint {
            alpha: point.alpha,
            error: squared(point.error),
            fold_errors: point.fold_errors.into_iter().map(squared).collect(),
            coefficients: restored(point.coefficients),
        };
        let path = path.into_iter().map(point).collect();
        Ok(Fit { coefficients, intercept, alpha, gap, iterations, stop, path })
    }
}
