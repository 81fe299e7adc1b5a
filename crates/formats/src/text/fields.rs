//! The blank-separated fields of formats that have a specification.

use std::cmp::Ordering;
use std::str::SplitAsciiWhitespace;

use super::{LineResult, content_lines, finite_weight, number, quote};
use crate::Error;
use crate::error::{Result, at_line};

/// Visits the fields of each line with content.
pub(crate) fn for_each_line<'t>(
    text: &'t str,
    mut visit: impl FnMut(SplitAsciiWhitespace<'t>) -> LineResult,
) -> Result<()> {
    content_lines(text).try_for_each(|(number, line)| {
        visit(line.split_ascii_whitespace()).map_err(at_line(number))
    })
}

/// An index written from 1 to `count`, counted from 0.
pub(crate) fn index(what: &str, field: Option<&str>, count: usize) -> LineResult<u32> {
    let field = field.ok_or_else(|| format!("the {what} is missing"))?;
    match field.parse::<u32>() {
        Ok(index) if (1..=count).contains(&(index as usize)) => Ok(index - 1),
        _ => Err(format!("{what} {} is outside the range 1 to {count}", quote(field))),
    }
}

pub(crate) fn weight(field: Option<&str>) -> LineResult<f64> {
    number(field.unwrap_or_default()).and_then(finite_weight)
}

pub(crate) fn no_more(mut fields: SplitAsciiWhitespace<'_>) -> LineResult {
    fields.next().map_or(Ok(()), |extra| {
        Err(format!("{} is one field more than the format allows", quote(extra)))
    })
}

/// A file that was cut short must not pass for a smaller one.
pub(crate) fn check_count(found: usize, promised: usize, what: &str) -> Result<()> {
    Err(Error::Invalid(match found.cmp(&promised) {
        Ordering::Equal => return Ok(()),
        Ordering::Less => format!("the file ends after {found} of its {promised} {what}"),
        Ordering::Greater => {
            format!("the file has more {what} than the {promised} that its header promises")
        }
    }))
}
