//! Why a job could not finish, and the checks that find out early.

use std::fmt::Display;

use ptx_launch::{JobError, Real};

use crate::memory::{bytes_of, check_memory};
use crate::operator::{Operator, Width};
use crate::vector::norms;

/// Why a job could not finish.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option or an array is unusable. The text names it and says why.
    #[error("{0}")]
    Invalid(String),
    /// The estimate blew up.
    #[error("{solver} diverged by iteration {iteration}: {advice}")]
    #[non_exhaustive]
    Diverged {
        /// The solver's name.
        solver: &'static str,
        /// When that was noticed.
        iteration: usize,
        /// What to try instead.
        advice: &'static str,
    },
    /// The job is past a limit, or does not fit in memory. The text gives the size.
    #[error("{0}")]
    TooLarge(String),
    /// The progress callback cancelled the job.
    #[error("the job was cancelled")]
    Cancelled,
    /// The device failed.
    #[error(transparent)]
    Device(#[from] ptx_launch::Error),
}

impl Error {
    pub(crate) fn not_finite(value: impl Display, row: usize, column: usize) -> Self {
        Self::Invalid(format!("there is {value} at row {row}, column {column} of the matrix"))
    }
}

impl JobError for Error {
    fn device_error(&self) -> Option<&ptx_launch::Error> {
        match self {
            Self::Device(error) => Some(error),
            _ => None,
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Leaves room to round an index up without overflowing 32 bits.
const LONGEST_VECTOR: usize = i32::MAX as usize;

pub(crate) fn ensure(holds: bool, complaint: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(complaint.to_string())) }
}

/// A vector's length, as kernels take it.
pub(crate) fn length(len: usize) -> Result<u32> {
    if len > LONGEST_VECTOR {
        return Err(Error::TooLarge(format!(
            "a vector of {len} values exceeds the limit of {LONGEST_VECTOR}"
        )));
    }
    Ok(len as u32)
}

pub(crate) fn check_len<T>(name: &str, values: &[T], expected: usize) -> Result<()> {
    let len = values.len();
    ensure(len == expected, format_args!("{name} should have {expected} values, not {len}"))
}

/// The position of the first entry with a value that is not finite, and how that entry is written.
pub(crate) fn first_not_finite<T: Real>(values: &[T], width: Width) -> Option<(usize, String)> {
    let position = width.entries(values.iter().position(|value| !value.is_finite())?);
    let entry = &values[width.values(position)..];
    let written = match width {
        Width::Real => entry[0].to_string(),
        Width::Complex => {
            let sign = if entry[1] < T::zero() { '-' } else { '+' };
            format!("{}{sign}{}i", entry[0], entry[1].abs())
        }
    };
    Some((position, written))
}

pub(crate) fn check_finite_entries<T: Real>(name: &str, values: &[T], width: Width) -> Result<()> {
    let Some((i, entry)) = first_not_finite(values, width) else { return Ok(()) };
    Err(Error::Invalid(format!("there is {entry} at position {i} of {name}")))
}

pub(crate) fn check_finite<T: Real>(name: &str, values: &[T]) -> Result<()> {
    check_finite_entries(name, values, Width::Real)
}

pub(crate) fn check_shape(rows: usize, columns: usize) -> Result<()> {
    length(rows.max(columns))?;
    ensure(rows > 0 && columns > 0, format_args!("the matrix is {rows}×{columns}, which is empty"))
}

pub(crate) fn check_entries<T: Real>(
    rows: usize,
    columns: usize,
    entries: &[(usize, usize, T)],
) -> Result<()> {
    check_shape(rows, columns)?;
    length(entries.len())?;
    entries.iter().try_for_each(|&(row, column, value)| {
        let complaint =
            format_args!("row {row}, column {column} is outside a {rows}×{columns} matrix");
        ensure(row < rows && column < columns, complaint)?;
        if value.is_finite() { Ok(()) } else { Err(Error::not_finite(value, row, column)) }
    })
}

/// Checks each signal's measurements against an operator's shape. Complaints count entries.
pub(crate) fn check_batch<T: Real>(operator: &dyn Operator<T>, batch: &[&[T]]) -> Result<()> {
    let ((height, breadth), width) = (operator.shape(), operator.width());
    let rows = width.entries(height);
    check_shape(rows, width.entries(breadth))?;
    length(height.max(breadth))?;
    for (signal, (y, norm)) in batch.iter().zip(norms(batch)).enumerate() {
        // A value that is not finite spoils the norm, so good values need no pass of their own.
        if y.len() == height && norm.is_finite() {
            continue;
        }
        let of = if batch.len() > 1 { format!(" of signal {signal}") } else { String::new() };
        let len = width.entries(y.len());
        ensure(
            len == rows,
            format_args!("there are {len} measurements{of} for a matrix of {rows} rows"),
        )?;
        check_finite_entries(&format!("the measurements{of}"), y, width)?;
        ensure(norm.is_finite(), format_args!("the norm of the measurements{of} overflows"))?;
    }
    Ok(())
}

pub(crate) fn check_sparsity(sparsity: usize, columns: usize) -> Result<()> {
    let complaint =
        format_args!("the sparsity is {sparsity}, but must be from 1 to the {columns} columns");
    ensure((1..=columns).contains(&sparsity), complaint)
}

pub(crate) fn check_step<T: Real>(step: Option<f64>) -> Result<()> {
    let step = T::of(step.unwrap_or(1.0));
    let complaint = format_args!("the step is {step}, but must be finite and above 0");
    ensure(step > T::zero() && step.is_finite(), complaint)
}

/// Zeros, or an error where a plain `Vec` would abort the program.
pub(crate) fn zero_matrix<T: Real>(rows: usize, columns: usize) -> Result<Vec<T>> {
    check_memory(bytes_of::<T>(rows) * columns as f64, "the matrix")?;
    Ok(vec![T::zero(); rows * columns])
}
