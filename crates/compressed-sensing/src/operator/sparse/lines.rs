//! The rows of a sparse matrix, or its columns, in compressed form.

use std::ops::Range;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use crate::Error;
use crate::error::Result;
use crate::vector::LEAST_TASK;

#[derive(Clone, Debug)]
pub(crate) struct Lines<T> {
    /// Where each line starts, and where the last ends.
    pub starts: Vec<u32>,
    pub indices: Vec<u32>,
    pub values: Vec<T>,
}

impl<T: Real> Lines<T> {
    /// Sorts (line, index, value) entries into `count` lines, keeping their order within each.
    pub fn group(
        count: usize,
        entries: impl Iterator<Item = (usize, usize, T)> + Clone,
    ) -> Result<Self> {
        let mut starts = Vec::new();
        starts.try_reserve_exact(count + 2).map_err(|_| {
            Error::TooLarge(format!("{count} rows or columns do not fit in memory"))
        })?;
        // Line i is counted at i + 2 and filled through i + 1, which leaves its start at i.
        starts.resize(count + 2, 0u32);
        entries.clone().for_each(|(line, ..)| starts[line + 2] += 1);
        for line in 1..starts.len() {
            starts[line] += starts[line - 1];
        }
        let len = starts[count + 1] as usize;
        let (mut indices, mut values) = (vec![0; len], vec![T::zero(); len]);
        entries.for_each(|(line, index, value)| {
            let place = starts[line + 1] as usize;
            (indices[place], values[place]) = (index as u32, value);
            starts[line + 1] += 1;
        });
        starts.pop();
        Ok(Self { starts, indices, values })
    }

    /// The `count` lines that cross these. Their indices ascend.
    pub fn transposed(&self, count: usize) -> Result<Self> {
        Self::group(count, self.entries().map(|(line, index, value)| (index, line, value)))
    }

    /// The same lines with ascending indices, and with the values at one index added up.
    pub fn canonical(mut self) -> Self {
        let ascends = |line| self.indices[self.range(line)].is_sorted_by(|a, b| a < b);
        let Some(first_unsorted) = (0..self.count()).find(|&line| !ascends(line)) else {
            return self;
        };
        // Lines only shrink, so each is written back at or before the place that it is read from.
        let mut start = self.starts[first_unsorted] as usize;
        let (mut written, mut entries) = (start, Vec::new());
        for line in first_unsorted..self.count() {
            let end = self.starts[line + 1] as usize;
            entries.clear();
            entries.extend((start..end).map(|entry| (self.indices[entry], self.values[entry])));
            entries.sort_by_key(|&(index, _)| index);
            for repeats in entries.chunk_by(|a, b| a.0 == b.0) {
                self.indices[written] = repeats[0].0;
                self.values[written] = repeats.iter().map(|&(_, value)| value).sum();
                written += 1;
            }
            self.starts[line + 1] = written as u32;
            start = end;
        }
        self.indices.truncate(written);
        self.values.truncate(written);
        self
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn range(&self, line: usize) -> Range<usize> {
        self.starts[line] as usize..self.starts[line + 1] as usize
    }

    /// The (index, value) entries of one line.
    #[inline]
    pub fn line(&self, line: usize) -> impl ExactSizeIterator<Item = (usize, T)> + Clone {
        let (indices, values) = (&self.indices[self.range(line)], &self.values[self.range(line)]);
        indices.iter().zip(values).map(|(&index, &value)| (index as usize, value))
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, T)> + Clone {
        (0..self.count())
            .flat_map(|line| self.line(line).map(move |(index, value)| (line, index, value)))
    }

    pub fn dot(&self, line: usize, vector: &[T]) -> T {
        T::of(self.line(line).map(|(index, value)| value.widen() * vector[index].widen()).sum())
    }

    pub fn add_to(&self, vector: &mut [T], factor: T, line: usize) {
        self.line(line).for_each(|(index, value)| vector[index] += factor * value);
    }

    pub fn multiply(&self, input: &[T], output: &mut [T]) {
        let lines_in_a_task = LEAST_TASK / (1 + self.values.len() / self.count());
        let outputs = output.par_iter_mut().enumerate().with_min_len(lines_in_a_task);
        outputs.for_each(|(line, output)| *output = self.dot(line, input));
    }
}
