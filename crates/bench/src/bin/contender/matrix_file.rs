//! From a file to a matrix that is ready to solve with, as `sparsewarp recover` makes it.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail};
use compressed_sensing::{DenseView, Operator, Real};
use formats::{ArrayReader, StoredArray};

use crate::input::Input;
use crate::{serve, timed};

/// The length of each column, and the values, so that freeing them is not timed.
fn ready_matrix<T: Real>(path: &Path) -> Result<(Vec<f64>, Vec<T>)> {
    let (file, bytes) = (File::open(path)?, path.metadata()?.len());
    let stored = ArrayReader::default().read_transposed(file, Some(bytes))?;
    let StoredArray::Dense(array) = stored else { bail!("the matrix is sparse") };
    let &[columns, rows] = array.shape() else { bail!("the array is not a matrix") };
    let values = array.into_stored().ok().context("the matrix has another precision")?;
    let norms = DenseView::from_columns(rows, columns, &values)?.column_norms()?;
    Ok((norms, values))
}

pub fn load<T: Real>(input: &Input) -> Result<()> {
    let path = input.array.as_deref().context("this job needs --array")?;
    serve((path, 0.0), |path, _| timed(|| ready_matrix::<T>(path)), |(norms, _)| norms.clone())
}
