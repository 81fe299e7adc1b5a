//! From bytes to text, lines and numbers.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::str::SplitAsciiWhitespace;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::Error;
use crate::error::{Result, at_line};
use crate::table::RowResult;

/// The longest piece of a file that a message quotes.
const QUOTED_CHARS: usize = 40;
/// What spreadsheets and data frames write where a number is missing.
const PLACEHOLDERS: [&str; 11] = [
    "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "NA", "N/A", "null", "None",
];

/// UTF-8, or what a byte-order mark says, or else Windows-1252.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let text = match UTF_8.decode(bytes) {
        (text, _, false) => text,
        _ if Encoding::for_bom(bytes).is_none() => WINDOWS_1252.decode(bytes).0,
        (_, encoding, _) => {
            return Err(Error::Invalid(format!("the file is not valid {}", encoding.name())));
        }
    };
    match text.contains('\0') {
        true => Err(Error::Invalid(
            "the file has NUL bytes: it is binary, or UTF-16 with no byte-order mark".into(),
        )),
        false => Ok(text),
    }
}

/// Each line and its number. Lines end in LF, CRLF or CR.
pub(crate) fn lines(mut rest: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes())
            .or((!rest.is_empty()).then_some(rest.len()))?;
        let (line, after) = rest.split_at(end);
        rest = after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or_default();
        Some(line)
    });
    (1..).zip(lines)
}

/// Whether a field says that a number is missing, and so is neither a comment nor a column's name.
pub(crate) fn is_placeholder(field: &str) -> bool {
    PLACEHOLDERS.iter().any(|placeholder| field.eq_ignore_ascii_case(placeholder))
}

pub(crate) fn is_comment(line: &str) -> bool {
    let line = line.trim_ascii_start();
    line.starts_with(['#', '%'])
        && !line.split([',', ';', '\t', ' ']).next().is_some_and(is_placeholder)
}

/// The lines that are neither blank nor comments.
pub(crate) fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    lines(text).filter(|(_, line)| is_content(line))
}

/// Part of a file, shortened and escaped for a message.
pub(crate) fn quote(text: &str) -> String {
    let shown: String = text.chars().take(QUOTED_CHARS).collect();
    format!("`{}{}`", shown.escape_debug(), if shown.len() < text.len() { "…" } else { "" })
}

pub(crate) fn number(field: &str) -> std::result::Result<f64, String> {
    let parsed = fast_float2::parse(field).or_else(|_| {
        // Fortran writes exponents with a D, and typesetters have their own minus sign.
        fast_float2::parse(field.replace(['D', 'd'], "e").replace('−', "-"))
    });
    parsed.map_err(|_| match field {
        "" => "a number is missing".to_owned(),
        _ if field.trim_end_matches(')').ends_with(['j', 'i'])
            && field.contains(|c: char| c.is_ascii_digit()) =>
        {
            format!("{} is complex, and only real numbers can be read", quote(field))
        }
        _ => format!("{} is not a number", quote(field)),
    })
}

pub(crate) fn finite_weight(weight: f64) -> std::result::Result<f64, String> {
    if weight.is_finite() {
        Ok(weight)
    } else {
        Err(format!("the weight is {weight}, which is not finite"))
    }
}

pub(crate) fn is_content(line: &str) -> bool {
    !line.trim_ascii().is_empty() && !is_comment(line)
}

/// Visits the blank-separated fields of each line with content.
pub(crate) fn for_each_line<'t>(
    text: &'t str,
    mut visit: impl FnMut(SplitAsciiWhitespace<'t>) -> RowResult,
) -> Result<()> {
    content_lines(text).try_for_each(|(number, line)| {
        visit(line.split_ascii_whitespace()).map_err(at_line(number))
    })
}

/// An index written from 1 to `count`, counted from 0.
pub(crate) fn index(
    what: &str,
    field: Option<&str>,
    count: usize,
) -> std::result::Result<u32, String> {
    let field = field.ok_or_else(|| format!("the {what} is missing"))?;
    match field.parse::<u32>() {
        Ok(index) if (1..=count).contains(&(index as usize)) => Ok(index - 1),
        _ => Err(format!("{what} {} is outside the range 1 to {count}", quote(field))),
    }
}

pub(crate) fn weight(field: Option<&str>) -> std::result::Result<f64, String> {
    number(field.unwrap_or_default()).and_then(finite_weight)
}

pub(crate) fn no_more(mut fields: SplitAsciiWhitespace<'_>) -> RowResult {
    fields.next().map_or(Ok(()), |extra| {
        Err(format!("{} is one field more than the format allows", quote(extra)))
    })
}

/// A file that was cut short must not pass for a smaller one.
pub(crate) fn check_count(found: usize, promised: usize, what: &str) -> Result<()> {
    match found.cmp(&promised) {
        Ordering::Equal => Ok(()),
        Ordering::Less => {
            Err(Error::Invalid(format!("the file ends after {found} of its {promised} {what}")))
        }
        Ordering::Greater => Err(Error::Invalid(format!(
            "the file has {found} {what}, but its header promises only {promised}"
        ))),
    }
}
