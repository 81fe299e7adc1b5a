//! Arrays of real numbers.

mod delimited;
mod npy;

use graphalg::Real;

pub(crate) use npy::is_npy;
pub use npy::write_npy;

use crate::error::Result;
use crate::source::{Source, decompressed_bytes};
use crate::{Error, matrix_market, text};

#[derive(Clone, Debug, PartialEq)]
enum Values {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

/// An array of any shape, in row-major order whatever the file's order was.
///
/// ```
/// let array = formats::Array::read(b"1, 2, 3\n4, 5, 6\n")?;
/// assert_eq!(array.shape(), [2, 3]);
/// assert_eq!(array.to_vec::<f32>(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
/// # Ok::<(), formats::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Vec<usize>,
    values: Values,
}

impl Array {
    /// Reads a `.npy` file of floats, integers or booleans, a Matrix Market file, or delimited
    /// text. Any may be gzipped. Text always has two dimensions.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let bytes = &decompressed_bytes(bytes)?;
        if is_npy(bytes) {
            return npy::read(bytes);
        }
        let text = text::decode(bytes)?;
        if matrix_market::has_banner(&text) {
            Self::from_entries(matrix_market::read(Source::new(Box::new(text.as_bytes()))?)?)
        } else {
            delimited::read(&text)
        }
    }

    /// Repeated entries add up, as they do in a sparse matrix.
    fn from_entries(matrix: matrix_market::Matrix) -> Result<Self> {
        let (rows, columns, mut values) = (matrix.rows, matrix.columns, Vec::new());
        let too_large =
            |_| Error::Invalid(format!("a {rows}×{columns} array does not fit in memory"));
        values.try_reserve_exact(rows * columns).map_err(too_large)?;
        values.resize(rows * columns, 0.0);
        for (entry, &(row, column)) in matrix.positions.iter().enumerate() {
            let value = matrix.values.as_ref().map_or(1.0, |values| values[entry]);
            values[row as usize * columns + column as usize] += value;
            if matrix.symmetric && row != column {
                values[column as usize * columns + row as usize] += value;
            }
        }
        Ok(Self { shape: vec![rows, columns], values: Values::Double(values) })
    }

    /// The length of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether the file holds `f32` values. Anything else is read as `f64`.
    pub fn is_f32(&self) -> bool {
        matches!(self.values, Values::Single(_))
    }

    /// The values, rounded to `T`.
    pub fn to_vec<T: Real>(&self) -> Vec<T> {
        match &self.values {
            Values::Single(values) => values.iter().map(|&value| T::of(value.into())).collect(),
            Values::Double(values) => values.iter().map(|&value| T::of(value)).collect(),
        }
    }
}
