//! Splits text into rows of fields. Unlike a strict CSV reader, it allows comments, blanks before
//! a quote, and quotes between runs of blanks.

use std::borrow::Cow;

use super::{Delimiter, Dialect};
use crate::error::{Result, at_line};
use crate::text::{self, LineResult};

/// The trimmed fields of a row, empty ones included.
pub(crate) type Fields<'t> = [Cow<'t, str>];

/// The fields without the empty ones at the end.
pub(crate) fn filled<'f, 't>(fields: &'f Fields<'t>) -> &'f Fields<'t> {
    &fields[..fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)]
}

/// As [`str::trim`], which is slow to find that there is nothing to do.
#[inline]
fn trimmed(field: &str) -> &str {
    let is_tight = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    let bytes = field.as_bytes();
    if is_tight(bytes.first()) && is_tight(bytes.last()) { field } else { field.trim() }
}

/// The text between the quote that opens `text` and the one that closes it, and what follows.
pub(super) fn split_quoted(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let inside = text.strip_prefix('"')?;
    let mut end = inside.find('"')?;
    while inside[end + 1..].starts_with('"') {
        end += 2 + inside[end + 2..].find('"')?;
    }
    let field = trimmed(&inside[..end]);
    let field = if field.contains('"') { field.replace("\"\"", "\"").into() } else { field.into() };
    Some((field, &inside[end + 1..]))
}

/// The bytes before a separator or a line's end. Eight are searched at a time, since a branch on
/// each would be mispredicted in most fields.
#[inline]
fn field_len(text: &[u8], [first, second]: [u8; 2]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let ends = [first, second, b'\n', b'\r'];
    let (words, tail) = text.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        // Subtracting 1 from each byte first borrows at the first that is 0.
        let zero_bytes = |word: u64| word.wrapping_sub(ONES) & !word & ONES << 7;
        let matches = |&end: &u8| zero_bytes(u64::from_le_bytes(word) ^ (ONES * u64::from(end)));
        let found = ends.iter().map(matches).fold(0, |all, bits| all | bits);
        if found != 0 {
            return 8 * index + found.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().take_while(|byte| !ends.contains(byte)).count()
}

impl Dialect {
    /// Names such as `#rust` are data, so a comment must have no fields, or a space after its mark.
    pub(super) fn is_comment(self, line: &str) -> bool {
        self.has_comments
            && text::is_comment(line)
            && match self.delimiter {
                Delimiter::Blanks => true,
                Delimiter::Byte(byte) => {
                    !line.contains(char::from(byte))
                        || line.trim_ascii_start()[1..].starts_with([' ', '#', '%'])
                }
            }
    }

    /// Adds the fields of the row that opens `text`, and gives the text from that row's line end.
    pub(super) fn split_row<'t>(
        self,
        mut text: &'t str,
        fields: &mut Vec<Cow<'t, str>>,
    ) -> LineResult<&'t str> {
        let Self { delimiter, has_comments, .. } = self;
        let (separators, has_blanks) = (delimiter.bytes(), delimiter == Delimiter::Blanks);
        let ends_field = |byte: u8| separators.contains(&byte) || byte == b'\n' || byte == b'\r';
        let is_padding = |c: char| c == ' ' || (c == '\t' && delimiter != Delimiter::Byte(b'\t'));
        let at_line_end = |text: &str| text.is_empty() || text.starts_with(['\n', '\r']);
        loop {
            while text.bytes().next().is_some_and(|byte| is_padding(byte.into())) {
                text = &text[1..];
            }
            if has_blanks && (at_line_end(text) || (has_comments && text.starts_with("# "))) {
                return Ok(&text[text::split_line(text).0.len()..]);
            }
            let is_closed = |after: &str| {
                let next = if has_blanks { after } else { after.trim_start_matches(is_padding) };
                next.bytes().next().is_none_or(ends_field)
            };
            let (quoted, after) = match text.starts_with('"').then(|| split_quoted(text)).flatten()
            {
                Some((field, after)) if is_closed(after) => (Some(field), after),
                // Quotes around just the start of a name are part of it.
                Some((field, _)) if !field.contains(['\n', '\r']) => (None, text),
                _ if text.starts_with('"') => return Err("a quote is never closed".into()),
                _ => (None, text),
            };
            let (field, rest) = after.split_at(field_len(after.as_bytes(), separators));
            fields.push(quoted.unwrap_or_else(|| trimmed(field).into()));
            if at_line_end(rest) {
                return Ok(rest);
            }
            text = &rest[1..];
        }
    }

    /// Tabs and spaces get mixed in a file of numbers, and no number has a space within it.
    fn of_line(self, line: &str) -> Self {
        let is_mixed = self.delimiter == Delimiter::Byte(b'\t')
            && line.split('\t').any(|field| field.trim_ascii().contains(' '))
            && line.split_ascii_whitespace().all(|field| text::number(field).is_ok());
        if is_mixed { Self { delimiter: Delimiter::Blanks, ..self } } else { self }
    }

    /// Each row that has anything in it, with its line.
    pub fn numbered_rows(self, text: &str) -> Result<Vec<(usize, Vec<String>)>> {
        let (mut rows, mut found) = (Rows::new(self, text, 1), Vec::new());
        while let Some(line) = rows.advance()? {
            let fields: Vec<String> = filled(&rows.fields).iter().map(Cow::to_string).collect();
            found.extend((!fields.is_empty()).then_some((line, fields)));
        }
        Ok(found)
    }

    /// Visits each row, those of bare separators too.
    pub fn for_each_row<'t>(
        self,
        text: &'t str,
        mut visit: impl FnMut(&Fields<'t>) -> LineResult,
    ) -> Result<()> {
        let mut rows = Rows::new(self, text, 1);
        while let Some(line) = rows.advance()? {
            visit(&rows.fields).map_err(at_line(line))?;
        }
        Ok(())
    }
}

/// A cursor over the rows of some text. Comments and blank lines are passed over.
pub(super) struct Rows<'t> {
    dialect: Dialect,
    rest: &'t str,
    next_line: usize,
    pub fields: Vec<Cow<'t, str>>,
}

impl<'t> Rows<'t> {
    pub fn new(dialect: Dialect, text: &'t str, first_line: usize) -> Self {
        Self { dialect, rest: text, next_line: first_line, fields: Vec::new() }
    }

    /// Reads the next row into `fields`, and gives the number of its first line.
    pub fn advance(&mut self) -> Result<Option<usize>> {
        self.advance_noting(|_, _| {})
    }

    /// As [`advance`](Self::advance), and shows each comment on the way, with its number.
    pub fn advance_noting(&mut self, mut note: impl FnMut(usize, &str)) -> Result<Option<usize>> {
        while !self.rest.is_empty() {
            let (number, (line, after)) = (self.next_line, text::split_line(self.rest));
            self.next_line += 1;
            self.fields.clear();
            if line.is_empty() || self.dialect.is_comment(line) {
                if !line.is_empty() {
                    note(number, line);
                }
                self.rest = after;
                continue;
            }
            let end = self
                .dialect
                .of_line(line)
                .split_row(self.rest, &mut self.fields)
                .map_err(at_line(number))?;
            let row = &self.rest[..self.rest.len() - end.len()];
            self.rest = if row.len() > line.len() {
                self.next_line += text::count_line_ends(row);
                text::split_line(end).1
            } else {
                after
            };
            if self.fields.len() > 1 || !line.trim().is_empty() {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }
}
