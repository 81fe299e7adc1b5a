//! Arithmetic, logic and comparisons, as the PTX ISA manual defines them.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use num_traits::{AsPrimitive, Float, PrimInt, WrappingAdd, WrappingMul, WrappingNeg, WrappingSub};

use super::word::{Lanewise, Word, binary, ternary, unary};
use crate::syntax::type_size;

pub(super) fn decode(parts: &[&str]) -> Option<Lanewise> {
    let (&ty, operation) = parts.split_last()?;
    match (operation, ty) {
        (_, "pred") => predicate(operation),
        _ if type_size(ty).is_none() => None,
        // Moves keep every bit, a NaN's payload too.
        (["mov"], _) => Some(unary(|a: u64| a)),
        (["selp"], _) => Some(ternary(|a: u64, b: u64, p: bool| if p { a } else { b })),
        (_, "b32") => bitwise::<u32>(operation),
        (_, "b64") => bitwise::<u64>(operation),
        (_, "u32") => integer::<u32>(operation).or_else(|| wide::<u32, u64>(operation)),
        (_, "s32") => integer::<i32>(operation).or_else(|| wide::<i32, i64>(operation)),
        (_, "u64") => integer::<u64>(operation),
        (_, "s64") => integer::<i64>(operation),
        (_, "f32") => float::<f32>(operation),
        _ => float::<f64>(operation),
    }
}

fn predicate(operation: &[&str]) -> Option<Lanewise> {
    Some(match operation {
        ["mov"] => unary(|a: bool| a),
        ["not"] => unary(|a: bool| !a),
        ["and"] => binary(|a: bool, b: bool| a & b),
        ["or"] => binary(|a: bool, b: bool| a | b),
        ["xor"] => binary(|a: bool, b: bool| a ^ b),
        _ => return None,
    })
}

fn bits<T>() -> u32 {
    8 * size_of::<T>() as u32
}

/// Counts are clamped to the width, where Rust's would wrap.
fn shift_right<T: PrimInt>(a: T, count: u32) -> T {
    match count {
        count if count < bits::<T>() => a >> count as usize,
        _ if a < T::zero() => !T::zero(),
        _ => T::zero(),
    }
}

fn bitwise<T: Word + PrimInt>(operation: &[&str]) -> Option<Lanewise> {
    Some(match operation {
        ["and"] => binary(|a: T, b: T| a & b),
        ["or"] => binary(|a: T, b: T| a | b),
        ["xor"] => binary(|a: T, b: T| a ^ b),
        ["not"] => unary(|a: T| !a),
        ["shl"] => binary(
            |a: T, count: u32| if count < bits::<T>() { a << count as usize } else { T::zero() },
        ),
        ["shr"] => binary(shift_right::<T>),
        ["popc"] => unary(T::count_ones),
        ["clz"] => unary(T::leading_zeros),
        ["brev"] => unary(T::reverse_bits),
        ["setp", test @ ("eq" | "ne")] => return compare::<T>(test),
        _ => return None,
    })
}

fn integer<T>(operation: &[&str]) -> Option<Lanewise>
where
    T: Word + PrimInt + WrappingAdd + WrappingSub + WrappingMul + WrappingNeg + AsPrimitive<i128>,
{
    let narrow = |exact: i128| T::from_lane(exact as u64);
    // Division by zero gives an unspecified value, not a fault.
    let or_ones = move |exact: Option<i128>| narrow(exact.unwrap_or(-1));
    let signed = T::min_value() < T::zero();
    Some(match operation {
        ["add"] => binary(|a: T, b: T| a.wrapping_add(&b)),
        ["sub"] => binary(|a: T, b: T| a.wrapping_sub(&b)),
        ["mul", "lo"] => binary(|a: T, b: T| a.wrapping_mul(&b)),
        ["mul", "hi"] => {
            binary(move |a: T, b: T| narrow(a.as_().wrapping_mul(b.as_()) >> bits::<T>()))
        }
        ["mad", "lo"] => ternary(|a: T, b: T, c: T| a.wrapping_mul(&b).wrapping_add(&c)),
        ["div"] => binary(move |a: T, b: T| or_ones(a.as_().checked_div(b.as_()))),
        ["rem"] => binary(move |a: T, b: T| or_ones(a.as_().checked_rem(b.as_()))),
        ["neg"] if signed => unary(|a: T| a.wrapping_neg()),
        ["abs"] if signed => unary(move |a: T| narrow(a.as_().abs())),
        ["min"] => binary(T::min),
        ["max"] => binary(T::max),
        ["shr"] => binary(shift_right::<T>),
        ["setp", test] => return compare::<T>(test),
        _ => return None,
    })
}

fn wide<T, W>(operation: &[&str]) -> Option<Lanewise>
where
    T: Word + Into<W>,
    W: Word + PrimInt + WrappingAdd,
{
    Some(match operation {
        ["mul", "wide"] => binary(|a: T, b: T| a.into() * b.into()),
        ["mad", "wide"] => ternary(|a: T, b: T, c: W| (a.into() * b.into()).wrapping_add(&c)),
        _ => return None,
    })
}

fn float<T: Word + Float>(operation: &[&str]) -> Option<Lanewise> {
    Some(match operation {
        ["add"] | ["add", "rn"] => binary(|a: T, b: T| a + b),
        ["sub"] | ["sub", "rn"] => binary(|a: T, b: T| a - b),
        ["mul"] | ["mul", "rn"] => binary(|a: T, b: T| a * b),
        ["div", "rn"] => binary(|a: T, b: T| a / b),
        ["fma", "rn"] => ternary(T::mul_add),
        ["rcp", "rn"] => unary(T::recip),
        ["sqrt", "rn"] => unary(T::sqrt),
        ["neg"] => unary(|a: T| -a),
        ["abs"] => unary(T::abs),
        ["copysign"] => binary(|sign: T, magnitude: T| magnitude.copysign(sign)),
        // A number wins over NaN, and -0 is below +0.
        ["min"] => {
            binary(
                |a: T, b: T| {
                    if a < b || b.is_nan() || (a == b && a.is_sign_negative()) { a } else { b }
                },
            )
        }
        ["max"] => {
            binary(
                |a: T, b: T| {
                    if a > b || b.is_nan() || (a == b && b.is_sign_negative()) { a } else { b }
                },
            )
        }
        ["setp", "num"] => binary(|a: T, b: T| a.partial_cmp(&b).is_some()),
        ["setp", "nan"] => binary(|a: T, b: T| a.partial_cmp(&b).is_none()),
        ["setp", test] => match test.strip_suffix('u') {
            Some(test) => {
                let holds = orderings(test)?;
                binary(move |a: T, b: T| {
                    a.partial_cmp(&b).is_none_or(|order| holds.contains(&order))
                })
            }
            None => return compare::<T>(test),
        },
        _ => return None,
    })
}

fn orderings(test: &str) -> Option<&'static [Ordering]> {
    Some(match test {
        "eq" => &[Equal],
        "ne" => &[Less, Greater],
        "lt" => &[Less],
        "le" => &[Less, Equal],
        "gt" => &[Greater],
        "ge" => &[Greater, Equal],
        _ => return None,
    })
}

/// An ordered comparison: false for NaN, even `ne`.
fn compare<T: Word>(test: &str) -> Option<Lanewise> {
    let holds = orderings(test)?;
    let [less, equal, greater] = [Less, Equal, Greater].map(|order| holds.contains(&order));
    Some(binary(move |a: T, b: T| (less & (a < b)) | (equal & (a == b)) | (greater & (a > b))))
}
