//! The shape of a signal, a picture or a volume.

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
}

/// The lengths of a signal, a picture or a volume in row-major order. Axes of one point come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Volume {
    pub lengths: [usize; 3],
}

impl Volume {
    pub fn new(given: &[usize]) -> Result<Self> {
        ensure(
            matches!(given.len(), 1..=3) && !given.contains(&0),
            format_args!("the shape is {given:?}, but must be one, two or three lengths above 0"),
        )?;
        length(given.iter().copied().fold(1, usize::saturating_mul))?;
        let (mut lengths, longer) = ([1; 3], given.iter().filter(|&&len| len > 1));
        lengths.iter_mut().rev().zip(longer.rev()).for_each(|(place, &len)| *place = len);
        Ok(Self { lengths })
    }

    pub fn len(self) -> usize {
        self.lengths.iter().product()
    }

    /// The position whose indices are the negatives of this one's, going round each axis.
    pub fn mirror(self, position: usize) -> usize {
        let [_, rows, columns] = self.lengths;
        let indices = [position / columns / rows, position / columns % rows, position % columns];
        let axes = indices.into_iter().zip(self.lengths);
        axes.fold(0, |outer, (index, len)| outer * len + if index == 0 { 0 } else { len - index })
    }
}
