//! Tells titles and a header from data, by how a table's first rows differ from those below.

use std::borrow::Cow;
use std::collections::HashSet;

use super::rows::Rows;
use super::{Delimiter, Dialect, filled, plain_name};
use crate::Error;
use crate::error::at_line;
use crate::text::{self, Source, is_missing};

pub(super) const SAMPLE_ROWS: usize = 64;

pub(crate) struct Row<'t> {
    pub line: usize,
    /// The fields, without the empty ones at the end. There is at least one.
    pub fields: Vec<Cow<'t, str>>,
    /// The number of fields with those.
    pub cells: usize,
}

impl Row<'_> {
    pub fn field(&self, column: usize) -> &str {
        self.fields.get(column).map_or("", |field| field)
    }

    /// The column with this name: exactly, or else apart from case and punctuation.
    pub fn position(&self, name: &str) -> Option<usize> {
        let (mut names, plain) = (self.fields.iter(), plain_name(name));
        let exact = names.clone().position(|field| field == name);
        exact.or_else(|| names.position(|field| !plain.is_empty() && plain_name(field) == plain))
    }

    /// Whether the fields from `first` on count from 0, as a data frame's default names do.
    pub fn is_numbered_from(&self, first: usize) -> bool {
        self.fields.len() > first
            && (0usize..).zip(&self.fields[first..]).all(|(i, field)| *field == i.to_string())
    }

    pub fn fault(&self, message: impl Into<String>) -> Error {
        at_line(self.line)(message.into())
    }

    /// A line under the header that gives units, or only underlines it.
    fn is_units(&self) -> bool {
        // A dash by itself is more likely a missing value.
        self.fields != ["-"]
            && self.fields.iter().all(|field| {
                let is_bracketed = field.starts_with(['(', '[']) && field.ends_with([')', ']']);
                field.chars().all(|c| "-=".contains(c))
                    || (is_bracketed && !field[1..].starts_with(char::is_numeric))
            })
    }
}

/// Whether a field has several words, as `2024 results` does.
fn is_phrase(field: &str) -> bool {
    field.contains(' ') && field.contains(char::is_alphabetic)
}

/// How a table opens. The positions are among the sample's rows.
pub(crate) struct Opening {
    pub header: Option<usize>,
    pub first_data: usize,
    /// The line at which reading should start.
    pub data_line: usize,
    pub notes: Vec<String>,
}

/// The first rows of a table that have anything in them.
pub(crate) struct Sample<'t> {
    pub dialect: Dialect,
    pub rows: Vec<Row<'t>>,
    /// The comment just above them, as a row: NumPy and SNAP write their headers so.
    pub comment: Option<Row<'t>>,
    /// The most fields in a row of data.
    pub width: usize,
    /// Whether each column holds mostly numbers.
    numeric: Vec<bool>,
    first_line: usize,
}

impl<'t> Sample<'t> {
    pub fn of(source: &'t Source<'_>, delimiter: Delimiter) -> Self {
        let (head, first_line) = (source.head(), source.line());
        let dialect = Dialect::new(delimiter, head);
        let row = |line, fields: &[Cow<'t, str>]| {
            Some(Row { line, fields: filled(fields).to_vec(), cells: fields.len() })
                .filter(|row| !row.fields.is_empty())
        };
        let mut cursor = Rows::new(delimiter, head, first_line);
        // A fault ends the sample, and comes up again when the rows are read.
        let rows = std::iter::from_fn(|| Some(row(cursor.advance().ok()??, &cursor.fields)));
        let rows: Vec<Row<'t>> = rows.flatten().take(SAMPLE_ROWS).collect();

        let above = text::lines(head).take(rows.first().map_or(0, |row| row.line - first_line));
        let comment =
            above.filter(|(_, line)| text::is_comment(line)).last().and_then(|(i, line)| {
                let mut fields = Vec::new();
                delimiter.split_row(line.trim_start_matches(['#', '%', ' ']), &mut fields).ok()?;
                row(first_line + i - 1, &fields)
            });

        let body = &rows[rows.len().div_ceil(2).min(rows.len().saturating_sub(1))..];
        let width = body.iter().map(|row| row.fields.len()).max().unwrap_or(0);
        let is_numeric = |column| {
            let present =
                body.iter().map(|row| row.field(column)).filter(|field| !is_missing(field));
            let numbers = present.clone().filter(|field| dialect.number(field).is_ok()).count();
            numbers > 0 && 2 * numbers >= present.count()
        };
        let numeric = (0..width).map(is_numeric).collect();
        Self { dialect, rows, comment, width, numeric, first_line }
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        self.numeric.get(column) == Some(&true)
    }

    /// Whether a field is neither a number, nor a damaged or missing one.
    pub fn is_word(&self, field: &str) -> bool {
        !is_missing(field)
            && !field
                .trim_start_matches(['(', '$', '€', '£', '−'])
                .starts_with(|c: char| c.is_numeric() || "+-.,".contains(c))
            && self.dialect.number(field).is_err()
    }

    pub fn has_numbers(&self, row: &Row<'_>) -> bool {
        row.fields.iter().any(|field| self.dialect.number(field).is_ok())
    }

    /// Whether a row has the width of the data, and no word where they have numbers.
    pub fn fits(&self, row: &Row<'_>) -> bool {
        let has_word_for_number = |i| self.is_numeric(i) && self.is_word(row.field(i));
        row.fields.len() == self.width && !(0..self.width).any(has_word_for_number)
    }

    /// Whether a blank line or a comment follows a row.
    pub fn has_gap_after(&self, i: usize) -> bool {
        self.rows.get(i + 1).is_some_and(|next| next.line > self.rows[i].line + 1)
    }

    /// Whether a word in one of a row's two `columns` comes again in them, as a vertex's name would.
    /// A copy of the whole row does not count, since files that were joined repeat their header.
    pub fn recurs(&self, i: usize, columns: [usize; 2]) -> bool {
        let words = columns
            .map(|column| Some(self.rows[i].field(column)).filter(|field| self.is_word(field)));
        let mut below = self.rows[i + 1..]
            .iter()
            .filter(|row| row.fields != self.rows[i].fields && self.fits(row));
        below.any(|row| columns.iter().any(|&column| words.contains(&Some(row.field(column)))))
    }

    /// Whether a row is a data frame's default header, above an index with no gaps or repeats.
    fn is_frame_header(&self, row: &Row<'_>) -> bool {
        let mut index = HashSet::from([""]);
        let mut below = self.rows.iter().filter(|other| other.line > row.line);
        row.field(0).is_empty()
            && row.fields.len() >= self.width
            && row.is_numbered_from(1)
            && below.all(|other| index.insert(other.field(0)))
    }

    fn is_header_like(&self, row: &Row<'_>) -> bool {
        // A column with a name may have no values.
        let cells = self.rows.last().map_or(0, |last| last.cells).max(self.width);
        (self.width..=cells).contains(&row.fields.len())
            && (self.is_frame_header(row) || !self.has_numbers(row))
    }

    /// The opening of a table whose columns have no names that the caller knows.
    pub fn opening(&self, header: Option<bool>) -> Opening {
        let is_unlike_data = |&(i, row): &(usize, &Row<'_>)| {
            let first = row.fields.iter().find(|field| !field.is_empty());
            let is_text = first.is_some_and(|first| {
                self.is_word(first) || (row.fields.len() < self.width && is_phrase(first))
            }) && !self.fits(row)
                && !self.recurs(i, [0, 1]);
            is_text || self.is_frame_header(row) || (i > 0 && row.is_units())
        };
        let rows = self.rows.iter().enumerate();
        let mut unlike = rows.take_while(is_unlike_data).count();
        if unlike > 1 && self.rows[unlike - 1].is_units() {
            unlike -= 1;
        }
        let last = unlike.checked_sub(1).map(|i| (i, &self.rows[i]));
        match (header, last) {
            (Some(false), _) | (None, None) => self.without_header(0),
            (_, Some((i, row))) if self.is_header_like(row) => self.with_header(i),
            (Some(true), Some((i, row))) if row.fields.len() > 1 && !self.has_gap_after(i) => {
                self.with_header(i)
            }
            (Some(true), _) => self.with_header(unlike.min(self.rows.len() - 1)),
            // What may be a damaged row of data is left to be refused, not passed over.
            (None, Some((i @ 1.., row)))
                if self.has_numbers(row)
                    && self.is_header_like(&self.rows[i - 1])
                    && !self.has_gap_after(i - 1)
                    && !self.has_gap_after(i) =>
            {
                self.with_header(i - 1)
            }
            (None, Some((i, row))) => {
                let width = row.fields.len();
                let is_title = self.has_gap_after(i)
                    || (width != self.width && (width == 1 || self.is_numeric(0)));
                self.without_header(if is_title { unlike } else { 0 })
            }
        }
    }

    pub fn with_header(&self, header: usize) -> Opening {
        let mut opening = self.without_header(header);
        let units = self.rows.get(header + 1).filter(|row| row.is_units());
        opening
            .notes
            .extend(units.map(|row| format!("line {} is passed over as a row of units", row.line)));
        let last = units.unwrap_or(&self.rows[header]);
        let lines: usize = last.fields.iter().map(|field| text::count_line_ends(field)).sum();
        Opening {
            header: Some(header),
            first_data: header + 1 + usize::from(units.is_some()),
            data_line: last.line + lines + 1,
            ..opening
        }
    }

    fn without_header(&self, titles: usize) -> Opening {
        let (data_line, notes) = match &self.rows[..titles] {
            [] => (self.first_line, Vec::new()),
            [.., last] => {
                let (first, title) = (&self.rows[0], self.rows[0].fields.join(" "));
                let lines = match titles {
                    1 => format!("line {} is", first.line),
                    _ => format!("lines {} to {} are", first.line, last.line),
                };
                let note = format!("{lines} passed over as a title: {}", text::quote(&title));
                (self.rows.get(titles).map_or(last.line + 1, |row| row.line), vec![note])
            }
        };
        Opening { header: None, first_data: titles, data_line, notes }
    }
}
