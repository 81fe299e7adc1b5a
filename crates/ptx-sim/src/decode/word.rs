//! Lifts a function of scalars to a function of whole warps.

use crate::program::Compute;

/// A scalar as it lies in a lane.
pub(super) trait Word: Copy + PartialOrd + Send + Sync + 'static {
    fn from_lane(bits: u64) -> Self;
    fn to_lane(self) -> u64;
}

macro_rules! word {
    ($($t:ty: $from:expr, $to:expr;)+) => {$(
        impl Word for $t {
            fn from_lane(bits: u64) -> Self {
                $from(bits)
            }
            fn to_lane(self) -> u64 {
                $to(self)
            }
        }
    )+};
}

/// The only NaN that a GPU's single-precision arithmetic produces.
const CANONICAL_NAN: u32 = 0x7FFF_FFFF;

word! {
    bool: |bits| bits != 0, u64::from;
    u32: |bits| bits as u32, u64::from;
    i32: |bits| bits as i32, |x| x as u64;
    u64: u64::from, u64::from;
    i64: u64::cast_signed, i64::cast_unsigned;
    f32: |bits| f32::from_bits(bits as u32),
         |x: f32| u64::from(if x.is_nan() { CANONICAL_NAN } else { x.to_bits() });
    f64: f64::from_bits, f64::to_bits;
}

/// The number of sources, and the operation.
pub(super) type Lanewise = (usize, Compute);

pub(super) fn unary<A: Word, R: Word>(f: impl Fn(A) -> R + Send + Sync + 'static) -> Lanewise {
    (1, ternary(move |a, _: u64, _: u64| f(a)).1)
}

pub(super) fn binary<A: Word, B: Word, R: Word>(
    f: impl Fn(A, B) -> R + Send + Sync + 'static,
) -> Lanewise {
    (2, ternary(move |a, b, _: u64| f(a, b)).1)
}

pub(super) fn ternary<A: Word, B: Word, C: Word, R: Word>(
    f: impl Fn(A, B, C) -> R + Send + Sync + 'static,
) -> Lanewise {
    let compute: Compute = Box::new(move |[a, b, c], results| {
        for (lane, result) in results.iter_mut().enumerate() {
            *result =
                f(A::from_lane(a[lane]), B::from_lane(b[lane]), C::from_lane(c[lane])).to_lane();
        }
    });
    (3, compute)
}
