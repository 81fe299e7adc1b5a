//! The kernels that go around a design's products. A block's y is its fold.
//!
//! With d the roots of a fold's weights, its centred columns are (I − ddᵀ) · d ∘ aⱼ. So centring
//! needs no column's mean: it is one sum over the rows, and then one pass.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use crate::lasso;
use crate::solver::own;

parameters! {
    /// Multiplies each fold's vector by the columns' units.
    pub(super) struct Rescale<'a, T> {
        len: u32,
        units: &'a Buffer<T>,
        input: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Rescale<'_, T> {
    const NAME: &'static str = "regression_rescale";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (input, output) = (own(k, p.input, p.len), own(k, p.output, p.len));
        k.grid_range(p.len, |j| output.store(j, p.units.load(j) * input.load(j)));
    }
}

parameters! {
    /// A vector of rows for each fold, with that fold's factors d.
    pub(super) struct Weighted<'a, T> {
        len: u32,
        factors: &'a Buffer<T>,
        input: &'a Buffer<T>,
        /// Whether it is a product of the design, which lacks its factors, or else a residual.
        is_product: u32,
    }
}

/// Visits each of this block's fold's rows, with its factor and its value.
fn each_row<'k, T: Real>(
    k: &'k Emitter,
    p: Params<'k, Weighted<'_, T>>,
    visit: impl FnOnce(Val<'k, u32>, Val<'k, T>, Val<'k, T>),
) {
    let (factors, input) = (own(k, p.factors, p.len), own(k, p.input, p.len));
    k.grid_range(p.len, |row| visit(row, factors.load(row), input.load(row)));
}

parameters! {
    /// Leaves each block's part of the weighted mean.
    pub(super) struct Mean<'a, T> {
        rows: Weighted<'a, T>,
        parts: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Mean<'_, T> {
    const NAME: &'static str = "regression_mean";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (sum, is_product) = (k.var(T::zero()), p.rows.is_product.ne(0));
        each_row(k, p.rows, |_, factor, value| {
            sum.update(|sum| is_product.select(factor * factor, factor).mul_add(value, sum));
        });
        let part = k.block_sum(sum.get());
        k.when(k.thread().eq(0), || own(k, p.parts, k.block_count()).store(k.block_index(), part));
    }
}

parameters! {
    /// Takes out the mean, and multiplies by the factors.
    pub(super) struct Centre<'a, T> {
        rows: Weighted<'a, T>,
        parts: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Centre<'_, T> {
    const NAME: &'static str = "regression_centre";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (parts, sum) = (own(k, p.parts, k.block_count()), k.var(T::zero()));
        k.block_range(k.block_count(), |block| sum.update(|sum| sum + parts.load(block)));
        let (mean, is_product) = (k.block_sum(sum.get()), p.rows.is_product.ne(0));
        let output = own(k, p.output, p.rows.len);
        each_row(k, p.rows, |row, factor, value| {
            output.store(row, factor * (value - is_product.select(mean, factor * mean)));
        });
    }
}

/// Those that are its own.
pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Rescale<T>>(), KernelInfo::of::<Mean<T>>(), KernelInfo::of::<Centre<T>>()]
}

pub(super) fn all<T: Real>() -> Vec<KernelInfo> {
    [kernels::<T>(), lasso::group_kernels::<T>()].concat()
}
