//! What LASSO adds to ½‖y − Ax‖²: λ · Σ value(block) + ½ · ridge · ‖x‖².
//!
//! The entries of x are split into blocks, and a block's value is a norm of its entries, or
//! infinite where they are not allowed. Blocks of one give L1, with weights or as the elastic net;
//! blocks of two give complex values; blocks of any size give groups.
//!
//! The ridge term is what rows of √ridge · I under A would add, and the duality gap treats it so.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Gpu, Parameters, Params, Real};

use crate::error::Result;

/// A regulariser on the CPU. A block's entries always come in the order of its members.
pub(super) trait Regulariser: Sync {
    /// Whatever its kernels read, on one GPU.
    type Uploaded<T: Real>;
    /// The same as their argument.
    type Argument<'a, T: Real>: GpuRegulariser<T>;

    /// The number of blocks in a signal of this length.
    fn blocks(&self, len: usize) -> usize;

    /// A block's positions in the signal. Each position is in one block, and no block is empty.
    fn members(&self, block: usize) -> impl Iterator<Item = usize> + Clone;

    /// A block's value.
    fn value<T: Real>(&self, block: usize, entries: impl Iterator<Item = T>) -> T;

    /// The least λ at which a block with these correlations stays 0. It may be negative.
    fn dual_norm<T: Real>(&self, block: usize, correlations: impl Iterator<Item = T>) -> T;

    /// The prox of `threshold` times a block's value comes in two halves. This one looks at the
    /// whole block, and gives all that [`shrink`](Self::shrink) needs to know of it.
    fn shrinkage<T: Real>(&self, block: usize, entries: impl Iterator<Item = T>, threshold: T)
    -> T;

    /// One entry of that prox.
    fn shrink<T: Real>(&self, entry: T, shrinkage: T) -> T;

    /// It does not grow with λ.
    fn ridge(&self) -> Option<f64> {
        None
    }

    fn upload<T: Real>(&self, gpu: &Gpu) -> Result<Self::Uploaded<T>>;

    fn argument<T: Real>(uploaded: &Self::Uploaded<T>) -> Self::Argument<'_, T>;

    /// The sum of all blocks' values.
    fn total<T: Real>(&self, x: &[T]) -> f64 {
        let value = |block| self.value(block, self.members(block).map(|j| x[j])).widen();
        (0..self.blocks(x.len())).map(value).sum()
    }

    /// The greatest dual norm of any block, or 0: the correlation that λ has to hold back.
    fn peak<T: Real>(&self, correlation: &[T]) -> f64 {
        let pull = |block| self.dual_norm(block, self.members(block).map(|j| correlation[j]));
        let pulls = (0..self.blocks(correlation.len())).map(pull);
        pulls.fold(T::zero(), |most, pull| if pull > most { pull } else { most }).widen()
    }

    /// A block's members share their scale, so this is where to look it up.
    #[inline]
    fn first_member(&self, block: usize) -> usize {
        self.members(block).next().expect("no block is empty")
    }

    /// Replaces a block of x with its prox, for a step of this length. x is in the solver's units,
    /// and `scale` takes it to the signal's.
    #[inline]
    fn prox<T: Real>(&self, block: usize, x: &mut [T], scale: T, step: T, lambda: T) {
        let entries = self.members(block).map(|j| x[j]);
        let shrinkage = self.shrinkage(block, entries, step * (scale * lambda));
        for j in self.members(block) {
            x[j] = self.shrink(x[j], shrinkage);
            if let Some(ridge) = self.ridge() {
                x[j] /= T::one() + step * scale * scale * T::of(ridge);
            }
        }
    }

    /// By how much a block that is 0 breaks the condition for staying so, in the solver's units.
    #[inline]
    fn violation<T: Real>(&self, block: usize, correlation: &[T], scale: T, lambda: f64) -> f64 {
        let pull = self.dual_norm(block, self.members(block).map(|j| correlation[j]));
        (pull.widen() - lambda) * scale.widen()
    }
}

/// Gives an entry of a vector from its position.
pub(super) trait Entries<'k, T>: Fn(Val<'k, u32>) -> Val<'k, T> {}

impl<'k, T, F: Fn(Val<'k, u32>) -> Val<'k, T>> Entries<'k, T> for F {}

/// A [`Regulariser`] as a kernel's argument, with the PTX of its methods. One thread takes a block.
pub(super) trait GpuRegulariser<T: Real>: Parameters + Sized {
    /// Its own names for FISTA's two kernels that depend on it.
    const PROPOSE: &'static str;
    const ADVANCE: &'static str;

    fn blocks<'k>(p: Params<'k, Self>, len: Val<'k, u32>) -> Val<'k, u32>;

    fn first_member<'k>(p: Params<'k, Self>, block: Val<'k, u32>) -> Val<'k, u32>;

    fn each_member<'k>(
        k: &'k Emitter,
        p: Params<'k, Self>,
        block: Val<'k, u32>,
        body: impl FnOnce(Val<'k, u32>),
    );

    fn value<'k>(
        k: &'k Emitter,
        p: Params<'k, Self>,
        block: Val<'k, u32>,
        entries: impl Entries<'k, T>,
    ) -> Val<'k, T>;

    fn dual_norm<'k>(
        k: &'k Emitter,
        p: Params<'k, Self>,
        block: Val<'k, u32>,
        correlations: impl Entries<'k, T>,
    ) -> Val<'k, T>;

    fn shrinkage<'k>(
        k: &'k Emitter,
        p: Params<'k, Self>,
        block: Val<'k, u32>,
        entries: impl Entries<'k, T>,
        threshold: Val<'k, T>,
    ) -> Val<'k, T>;

    fn shrink<'k>(p: Params<'k, Self>, entry: Val<'k, T>, shrinkage: Val<'k, T>) -> Val<'k, T>;

    fn ridge<'k>(_: Params<'k, Self>) -> Option<Val<'k, T>> {
        None
    }
}

/// Turns scales that give each column length 1 into scales that each block's members share, as its
/// prox needs. Together they then have length 1, so that a step of 1 on one block is safe.
pub(super) fn share_scales<T: Real>(regulariser: &impl Regulariser, scales: &mut [T]) {
    for block in 0..regulariser.blocks(scales.len()) {
        let members = regulariser.members(block);
        if members.clone().count() > 1 {
            let nonzero = members.clone().map(|j| scales[j].widen()).filter(|&scale| scale > 0.0);
            let length = nonzero.map(f64::recip).fold(0.0, f64::hypot);
            let shared = if length > 0.0 { T::of(length.recip()) } else { T::zero() };
            members.for_each(|j| scales[j] = shared);
        }
    }
}
