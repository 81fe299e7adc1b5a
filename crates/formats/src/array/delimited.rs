//! Arrays as delimited text: a row a line.

use super::layout::Layout;
use super::{Array, Values};
use crate::error::Result;
use crate::limits::append;
use crate::table::{Fields, Options, check_not_total, filled};
use crate::text::{LineResult, Source, is_missing};

impl Layout {
    fn read_row(&self, fields: &Fields<'_>, has_holes: bool, values: &mut Vec<f64>) -> LineResult {
        let (count, width) = (filled(fields).len(), self.width);
        if count > width
            || (fields.len() < width && self.columns.iter().any(|&column| column >= fields.len()))
        {
            return Err(format!(
                "there are {count} values, but the first row has {width}: check --delimiter and --header"
            ));
        }
        if self.columns[0] != 0 {
            check_not_total(fields)?;
        }
        for &column in &self.columns {
            values.push(match self.dialect.number(&fields[column]) {
                Ok(value) => value,
                Err(_) if has_holes && is_missing(&fields[column]) => f64::NAN,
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

pub(super) fn read(mut source: Source<'_>, options: &Options) -> Result<Array> {
    let layout = Layout::of(&mut source, options)?;
    let parse = |piece: &str| {
        let (mut values, mut empty_rows) = (Vec::new(), 0);
        layout.dialect.for_each_row(piece, |fields| {
            if filled(fields).is_empty() && !(options.has_holes && fields.len() >= layout.width) {
                empty_rows += 1;
                return Ok(());
            }
            layout
                .read_row(fields, options.has_holes, &mut values)
                .map_err(|fault| explained(fields, fault))
        })?;
        Ok((values, empty_rows))
    };
    let (mut values, mut empty_rows) = (Vec::new(), 0usize);
    source.parse(parse, |piece| {
        empty_rows += piece.1;
        append(&mut values, &piece.0)
    })?;

    let (mut columns, mut notes) = (layout.columns.len(), layout.notes);
    notes.extend(
        (empty_rows > 0).then(|| format!("{empty_rows} rows of empty cells are passed over")),
    );
    let rows = values.len() / columns;
    if layout.may_end_empty
        && columns > 1
        && values.chunks(columns).all(|row| row[columns - 1].is_nan())
    {
        let mut positions = (0..columns).cycle();
        columns -= 1;
        values.retain(|_| positions.next() != Some(columns));
        notes.push("the separator that ends each row is not read as a column".to_owned());
    }
    Ok(Array { shape: vec![rows, columns], values: Values::Double(values), notes })
}
