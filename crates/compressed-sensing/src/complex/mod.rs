//! Complex signals, such as those of radar and MRI.

mod fourier;
mod operator;

pub use num_complex::Complex;

pub use fourier::Fourier;
pub use operator::Operator;
