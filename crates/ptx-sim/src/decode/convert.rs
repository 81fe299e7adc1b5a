//! Conversions between types (`cvt`) and between address spaces (`cvta`).

use num_traits::AsPrimitive;

use super::word::{Lanewise, Word, unary};
use crate::memory::SHARED_WINDOW;

pub(super) fn decode(parts: &[&str]) -> Option<Lanewise> {
    Some(match parts {
        ["cvta", "global", "u64"] | ["cvta", "to", "global", "u64"] => unary(|a: u64| a),
        ["cvta", "shared", "u64"] => unary(|a: u64| a.wrapping_add(SHARED_WINDOW)),
        ["cvta", "to", "shared", "u64"] => unary(|a: u64| a.wrapping_sub(SHARED_WINDOW)),
        ["cvt", "f64", "f32"] => unary(|a: f32| f64::from(a)),
        ["cvt", "rn", "f32", "f64"] => unary(|a: f64| a as f32),
        ["cvt", rounding, to, "f32"] => from_float::<f32>(rounding, to)?,
        ["cvt", rounding, to, "f64"] => from_float::<f64>(rounding, to)?,
        ["cvt", to @ .., "u32"] => from_integer::<u32>(to)?,
        ["cvt", to @ .., "s32"] => from_integer::<i32>(to)?,
        ["cvt", to @ .., "u64"] => from_integer::<u64>(to)?,
        ["cvt", to @ .., "s64"] => from_integer::<i64>(to)?,
        _ => return None,
    })
}

fn from_integer<T: Word + AsPrimitive<i64> + AsPrimitive<f32> + AsPrimitive<f64>>(
    to: &[&str],
) -> Option<Lanewise> {
    let extend = <T as AsPrimitive<i64>>::as_;
    Some(match to {
        ["u32"] => unary(move |a: T| extend(a) as u32),
        ["s32"] => unary(move |a: T| extend(a) as i32),
        ["u64" | "s64"] => unary(extend),
        ["rn", "f32"] => unary(<T as AsPrimitive<f32>>::as_),
        ["rn", "f64"] => unary(<T as AsPrimitive<f64>>::as_),
        _ => return None,
    })
}

fn from_float<T: Word + Into<f64>>(rounding: &str, to: &str) -> Option<Lanewise> {
    let round = match rounding {
        "rni" => f64::round_ties_even,
        "rzi" => f64::trunc,
        "rmi" => f64::floor,
        "rpi" => f64::ceil,
        _ => return None,
    };
    Some(match (to, size_of::<T>()) {
        ("u32", _) => to_integer::<T, u32>(round),
        ("s32", _) => to_integer::<T, i32>(round),
        ("u64", _) => to_integer::<T, u64>(round),
        ("s64", _) => to_integer::<T, i64>(round),
        ("f32", 4) => unary(move |a: T| round(a.into()) as f32),
        ("f64", 8) => unary(move |a: T| round(a.into())),
        _ => return None,
    })
}

/// Clamps to the range. NaN becomes 0 between 32-bit types, and otherwise just the top bit.
fn to_integer<T: Word + Into<f64>, I: Word>(round: fn(f64) -> f64) -> Lanewise
where
    f64: AsPrimitive<I>,
{
    let narrow = size_of::<T>() == 4 && size_of::<I>() == 4;
    let for_nan = I::from_lane(if narrow { 0 } else { 1 << (8 * size_of::<I>() - 1) });
    unary(move |a: T| if a.into().is_nan() { for_nan } else { round(a.into()).as_() })
}
