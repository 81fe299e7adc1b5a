//! Splits delimited text into rows of fields.

use crate::error::{Result, at_line};
use crate::text;

/// What a visitor says of one row: nothing, or what is wrong with it.
pub(crate) type RowResult = std::result::Result<(), String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delimiter {
    /// Runs of spaces and tabs.
    Blanks,
    /// One character, with quoting as in CSV.
    Byte(u8),
    /// Semicolons, in a file whose decimal point is a comma.
    SemicolonsWithCommas,
}

impl Delimiter {
    /// The delimiter of the first line with content. Tabs come first, since the fields between
    /// them may hold any of the others.
    pub fn detect(text: &str) -> Self {
        let line = text::content_lines(text).next().map_or("", |(_, line)| line.trim_ascii());
        let unquoted: String = line.split('"').step_by(2).collect();
        let found = [b'\t', b';', b',']
            .into_iter()
            .find(|&delimiter| unquoted.contains(char::from(delimiter)));
        match found {
            Some(b'\t')
                if line.split_ascii_whitespace().all(|field| text::number(field).is_ok()) =>
            {
                Self::Blanks
            }
            Some(b';') if has_decimal_comma(text) => Self::SemicolonsWithCommas,
            Some(delimiter) => Self::Byte(delimiter),
            None if line.contains('"') => Self::Byte(b' '),
            None => Self::Blanks,
        }
    }

    pub fn number(self, field: &str) -> std::result::Result<f64, String> {
        match self {
            Self::SemicolonsWithCommas if field.contains('.') => Err(format!(
                "{} has a point, but the file has decimal commas: save it without thousands separators",
                text::quote(field)
            )),
            Self::SemicolonsWithCommas => {
                text::number(&field.replace(',', ".")).or_else(|_| text::number(field))
            }
            _ => text::number(field),
        }
    }

    /// Visits the trimmed fields of each row. Comments, empty rows, and empty fields at the end of
    /// a row are left out.
    pub fn for_each_row(
        self,
        text: &str,
        mut visit: impl FnMut(&[&str]) -> RowResult,
    ) -> Result<()> {
        let delimiter = match self {
            Self::Byte(delimiter) => delimiter,
            Self::SemicolonsWithCommas => b';',
            Self::Blanks => {
                let mut fields = Vec::new();
                return text::for_each_line(text, |line| {
                    fields.clear();
                    fields.extend(line);
                    visit(&fields)
                });
            }
        };
        // A quote in a leading comment must not open a field.
        let first = text::lines(text)
            .find(|(_, line)| !line.trim_ascii().is_empty() && !is_csv_comment(line, delimiter));
        let start =
            first.map_or(text.len(), |(_, line)| line.as_ptr().addr() - text.as_ptr().addr());
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(&text.as_bytes()[start..]);
        let mut record = csv::StringRecord::new();
        loop {
            let from = start + reader.position().byte() as usize;
            let more = reader.read_record(&mut record).map_err(|error| error.to_string());
            let source = &text[from..start + reader.position().byte() as usize];
            let outcome = match more {
                Ok(false) => return Ok(()),
                Ok(true)
                    if is_csv_comment(source.trim_ascii(), delimiter)
                        && !source.trim_ascii().contains(['\r', '\n']) =>
                {
                    Ok(())
                }
                Ok(true) => visit_record(&record, source.trim_ascii(), &mut visit),
                Err(error) => Err(error),
            };
            outcome.map_err(|message| {
                let row_start = from + source.len() - source.trim_start_matches(['\r', '\n']).len();
                at_line(text::lines(&text[..row_start]).count() + 1)(message)
            })?;
        }
    }
}

fn has_decimal_comma(text: &str) -> bool {
    let mut fields = text::content_lines(text).flat_map(|(_, line)| line.split(';'));
    fields.any(|field| {
        field.contains(',')
            && text::number(&field.trim().trim_matches('"').replace(',', ".")).is_ok()
    })
}

fn visit_record(
    record: &csv::StringRecord,
    source: &str,
    visit: &mut impl FnMut(&[&str]) -> RowResult,
) -> RowResult {
    if source.contains(['\r', '\n']) && source.matches('"').count() % 2 == 1 {
        return Err("a quote is never closed".into());
    }
    let mut fields: Vec<&str> = record.iter().map(str::trim).collect();
    while fields.pop_if(|field| field.is_empty()).is_some() {}
    if fields.is_empty() { Ok(()) } else { visit(&fields) }
}

/// Names such as `#rust` are data, so a comment must have no fields, or a space after its mark.
fn is_csv_comment(line: &str, delimiter: u8) -> bool {
    text::is_comment(line)
        && (!line.contains(char::from(delimiter))
            || line.trim_ascii_start()[1..].starts_with([' ', '#', '%']))
}
