//! Numbers, as programs and people write them.

use super::{LineResult, looks_complex, quote};

/// What spreadsheets, data frames and people write where a number is missing.
const PLACEHOLDERS: [&str; 14] = [
    "", "?", "NA", "N/A", "<NA>", "null", "None", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?",
    "#NUM!", "#NULL!",
];

/// Whether a field says that a number is missing, and so is neither a comment nor a column's name.
pub(crate) fn is_missing(field: &str) -> bool {
    PLACEHOLDERS.iter().any(|placeholder| field.eq_ignore_ascii_case(placeholder))
}

pub(crate) fn number(field: &str) -> LineResult<f64> {
    fast_float2::parse(field).ok().or_else(|| respelled(field)).ok_or_else(|| fault(field))
}

/// Fortran's exponents, a typesetter's signs, and the C runtimes' infinities and NaNs.
#[cold]
fn respelled(field: &str) -> Option<f64> {
    let text = field.to_ascii_lowercase().replace('−', "-").replace('∞', "inf");
    let text = match text.trim_start_matches(['+', '-']) {
        "1.#inf" | "1.#inf00" => text.replace("1.#", "").replace("00", ""),
        "1.#qnan" | "1.#qnan0" | "1.#ind" | "1.#ind00" | "nan(ind)" => "nan".to_owned(),
        _ => text.replace('d', "e"),
    };
    fast_float2::parse(text).ok()
}

#[cold]
fn fault(field: &str) -> String {
    let is_number = |text: &str| fast_float2::parse::<f64, _>(text).is_ok();
    let cause = match field {
        "" => return "a number is missing".to_owned(),
        _ if field.starts_with('{') => {
            "is a dictionary: in NetworkX, write the file with data=['weight'], or --skip the lines above its first edge"
        }
        _ if looks_complex(field) => "is complex, and only real numbers can be read",
        _ if field.split_once(',').is_some_and(|(_, after)| after.len() != 3)
            && is_number(&field.replace(',', ".")) =>
        {
            "has a decimal comma: save it with a decimal point"
        }
        _ if is_number(&field.replace([',', '.', '\'', ' ', '\u{A0}', '\u{202F}'], "")) => {
            "has digits in groups: save it with a decimal point and no thousands separators"
        }
        _ => "is not a number",
    };
    format!("{} {cause}", quote(field))
}

pub(crate) fn finite_weight(weight: f64) -> LineResult<f64> {
    match weight.is_finite() {
        true => Ok(weight),
        false => Err(format!("the weight is {weight}, which is not finite")),
    }
}
