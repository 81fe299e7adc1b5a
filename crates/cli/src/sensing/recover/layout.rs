//! Where the signals of `recover` lie, in its measurements and in its result.

use std::path::Path;

use anyhow::{Result, bail};

pub struct Layout {
    /// The shape of one solution.
    pub signal: Vec<usize>,
    /// The length of the last axis, if that counts signals or colours.
    pub width: Option<usize>,
}

impl Layout {
    /// For an operator of this shape, on vectors or else on pictures, and measurements of that.
    pub fn new(
        (rows, columns): (usize, usize),
        picture: Option<[usize; 2]>,
        measured: &[usize],
        path: &Path,
    ) -> Result<Self> {
        if let Some(picture) = picture {
            return Ok(Self { signal: picture.to_vec(), width: measured.get(2).copied() });
        }
        let width = match *measured {
            [len, signals] if len == rows && signals > 0 => Some(signals),
            [len] | [1, len] if len == rows => None,
            _ => bail!(
                "the measurements {} have the shape {measured:?}, but the matrix has {rows} rows",
                path.display()
            ),
        };
        Ok(Self { signal: vec![columns], width })
    }

    pub fn signals(&self) -> usize {
        self.width.unwrap_or(1)
    }

    pub fn shape(&self) -> Vec<usize> {
        self.signal.iter().copied().chain(self.width).collect()
    }
}
