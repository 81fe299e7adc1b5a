//! Sparse recovery on an NVIDIA GPU or a multi-core CPU, with only a driver installed.
//!
//! Given an [`Operator`] A and measurements y, [`Iht`] and [`Amp`] find a sparse x with Ax ≈ y, in
//! `f32` or `f64`. On a GPU the data stays on the device for the whole solve, and a matrix keeps
//! its upload for the next one.
//!
//! ```
//! use compressed_sensing::generate::SparseProblem;
//! use compressed_sensing::{Device, Iht};
//!
//! let problem = SparseProblem::<f32>::gaussian(100, 400, 8, 1)?;
//! let found = Iht::new(8).run(&Device::auto(), &problem.matrix, &problem.measurements)?;
//! assert!(found.stop.is_converged());
//! assert!(found.signal.iter().zip(&problem.signal).all(|(a, b)| (a - b).abs() < 1e-4));
//! # Ok::<(), compressed_sensing::Error>(())
//! ```
//!
//! # Named kernels
//!
//! Each `NAME_ptx(sm)` function gives a whole PTX module with the entry `NAME_kernel`, for
//! programs that launch it themselves; its parameters and launch shape never change. Pointers have
//! 64 bits and arrays are `f32`. A kernel takes `ceil(n / 256)` blocks of 256 threads. The function
//! `NAME` runs that one step on any device, in either precision.

mod amp;
mod correlate;
mod error;
pub mod generate;
mod iht;
mod operator;
mod solver;
mod threshold;
mod top_k;
mod total_variation;
mod vector;

pub use ptx_launch::{Device, KernelInfo, Progress, Real, Stop};

pub use amp::{Amp, amp_onsager, amp_onsager_ptx};
pub use correlate::{correlate, correlate_ptx};
pub use error::Error;
pub use iht::{Iht, iht_step, iht_step_ptx};
pub use operator::{DenseMatrix, Operator};
pub use solver::Recovery;
pub use threshold::{
    hard_threshold, hard_threshold_ptx, soft_threshold, soft_threshold_ptx, svt_threshold,
    svt_threshold_ptx,
};
pub use top_k::keep_largest;
pub use total_variation::{tv_grad, tv_grad_ptx};

/// Every kernel that this crate can launch. Those without a `_ptx` function may change between
/// releases.
pub fn kernels() -> Vec<KernelInfo> {
    fn in_precision<T: Real>() -> Vec<KernelInfo> {
        let groups = [
            correlate::kernels::<T>(),
            threshold::kernels::<T>(),
            top_k::kernels::<T>(),
            operator::kernels::<T>(),
            iht::kernels::<T>(),
            amp::kernels::<T>(),
            total_variation::kernels::<T>(),
        ];
        groups.concat()
    }
    [in_precision::<f32>(), in_precision::<f64>()].concat()
}
