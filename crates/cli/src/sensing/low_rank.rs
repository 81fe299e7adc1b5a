//! Writes what `complete` and `separate` find.

use anyhow::{Context, Result};
use compressed_sensing::{LowRank, check_memory};
use formats::Array;
use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::archive::write_archive;
use super::bytes_of;
use crate::output::Destination;

/// Of the file of factors.
const VERSION: u32 = 1;

pub fn check_room_for_all<T>(rows: usize, columns: usize) -> Result<()> {
    check_memory(bytes_of::<T>(rows) * columns as f64, format_args!("{rows}×{columns} values"))
        .context("cannot write the whole matrix; write its factors, with -o FILE.npz")
}

/// Row by row.
pub fn every_cell<T: Real>(found: &LowRank<T>) -> Result<Vec<T>> {
    let (rows, columns) = found.shape();
    check_room_for_all::<T>(rows, columns)?;
    let cell = |i| found.get(i / columns, i % columns).unwrap_or(T::nan());
    Ok((0..rows * columns).into_par_iter().map(cell).collect())
}

pub fn write_factors<T: Real>(destination: &Destination, found: &LowRank<T>) -> Result<()> {
    let (rows, columns) = found.shape();
    let arrays = [
        ("version", &Array::from_indices(vec![VERSION])),
        ("left", &Array::new(&[rows, found.rank()], found.left.clone())?),
        ("singular_values", &Array::new(&[found.rank()], found.singular_values.clone())?),
        ("right", &Array::new(&[columns, found.rank()], found.right.clone())?),
    ];
    write_archive(destination, &arrays)
}
