//! A dense complex matrix. By columns it is a real one with twice the rows, and is kept as that.

use bytemuck::cast_slice;
use ptx_launch::Real;

use super::operator::through_interleaved;
use super::{Complex, Operator};
use crate::Error;
use crate::error::{Result, first_not_finite};
use crate::operator::{Entries, OnParts, Order, Width};

/// A dense complex matrix of finite values. It keeps its copy on a GPU until it is dropped.
#[derive(Clone, Debug)]
pub struct DenseMatrix<T> {
    real: OnParts<crate::DenseMatrix<T>>,
}

impl<T: Real> DenseMatrix<T> {
    /// Copies a matrix given row by row.
    pub fn from_rows(rows: usize, columns: usize, values: &[Complex<T>]) -> Result<Self> {
        Self::copy(rows, columns, values, Order::Rows)
    }

    /// Copies a matrix given column by column.
    pub fn from_columns(rows: usize, columns: usize, values: &[Complex<T>]) -> Result<Self> {
        Self::copy(rows, columns, values, Order::Columns)
    }

    #[inline(never)]
    fn copy(rows: usize, columns: usize, values: &[Complex<T>], order: Order) -> Result<Self> {
        let operator = crate::DenseMatrix::<T>::copy_entries(rows, columns, values, order)?;
        // A value that is not finite spoils its column's length.
        if !operator.dense().norms().iter().all(|norm| norm.is_finite())
            && let Some((i, value)) = first_not_finite::<T>(cast_slice(values), Width::Complex)
        {
            return Err(match order {
                Order::Rows => Error::not_finite(value, i / columns, i % columns),
                Order::Columns => Error::not_finite(value, i % rows, i / rows),
            });
        }
        Ok(Self { real: OnParts { operator, entries: Entries::Complex } })
    }
}

impl<T: Real> Operator<T> for DenseMatrix<T> {
    through_interleaved!();
}
