//! Total variation: the sum, over a picture, of the length of its gradient Dx.
//!
//! D takes forward differences, which are 0 past the last row and the last column. A field of
//! vectors p is kept as two pictures, down and across, that are 0 in the same places.

mod denoise;
mod grad;
mod recover;
mod rows;
mod stencil;

use ptx_launch::{KernelInfo, Real};

pub use denoise::TvDenoise;
pub use grad::{tv_grad, tv_grad_ptx};
pub use recover::TvRecover;

use crate::shape::Shape;

/// A bound on ‖D‖².
fn greatest_gain(shape: Shape) -> f64 {
    if shape.rows == 1 { 4.0 } else { 8.0 }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    [grad::kernels::<T>(), denoise::kernels::<T>(), recover::kernels::<T>()].concat()
}
