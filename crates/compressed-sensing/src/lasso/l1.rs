//! The regulariser ‖x‖₁. Each entry is a block of its own.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Arguments, Gpu, Parameters, Params, Real};

use super::regulariser::{Entries, GpuRegulariser, Regulariser};
use crate::error::Result;
use crate::threshold::{emit_soft, soft};
use crate::vector::{greatest, magnitude};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct L1 {
    /// Whether negative entries are forbidden.
    pub nonnegative: bool,
}

#[inline]
fn only<T>(mut entries: impl Iterator<Item = T>) -> T {
    entries.next().expect("a block has one entry")
}

impl Regulariser for L1 {
    type Uploaded<T: Real> = Self;
    type Argument<'a, T: Real> = Self;

    #[inline]
    fn blocks(&self, len: usize) -> usize {
        len
    }

    #[inline]
    fn members(&self, block: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::once(block)
    }

    #[inline]
    fn value<T: Real>(&self, _: usize, entries: impl Iterator<Item = T>) -> T {
        only(entries).abs()
    }

    #[inline]
    fn dual_norm<T: Real>(&self, _: usize, correlations: impl Iterator<Item = T>) -> T {
        let correlation = only(correlations);
        if self.nonnegative { correlation } else { correlation.abs() }
    }

    #[inline]
    fn shrinkage<T: Real>(&self, _: usize, _: impl Iterator<Item = T>, threshold: T) -> T {
        threshold
    }

    #[inline]
    fn shrink<T: Real>(&self, entry: T, threshold: T) -> T {
        let shrunk = soft(entry, threshold);
        if self.nonnegative & (shrunk < T::zero()) { T::zero() } else { shrunk }
    }

    fn upload<T: Real>(&self, _: &Gpu) -> Result<Self> {
        Ok(*self)
    }

    fn argument<T: Real>(uploaded: &Self) -> Self {
        *uploaded
    }

    /// The same sum, with SIMD.
    fn total<T: Real>(&self, x: &[T]) -> f64 {
        magnitude(x)
    }

    /// The same peak, with SIMD.
    fn peak<T: Real>(&self, correlation: &[T]) -> f64 {
        if self.nonnegative {
            greatest(correlation, |value| value)
        } else {
            greatest(correlation, T::abs)
        }
    }
}

// SAFETY: both methods are those of one `u32`.
unsafe impl Parameters for L1 {
    /// Whether negative entries are forbidden.
    type InKernel<'k> = Val<'k, bool>;

    fn declare<'k>(k: &'k Emitter, name: &str) -> Val<'k, bool> {
        u32::declare(k, name).ne(0)
    }

    fn pass(&self, arguments: &mut Arguments<'_>) {
        u32::from(self.nonnegative).pass(arguments);
    }
}

impl<T: Real> GpuRegulariser<T> for L1 {
    const PROPOSE: &'static str = "fista_propose";
    const ADVANCE: &'static str = "fista_advance";

    fn blocks<'k>(_: Params<'k, Self>, len: Val<'k, u32>) -> Val<'k, u32> {
        len
    }

    fn first_member<'k>(_: Params<'k, Self>, block: Val<'k, u32>) -> Val<'k, u32> {
        block
    }

    fn each_member<'k>(
        _: &'k Emitter,
        _: Params<'k, Self>,
        block: Val<'k, u32>,
        body: impl FnOnce(Val<'k, u32>),
    ) {
        body(block);
    }

    fn value<'k>(
        _: &'k Emitter,
        _: Params<'k, Self>,
        block: Val<'k, u32>,
        entries: impl Entries<'k, T>,
    ) -> Val<'k, T> {
        entries(block).abs()
    }

    fn dual_norm<'k>(
        _: &'k Emitter,
        nonnegative: Params<'k, Self>,
        block: Val<'k, u32>,
        correlations: impl Entries<'k, T>,
    ) -> Val<'k, T> {
        let correlation = correlations(block);
        nonnegative.select(correlation, correlation.abs())
    }

    fn shrinkage<'k>(
        _: &'k Emitter,
        _: Params<'k, Self>,
        _: Val<'k, u32>,
        _: impl Entries<'k, T>,
        threshold: Val<'k, T>,
    ) -> Val<'k, T> {
        threshold
    }

    fn shrink<'k>(
        nonnegative: Params<'k, Self>,
        entry: Val<'k, T>,
        threshold: Val<'k, T>,
    ) -> Val<'k, T> {
        let shrunk = emit_soft(entry, threshold);
        (nonnegative & shrunk.lt(T::zero())).select(T::zero(), shrunk)
    }
}
