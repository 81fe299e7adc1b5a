//! Splits complex vectors into two real ones, and joins their products, on the CPU.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::{Entries, Parts};
use crate::error::Result;
use crate::operator::{Direction, Structure, multiply_on_cpu};
use crate::vector::{LEAST_TASK, dot};

impl Entries {
    /// Sets the parts, one after the other, to Re v and Im v, or for complex rows to v and −i·v.
    fn split<T: Real>(self, vector: &[T], parts: &mut [T]) {
        let (first, second) = parts.split_at_mut(parts.len() / 2);
        let entries = vector.as_chunks().0.iter();
        if self == Self::Real {
            for ((first, second), &[re, im]) in first.iter_mut().zip(second).zip(entries) {
                (*first, *second) = (re, im);
            }
            return;
        }
        first.copy_from_slice(vector);
        for (turned, &[re, im]) in second.as_chunks_mut().0.iter_mut().zip(entries) {
            *turned = [im, -re];
        }
    }

    /// Sets the vector to the first part plus i times the second.
    fn join<T: Real>(self, parts: &[T], vector: &mut [T]) {
        let (first, second) = parts.split_at(parts.len() / 2);
        let entries = vector.as_chunks_mut().0.iter_mut();
        if self == Self::Real {
            entries.zip(first.iter().zip(second)).for_each(|(sum, (&re, &im))| *sum = [re, im]);
            return;
        }
        let terms = first.as_chunks().0.iter().zip(second.as_chunks().0);
        for (sum, (&[re, im], &[other_re, other_im])) in entries.zip(terms) {
            *sum = [re - other_im, im + other_re];
        }
    }

    /// A complex product, from a way to make a real one.
    pub(in crate::operator) fn multiply_by<T: Real>(
        self,
        direction: Direction,
        (input, output): (&[T], &mut [T]),
        multiply: impl Fn(&[T], &mut [T]) -> Result<()>,
    ) -> Result<()> {
        let [given, wanted] = self.of_operands(direction);
        let (input_len, output_len) = (given.part_len(input.len()), wanted.part_len(output.len()));
        let mut scratch = vec![T::zero(); 2 * (input_len + output_len)];
        let (inputs, outputs) = scratch.split_at_mut(2 * input_len);
        given.split(input, inputs);
        multiply(&inputs[..input_len], &mut outputs[..output_len])?;
        multiply(&inputs[input_len..], &mut outputs[output_len..])?;
        wanted.join(outputs, output);
        Ok(())
    }
}

impl<T: Real> Parts<'_, T> {
    /// Multiplies each input into its output, as a real batch of twice as many.
    #[inline(never)]
    pub(in crate::operator) fn multiply(
        self,
        direction: Direction,
        mut pairs: Vec<(&[T], &mut [T])>,
    ) -> Result<()> {
        let (rows, columns) = self.operator.shape();
        let [input_len, output_len] = direction.pick([[columns, rows], [rows, columns]]);
        let ([given, wanted], signals) = (self.entries.of_operands(direction), pairs.len());
        let least = LEAST_TASK / (rows + columns).max(1);
        let mut inputs = vec![T::zero(); 2 * input_len * signals];
        let splits = inputs.par_chunks_mut(2 * input_len.max(1)).zip(&pairs).with_min_len(least);
        splits.for_each(|(parts, pair)| given.split(pair.0, parts));

        if let (Structure::Dense(matrix), [(_, x)]) = (self.operator.structure(), &mut pairs[..])
            && direction == Direction::Adjoint
            && !matrix.is_by_rows()
        {
            // Both products in one pass: the second finds its column in the cache.
            let values = x.par_iter_mut().enumerate().with_min_len(LEAST_TASK / rows);
            values.for_each(|(i, value)| {
                *value = T::of(dot(&matrix.column(i / 2), &inputs[i % 2 * rows..][..rows]));
            });
            return Ok(());
        }
        let mut outputs = vec![T::zero(); 2 * output_len * signals];
        let parts = inputs.chunks(input_len.max(1)).zip(outputs.chunks_mut(output_len.max(1)));
        multiply_on_cpu(self.operator, direction, parts.collect())?;
        let joins = outputs.par_chunks(2 * output_len.max(1)).zip(&mut pairs).with_min_len(least);
        joins.for_each(|(parts, pair)| wanted.join(parts, pair.1));
        Ok(())
    }
}
