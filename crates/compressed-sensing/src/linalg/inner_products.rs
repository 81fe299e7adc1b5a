//! The inner products of many vectors with many, read where they lie.
//!
//! A matrix product would first copy and transpose one side. Here a few vectors of each side make a
//! tile, whose sums stay in registers. No sum depends on the tile that it falls in.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use ptx_launch::Real;
use pulp::{Arch, Simd, WithSimd};

const CACHE_LINE: usize = 64;
/// The terms summed in the working precision before moving to `f64`.
const BLOCK: usize = 4096;
/// The vectors that [`products_with`] reads side by side. Four read a matrix from memory a tenth
/// faster than one does, or a third on small pages.
pub(crate) const STREAMS: usize = 4;

/// Room for some vectors that each start on a cache line, so that no load straddles two.
pub(crate) struct Panel<T> {
    values: Vec<T>,
    count: usize,
    stride: usize,
}

impl<T: Real> Panel<T> {
    pub fn new(count: usize, longest: usize) -> Self {
        let line = CACHE_LINE / size_of::<T>();
        // An odd number of lines spreads the vectors over the cache's sets.
        let stride = (longest.div_ceil(line) | 1) * line;
        Self { values: vec![T::zero(); count * stride + line], count, stride }
    }

    /// The first `len` values of each.
    pub fn vectors(&mut self, len: usize) -> Vec<&mut [T]> {
        let skipped = self.values.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        let vectors = self.values[skipped..].chunks_mut(self.stride).take(self.count);
        vectors.map(|vector| &mut vector[..len]).collect()
    }
}

/// Adds the product of `left[i]` and `right[j]` to entry j of the i-th equal share of `totals`. It is
/// fastest on vectors of about 4 KiB, with few enough on the left to stay in L2.
pub(crate) fn add_products<T: Real>(left: &[&[T]], right: &[&[T]], totals: &mut [T]) {
    fn cast<'a, T: Real, U: Real>(vectors: &[&'a [T]]) -> Vec<&'a [U]> {
        vectors.iter().map(|vector| cast_slice(vector)).collect()
    }
    if size_of::<T>() == 4 {
        f32::add_products(&cast(left), &cast(right), cast_slice_mut(totals));
    } else {
        f64::add_products(&cast(left), &cast(right), cast_slice_mut(totals));
    }
}

/// The product of one vector with each of a few others.
pub(crate) fn products_with<T: Real>(vector: &[T], others: [&[T]; STREAMS]) -> [f64; STREAMS] {
    if size_of::<T>() == 4 {
        f32::products_with(cast_slice(vector), others.map(cast_slice))
    } else {
        f64::products_with(cast_slice(vector), others.map(cast_slice))
    }
}

/// What a SIMD register holds several of.
trait Lane: Real {
    type Register<S: Simd>: Pod;

    fn load_part<S: Simd>(simd: S, values: &[Self]) -> Self::Register<S>;
    /// a · b + c
    fn fuse<S: Simd>(simd: S, a_b_c: [Self::Register<S>; 3]) -> Self::Register<S>;
    fn total<S: Simd>(simd: S, register: Self::Register<S>) -> Self;

    // These two are not generic, so that they are compiled here and not in each user's crate.
    fn add_products(left: &[&[Self]], right: &[&[Self]], totals: &mut [Self]);
    fn products_with(vector: &[Self], others: [&[Self]; STREAMS]) -> [f64; STREAMS];
}

macro_rules! lane {
    ($real:ty, $register:ident, $load_part:ident, $fuse:ident, $total:ident) => {
        impl Lane for $real {
            type Register<S: Simd> = S::$register;

            #[inline(always)]
            fn load_part<S: Simd>(simd: S, values: &[Self]) -> S::$register {
                simd.$load_part(values)
            }

            #[inline(always)]
            fn fuse<S: Simd>(simd: S, [a, b, c]: [S::$register; 3]) -> S::$register {
                simd.$fuse(a, b, c)
            }

            #[inline(always)]
            fn total<S: Simd>(simd: S, register: S::$register) -> Self {
                simd.$total(register)
            }

            #[inline(never)]
            fn add_products(left: &[&[Self]], right: &[&[Self]], totals: &mut [Self]) {
                Arch::new().dispatch(ManyWithMany { left, right, totals });
            }

            #[inline(never)]
            fn products_with(vector: &[Self], others: [&[Self]; STREAMS]) -> [f64; STREAMS] {
                Arch::new().dispatch(OneWithFew { vector, others })
            }
        }
    };
}

lane!(f32, f32s, partial_load_f32s, mul_add_e_f32s, reduce_sum_f32s);
lane!(f64, f64s, partial_load_f64s, mul_add_e_f64s, reduce_sum_f64s);

/// Some vectors of one length, as whole registers and a last one that is filled up with zeros.
struct Registers<'a, V, const N: usize> {
    whole: [&'a [V]; N],
    last: [V; N],
}

#[inline(always)]
fn in_registers<S: Simd, T: Lane, const N: usize>(
    simd: S,
    vectors: [&[T]; N],
    len: usize,
) -> Registers<'_, T::Register<S>, N> {
    let lanes = size_of::<T::Register<S>>() / size_of::<T>();
    let mut registers = Registers { whole: [&[][..]; N], last: [Zeroable::zeroed(); N] };
    for (i, vector) in vectors.iter().enumerate() {
        let (whole, rest) = vector[..len].split_at(len / lanes * lanes);
        registers.whole[i] = cast_slice(whole);
        if !rest.is_empty() {
            registers.last[i] = T::load_part(simd, rest);
        }
    }
    registers
}

// Closures might not be inlined, and would then lose the SIMD instructions.
#[expect(clippy::needless_range_loop)]
#[inline(always)]
fn tile<S: Simd, T: Lane, const L: usize, const R: usize>(
    simd: S,
    left: [&[T]; L],
    right: [&[T]; R],
) -> [[T; R]; L] {
    let len = left[0].len();
    let (left, right) = (in_registers(simd, left, len), in_registers(simd, right, len));
    let mut sums = [[T::Register::<S>::zeroed(); R]; L];
    for j in 0..R {
        for i in 0..L {
            sums[i][j] = T::fuse(simd, [left.last[i], right.last[j], sums[i][j]]);
        }
    }
    for step in 0..left.whole[0].len() {
        for j in 0..R {
            for i in 0..L {
                // SAFETY: every vector was cut to the same length. A check would make the
                // compiler store all the sums at each step.
                let (a, b) = unsafe {
                    (*left.whole[i].get_unchecked(step), *right.whole[j].get_unchecked(step))
                };
                sums[i][j] = T::fuse(simd, [a, b, sums[i][j]]);
            }
        }
    }
    let mut totals = [[T::zero(); R]; L];
    for i in 0..L {
        for j in 0..R {
            totals[i][j] = T::total(simd, sums[i][j]);
        }
    }
    totals
}

/// At most N vectors, with the last repeated to make up the number.
#[inline(always)]
fn padded<'a, T, const N: usize>(vectors: &[&'a [T]]) -> [&'a [T]; N] {
    std::array::from_fn(|i| vectors[i.min(vectors.len() - 1)])
}

struct ManyWithMany<'a, T> {
    left: &'a [&'a [T]],
    right: &'a [&'a [T]],
    totals: &'a mut [T],
}

impl<T: Lane> ManyWithMany<'_, T> {
    #[inline(always)]
    fn by_tiles<S: Simd, const L: usize, const R: usize>(self, simd: S) {
        let share = self.totals.len() / self.left.len();
        for (across, right) in self.right.chunks(R).enumerate() {
            for (left, totals) in self.left.chunks(L).zip(self.totals.chunks_mut(L * share)) {
                let products = tile::<S, T, L, R>(simd, padded(left), padded(right));
                for (i, products) in products.iter().enumerate().take(left.len()) {
                    let totals = &mut totals[i * share + across * R..][..right.len()];
                    totals.iter_mut().zip(products).for_each(|(total, &part)| *total += part);
                }
            }
        }
    }
}

impl<T: Lane> WithSimd for ManyWithMany<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // The sums, a value of each vector on the left, and one from the right fill the registers.
        if const { S::REGISTER_COUNT >= 32 } {
            self.by_tiles::<S, 4, 6>(simd);
        } else {
            self.by_tiles::<S, 3, 4>(simd);
        }
    }
}

struct OneWithFew<'a, T> {
    vector: &'a [T],
    others: [&'a [T]; STREAMS],
}

impl<T: Lane> WithSimd for OneWithFew<'_, T> {
    type Output = [f64; STREAMS];

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Self::Output {
        let mut totals = [0.0; STREAMS];
        for block in self.vector.chunks(BLOCK) {
            let [parts] = tile(simd, [block], self.others);
            for ((total, part), other) in totals.iter_mut().zip(parts).zip(&mut self.others) {
                *total += part.widen();
                *other = &other[block.len()..];
            }
        }
        totals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers, whose sums are exact in any order.
    fn check<T: Lane>(arch: Arch, len: usize) {
        let vector = |i| (0..len).map(|j| T::of(((i + j) * (i + 3) % 11) as f64 - 5.0)).collect();
        let vectors: Vec<Vec<T>> = (0..20).map(vector).collect();
        let vectors: Vec<&[T]> = vectors.iter().map(Vec::as_slice).collect();
        let plain = |a: &[T], b: &[T]| a.iter().zip(b).map(|(&a, &b)| (a * b).widen()).sum::<f64>();
        let ((left, right), mut totals) = (vectors.split_at(7), [T::one(); 7 * 15]);
        arch.dispatch(ManyWithMany { left, right, totals: &mut totals });
        for (place, total) in totals.iter().enumerate() {
            let added = right.get(place % 15).map_or(0.0, |right| plain(left[place / 15], right));
            assert_eq!(total.widen(), 1.0 + added, "{len} values, at {place}");
        }
        let (vector, others) = (left[0], padded(right));
        let found = arch.dispatch(OneWithFew { vector, others });
        assert_eq!(found, others.map(|other| plain(vector, other)));
    }

    #[test]
    fn tiles_of_either_size_match_plain_loops() {
        for arch in [Arch::new(), Arch::Scalar] {
            for len in [1, 16, 37, BLOCK + 21] {
                check::<f32>(arch, len);
                check::<f64>(arch, len);
            }
        }
    }
}
