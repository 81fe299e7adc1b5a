//! Matrix Market files: pattern, integer or real entries, general or symmetric.

use crate::Error;
use crate::error::{Result, at_line};
use crate::table::RowResult;
use crate::text::{self, quote};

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

pub(crate) fn read(text: &str) -> Result<Matrix> {
    let (number, banner) =
        text::lines(text).find(|(_, line)| !line.trim().is_empty()).unwrap_or((1, ""));
    let mut matrix = from_banner(banner).map_err(at_line(number))?;
    let mut lines = text::content_lines(text);
    let (number, size) =
        lines.next().ok_or_else(|| Error::Invalid("the file ends before its size line".into()))?;
    let promised = matrix.read_size(size).map_err(at_line(number))?;

    for (number, line) in lines {
        if matrix.positions.len() == promised {
            return Err(at_line(number)(format!("the size line promises only {promised} entries")));
        }
        matrix.read_entry(line).map_err(at_line(number))?;
    }
    match matrix.positions.len() {
        found if found < promised => {
            Err(Error::Invalid(format!("the file ends after {found} of its {promised} entries")))
        }
        _ => Ok(matrix),
    }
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

    fn read_entry(&mut self, line: &str) -> RowResult {
        let mut fields = line.split_ascii_whitespace();
        let position = match self.positions.last() {
            _ if !self.dense => (
                index("row", fields.next(), self.rows)?,
                index("column", fields.next(), self.columns)?,
            ),
            None => (0, 0),
            Some(&(row, column)) if row as usize + 1 < self.rows => (row + 1, column),
            Some(&(_, column)) => (if self.symmetric { column + 1 } else { 0 }, column + 1),
        };
        self.positions.push(position);
        if let Some(values) = &mut self.values {
            values.push(
                text::number(fields.next().unwrap_or_default()).and_then(text::finite_weight)?,
            );
        }
        fields.next().map_or(Ok(()), |extra| {
            Err(format!("{} is one field more than the banner allows", quote(extra)))
        })
    }
}

fn index(axis: &str, field: Option<&str>, count: usize) -> std::result::Result<u32, String> {
    let field = field.ok_or_else(|| format!("the {axis} is missing"))?;
    match field.parse::<u32>() {
        Ok(index) if (1..=count).contains(&(index as usize)) => Ok(index - 1),
        _ => Err(format!("{axis} {} is outside the range 1 to {count}", quote(field))),
    }
}
