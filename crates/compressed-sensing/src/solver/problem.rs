//! A checked problem, scaled so that the solver meets no large or small numbers.

use ptx_launch::{Real, Stop};

use super::Recovery;
use crate::Operator;
use crate::error::{Result, check_finite, check_len, ensure, length};
use crate::vector::norm;

pub(crate) struct Problem<'a, T> {
    pub operator: &'a dyn Operator<T>,
    /// The measurements, at length 1.
    pub y: Vec<T>,
    /// What makes each column's length 1; 0 for a zero column.
    pub scales: Vec<T>,
    y_norm: f64,
}

impl<'a, T: Real> Problem<'a, T> {
    pub fn new(operator: &'a dyn Operator<T>, y: &[T], normalise_columns: bool) -> Result<Self> {
        let (rows, columns) = operator.shape();
        length(rows.max(columns))?;
        ensure(
            y.len() == rows,
            format_args!("there are {} measurements for a matrix of {rows} rows", y.len()),
        )?;
        check_finite("the measurements", y)?;
        let y_norm = norm(y);
        ensure(y_norm.is_finite(), "the norm of the measurements overflows")?;

        let norms = if normalise_columns { operator.column_norms()? } else { vec![1.0; columns] };
        check_len("the column norms", &norms, columns)?;
        let scales = norms.iter().enumerate().map(|(column, &norm)| {
            let scale = T::of(if norm == 0.0 { 0.0 } else { 1.0 / norm });
            let complaint = format_args!(
                "column {column} has length {norm:e}, which {} cannot rescale",
                T::NAME
            );
            ensure(norm == 0.0 || scale.is_normal(), complaint).map(|()| scale)
        });
        let y = y.iter().map(|value| T::of(value.widen() / y_norm)).collect();
        Ok(Self { operator, y, scales: scales.collect::<Result<_>>()?, y_norm })
    }

    /// The answer, if the measurements are all zero.
    pub fn trivial_answer(&self) -> Option<Recovery<T>> {
        let zeros = || vec![T::zero(); self.scales.len()];
        (self.y_norm == 0.0).then(|| Recovery {
            signal: zeros(),
            iterations: 0,
            residual: 0.0,
            stop: Stop::Converged,
        })
    }

    /// The signal for the measurements as they were given.
    pub fn restore(&self, mut signal: Vec<T>) -> Result<Vec<T>> {
        signal.iter_mut().for_each(|value| *value = T::of(value.widen() * self.y_norm));
        ensure(
            signal.iter().all(|value| value.is_finite()),
            format_args!("the signal is too large for {}", T::NAME),
        )?;
        Ok(signal)
    }
}
