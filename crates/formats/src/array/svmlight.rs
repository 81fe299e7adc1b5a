//! The format of SVMlight and LIBSVM: on each line a target, and then `index:value` for each entry.

use super::{SparseArray, StoredArray, Table};
use crate::error::{Result, at_line};
use crate::limits::append;
use crate::table::{Options, SAMPLE_ROWS};
use crate::text::{self, LineResult, Source, quote};

/// A line's fields, without its comment and its query's id.
fn fields(line: &str) -> impl Iterator<Item = &str> {
    let data = line.split('#').next().unwrap_or_default();
    data.split_ascii_whitespace().filter(|field| !field.starts_with("qid:"))
}

/// A row may have no entries, so the first with any decides.
pub(super) fn is_svmlight(head: &str) -> bool {
    let is_target = |field: &str| field.split(',').all(|label| text::number(label).is_ok());
    let is_entry = |field: &str| {
        field
            .split_once(':')
            .is_some_and(|(index, value)| index.parse::<i64>().is_ok() && !value.contains(':'))
    };
    let openings = text::content_lines(head)
        .map(|(_, line)| fields(line))
        .map(|mut all| (all.next(), all.next()));
    let mut rows = openings
        .take_while(|(first, _)| first.is_some_and(is_target))
        .take(SAMPLE_ROWS * SAMPLE_ROWS);
    rows.find_map(|(_, second)| second).is_some_and(is_entry)
}

fn finite(what: &str, field: &str) -> LineResult<f64> {
    match text::number(field) {
        Ok(value) if value.is_finite() => Ok(value),
        Ok(_) => Err(format!("{what}: {} is not finite", quote(field))),
        Err(fault) => Err(format!("{what}: {fault}")),
    }
}

/// Some rows. Their entries have the indices that the file gives.
#[derive(Default)]
struct Rows {
    targets: Vec<f64>,
    entries: Vec<(usize, usize, f64)>,
}

impl Rows {
    fn read_line(&mut self, line: &str) -> LineResult {
        let (mut fields, row, start) = (fields(line), self.targets.len(), self.entries.len());
        let target = fields.next().unwrap_or_default();
        if target.contains(',') {
            return Err(format!(
                "{} is several labels, but a row must have one target",
                quote(target)
            ));
        }
        self.targets.push(finite("the target", target)?);
        for field in fields {
            let pair = field
                .split_once(':')
                .and_then(|(index, value)| Some((index.parse::<u32>().ok()?, value)));
            let (index, value) =
                pair.ok_or_else(|| format!("{} is not index:value", quote(field)))?;
            let value = finite("", value).map_err(|fault| format!("feature {index}{fault}"))?;
            self.entries.push((row, index as usize, value));
        }
        let entries = &mut self.entries[start..];
        entries.sort_by_key(|entry| entry.1);
        let twice = entries.windows(2).find(|pair| pair[0].1 == pair[1].1);
        twice.map_or(Ok(()), |pair| Err(format!("feature {} is given twice", pair[0].1)))
    }
}

pub(super) fn read(source: Source<'_>, options: &Options) -> Result<Table> {
    let parse = |piece: &str| {
        let mut rows = Rows::default();
        text::content_lines(piece)
            .try_for_each(|(number, line)| rows.read_line(line).map_err(at_line(number)))?;
        Ok(rows)
    };
    let Rows { mut targets, mut entries } = Rows::default();
    source.parse(parse, |mut rows| {
        rows.entries.iter_mut().for_each(|entry| entry.0 += targets.len());
        append(&mut entries, &rows.entries).and_then(|()| append(&mut targets, &rows.targets))
    })?;
    let first = usize::from(entries.iter().all(|entry| entry.1 > 0));
    entries.iter_mut().for_each(|entry| entry.1 -= first);
    let columns = entries.iter().map(|entry| entry.1 + 1).max().unwrap_or(0);
    let values = StoredArray::Sparse(SparseArray { rows: targets.len(), columns, entries });
    let note = "every column is read, since --columns is for delimited text";
    let notes = Vec::from_iter((!options.columns.is_empty()).then(|| note.to_owned()));
    Ok(Table { targets: Some(targets), ..Table::numbered(values, first, notes) })
}
