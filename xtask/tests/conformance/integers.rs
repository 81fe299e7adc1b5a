//! Integer arithmetic, logic, shifts and conversions.

use crate::scalars::{Case, c, c_where_defined, comparisons, ptx};

macro_rules! any_integer {
    ($t:ty, $name:literal) => {{
        let mut cases = comparisons::<$t>($name, "ne");
        cases.extend([
            c("(u64)a + (u64)b", |a: $t, b, _| a.wrapping_add(b)),
            c("(u64)a - (u64)b", |a: $t, b, _| a.wrapping_sub(b)),
            c("(u64)a * (u64)b + (u64)c", |a: $t, b, c| a.wrapping_mul(b).wrapping_add(c)),
            c_where_defined("a / b", |a: $t, b, _| a.checked_div(b)),
            c_where_defined("a % b", |a: $t, b, _| a.checked_rem(b)),
            c("a / 7", |a: $t, _, _| a / 7),
            c("min(a, b)", |a: $t, b, _| a.min(b)),
            c("max(a, b)", |a: $t, b, _| a.max(b)),
            c("(a & b) | (~a ^ c)", |a: $t, b, c| (a & b) | (!a ^ c)),
            c("a >> (b & 31)", |a: $t, b, _| a >> (b & 31)),
            c("a < b && b < c ? a : c", |a: $t, b, c| if a < b && b < c { a } else { c }),
            c("(f32)a", |a: $t, _, _| a as f32),
            c("(f64)a", |a: $t, _, _| a as f64),
            ptx(concat!("add.", $name, " %0, %1, %2"), |a: $t, b, _| a.wrapping_add(b)),
            ptx(concat!("sub.", $name, " %0, %1, %2"), |a: $t, b, _| a.wrapping_sub(b)),
            ptx(concat!("mul.lo.", $name, " %0, %1, %2"), |a: $t, b, _| a.wrapping_mul(b)),
            ptx(concat!("mad.lo.", $name, " %0, %1, %2, %3"), |a: $t, b, c| {
                a.wrapping_mul(b).wrapping_add(c)
            }),
        ]);
        cases
    }};
}

pub fn cases() -> Vec<Case> {
    let mut cases = vec![
        c("__popc(a)", |a: u32, _, _| (0..32).map(|bit| a >> bit & 1).sum::<u32>()),
        c("__clz(a)", |a: u32, _, _| (0..32).rev().take_while(|bit| a >> bit == 0).count() as u32),
        c("__brev(a)", |a: u32, _, _| (0..32).map(|bit| (a >> bit & 1) << (31 - bit)).sum::<u32>()),
        c("__umulhi(a, b)", |a: u32, b, _| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        c("__umul64hi(a, b)", |a: u64, b, _| ((u128::from(a) * u128::from(b)) >> 64) as u64),
        c("(u64)a * b", |a: u32, b, _| u64::from(a) * u64::from(b)),
        c("(i64)a * b", |a: i32, b, _| i64::from(a) * i64::from(b)),
        c("(i64)(a ^ b)", |a: i32, b, _| i64::from(a ^ b)),
        c_where_defined("abs(a)", |a: i32, _, _| a.checked_abs()),
        // C leaves a count past the width undefined, and PTX clamps it.
        ptx("shl.b32 %0, %1, %2", |a: u32, b, _| a.unbounded_shl(b)),
        ptx("shr.u32 %0, %1, %2", |a: u32, b, _| a.unbounded_shr(b)),
        ptx("shr.s32 %0, %1, %2", |a: i32, b, _| a.unbounded_shr(b as u32)),
        ptx("cvt.u32.u64 lo, %2; shl.b64 %0, %1, lo", |a: u64, b, _| a.unbounded_shl(b as u32)),
        ptx("cvt.u32.u64 lo, %2; shr.u64 %0, %1, lo", |a: u64, b, _| a.unbounded_shr(b as u32)),
        ptx("cvt.u64.u32 %0, %3; mad.wide.u32 %0, %1, %2, %0", |a: u32, b, c| {
            u64::from(a) * u64::from(b) + u64::from(c)
        }),
        ptx("mov.b64 {lo, hi}, %1; mov.b64 %0, {hi, lo}", |a: u64, _, _| a.rotate_left(32)),
        ptx("mov.b32 %0, %2", |_: u32, b, _| b),
        ptx("mov.u64 %0, %2", |_: u64, b, _| b),
        ptx("not.b32 %0, %1", |a: u32, _, _| !a),
        ptx(
            "setp.lt.u64 p, %1, %2; selp.b64 %0, %2, %3, p",
            |a: u64, b, c| if a < b { b } else { c },
        ),
        ptx(
            "setp.lt.u32 p, %1, %2; setp.lt.u32 q, %2, %3; and.pred p, p, q; selp.b32 %0, 1, 0, p",
            |a: u32, b, c| u32::from(a < b && b < c),
        ),
        ptx(
            "setp.lt.u32 p, %1, %2; setp.lt.u32 q, %2, %3; or.pred p, p, q; selp.b32 %0, 1, 0, p",
            |a: u32, b, c| u32::from(a < b || b < c),
        ),
        ptx(
            "mov.pred q, 1; setp.lt.u32 p, %1, %2; @p not.pred q, q; mov.pred p, q; mov.b32 %0, 5; @!p mov.b32 %0, 6",
            |a: u32, b, _| 5 + u32::from(a < b),
        ),
    ];
    cases.extend(
        [
            any_integer!(u32, "u32"),
            any_integer!(i32, "s32"),
            any_integer!(u64, "u64"),
            any_integer!(i64, "s64"),
        ]
        .into_iter()
        .flatten(),
    );
    cases
}
