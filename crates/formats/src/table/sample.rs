//! A table's first rows, from which its layout is worked out.

use std::borrow::Cow;

use super::rows::Rows;
use super::{Delimiter, Dialect, filled, plain_name};
use crate::Error;
use crate::error::at_line;
use crate::text::{self, Source, is_missing};

pub(crate) const SAMPLE_ROWS: usize = 64;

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

    /// The column with this name: exactly, or else apart from case, punctuation and type.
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
    pub(super) first_line: usize,
    /// The lines among them that have bare separators.
    pub(super) empty_rows: Vec<usize>,
}

impl<'t> Sample<'t> {
    pub fn of(source: &'t Source<'_>, delimiter: Delimiter) -> Self {
        let (head, first_line) = (source.head(), source.line());
        let (has_comments, allows_complex) = (source.has_comments, source.allows_complex);
        let dialect = Dialect { has_comments, allows_complex, ..Dialect::new(delimiter, head) };
        let row = |line, fields: &[Cow<'t, str>]| {
            Some(Row { line, fields: filled(fields).to_vec(), cells: fields.len() })
                .filter(|row| !row.fields.is_empty())
        };
        let mut cursor = Rows::new(dialect, head, first_line);
        let (mut rows, mut empty_rows) = (Vec::new(), Vec::new());
        // A fault ends the sample, and comes up again when the rows are read.
        while rows.len() < SAMPLE_ROWS
            && let Ok(Some(line)) = cursor.advance()
        {
            match row(line, &cursor.fields) {
                Some(row) => rows.push(row),
                None => empty_rows.push(line),
            }
        }

        let above = text::lines(head).take(rows.first().map_or(0, |row| row.line - first_line));
        let comment =
            above.filter(|(_, line)| text::is_comment(line)).last().and_then(|(i, line)| {
                let mut fields = Vec::new();
                dialect.split_row(line.trim_start_matches(['#', '%', ' ']), &mut fields).ok()?;
                row(first_line + i - 1, &fields)
            });

        let body = &rows[rows.len().div_ceil(2).min(rows.len().saturating_sub(1))..];
        let width = body.iter().map(|row| row.fields.len()).max().unwrap_or(0);
        let is_numeric = |column| {
            let present =
                body.iter().map(|row| row.field(column)).filter(|field| !is_missing(field));
            let numbers = present.clone().filter(|field| dialect.is_number(field)).count();
            numbers > 0 && 2 * numbers >= present.count()
        };
        let numeric = (0..width).map(is_numeric).collect();
        Self { dialect, rows, comment, width, numeric, first_line, empty_rows }
    }

    /// A header's names above their columns. Between blanks, a mark that opens it is above none.
    pub fn lined_up(&self, header: &Row<'t>) -> Row<'t> {
        let has_mark = self.dialect.delimiter == Delimiter::Blanks
            && header.fields.len() > self.width.max(1)
            && !header.field(0).contains(char::is_alphanumeric);
        let fields = header.fields[usize::from(has_mark)..].to_vec();
        Row { line: header.line, cells: header.cells - usize::from(has_mark), fields }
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
            && !self.dialect.is_number(field)
    }

    pub fn has_numbers(&self, row: &Row<'_>) -> bool {
        row.fields.iter().any(|field| self.dialect.is_number(field))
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
}
