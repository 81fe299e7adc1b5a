//! A table as delimited text, whose header names its columns.

use std::borrow::Cow;
use std::collections::HashMap;

use super::delimited::EMPTY_ROW;
use super::labels::check_first_row;
use super::layout::delimiter_of;
use super::{Array, StoredArray, Table, Values};
use crate::Error;
use crate::error::{Result, at_line};
use crate::limits::append;
use crate::table::{
    Body, Delimiter, Fields, Options, Record, Row, Sample, check_not_total, filled, plain_name,
};
use crate::text::{LineResult, Source, is_missing, quote};

/// Each column's name, which is empty for an unnamed index. R leaves that out of the header.
fn names_of(sample: &Sample<'_>, header: Option<&Row<'_>>, data: &[Row<'_>]) -> Vec<String> {
    let Some(header) = header else {
        return (1..=sample.width).map(|number| number.to_string()).collect();
    };
    let is_short = data.iter().all(|row| row.fields.len() == header.fields.len() + 1);
    let fields =
        is_short.then_some("").into_iter().chain(header.fields.iter().map(|field| &**field));
    let name = |(column, field): (usize, &str)| match field {
        "" if column > 0 && data.iter().any(|row| !row.field(column).is_empty()) => {
            (column + 1).to_string()
        }
        _ if plain_name(field) == "unnamed0" => String::new(),
        _ => field.to_owned(),
    };
    fields.enumerate().map(name).collect()
}

/// Whether most of a column's cells in the first rows are no numbers.
fn is_text(sample: &Sample<'_>, data: &[Row<'_>], column: usize) -> bool {
    let present = data.iter().map(|row| row.field(column)).filter(|field| !is_missing(field));
    2 * present.clone().filter(|field| sample.dialect.number(field).is_err()).count()
        > present.count()
}

/// Whether each column is needed.
fn find(names: &[String], needed: &[&str], has_header: bool) -> LineResult<Vec<bool>> {
    let places: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let mut is_needed = vec![false; names.len()];
    for name in needed {
        let Some(&place) = places.get(name).filter(|_| !name.is_empty()) else {
            let alike = names.iter().find(|other| plain_name(other) == plain_name(name));
            let hint = match alike {
                Some(alike) => format!(", but one is named {}", quote(alike)),
                None if has_header => String::new(),
                None => format!(": with no header they are 1 to {}; see --header", names.len()),
            };
            return Err(format!("no column is named {}{hint}", quote(name)));
        };
        is_needed[place] = true;
    }
    Ok(is_needed)
}

/// The columns to read, among all that have these names.
struct Choice {
    names: Vec<String>,
    columns: Vec<usize>,
}

impl Choice {
    fn check_distinct(&self) -> LineResult {
        let chosen: HashMap<&String, usize> =
            self.columns.iter().map(|&j| (&self.names[j], j)).collect();
        let twin =
            |(j, name)| chosen.get(name).filter(|&&other| other != j).map(|&other| (j, other));
        self.names.iter().enumerate().find_map(twin).map_or(Ok(()), |(i, j)| {
            Err(format!("columns {} and {} are both named {}", i + 1, j + 1, quote(&self.names[i])))
        })
    }

    fn read_row(&self, body: &Body, fields: &Fields<'_>, values: &mut Vec<f64>) -> LineResult {
        let (count, width) = (filled(fields).len(), self.names.len());
        if count > width || (count < width && body.dialect.delimiter == Delimiter::Blanks) {
            return Err(format!(
                "there are {count} fields, but the table has {width} columns: check --delimiter and --header"
            ));
        }
        if self.columns[0] != 0 {
            check_not_total(fields)?;
        }
        for &column in &self.columns {
            let field = fields.get(column).map_or("", |field| field);
            let fault = match body.dialect.number(field) {
                Ok(value) if value.is_finite() => {
                    values.push(value);
                    continue;
                }
                Ok(value) if value.is_infinite() => format!("{} is infinite", quote(field)),
                Err(fault) if !is_missing(field) => fault,
                _ => "the value is missing: fill it in, delete the row, or choose --columns"
                    .to_owned(),
            };
            check_not_total(fields)?;
            return Err(format!("column {} ({}): {fault}", column + 1, quote(&self.names[column])));
        }
        Ok(())
    }
}

pub(super) fn read(
    mut source: Source<'_>,
    options: &Options,
    needed: &[&str],
    with_others: bool,
) -> Result<Table> {
    let mut notes = Vec::new();
    let delimiter = delimiter_of(&mut source, options, &mut notes)?;
    let sample = Sample::of(&source, delimiter);
    let no_rows = || Error::Invalid("the table has no rows".into());
    sample.rows.first().ok_or_else(no_rows)?;
    // A name finds the header even where others are numbers.
    let word = needed.iter().find(|name| sample.dialect.number(name).is_err());
    let is_header = |row: &Row<'_>| {
        row.fields.len() + 1 >= sample.width
            && row.fields.iter().any(|field| Some(&&**field) == word)
    };
    let named = sample.rows.iter().position(is_header).filter(|_| options.header != Some(false));
    let opening =
        named.map_or_else(|| sample.opening(options.header), |row| sample.with_header(row));
    let header = opening.header.map(|row| sample.lined_up(&sample.rows[row]));
    let (header, data) = (header.as_ref(), &sample.rows[opening.first_data..]);
    let at_top = at_line(header.unwrap_or(data.first().ok_or_else(no_rows)?).line);
    notes.extend_from_slice(&opening.notes);
    if header.is_none() && options.header.is_none() {
        notes.extend(check_first_row(&sample, data)?);
    }

    let names = names_of(&sample, header, data);
    let mut is_read = find(&names, needed, header.is_some()).map_err(&at_top)?;
    if with_others && options.columns.is_empty() {
        for (column, name) in names.iter().enumerate() {
            match (is_read[column], &name[..]) {
                (true, _) => {}
                (_, "") => {
                    notes.push(format!("column {} has no name, and is left out", column + 1))
                }
                _ if is_text(&sample, data, column) => {
                    notes.push(format!("the column {} is text, and is left out", quote(name)));
                }
                _ => is_read[column] = true,
            }
        }
    } else if with_others {
        let lined_up =
            Row { line: 0, cells: names.len(), fields: names.iter().map(Cow::from).collect() };
        let chosen = options.chosen_columns(Some(&lined_up), names.len()).map_err(&at_top)?;
        chosen.into_iter().for_each(|column| is_read[column] = true);
    }
    let choice = Choice { columns: (0..names.len()).filter(|&j| is_read[j]).collect(), names };
    choice.check_distinct().map_err(&at_top)?;
    choice.columns.first().ok_or_else(|| at_top("no column holds numbers".into()))?;

    let (body, has_header) =
        (Body::of(&sample, &opening, &choice.columns, options), header.is_some());
    let parse = |piece: &str, record: &mut Record| {
        let mut values = Vec::new();
        body.for_each_row(piece, record, |fields, record| match filled(fields) {
            [] => {
                record.add(EMPTY_ROW, "");
                Ok(())
            }
            _ => choice.read_row(&body, fields, &mut values),
        })?;
        Ok(values)
    };
    let mut values = Vec::new();
    notes.extend(body.read(source, parse, |piece| append(&mut values, &piece))?);
    let names: Vec<String> = choice.columns.iter().map(|&j| choice.names[j].clone()).collect();
    let shape = vec![values.len() / names.len(), names.len()];
    let array = Array { shape, values: Values::Double(values), notes: Vec::new() };
    Ok(Table { names, has_header, ..Table::numbered(StoredArray::Dense(array), 1, notes) })
}
