//! Writes tables and arrays as CSV, JSON or `.npy`.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, bail};
use compressed_sensing::complex::Complex;
use formats::Labels;
use ptx_launch::Real;

use crate::digits::{digits, push_digits};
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
    digits(value)
}

/// In JSON, infinity is `null`.
fn push_number<T: Real>(text: &mut String, value: T, format: Format) {
    match format == Format::Json && !value.is_finite() {
        true => text.push_str("null"),
        false => push_digits(text, value),
    }
}

/// Spells cells as fields of CSV.
struct Fields {
    raw_names: bool,
    on_terminal: bool,
    /// The first name that was kept from being a formula.
    guarded: Option<String>,
    text: String,
}

impl Fields {
    fn spell<T: Real>(&mut self, cell: &Cell<'_, T>) -> &str {
        self.text.clear();
        match cell {
            Cell::Number(value) => push_digits(&mut self.text, *value),
            Cell::Text(None) => {}
            Cell::Text(Some(name)) => {
                if !self.raw_names && is_formula(name) {
                    self.guarded.get_or_insert_with(|| name.escape_debug().to_string());
                    self.text.push('\'');
                }
                self.text += &if self.on_terminal { printable(name) } else { Cow::from(&**name) };
            }
        }
        &self.text
    }
}

/// Keeps the kind of an I/O error, which the conversion in `csv` would lose.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// Adds a row as an object of JSON, under keys that are already in quotes.
fn push_object<T: Real>(text: &mut String, keys: &[String], row: &[Cell<'_, T>]) {
    text.push('{');
    for (column, (key, cell)) in keys.iter().zip(row).enumerate() {
        text.extend([if column == 0 { "" } else { ", " }, key, ": "]);
        match cell {
            Cell::Text(name) => text.push_str(&json_string(name.as_deref())),
            Cell::Number(value) => push_number(text, *value, Format::Json),
        }
    }
    text.push('}');
}

fn json_string(text: Option<&str>) -> String {
    serde_json::to_string(&text).expect("any text can be JSON")
}

/// Takes one row of a table.
type TakeRow<'t, T> = dyn FnMut(&[Cell<'_, T>]) -> io::Result<()> + 't;
/// Hands over each row of a table. It is dynamic so that the writers are compiled once.
type Rows<'r, T> = dyn FnMut(&mut TakeRow<'_, T>) -> io::Result<()> + 'r;

fn write_csv<T: Real>(results: &Results, columns: &[&str], rows: &mut Rows<'_, T>) -> Result<()> {
    let (raw_names, on_terminal) = (results.raw_names, results.destination.is_terminal());
    let mut fields = Fields { raw_names, on_terminal, guarded: None, text: String::new() };
    results.destination.write(|out| {
        let mut csv = csv::Writer::from_writer(out);
        let mut write_row = |row: &[Cell<'_, T>]| {
            let written = row.iter().try_for_each(|cell| csv.write_field(fields.spell(cell)));
            written.and_then(|()| csv.write_record(None::<&[u8]>)).map_err(io_error)
        };
        let header: Vec<_> = columns.iter().map(|&name| Cell::Text(Some(name.into()))).collect();
        if !header.is_empty() {
            write_row(&header)?;
        }
        rows(&mut write_row)?;
        csv.flush()
    })?;
    if let Some(name) = fields.guarded.filter(|_| !results.quiet) {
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
    mut rows: impl Iterator<Item = Row>,
) -> Result<()> {
    write_rows(results, columns, &mut |take| rows.try_for_each(|row| take(row.as_ref())))
}

fn write_rows<T: Real>(results: &Results, columns: &[&str], rows: &mut Rows<'_, T>) -> Result<()> {
    match results.format {
        Format::Csv => write_csv(results, columns, rows),
        Format::Json if columns[1..].contains(&columns[0]) => {
            bail!("an id is `{}`, which is also a key of each JSON object: use .csv", columns[0])
        }
        Format::Json => results.destination.write(|out| {
            let keys: Vec<String> = columns.iter().map(|&name| json_string(Some(name))).collect();
            let (mut line, mut separator) = (String::new(), "\n  ");
            write!(out, "[")?;
            rows(&mut |row| {
                line.clear();
                line.push_str(std::mem::replace(&mut separator, ",\n  "));
                push_object(&mut line, &keys, row);
                out.write_all(line.as_bytes())
            })?;
            writeln!(out, "\n]")
        }),
        Format::Npy => {
            let (mut numbers, mut count) = (Vec::new(), 0);
            rows(&mut |row| {
                numbers.extend(row.iter().filter_map(|cell| {
                    if let Cell::Number(value) = cell { Some(*value) } else { None }
                }));
                count += 1;
                Ok(())
            })?;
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
    write_table(results, &Vec::from_iter(labels.header.iter().map(String::as_str)), rows)
}

/// Writes row-major values. CSV has no header, and a line for each value of the first index.
pub fn write_array<T: Real>(results: &Results, shape: &[usize], values: &[T]) -> Result<()> {
    results.destination.write(|out| match results.format {
        Format::Npy => formats::write_npy(out, shape, values),
        format => write_text(out, format, shape, &|text, i| push_number(text, values[i], format)),
    })
}

/// The same, with text as NumPy's `savetxt` has it: `(1+2j)`, which in JSON is a string.
pub fn write_complex_array<T: Real>(
    results: &Results,
    shape: &[usize],
    values: &[Complex<T>],
) -> Result<()> {
    let quote = if results.format == Format::Json { "\"" } else { "" };
    let spell = |text: &mut String, i: usize| {
        let Complex { re, im } = values[i];
        let sign = if im < T::zero() { "-" } else { "+" };
        text.extend([quote, "(", &digits(re), sign, &digits(im.abs()), "j)", quote]);
    };
    results.destination.write(|out| match results.format {
        Format::Npy => formats::write_complex_npy(out, shape, values),
        format => write_text(out, format, shape, &spell),
    })
}

/// Adds the value at a row-major position to some text.
type Spell<'a> = dyn Fn(&mut String, usize) + 'a;
/// Writes the value at a row-major position.
type WriteValue<'a> = dyn FnMut(&mut dyn Write, usize) -> io::Result<()> + 'a;

fn write_text(
    out: &mut dyn Write,
    format: Format,
    shape: &[usize],
    spell: &Spell,
) -> io::Result<()> {
    let mut text = String::new();
    let mut write_value = |out: &mut dyn Write, position: usize| {
        text.clear();
        spell(&mut text, position);
        out.write_all(text.as_bytes())
    };
    if format == Format::Json {
        return write_nested(out, shape, 0, &mut write_value).and_then(|()| writeln!(out));
    }
    let width = shape.iter().skip(1).product::<usize>().max(1);
    (0..shape.iter().product::<usize>()).try_for_each(|position| {
        write_value(out, position)?;
        out.write_all(if (position + 1).is_multiple_of(width) { b"\n" } else { b"," })
    })
}

fn write_nested(
    out: &mut dyn Write,
    shape: &[usize],
    first: usize,
    write_value: &mut WriteValue,
) -> io::Result<()> {
    let Some((&len, inner)) = shape.split_first() else { return write_value(out, first) };
    let size: usize = inner.iter().product();
    write!(out, "[")?;
    for i in 0..len {
        if i > 0 {
            write!(out, ", ")?;
        }
        write_nested(out, inner, first + i * size, write_value)?;
    }
    write!(out, "]")
}
