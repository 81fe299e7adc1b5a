//! Matrix Market files: pattern, integer, real or complex entries; general, symmetric or skew-symmetric.

use crate::Error;
use crate::error::{Result, at_line};
use crate::limits::{append, grow};
use crate::text::{self, LineResult, PlainEdges, Source, index, no_more, quote};

const BANNER: &str = "%%matrixmarket";

/// Positions from 0, which a dense file does not list, and values, which a pattern does not have.
pub(crate) type Entries = (Vec<(u32, u32)>, Option<Vec<f64>>);

#[derive(Clone, Copy, Default)]
pub(crate) struct Header {
    pub rows: usize,
    pub columns: usize,
    /// The lines that follow. A symmetric matrix lists each pair once.
    pub entries: usize,
    pub symmetric: bool,
    /// Whether each entry stands for its mirror image too, with the other sign. The diagonal is 0.
    pub skew: bool,
    /// Whether the file lists every value, column by column, rather than those of some positions.
    pub dense: bool,
    /// Only for a source that allows it. Its entries are not for [`read_entries`](Self::read_entries).
    pub complex: bool,
    /// Whether a symmetric entry's mirror image is its conjugate.
    pub hermitian: bool,
    has_values: bool,
}

/// Passing over a misplaced or damaged banner would make the size line an entry, so those count.
pub(crate) fn has_banner(text: &str) -> bool {
    let mut first_lines = text::lines(text.trim_ascii_start()).take(8);
    first_lines.any(|(_, line)| is_banner(line) || line.contains("%%MatrixMarket"))
}

/// Some writers give the banner only one `%`.
fn is_banner(line: &str) -> bool {
    let name = BANNER.trim_start_matches('%');
    let line = line.trim_ascii_start();
    line.starts_with('%')
        && line
            .trim_start_matches('%')
            .get(..name.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(name))
}

impl Header {
    pub fn read(source: &mut Source<'_>) -> Result<Self> {
        let banner = source.take_line(|line| is_banner(line) || text::is_content(line))?;
        let (number, banner) = banner.unwrap_or((1, String::new()));
        let header = Self::from_banner(&banner, source.allows_complex).map_err(at_line(number))?;
        let size = source.take_line(text::is_content)?;
        let (number, size) =
            size.ok_or_else(|| Error::Invalid("the file ends before its size line".into()))?;
        header.with_size(&size).map_err(at_line(number))
    }

    fn from_banner(banner: &str, allows_complex: bool) -> LineResult<Self> {
        let banner = banner.to_ascii_lowercase();
        let words: Vec<&str> = banner.split_ascii_whitespace().take(6).collect();
        let ([_, "matrix", layout, field, symmetry], true) = (&words[..], is_banner(&banner))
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
        let complex = allows_complex && *field == "complex";
        let has_values = complex
            || choose(field, &["pattern", "integer", "unsigned-integer", "real", "double"])? > 0
            || dense;
        choose(symmetry, &["general", "symmetric", "hermitian", "skew-symmetric"])?;
        // Among real numbers, Hermitian is symmetric.
        let symmetric = matches!(*symmetry, "symmetric" | "hermitian");
        let skew = *symmetry == "skew-symmetric";
        if skew && !has_values {
            return Err("a pattern cannot be skew-symmetric".into());
        }
        let hermitian = *symmetry == "hermitian";
        Ok(Self { dense, symmetric, skew, complex, hermitian, has_values, ..Self::default() })
    }

    fn with_size(self, line: &str) -> LineResult<Self> {
        let size = |field: &str| Some(field.parse::<u32>().ok()? as usize);
        let numbers: Option<Vec<usize>> = line.split_ascii_whitespace().map(size).collect();
        let (rows, columns, entries) = match (numbers.as_deref(), self.dense) {
            (Some(&[rows, columns, entries]), false) => (rows, columns, entries),
            (Some(&[rows, columns]), true) if self.symmetric => {
                (rows, columns, rows * (rows + 1) / 2)
            }
            (Some(&[rows, columns]), true) if self.skew => {
                (rows, columns, rows * rows.saturating_sub(1) / 2)
            }
            (Some(&[rows, columns]), true) => (rows, columns, rows * columns),
            (_, dense) => {
                let wanted = if dense { "rows and columns" } else { "rows, columns and entries" };
                return Err(format!(
                    "expected the {wanted}, each within the limit of {}, but found {}",
                    u32::MAX,
                    quote(line)
                ));
            }
        };
        if (self.symmetric || self.skew) && rows != columns {
            return Err(format!("a symmetric matrix cannot be {rows}×{columns}"));
        }
        Ok(Self { rows, columns, entries, ..self })
    }

    /// The positions whose values a dense file lists, in its order.
    pub fn listed_positions(self) -> impl Iterator<Item = (usize, usize)> {
        let Self { rows, columns, symmetric, skew, .. } = self;
        (0..columns).flat_map(move |column| {
            let first = if symmetric || skew { column + usize::from(skew) } else { 0 };
            (first..rows).map(move |row| (row, column))
        })
    }

    fn parse_plain(self, piece: &str) -> Option<PlainEdges> {
        let mut plain =
            (!self.dense).then(|| PlainEdges::read(piece, *b" \t", self.has_values))??;
        plain.ends.iter_mut().for_each(|(row, column)| {
            (*row, *column) = (row.wrapping_sub(1), column.wrapping_sub(1))
        });
        let is_inside = |&(row, column): &(u32, u32)| {
            (row as usize) < self.rows && (column as usize) < self.columns
        };
        plain.ends.iter().all(is_inside).then_some(plain)
    }

    /// `check` may refuse a value that is not finite. Skew-symmetric positions come with their mirror
    /// images.
    pub fn read_entries(
        self,
        source: Source<'_>,
        check: fn(f64) -> LineResult<f64>,
    ) -> Result<Entries> {
        let parse = |piece: &str| {
            if let Some(plain) = self.parse_plain(piece) {
                return Ok((plain.ends, plain.weights));
            }
            let (mut positions, mut values) = (Vec::new(), Vec::new());
            text::for_each_line(piece, |mut fields| {
                if !self.dense {
                    positions.push((
                        index("row", fields.next(), self.rows)?,
                        index("column", fields.next(), self.columns)?,
                    ));
                }
                if self.has_values {
                    values.push(check(text::number(fields.next().unwrap_or_default())?)?);
                }
                no_more(fields)
            })?;
            Ok((positions, values))
        };
        let (mut positions, mut values, mut found) = (Vec::new(), Vec::new(), 0);
        source.parse(parse, |piece| {
            found += piece.0.len().max(piece.1.len());
            text::check_count(found.max(self.entries), self.entries, "entries")?;
            append(&mut positions, &piece.0).and_then(|()| append(&mut values, &piece.1))
        })?;
        text::check_count(found, self.entries, "entries")?;
        let to_mirror = if self.skew { positions.len() } else { 0 };
        grow(&mut positions, to_mirror).and_then(|()| grow(&mut values, to_mirror))?;
        for entry in 0..to_mirror {
            let (row, column) = positions[entry];
            if row != column {
                positions.push((column, row));
                values.push(-values[entry]);
            }
        }
        Ok((positions, self.has_values.then_some(values)))
    }
}
