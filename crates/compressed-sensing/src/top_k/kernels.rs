//! The kernels of radix selection. One [`Count`] for each byte of the magnitude, highest first,
//! narrows down the cut; [`Keep`] then applies it.

use ptx_launch::ptx::{Block, Emitter, Val};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

const DIGIT_BITS: u32 = 8;
/// Also the threads in a block: each looks after one bin.
pub(super) const BINS: u32 = 1 << DIGIT_BITS;

pub(super) fn digits<T>() -> u32 {
    8 * size_of::<T>() as u32 / DIGIT_BITS
}

parameters! {
    pub(super) struct Selection<'a, T> {
        values: &'a mut Buffer<T>,
        len: u32,
        /// From 1 to `len`.
        count: u32,
        /// For each digit, a histogram of the values that match the cut's earlier digits.
        histograms: &'a mut Buffer<u32>,
        /// Each block's part of the latest histogram.
        block_histograms: &'a mut Buffer<u32>,
    }
}

/// This block's vector: the one numbered by its y.
fn enter<'k, 'a, T: Real>(
    k: &'k Emitter,
    mut p: Params<'k, Selection<'a, T>>,
) -> Params<'k, Selection<'a, T>> {
    let vector = k.block_xy()[1];
    p.values = p.values.at(vector.mul_wide(p.len));
    p.histograms = p.histograms.at(vector * (digits::<T>() * BINS));
    p.block_histograms = p.block_histograms.at(vector * k.block_count() * BINS);
    p
}

fn key<'k, T: Real>(value: Val<'k, T>) -> Val<'k, u64> {
    value.abs().to_bits().cast()
}

/// This block's values. They are consecutive, so that ties can be ranked by index.
fn own_range<'k>(k: &'k Emitter, len: Val<'k, u32>) -> (Val<'k, u32>, Val<'k, u32>) {
    let share = (len - 1) / k.block_count() + 1;
    let first = k.block_index() * share;
    (first, (first + share).min(len))
}

/// The cut's first `digits` digits, and how many values that start with them are to be kept.
fn resolve<'k, T: Real>(
    k: &'k Emitter,
    p: Params<'k, Selection<'_, T>>,
    digits: Val<'k, u32>,
) -> (Val<'k, u64>, Val<'k, u32>) {
    let (prefix, wanted, chosen) = (k.var(0), k.var(p.count), k.shared::<u32>(2));
    let bin = k.constant(BINS - 1) - k.thread();
    k.range(0, digits, 1, |digit| {
        let here = p.histograms.load(digit.mul_add(BINS, bin));
        let (at_least, _) = k.block_scan(here);
        let above = at_least - here;
        k.when(above.lt(wanted.get()) & at_least.ge(wanted.get()), || {
            chosen.store(0, bin);
            chosen.store(1, above);
        });
        k.barrier();
        prefix.update(|prefix| prefix << DIGIT_BITS | chosen.load(0).cast::<u64>());
        wanted.update(|wanted| wanted - chosen.load(1));
    });
    (prefix.get(), wanted.get())
}

parameters! {
    pub(super) struct Count<'a, T> {
        selection: Selection<'a, T>,
        digit: u32,
    }
}

impl<T: Real> Kernel for Count<'_, T> {
    const NAME: &'static str = "top_k_count";
    const BLOCK: Block = Block::new(BINS, 1);

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (digit, p, bin) = (p.digit, enter(k, p.selection), k.thread());
        let histogram = k.shared::<u32>(BINS);
        histogram.store(bin, 0);
        k.barrier();
        let ((prefix, _), (first, end)) = (resolve(k, p, digit), own_range(k, p.len));
        let shift = (k.constant(digits::<T>() - 1) - digit) * DIGIT_BITS;
        k.range(first + k.thread(), end, BINS, |i| {
            let leading = key(p.values.load(i)) >> shift;
            k.when((leading >> DIGIT_BITS).eq(prefix), || {
                _ = histogram.atomic_add(leading.cast::<u32>() % BINS, 1)
            });
        });
        k.barrier();
        let here = histogram.load(bin);
        p.block_histograms.store(k.global_thread(), here);
        k.when(here.ne(0), || _ = p.histograms.atomic_add(digit.mul_add(BINS, bin), here));
    }
}

parameters! {
    /// Zeroes the values below the cut, and those at it once enough are kept.
    pub(super) struct Keep<'a, T> {
        selection: Selection<'a, T>,
    }
}

impl<T: Real> Kernel for Keep<'_, T> {
    const NAME: &'static str = "top_k_keep";
    const BLOCK: Block = Block::new(BINS, 1);

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let p = enter(k, p.selection);
        let (cut, ties_wanted) = resolve(k, p, k.constant(digits::<T>()));
        let (ties_by_block, ties) = (p.block_histograms.at(cut.cast::<u32>() % BINS), k.var(0));
        k.block_range(k.block_index(), |earlier| {
            ties.update(|ties| ties + ties_by_block.load(earlier * BINS))
        });
        ties.set(k.block_sum(ties.get()));

        let (first, end) = own_range(k, p.len);
        k.range(first, end, BINS, |first| {
            let i = first + k.thread();
            let key = key(p.values.load_if(i.lt(end), i, T::zero()));
            let tied = i.lt(end) & key.eq(cut);
            let (through_here, in_all) = k.block_scan(tied.select(1, 0));
            let kept = key.gt(cut) | (tied & (ties.get() + through_here).le(ties_wanted));
            k.when(i.lt(end) & !kept, || p.values.store(i, T::zero()));
            ties.update(|ties| ties + in_all);
        });
    }
}
