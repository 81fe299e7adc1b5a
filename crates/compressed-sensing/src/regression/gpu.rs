//! Regression on a GPU: FISTA, with a signal for each fold.
//!
//! Where FISTA is slow, or has no duality gap because a feature has no threshold, the host's working
//! sets take over. The GPU still makes their passes over the matrix.

use ptx_launch::{Gpu, Real, Resident, Stop};

use super::Terms;
use super::centred::Centred;
use super::cpu::erased;
use super::design::Frame;
use super::folds::{Rows, Split};
use super::problem::Problem;
use super::search::{Course, Point, Progress, Side};
use super::working_set::{Pass, follow};
use crate::error::{Result, zero_matrix};
use crate::lasso::{Groups, Penalty, Task, limits_after};
use crate::operator::{Columns, Direction, multiply_on_device};
use crate::solver::{Limits, Scaled, rounding};
use crate::{DenseMatrix, Lasso, Operator, SparseMatrix};

/// Centring after a product loses the digits of a column's mean over its deviation. Past this
/// ratio, in `f32` and in `f64`, the GPU gets a copy of the matrix with the centres taken out.
const GREATEST_OFFSETS: [f64; 2] = [8.0, 64.0];

pub(super) struct OnGpu<'p, T> {
    gpu: Gpu,
    problem: &'p Problem<'p>,
    matrix: Box<dyn Operator<T> + 'p>,
    signals: Option<Signals<T>>,
}

/// The problem as FISTA has it: a signal is the coefficients times `stretches`, in which the ridge
/// is the same for all.
struct Signals<T> {
    stretches: Vec<f64>,
    units: Vec<T>,
    scales: Vec<T>,
    groups: Groups,
    /// FISTA's λ and its ridge, for a λ of 1.
    strengths: [f64; 2],
}

/// Whether a product of a few such values stays in range.
fn is_moderate<T: Real>(value: f64) -> bool {
    let least = T::min_positive_value().widen().powf(0.25);
    (least..least.recip()).contains(&value)
}

impl<T: Real> Signals<T> {
    fn new(problem: &Problem<'_>) -> Option<Self> {
        let (penalty, Frame { units, .. }) = (&problem.penalty, problem.design.frame());
        let ridge = penalty.ridges.iter().copied().fold(0.0, f64::max);
        let stretch = |j: usize| {
            if ridge > 0.0 && units[j] > 0.0 { (penalty.ridges[j] / ridge).sqrt() } else { 1.0 }
        };
        let stretches: Vec<f64> = (0..units.len()).map(stretch).collect();
        let weight = |block: &[usize]| penalty.weights[block[0]] / stretches[block[0]];
        let heaviest = penalty.blocks().map(weight).fold(0.0, f64::max);
        let (mut groups, mut scales) =
            (Groups::new(penalty.nonnegative), vec![T::zero(); units.len()]);
        for block in penalty.blocks() {
            let (weight, stretch) = (weight(block) / heaviest, stretches[block[0]]);
            let fits = |&j: &usize| T::of(units[j] / stretch).is_normal();
            if !(is_moderate::<T>(weight) && is_moderate::<T>(stretch) && block.iter().all(fits)) {
                return None;
            }
            groups.push(block, weight);
            let length = block.iter().map(|&j| problem.spread.squares[j]).sum::<f64>().sqrt();
            block.iter().for_each(|&j| scales[j] = T::of(stretch / length));
        }
        (0..units.len()).filter(|&j| units[j] == 0.0).for_each(|j| groups.push(&[j], 1.0));
        let units =
            units.iter().zip(&stretches).map(|(unit, stretch)| T::of(unit / stretch)).collect();
        Some(Self { stretches, units, scales, groups, strengths: [heaviest, ridge] })
    }

    /// FISTA's λ and its ridge, unless they are out of its range.
    fn strengths_at(&self, lambda: f64) -> Option<[f64; 2]> {
        let [threshold, ridge] = self.strengths.map(|strength| strength * lambda);
        (lambda < f64::MAX && is_moderate::<T>(threshold) && is_moderate::<T>(1.0 + ridge))
            .then_some([threshold, ridge])
    }
}

fn without_centres<T: Real>(
    matrix: Columns<'_, T>,
    centres: &[f64],
) -> Result<Box<dyn Operator<T>>> {
    let (rows, columns) = matrix.shape();
    let shift = |value: &mut T, j: usize| *value = T::of(value.widen() - centres[j]);
    Ok(match matrix {
        Columns::Sparse(matrix) => {
            let (lines, mut values) = (matrix.columns(), matrix.columns().values.clone());
            (0..columns)
                .for_each(|j| values[lines.range(j)].iter_mut().for_each(|value| shift(value, j)));
            Box::new(SparseMatrix::from_csc(rows, columns, &lines.starts, &lines.indices, &values)?)
        }
        Columns::Dense(matrix) => {
            let mut values = zero_matrix(rows, columns)?;
            for (j, copy) in values.chunks_mut(rows).enumerate() {
                copy.copy_from_slice(&matrix.column(j));
                copy.iter_mut().for_each(|value| shift(value, j));
            }
            Box::new(DenseMatrix::from_columns(rows, columns, &values)?)
        }
    })
}

impl<'p, T: Real> OnGpu<'p, T> {
    pub fn new(
        gpu: &Gpu,
        problem: &'p Problem<'p>,
        matrix: &'p dyn Operator<T>,
        columns: Columns<'p, T>,
    ) -> Result<Self> {
        let Frame { centres, units } = problem.design.frame();
        let greatest = GREATEST_OFFSETS[usize::from(size_of::<T>() == 8)];
        let is_offset =
            centres.iter().zip(units).any(|(centre, unit)| centre.abs() * unit > greatest);
        let matrix: Box<dyn Operator<T>> =
            if is_offset { without_centres(columns, centres)? } else { Box::new(matrix) };
        Ok(Self { gpu: gpu.clone(), problem, matrix, signals: Signals::new(problem) })
    }

    /// Adds to each fold's points for as long as FISTA is quick, and leaves its last terms in `starts`.
    fn follow_by_fista(
        &self,
        course: &Course<'_>,
        (points, starts): (&mut [Vec<Point>], &mut Vec<Terms>),
        progress: &mut Progress<'_>,
    ) -> Result<()> {
        let (Some(signals), problem) = (&self.signals, self.problem) else { return Ok(()) };
        let splits: Vec<_> = course.folds.iter().map(|&fold| Split::new(problem, fold)).collect();
        let target = |split: &Split<'_>| -> Vec<T> {
            split
                .residual(&[])
                .iter()
                .zip(&split.weights)
                .map(|(y, w)| T::of(y * w.sqrt()))
                .collect()
        };
        let targets: Vec<_> = splits.iter().map(target).collect();
        if targets.iter().any(|target| target.iter().all(T::is_zero)) {
            return Ok(());
        }
        let factors =
            splits.iter().flat_map(|split| &split.weights).map(|w| T::of(w.sqrt())).collect();
        let (matrix, units, resident) = (&*self.matrix, &signals.units[..], Resident::default());
        let operator =
            Centred { matrix, units, factors, has_intercept: problem.has_intercept, resident };
        let (scaled, mut groups) = (
            Scaled { operator: &operator, scales: signals.scales.clone() },
            signals.groups.clone(),
        );
        let signal_of = |terms: &Terms| {
            let mut signal = vec![T::zero(); units.len()];
            terms.iter().for_each(|&(j, value)| signal[j] = T::of(value * signals.stretches[j]));
            signal
        };
        for [lambda, ridge] in
            course.lambdas.iter().map_while(|&lambda| signals.strengths_at(lambda))
        {
            groups.ridge = ridge;
            let (firsts, penalty) =
                (starts.iter().map(signal_of).collect::<Vec<_>>(), Penalty::Lambda(lambda));
            let task = |place: usize| {
                let start = firsts.get(place).map(Vec::as_slice);
                Task { y: &targets[place], penalty, start, tolerance: course.tolerance }
            };
            let tasks: Vec<_> = (0..targets.len()).map(task).collect();
            let max_iterations = progress.limits.max_iterations.saturating_add(progress.iterations);
            let limits = limits_after(
                &Limits { max_iterations, ..progress.limits.clone() },
                progress.iterations,
            );
            let found =
                Lasso::for_tasks(limits).solve_groups(&self.gpu, &scaled, &tasks, &groups)?;
            let found = found.into_iter().collect::<Result<Vec<_>>>()?;
            progress.iterations += found.iter().map(|found| found.iterations).max().unwrap_or(0);
            if found.iter().any(|found| found.stop == Stop::Stalled) {
                return Ok(());
            }
            starts.clear();
            for (place, found) in found.into_iter().enumerate() {
                let values =
                    found.signal.iter().zip(&signals.stretches).map(|(value, s)| value.widen() / s);
                starts.push(values.enumerate().filter(|term| term.1 != 0.0).collect());
                let (terms, error) = match course.folds[place] {
                    Some(_) => (
                        Terms::new(),
                        splits[place].held_out_error(&splits[place].residual(&starts[place])),
                    ),
                    None => (starts[place].clone(), 0.0),
                };
                points[place].push(Point {
                    terms,
                    error,
                    gap: found.gap.unwrap_or(1.0),
                    peak: 0.0,
                    stop: found.stop,
                });
            }
        }
        Ok(())
    }

    fn pass(&self, vectors: Vec<Vec<f64>>) -> Result<Vec<Vec<f64>>> {
        let rounded = |vector: Vec<f64>| vector.into_iter().map(T::of).collect::<Vec<T>>();
        let vectors: Vec<_> = vectors.into_iter().map(rounded).collect();
        let inputs: Vec<_> = vectors.iter().map(Vec::as_slice).collect();
        let products = multiply_on_device(
            &self.gpu.clone().into(),
            &*self.matrix,
            Direction::Adjoint,
            &inputs,
        )?;
        let units = &self.problem.design.frame().units;
        let rescaled =
            |product: Vec<T>| product.iter().zip(units).map(|(c, unit)| c.widen() * unit).collect();
        Ok(products.into_iter().map(rescaled).collect())
    }
}

impl<T: Real> Side for OnGpu<'_, T> {
    fn follow(&self, course: &Course<'_>, progress: &mut Progress<'_>) -> Result<Vec<Vec<Point>>> {
        let mut points: Vec<_> = course.folds.iter().map(|_| Vec::new()).collect();
        let mut starts = course.starts.to_vec();
        self.follow_by_fista(course, (&mut points, &mut starts), progress)?;
        let rest =
            Course { lambdas: &course.lambdas[points[0].len()..], starts: &starts, ..*course };
        if !rest.lambdas.is_empty() {
            let rounding = (4.0 * self.problem.rounding()).max(rounding::<T>());
            let (folds, run) =
                (Rows::of_folds(self.problem, course.folds), &|vectors| self.pass(vectors));
            let later =
                follow(self.problem, &erased(&folds), &rest, Pass { run, rounding }, progress)?;
            points.iter_mut().zip(later).for_each(|(points, later)| points.extend(later));
        }
        Ok(points)
    }
}
