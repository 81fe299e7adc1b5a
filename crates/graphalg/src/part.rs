//! A share of a job's searches, for one of several machines.

use std::ops::Range;

use crate::error::{Result, ensure};

/// One of several near-equal shares. It has the same searches on every device.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    index: u32,
    count: u32,
}

impl Part {
    pub(crate) const WHOLE: Self = Self { index: 0, count: 1 };

    /// The share at `index` among `count`.
    pub fn new(index: u32, count: u32) -> Result<Self> {
        ensure(index < count, format_args!("there is no part {index} among {count}"))?;
        Ok(Self { index, count })
    }

    /// Its stretch of `len` searches.
    pub(crate) fn of(self, len: usize) -> Range<usize> {
        let start = |index: u32| (len as u64 * u64::from(index) / u64::from(self.count)) as usize;
        start(self.index)..start(self.index + 1)
    }
}
