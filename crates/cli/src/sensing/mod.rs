//! The compressed sensing commands, and the loading that they share.

mod complete;
mod denoise;
mod generate;
mod image;
mod iterative;
mod phase;
mod reconstruct;
mod recover;
mod sense;
mod sensed;
mod solver;
mod threshold;

use std::path::Path;

use anyhow::{Result, bail};
use formats::{Array, SparseArray};
use ptx_launch::Real;

pub use complete::Complete;
pub use denoise::Denoise;
pub use generate::{LowRank, Problem, RadialMask};
pub use phase::Phase;
pub use reconstruct::Reconstruct;
pub use recover::Recover;
pub use sense::Sense;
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

/// The array's values, all finite in `T`.
fn finite_values<T: Real>(array: &Array, role: &str, path: &Path) -> Result<Vec<T>> {
    let values = array.to_vec::<T>();
    let Some(mut rest) = values.iter().position(|value| !value.is_finite()) else {
        return Ok(values);
    };
    let value = array.to_vec::<f64>()[rest];
    let mut index = array.shape().to_vec();
    for axis in index.iter_mut().rev() {
        (*axis, rest) = (rest % *axis, rest / *axis);
    }
    Err(unusable::<T>(value, &index, role, path))
}

/// A matrix's (row, column, value) entries, all finite in `T`.
fn finite_entries<T: Real>(
    entries: impl Iterator<Item = (usize, usize, f64)>,
    path: &Path,
) -> Result<Vec<(usize, usize, T)>> {
    let convert = |(row, column, value)| match T::of(value) {
        rounded if rounded.is_finite() => Ok((row, column, rounded)),
        _ => Err(unusable::<T>(value, &[row, column], "matrix", path)),
    };
    entries.map(convert).collect()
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
    match *array.shape() {
        [rows, columns] => Ok([rows, columns]),
        ref shape => {
            bail!("the matrix {} has the shape {shape:?}, but needs two dimensions", path.display())
        }
    }
}

/// Splits row-major values into `count` columns.
fn columns_of<T: Copy>(values: &[T], count: usize) -> Vec<Vec<T>> {
    (0..count).map(|column| values.iter().skip(column).step_by(count).copied().collect()).collect()
}

/// Joins columns of one length into row-major values.
fn rows_of<T: Copy>(columns: &[impl AsRef<[T]>]) -> Vec<T> {
    let len = columns.first().map_or(0, |column| column.as_ref().len());
    (0..len).flat_map(|row| columns.iter().map(move |column| column.as_ref()[row])).collect()
}
