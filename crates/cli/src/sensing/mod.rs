//! The compressed sensing commands, and the loading that they share.

mod recover;
mod threshold;

use std::path::Path;

use anyhow::{Result, bail};
use formats::Array;
use ptx_launch::Real;

pub use recover::Recover;
pub use threshold::Threshold;

use crate::session::{Common, Precision};

/// Single precision is used if asked for, or if every input is stored in it.
fn wants_f32(common: &Common, inputs: &[&Array]) -> bool {
    common.precision.map_or_else(
        || inputs.iter().all(|array| array.is_f32()),
        |precision| precision == Precision::F32,
    )
}

/// The array's values, all finite in `T`.
fn finite_values<T: Real>(array: &Array, role: &str, path: &Path) -> Result<Vec<T>> {
    let values = array.to_vec::<T>();
    let Some(mut rest) = values.iter().position(|value| !value.is_finite()) else {
        return Ok(values);
    };
    let value = array.to_vec::<f64>()[rest];
    let mut index = array.shape().to_vec();
    for axis in index.iter_mut().rev() {
        (*axis, rest) = (rest % *axis, rest / *axis);
    }
    let fault = if value.is_finite() {
        format!("{value:e} overflows {}", T::NAME)
    } else {
        format!("there is {value}")
    };
    bail!("cannot use the {role} {}: {fault} at index {index:?}, counting from 0", path.display())
}
