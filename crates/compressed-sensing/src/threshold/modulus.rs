//! The modulus of a complex value, and its thresholds, with the same bits on both devices.
//!
//! Very large or small parts are first scaled by a power of two. That is exact, so no square
//! overflows or underflows, and 5 + 12i still has the modulus 13.

use ptx_launch::Real;
use ptx_launch::ptx::Val;

/// The greatest part that needs no scaling, and the scale for one below its reciprocal.
fn limit_and_scale<T: Real>() -> [T; 2] {
    let greatest_exponent = if size_of::<T>() == 4 { f32::MAX_EXP } else { f64::MAX_EXP };
    let power =
        |eighths: i32| f64::from_bits(((1023 + greatest_exponent / 8 * eighths) as u64) << 52);
    [T::of(power(3)), T::of(power(6))]
}

/// The modulus times a scale that keeps it in range, and that scale.
#[inline]
pub(crate) fn scaled_modulus<T: Real>([re, im]: [T; 2]) -> (T, T) {
    let ([limit, up], size) = (limit_and_scale::<T>(), re.abs() + im.abs());
    let scale = if size < limit.recip() { up } else { T::one() };
    let scale = if size > limit { up.recip() } else { scale };
    let (re, im) = (re * scale, im * scale);
    ((re * re + im * im).sqrt(), scale)
}

pub(crate) fn emit_scaled_modulus<'k, T: Real>(
    [re, im]: [Val<'k, T>; 2],
) -> (Val<'k, T>, Val<'k, T>) {
    let ([limit, up], size) = (limit_and_scale::<T>(), re.abs() + im.abs());
    let scale = size.gt(limit).select(up.recip(), size.lt(limit.recip()).select(up, T::one()));
    let (re, im) = (re * scale, im * scale);
    ((re * re + im * im).sqrt(), scale)
}

#[inline]
pub(crate) fn modulus<T: Real>(value: [T; 2]) -> T {
    let (scaled, scale) = scaled_modulus(value);
    scaled / scale
}

pub(crate) fn emit_modulus<'k, T: Real>(value: [Val<'k, T>; 2]) -> Val<'k, T> {
    let (scaled, scale) = emit_scaled_modulus(value);
    scaled / scale
}

/// Shortens a value by `lambda`. One that is not finite stays as it is.
#[inline]
pub(crate) fn soft_pair<T: Real>(value: [T; 2], lambda: T) -> [T; 2] {
    let (length, scale) = scaled_modulus(value);
    if length <= lambda * scale {
        [T::zero(); 2]
    } else if length < T::infinity() {
        value.map(|part| part - part * scale / length * lambda)
    } else {
        value
    }
}

pub(crate) fn emit_soft_pair<'k, T: Real>(
    value: [Val<'k, T>; 2],
    lambda: Val<'k, T>,
) -> [Val<'k, T>; 2] {
    let (length, scale) = emit_scaled_modulus(value);
    let (vanishes, is_finite) = (length.le(lambda * scale), length.lt(T::infinity()));
    value.map(|part| {
        let shortened = part - part * scale / length * lambda;
        vanishes.select(T::zero(), is_finite.select(shortened, part))
    })
}

#[inline]
pub(super) fn hard_pair<T: Real>(value: [T; 2], threshold: T) -> [T; 2] {
    let (length, scale) = scaled_modulus(value);
    if length <= threshold * scale { [T::zero(); 2] } else { value }
}

pub(super) fn emit_hard_pair<'k, T: Real>(
    value: [Val<'k, T>; 2],
    threshold: Val<'k, T>,
) -> [Val<'k, T>; 2] {
    let (length, scale) = emit_scaled_modulus(value);
    let vanishes = length.le(threshold * scale);
    value.map(|part| vanishes.select(T::zero(), part))
}
