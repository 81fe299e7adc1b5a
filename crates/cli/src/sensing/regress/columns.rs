//! Takes a table's columns as a design, a target or weights, and predicts from another's.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use compressed_sensing::{DenseMatrix, Fit, Operator, SparseMatrix, check_memory};
use formats::{ArrayReader, StoredArray, Table};
use ptx_launch::Real;

use crate::sensing::{bytes_of, listed_entries, matrix_shape, room_for};
use crate::session::Session;

/// A column's name and its place, as they are held in lists and maps.
const BYTES_A_NAME: f64 = 160.0;

pub fn read(
    session: &Session<'_>,
    path: &Path,
    reader: &ArrayReader,
    needed: &[&str],
    with_others: bool,
) -> Result<Table> {
    let table = session.open(path, |file| Ok(reader.read_table(file, needed, with_others)?))?;
    for note in &table.notes {
        session.common.say(format_args!("note: in {}, {note}", path.display()));
    }
    Ok(table)
}

pub struct Columns<'a> {
    table: &'a Table,
    path: &'a Path,
    rows: usize,
    count: usize,
}

impl<'a> Columns<'a> {
    pub fn new(table: &'a Table, path: &'a Path) -> Result<Self> {
        let [rows, count] = match &table.values {
            StoredArray::Dense(array) => matrix_shape(array, path)?,
            StoredArray::Sparse(matrix) => {
                listed_entries(matrix, path).map(|_| [matrix.rows, matrix.columns])?
            }
        };
        ensure!(rows > 0, "{} has no rows", path.display());
        check_memory(count as f64 * BYTES_A_NAME, format_args!("the names of {count} columns"))?;
        Ok(Self { table, path, rows, count })
    }

    fn missing(&self, name: &str) -> String {
        let [first, last] = [0, self.count.saturating_sub(1)].map(|column| self.table.name(column));
        format!(
            "{} has no column named {name:?}: they run from {first:?} to {last:?}",
            self.path.display()
        )
    }

    pub fn place(&self, name: &str) -> Result<usize> {
        (0..self.count).find(|&j| self.table.name(j) == name).with_context(|| self.missing(name))
    }

    pub fn others(&self, taken: &[Option<usize>]) -> Result<Vec<usize>> {
        let others: Vec<usize> = (0..self.count).filter(|&j| !taken.contains(&Some(j))).collect();
        ensure!(
            !others.is_empty(),
            "{} has no column of numbers to serve as a feature",
            self.path.display()
        );
        Ok(others)
    }

    /// Visits each (row, column, value) that is stored, row by row.
    fn visit(&self, mut visit: impl FnMut(usize, usize, f64)) {
        match &self.table.values {
            StoredArray::Dense(array) => {
                let places = (0..self.rows).flat_map(|row| (0..self.count).map(move |j| (row, j)));
                places.zip(array.values()).for_each(|((row, j), value)| visit(row, j, value));
            }
            StoredArray::Sparse(matrix) => {
                matrix.entries.iter().for_each(|&(row, j, value)| visit(row, j, value))
            }
        }
    }

    pub fn values(&self, column: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.rows];
        self.visit(|row, j, value| {
            if j == column {
                values[row] = value;
            }
        });
        values
    }

    pub fn weights(&self, column: usize) -> Result<Vec<f64>> {
        let weights = self.finite::<f64>(self.values(column), "the weight")?;
        if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
            let (path, weight) = (self.path.display(), weights[row]);
            bail!("in row {} of {path}, the weight is {weight}, which is negative", row + 1);
        }
        Ok(weights)
    }

    fn unusable<T: Real>(&self, what: &str, row: usize, value: f64) -> anyhow::Error {
        let (path, row, precision) = (self.path.display(), row + 1, T::NAME);
        anyhow::anyhow!(
            "in row {row} of {path}, {what} is {value:e}, which is not a finite {precision}"
        )
    }

    pub fn finite<T: Real>(&self, values: Vec<f64>, what: &str) -> Result<Vec<T>> {
        match values.iter().position(|&value| !T::of(value).is_finite()) {
            Some(row) => Err(self.unusable::<T>(what, row, values[row])),
            None => Ok(values.into_iter().map(T::of).collect()),
        }
    }

    /// A sparse table stays sparse.
    pub fn design<T: Real>(&self, features: &[usize]) -> Result<Box<dyn Operator<T>>> {
        let (mut places, mut fault) = (vec![None; self.count], None);
        features.iter().enumerate().for_each(|(place, &j)| places[j] = Some(place));
        let (mut cells, mut entries, is_sparse) = match &self.table.values {
            StoredArray::Dense(_) => (room_for(self.rows * features.len())?, Vec::new(), false),
            StoredArray::Sparse(matrix) => (Vec::new(), room_for(matrix.entries.len())?, true),
        };
        self.visit(|row, j, value| match places[j] {
            None => {}
            Some(_) if !T::of(value).is_finite() => _ = fault.get_or_insert((row, j, value)),
            Some(place) if is_sparse => entries.push((row, place, T::of(value))),
            Some(_) => cells.push(T::of(value)),
        });
        if let Some((row, j, value)) = fault {
            return Err(self.unusable::<T>(
                &format!("the feature {:?}", self.table.name(j)),
                row,
                value,
            ));
        }
        Ok(match is_sparse {
            true => Box::new(SparseMatrix::from_entries(self.rows, features.len(), &entries)?),
            false => Box::new(DenseMatrix::from_rows(self.rows, features.len(), &cells)?),
        })
    }
}

/// The rows to predict.
pub struct NewRows<'a> {
    table: Table,
    path: &'a Path,
    /// The feature that each of its columns is.
    features: Vec<Option<usize>>,
}

impl<'a> NewRows<'a> {
    /// It must have every feature, unless it is svmlight, which leaves out what is 0.
    pub fn read(
        session: &Session<'_>,
        path: &'a Path,
        fitted: &Table,
        names: &[&str],
    ) -> Result<Self> {
        let text = &session.common.text;
        let header = text.header.or(fitted.has_header.then_some(true));
        let reader = text.array_reader().header(header).columns([""; 0]);
        let table = read(session, path, &reader, names, false)?;
        let columns = Columns::new(&table, path)?;
        let mut wanted: HashMap<Cow<'_, str>, usize> =
            names.iter().map(|&name| name.into()).zip(0..).collect();
        let features: Vec<_> = (0..columns.count).map(|j| wanted.remove(&table.name(j))).collect();
        let may_be_zero = |name: &str| table.targets.is_some() && name.parse::<u32>().is_ok();
        if let Some(&first) =
            wanted.iter().filter(|(name, _)| !may_be_zero(name)).map(|pair| pair.1).min()
        {
            bail!(columns.missing(names[first]));
        }
        if let Some(new) =
            features.iter().position(Option::is_none).filter(|_| table.targets.is_some())
        {
            session.common.say(format_args!(
                "note: features of {} that the model was not fitted to count as 0, starting with {}",
                path.display(),
                table.name(new)
            ));
        }
        Ok(Self { table, path, features })
    }

    pub fn predictions<T: Real>(&self, fit: &Fit<T>) -> Result<Vec<T>> {
        let columns = Columns::new(&self.table, self.path)?;
        check_memory(bytes_of::<f64>(2 * columns.rows), "the predictions")?;
        let mut sums = vec![fit.intercept.widen(); columns.rows];
        columns.visit(|row, j, value| {
            sums[row] +=
                self.features[j].map_or(0.0, |feature| value * fit.coefficients[feature].widen());
        });
        columns.finite(sums, "the prediction")
    }
}
