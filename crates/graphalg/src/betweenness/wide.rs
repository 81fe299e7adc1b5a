//! Arithmetic on all lanes, in the processor's own vectors. Left to itself, the compiler cuts
//! comparisons and selections into pairs of lanes.

use pulp::Simd;

use super::visits::{LANES, Lanes};

/// A float whose fraction's lowest bit stands for 1.
const WHOLE: u64 = ((1u64 << 52) as f64).to_bits();
/// Each lane's bit: as a number, and in the fraction of [`WHOLE`].
const BITS: [Lanes; 2] = {
    let (mut bits, mut lane) = ([[0.0; LANES]; 2], 0);
    while lane < LANES {
        bits[0][lane] = (1 << lane) as f64;
        bits[1][lane] = f64::from_bits(WHOLE | 1 << lane);
        lane += 1;
    }
    bits
};

/// `wide!(S, [a, b] => operation)` runs the operation on each vector of those rows.
macro_rules! wide {
    ($simd:ty, [$($row:ident),+] => $operation:expr) => {{
        let mut result = [0.0; LANES];
        for (index, vector) in <$simd>::as_mut_simd_f64s(&mut result).0.iter_mut().enumerate() {
            $(let $row = <$simd>::as_simd_f64s(&$row).0[index];)+
            *vector = $operation;
        }
        result
    }};
}

#[derive(Clone, Copy)]
pub(super) struct Wide<S>(pub S);

impl<S: Simd> Wide<S> {
    #[inline(always)]
    pub fn add(self, a: Lanes, b: Lanes) -> Lanes {
        wide!(S, [a, b] => self.0.add_f64s(a, b))
    }

    #[inline(always)]
    pub fn mul(self, a: Lanes, b: Lanes) -> Lanes {
        wide!(S, [a, b] => self.0.mul_f64s(a, b))
    }

    #[inline(always)]
    pub fn div(self, a: Lanes, b: Lanes) -> Lanes {
        wide!(S, [a, b] => self.0.div_f64s(a, b))
    }

    #[inline(always)]
    pub fn min(self, a: Lanes, b: Lanes) -> Lanes {
        wide!(S, [a, b] => self.0.min_f64s(a, b))
    }

    #[inline(always)]
    pub fn max(self, a: Lanes, b: Lanes) -> Lanes {
        wide!(S, [a, b] => self.0.max_f64s(a, b))
    }

    /// `value` where `a` equals `b`, and elsewhere 0.
    #[inline(always)]
    pub fn if_equal(self, a: Lanes, b: Lanes, value: Lanes) -> Lanes {
        let Self(simd) = self;
        let zero = simd.splat_f64s(0.0);
        wide!(S, [a, b, value] => simd.select_f64s(simd.equal_f64s(a, b), value, zero))
    }

    /// A bit for each lane in which `a` is less than `b`.
    #[inline(always)]
    pub fn less(self, a: Lanes, b: Lanes) -> u32 {
        let (Self(simd), bits) = (self, BITS[0]);
        let zero = simd.splat_f64s(0.0);
        let bits =
            wide!(S, [a, b, bits] => simd.select_f64s(simd.less_than_f64s(a, b), bits, zero));
        let vectors = S::as_simd_f64s(&bits).0;
        let mut total = vectors[0];
        for &vector in &vectors[1..] {
            total = simd.add_f64s(total, vector);
        }
        // The addition leaves the bits in the fraction.
        (simd.reduce_sum_f64s(total) + f64::from_bits(WHOLE)).to_bits() as u32
    }

    /// `chosen` in the `lanes` that have a bit, and `others` in the rest.
    #[inline(always)]
    pub fn select(self, lanes: u32, chosen: Lanes, others: Lanes) -> Lanes {
        let (Self(simd), bits) = (self, BITS[1]);
        let lanes = simd.splat_f64s(f64::from_bits(WHOLE | u64::from(lanes)));
        wide!(S, [bits, chosen, others] => {
            simd.select_f64s(simd.equal_f64s(simd.and_f64s(lanes, bits), bits), chosen, others)
        })
    }
}
