//! Numbers as text, with the fewest digits that read back exactly.

use std::fmt::Write;

use ptx_launch::Real;

/// Adds a number to some text. Only one that is very small or very large has an exponent.
pub fn push_digits<T: Real>(text: &mut String, value: T) {
    let (wide, mut buffer) = (value.widen(), zmij::Buffer::new());
    let has_exponent = !matches!(wide.abs(), 0.0 | 1e-5..1e16);
    // This is four times as quick as `Display`, but has its own limits for using an exponent.
    let quick = if size_of::<T>() == 4 { buffer.format(wide as f32) } else { buffer.format(wide) };
    let is_usable = wide.abs() < 1e12 && quick.bytes().any(|byte| byte == b'e') == has_exponent;
    // Writing to a `String` cannot fail.
    let _ = match (is_usable, has_exponent) {
        (true, _) => text.write_str(quick.strip_suffix(".0").unwrap_or(quick)),
        (false, true) => write!(text, "{value:e}"),
        (false, false) => write!(text, "{value}"),
    };
}

pub fn digits<T: Real>(value: T) -> String {
    let mut text = String::new();
    push_digits(&mut text, value);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_extremes_have_an_exponent() {
        let values =
            [0.0, -0.0, 7.0, -2.5, 1e-5, 9.5e-6, 1e-7, 1e15, 1e16, f64::INFINITY, f64::NAN];
        let expected = "0 -0 7 -2.5 0.00001 9.5e-6 1e-7 1000000000000000 1e16 inf NaN";
        assert_eq!(values.map(digits).join(" "), expected);
        let values = [0.1f32, 2e-6, 1e-7, 16_777_216.0, 1e14, 1e16];
        assert_eq!(values.map(digits).join(" "), "0.1 2e-6 1e-7 16777216 100000000000000 1e16");
    }

    #[test]
    fn any_value_reads_back_and_is_as_short_as_can_be() {
        fn check<T: Real + std::str::FromStr>(value: T) {
            let (text, size) = (digits(value), value.widen().abs());
            let plain = size == 0.0 || (1e-5..1e16).contains(&size);
            let standard = if plain { value.to_string() } else { format!("{value:e}") };
            assert_eq!(text.len(), standard.len(), "{text} and {standard}");
            assert!(value.is_nan() || text.parse().ok() == Some(value), "{text} and {standard}");
        }
        for bits in (0..100_000u64).map(|i| i.wrapping_mul(0x9E37_79B9_7F4A_7C15)) {
            check(f64::from_bits(bits));
            check(f32::from_bits((bits >> 32) as u32));
        }
    }
}
