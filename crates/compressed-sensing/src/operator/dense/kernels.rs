//! The kernels of dense products. They read the matrix once, in 16-byte loads that skip L1.

use ptx_launch::ptx::{Emitter, Ptr, ReadOnly, Val, Var, WARP};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

/// The columns that share each load of the vector in Aᵀy.
pub(super) const COLUMNS_PER_WARP: u32 = 12;
/// The columns that a warp has in flight at once in Ax.
const COLUMNS_IN_FLIGHT: usize = 4;

parameters! {
    /// Blocks with y = i sum the terms from `i * span`, and write the i-th vector in `parts`.
    pub(super) struct Product<'a, T> {
        matrix: &'a Buffer<T>,
        rows: u32,
        columns: u32,
        stride: u32,
        input: &'a Buffer<T>,
        span: u32,
        parts: &'a mut Buffer<T>,
    }
}

fn column<'k, T: Real>(p: Params<'k, Product<'_, T>>, index: Val<'k, u32>) -> Ptr<'k, T, ReadOnly> {
    p.matrix.streaming().at(index.mul_wide(p.stride))
}

/// Adds up the warps' sums of the outputs from `first` on, in which each lane has neighbouring
/// ones, and stores those below `len`.
fn store_over_warps<'k, T: Real>(
    k: &'k Emitter,
    sums: &[Var<'k, T>],
    output: Ptr<'k, T>,
    first: Val<'k, u32>,
    len: Val<'k, u32>,
) {
    let (per_lane, threads) = (sums.len() as u32, k.block().threads());
    let staged = k.shared::<T>(threads * per_lane);
    let own = staged.at(k.thread() * per_lane);
    (0..).zip(sums).for_each(|(i, sum)| own.store(i, sum.get()));
    k.barrier();
    let (index, staged) = (first + k.thread(), staged.at(k.thread()));
    k.when(k.thread().lt(WARP * per_lane) & index.lt(len), || {
        let others = (1..threads / WARP).map(|warp| staged.load(warp * WARP * per_lane));
        output.store(index, others.fold(staged.load(0), |a, b| a + b));
    });
}

parameters! {
    /// Ax. A lane has a vector of rows. A warp looks at 32 entries of x at a time, and reads only
    /// the columns of those that are not zero.
    pub(super) struct Apply<'a, T> {
        product: Product<'a, T>,
    }
}

impl<T: Real> Kernel for Apply<'_, T> {
    const NAME: &'static str = "dense_apply";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (p, width, [band, part]) = (p.product, Ptr::<T>::VECTOR, k.block_xy());
        let first_row = band * (WARP * width);
        // Lanes past the end read the last vector again, and their sums are dropped.
        let row = k.lane().mul_add(width, first_row).min(p.stride - width);
        let end = (part * p.span + p.span).min(p.columns);
        let sums: Vec<_> = (0..width).map(|_| k.var(T::zero())).collect();

        k.range(part * p.span + k.thread() / WARP * WARP, end, k.block().threads(), |first| {
            let x = p.input.load_if((first + k.lane()).lt(end), first + k.lane(), T::zero());
            let waiting = k.var(k.ballot(x.ne(T::zero())));
            k.repeat_while(
                || waiting.get().ne(0),
                || {
                    let lowest = waiting.get().trailing_zeros();
                    let terms = [(); COLUMNS_IN_FLIGHT].map(|()| {
                        let real = waiting.get().ne(0);
                        let lane = real.select(waiting.get().trailing_zeros(), lowest);
                        waiting.update(|lanes| lanes & (lanes - 1));
                        (
                            real.select(x.shuffle(lane), T::zero()),
                            column(p, first + lane).load_vector(row),
                        )
                    });
                    for (i, sum) in sums.iter().enumerate() {
                        sum.update(|sum| {
                            terms
                                .iter()
                                .fold(sum, |sum, (factor, values)| values[i].mul_add(*factor, sum))
                        });
                    }
                },
            );
        });
        store_over_warps(k, &sums, p.parts.at(part.mul_wide(p.rows)), first_row, p.rows);
    }
}

parameters! {
    /// Aᵀy. A warp takes several columns, and its lanes walk down them together.
    pub(super) struct ApplyAdjoint<'a, T> {
        product: Product<'a, T>,
    }
}

impl<T: Real> Kernel for ApplyAdjoint<'_, T> {
    const NAME: &'static str = "dense_apply_adjoint";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (p, width, lane, part) = (p.product, Ptr::<T>::VECTOR, k.lane(), k.block_xy()[1]);
        let first = k.block_index().mul_add(k.block().threads() / WARP, k.thread() / WARP)
            * COLUMNS_PER_WARP;
        k.return_if(first.ge(p.columns));
        let columns = (0..COLUMNS_PER_WARP)
            .map(|i| (column(p, (first + i).min(p.columns - 1)), k.var(T::zero())));
        let columns: Vec<_> = columns.collect();

        let end = (part * p.span + p.span).min(p.rows);
        let vectors_end = end - end % width;
        k.range(lane.mul_add(width, part * p.span), vectors_end, WARP * width, |row| {
            let y = p.input.load_vector(row);
            for (column, sum) in &columns {
                let terms = column.load_vector(row).into_iter().zip(&y);
                sum.update(|sum| terms.fold(sum, |sum, (value, &y)| value.mul_add(y, sum)));
            }
        });
        let row = vectors_end + lane;
        k.when(row.lt(end), || {
            let y = p.input.load(row);
            columns
                .iter()
                .for_each(|(column, sum)| sum.update(|sum| column.load(row).mul_add(y, sum)));
        });

        let own = (0..).zip(&columns).fold(k.constant(T::zero()), |own, (i, (_, sum))| {
            lane.eq(i).select(k.warp_reduce(WARP, sum.get(), |a, b| a + b), own)
        });
        k.when(lane.lt((p.columns - first).min(COLUMNS_PER_WARP)), || {
            p.parts.at(part.mul_wide(p.columns)).store(first + lane, own);
        });
    }
}

parameters! {
    /// Aᵀy where the support is not zero. A warp looks at 32 columns, and walks down those in the
    /// support. A block's y is its signal.
    pub(super) struct AdjointOnSupport<'a, T> {
        product: Product<'a, T>,
        support: &'a Buffer<T>,
    }
}

impl<T: Real> Kernel for AdjointOnSupport<'_, T> {
    const NAME: &'static str = "dense_adjoint_on_support";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (support, p, own, signal) = (p.support, p.product, k.global_thread(), k.block_xy()[1]);
        let (y, first) = (p.input.at(signal.mul_wide(p.rows)), signal.mul_wide(p.columns));
        let wanted = support.at(first).load_if(own.lt(p.columns), own, T::zero()).ne(T::zero());
        k.for_each_lane(wanted, |owner| {
            let (column, sum) = (column(p, own.shuffle(owner)), k.var(T::zero()));
            k.range(k.lane(), p.rows, WARP, |row| {
                sum.update(|sum| column.load(row).mul_add(y.load(row), sum))
            });
            let whole = k.warp_reduce(WARP, sum.get(), |a, b| a + b);
            k.when(k.lane().eq(owner), || p.parts.at(first).store(own, whole));
        });
    }
}

parameters! {
    /// Adds `count` vectors of `len` values. A block gives 32 outputs, and its warps share the parts.
    pub(super) struct AddParts<'a, T> {
        output: &'a mut Buffer<T>,
        parts: &'a Buffer<T>,
        len: u32,
        count: u32,
    }
}

impl<T: Real> Kernel for AddParts<'_, T> {
    const NAME: &'static str = "dense_add_parts";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (first, sum) = (k.block_index() * WARP, k.var(T::zero()));
        let parts = p.parts.at((first + k.lane()).min(p.len - 1));
        k.range(k.thread() / WARP, p.count, k.block().threads() / WARP, |part| {
            sum.update(|sum| sum + parts.load(part.mul_wide(p.len)));
        });
        store_over_warps(k, &[sum], p.output, first, p.len);
    }
}
