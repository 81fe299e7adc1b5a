//! Products with a complex operator, on any device.

use bytemuck::cast_slice;
use ptx_launch::{Device, Real};

use super::interleaved::paired;
use super::{Complex, Interleaved, Operator};
use crate::error::{Result, check_finite_entries, check_len, check_shape};
use crate::operator::Width;

/// The measurements Ax of a signal.
pub fn measure<T: Real>(
    device: &Device,
    operator: &dyn Operator<T>,
    x: &[Complex<T>],
) -> Result<Vec<Complex<T>>> {
    check_input(operator, "the signal", x, operator.shape().1)?;
    crate::measure(device, &Interleaved(operator), cast_slice(x)).map(paired)
}

/// Aᴴy. For orthonormal rows, this is the shortest signal that has the measurements y.
pub fn back_project<T: Real>(
    device: &Device,
    operator: &dyn Operator<T>,
    y: &[Complex<T>],
) -> Result<Vec<Complex<T>>> {
    check_input(operator, "the measurements", y, operator.shape().0)?;
    crate::back_project(device, &Interleaved(operator), cast_slice(y)).map(paired)
}

fn check_input<T: Real>(
    operator: &dyn Operator<T>,
    name: &str,
    input: &[Complex<T>],
    len: usize,
) -> Result<()> {
    let (rows, columns) = operator.shape();
    check_shape(rows, columns)?;
    check_len(name, input, len)?;
    check_finite_entries::<T>(name, cast_slice(input), Width::Complex)
}
