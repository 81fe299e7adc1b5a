//! A few sparse columns, laid out for coordinate descent.

/// A column is padded to whole runs, so that its sum has independent parts and no loose end.
const RUN: usize = 4;

pub(in crate::regression) struct Packed {
    /// Where each column starts, and where the last ends.
    starts: Vec<usize>,
    rows: Vec<u32>,
    values: Vec<f64>,
    /// Padding refers to the rows from this one on.
    first_spare: u32,
}

impl Packed {
    /// The values that a vector needs after its last row.
    pub const SPARE_ROWS: usize = RUN - 1;

    pub(super) fn new(rows: usize, columns: usize, entries: usize) -> Self {
        let room = entries + columns * Self::SPARE_ROWS;
        let (first_spare, rows) = (rows as u32, Vec::with_capacity(room));
        Self { starts: vec![0], rows, values: Vec::with_capacity(room), first_spare }
    }

    pub(super) fn push(&mut self, column: impl ExactSizeIterator<Item = (usize, f64)>) {
        let mut end = self.rows.len();
        self.rows.resize(end + column.len(), 0);
        self.values.resize(end + column.len(), 0.0);
        let (rows, values) = (&mut self.rows[..], &mut self.values[..]);
        // Zeros are overwritten, since a branch could not foresee which rows a fold leaves out.
        for (row, value) in column {
            (rows[end], values[end]) = (row as u32, value);
            end += usize::from(value != 0.0);
        }
        self.rows.truncate(end);
        self.values.truncate(end);
        let end = self.rows.len().next_multiple_of(RUN);
        self.rows.extend((self.first_spare..).take(end - self.rows.len()));
        self.values.resize(end, 0.0);
        self.starts.push(end);
    }

    #[inline]
    fn runs(&self, place: usize) -> impl Iterator<Item = (&[u32; RUN], &[f64; RUN])> {
        let range = self.starts[place]..self.starts[place + 1];
        self.rows[range.clone()].as_chunks().0.iter().zip(self.values[range].as_chunks().0)
    }

    #[inline]
    pub fn dot(&self, place: usize, vector: &[f64]) -> f64 {
        let mut sum = 0.0;
        for (rows, values) in self.runs(place) {
            let term = |i: usize| values[i] * vector[rows[i] as usize];
            sum += (term(0) + term(1)) + (term(2) + term(3));
        }
        sum
    }

    #[inline]
    pub fn subtract(&self, place: usize, multiple: f64, vector: &mut [f64]) {
        for (rows, values) in self.runs(place) {
            for i in 0..RUN {
                vector[rows[i] as usize] -= multiple * values[i];
            }
        }
    }
}
