//! Tells the kinds of array file apart.

use std::io::Read;

use super::{Array, SparseArray, delimited, npy};
use crate::error::Result;
use crate::source::{Source, decompressed, peek, read_all};
use crate::table::Delimiter;
use crate::{matrix_market, text};

/// An array in the form that its file gave it.
#[derive(Clone, Debug, PartialEq)]
pub enum StoredArray {
    /// Every value.
    Dense(Array),
    /// Only the entries that the file lists.
    Sparse(SparseArray),
}

/// Options for reading a `.npy` file, a Matrix Market file or delimited text, gzipped or not.
///
/// ```
/// let array = formats::ArrayReader::default().missing_as_nan(true).read("1,,3\n2,4,6".as_bytes())?;
/// assert!(array.to_vec::<f64>()[1].is_nan());
/// # Ok::<(), formats::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ArrayReader {
    header: Option<bool>,
    delimiter: Option<char>,
    missing_as_nan: bool,
}

impl ArrayReader {
    /// Says whether the first row of text names its columns, or with `None` detects that.
    pub fn header(self, header: Option<bool>) -> Self {
        Self { header, ..self }
    }

    /// Sets the character between fields, or with `None` detects it. A space stands for any run of
    /// spaces and tabs.
    pub fn delimiter(self, delimiter: Option<char>) -> Self {
        Self { delimiter, ..self }
    }

    /// Reads as NaN an empty cell, a mark such as `NA` or `?`, and what a sparse file leaves out.
    pub fn missing_as_nan(self, missing_as_nan: bool) -> Self {
        Self { missing_as_nan, ..self }
    }

    /// Reads every value. Text always has two dimensions.
    pub fn read(&self, reader: impl Read) -> Result<Array> {
        match self.read_stored(reader)? {
            StoredArray::Dense(array) => Ok(array),
            StoredArray::Sparse(sparse) => {
                sparse.filled(if self.missing_as_nan { f64::NAN } else { 0.0 })
            }
        }
    }

    /// As [`read`](Self::read), but a Matrix Market file in coordinate layout stays sparse.
    pub fn read_stored(&self, reader: impl Read) -> Result<StoredArray> {
        let (start, mut reader) = peek(decompressed(reader)?)?;
        if npy::is_npy(&start) {
            return npy::read(&mut reader).map(StoredArray::Dense);
        }
        let bytes = read_all(reader)?;
        let text = text::decode(&bytes)?;
        if !matrix_market::has_banner(&text) {
            let delimiter = match self.delimiter {
                None => Delimiter::detect(&text),
                Some(' ') => Delimiter::Blanks,
                Some(other) => Delimiter::Byte(other as u8),
            };
            return delimited::read(&text, delimiter, self.header, self.missing_as_nan)
                .map(StoredArray::Dense);
        }
        let matrix = matrix_market::read(Source::new(Box::new(text.as_bytes()))?)?;
        let (dense, sparse) = (matrix.dense, SparseArray::of(matrix)?);
        Ok(if dense {
            StoredArray::Dense(sparse.filled(0.0)?)
        } else {
            StoredArray::Sparse(sparse)
        })
    }
}
