//! Matrix Market files: pattern, integer or real entries, general or symmetric.

use crate::Error;
use crate::error::{Result, at_line};
use crate::source::Source;
use crate::text::{self, index, no_more, quote};

const BANNER: &str = "%%matrixmarket";

/// Each position counts from 0. A symmetric matrix lists each pair once.
#[derive(Default)]
pub(crate) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub symmetric: bool,
    /// Whether the file lists every value, rather than those of some positions.
    pub dense: bool,
    pub positions: Vec<(u32, u32)>,
    pub values: Option<Vec<f64>>,
}

pub(crate) fn has_banner(text: &str) -> bool {
    text.trim_start().get(..BANNER.len()).is_some_and(|start| start.eq_ignore_ascii_case(BANNER))
}

pub(crate) fn read(mut source: Source<'_>) -> Result<Matrix> {
    let (number, banner) =
        source.take_line(|line| !line.trim().is_empty())?.unwrap_or((1, String::new()));
    let mut matrix = from_banner(&banner).map_err(at_line(number))?;
    let size = source.take_line(text::is_content)?;
    let (number, size) =
        size.ok_or_else(|| Error::Invalid("the file ends before its size line".into()))?;
    let promised = matrix.read_size(&size).map_err(at_line(number))?;

    let Matrix { rows, columns, dense, symmetric, .. } = matrix;
    let has_values = matrix.values.is_some();
    let parse = |piece: &str, _| {
        let (mut positions, mut values) = (Vec::new(), Vec::new());
        text::for_each_line(piece, |mut fields| {
            if !dense {
                positions.push((
                    index("row", fields.next(), rows)?,
                    index("column", fields.next(), columns)?,
                ));
            }
            if has_values {
                values.push(text::weight(fields.next())?);
            }
            no_more(fields)
        })?;
        Ok((positions, values))
    };
    source.parse(parse, |(positions, values)| {
        matrix.positions.extend(positions);
        matrix.values.iter_mut().for_each(|all| all.extend(&values));
        Ok(())
    })?;
    text::check_count(
        matrix.values.as_ref().map_or(matrix.positions.len(), Vec::len),
        promised,
        "entries",
    )?;
    if dense && rows > 0 {
        let by_column = (0..columns as u32).flat_map(|column| {
            (if symmetric { column } else { 0 }..rows as u32).map(move |row| (row, column))
        });
        matrix.positions = by_column.collect();
    }
    Ok(matrix)
}

fn from_banner(banner: &str) -> std::result::Result<Matrix, String> {
    let banner = banner.to_ascii_lowercase();
    let [BANNER, "matrix", layout, field, symmetry] =
        banner.split_ascii_whitespace().collect::<Vec<_>>()[..]
    else {
        return Err("expected `%%MatrixMarket matrix LAYOUT FIELD SYMMETRY`".into());
    };
    let choose = |word: &str, known: &[&str]| {
        let position = known.iter().position(|known| *known == word);
        position.ok_or_else(|| {
            format!("{} matrices cannot be read, only {}", quote(word), known.join(", "))
        })
    };
    let dense = choose(layout, &["coordinate", "array"])? == 1;
    let has_values = choose(field, &["pattern", "integer", "real", "double"])? > 0 || dense;
    let symmetric = choose(symmetry, &["general", "symmetric"])? == 1;
    Ok(Matrix { dense, symmetric, values: has_values.then(Vec::new), ..Matrix::default() })
}

impl Matrix {
    /// Gives the number of entries that follow.
    fn read_size(&mut self, line: &str) -> std::result::Result<usize, String> {
        let numbers: Option<Vec<u32>> =
            line.split_ascii_whitespace().map(|field| field.parse().ok()).collect();
        let (rows, columns, entries) = match (numbers.as_deref(), self.dense) {
            (Some(&[rows, columns, entries]), false) => {
                (rows as usize, columns as usize, Some(entries as usize))
            }
            (Some(&[rows, columns]), true) => (rows as usize, columns as usize, None),
            (_, dense) => {
                let wanted = if dense { "rows and columns" } else { "rows, columns and entries" };
                return Err(format!(
                    "expected the {wanted}, each below 2³², but found {}",
                    quote(line)
                ));
            }
        };
        if self.symmetric && rows != columns {
            return Err(format!("a symmetric matrix cannot be {rows}×{columns}"));
        }
        (self.rows, self.columns) = (rows, columns);
        Ok(entries.unwrap_or(if self.symmetric { rows * (rows + 1) / 2 } else { rows * columns }))
    }
}
