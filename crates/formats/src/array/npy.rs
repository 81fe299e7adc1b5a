//! NumPy's `.npy` files.

use std::io::{self, BufWriter, Read, Write};

use graphalg::Real;
use half::f16;
use npyz::{
    AutoSerialize, DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder,
};
use num_complex::Complex;

use super::binary::{Body, CHUNK_BYTES, Request};
use super::{Array, Values, check_shape, rounded};
use crate::Error;
use crate::error::{Result, unreadable};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself loads no longer header.
const LONGEST_HEADER: usize = 10_000;
/// As much as is kept of an archive's text: enough for the name of a format.
const TEXT_BYTES: u64 = 64;

pub(crate) fn is_npy(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

fn damaged(reason: impl std::fmt::Display) -> Error {
    let reason = reason.to_string();
    let first_line = reason.lines().next().unwrap_or_default().escape_debug();
    Error::Invalid(format!("the .npy file is damaged: {first_line}"))
}

/// npyz trusts the header's length, nesting and sizes, so those are checked before it sees them.
fn read_header(reader: &mut dyn Read) -> Result<NpyHeader> {
    let mut bytes = Vec::new();
    let mut read_more = |len: usize| {
        let start = bytes.len();
        bytes.resize(start + len, 0);
        reader.read_exact(&mut bytes[start..]).map_err(|error| damaged(unreadable(error)))?;
        Ok::<_, Error>(bytes[start..].to_vec())
    };
    let is_first_version = read_more(MAGIC.len() + 2)?[MAGIC.len()] == 1;
    let length = read_more(if is_first_version { 2 } else { 4 })?;
    let length = length.iter().rfold(0, |length, &byte| length << 8 | usize::from(byte));
    if length > LONGEST_HEADER {
        return Err(damaged(format_args!("its header claims {length} bytes")));
    }
    read_more(length)?;
    let text_start = bytes.len() - length;
    let text = &mut bytes[text_start..];
    // Python 2 wrote its long integers as `3L`.
    for i in 1..text.len() {
        if text[i] == b'L' && text[i - 1].is_ascii_digit() {
            text[i] = b' ';
        }
    }
    let text = String::from_utf8_lossy(text);
    if text.contains("[(") {
        return Err(Error::Invalid(
            "the array has records, and only plain numbers can be read".into(),
        ));
    }
    let shape =
        text.split(['(', ')']).nth(1).filter(|_| text.matches(['(', '{', '[']).count() <= 3);
    let lengths =
        shape.unwrap_or("?").split(',').map(str::trim).filter(|length| !length.is_empty());
    let size = lengths
        .map(str::parse::<u64>)
        .try_fold(1, |size: u64, length| size.checked_mul(length.ok()?.max(1)));
    if size.is_none() || text.contains("': [") {
        return Err(damaged("its header has no possible shape"));
    }
    NpyHeader::from_reader(&bytes[..]).map_err(damaged)
}

/// What one of an archive's files holds.
pub(super) enum Member {
    Numbers(Array),
    /// The start of some text, or nothing for Python's objects, which are never unpickled.
    Text(String),
}

pub(super) fn read_member(reader: &mut dyn Read, request: Request) -> Result<Member> {
    use TypeChar::{ByteStr, Object, UnicodeStr};

    let header = read_header(reader)?;
    let mut start = Vec::new();
    match header.dtype() {
        DType::Plain(ty) if matches!(ty.type_char(), ByteStr | UnicodeStr) => {
            reader.take(TEXT_BYTES).read_to_end(&mut start).map_err(unreadable)?;
        }
        DType::Plain(ty) if ty.type_char() == Object => {}
        _ => return read_values(reader, header, request).map(Member::Numbers),
    }
    // Without its zeros, NumPy's UTF-32 is ASCII too.
    Ok(Member::Text(start.into_iter().filter(|&byte| byte != 0).map(char::from).collect()))
}

pub(crate) fn read(reader: &mut dyn Read) -> Result<Array> {
    read_requested(reader, Request::default())
}

pub(super) fn read_requested(reader: &mut dyn Read, request: Request) -> Result<Array> {
    let header = read_header(reader)?;
    read_values(reader, header, request)
}

fn read_values(reader: &mut dyn Read, header: NpyHeader, request: Request) -> Result<Array> {
    use TypeChar::{Bool, Complex, Float, Int, Uint};
    use Values::{Booleans, ComplexDouble, ComplexSingle, Double, Indices, Single};

    let DType::Plain(ty) = header.dtype() else {
        return Err(damaged("its type is not a plain one"));
    };
    let shape: Vec<usize> = header.shape().iter().map(|&len| len as usize).collect();
    let (by_column, big_endian) =
        (header.order() == Order::Fortran, ty.endianness() == Endianness::Big);
    let body = Body { reader, shape: &shape, by_column, big_endian, request };
    let complex = request.allows_complex;
    let values = match (ty.type_char(), ty.size_field()) {
        (Float, 2) => Single(body.read_as(|bits| f16::from_bits(bits).to_f32())?),
        (Float, 4) => Single(body.read()?),
        (Float, 8) => Double(body.read()?),
        (Bool, 1) => Booleans(body.read::<u8>()?.into_iter().map(|byte| byte != 0).collect()),
        (Int, 1) => Double(body.read_as::<i8, _>(f64::from)?),
        (Int, 2) => Double(body.read_as::<i16, _>(f64::from)?),
        (Int, 4) => Double(body.read_as::<i32, _>(f64::from)?),
        (Int, 8) => Double(body.read_as(|value: i64| value as f64)?),
        (Uint, 1) => Indices(body.read_as::<u8, _>(u32::from)?),
        (Uint, 2) => Indices(body.read_as::<u16, _>(u32::from)?),
        (Uint, 4) => Indices(body.read()?),
        (Uint, 8) => Double(body.read_as(|value: u64| value as f64)?),
        (Complex, 8) if complex => ComplexSingle(body.read_complex()?),
        (Complex, 16) if complex => ComplexDouble(body.read_complex()?),
        (Complex, _) if !complex => {
            return Err(Error::Invalid(format!(
                "the array is complex (`{ty}`), and only real numbers can be read"
            )));
        }
        _ => {
            return Err(Error::Invalid(format!(
                "the type `{ty}` cannot be read: save the array as float32 or float64"
            )));
        }
    };
    Ok(Array { shape: request.shape(shape), values, notes: Vec::new() })
}

pub(super) fn write<S: AutoSerialize>(
    writer: impl Write,
    shape: &[usize],
    values: impl Iterator<Item = S>,
) -> io::Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&len| len as u64).collect();
    let writer = BufWriter::with_capacity(CHUNK_BYTES, writer);
    let mut file = WriteOptions::new().default_dtype().shape(&shape).writer(writer).begin_nd()?;
    file.extend(values)?;
    file.finish()
}

/// Writes row-major `values` as a `.npy` file of the given shape, in their own precision.
pub fn write_npy<T: Real>(writer: impl Write, shape: &[usize], values: &[T]) -> io::Result<()> {
    check_shape(shape, values.len())
        .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
    let values = values.iter().map(|value| value.widen());
    if size_of::<T>() == 4 {
        write(writer, shape, values.map(|value| value as f32))
    } else {
        write(writer, shape, values)
    }
}

/// As [`write_npy`], for complex values.
pub fn write_complex_npy<T: Real>(
    writer: impl Write,
    shape: &[usize],
    values: &[Complex<T>],
) -> io::Result<()> {
    check_shape(shape, values.len())
        .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
    if size_of::<T>() == 4 {
        write(writer, shape, values.iter().map(rounded::<T, f32>))
    } else {
        write(writer, shape, values.iter().map(rounded::<T, f64>))
    }
}
