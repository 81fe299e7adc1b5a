//! Sparse recovery on an NVIDIA GPU or a multi-core CPU, with only a driver installed.
//!
//! Given an [`Operator`] A and measurements y, these find an x with Ax ≈ y, in `f32` or `f64`:
//!
//! | What is known of x | Solvers |
//! |---|---|
//! | It has at most k nonzero entries | [`Htp`], [`Iht`], [`Omp`] |
//! | It is sparse | [`Lasso`], [`BasisPursuit`], [`Amp`], [`Vamp`] |
//! | It is a linear model of noisy data, with an intercept | [`Regression`] |
//! | It is a picture with flat parts | [`TvRecover`] |
//!
//! [`TvDenoise`] cleans a signal or a picture, and [`Completion`] fills in a matrix of low rank.
//! [`RobustPca`] separates such a matrix from gross errors.
//! On a GPU the data stays on the device for the whole solve, and an operator keeps its upload for
//! the next one.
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
mod basis_pursuit;
mod completion;
pub mod complex;
mod correlate;
mod error;
mod fourier;
pub mod generate;
mod iht;
mod lasso;
mod linalg;
mod memory;
pub mod mri;
mod operator;
mod partial_svd;
mod precompiled;
mod pursuit;
mod regression;
mod robust_pca;
mod shape;
mod shortlist;
mod solver;
mod threshold;
mod top_k;
mod total_variation;
mod vamp;
mod vector;
mod wavelet;

pub use ptx_launch::{Device, Error as DeviceError, KernelInfo, Progress, Real, Stop};

pub use amp::{Amp, PhaseTransition, amp_onsager, amp_onsager_ptx};
pub use basis_pursuit::BasisPursuit;
pub use completion::{Completion, LowRank};
pub use correlate::{correlate, correlate_ptx};
pub use error::Error;
pub use iht::{Iht, iht_step, iht_step_ptx};
pub use lasso::Lasso;
#[doc(hidden)]
pub use memory::check_memory;
pub use operator::{
    Basis, Composed, Convolution, DenseMatrix, DenseView, Operator, SparseMatrix, Subsampled,
    back_project, measure,
};
#[doc(hidden)]
pub use precompiled::precompiled;
pub use pursuit::{Htp, Omp};
pub use regression::{Fit, PathPoint, Regression};
pub use robust_pca::{RobustPca, Separation};
pub use solver::Recovery;
pub use threshold::{
    hard_threshold, hard_threshold_ptx, soft_threshold, soft_threshold_ptx, svt_threshold,
    svt_threshold_ptx,
};
pub use top_k::keep_largest;
pub use total_variation::{TvDenoise, TvRecover, tv_grad, tv_grad_ptx};
pub use vamp::Vamp;

/// Every kernel that this crate can launch. Those without a `_ptx` function may change between
/// releases.
pub fn kernels() -> Vec<KernelInfo> {
    fn in_precision<T: Real>() -> Vec<KernelInfo> {
        let groups = [
            correlate::kernels::<T>(),
            threshold::kernels::<T>(),
            top_k::kernels::<T>(),
            operator::kernels::<T>(),
            solver::kernels::<T>(),
            iht::kernels::<T>(),
            pursuit::kernels::<T>(),
            amp::kernels::<T>(),
            vamp::kernels::<T>(),
            lasso::kernels::<T>(),
            regression::kernels::<T>(),
            total_variation::kernels::<T>(),
            completion::kernels::<T>(),
            partial_svd::kernels::<T>(),
            robust_pca::kernels::<T>(),
            mri::espirit::kernels::<T>(),
            mri::sense_kernels::<T>(),
        ];
        groups.concat()
    }
    [in_precision::<f32>(), in_precision::<f64>()].concat()
}
