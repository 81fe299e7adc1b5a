//! Writes tables and arrays as CSV, JSON or `.npy`.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, bail};
use compressed_sensing::complex::Complex;
use formats::Labels;
use ptx_launch::Real;
use serde_json::Value;

use crate::output::Destination;
use crate::terminal::{printable, tell};
use crate::usage::Usage;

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
    raw_names: bool,
    quiet: bool,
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
        Ok(Self { destination, format, raw_names: false, quiet: false })
    }

    /// Sets whether names in CSV go unguarded, and whether to keep quiet about guarding them.
    pub fn with_names(self, raw_names: bool, quiet: bool) -> Self {
        Self { raw_names, quiet, ..self }
    }
}

/// Whether a spreadsheet would run this rather than show it.
fn is_formula(name: &str) -> bool {
    name.starts_with(['=', '+', '-', '@', '\t', '\r']) && !name.parse().is_ok_and(f64::is_finite)
}

pub enum Cell<'a, T> {
    /// A vertex id, or an empty cell.
    Text(Option<Cow<'a, str>>),
    Number(T),
}

/// A number as a summary gives it.
pub fn shown(value: f64) -> String {
    digits(value, Format::Csv)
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

fn write_csv<'a, T: Real, Row: AsRef<[Cell<'a, T>]>>(
    results: &Results,
    columns: &[&str],
    mut rows: impl Iterator<Item = Row>,
) -> Result<()> {
    let (on_terminal, mut guarded) = (results.destination.is_terminal(), None);
    results.destination.write(|out| {
        let mut csv = csv::Writer::from_writer(out);
        let mut write_row = |row: &[Cell<'_, T>]| {
            for cell in row {
                let mut text = cell.render(Format::Csv);
                if matches!(cell, Cell::Text(_)) && !results.raw_names && is_formula(&text) {
                    guarded.get_or_insert_with(|| text.escape_debug().to_string());
                    text.to_mut().insert(0, '\'');
                }
                csv.write_field(&*if on_terminal { printable(&text) } else { Cow::from(&*text) })?;
            }
            csv.write_record(None::<&[u8]>)
        };
        let header: Vec<_> = columns.iter().map(|&name| Cell::Text(Some(name.into()))).collect();
        let started = if header.is_empty() { Ok(()) } else { write_row(&header) };
        started
            .and_then(|()| rows.try_for_each(|row| write_row(row.as_ref())))
            .map_err(io_error)?;
        csv.flush()
    })?;
    if let Some(name) = guarded.filter(|_| !results.quiet) {
        tell(format_args!(
            "note: names that a spreadsheet would run, such as `{name}`, have a ' before them; --raw-names turns that off"
        ));
    }
    Ok(())
}

/// Writes rows under named columns. A `.npy` file gets the numbers alone: a vector, or a matrix if
/// a row has several.
pub fn write_table<'a, T: Real, Row: AsRef<[Cell<'a, T>]>>(
    results: &Results,
    columns: &[&str],
    rows: impl Iterator<Item = Row>,
) -> Result<()> {
    let destination = &results.destination;
    match results.format {
        Format::Csv => write_csv(results, columns, rows),
        Format::Json if columns[1..].contains(&columns[0]) => {
            bail!("an id is `{}`, which is also a key of each JSON object: use .csv", columns[0])
        }
        format @ Format::Json => destination.write(|out| {
            let keys: Vec<Value> = columns.iter().map(|&name| name.into()).collect();
            write!(out, "[")?;
            for (i, row) in rows.enumerate() {
                let members: Vec<_> = keys
                    .iter()
                    .zip(row.as_ref())
                    .map(|(key, cell)| format!("{key}: {}", cell.render(format)))
                    .collect();
                write!(out, "{}\n  {{{}}}", if i == 0 { "" } else { "," }, members.join(", "))?;
            }
            writeln!(out, "\n]")
        }),
        Format::Npy => {
            let (mut numbers, mut count) = (Vec::new(), 0);
            for row in rows {
                numbers.extend(row.as_ref().iter().filter_map(|cell| {
                    if let Cell::Number(value) = cell { Some(*value) } else { None }
                }));
                count += 1;
            }
            let shape = if numbers.len() == count {
                vec![count]
            } else {
                vec![count, numbers.len() / count]
            };
            write_array(results, &shape, &numbers)
        }
    }
}

/// As [`write_array`] for a matrix, which as CSV goes back among the labels that it was read with.
pub fn write_labelled<T: Real>(
    results: &Results,
    labels: &Labels,
    shape: [usize; 2],
    values: &[T],
) -> Result<()> {
    if results.format != Format::Csv || *labels == Labels::default() {
        return write_array(results, &shape, values);
    }
    let mut names = labels.cells.iter();
    let rows = values.chunks(shape[1]).map(|values| {
        let mut row = Vec::from_iter(values.iter().map(|&value| Cell::Number(value)));
        for &place in &labels.places {
            row.insert(place, Cell::Text(names.next().map(Cow::from)));
        }
        row
    });
    write_csv(results, &Vec::from_iter(labels.header.iter().map(String::as_str)), rows)
}

/// Writes row-major values. CSV has no header, and a line for each value of the first index.
pub fn write_array<T: Real>(results: &Results, shape: &[usize], values: &[T]) -> Result<()> {
    results.destination.write(|out| match results.format {
        Format::Npy => formats::write_npy(out, shape, values),
        format => write_text(out, format, shape, &|i| digits(values[i], format)),
    })
}

/// The same, with text as NumPy's `savetxt` has it: `(1+2j)`, which in JSON is a string.
pub fn write_complex_array<T: Real>(
    results: &Results,
    shape: &[usize],
    values: &[Complex<T>],
) -> Result<()> {
    let quote = if results.format == Format::Json { "\"" } else { "" };
    let text = |i: usize| {
        let Complex { re, im } = values[i];
        let sign = if im < T::zero() { '-' } else { '+' };
        let [re, im] = [re, im.abs()].map(|part| digits(part, Format::Csv));
        format!("{quote}({re}{sign}{im}j){quote}")
    };
    results.destination.write(|out| match results.format {
        Format::Npy => formats::write_complex_npy(out, shape, values),
        format => write_text(out, format, shape, &text),
    })
}

/// Gives the value at a row-major position.
type Text<'a> = dyn Fn(usize) -> String + 'a;

fn write_text(out: &mut dyn Write, format: Format, shape: &[usize], text: &Text) -> io::Result<()> {
    if format == Format::Json {
        return write_nested(out, shape, 0, text).and_then(|()| writeln!(out));
    }
    let width = shape.iter().skip(1).product::<usize>().max(1);
    (0..shape.iter().product()).step_by(width).try_for_each(|first| {
        writeln!(out, "{}", (first..first + width).map(text).collect::<Vec<_>>().join(","))
    })
}

fn write_nested(out: &mut dyn Write, shape: &[usize], first: usize, text: &Text) -> io::Result<()> {
    let Some((&len, inner)) = shape.split_first() else {
        return write!(out, "{}", text(first));
    };
    let size: usize = inner.iter().product();
    write!(out, "[")?;
    for i in 0..len {
        write!(out, "{}", if i == 0 { "" } else { ", " })?;
        write_nested(out, inner, first + i * size, text)?;
    }
    write!(out, "]")
}
