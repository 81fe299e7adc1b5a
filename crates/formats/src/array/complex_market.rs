//! Complex Matrix Market files. No solver takes a sparse complex matrix, so all are read whole.

use num_complex::Complex;

use super::Array;
use super::sparse::complex_zeros;
use crate::error::Result;
use crate::matrix_market::Header;
use crate::text::{self, Source, index, no_more};

pub(super) fn read(header: Header, source: Source<'_>) -> Result<Array> {
    let Header { rows, columns, dense, .. } = header;
    let parse = |piece: &str| {
        let mut entries = Vec::new();
        text::for_each_line(piece, |mut fields| {
            let mut position = None;
            if !dense {
                let row = index("row", fields.next(), rows)? as usize;
                position = Some((row, index("column", fields.next(), columns)? as usize));
            }
            let mut part = || text::number(fields.next().unwrap_or_default());
            entries.push((position, Complex::new(part()?, part()?)));
            no_more(fields)
        })?;
        Ok(entries)
    };
    let (mut values, mut found) = (complex_zeros(rows, columns)?, 0);
    let mut in_order = header.listed_positions();
    source.parse(parse, |entries| {
        found += entries.len();
        text::check_count(found.max(header.entries), header.entries, "entries")?;
        for (position, value) in entries {
            let Some((row, column)) = position.or_else(|| in_order.next()) else { break };
            values[row * columns + column] += value;
            if row != column && (header.symmetric || header.skew) {
                let mirrored = if header.hermitian { value.conj() } else { value };
                values[column * columns + row] += if header.skew { -mirrored } else { mirrored };
            }
        }
        Ok(())
    })?;
    text::check_count(found, header.entries, "entries")?;
    Ok(Array::of_complex_matrix([rows, columns], values, !dense))
}
