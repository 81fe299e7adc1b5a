//! Cells of a matrix as delimited text: a row's id, a column's id and perhaps a value on each line.

use std::collections::HashMap;
use std::io::Read;

use super::ArrayReader;
use crate::Error;
use crate::error::{Result, at_line};
use crate::limits::{append, check_memory};
use crate::stream::Stream;
use crate::table::{Body, Delimiter, Options, Record, Row, Sample, filled, plain_name};
use crate::text::{LineResult, Source, is_missing, quote};

/// An id as a key and in a list, with the room that both keep for growth.
const BYTES_AN_ID: usize = 192;

/// What a header calls the values.
const VALUE_NAMES: [&str; 5] = ["rating", "value", "score", "stars", "weight"];

/// Cells that are named by ids, such as ratings by user and by item.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Triplets {
    /// Each row's id as it was written, in order of first appearance.
    pub row_ids: Vec<String>,
    /// The same for columns.
    pub column_ids: Vec<String>,
    /// The (row, column, value) of each line, in order. A missing value is NaN.
    pub entries: Vec<(usize, usize, f64)>,
    /// What was assumed in reading the file, in words for its user.
    pub notes: Vec<String>,
}

impl ArrayReader {
    /// Reads delimited text with a row's id, a column's id and a value on each line.
    ///
    /// ```
    /// let file = formats::ArrayReader::default().read_triplets("ann,007,5\nbob,007,3".as_bytes())?;
    /// assert_eq!(file.column_ids, ["007"]);
    /// assert_eq!(file.entries, [(0, 0, 5.0), (1, 0, 3.0)]);
    /// # Ok::<(), formats::Error>(())
    /// ```
    pub fn read_triplets(&self, reader: impl Read) -> Result<Triplets> {
        read(self.table.open(Stream::open(reader)?)?, &self.table, true)
    }

    /// As [`read_triplets`](Self::read_triplets), for lines that need only the ids. Every value is
    /// NaN.
    #[doc(hidden)]
    pub fn read_pairs(&self, reader: impl Read) -> Result<Triplets> {
        let mut options = self.table.clone();
        options.columns.truncate(2);
        read(options.open(Stream::open(reader)?)?, &options, false)
    }
}

/// Numbers ids in order of first appearance.
#[derive(Default)]
struct Numbering(HashMap<String, usize>);

impl Numbering {
    fn number(&mut self, id: String) -> Result<usize> {
        let next = self.0.len();
        if next == self.0.capacity() {
            check_memory(next * BYTES_AN_ID, "the rest of the ids")?;
        }
        Ok(*self.0.entry(id).or_insert(next))
    }

    fn into_ids(self) -> Vec<String> {
        let mut ids = vec![String::new(); self.0.len()];
        self.0.into_iter().for_each(|(id, number)| ids[number] = id);
        ids
    }
}

/// The first `count` columns that the user chose, or else that follow any unnamed index. A column
/// that the header calls the values comes third.
fn choose_columns(
    sample: &Sample<'_>,
    header: Option<&Row<'_>>,
    options: &Options,
    count: usize,
) -> LineResult<Vec<usize>> {
    let mut columns = options.chosen_columns(header, sample.width)?;
    if columns.is_empty() {
        let has_index = header.is_some_and(|header| header.field(0).is_empty());
        columns.extend(usize::from(has_index)..sample.width);
        let is_values = |&column: &usize| {
            header.is_some_and(|header| VALUE_NAMES.contains(&&*plain_name(header.field(column))))
        };
        if let Some(place) = columns.iter().position(is_values).filter(|_| columns.len() > 2) {
            let values = columns.remove(place);
            columns.insert(2, values);
        }
    } else if columns.len() > 3 {
        return Err("--columns takes a row's id, a column's id and a value".into());
    }
    if columns.len() < count {
        let needed = if count == 3 { "two ids and a value" } else { "two ids" };
        return Err(format!("a line needs {needed}: --delimiter says what separates them"));
    }
    columns.truncate(count);
    Ok(columns)
}

/// Without values, every entry is NaN.
fn read(mut source: Source<'_>, options: &Options, has_values: bool) -> Result<Triplets> {
    let declared = options.declared_delimiter(&mut source)?;
    let sample =
        Sample::of(&source, declared.unwrap_or_else(|| Delimiter::detect(source.head(), false)));
    let Some(first) = sample.rows.first() else {
        return Err(Error::Invalid("there are no rows".into()));
    };
    let named = sample.rows.iter().position(|row| options.is_named_by(row));
    let mut opening =
        named.map_or_else(|| sample.opening(options.header), |i| sample.with_header(i));
    let header = opening.header.map(|i| &sample.rows[i]);
    let columns = choose_columns(&sample, header, options, if has_values { 3 } else { 2 })
        .map_err(at_line(header.unwrap_or(first).line))?;
    let mut notes = std::mem::take(&mut opening.notes);
    if has_values && options.columns.is_empty() && (sample.width > 3 || !columns.is_sorted()) {
        let [row, column, value] = [0, 1, 2].map(|place| columns[place] + 1);
        notes.push(format!("ids are read from columns {row} and {column}, and values from column {value}; --columns chooses others"));
    }

    let (body, width) = (Body::of(&sample, &opening, &columns[2..], options), sample.width);
    let parse = |piece: &str, record: &mut Record| {
        let mut cells = Vec::new();
        body.for_each_row(piece, record, |fields, _| {
            let fields = filled(fields);
            if fields.len() > width && options.columns.is_empty() {
                let count = fields.len();
                return Err(format!("there are {count} fields, but other rows have {width}"));
            }
            if fields.is_empty() {
                return Ok(());
            }
            let field = |place: usize| fields.get(columns[place]).map_or("", |field| field);
            if field(0).is_empty() || field(1).is_empty() {
                return Err("an id is missing".into());
            }
            let value = match has_values.then(|| field(2)).filter(|value| !is_missing(value)) {
                None => f64::NAN,
                Some(text) => match body.dialect.number(text) {
                    Ok(value) if value.is_infinite() => Err(format!("{} is infinite", quote(text))),
                    other => other,
                }
                .map_err(|fault| format!("the value {fault}"))?,
            };
            cells.push((field(0).to_owned(), field(1).to_owned(), value));
            Ok(())
        })?;
        Ok(cells)
    };
    let (mut rows, mut columns, mut entries) =
        (Numbering::default(), Numbering::default(), Vec::new());
    let merge = |cells: Vec<_>| {
        cells.into_iter().try_for_each(|(row, column, value)| {
            append(&mut entries, &[(rows.number(row)?, columns.number(column)?, value)])
        })
    };
    notes.extend(body.read(source, parse, merge)?);
    Ok(Triplets { row_ids: rows.into_ids(), column_ids: columns.into_ids(), entries, notes })
}
