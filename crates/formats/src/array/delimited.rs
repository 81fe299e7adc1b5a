//! Arrays as delimited text: a row a line, under an optional header.

use super::{Array, Values};
use crate::Error;
use crate::error::Result;
use crate::table::Delimiter;
use crate::text::is_placeholder;

pub(super) fn read(
    text: &str,
    delimiter: Delimiter,
    header: Option<bool>,
    missing_as_nan: bool,
) -> Result<Array> {
    let (mut values, mut width, mut has_index) = (Vec::new(), None, false);
    delimiter.for_each_row(text, |fields| {
        let first = width.is_none();
        let width = *width.get_or_insert(fields.len());
        // A data frame's index column has an empty name, and its other columns may be numbered.
        let numbered = || (0..).zip(&fields[1..]).all(|(i, field)| field.parse() == Ok(i));
        let named = |field: &&str| {
            !field.starts_with(|c: char| c.is_ascii_digit() || "+-.(".contains(c))
                && !is_placeholder(field)
                && delimiter.number(field).is_err()
        };
        if first
            && header
                .unwrap_or_else(|| fields.iter().all(named) || (fields[0].is_empty() && numbered()))
        {
            has_index = fields[0].is_empty();
            return Ok(());
        }
        if fields.len() > width || (fields.len() < width && !missing_as_nan) {
            return Err(format!(
                "there are {} values, but the first row has {width}",
                fields.len()
            ));
        }
        for (column, field) in
            (1..=width).zip(fields.iter().chain(std::iter::repeat(&""))).skip(has_index.into())
        {
            if missing_as_nan && (matches!(*field, "" | "?") || is_placeholder(field)) {
                values.push(f64::NAN);
                continue;
            }
            values.push(
                delimiter.number(field).map_err(|message| format!("column {column}: {message}"))?,
            );
        }
        Ok(())
    })?;
    let columns = width
        .filter(|_| !values.is_empty())
        .ok_or_else(|| Error::Invalid("the file has no numbers".into()))?
        - usize::from(has_index);
    Ok(Array {
        shape: vec![values.len() / columns, columns],
        values: Values::Double(values),
        notes: Vec::new(),
    })
}
