//! Vector operations on the CPU. Sums are blocked, and do not depend on the number of threads.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use crate::error::Result;
use crate::memory::{bytes_of, check_memory};

/// Independent sums, enough to fill several SIMD registers.
const LANES: usize = 32;
/// The terms summed in the working precision before moving to `f64`.
const BLOCK: usize = 128 * LANES;
/// Fewer operations than this are not worth handing to another thread.
pub(crate) const LEAST_TASK: usize = 1 << 16;

/// Runs `work`, which must be `#[inline(always)]`, compiled for the widest SIMD that this CPU has.
/// The `FnOnce` bound keeps a shim that need not be inlined from coming between.
pub(crate) fn vectorize<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// The sum of `term` over two vectors.
fn sum_pairs<T: Real>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> f64 {
    vectorize(
        #[inline(always)]
        || {
            let mut total = 0.0;
            for (a, b) in a.chunks(BLOCK).zip(b.chunks(BLOCK)) {
                let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
                let mut sums = [T::zero(); LANES];
                for (a, b) in a.iter().zip(b) {
                    for lane in 0..LANES {
                        sums[lane] += term(a[lane], b[lane]);
                    }
                }
                let tail: T = a_tail.iter().zip(b_tail).map(|(&a, &b)| term(a, b)).sum();
                total += (sums.into_iter().sum::<T>() + tail).widen();
            }
            total
        },
    )
}

pub(crate) fn dot<T: Real>(a: &[T], b: &[T]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

pub(crate) fn squared_norm<T: Real>(values: &[T]) -> f64 {
    dot(values, values)
}

pub(crate) fn squared_distance<T: Real>(a: &[T], b: &[T]) -> f64 {
    sum_pairs(a, b, |a, b| (a - b) * (a - b))
}

pub(crate) fn sum<T: Real>(values: &[T]) -> f64 {
    sum_pairs(values, values, |value, _| value)
}

/// The sum of the magnitudes.
pub(crate) fn magnitude<T: Real>(values: &[T]) -> f64 {
    sum_pairs(values, values, |value, _| value.abs())
}

/// The greatest `term` of any value, or 0. It passes over NaN.
pub(crate) fn greatest<T: Real>(values: &[T], term: impl Fn(T) -> T) -> f64 {
    // Positive numbers are ordered as their bits are, whose maximum the compiler can vectorise.
    let bits = |&value: &T| {
        (if term(value) > T::zero() { term(value) } else { T::zero() }).widen().to_bits()
    };
    f64::from_bits(vectorize(
        #[inline(always)]
        || values.iter().map(bits).fold(0, u64::max),
    ))
}

pub(crate) fn count_nonzero<T: Real>(values: &[T]) -> usize {
    values.iter().filter(|&&value| value != T::zero()).count()
}

/// total += factor · values
pub(crate) fn add_multiple<T: Real>(total: &mut [T], factor: T, values: &[T]) {
    vectorize(
        #[inline(always)]
        || total.iter_mut().zip(values).for_each(|(total, &value)| *total += factor * value),
    );
}

/// The Euclidean norm, which neither overflows nor underflows on the way.
pub(crate) fn norm<T: Real>(values: &[T]) -> f64 {
    // A sparse matrix has many columns too short to repay SIMD.
    let plain = match values.len() {
        0 => return 0.0,
        1..LANES => values.iter().map(|&value| value * value).sum::<T>().widen(),
        _ => dot(values, values),
    };
    if plain.is_finite() && plain > T::min_positive_value().sqrt().widen() {
        return plain.sqrt();
    }
    let unit = values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.widen().abs()));
    unit * values.iter().map(|value| (value.widen() / unit).powi(2)).sum::<f64>().sqrt()
}

/// The norm of each of some vectors of about one length.
pub(crate) fn norms<T: Real>(vectors: &[&[T]]) -> Vec<f64> {
    let len = vectors.first().map_or(1, |vector| vector.len().max(1));
    vectors.par_iter().with_min_len(LEAST_TASK / len).map(|vector| norm(vector)).collect()
}

/// The vector whose i-th element is `element(i)`.
pub(crate) fn tabulate<T: Real>(len: usize, element: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    (0..len).into_par_iter().with_min_len(LEAST_TASK).map(element).collect()
}

/// The same for a job's whole result, which may not fit in memory.
pub(crate) fn tabulate_result<T: Real>(
    len: usize,
    element: impl Fn(usize) -> T + Send + Sync,
) -> Result<Vec<T>> {
    check_memory(bytes_of::<T>(len), format_args!("a result of {len} values"))?;
    Ok(tabulate(len, element))
}

/// Cuts a piece of an array, which begins at `start`, where the array's lines of `len` values end.
/// Gives each part with its line, and its first position in that line.
pub(crate) fn pieces_of_lines<T>(
    start: usize,
    piece: &mut [T],
    len: usize,
) -> impl Iterator<Item = (usize, usize, &mut [T])> {
    let (line, offset) = (start / len, start % len);
    let (head, rest) = piece.split_at_mut(piece.len().min(len - offset));
    let later = rest.chunks_mut(len).zip(line + 1..).map(|(part, line)| (line, 0, part));
    std::iter::once((line, offset, head)).filter(|head| !head.2.is_empty()).chain(later)
}
