//! Tables: arrays whose columns are known by their names.

use std::borrow::Cow;
use std::io::Read;

use super::{Array, ArrayReader, StoredArray, headed, npy, npz, svmlight};
use crate::error::Result;
use crate::graph::recognise;
use crate::stream::Stream;
use crate::{Error, xml};

/// Columns of numbers, with their names.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// It has two dimensions.
    pub values: StoredArray,
    /// For an svmlight file, the number that opens each row.
    pub targets: Option<Vec<f64>>,
    /// Whether a header named the columns.
    pub has_header: bool,
    /// What was assumed in reading the file, in words for its user.
    pub notes: Vec<String>,
    /// With none, the columns are numbered from `first_number`.
    pub(super) names: Vec<String>,
    pub(super) first_number: usize,
}

impl Table {
    pub(super) fn numbered(values: StoredArray, first_number: usize, notes: Vec<String>) -> Self {
        Self { values, targets: None, has_header: false, notes, names: Vec::new(), first_number }
    }

    /// A column's name in the header. Without one it is the column's number in the file: from 1, or
    /// as svmlight writes it.
    pub fn name(&self, column: usize) -> Cow<'_, str> {
        match self.names.get(column) {
            Some(name) => name.into(),
            None => (self.first_number + column).to_string().into(),
        }
    }
}

impl ArrayReader {
    /// Reads a table: delimited text, an svmlight file, or any other matrix.
    ///
    /// Of delimited text it reads the `needed` columns, and if `with_others`, every other column of
    /// numbers but an unnamed index. A cell that is missing or not finite is an error. Other files
    /// are read whole.
    ///
    /// ```
    /// let text = "town,size,price\nBath,50,310\nYork,72,340";
    /// let table = formats::ArrayReader::default().read_table(text.as_bytes(), &["price"], true)?;
    /// assert_eq!([table.name(0), table.name(1)], ["size", "price"]);
    /// # Ok::<(), formats::Error>(())
    /// ```
    pub fn read_table(
        &self,
        reader: impl Read,
        needed: &[&str],
        with_others: bool,
    ) -> Result<Table> {
        self.table_of(Stream::open(reader)?, needed, with_others)
    }

    fn table_of(&self, stream: Stream<'_>, needed: &[&str], with_others: bool) -> Result<Table> {
        let values = if is_binary(&stream) || xml::is_xml(&stream) {
            self.read_stored(stream.reader)?
        } else {
            let source = self.table.open(stream)?;
            if svmlight::is_svmlight(source.head()) {
                return svmlight::read(source, &self.table);
            } else if recognise::by_content(source.head(), &self.table)?.is_none() {
                return headed::read(source, &self.table, needed, with_others);
            }
            self.read_source(source, None)?
        };
        let notes = match &values {
            StoredArray::Dense(Array { shape, .. }) if shape.len() != 2 => {
                return Err(Error::Invalid(format!(
                    "the shape is {shape:?}, but a table has two dimensions"
                )));
            }
            StoredArray::Dense(array) => array.notes.clone(),
            StoredArray::Sparse(_) => Vec::new(),
        };
        Ok(Table::numbered(values, 1, notes))
    }
}

pub(super) fn is_binary(stream: &Stream<'_>) -> bool {
    npy::is_npy(&stream.start) || npz::is_zip(&stream.start)
}
