//! Products of any operator with many vectors, by the fastest route that its structure allows.

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, download_with, faster, load_together, upload_with};
use ptx_launch::{Device, Real};

use super::{Operator, Structure};
use crate::error::{Result, check_finite, check_len, check_shape, ensure};
use crate::memory::{at_once, bytes_of, check_memory};
use crate::vector::pieces_of_lines;

/// Which of an operator's two products.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Ax.
    Forward,
    /// Aᵀy.
    Adjoint,
}

impl Direction {
    pub fn reversed(self) -> Self {
        self.pick([Self::Adjoint, Self::Forward])
    }

    /// The first choice for the forward product, and the second for the adjoint.
    pub fn pick<T>(self, [forward, adjoint]: [T; 2]) -> T {
        if self == Self::Forward { forward } else { adjoint }
    }
}

/// The measurements Ax of a signal.
///
/// ```
/// use compressed_sensing::{DenseMatrix, Device, back_project, measure};
///
/// let matrix = DenseMatrix::from_rows(1, 2, &[1.0, 2.0])?;
/// assert_eq!(measure(&Device::auto(), &matrix, &[3.0, 4.0])?, [11.0]);
/// assert_eq!(back_project(&Device::auto(), &matrix, &[3.0])?, [3.0, 6.0]);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[inline(never)]
pub fn measure<T: Real>(device: &Device, operator: &dyn Operator<T>, x: &[T]) -> Result<Vec<T>> {
    multiply_one(device, operator, Direction::Forward, ("the signal", x))
}

/// Aᵀy. For orthonormal rows, this is the shortest signal that has the measurements y.
#[inline(never)]
pub fn back_project<T: Real>(
    device: &Device,
    operator: &dyn Operator<T>,
    y: &[T],
) -> Result<Vec<T>> {
    multiply_one(device, operator, Direction::Adjoint, ("the measurements", y))
}

fn multiply_one<T: Real>(
    device: &Device,
    operator: &dyn Operator<T>,
    direction: Direction,
    (name, input): (&str, &[T]),
) -> Result<Vec<T>> {
    let (rows, columns) = operator.shape();
    check_shape(rows, columns)?;
    check_len(name, input, direction.pick([columns, rows]))?;
    check_finite(name, input)?;
    let bytes = bytes_of::<T>(direction.pick([rows, columns])) + operator.scratch_bytes(1);
    check_memory(bytes, format_args!("a product with a {rows}×{columns} matrix"))?;
    let bus_bytes = ((rows + columns) * size_of::<T>()) as f64;
    let estimate = Estimate { bus_bytes, ..operator.cost(device, 1).times(1.0, "a product") };
    let output =
        multiply_on_device(faster(device, &estimate), operator, direction, &[input])?.remove(0);
    let complaint = format_args!("the product is too large for {}", T::NAME);
    ensure(output.iter().all(|value| value.is_finite()), complaint).map(|()| output)
}

/// There must be at least one input, and no more than a group of a batch.
#[inline(never)]
pub(crate) fn multiply_on_device<T: Real>(
    device: &Device,
    operator: &dyn Operator<T>,
    direction: Direction,
    inputs: &[&[T]],
) -> Result<Vec<Vec<T>>> {
    let (len, input_len) = (direction.pick(operator.shape().into()), inputs[0].len());
    device.dispatch(
        |gpu| {
            load_together(gpu, &operator.kernels(inputs.len()))?;
            let mut products = operator.on_gpu(gpu, inputs.len() as u32)?;
            let mut outputs = gpu.allocate(len * inputs.len())?;
            let fill = |start: usize, piece: &mut [T]| {
                for (input, first, part) in pieces_of_lines(start, piece, input_len) {
                    part.copy_from_slice(&inputs[input][first..][..part.len()]);
                }
            };
            let inputs = upload_with(gpu, input_len * inputs.len(), fill)?;
            products.multiply(direction, &inputs, &mut outputs)?;
            let split = |_, piece: &[T]| piece.chunks(len).map(<[T]>::to_vec).collect::<Vec<_>>();
            let pieces = download_with(&outputs, 0..outputs.len(), len, split)?;
            Ok(pieces.into_iter().flatten().collect())
        },
        || {
            let mut outputs = vec![vec![T::zero(); len]; inputs.len()];
            let pairs = inputs.iter().copied().zip(outputs.iter_mut().map(Vec::as_mut_slice));
            multiply_on_cpu(operator, direction, pairs.collect())?;
            Ok(outputs)
        },
    )
}

/// A dense matrix either copies a batch's operands side by side, or lists the lines to combine for
/// one signal on each thread. Other matrices need nothing.
pub(super) fn matrix_scratch_bytes<T: Real>(structure: Structure<'_, T>, signals: usize) -> f64 {
    let Structure::Dense(matrix) = structure else { return 0.0 };
    let (rows, columns) = matrix.shape();
    let lines = if matrix.is_by_rows() { rows } else { columns };
    let listed = at_once(signals) * bytes_of::<(&[T], T)>(lines.next_power_of_two());
    listed.max(signals as f64 * bytes_of::<T>(rows + columns))
}

/// Multiplies each input into its output.
pub(crate) fn multiply_on_cpu<T: Real>(
    operator: &dyn Operator<T>,
    direction: Direction,
    mut pairs: Vec<(&[T], &mut [T])>,
) -> Result<()> {
    if let Structure::Parts(parts) = operator.structure() {
        return parts.multiply(direction, pairs);
    }
    if let Structure::Dense(matrix) = operator.structure()
        && matrix.multiply_together(direction, &mut pairs)
    {
        return Ok(());
    }
    pairs.into_par_iter().try_for_each(|(input, output)| match direction {
        Direction::Forward => operator.apply(input, output),
        Direction::Adjoint => operator.apply_adjoint(input, output),
    })
}
