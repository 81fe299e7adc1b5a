//! The kernels of the priors, of momentum, and of the end of a round. A block's y is its slice.

use ptx_launch::ptx::{Emitter, Ptr, ReadOnly, Val};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::values::{leave_sum, load, own, squared_modulus, store, times};
use crate::fourier::Complex;
use crate::mri::sense::schedule::DUAL_STEP;

parameters! {
    /// The pictures' shape, and the weight of each one's prior: step · max(λ, floor).
    pub(super) struct Penalty<'a, T> {
        pixels: u32,
        width: u32,
        lambdas: &'a Buffer<T>,
        floor: T,
        step: T,
    }
}

fn weight<'k, T: Real>(k: &'k Emitter, penalty: Params<'k, Penalty<'_, T>>) -> Val<'k, T> {
    penalty.step * penalty.lambdas.load(k.block_xy()[1]).max(penalty.floor)
}

/// What cuts a vector of this squared length to at most `radius`, as a factor.
fn cut<'k, T: Real>(squared_length: Val<'k, T>, radius: Val<'k, T>) -> Val<'k, T> {
    let length = squared_length.sqrt();
    length.gt(radius).select(radius / length, T::one())
}

parameters! {
    /// Shrinks the wavelet coefficients, but for the corner of sums.
    pub(super) struct Shrink<'a, T> {
        penalty: Penalty<'a, T>,
        coefficients: &'a mut Buffer<T>,
        sum_rows: u32,
        sum_columns: u32,
    }
}

impl<T: Real> Kernel for Shrink<'_, T> {
    const NAME: &'static str = "sense_shrink";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (pixels, width, threshold) = (p.penalty.pixels, p.penalty.width, weight(k, p.penalty));
        let coefficients = own(k, p.coefficients, pixels);
        k.grid_range(pixels, |i| {
            k.when((i / width).ge(p.sum_rows) | (i % width).ge(p.sum_columns), || {
                let value = load(coefficients, i);
                let factor = k.constant(T::one()) - cut(squared_modulus(value), threshold);
                store(coefficients, i, times(value, factor));
            });
        });
    }
}

/// −Dᵀp, for a field of two pictures, down and across. Each is 0 where D is, so the end of the one
/// stands in for what is before the other, and the end of a row for what is left of the next.
fn divergence<'k, T: Real>(
    penalty: Params<'k, Penalty<'_, T>>,
    field: Ptr<'k, T, ReadOnly>,
    i: Val<'k, u32>,
) -> Complex<'k, T> {
    let (across, width) = (i + penalty.pixels, penalty.width);
    let above = i.ge(width).select(i, across) - width;
    load(field, i) - load(field, above) + load(field, across) - load(field, across - 1)
}

parameters! {
    /// A step on the field p for which the prox of total variation is u − Dᵀp.
    pub(super) struct Raise<'a, T> {
        penalty: Penalty<'a, T>,
        inputs: &'a Buffer<T>,
        fields: &'a Buffer<T>,
        raised: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Raise<'_, T> {
    const NAME: &'static str = "sense_raise";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(2);
        let (pixels, width, radius) = (p.penalty.pixels, p.penalty.width, weight(k, p.penalty));
        let (field, raised) = (own(k, p.fields, pixels * 2), own(k, p.raised, pixels * 2));
        let input = own(k, p.inputs, pixels);
        let pixel = |i| load(input, i) + divergence(p.penalty, field, i);
        k.grid_range(pixels, |i| {
            let (here, below, right) = (pixel(i), i + width, i + 1);
            let neighbours =
                [below.lt(pixels).select(below, i), (right % width).ne(0).select(right, i)];
            let places = [i, i + pixels];
            let [down, across] = [0, 1].map(|axis| {
                load(field, places[axis]).plus_scaled(DUAL_STEP, pixel(neighbours[axis]) - here)
            });
            let factor = cut(squared_modulus(down) + squared_modulus(across), radius);
            store(raised, places[0], times(down, factor));
            store(raised, places[1], times(across, factor));
        });
    }
}

parameters! {
    /// Finishes the prox, and adds momentum.
    pub(super) struct Advance<'a, T> {
        penalty: Penalty<'a, T>,
        /// Flags: for total variation, which has fields, and for ½‖x‖².
        has_fields: u32,
        is_quadratic: u32,
        fields: &'a Buffer<T>,
        momentum: T,
        ahead: &'a mut Buffer<T>,
        latest: &'a mut Buffer<T>,
        totals: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Advance<'_, T> {
    const NAME: &'static str = "sense_advance";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (pixels, one) = (p.penalty.pixels, k.constant(T::one()));
        let share = p.is_quadratic.ne(0).select(one / (one + weight(k, p.penalty)), one);
        let [ahead, latest, total] = [p.ahead, p.latest, p.totals].map(|all| own(k, all, pixels));
        k.grid_range(pixels, |i| {
            let input = load(ahead, i);
            let (re, im) = (k.var(input.re * share), k.var(input.im * share));
            k.when(p.has_fields.ne(0), || {
                let smoothed = input + divergence(p.penalty, own(k, p.fields, pixels * 2), i);
                re.set(smoothed.re);
                im.set(smoothed.im);
            });
            let next = Complex { re: re.get(), im: im.get() };
            store(ahead, i, next + times(next - load(latest, i), p.momentum));
            store(latest, i, next);
            store(total, i, load(total, i) + next);
        });
    }
}

parameters! {
    /// Moves `share` of each running slice's total to its mean. Leaves each block's part of the
    /// squared length of the change, and after all of those, of the mean.
    pub(super) struct Review<'a, T> {
        pixels: u32,
        slices: u32,
        is_running: &'a Buffer<u32>,
        gains: &'a Buffer<T>,
        share: T,
        totals: &'a mut Buffer<T>,
        means: &'a mut Buffer<T>,
        parts: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Review<'_, T> {
    const NAME: &'static str = "sense_review";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (slice, sums) = (k.block_xy()[1], [k.var(T::zero()), k.var(T::zero())]);
        let [total, mean] = [p.totals, p.means].map(|all| own(k, all, p.pixels));
        let gains = p.gains.at(slice.mul_wide(p.pixels));
        k.grid_range(p.is_running.load(slice) * p.pixels * 2, |i| {
            let (new, is_seen) = (total.load(i) * p.share, gains.load(i / 2).gt(T::zero()));
            for (sum, term) in sums.iter().zip([new - mean.load(i), new]) {
                sum.update(|sum| is_seen.select(term.mul_add(term, sum), sum));
            }
            mean.store(i, new);
            total.store(i, T::zero());
        });
        leave_sum(k, p.parts, sums[0].get());
        leave_sum(k, p.parts.at(p.slices * k.block_count()), sums[1].get());
    }
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<Shrink<T>>(),
        KernelInfo::of::<Raise<T>>(),
        KernelInfo::of::<Advance<T>>(),
        KernelInfo::of::<Review<T>>(),
    ]
}
