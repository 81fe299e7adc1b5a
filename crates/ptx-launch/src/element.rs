//! The types that buffers hold and that solvers compute in.

use std::fmt::{Debug, Display, LowerExp};
use std::iter::Sum;

use num_traits::{Float, NumAssign};

/// A type that a [`Buffer`](crate::Buffer) can hold: `u32`, `u64`, `f32` or `f64`.
pub trait Element: ptx_header::Number + bytemuck::Pod + Default + Debug + Send + Sync {}

impl Element for u32 {}
impl Element for u64 {}
impl Element for f32 {}
impl Element for f64 {}

/// A precision to compute in: `f32` or `f64`.
pub trait Real: Element + ptx_header::Float + Float + NumAssign + Sum + Display + LowerExp {
    /// `"f32"` or `"f64"`.
    const NAME: &'static str;

    /// The nearest value to `value`.
    fn of(value: f64) -> Self;

    /// The same value as an `f64`.
    fn widen(self) -> f64;
}

impl Real for f32 {
    const NAME: &'static str = "f32";

    #[inline]
    fn of(value: f64) -> Self {
        value as f32
    }

    #[inline]
    fn widen(self) -> f64 {
        self.into()
    }
}

impl Real for f64 {
    const NAME: &'static str = "f64";

    #[inline]
    fn of(value: f64) -> Self {
        value
    }

    #[inline]
    fn widen(self) -> f64 {
        self
    }
}
