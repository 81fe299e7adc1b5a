//! A regression in the solver's units, in which no number is large or small.
//!
//! The rows' weights add up to 1. The target has length 1, and so has the longest column of each
//! block of the penalty. The solver's λ is alpha over the target's length.

use ptx_launch::Real;

use super::design::{self, Design, Frame, Spread};
use super::folds::Holdout;
use super::grid::check_alpha;
use super::penalty::Penalty;
use super::{Alpha, Regression};
use crate::Error;
use crate::error::{Result, check_finite, check_len, check_shape, ensure};
use crate::memory::{bytes_of, check_memory};
use crate::operator::Columns;
use crate::solver::{column_scales, group_len};
use crate::vector::{dot, norm, sum};

/// The fits that share their passes over the matrix.
const MOST_IN_A_BATCH: usize = 12;
/// The vectors as long as a row or a column that the problem holds, and that each fit does.
const SHARED_VECTORS: usize = 10;
const VECTORS_OF_A_FIT: usize = 8;

pub(super) struct Problem<'a> {
    pub design: Box<dyn Design + 'a>,
    pub has_intercept: bool,
    pub weights: Vec<f64>,
    /// Over all rows.
    pub spread: Spread,
    pub penalty: Penalty,
    /// Whether any is without a penalty, at any alpha.
    pub has_free_columns: bool,
    pub target: Vec<f64>,
    /// What was taken from the target, and what it was then divided by.
    pub target_mean: f64,
    pub target_length: f64,
    pub holdouts: Vec<Holdout>,
    pub batch_len: usize,
}

fn check_weights(name: &str, weights: Option<&[f64]>, len: usize) -> Result<()> {
    let Some(weights) = weights else { return Ok(()) };
    check_len(name, weights, len)?;
    check_finite(name, weights)?;
    weights.iter().position(|&weight| weight < 0.0).map_or(Ok(()), |i| {
        let weight = weights[i];
        Err(Error::Invalid(format!(
            "there is {weight} at position {i} of {name}, which is negative"
        )))
    })
}

impl Regression {
    fn check(&self, (rows, columns): (usize, usize)) -> Result<()> {
        let l1_ratio = self.l1_ratio;
        check_shape(rows, columns)?;
        let complaint = format_args!("the L1 ratio is {l1_ratio}, but must be from 0 to 1");
        ensure((0.0..=1.0).contains(&l1_ratio), complaint)?;
        check_weights("the sample weights", self.sample_weights.as_deref(), rows)?;
        check_weights("the penalty weights", self.penalty_weights.as_deref(), columns)?;
        self.groups.iter().try_for_each(|labels| check_len("the groups", labels, columns))?;
        match self.alpha {
            Alpha::Given(alpha) => check_alpha(alpha),
            _ => self.grid.check(l1_ratio),
        }
    }

    fn holdouts(&self, weights: &[f64]) -> Result<Vec<Holdout>> {
        match &self.alpha {
            Alpha::Given(_) => Ok(Vec::new()),
            Alpha::ByFolds(folds) => Holdout::deal(weights, *folds, self.seed),
            Alpha::BySplits(given) => Holdout::checked(weights, given),
        }
    }

    fn tries_zero(&self) -> bool {
        if let Alpha::Given(alpha) = self.alpha { alpha == 0.0 } else { self.grid.has_zero() }
    }

    fn unit_weights(&self, rows: usize) -> Result<Vec<f64>> {
        let mut weights = self.sample_weights.clone().unwrap_or_else(|| vec![1.0; rows]);
        let greatest = weights.iter().copied().fold(0.0, f64::max);
        ensure(greatest > 0.0, "the sample weights are all 0")?;
        weights.iter_mut().for_each(|weight| *weight /= greatest);
        let total = sum(&weights);
        weights.iter_mut().for_each(|weight| *weight /= total);
        Ok(weights)
    }

    /// Takes the design to the solver's units, and gives its spread and its penalty there.
    fn rescale(
        &self,
        design: &mut dyn Design,
        weights: &[f64],
        target_length: f64,
    ) -> Result<(Spread, Penalty)> {
        let mut spread = Spread::measure(design, &[weights], true).remove(0);
        let Frame { centres, units } = design.frame_mut();
        let in_own_units = |j: usize, square: f64| match square {
            0.0 => 0.0,
            _ => square.sqrt() / units[j],
        };
        let deviation = |(j, &square)| match self.standardize && square > 0.0 {
            true => in_own_units(j, square),
            false => 1.0,
        };
        let deviations: Vec<f64> = spread.squares.iter().enumerate().map(deviation).collect();
        if !self.intercept {
            for (j, centre) in centres.iter_mut().enumerate() {
                spread.squares[j] += (spread.means[j] + *centre * units[j]).powi(2);
                (spread.means[j], *centre) = (0.0, 0.0);
            }
        }
        let length = |j: usize| in_own_units(j, spread.squares[j]) / deviations[j];
        let mut lengths: Vec<f64> = (0..units.len()).map(length).collect();
        let penalty = Penalty::new(self, target_length, &mut lengths)?;
        lengths.iter_mut().zip(deviations).for_each(|(length, deviation)| *length *= deviation);
        for (j, unit) in column_scales::<f64>(&lengths)?.into_iter().enumerate() {
            let ratio = if unit == 0.0 { 0.0 } else { unit / units[j] };
            spread.means[j] *= ratio;
            spread.squares[j] *= ratio * ratio;
            units[j] = unit;
        }
        Ok((spread, penalty))
    }
}

impl<'a> Problem<'a> {
    pub fn new<T: Real>(options: &Regression, matrix: Columns<'a, T>, y: &[T]) -> Result<Self> {
        let shape @ (rows, columns) = matrix.shape();
        options.limits.check()?;
        options.check(shape)?;
        check_len("the target", y, rows)?;
        check_finite("the target", y)?;
        let weights = options.unit_weights(rows)?;
        let holdouts = options.holdouts(&weights)?;
        let (fits, most) = (holdouts.len() + 1, MOST_IN_A_BATCH.min(group_len(shape)));
        let batch_len = fits.div_ceil(fits.div_ceil(most));
        let vectors = SHARED_VECTORS + VECTORS_OF_A_FIT * batch_len;
        let bytes = bytes_of::<f64>(rows + columns) * vectors as f64;
        check_memory(bytes, format_args!("regression on a {rows}×{columns} matrix"))?;
        let (design, target) = (design::of(matrix, &weights)?, y.iter().map(|y| y.widen()));
        Self::in_units(options, design, weights, target.collect(), (holdouts, batch_len))
    }

    fn in_units(
        options: &Regression,
        mut design: Box<dyn Design + 'a>,
        weights: Vec<f64>,
        mut target: Vec<f64>,
        (holdouts, batch_len): (Vec<Holdout>, usize),
    ) -> Result<Self> {
        let mut target_mean = 0.0;
        if options.intercept {
            // A typical value goes first, so that an offset costs the mean no digits.
            let centre = design::centre(&design::typical_rows(&weights), |row| target[row]);
            target.iter_mut().for_each(|y| *y -= centre);
            let rest = dot(&target, &weights);
            target.iter_mut().for_each(|y| *y -= rest);
            target_mean = centre + rest;
        }
        let weighted: Vec<f64> = target.iter().zip(&weights).map(|(y, w)| y * w.sqrt()).collect();
        ensure(weighted.iter().all(|y| y.is_finite()), "the target's range overflows")?;
        let target_length = Some(norm(&weighted)).filter(|&length| length > 0.0).unwrap_or(1.0);
        target.iter_mut().for_each(|y| *y /= target_length);
        let (spread, penalty) = options.rescale(&mut *design, &weights, target_length)?;
        let is_free = |block: &[usize]| penalty.is_free(1.0, block[0]);
        let has_free_columns = options.tries_zero() || penalty.blocks().any(is_free);
        Ok(Self {
            holdouts,
            has_free_columns,
            design,
            has_intercept: options.intercept,
            weights,
            spread,
            penalty,
            target,
            target_mean,
            target_length,
            batch_len,
        })
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.target.len(), self.spread.means.len())
    }

    /// Every fold, and then `None` for the fit to all rows.
    pub fn batches(&self) -> Vec<Vec<Option<usize>>> {
        let folds: Vec<_> = (0..self.holdouts.len()).map(Some).chain([None]).collect();
        folds.chunks(self.batch_len).map(<[_]>::to_vec).collect()
    }

    /// How far rounding may move a correlation, where the coefficients are short.
    pub fn rounding(&self) -> f64 {
        f64::EPSILON * (16.0 + (self.target.len() as f64).sqrt() / 4.0)
    }
}
