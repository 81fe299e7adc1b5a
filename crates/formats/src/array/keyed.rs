//! Lists with a value for each of some names, such as a table's columns.

use std::collections::HashMap;
use std::io::Read;

use super::ArrayReader;
use super::table::is_binary;
use crate::Error;
use crate::error::{Result, at_line};
use crate::limits::check_memory;
use crate::stream::Stream;
use crate::table::{Delimiter, Dialect};
use crate::text::{is_missing, quote};

/// A cell as it is held, with its place in a row.
const BYTES_A_CELL: usize = 96;

/// Some text, and the line that it is on.
type Cell = (usize, String);

/// The rows that have anything in them.
fn read_rows(
    reader: &ArrayReader,
    stream: Stream<'_>,
    most: usize,
) -> Result<(Dialect, Vec<Vec<Cell>>)> {
    if is_binary(&stream) {
        let array = reader.read(stream.reader)?;
        let row = array.values().take(most).map(|value| (1, value.to_string())).collect();
        return Ok((Dialect::plain(Delimiter::Blanks), vec![row]));
    }
    let mut source = reader.table.open(stream)?;
    let declared = reader.table.declared_delimiter(&mut source)?;
    let dialect = Dialect::new(
        declared.unwrap_or_else(|| Delimiter::detect(source.head(), false)),
        source.head(),
    );
    let (mut rows, mut cells) = (Vec::new(), 0);
    let parse = |piece: &str| dialect.numbered_rows(piece);
    source.parse_placed(parse, |piece, lines_before| {
        for (line, fields) in piece {
            cells += fields.len();
            rows.push(fields.into_iter().map(|field| (lines_before + line, field)).collect());
        }
        (cells <= most)
            .then_some(())
            .ok_or_else(|| Error::Invalid("there are far too many values".into()))
    })?;
    Ok((dialect, rows))
}

/// Before values in order, a header is a word above numbers, or one that says what they are.
fn in_order(mut values: Vec<Cell>, count: usize, dialect: Dialect) -> Result<Vec<Cell>> {
    let is_number = |cell: &Cell| dialect.number(&cell.1).is_ok();
    if values.len() == count + 1 && !is_number(&values[0]) {
        let word = values[0].1.to_lowercase();
        let is_header = ["group", "groups", "label", "labels"].contains(&&word[..])
            || values[1..].iter().all(is_number);
        if !is_header {
            let (first, found) = (quote(&values[0].1), count + 1);
            return Err(Error::Invalid(format!(
                "there are {found} values, but {count} are needed; if {first} is a header, remove it"
            )));
        }
        values.remove(0);
    }
    let found = values.len();
    (found == count)
        .then_some(values)
        .ok_or_else(|| Error::Invalid(format!("there are {found} values, but {count} are needed")))
}

fn by_name(
    pairs: Vec<[Cell; 2]>,
    places: &HashMap<&str, usize>,
    names: &[&str],
) -> Result<Vec<Cell>> {
    let mut values = vec![None; names.len()];
    for (index, [(line, name), value]) in pairs.into_iter().enumerate() {
        match places.get(&name[..]) {
            Some(&place) if values[place].is_none() => values[place] = Some(value),
            Some(_) => return Err(at_line(line)(format!("{} is given twice", quote(&name)))),
            // A header, or the corner above an index. A name that it hides is found missing below.
            None if index == 0 => {}
            None => return Err(at_line(line)(format!("nothing is named {}", quote(&name)))),
        }
    }
    let missing = |name| Error::Invalid(format!("there is no value for {}", quote(name)));
    values.into_iter().zip(names).map(|(value, name)| value.ok_or_else(|| missing(name))).collect()
}

fn arrange(mut rows: Vec<Vec<Cell>>, names: &[&str], dialect: Dialect) -> Result<Vec<Cell>> {
    let places: HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
    let is_name = |cell: &Cell| places.contains_key(&cell.1[..]);
    if rows.iter().all(|row| row.len() == 1) || (rows.len() == 1 && names.len() > 1) {
        return in_order(rows.concat(), names.len(), dialect);
    }
    // A data frame's index has an empty corner, and counts from 0.
    let is_counted =
        rows[1..].iter().zip(0..).all(|(row, i): (_, usize)| row[0].1 == i.to_string());
    if rows[0][0].1.is_empty() && is_counted && rows.iter().all(|row| row.len() > 1) {
        rows.iter_mut().for_each(|row| _ = row.remove(0));
        if rows.iter().all(|row| row.len() == 1) {
            return in_order(rows[1..].concat(), names.len(), dialect);
        }
    }
    if let [header, values] = &rows[..]
        && header.len() == values.len()
        && (header.len() > 2 || (header.iter().all(is_name) && !is_name(&values[0])))
    {
        let pairs = header.iter().zip(values).map(|(name, value)| [name.clone(), value.clone()]);
        return by_name(pairs.collect(), &places, names);
    }
    let pair = |row: Vec<Cell>| {
        let fault =
            at_line(row[0].0)(format!("there are {} fields, not a name and its value", row.len()));
        <[Cell; 2]>::try_from(row).map_err(|_| fault)
    };
    by_name(rows.into_iter().map(pair).collect::<Result<_>>()?, &places, names)
}

impl ArrayReader {
    fn read_cells_for(&self, stream: Stream<'_>, names: &[&str]) -> Result<(Dialect, Vec<Cell>)> {
        let most = 4 * names.len() + 1024;
        check_memory(most * BYTES_A_CELL, format_args!("a list of {} values", names.len()))?;
        let (dialect, rows) = read_rows(self, stream, most)?;
        Ok((dialect, arrange(rows, names, dialect)?))
    }

    /// Reads a number for each of these names. The file has them in that order, in one row or one
    /// column; or else each beside its name, or under it.
    #[doc(hidden)]
    pub fn read_numbers_for(&self, reader: impl Read, names: &[&str]) -> Result<Vec<f64>> {
        let (dialect, cells) = self.read_cells_for(Stream::open(reader)?, names)?;
        cells.into_iter().map(|(line, text)| dialect.number(&text).map_err(at_line(line))).collect()
    }

    /// As [`read_numbers_for`](Self::read_numbers_for), with any text for each name.
    #[doc(hidden)]
    pub fn read_labels_for(&self, reader: impl Read, names: &[&str]) -> Result<Vec<String>> {
        let (_, cells) = self.read_cells_for(Stream::open(reader)?, names)?;
        let label = |((line, text), name): (Cell, &&str)| match is_missing(&text) {
            true => Err(at_line(line)(format!("the label of {} is missing", quote(name)))),
            false => Ok(text),
        };
        cells.into_iter().zip(names).map(label).collect()
    }
}
