//! Problems scaled so that a solver meets no large or small numbers.

use ptx_launch::{Device, Real, Stop};

use super::measurements::UnitMeasurements;
use super::{Outcomes, Recovery};
use crate::error::{Result, check_len, ensure};
use crate::operator::spectral_norm;
use crate::vector::{norm, norms};
use crate::{Operator, measure};

/// A batch is solved in groups of at most this many signals, and of about this many values.
const GROUP_SIGNALS: usize = 1024;
const GROUP_VALUES: usize = 1 << 24;

#[derive(Clone, Copy)]
pub(crate) enum Scaling {
    /// The operator as it is.
    None,
    /// Each column at length 1.
    Columns,
    /// The whole at norm 1, or a little less.
    Whole,
}

/// An operator, and a factor for each of its columns.
pub(crate) struct Scaled<'a, T> {
    pub operator: &'a dyn Operator<T>,
    /// 0 for a zero column.
    pub scales: Vec<T>,
}

/// One group of a batch.
pub(crate) struct Problem<'a, T> {
    pub operator: &'a dyn Operator<T>,
    pub scales: &'a [T],
    pub ys: UnitMeasurements<'a, T>,
    /// Each signal's place in the batch, and the length that its measurements had.
    pub origins: Vec<(usize, f64)>,
}

/// The signals that are solved together, for an operator of this shape.
pub(crate) fn group_len((rows, columns): (usize, usize)) -> usize {
    (GROUP_VALUES / (rows + columns)).clamp(1, GROUP_SIGNALS)
}

/// The factors that take columns of these lengths to length 1, and 0 for a zero column.
pub(crate) fn column_scales<T: Real>(norms: &[f64]) -> Result<Vec<T>> {
    let mut scales = Vec::with_capacity(norms.len());
    for (column, &norm) in norms.iter().enumerate() {
        let scale = T::of(if norm == 0.0 { 0.0 } else { 1.0 / norm });
        let complaint =
            format_args!("column {column} has length {norm:e}, which {} cannot rescale", T::NAME);
        ensure(norm == 0.0 || (norm > 0.0 && scale.is_normal()), complaint)?;
        scales.push(scale);
    }
    Ok(scales)
}

impl<'a, T: Real> Scaled<'a, T> {
    pub fn new(operator: &'a dyn Operator<T>, scaling: Scaling) -> Result<Self> {
        let columns = operator.shape().1;
        let norms = match scaling {
            Scaling::None => vec![1.0; columns],
            Scaling::Columns => operator.column_norms()?,
            Scaling::Whole => vec![spectral_norm(operator)?; columns],
        };
        check_len("the column norms", &norms, columns)?;
        Ok(Self { operator, scales: column_scales(&norms)? })
    }

    /// The signals that are solved together.
    pub fn group_len(&self) -> usize {
        group_len(self.operator.shape())
    }

    /// Solves a checked batch, group by group. Measurements of 0 give a signal of 0. `solve` gives
    /// signals for the measurements as they were given, as [`Limits::solve`](super::Limits::solve)
    /// does.
    pub fn solve(
        &self,
        batch: &[&[T]],
        solve: impl Fn(&Problem<'_, T>) -> Outcomes<T>,
    ) -> Outcomes<T> {
        self.solve_beyond(0.0, batch, &solve)
    }

    /// The same, but all measurements no longer than `bound` give a signal of 0.
    pub fn solve_beyond(
        &self,
        bound: f64,
        batch: &[&[T]],
        solve: &dyn Fn(&Problem<'_, T>) -> Outcomes<T>,
    ) -> Outcomes<T> {
        let lengths = norms(batch);
        let origins = lengths.iter().copied().enumerate();
        let origins: Vec<_> = origins.filter(|&(_, length)| length > bound).collect();
        let mut outcomes = vec![None; batch.len()];
        for group in origins.chunks(self.group_len()) {
            let given = group.iter().map(|&(place, length)| (batch[place], length));
            let (ys, origins) = (UnitMeasurements::new(given.collect()), group.to_vec());
            let problem = Problem { operator: self.operator, scales: &self.scales, ys, origins };
            for (outcome, &(place, _)) in solve(&problem)?.into_iter().zip(group) {
                outcomes[place] = Some(outcome);
            }
        }
        let zero = |length: f64| {
            let (signal, stop) = (vec![T::zero(); self.scales.len()], Stop::Converged);
            let residual = if length > 0.0 { 1.0 } else { 0.0 };
            Ok(Recovery {
                signal,
                iterations: 0,
                residual,
                gap: None,
                lambda: None,
                noise: None,
                stop,
            })
        };
        let all = outcomes.into_iter().zip(lengths);
        Ok(all.map(|(outcome, length)| outcome.unwrap_or_else(|| zero(length))).collect())
    }
}

impl<T: Real> Recovery<T> {
    /// Multiplies each entry of the signal by `factor(position)`.
    pub(crate) fn rescaled(mut self, factor: impl Fn(usize) -> f64) -> Result<Self> {
        let entries = self.signal.iter_mut().enumerate();
        entries.for_each(|(i, value)| *value = T::of(value.widen() * factor(i)));
        let complaint = format_args!("the signal is too large for {}", T::NAME);
        ensure(self.signal.iter().all(|value| value.is_finite()), complaint).map(|()| self)
    }

    /// Works the residual out again, for a solver that followed some other one. One product on
    /// the CPU costs less than uploading an operator for it.
    pub(crate) fn with_residual(self, operator: &dyn Operator<T>, y: &[T]) -> Result<Self> {
        let mut misfit = measure(&Device::cpu(), operator, &self.signal)?;
        misfit.iter_mut().zip(y).for_each(|(product, &y)| *product -= y);
        let length = norm(y);
        Ok(Self { residual: if length == 0.0 { 0.0 } else { norm(&misfit) / length }, ..self })
    }
}
