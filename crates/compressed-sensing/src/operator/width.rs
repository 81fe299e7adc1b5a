//! How many values make one entry of a signal.

/// A complex entry is its real part and then its imaginary part. Solvers treat the two alike, but
/// for selecting and shrinking, which go by the entry's modulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Real = 1,
    Complex = 2,
}

impl Width {
    /// The values in so many entries.
    pub(crate) fn values(self, entries: usize) -> usize {
        entries * self as usize
    }

    /// The entries in so many values.
    pub(crate) fn entries(self, values: usize) -> usize {
        values / self as usize
    }

    /// Where the values of these entries are.
    pub(crate) fn positions(self, entries: &[usize]) -> impl Iterator<Item = usize> {
        entries.iter().flat_map(move |&entry| self.values(entry)..self.values(entry + 1))
    }
}
