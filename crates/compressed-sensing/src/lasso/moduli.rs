//! The regulariser ‖x‖₁ of a complex signal: the sum of its moduli. An entry's two parts are a block.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Arguments, Gpu, Parameters, Params, Real};

use super::regulariser::{Entries, GpuRegulariser, Regulariser};
use crate::error::Result;
use crate::threshold::{emit_modulus, modulus};

#[derive(Clone, Copy)]
pub(super) struct Moduli;

#[inline]
fn modulus_of<T: Real>(mut parts: impl Iterator<Item = T>) -> T {
    modulus(std::array::from_fn(|_| parts.next().expect("a block has two parts")))
}

impl Regulariser for Moduli {
    type Uploaded<T: Real> = Self;
    type Argument<'a, T: Real> = Self;

    #[inline]
    fn blocks(&self, len: usize) -> usize {
        len / 2
    }

    #[inline]
    fn members(&self, block: usize) -> impl Iterator<Item = usize> + Clone {
        2 * block..2 * block + 2
    }

    #[inline]
    fn value<T: Real>(&self, _: usize, parts: impl Iterator<Item = T>) -> T {
        modulus_of(parts)
    }

    #[inline]
    fn dual_norm<T: Real>(&self, _: usize, correlations: impl Iterator<Item = T>) -> T {
        modulus_of(correlations)
    }

    /// The share of the entry that is left.
    #[inline]
    fn shrinkage<T: Real>(&self, _: usize, parts: impl Iterator<Item = T>, threshold: T) -> T {
        let length = modulus_of(parts);
        if length <= threshold { T::zero() } else { (length - threshold) / length }
    }

    #[inline]
    fn shrink<T: Real>(&self, part: T, share: T) -> T {
        // Adding 0 leaves no −0.
        part * share + T::zero()
    }

    fn upload<T: Real>(&self, _: &Gpu) -> Result<Self> {
        Ok(Self)
    }

    fn argument<T: Real>(_: &Self) -> Self {
        Self
    }
}

// SAFETY: it declares no parameter, and passes none.
unsafe impl Parameters for Moduli {
    type InKernel<'k> = ();

    fn declare(_: &Emitter, _: &str) {}

    fn pass(&self, _: &mut Arguments<'_>) {}
}

fn emit_modulus_of<'k, T: Real>(block: Val<'k, u32>, parts: impl Entries<'k, T>) -> Val<'k, T> {
    emit_modulus([parts(block * 2), parts(block * 2 + 1)])
}

impl<T: Real> GpuRegulariser<T> for Moduli {
    const PROPOSE: &'static str = "fista_propose_complex";
    const ADVANCE: &'static str = "fista_advance_complex";

    fn blocks<'k>(_: Params<'k, Self>, len: Val<'k, u32>) -> Val<'k, u32> {
        len / 2
    }

    fn first_member<'k>(_: Params<'k, Self>, block: Val<'k, u32>) -> Val<'k, u32> {
        block * 2
    }

    fn each_member<'k>(
        k: &'k Emitter,
        _: Params<'k, Self>,
        block: Val<'k, u32>,
        body: impl FnOnce(Val<'k, u32>),
    ) {
        k.range(0, 2, 1, |part| body(block * 2 + part));
    }

    fn value<'k>(
        _: &'k Emitter,
        _: Params<'k, Self>,
        block: Val<'k, u32>,
        parts: impl Entries<'k, T>,
    ) -> Val<'k, T> {
        emit_modulus_of(block, parts)
    }

    fn dual_norm<'k>(
        _: &'k Emitter,
        _: Params<'k, Self>,
        block: Val<'k, u32>,
        correlations: impl Entries<'k, T>,
    ) -> Val<'k, T> {
        emit_modulus_of(block, correlations)
    }

    fn shrinkage<'k>(
        _: &'k Emitter,
        _: Params<'k, Self>,
        block: Val<'k, u32>,
        parts: impl Entries<'k, T>,
        threshold: Val<'k, T>,
    ) -> Val<'k, T> {
        let length = emit_modulus_of(block, parts);
        length.le(threshold).select(T::zero(), (length - threshold) / length)
    }

    fn shrink<'k>(_: Params<'k, Self>, part: Val<'k, T>, share: Val<'k, T>) -> Val<'k, T> {
        part.mul_add(share, T::zero())
    }
}
