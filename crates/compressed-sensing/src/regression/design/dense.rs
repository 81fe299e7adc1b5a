//! A dense design, in either memory order.

use std::ops::Range;
use std::sync::OnceLock;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::sums::{FUSED, add_lines, add_multiples, products};
use super::{Design, Frame, centre, typical_rows};
use crate::error::Result;
use crate::memory::{bytes_of, check_memory};
use crate::operator::Dense;
use crate::vector::vectorize;

/// A task of a pass takes this many of the matrix's lines, and this stretch of each.
const TILE_LINES: usize = 256;
const TILE_STRETCH: usize = 1024;
/// The columns that are copied together from a matrix that is stored by rows.
const COPIED_TOGETHER: usize = 32;

pub(super) struct DenseDesign<'a, T> {
    matrix: Dense<'a, T>,
    frame: Frame,
    /// If it is stored by rows, the columns that any fold has worked on.
    copies: Vec<OnceLock<Vec<T>>>,
}

fn stretches(len: usize, most: usize) -> Vec<Range<usize>> {
    (0..len).step_by(most).map(|first| first..len.min(first + most)).collect()
}

impl<'a, T: Real> DenseDesign<'a, T> {
    pub fn new(matrix: Dense<'a, T>, units: Vec<f64>, weights: &[f64]) -> Self {
        let (rows, is_by_rows) = (typical_rows(weights), matrix.is_by_rows());
        let entry = |i, j| if is_by_rows { matrix.line(i)[j] } else { matrix.line(j)[i] };
        let centres = (0..units.len()).map(|j| centre(&rows, |i| entry(i, j).widen())).collect();
        let copies = vec![OnceLock::new(); if is_by_rows { units.len() } else { 0 }];
        Self { matrix, frame: Frame { centres, units }, copies }
    }

    fn column(&self, index: usize) -> &[T] {
        match self.copies.get(index) {
            Some(copy) => copy.get_or_init(|| self.matrix.column(index).into_owned()),
            None => self.matrix.line(index),
        }
    }

    /// A tile's share of each vector's products, or of those with the squares, one vector's after
    /// another's. The vectors are cut to its rows. Plain products lack their units.
    fn tile_by_columns(
        &self,
        tile: &[Range<usize>; 2],
        vectors: &[&[f64]],
        squared: bool,
    ) -> Vec<f64> {
        let ([rows, columns], Frame { centres, units }) = (tile.clone(), &self.frame);
        let mut sums = vec![0.0; vectors.len() * columns.len()];
        let (mut totals, mut squares) = (vec![0.0; vectors.len()], vec![0.0; rows.len()]);
        vectorize(
            #[inline(always)]
            || {
                for (place, j) in columns.clone().enumerate() {
                    let (line, centre, unit) =
                        (&self.matrix.line(j)[rows.clone()], centres[j], units[j]);
                    if squared {
                        for (square, value) in squares.iter_mut().zip(line) {
                            *square = ((value.widen() - centre) * unit).powi(2);
                        }
                        products(&squares, 0.0, vectors, &mut totals);
                    } else {
                        products(line, centre, vectors, &mut totals);
                    }
                    for (vector, &total) in totals.iter().enumerate() {
                        sums[vector * columns.len() + place] = total;
                    }
                }
            },
        );
        sums
    }

    /// The same, for a matrix that is stored by rows.
    fn tile_by_rows(
        &self,
        tile: &[Range<usize>; 2],
        vectors: &[&[f64]],
        squared: bool,
    ) -> Vec<f64> {
        let ([rows, columns], Frame { centres, units }) = (tile.clone(), &self.frame);
        let (centres, units) = (&centres[columns.clone()], &units[columns.clone()]);
        let mut sums = vec![0.0; vectors.len() * columns.len()];
        let mut staged = [(); FUSED].map(|()| vec![0.0; columns.len()]);
        vectorize(
            #[inline(always)]
            || {
                for first in (0..rows.len()).step_by(FUSED) {
                    for (staged, row) in staged.iter_mut().zip(rows.start + first..rows.end) {
                        let line = &self.matrix.line(row)[columns.clone()];
                        for ((staged, value), centre) in staged.iter_mut().zip(line).zip(centres) {
                            *staged = value.widen() - centre;
                        }
                        if squared {
                            staged.iter_mut().zip(units).for_each(|(z, u)| *z = (*z * u).powi(2));
                        }
                    }
                    for (sums, vector) in sums.chunks_mut(columns.len()).zip(vectors) {
                        let factors = [0, 1, 2, 3].map(|i| *vector.get(first + i).unwrap_or(&0.0));
                        add_lines(
                            sums,
                            staged.each_ref().map(Vec::as_slice),
                            [0.0; FUSED],
                            factors,
                        );
                    }
                }
            },
        );
        sums
    }
}

impl<T: Real> Design for DenseDesign<'_, T> {
    fn frame(&self) -> &Frame {
        &self.frame
    }

    fn frame_mut(&mut self) -> &mut Frame {
        &mut self.frame
    }

    fn is_sparse(&self) -> bool {
        false
    }

    fn entries(&self, _: usize) -> usize {
        self.matrix.shape().0
    }

    fn prepare(&self, columns: &[usize]) -> Result<()> {
        let is_missing = |&j: &usize| self.copies.get(j).is_some_and(|copy| copy.get().is_none());
        let missing: Vec<usize> = columns.iter().copied().filter(is_missing).collect();
        let (rows, count) = (self.matrix.shape().0, missing.len());
        let bytes = bytes_of::<T>(rows) * (count + count.min(COPIED_TOGETHER)) as f64;
        check_memory(bytes, format_args!("a working set of {} columns", columns.len()))?;
        for group in missing.chunks(COPIED_TOGETHER) {
            for (copy, &j) in self.matrix.copy_columns(group).chunks(rows).zip(group) {
                self.copies[j].get_or_init(|| copy.to_vec());
            }
        }
        Ok(())
    }

    fn pass(&self, vectors: &[&[f64]], with_squares: bool) -> Vec<Vec<f64>> {
        let ((rows, columns), is_by_rows) = (self.matrix.shape(), self.matrix.is_by_rows());
        let [height, width] =
            if is_by_rows { [TILE_LINES, TILE_STRETCH] } else { [TILE_STRETCH, TILE_LINES] };
        let tiles: Vec<_> = (stretches(rows, height).into_iter())
            .flat_map(|rows| stretches(columns, width).into_iter().map(move |j| [rows.clone(), j]))
            .collect();
        let kinds = &[false, true][..1 + usize::from(with_squares)];
        let part = |tile: &[Range<usize>; 2]| {
            let cut: Vec<_> = vectors.iter().map(|vector| &vector[tile[0].clone()]).collect();
            let sums = if is_by_rows { Self::tile_by_rows } else { Self::tile_by_columns };
            kinds.iter().flat_map(|&squared| sums(self, tile, &cut, squared)).collect::<Vec<_>>()
        };
        let parts: Vec<_> = tiles.par_iter().map(part).collect();
        let mut totals = vec![vec![0.0; columns]; kinds.len() * vectors.len()];
        for ([_, columns], part) in tiles.into_iter().zip(parts) {
            for (totals, part) in totals.iter_mut().zip(part.chunks(columns.len())) {
                totals[columns.clone()]
                    .iter_mut()
                    .zip(part)
                    .for_each(|(total, part)| *total += part);
            }
        }
        for totals in &mut totals[..vectors.len()] {
            totals.iter_mut().zip(&self.frame.units).for_each(|(total, unit)| *total *= unit);
        }
        totals
    }

    fn correlate(&self, column: usize, vectors: &[&[f64]], totals: &mut [f64]) {
        let (line, centre) = (self.column(column), self.frame.centres[column]);
        vectorize(
            #[inline(always)]
            || products(line, centre, vectors, totals),
        );
        totals.iter_mut().for_each(|total| *total *= self.frame.units[column]);
    }

    fn subtract(&self, terms: &[(usize, f64)], vector: &mut [f64]) {
        let Frame { centres, units } = &self.frame;
        add_multiples(vector, terms, |(j, multiple)| {
            (self.column(j), centres[j], -multiple * units[j])
        });
    }

    fn subtract_weighted(&self, (j, multiple): (usize, f64), weights: &[f64], vector: &mut [f64]) {
        let (line, centre) = (self.column(j), self.frame.centres[j]);
        let factor = multiple * self.frame.units[j];
        vectorize(
            #[inline(always)]
            || {
                for ((total, value), weight) in vector.iter_mut().zip(line).zip(weights) {
                    *total -= factor * (value.widen() - centre) * weight;
                }
            },
        );
    }

    fn copy_rows(&self, rows: &[usize], factors: &[f64], columns: &mut [&mut [f64]]) {
        let Frame { centres, units } = &self.frame;
        if self.matrix.is_by_rows() {
            // Eight rows fill a cache line of each copy.
            for places in stretches(rows.len(), 8) {
                let lines: Vec<_> =
                    places.clone().map(|i| (self.matrix.line(rows[i]), factors[i])).collect();
                for (j, copy) in columns.iter_mut().enumerate() {
                    for (copy, &(line, factor)) in copy[places.clone()].iter_mut().zip(&lines) {
                        *copy = (line[j].widen() - centres[j]) * units[j] * factor;
                    }
                }
            }
            return;
        }
        // Folds that are not shuffled are runs of rows, which need no gathering.
        let run = rows.windows(2).all(|pair| pair[0] + 1 == pair[1]).then(|| rows[0]);
        for (j, copy) in columns.iter_mut().enumerate() {
            let (line, centre, unit) = (self.matrix.line(j), centres[j], units[j]);
            let set = |((copy, factor), value): ((&mut f64, &f64), &T)| {
                *copy = (value.widen() - centre) * unit * factor;
            };
            let copies = copy.iter_mut().zip(factors);
            match run {
                Some(first) => copies.zip(&line[first..]).for_each(set),
                None => copies.zip(rows.iter().map(|&row| &line[row])).for_each(set),
            }
        }
    }
}
