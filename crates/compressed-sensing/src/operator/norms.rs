//! The sizes of an operator that is known only by its products. These run on the CPU.

use ptx_launch::Real;

use super::{Direction, Operator, Structure, multiply_on_cpu};
use crate::error::Result;
use crate::generate::random_signs;
use crate::vector::norm;

/// The most products spent on exact column lengths.
const EXACT_PRODUCTS: usize = 1024;
const PROBES: u64 = 4;
const POWER_ITERATIONS: usize = 30;
/// Power iteration approaches the norm from below.
const POWER_MARGIN: f64 = 1.03;

/// One for each entry of a signal, whatever its width.
#[inline(never)]
pub(crate) fn column_norms<T: Real>(operator: &dyn Operator<T>) -> Result<Vec<f64>> {
    let ((rows, columns), width) = (operator.shape(), operator.width());
    let (mut x, mut y) = (vec![T::zero(); columns], vec![T::zero(); rows]);
    let mut norms = vec![0.0f64; width.entries(columns)];
    if width.entries(rows.min(columns)) > EXACT_PRODUCTS {
        // For random signs, the mean of ‖Ax‖² is the sum of the squared lengths.
        let mut total = 0.0f64;
        for seed in 0..PROBES {
            operator.apply(&random_signs(columns, seed)?, &mut y)?;
            total = total.hypot(norm(&y));
        }
        norms.fill(total / (PROBES as f64 * columns as f64).sqrt());
    } else if rows < columns {
        for i in (0..rows).step_by(width.values(1)) {
            y[i] = T::one();
            operator.apply_adjoint(&y, &mut x)?;
            y[i] = T::zero();
            for (norm, entry) in norms.iter_mut().zip(x.chunks(width.values(1))) {
                *norm = entry.iter().fold(*norm, |norm, part| norm.hypot(part.widen()));
            }
        }
    } else {
        for (length, j) in norms.iter_mut().zip((0..).step_by(width.values(1))) {
            x[j] = T::one();
            operator.apply(&x, &mut y)?;
            x[j] = T::zero();
            *length = norm(&y);
        }
    }
    if let Structure::OrthonormalRows = operator.structure() {
        // What a transform's rounding leaves of a zero column must not be scaled up.
        let rounding = 16.0 * T::epsilon().widen();
        for norm in norms.iter_mut().filter(|norm| **norm < rounding) {
            *norm = 0.0;
        }
    }
    Ok(norms)
}

/// The greatest singular value, or a little more.
pub(crate) fn spectral_norm<T: Real>(operator: &dyn Operator<T>) -> Result<f64> {
    if let Structure::OrthonormalRows = operator.structure() {
        return Ok(1.0);
    }
    let (rows, columns) = operator.shape();
    // Unequal magnitudes, because signs alone are often in a small matrix's null space.
    let uneven = |(j, sign): (usize, f64)| T::of(sign * (1.0 + (j as f64).sin() / 2.0));
    let start = random_signs(columns, 0)?.into_iter().enumerate().map(uneven).collect();
    let estimate = power_iteration(start, rows, POWER_ITERATIONS, |direction, input, output| {
        multiply_on_cpu(operator, direction, vec![(input, output)])
    })?;
    Ok(estimate * POWER_MARGIN)
}

/// Approaches the greatest singular value of a matrix of `rows` rows, from the signal `start`.
pub(crate) fn power_iteration<T: Real>(
    start: Vec<T>,
    rows: usize,
    iterations: usize,
    multiply: impl Fn(Direction, &[T], &mut [T]) -> Result<()>,
) -> Result<f64> {
    let mut length = norm(&start);
    let (mut input, mut output) = (start, vec![T::zero(); rows]);
    for direction in [Direction::Forward, Direction::Adjoint].repeat(iterations) {
        if length == 0.0 {
            break;
        }
        input.iter_mut().for_each(|value| *value = T::of(value.widen() / length));
        multiply(direction, &input, &mut output)?;
        std::mem::swap(&mut input, &mut output);
        length = norm(&input);
    }
    Ok(length)
}
