//! Orthonormal rows from the Cholesky factor of AAᵀ (Cholesky QR).
//!
//! Nearly all the work is in matrix products, which threads share in pieces of fixed sizes. They
//! have a working precision `W` of their own, because AAᵀ squares the condition number.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use crate::error::{Result, zero_matrix};
use crate::generate::gaussian_values;
use crate::linalg::{Triangle, View};
use crate::memory::{at_once, bytes_of};
use crate::operator::{Direction, power_iteration};
use crate::vector::tabulate;

/// The columns of A that are added to AAᵀ at a time, and the columns of AAᵀ in one task.
const PANEL: usize = 1024;
const BAND: usize = 128;
/// The columns of A that one task reads, and that one task solves for.
const READ_TOGETHER: usize = 32;
const SOLVED_TOGETHER: usize = 256;
/// Enough to find a condition number to within a small factor.
const POWER_ITERATIONS: usize = 3;

/// Fills its slice with the columns of A from the given one on.
pub(super) type ReadColumns<'a, W> = &'a (dyn Fn(usize, &mut [W]) + Sync);

/// A = LQ.
pub(super) struct Factors<T> {
    pub lower: Triangle,
    /// Q, by columns.
    pub orthonormal: Vec<T>,
    /// A's, or a little less. Q's rows miss being orthonormal by its square in roundings of `W`.
    pub condition: f64,
}

/// What [`factorise`] holds besides its factors: a panel, and then some columns for each thread.
pub(super) fn scratch_bytes(rows: usize, columns: usize) -> f64 {
    let solved = at_once(columns.div_ceil(SOLVED_TOGETHER)) * SOLVED_TOGETHER as f64;
    bytes_of::<f64>(rows) * solved.max(PANEL as f64).min(columns as f64)
}

/// There are none if A's condition number is above the limit.
pub(super) fn factorise<T: Real, W: Real>(
    (rows, columns): (usize, usize),
    read: ReadColumns<'_, W>,
    greatest_condition: f64,
) -> Result<Option<Factors<T>>> {
    let Some(lower) = Triangle::cholesky(gram(rows, columns, read)?, rows) else { return Ok(None) };
    let condition = condition_number(&lower)?;
    if condition.is_nan() || condition > greatest_condition {
        return Ok(None);
    }
    let working = tabulate(lower.values.len(), |i| W::of(lower.values[i]));
    let mut orthonormal = zero_matrix(rows, columns)?;
    let tasks = orthonormal.par_chunks_mut(SOLVED_TOGETHER * rows).enumerate();
    tasks.for_each_init(Vec::new, |solved, (task, output)| {
        solved.resize(output.len(), W::zero());
        read(task * SOLVED_TOGETHER, solved);
        View::new(&working, rows).solve_lower(solved);
        output.iter_mut().zip(&*solved).for_each(|(output, &value)| *output = T::of(value.widen()));
    });
    Ok(Some(Factors { lower, orthonormal, condition }))
}

/// The lower half of AAᵀ.
fn gram<W: Real>(rows: usize, columns: usize, read: ReadColumns<'_, W>) -> Result<Vec<f64>> {
    let mut gram = zero_matrix::<W>(rows, rows)?;
    let mut room = zero_matrix(rows, PANEL.min(columns))?;
    for first in (0..columns).step_by(PANEL) {
        let panel = &mut room[..PANEL.min(columns - first) * rows];
        let tasks = panel.par_chunks_mut(READ_TOGETHER * rows).enumerate();
        tasks.for_each(|(task, part)| read(first + task * READ_TOGETHER, part));

        let panel = View::new(panel, rows);
        let bands = gram.par_chunks_mut(BAND * rows).enumerate().with_max_len(1);
        bands.for_each(|(number, band)| panel.add_to_gram(band, number * BAND));
    }
    Ok(tabulate(gram.len(), |i| gram[i].widen()))
}

/// ‖L‖·‖L⁻¹‖.
fn condition_number(lower: &Triangle) -> Result<f64> {
    let spectral_norm = |multiply: &(dyn Fn(Direction, &mut [f64]) + Sync)| {
        let start = gaussian_values(lower.size, 1, 0)?;
        power_iteration(start, lower.size, POWER_ITERATIONS, |direction, input, output| {
            output.copy_from_slice(input);
            multiply(direction, output);
            Ok(())
        })
    };
    let multiply = |direction: Direction, vector: &mut [f64]| {
        let matrix = direction.pick([lower.view(), lower.view().transposed()]);
        let product = matrix.times(View::new(vector, lower.size));
        vector.copy_from_slice(&product);
    };
    let divide = |direction, vector: &mut [f64]| match direction {
        Direction::Forward => lower.solve(vector),
        Direction::Adjoint => lower.solve_transposed(vector),
    };
    let (norm, inverse_norm) = rayon::join(|| spectral_norm(&multiply), || spectral_norm(&divide));
    Ok(norm? * inverse_norm?)
}
