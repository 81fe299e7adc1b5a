//! Writes tables and arrays as CSV, JSON or `.npy`.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, bail};
use ptx_launch::Real;
use serde_json::Value;

use crate::output::Destination;
use crate::session::Usage;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    Json,
    Npy,
}

/// A destination, and the format that its extension asks for.
pub struct Results {
    destination: Destination,
    pub format: Format,
}

impl Results {
    pub fn new(path: Option<&Path>) -> Result<Self> {
        let destination = Destination::new(path)?;
        let format = match destination.extension().as_deref() {
            None | Some("csv" | "txt") => Format::Csv,
            Some("json") => Format::Json,
            Some("npy") => Format::Npy,
            Some(other) => {
                bail!(Usage(format!("this job cannot write `.{other}`: use .csv, .json or .npy")))
            }
        };
        Ok(Self { destination, format })
    }
}

pub enum Cell<'a, T> {
    /// A vertex id, or an empty cell.
    Text(Option<Cow<'a, str>>),
    Number(T),
}

/// The fewest digits that read back exactly. In JSON, infinity is `null`.
fn digits<T: Real>(value: T, format: Format) -> String {
    match value.widen().abs() {
        size if !size.is_finite() && format == Format::Json => "null".to_owned(),
        0.0 | 1e-5..1e16 => value.to_string(),
        _ => format!("{value:e}"),
    }
}

impl<T: Real> Cell<'_, T> {
    fn render(&self, format: Format) -> Cow<'_, str> {
        match self {
            Self::Number(value) => digits(*value, format).into(),
            Self::Text(text) if format == Format::Json => {
                Value::from(text.as_deref()).to_string().into()
            }
            Self::Text(text) => text.as_deref().unwrap_or_default().into(),
        }
    }
}

/// Keeps the kind of an I/O error, which the conversion in `csv` would lose.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// Writes rows under named columns. A `.npy` file gets the numbers alone, as a vector.
pub fn write_table<'a, T: Real, const N: usize>(
    results: &Results,
    columns: [&str; N],
    mut rows: impl Iterator<Item = [Cell<'a, T>; N]>,
) -> Result<()> {
    let destination = &results.destination;
    match results.format {
        format @ Format::Csv => destination.write(|out| {
            let mut csv = csv::Writer::from_writer(out);
            csv.write_record(columns).map_err(io_error)?;
            rows.try_for_each(|row| {
                csv.write_record(
                    row.each_ref()
                        .map(|cell| cell.render(format))
                        .iter()
                        .map(|text| text.as_bytes()),
                )
            })
            .map_err(io_error)?;
            csv.flush()
        }),
        format @ Format::Json => destination.write(|out| {
            write!(out, "[")?;
            for (i, row) in rows.enumerate() {
                let members: Vec<_> = columns
                    .iter()
                    .zip(&row)
                    .map(|(name, cell)| format!("\"{name}\": {}", cell.render(format)))
                    .collect();
                write!(out, "{}\n  {{{}}}", if i == 0 { "" } else { "," }, members.join(", "))?;
            }
            writeln!(out, "\n]")
        }),
        Format::Npy => {
            let numbers = rows
                .flatten()
                .filter_map(|cell| if let Cell::Number(value) = cell { Some(value) } else { None });
            let numbers: Vec<T> = numbers.collect();
            write_array(results, &[numbers.len()], &numbers)
        }
    }
}

/// Writes row-major values. CSV has no header, and a line for each value of the first index.
pub fn write_array<T: Real>(results: &Results, shape: &[usize], values: &[T]) -> Result<()> {
    let format = results.format;
    results.destination.write(|out| match format {
        Format::Npy => formats::write_npy(out, shape, values),
        Format::Json => write_nested(out, shape, values).and_then(|()| writeln!(out)),
        Format::Csv => {
            values.chunks(shape.iter().skip(1).product::<usize>().max(1)).try_for_each(|row| {
                writeln!(
                    out,
                    "{}",
                    row.iter().map(|&value| digits(value, format)).collect::<Vec<_>>().join(",")
                )
            })
        }
    })
}

fn write_nested<T: Real>(out: &mut dyn Write, shape: &[usize], values: &[T]) -> io::Result<()> {
    let Some((&len, inner)) = shape.split_first() else {
        return write!(out, "{}", digits(values[0], Format::Json));
    };
    let size: usize = inner.iter().product();
    write!(out, "[")?;
    for i in 0..len {
        write!(out, "{}", if i == 0 { "" } else { ", " })?;
        write_nested(out, inner, &values[i * size..][..size])?;
    }
    write!(out, "]")
}
