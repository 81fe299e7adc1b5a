//! NumPy's `.npy` files.

use std::io::{self, Write};

use graphalg::Real;
use npyz::{
    AutoSerialize, DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar, WriteOptions,
    WriterBuilder,
};

use super::{Array, Values};
use crate::Error;
use crate::error::Result;

const MAGIC: &[u8] = b"\x93NUMPY";

pub(crate) fn is_npy(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

fn damaged(error: io::Error) -> Error {
    Error::Invalid(format!("the .npy file is damaged: {error}"))
}

pub(super) fn read(mut bytes: &[u8]) -> Result<Array> {
    let header = NpyHeader::from_reader(&mut bytes).map_err(damaged)?;
    let DType::Plain(ty) = header.dtype() else {
        return Err(Error::Invalid(
            "the array has records, and only plain numbers can be read".into(),
        ));
    };
    let shape: Vec<usize> = header.shape().iter().map(|&len| len as usize).collect();
    let needed =
        shape.iter().fold(ty.size_field() as usize, |bytes, &len| bytes.saturating_mul(len));
    let complete = match bytes.len() {
        len if len == needed => Ok(bytes),
        len => Err(Error::Invalid(format!(
            "an array of shape {shape:?} needs {needed} bytes, but the file has {len}"
        ))),
    };
    let values = match (ty.type_char(), ty.size_field()) {
        (TypeChar::Float, 4) => Values::Single(values(header, complete?, |x: f32| x)?),
        (TypeChar::Float, 8) => Values::Double(values(header, complete?, |x: f64| x)?),
        (TypeChar::Bool, _) => Values::Double(values::<bool, _>(header, complete?, f64::from)?),
        (TypeChar::Int, 1) => Values::Double(values::<i8, _>(header, complete?, f64::from)?),
        (TypeChar::Int, 2) => Values::Double(values::<i16, _>(header, complete?, f64::from)?),
        (TypeChar::Int, 4) => Values::Double(values::<i32, _>(header, complete?, f64::from)?),
        (TypeChar::Int, 8) => Values::Double(values(header, complete?, |x: i64| x as f64)?),
        (TypeChar::Uint, 1) => Values::Double(values::<u8, _>(header, complete?, f64::from)?),
        (TypeChar::Uint, 2) => Values::Double(values::<u16, _>(header, complete?, f64::from)?),
        (TypeChar::Uint, 4) => Values::Double(values::<u32, _>(header, complete?, f64::from)?),
        (TypeChar::Uint, 8) => Values::Double(values(header, complete?, |x: u64| x as f64)?),
        (TypeChar::Complex, _) => {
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
    Ok(Array { shape, values })
}

/// The values in row-major order.
fn values<S: Deserialize + Copy, T>(
    header: NpyHeader,
    bytes: &[u8],
    convert: impl Fn(S) -> T,
) -> Result<Vec<T>> {
    let stored: Vec<S> = NpyFile::with_header(header.clone(), bytes).into_vec().map_err(damaged)?;
    if header.order() == Order::C {
        return Ok(stored.into_iter().map(convert).collect());
    }
    let stored_at = |position: u64| {
        let axes = header.shape().iter().zip(header.strides());
        axes.rfold((position, 0), |(rest, at), (len, stride)| {
            (rest / len, at + rest % len * stride)
        })
        .1
    };
    Ok((0..stored.len() as u64)
        .map(|position| convert(stored[stored_at(position) as usize]))
        .collect())
}

/// Writes row-major `values` as a `.npy` file of the given shape, in their own precision.
pub fn write_npy<T: Real>(writer: impl Write, shape: &[usize], values: &[T]) -> io::Result<()> {
    fn write<S: AutoSerialize>(
        writer: impl Write,
        shape: &[u64],
        values: impl Iterator<Item = S>,
    ) -> io::Result<()> {
        let mut file =
            WriteOptions::new().default_dtype().shape(shape).writer(writer).begin_nd()?;
        file.extend(values)?;
        file.finish()
    }
    if shape.iter().try_fold(1, |product: usize, &len| product.checked_mul(len))
        != Some(values.len())
    {
        let message = format!("{} values do not have the shape {shape:?}", values.len());
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    }
    let shape: Vec<u64> = shape.iter().map(|&len| len as u64).collect();
    let values = values.iter().map(|value| value.widen());
    if size_of::<T>() == 4 {
        write(writer, &shape, values.map(|value| value as f32))
    } else {
        write(writer, &shape, values)
    }
}
