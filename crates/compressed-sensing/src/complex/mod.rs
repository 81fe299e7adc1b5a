//! Complex signals, such as those of radar and MRI.
//!
//! This module mirrors the crate's root. A solver takes its [`Operator`] through `run_complex`,
//! and its sparsity, thresholds and ‖x‖₁ then go by each entry's modulus.
//!
//! ```
//! use compressed_sensing::complex::{Complex, DenseMatrix};
//! use compressed_sensing::{Device, Omp};
//!
//! let (one, i) = (Complex::new(1.0f64, 0.0), Complex::new(0.0, 1.0));
//! let matrix = DenseMatrix::from_rows(2, 3, &[one, one, one, one, i, -i])?;
//! let found = Omp::new(1).run_complex(&Device::auto(), &matrix, &[i, -one])?;
//! assert!((found.signal[1] - i).norm_sqr() < 1e-20);
//! # Ok::<(), compressed_sensing::Error>(())
//! ```

mod composed;
mod dense;
mod fourier;
mod from_real;
mod interleaved;
mod operator;
mod products;
mod threshold;

pub use num_complex::Complex;

pub use composed::Composed;
pub use dense::DenseMatrix;
pub use fourier::Fourier;
pub use from_real::FromReal;
pub(crate) use interleaved::{Interleaved, solve_interleaved};
pub use operator::Operator;
pub use products::{back_project, measure};
pub use threshold::{hard_threshold, keep_largest, soft_threshold};
