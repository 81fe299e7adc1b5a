//! Complex signals, such as those of radar and MRI.

mod operator;

pub use num_complex::Complex;

pub use operator::Operator;
