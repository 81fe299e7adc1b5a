//! A sparse matrix, stored both by rows and by columns so that neither product needs atomics.

mod compressed;
mod gpu;
mod lines;

use std::fmt::Display;
use std::sync::Arc;

use ptx_launch::unstable::bytes_to_upload;
use ptx_launch::{Device, Gpu, KernelInfo, Real, Resident};

pub(crate) use gpu::{DeviceLines, LinesView};
pub(super) use gpu::{Products, kernels};
pub(crate) use lines::Lines;

use super::{GpuOperator, Operator, ProductCost, Structure, check_operands};
use crate::Error;
use crate::error::{Result, check_entries, check_shape};
use crate::memory::{bytes_of, check_memory};
use crate::vector::norm;
use compressed::copy_lines;

/// A sparse matrix of finite values. It keeps its copy on a GPU until it is dropped.
///
/// ```
/// use compressed_sensing::{Device, SparseMatrix, measure};
///
/// let matrix = SparseMatrix::from_entries(2, 3, &[(0, 0, 1.0), (1, 2, 2.0)])?;
/// assert_eq!(measure(&Device::auto(), &matrix, &[3.0, 4.0, 5.0])?, [3.0, 10.0]);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SparseMatrix<T> {
    rows: Lines<T>,
    columns: Lines<T>,
    resident: Resident,
}

/// Each entry is stored twice. Sorting a line comes before the second copy, and may take more.
fn check_room<T>(rows: usize, columns: usize, entries: usize) -> Result<()> {
    let copy = bytes_of::<u32>(entries) + bytes_of::<T>(entries);
    let sorting = 2.0 * bytes_of::<(u32, T)>(entries.min(rows.max(columns)));
    let bytes = bytes_of::<u32>(rows + columns) + copy + copy.max(sorting);
    check_memory(bytes, format_args!("a {rows}×{columns} matrix of {entries} entries"))
}

impl<T: Real> SparseMatrix<T> {
    /// Copies (row, column, value) entries, in any order. Repeated positions add up.
    pub fn from_entries(
        rows: usize,
        columns: usize,
        entries: &[(usize, usize, T)],
    ) -> Result<Self> {
        check_entries(rows, columns, entries)?;
        check_room::<T>(rows, columns, entries.len())?;
        Self::from_rows(Lines::group(rows, entries.iter().copied())?, columns)
    }

    /// Copies a matrix in compressed sparse rows, whose arrays SciPy calls `indptr`, `indices` and
    /// `data`. Row i has the entries from `starts[i]` to below `starts[i + 1]`, in any order, and
    /// `indices` gives their columns. Repeated positions add up. Any integer type will do.
    ///
    /// ```
    /// use compressed_sensing::{Device, SparseMatrix, measure};
    ///
    /// let matrix = SparseMatrix::from_csr(2, 3, &[0, 1, 2], &[0, 2], &[1.0, 2.0])?;
    /// assert_eq!(measure(&Device::auto(), &matrix, &[3.0, 4.0, 5.0])?, [3.0, 10.0]);
    /// # Ok::<(), compressed_sensing::Error>(())
    /// ```
    pub fn from_csr<I: Copy + Display + TryInto<usize>>(
        rows: usize,
        columns: usize,
        starts: &[I],
        indices: &[I],
        values: &[T],
    ) -> Result<Self> {
        check_shape(rows, columns)?;
        check_room::<T>(rows, columns, values.len())?;
        let by_rows = copy_lines([rows, columns], ["row", "column"], starts, indices, values)?;
        Self::from_rows(by_rows, columns)
    }

    /// Copies a matrix in compressed sparse columns: as [`from_csr`](Self::from_csr), but `starts`
    /// divides the entries into columns, and `indices` gives their rows.
    pub fn from_csc<I: Copy + Display + TryInto<usize>>(
        rows: usize,
        columns: usize,
        starts: &[I],
        indices: &[I],
        values: &[T],
    ) -> Result<Self> {
        check_shape(rows, columns)?;
        check_room::<T>(rows, columns, values.len())?;
        let by_columns = copy_lines([columns, rows], ["column", "row"], starts, indices, values)?;
        let by_columns = by_columns.canonical();
        Self::from_both(by_columns.transposed(rows)?, by_columns)
    }

    fn from_rows(by_rows: Lines<T>, columns: usize) -> Result<Self> {
        let by_rows = by_rows.canonical();
        let by_columns = by_rows.transposed(columns)?;
        Self::from_both(by_rows, by_columns)
    }

    /// Values are checked only now, because repeated ones may have added up to infinity.
    #[inline(never)]
    fn from_both(rows: Lines<T>, columns: Lines<T>) -> Result<Self> {
        if let Some(entry) = rows.values.iter().position(|value| !value.is_finite()) {
            let row = rows.starts.partition_point(|&start| start as usize <= entry) - 1;
            return Err(Error::not_finite(rows.values[entry], row, rows.indices[entry] as usize));
        }
        Ok(Self { rows, columns, resident: Resident::default() })
    }

    pub(crate) fn rows(&self) -> &Lines<T> {
        &self.rows
    }

    pub(crate) fn columns(&self) -> &Lines<T> {
        &self.columns
    }

    /// The rows and the columns on a GPU.
    pub(crate) fn upload(&self, gpu: &Gpu) -> Result<Arc<[DeviceLines<T>; 2]>> {
        self.resident.get_or_upload(gpu, || {
            Ok([DeviceLines::new(gpu, &self.rows)?, DeviceLines::new(gpu, &self.columns)?])
        })
    }
}

impl<T: Real> Operator<T> for SparseMatrix<T> {
    fn shape(&self) -> (usize, usize) {
        (self.rows.count(), self.columns.count())
    }

    #[inline(never)]
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y).map(|()| self.rows.multiply(x, y))
    }

    #[inline(never)]
    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y).map(|()| self.columns.multiply(y, x))
    }

    #[inline(never)]
    fn column_norms(&self) -> Result<Vec<f64>> {
        let columns = &self.columns;
        Ok((0..columns.count()).map(|j| norm(&columns.values[columns.range(j)])).collect())
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::Sparse(self)
    }

    #[inline(never)]
    fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
        Ok(Products::boxed(gpu, self.upload(gpu)?, signals))
    }

    fn kernels(&self, _signals: usize) -> Vec<KernelInfo> {
        kernels::<T>()
    }

    fn cost(&self, device: &Device, signals: usize) -> ProductCost {
        const CPU_SECONDS_FOR_AN_ENTRY: f64 = 1.5e-9;
        const SECTOR_BYTES: usize = 32;
        let (entries, entry_bytes) = (self.rows.values.len(), size_of::<u32>() + size_of::<T>());
        let visits = entries as f64 * signals as f64;
        ProductCost {
            cpu_seconds: visits * CPU_SECONDS_FOR_AN_ENTRY,
            device_bytes: visits * (entry_bytes + SECTOR_BYTES) as f64,
            launches: 1.0,
            upload_bytes: bytes_to_upload(device, &self.resident, 2 * entries * entry_bytes),
            ..ProductCost::default()
        }
    }
}
