//! Dense matrices, owned or borrowed. Both are a [`Dense`] to everything else.
//!
//! A GPU always holds one by columns, so that Ax reads only the columns where x is not zero.

mod borrowed;
mod cpu;
mod gpu;
mod kernels;
mod on_support;
mod owned;
mod tiled;
mod upload;
mod whitened;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ptx_launch::unstable::bytes_to_upload;
use ptx_launch::unstable::parallel::*;
use ptx_launch::{Device, Gpu, KernelInfo, Real, Resident};

pub use borrowed::DenseView;
pub(super) use cpu::{combine_lines, correlate_lines};
pub use owned::DenseMatrix;

use super::{
    CPU_BYTES_PER_SECOND, Direction, GpuOperator, Operator, ProductCost, Structure, check_operands,
};
use crate::Error;
use crate::error::{Result, check_len, check_shape};
use whitened::Whitened;

/// Columns start on a multiple of this, so that vector loads align with 32-byte sectors.
const ALIGNMENT: usize = 8;
/// The columns copied together, so that rows are read in whole cache lines.
const COPY_COLUMNS: usize = 32;
/// The multiply-adds in `f32` that one CPU thread does in a matrix product.
const CPU_OPERATIONS_PER_SECOND: f64 = 30e9;

/// What a matrix's lines are: the runs of values that are neighbours in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Rows,
    Columns,
}

/// What a matrix works out once, and keeps until it is dropped.
#[derive(Clone, Debug)]
struct Kept<T> {
    resident: Resident,
    whitened: OnceLock<Arc<Whitened<T>>>,
}

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self { resident: Resident::default(), whitened: OnceLock::new() }
    }
}

/// A dense matrix of finite values, whoever owns them.
#[derive(Clone, Copy)]
pub struct Dense<'a, T> {
    rows: usize,
    order: Order,
    /// From one line's start to the next; any gap holds zeros.
    stride: usize,
    values: &'a [T],
    norms: &'a [f64],
    kept: &'a Kept<T>,
}

impl<'a, T: Real> Dense<'a, T> {
    pub(crate) fn shape(self) -> (usize, usize) {
        (self.rows, self.norms.len())
    }

    /// The length of each column.
    pub(crate) fn norms(self) -> &'a [f64] {
        self.norms
    }

    pub(crate) fn is_by_rows(self) -> bool {
        self.order == Order::Rows
    }

    fn line_len(self) -> usize {
        if self.is_by_rows() { self.norms.len() } else { self.rows }
    }

    /// A row or a column, whichever it is stored by.
    pub(crate) fn line(self, index: usize) -> &'a [T] {
        &self.values[index * self.stride..][..self.line_len()]
    }

    /// One column, which is a slow copy if the matrix is stored by rows.
    pub(crate) fn column(self, index: usize) -> Cow<'a, [T]> {
        match self.order {
            Order::Columns => self.line(index).into(),
            Order::Rows => self.values[index..].iter().step_by(self.stride).copied().collect(),
        }
    }

    /// Some columns, one after another.
    pub(crate) fn copy_columns(self, indices: &[usize]) -> Vec<T> {
        self.copy_band(indices, 0..self.rows)
    }

    /// The same, but only these rows of them.
    pub(crate) fn copy_band(self, indices: &[usize], rows: Range<usize>) -> Vec<T> {
        let row_step = if self.is_by_rows() { self.stride } else { 1 };
        let source = &self.values[rows.start * row_step..];
        let mut copies = vec![T::zero(); indices.len() * rows.len()];
        let groups = copies.par_chunks_mut(COPY_COLUMNS * rows.len());
        groups.zip(indices.par_chunks(COPY_COLUMNS)).for_each(|(copies, indices)| {
            copy_group(source, self.order, self.stride, indices, rows.len(), copies);
        });
        copies
    }

    fn cost(self, device: &Device, signals: usize) -> ProductCost {
        let bytes = size_of_val(self.values);
        // A multiply-add in `f64` counts as two.
        let operations = (bytes / size_of::<f32>()) as f64 * signals as f64;
        ProductCost {
            cpu_seconds: bytes as f64 / CPU_BYTES_PER_SECOND
                + operations / CPU_OPERATIONS_PER_SECOND,
            device_bytes: bytes as f64,
            device_operations: operations,
            launches: 2.0,
            upload_bytes: bytes_to_upload(device, &self.kept.resident, bytes),
        }
    }

    /// Worked out on first use.
    pub(crate) fn whitened(self) -> Result<&'a Whitened<T>> {
        if let Some(known) = self.kept.whitened.get() {
            return Ok(known);
        }
        // Outside the lock: while it waits for rayon, this thread may be given a job that comes here.
        let whitened = Arc::new(Whitened::new(self)?);
        Ok(self.kept.whitened.get_or_init(|| whitened))
    }
}

/// Copies a few columns of `rows` values, each to the start of its equal share of `copies`.
fn copy_group<T: Copy>(
    source: &[T],
    order: Order,
    stride: usize,
    indices: &[usize],
    rows: usize,
    copies: &mut [T],
) {
    let share = copies.len() / indices.len();
    if order == Order::Columns {
        for (copy, &column) in copies.chunks_mut(share).zip(indices) {
            copy[..rows].copy_from_slice(&source[column * stride..][..rows]);
        }
        return;
    }
    for first in (0..rows).step_by(COPY_COLUMNS) {
        for (copy, &column) in copies.chunks_mut(share).zip(indices) {
            for row in first..rows.min(first + COPY_COLUMNS) {
                copy[row] = source[row * stride + column];
            }
        }
    }
}

fn check_size<T>(rows: usize, columns: usize, values: &[T]) -> Result<()> {
    check_shape(rows, columns)?;
    check_len(&format!("a {rows}×{columns} matrix"), values, rows * columns)
}

/// A value that is not finite spoils its column's length, so good values need no pass of their own.
fn check_values<T: Real>(values: &[T], order: Order, norms: &[f64]) -> Result<()> {
    if norms.iter().all(|norm| norm.is_finite()) {
        return Ok(());
    }
    let Some(i) = values.par_iter().position_first(|value| !value.is_finite()) else {
        return Ok(());
    };
    let (rows, columns) = (values.len() / norms.len(), norms.len());
    Err(match order {
        Order::Rows => Error::not_finite(values[i], i / columns, i % columns),
        Order::Columns => Error::not_finite(values[i], i % rows, i / rows),
    })
}

/// Makes an operator of a type that has a method `dense`.
macro_rules! dense_operator {
    ($matrix:ty) => {
        impl<T: Real> Operator<T> for $matrix {
            fn shape(&self) -> (usize, usize) {
                self.dense().shape()
            }

            #[inline(never)]
            fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
                check_operands(self.shape(), x, y)?;
                self.dense().multiply(Direction::Forward, x, y);
                Ok(())
            }

            #[inline(never)]
            fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
                check_operands(self.shape(), x, y)?;
                self.dense().multiply(Direction::Adjoint, y, x);
                Ok(())
            }

            fn column_norms(&self) -> Result<Vec<f64>> {
                Ok(self.dense().norms.to_vec())
            }

            fn structure(&self) -> Structure<'_, T> {
                Structure::Dense(self.dense())
            }

            #[inline(never)]
            fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
                Ok(Box::new(gpu::Products::new(gpu, self.dense(), signals)?))
            }

            fn kernels(&self, signals: usize) -> Vec<KernelInfo> {
                kernels_for::<T>(self.dense().order, signals)
            }

            fn cost(&self, device: &Device, signals: usize) -> ProductCost {
                self.dense().cost(device, signals)
            }
        }
    };
}

dense_operator!(DenseMatrix<T>);
dense_operator!(DenseView<'_, T>);

fn kernels_for<T: Real>(order: Order, signals: usize) -> Vec<KernelInfo> {
    let mut kernels = vec![
        KernelInfo::of::<kernels::Apply<T>>(),
        KernelInfo::of::<kernels::ApplyAdjoint<T>>(),
        KernelInfo::of::<kernels::AddParts<T>>(),
        KernelInfo::of::<on_support::ApplyOnSupport<T>>(),
        KernelInfo::of::<on_support::AdjointOnSupport<T>>(),
        KernelInfo::of::<on_support::Overlaps<T>>(),
    ];
    if signals > 1 {
        kernels.push(KernelInfo::of::<tiled::ApplyBatch<T>>());
        kernels.push(KernelInfo::of::<tiled::ApplyAdjointBatch<T>>());
    }
    if order == Order::Rows {
        kernels.push(KernelInfo::of::<upload::Transpose<T>>());
    }
    kernels
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    kernels_for::<T>(Order::Rows, usize::MAX)
}
