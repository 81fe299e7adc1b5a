//! Arrays as delimited text: a row a line.

use num_complex::Complex;

use super::layout::Layout;
use super::{Array, Labels, Values};
use crate::error::Result;
use crate::limits::{append, check_memory, grow};
use crate::table::{Delimiter, Fields, Options, Record, Remark, check_not_total, filled};
use crate::text::{self, LineResult, Source, is_imaginary_alone, is_missing, quote};

/// A short name and its place in a list, with the room that the list keeps for growth.
const BYTES_A_NAME: usize = 96;
pub(super) const EMPTY_ROW: Remark =
    Remark { finding: "is passed over as a row of empty cells", advice: None };

/// Values as they are read. The imaginary parts end at the last value that has one.
#[derive(Default)]
struct Parts {
    real: Vec<f64>,
    imaginary: Vec<f64>,
}

impl Parts {
    fn append(&mut self, more: Self) -> Result<()> {
        if !more.imaginary.is_empty() {
            let lacking = self.real.len() - self.imaginary.len();
            grow(&mut self.imaginary, lacking)?;
            self.imaginary.resize(self.real.len(), 0.0);
            append(&mut self.imaginary, &more.imaginary)?;
        }
        append(&mut self.real, &more.real)
    }

    fn into_values(self) -> Result<Values> {
        let Self { real, imaginary } = self;
        if imaginary.is_empty() {
            return Ok(Values::Double(real));
        }
        check_memory(2 * size_of_val(&real[..]), format_args!("{} complex values", real.len()))?;
        let value = |(i, &re)| Complex::new(re, imaginary.get(i).copied().unwrap_or(0.0));
        Ok(Values::ComplexDouble(real.iter().enumerate().map(value).collect()))
    }
}

impl Layout {
    /// Between blanks, `1 -2i` is one number or two.
    fn check_not_spaced(&self, fields: &Fields<'_>) -> LineResult {
        let dialect = self.body.dialect;
        let is_spaced = |pair: &&Fields<'_>| {
            is_imaginary_alone(&pair[1]) && dialect.complex(&pair[0]).is_none()
        };
        let may_be = dialect.allows_complex && dialect.delimiter == Delimiter::Blanks;
        match may_be.then(|| fields.windows(2).find(is_spaced)).flatten() {
            Some(pair) => Err(format!(
                "{} may end a complex number with spaces in it: put commas between the values, or give --delimiter , for one column",
                quote(&pair[1])
            )),
            None => Ok(()),
        }
    }

    fn read_row(&self, fields: &Fields<'_>, has_holes: bool, values: &mut Parts) -> LineResult {
        self.check_not_spaced(fields)?;
        let (count, width) = (filled(fields).len(), self.width);
        if count > width
            || (fields.len() < width && self.columns.iter().any(|&column| column >= fields.len()))
        {
            return Err(format!(
                "there are {count} values, but the first row has {width}: check --delimiter and --header, or --skip the lines above the table"
            ));
        }
        if self.columns[0] != 0 {
            check_not_total(fields)?;
        }
        for &column in &self.columns {
            let (dialect, field) = (self.body.dialect, &fields[column]);
            if let Some(Complex { re, im }) = dialect.complex(field) {
                values.imaginary.resize(values.real.len(), 0.0);
                values.imaginary.push(im);
                values.real.push(re);
                continue;
            }
            values.real.push(match dialect.number(field) {
                Ok(value) => value,
                Err(_) if has_holes && is_missing(field) => f64::NAN,
                Err(_) if dialect.allows_complex && text::looks_complex(field) => {
                    let (column, field) = (column + 1, quote(field));
                    return Err(format!("column {column}: {field} is not of the form 1+2j"));
                }
                Err(fault) => return Err(format!("column {}: {fault}", column + 1)),
            });
        }
        Ok(())
    }
}

/// Says what else a row with no numbers in it might be.
fn explained(fields: &Fields<'_>, fault: String) -> String {
    check_not_total(fields).err().unwrap_or_else(|| {
        match fault.ends_with("is not a number") && !fields.iter().any(|field| is_missing(field)) {
            true => fault + "; --header yes passes over a first row, and --columns chooses columns",
            false => fault,
        }
    })
}

/// Many programs write an array's size above it.
fn counts_note(line: usize, values: &[f64], columns: usize) -> Option<String> {
    let rows_below = (values.len() / columns).checked_sub(1).filter(|&rows| rows > 1)? as f64;
    let first = &values[..columns];
    (first == [rows_below] || first == [rows_below, 2.0] || first == [2.0, rows_below]).then(|| {
        format!("line {line} is read as data, but may be counts of what follows; give --skip {line} if so, or else --header no")
    })
}

pub(super) fn read(
    mut source: Source<'_>,
    options: &Options,
    labels: Option<&mut Labels>,
) -> Result<Array> {
    let layout = Layout::of(&mut source, options, labels.is_some())?;
    let parse = |piece: &str, record: &mut Record| {
        let (mut values, mut names) = (Parts::default(), Vec::new());
        layout.body.for_each_row(piece, record, |fields, record| {
            if filled(fields).is_empty() && !(options.has_holes && fields.len() >= layout.width) {
                record.add(EMPTY_ROW, "");
                return Ok(());
            }
            let name = |&column: &usize| fields.get(column).map_or("", |name| name).to_owned();
            names.extend(layout.label_columns.iter().map(name));
            layout
                .read_row(fields, options.has_holes, &mut values)
                .map_err(|fault| explained(fields, fault))
        })?;
        Ok((values, names))
    };
    let (mut parts, mut cells) = (Parts::default(), Vec::new());
    let remarks = layout.body.read(source, parse, |(piece, names)| {
        if cells.capacity() - cells.len() < names.len() {
            check_memory(cells.len() * BYTES_A_NAME, "the rest of the labels")?;
        }
        cells.extend(names);
        parts.append(piece)
    })?;
    if let Some(labels) = labels {
        *labels = Labels { header: layout.names, places: layout.label_columns, cells };
    }
    let values = &parts.real;

    let (mut columns, mut notes) = (layout.columns.len(), layout.notes);
    notes.extend(remarks);
    notes.extend(layout.doubtful_line.and_then(|line| counts_note(line, values, columns)));
    let rows = values.len() / columns;
    if layout.may_end_empty
        && columns > 1
        && values.chunks(columns).all(|row| row[columns - 1].is_nan())
    {
        columns -= 1;
        for values in [&mut parts.real, &mut parts.imaginary] {
            let mut positions = (0..=columns).cycle();
            values.retain(|_| positions.next() != Some(columns));
        }
        notes.push("the separator that ends each row is not read as a column".to_owned());
    }
    Ok(Array { shape: vec![rows, columns], values: parts.into_values()?, notes })
}
