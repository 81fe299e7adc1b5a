//! SciPy's sparse matrices, as `save_npz` stores them: `format`, `shape`, `data` and its positions.

use std::collections::BTreeMap;

use super::sparse::{check_entries_fit, complex_zeros};
use super::{Array, SparseArray};
use crate::Error;
use crate::error::Result;
use crate::text::quote;

fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the sparse matrix is damaged: {reason}"))
}

struct Members(BTreeMap<String, Array>);

impl Members {
    fn take(&mut self, name: &str) -> Result<Array> {
        self.0.remove(name).ok_or_else(|| damaged(format_args!("it has no `{name}`")))
    }

    fn take_indices(&mut self, name: &str) -> Result<Vec<u32>> {
        self.take(name)?.to_indices().ok_or_else(|| {
            damaged(format_args!("`{name}` is not whole numbers from 0 to {}", u32::MAX))
        })
    }

    /// The rows and the columns of the entries. Newer releases may store them as one array.
    fn coordinates(&mut self) -> Result<[Vec<u32>; 2]> {
        if !self.0.contains_key("coords") {
            return Ok([self.take_indices("row")?, self.take_indices("col")?]);
        }
        let mut rows = self.take_indices("coords")?;
        let columns = rows.split_off(rows.len() / 2);
        Ok([rows, columns])
    }

    /// For each entry, which of the compressed rows or columns it lies in, and where along it.
    fn compressed(&mut self, lines: u32) -> Result<[Vec<u32>; 2]> {
        let (starts, along) = (self.take_indices("indptr")?, self.take_indices("indices")?);
        let is_sound = starts.len() == lines as usize + 1
            && starts.is_sorted()
            && (starts[0], starts[lines as usize] as usize) == (0, along.len());
        if !is_sound {
            return Err(damaged(format_args!(
                "`indptr` does not rise from 0 to {} in {lines} steps",
                along.len()
            )));
        }
        let mut line_of = Vec::with_capacity(along.len());
        (0..lines).zip(&starts[1..]).for_each(|(line, &end)| line_of.resize(end as usize, line));
        Ok([line_of, along])
    }
}

/// A matrix's values as they are stored, and where they belong.
struct Listed {
    shape: [usize; 2],
    rows: Vec<u32>,
    columns: Vec<u32>,
    data: Array,
}

fn list(format: &str, arrays: BTreeMap<String, Array>) -> Result<Listed> {
    let longest = arrays.values().map(|array| array.shape().iter().product()).max();
    check_entries_fit(longest.unwrap_or(0))?;
    let mut members = Members(arrays);
    let shape = members.take_indices("shape")?;
    let [height, width] = shape[..] else {
        return Err(Error::Invalid(format!(
            "the sparse array has {} dimensions, but a matrix needs two",
            shape.len()
        )));
    };
    let [rows, columns] = match format {
        "coo" => members.coordinates()?,
        "csr" => members.compressed(height)?,
        "csc" => members.compressed(width).map(|[columns, rows]| [rows, columns])?,
        _ => {
            return Err(Error::Invalid(format!(
                "SciPy's format {} cannot be read, only CSR, CSC and COO: save matrix.tocsr()",
                quote(format)
            )));
        }
    };
    let data = members.take("data")?;
    if data.shape() != [rows.len()] || columns.len() != rows.len() {
        return Err(damaged("`data` does not have one value for each position"));
    }
    let positions = || rows.iter().zip(&columns).map(|(&row, &column)| (row, column));
    if let Some((row, column)) = positions().find(|&(row, column)| row >= height || column >= width)
    {
        return Err(damaged(format_args!(
            "row {row}, column {column} is outside its {height}×{width}"
        )));
    }
    Ok(Listed { shape: [height as usize, width as usize], rows, columns, data })
}

pub(super) fn read_complex(format: &str, arrays: BTreeMap<String, Array>) -> Result<Array> {
    let Listed { shape: shape @ [height, width], rows, columns, data } = list(format, arrays)?;
    let mut values = complex_zeros(height, width)?;
    for ((row, column), value) in rows.into_iter().zip(columns).zip(data.to_complex::<f64>()) {
        values[row as usize * width + column as usize] += value;
    }
    Ok(Array::of_complex_matrix(shape, values, true))
}

pub(super) fn read(format: &str, arrays: BTreeMap<String, Array>) -> Result<SparseArray> {
    let Listed { shape: [height, width], rows, columns, data } = list(format, arrays)?;
    let entry = |((row, column), value)| (row as usize, column as usize, value);
    let mut entries = Vec::with_capacity(rows.len());
    entries.extend(rows.into_iter().zip(columns).zip(data.values()).map(entry));
    let mut matrix = SparseArray::new(height, width, entries);
    if data.is_boolean() {
        // True and true add up to true.
        matrix.entries.iter_mut().for_each(|entry| entry.2 = entry.2.min(1.0));
    }
    Ok(matrix)
}
