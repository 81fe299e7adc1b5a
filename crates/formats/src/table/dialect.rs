//! What stands between a table's fields, and within its numbers.

use num_complex::Complex;

use super::thousands::may_be_grouped;
use crate::Error;
use crate::error::Result;
use crate::text::{self, LineResult, quote};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delimiter {
    /// Runs of spaces and tabs.
    Blanks,
    Byte(u8),
}

impl Delimiter {
    pub(super) fn new(mark: char) -> Result<Self> {
        match mark {
            ' ' => Ok(Self::Blanks),
            _ if mark == '\t' || (mark.is_ascii_punctuation() && !"\"+-.".contains(mark)) => {
                Ok(Self::Byte(mark as u8))
            }
            _ => Err(Error::Invalid(format!("{} cannot be a delimiter", quote(&mark.to_string())))),
        }
    }

    /// The bytes that end a field.
    pub fn bytes(self) -> [u8; 2] {
        match self {
            Self::Blanks => *b" \t",
            Self::Byte(byte) => [byte; 2],
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub delimiter: Delimiter,
    /// A point is then a thousands separator.
    pub has_decimal_commas: bool,
    pub has_comments: bool,
    pub allows_complex: bool,
}

/// The value of a field with one comma, if that is its decimal point.
pub(super) fn with_decimal_comma(field: &str) -> Option<f64> {
    let (whole, fraction) = field.split_once(',')?;
    text::number(&format!("{whole}.{fraction}")).ok()
}

impl Dialect {
    pub fn plain(delimiter: Delimiter) -> Self {
        Self { delimiter, has_decimal_commas: false, has_comments: true, allows_complex: false }
    }

    /// Looks through `text` for a number that can only have a decimal comma.
    pub fn new(delimiter: Delimiter, text: &str) -> Self {
        let mut dialect = Self::plain(delimiter);
        let mut found = false;
        if text.contains(if delimiter == Delimiter::Byte(b',') { '"' } else { ',' }) {
            // A fault comes up again when the rows are read.
            let _ = dialect.for_each_row(text, |fields| {
                found =
                    found || fields.iter().any(|field| dialect.sure_decimal_comma(field).is_some());
                Ok(())
            });
        }
        dialect.has_decimal_commas = found;
        dialect
    }

    /// `1,250` may be over a thousand, except between semicolons, which come with decimal commas.
    fn sure_decimal_comma(self, field: &str) -> Option<f64> {
        with_decimal_comma(field)
            .filter(|_| self.delimiter == Delimiter::Byte(b';') || !may_be_grouped(field))
    }

    /// Whether a field is a number of any kind that the reader takes.
    pub fn is_number(self, field: &str) -> bool {
        self.number(field).is_ok() || self.complex(field).is_some()
    }

    /// The value of a field with an imaginary part, if the reader takes those.
    pub fn complex(self, field: &str) -> Option<Complex<f64>> {
        self.allows_complex.then(|| text::complex(field, |part| self.number(part).ok()))?
    }

    pub fn number(self, field: &str) -> LineResult<f64> {
        if !self.has_decimal_commas {
            return text::number(field)
                .or_else(|fault| self.sure_decimal_comma(field).ok_or(fault));
        }
        if field.contains('.') && text::number(&field.replace(['.', ','], "")).is_ok() {
            return Err(format!(
                "{} has a point, but the file has decimal commas: save it without thousands separators",
                quote(field)
            ));
        }
        with_decimal_comma(field).map_or_else(|| text::number(field), Ok)
    }
}
