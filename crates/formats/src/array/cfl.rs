//! BART's pairs of files: sizes in `NAME.hdr`, and complex `f32` values by columns in `NAME.cfl`.

use std::io::{self, Read, Write};

use graphalg::Real;
use num_complex::Complex;

use super::binary::{Body, Request};
use super::transpose::transposed_with;
use super::{Array, Values, check_shape, rounded};
use crate::Error;
use crate::error::{Result, unreadable};
use crate::limits::check_memory;
use crate::text::quote;

const AXES: usize = 16;
/// Beside the sizes there is only the command that made the file.
const LONGEST_HEADER: usize = 1 << 20;
const VALUE_BYTES: usize = 8;

fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the .hdr file is damaged: {reason}"))
}

fn size(word: &str) -> Result<usize> {
    let size = word.parse().ok().filter(|&size| size > 0);
    size.ok_or_else(|| damaged(format_args!("{} is not a possible size", quote(word))))
}

fn read_shape(header: &mut dyn Read) -> Result<Vec<usize>> {
    let mut bytes = Vec::new();
    let read = header.take(LONGEST_HEADER as u64 + 1).read_to_end(&mut bytes);
    if read.map_err(|error| unreadable(error).within("the .hdr file"))? > LONGEST_HEADER {
        return Err(damaged("it is longer than 1 MiB"));
    }
    let text = String::from_utf8_lossy(&bytes);
    let is_heading =
        |line: &str| line.strip_prefix('#').is_some_and(|name| name.trim() == "Dimensions");
    let lines = text.trim_start_matches('\u{FEFF}').split(['\n', '\r']).map(str::trim);
    let mut lines = lines.skip_while(|line| !is_heading(line));
    lines.next().ok_or_else(|| damaged("it has no line `# Dimensions`"))?;
    if lines.clone().any(is_heading) {
        return Err(damaged("it has `# Dimensions` twice"));
    }
    let words = lines.take_while(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
    let mut shape = words.map(size).collect::<Result<Vec<_>>>()?;
    while let [_, .., 1] = shape[..] {
        shape.pop();
    }
    match shape.len() {
        0 => Err(damaged("no sizes follow `# Dimensions`")),
        1..=AXES => Ok(shape),
        axes => Err(damaged(format_args!("it has {axes} sizes, and the most is {AXES}"))),
    }
}

/// Reads a complex array from BART's two files, `NAME.hdr` and `NAME.cfl`.
///
/// The shape is the header's, without the 1s at its end. The values are in row-major order, like
/// those of any [`Array`].
///
/// ```
/// let by_column = [1.0f32, 1.0, 0.0, 3.0, 2.0, 0.0, 4.0, 0.0].map(f32::to_le_bytes);
/// let array = formats::read_cfl("# Dimensions\n2 2 1 1".as_bytes(), by_column.as_flattened())?;
/// assert_eq!(array.shape(), [2, 2]);
/// assert_eq!(array.to_complex::<f32>()[1].re, 2.0);
/// # Ok::<(), formats::Error>(())
/// ```
pub fn read_cfl(mut header: impl Read, mut values: impl Read) -> Result<Array> {
    read(&mut header, &mut values, Request::default())
}

/// As [`read_cfl`], with the axes reversed, so that the values stay in the file's order.
#[doc(hidden)]
pub fn read_transposed_cfl(mut header: impl Read, mut values: impl Read) -> Result<Array> {
    read(&mut header, &mut values, Request { transposed: true, ..Request::default() })
}

fn read(header: &mut dyn Read, values: &mut dyn Read, request: Request) -> Result<Array> {
    let shape = read_shape(header)?;
    if shape.iter().try_fold(VALUE_BYTES, |bytes, &len| bytes.checked_mul(len)).is_none() {
        return Err(damaged(format_args!("no array can have the shape {shape:?}")));
    }
    let body = Body { reader: values, shape: &shape, by_column: true, big_endian: false, request };
    let values = Values::ComplexSingle(body.read_complex()?);
    Ok(Array { shape: request.shape(shape), values, notes: Vec::new() })
}

fn check_writable<T: Real>(shape: &[usize], data: &[Complex<T>]) -> Result<()> {
    check_shape(shape, data.len())?;
    if data.is_empty() || shape.len() > AXES {
        return Err(Error::Invalid(format!(
            "a .cfl file has at most {AXES} axes and at least one value, so not the shape {shape:?}"
        )));
    }
    let mut parts = data.iter().flat_map(|value| [value.re, value.im]).map(T::widen);
    if let Some(part) = parts.find(|&part| part.is_finite() && (part as f32).is_infinite()) {
        return Err(Error::Invalid(format!("{part:e} overflows the f32 of a .cfl file")));
    }
    check_memory(data.len() * VALUE_BYTES, format_args!("a copy of shape {shape:?}"))
}

/// Writes row-major `data` of the given shape as BART's two files, `NAME.hdr` and `NAME.cfl`,
/// rounded to `f32`.
pub fn write_cfl<T: Real>(
    mut header: impl Write,
    mut values: impl Write,
    shape: &[usize],
    data: &[Complex<T>],
) -> io::Result<()> {
    check_writable(shape, data)
        .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
    let by_column = transposed_with(data, shape, |value| {
        let Complex { re, im } = rounded::<T, f32>(&value);
        [re.to_le_bytes(), im.to_le_bytes()]
    });
    values.write_all(by_column.as_flattened().as_flattened())?;
    values.flush()?;
    let sizes: Vec<_> = (0..AXES).map(|axis| shape.get(axis).unwrap_or(&1).to_string()).collect();
    header.write_all(format!("# Dimensions\n{}\n", sizes.join(" ")).as_bytes())?;
    header.flush()
}
