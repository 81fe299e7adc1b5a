//! The shape of a signal or a picture.

use crate::error::{Result, ensure, length};

/// The rows and the columns of a picture stored row by row. A signal is one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub rows: usize,
    pub columns: usize,
}

impl Shape {
    pub fn new(lengths: &[usize]) -> Result<Self> {
        ensure(
            matches!(lengths.len(), 1 | 2) && !lengths.contains(&0),
            format_args!("the shape is {lengths:?}, but must be one or two lengths above 0"),
        )?;
        let (rows, columns) = match *lengths {
            [rows, columns] if columns > 1 => (rows, columns),
            _ => (1, lengths[0]),
        };
        length(rows.saturating_mul(columns))?;
        Ok(Self { rows, columns })
    }

    pub fn len(self) -> usize {
        self.rows * self.columns
    }

    /// The row and the column of a position.
    pub fn split(self, position: usize) -> [usize; 2] {
        [position / self.columns, position % self.columns]
    }
}
