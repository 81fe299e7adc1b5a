//! The compressed sensing commands, and the loading that they share.

mod archive;
mod complete;
mod denoise;
mod generate;
mod generate_scan;
mod image;
mod iterative;
mod low_rank;
mod mri;
mod number;
mod phase;
mod reconstruct;
mod recover;
mod regress;
mod sense;
mod sensed;
mod separate;
mod solver;
mod threshold;

use std::path::Path;

use anyhow::{Result, bail};
use compressed_sensing::check_memory;
use formats::{Array, SparseArray};
use ptx_launch::Real;

pub use complete::Complete;
pub use denoise::Denoise;
pub use generate::{LowRank, Problem, RadialMask};
pub use generate_scan::PhantomScan;
pub use mri::Mri;
pub use phase::Phase;
pub use reconstruct::Reconstruct;
pub use recover::Recover;
pub use regress::Regress;
pub use sense::Sense;
pub use separate::Separate;
pub use threshold::Threshold;

use crate::session::{Common, Precision};

/// The rows and columns that any sparse matrix may have, and how many more each entry allows.
const EMPTY_LINES: usize = 1 << 20;
const LINES_FOR_AN_ENTRY: usize = 16;

/// Single precision is used if asked for, or if nothing is asked and the input is stored in it.
fn wants_f32(common: &Common, input_is_f32: bool) -> bool {
    common.precision.map_or(input_is_f32, |precision| precision == Precision::F32)
}

/// Calls `self.run_in::<T>(…)` in the precision that [`wants_f32`] picks.
macro_rules! run_in {
    ($job:expr, $common:expr, $input_is_f32:expr, $($argument:expr),*) => {
        match $crate::sensing::wants_f32($common, $input_is_f32) {
            true => $job.run_in::<f32>($($argument),*),
            false => $job.run_in::<f64>($($argument),*),
        }
    };
}
use run_in;

fn unusable<T: Real>(value: f64, index: &[usize], role: &str, path: &Path) -> anyhow::Error {
    let fault = if value.is_finite() {
        format!("{value:e} overflows {}", T::NAME)
    } else {
        format!("there is {value}")
    };
    anyhow::anyhow!(
        "cannot use the {role} {}: {fault} at index {index:?}, counting from 0",
        path.display()
    )
}

/// In `f64`, so that no product of lengths overflows.
fn bytes_of<T>(count: usize) -> f64 {
    count as f64 * size_of::<T>() as f64
}

/// An empty vector with room for `len` values, or an error where allocating it would abort.
fn room_for<T>(len: usize) -> Result<Vec<T>> {
    check_memory(bytes_of::<T>(len), format_args!("a copy of {len} values"))?;
    Ok(Vec::with_capacity(len))
}

/// The array's values in `T`, if there is room for them.
fn checked_values<T: Real>(array: &Array) -> Result<Vec<T>> {
    let len = array.shape().iter().product();
    check_memory(bytes_of::<T>(len), format_args!("a copy of {len} values"))?;
    Ok(array.to_vec())
}

/// The index along each axis of a row-major position.
fn index_of(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = shape.to_vec();
    for axis in index.iter_mut().rev() {
        (*axis, position) = (position % *axis, position / *axis);
    }
    index
}

/// The array's values, all finite in `T`.
fn finite_values<T: Real>(array: &Array, role: &str, path: &Path) -> Result<Vec<T>> {
    let values = checked_values::<T>(array)?;
    let Some(position) = values.iter().position(|value| !value.is_finite()) else {
        return Ok(values);
    };
    let value = array.values().nth(position).unwrap_or(f64::NAN);
    Err(unusable::<T>(value, &index_of(position, array.shape()), role, path))
}

/// A matrix's (row, column, value) entries, all finite in `T`.
fn finite_entries<T: Real>(
    entries: impl Iterator<Item = (usize, usize, f64)>,
    path: &Path,
) -> Result<Vec<(usize, usize, T)>> {
    let mut converted = room_for(entries.size_hint().0)?;
    for (row, column, value) in entries {
        if !T::of(value).is_finite() {
            return Err(unusable::<T>(value, &[row, column], "matrix", path));
        }
        if converted.len() == converted.capacity() {
            let more = converted.len() / 2 + 1;
            check_memory(bytes_of::<(usize, usize, T)>(more), "the rest of the matrix")?;
            converted.reserve_exact(more);
        }
        converted.push((row, column, T::of(value)));
    }
    Ok(converted)
}

/// A sparse file's entries. Solvers need memory for every row and column, so a file cannot claim
/// far more of those than it has entries.
fn listed_entries<'a>(
    matrix: &'a SparseArray,
    path: &Path,
) -> Result<impl Iterator<Item = (usize, usize, f64)> + use<'a>> {
    let SparseArray { rows, columns, entries, .. } = matrix;
    if rows + columns > EMPTY_LINES + LINES_FOR_AN_ENTRY * entries.len() {
        bail!(
            "the matrix {} claims to be {rows}×{columns}, but has only {} entries",
            path.display(),
            entries.len()
        );
    }
    Ok(entries.iter().copied())
}

fn matrix_shape(array: &Array, path: &Path) -> Result<[usize; 2]> {
    two_dimensions(array.shape(), path)
}

fn two_dimensions(shape: &[usize], path: &Path) -> Result<[usize; 2]> {
    match *shape {
        [rows, columns] => Ok([rows, columns]),
        _ => {
            bail!("the matrix {} has the shape {shape:?}, but needs two dimensions", path.display())
        }
    }
}

/// Splits row-major values into `count` columns.
fn columns_of<T: Copy>(values: &[T], count: usize) -> Result<Vec<Vec<T>>> {
    // A short column takes as much again from the allocator as its `Vec` does.
    let bytes = bytes_of::<T>(values.len()) + 2.0 * bytes_of::<Vec<T>>(count);
    check_memory(bytes, format_args!("a copy of {} values", values.len()))?;
    let column = |column| values.iter().skip(column).step_by(count).copied().collect();
    Ok((0..count).map(column).collect())
}

/// Joins columns of one length into row-major values.
fn rows_of<T: Copy>(columns: &[impl AsRef<[T]>]) -> Result<Vec<T>> {
    let len = columns.first().map_or(0, |column| column.as_ref().len());
    let mut values = room_for(len * columns.len())?;
    for row in 0..len {
        values.extend(columns.iter().map(|column| column.as_ref()[row]));
    }
    Ok(values)
}
