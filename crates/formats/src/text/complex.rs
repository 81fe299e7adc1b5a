//! Complex numbers, as NumPy, MATLAB, R and Julia write them: `(1+2j)`, `1+2i`, `1.0 - 2.0im`.

use num_complex::Complex;

/// Where the imaginary part's sign is, if there is a real part before it.
fn sign_between(text: &str) -> Option<usize> {
    let is_between = |&(i, _): &(usize, &str)| i > 0 && !text[..i].ends_with(['e', 'E', 'd', 'D']);
    text.match_indices(['+', '-']).find(is_between).map(|(i, _)| i)
}

/// A field without its brackets and its imaginary unit, if it has that unit.
fn without_unit(field: &str) -> Option<&str> {
    let inside = field.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let text = inside.unwrap_or(field).trim_end();
    text.strip_suffix("im").or_else(|| text.strip_suffix(['i', 'j', 'I', 'J']))
}

/// The value of a field that has an imaginary part. `number` reads each part.
pub(crate) fn complex(field: &str, number: impl Fn(&str) -> Option<f64>) -> Option<Complex<f64>> {
    let text = without_unit(field)?.trim().replace('−', "-");
    let Some(sign) = sign_between(&text) else {
        // Without a digit, `nani` is a word.
        let im = number(&text).filter(|_| text.contains(|c: char| c.is_ascii_digit()))?;
        return Some(Complex::new(0.0, im));
    };
    // Older releases of NumPy wrote `1+-2j`.
    let (re, im) = (number(text[..sign].trim_end())?, number(text[sign + 1..].trim_start())?);
    Some(Complex::new(re, if text[sign..].starts_with('-') { -im } else { im }))
}

/// Whether a field may be the end of a complex number that has blanks in it.
pub(crate) fn is_imaginary_alone(field: &str) -> bool {
    without_unit(field).is_some_and(|text| {
        text.contains(|c: char| c.is_ascii_digit()) && sign_between(text).is_none()
    })
}

/// Whether a field seems meant as a complex number, be it one or not.
pub(crate) fn looks_complex(field: &str) -> bool {
    field.contains(|c: char| c.is_ascii_digit())
        && field.trim_end_matches(')').ends_with(['j', 'i'])
}
