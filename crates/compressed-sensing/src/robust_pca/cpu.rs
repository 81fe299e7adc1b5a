//! Robust PCA's steps on the CPU.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::{Pass, Scaled, Steps};
use crate::error::Result;
use crate::linalg::View;
use crate::operator::Direction;
use crate::partial_svd::{HostMatrix, HostSweeps};
use crate::vector::{add_multiple, squared_norm, vectorize};

/// A product is shared out in bands of its rows, and in parts of each sum.
const BAND: usize = 256;
const PART: usize = 2048;
/// The cells that a task updates, in whole rows, while their part of L is in the cache.
const TASK_CELLS: usize = 1 << 15;

/// Z and μS, row by row.
pub(super) struct Parts<'a, T> {
    matrix: Scaled<'a, T>,
    shrinkable: Vec<T>,
    sparse: Vec<T>,
    misfit: f64,
}

pub(super) fn start<T: Real>(matrix: Scaled<'_, T>) -> HostSweeps<T, Parts<'_, T>> {
    let zeros = || vec![T::zero(); matrix.values.len()];
    HostSweeps::new(Parts { matrix, shrinkable: zeros(), sparse: zeros(), misfit: 0.0 })
}

impl<T: Real> HostMatrix<T> for Parts<'_, T> {
    fn rows(&self) -> usize {
        self.matrix.shape[0]
    }

    fn add_product(&self, direction: Direction, input: &[T], width: usize, output: &mut [T]) {
        let columns = self.matrix.shape[1];
        // Stored row by row, a block reads as its own transpose.
        let block = |[top, left]: [usize; 2], [down, across]: [usize; 2]| {
            let values = &self.shrinkable[top * columns + left..][..(down - 1) * columns + across];
            View::strided(values, across, columns)
        };
        output.par_chunks_mut(BAND * width).enumerate().for_each(|(band, output)| {
            let (first, len) = (band * BAND, output.len() / width);
            let parts = input.par_chunks(PART * width).enumerate().map(|(part, input)| {
                let (start, depth) = (part * PART, input.len() / width);
                View::new(input, width).times(match direction {
                    Direction::Forward => block([first, start], [len, depth]),
                    Direction::Adjoint => block([start, first], [depth, len]).transposed(),
                })
            });
            parts.collect::<Vec<_>>().iter().for_each(|part| add_multiple(output, T::one(), part));
        });
    }
}

impl<T: Real> Steps<T> for HostSweeps<T, Parts<'_, T>> {
    fn update(&mut self, rank: usize, Pass { penalty, growth, lambda }: Pass<T>) -> Result<()> {
        let (Parts { matrix, shrinkable, sparse, misfit }, [left, right]) =
            (&mut self.matrix, &self.factors);
        let (columns, scale) = (matrix.shape[1], matrix.scale);
        let rows = TASK_CELLS.div_ceil(columns);
        let outputs =
            shrinkable.par_chunks_mut(rows * columns).zip(sparse.par_chunks_mut(rows * columns));
        let tasks = outputs.zip(matrix.values.par_chunks(rows * columns)).enumerate();
        let misfits = tasks.map(|(task, ((shrinkable, sparse), values))| {
            let mut low_rank = if rank == 0 {
                vec![T::zero(); values.len()]
            } else {
                let left = &left[task * rows * rank..][..values.len() / columns * rank];
                View::new(right, rank).transposed().times(View::new(left, rank))
            };
            vectorize(
                #[inline(always)]
                || {
                    let cells = shrinkable.iter_mut().zip(sparse).zip(values).zip(&mut low_rank);
                    for (((shrinkable, sparse), value), cell) in cells {
                        let (multiplier, grown) = (*shrinkable - *cell, growth * *cell);
                        let rest = penalty * T::of(value.widen() * scale) - grown + multiplier;
                        let clipped = rest.min(lambda).max(-lambda);
                        (*shrinkable, *sparse) = (clipped + grown, rest - clipped);
                        // L's cell is not needed again, so it takes the misfit.
                        *cell = clipped - multiplier;
                    }
                },
            );
            squared_norm(&low_rank)
        });
        *misfit = misfits.collect::<Vec<f64>>().into_iter().sum();
        Ok(())
    }

    fn misfit(&self) -> f64 {
        self.matrix.misfit
    }

    fn take_sparse(&mut self) -> Result<Vec<T>> {
        Ok(std::mem::take(&mut self.matrix.sparse))
    }
}
