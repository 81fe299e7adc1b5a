//! Tells the kinds of array file apart.

use std::io::Read;

use super::binary::Request;
use super::npz::{self, Matrix};
use super::{Array, Labels, SparseArray, complex_market, delimited, market, npy};
use crate::error::Result;
use crate::graph::recognise;
use crate::matrix_market::Header;
use crate::stream::Stream;
use crate::table::Options;
use crate::text::Source;
use crate::xml::{self, Xml};
use crate::{GraphFormat, foreign};

/// An array in the form that its file gave it.
#[derive(Clone, Debug, PartialEq)]
pub enum StoredArray {
    /// Every value.
    Dense(Array),
    /// Only the entries that the file lists.
    Sparse(SparseArray),
}

/// Options for reading a `.npy` file, an `.npz` file of one dense or sparse matrix, a Matrix Market
/// file or delimited text, gzipped or not.
///
/// ```
/// let array = formats::ArrayReader::default().missing_as_nan(true).read("1,,3\n2,4,6".as_bytes())?;
/// assert!(array.to_vec::<f64>()[1].is_nan());
/// # Ok::<(), formats::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ArrayReader {
    pub(super) table: Options,
    complex: bool,
}

impl ArrayReader {
    /// Passes over the first lines of text, whatever is in them. Messages still count them.
    pub fn skip(mut self, lines: usize) -> Self {
        self.table.skip = lines;
        self
    }

    /// Says whether delimited text has comments, which start with `#` or `%`. With `None` it has,
    /// and a note points out the first that could be a row.
    pub fn comments(mut self, comments: Option<bool>) -> Self {
        self.table.comments = comments;
        self
    }

    /// Says whether the first row of text names its columns, or with `None` detects that.
    pub fn header(mut self, header: Option<bool>) -> Self {
        self.table.header = header;
        self
    }

    /// Sets the character between fields, or with `None` detects it. A space stands for any run of
    /// spaces and tabs.
    pub fn delimiter(mut self, delimiter: Option<char>) -> Self {
        self.table.delimiter = delimiter;
        self
    }

    /// Chooses columns of text, each by its name, by its number from 1, or as a range such as `2-5`.
    /// With none, every column of numbers is read.
    pub fn columns(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.table.columns = columns.into_iter().map(Into::into).collect();
        self
    }

    /// Reads as NaN an empty cell, a mark such as `NA` or `?`, and what a sparse file leaves out.
    pub fn missing_as_nan(mut self, missing_as_nan: bool) -> Self {
        self.table.has_holes = missing_as_nan;
        self
    }

    /// Also accepts complex values, which are otherwise an error. See [`Array::is_complex`]. Text
    /// has them as `(1+2j)` or `1+2i`, and a sparse complex matrix is made dense.
    pub fn complex(mut self, complex: bool) -> Self {
        self.complex = complex;
        self
    }

    /// Reads every value. Text always has two dimensions.
    pub fn read(&self, reader: impl Read) -> Result<Array> {
        match self.read_stored(reader)? {
            StoredArray::Dense(array) => Ok(array),
            StoredArray::Sparse(sparse) => {
                sparse.filled(if self.table.has_holes { f64::NAN } else { 0.0 })
            }
        }
    }

    /// As [`read`](Self::read), but SciPy's sparse `.npz` and Matrix Market's coordinate layout stay
    /// sparse.
    pub fn read_stored(&self, reader: impl Read) -> Result<StoredArray> {
        self.read_keeping(reader, Request::default(), None)
    }

    /// As [`read_stored`](Self::read_stored), but a dense array has its axes reversed, so that a
    /// matrix comes column by column. The file's size, if it is known, saves a copy.
    #[doc(hidden)]
    pub fn read_transposed(
        &self,
        reader: impl Read,
        file_bytes: Option<u64>,
    ) -> Result<StoredArray> {
        let file_bytes = file_bytes.unwrap_or(0);
        self.read_keeping(
            reader,
            Request { transposed: true, file_bytes, ..Request::default() },
            None,
        )
    }

    /// As [`read_stored`](Self::read_stored), with the labels of delimited text.
    #[doc(hidden)]
    pub fn read_labelled(&self, reader: impl Read) -> Result<(StoredArray, Labels)> {
        let mut labels = Labels::default();
        Ok((self.read_keeping(reader, Request::default(), Some(&mut labels))?, labels))
    }

    fn read_keeping(
        &self,
        reader: impl Read,
        request: Request,
        labels: Option<&mut Labels>,
    ) -> Result<StoredArray> {
        let request = Request { allows_complex: self.complex, ..request };
        let mut stream = Stream::open(reader)?;
        let mut array = if npy::is_npy(&stream.start) {
            npy::read_requested(&mut stream.reader, request)?
        } else if npz::is_zip(&stream.start) {
            match npz::read_requested(stream, request)? {
                Matrix::Dense(array) => array,
                Matrix::Sparse { matrix, .. } => return Ok(StoredArray::Sparse(matrix)),
            }
        } else {
            return match self.read_text(stream, labels)? {
                StoredArray::Dense(array) if request.transposed => {
                    array.transposed().map(StoredArray::Dense)
                }
                stored => Ok(stored),
            };
        };
        if self.table.skip > 0 {
            array.notes.push("every row is read, since --skip is for text".to_owned());
        }
        Ok(self.with_every_column(array))
    }

    fn read_text(&self, stream: Stream<'_>, labels: Option<&mut Labels>) -> Result<StoredArray> {
        if xml::is_xml(&stream) {
            return Err(foreign::xml(Xml::open(stream)?.1.name()));
        }
        self.read_source(self.table.open(stream)?, labels)
    }

    pub(super) fn read_source(
        &self,
        mut source: Source<'_>,
        labels: Option<&mut Labels>,
    ) -> Result<StoredArray> {
        source.allows_complex = self.complex;
        match recognise::by_content(source.head(), &self.table)? {
            None => delimited::read(source, &self.table, labels).map(StoredArray::Dense),
            Some(GraphFormat::MatrixMarket) => match Header::read(&mut source)? {
                header if header.complex => {
                    Ok(self.with_every_column(complex_market::read(header, source)?))
                }
                header if header.dense => {
                    Ok(self.with_every_column(market::read_dense(header, source)?))
                }
                header => market::read_sparse(header, source).map(StoredArray::Sparse),
            },
            Some(format) => Err(foreign::not_an_array(format.name())),
        }
    }

    fn with_every_column(&self, mut array: Array) -> StoredArray {
        if !self.table.columns.is_empty() {
            array
                .notes
                .push("every column is read, since --columns is for delimited text".to_owned());
        }
        StoredArray::Dense(array)
    }
}
