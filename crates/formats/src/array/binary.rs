//! Values that lie one after another in a file, by rows or by columns.

use std::io::{ErrorKind, Read};

use bytemuck::{Pod, cast_slice_mut};
use num_complex::Complex;

use super::transpose::{Stripes, Value, band_rows, long_axes, transposed};
use crate::error::{Result, unreadable};
use crate::limits::{check_memory, zeros};
use crate::{Error, pipeline};

pub(super) const CHUNK_BYTES: usize = 1 << 16;
/// The most that is asked of a reader at once, so that one can show its progress.
const LONGEST_READ: usize = 1 << 22;

/// What the caller wants of an array, and knows of its file.
#[derive(Clone, Copy, Default)]
pub(super) struct Request {
    pub allows_complex: bool,
    /// Whether the array is to have its axes reversed.
    pub transposed: bool,
    /// The size of the file, or 0. A header that claims more is not trusted with memory.
    pub file_bytes: u64,
}

impl Request {
    /// The shape in which an array of this shape is wanted.
    pub fn shape(self, mut shape: Vec<usize>) -> Vec<usize> {
        if self.transposed {
            shape.reverse();
        }
        shape
    }
}

/// The rest of a file, which must be exactly an array of this shape.
pub(super) struct Body<'r> {
    pub reader: &'r mut dyn Read,
    pub shape: &'r [usize],
    pub by_column: bool,
    pub big_endian: bool,
    pub request: Request,
}

/// Sets some values to the next ones of a file.
type Fill<'f, T> = dyn FnMut(&mut Bytes<'_>, &mut [T]) -> Result<()> + 'f;

impl Body<'_> {
    /// Values that are kept as they are stored. They are read straight into their places.
    pub fn read<T: Value>(self) -> Result<Vec<T>> {
        self.arrange(size_of::<T>(), &mut |bytes, values| bytes.fill(values, size_of::<T>()))
    }

    pub fn read_complex<T: Value>(self) -> Result<Vec<Complex<T>>> {
        let fill: &mut Fill<'_, [T; 2]> = &mut |bytes, pairs| bytes.fill(pairs, size_of::<T>());
        let pairs = self.arrange(2 * size_of::<T>(), fill)?;
        Ok(pairs.into_iter().map(|[re, im]| Complex::new(re, im)).collect())
    }

    pub fn read_as<S: Pod, T: Value>(self, convert: impl Fn(S) -> T) -> Result<Vec<T>> {
        let mut chunk = vec![S::zeroed(); CHUNK_BYTES / size_of::<S>()];
        self.arrange(size_of::<S>(), &mut |bytes, values| {
            for values in values.chunks_mut(chunk.len()) {
                let chunk = &mut chunk[..values.len()];
                bytes.fill(chunk, size_of::<S>())?;
                values.iter_mut().zip(chunk).for_each(|(value, stored)| *value = convert(*stored));
            }
            Ok(())
        })
    }

    /// The values in the order that is wanted. Each takes `stored_size` bytes of the file.
    fn arrange<T: Value>(self, stored_size: usize, fill: &mut Fill<'_, T>) -> Result<Vec<T>> {
        let Self { reader, shape, by_column, big_endian, request } = self;
        let count = shape.iter().copied().fold(1, usize::saturating_mul);
        let needed = count.saturating_mul(stored_size);
        let mut axes = long_axes(shape);
        if by_column {
            axes.reverse();
        }
        let is_reordered = by_column != request.transposed && axes.len() > 1 && count > 0;
        // The very first band writes all over the array, so the file must be known to be as large.
        let is_banded = is_reordered
            && needed as u64 <= request.file_bytes
            && matches!(axes[..], [height, width] if height > 2 * band_rows::<T>(width));
        let copied = if is_banded {
            let bands = pipeline::ROOM * rayon::current_num_threads();
            (bands * band_rows::<T>(axes[1])).saturating_mul(axes[1]).min(count)
        } else {
            count * usize::from(is_reordered)
        };
        let held = count.saturating_add(copied).saturating_mul(size_of::<T>());
        check_memory(held, format_args!("an array of shape {shape:?}"))?;

        let swaps = big_endian != cfg!(target_endian = "big");
        let mut bytes = Bytes { reader, shape, swaps, needed, found: 0 };
        let mut values = zeros(count);
        match is_banded {
            true => fill_by_bands(&mut values, axes[1], &mut |band| fill(&mut bytes, band)),
            false => fill(&mut bytes, &mut values),
        }?;
        bytes.check_end()?;
        Ok(if is_reordered && !is_banded { transposed(&values, &axes) } else { values })
    }
}

/// Fills a matrix that is stored by columns from a source of its rows, a band of them at a time.
fn fill_by_bands<T: Value>(
    matrix: &mut [T],
    width: usize,
    fill: &mut dyn FnMut(&mut [T]) -> Result<()>,
) -> Result<()> {
    let (rows, mut left) = (band_rows::<T>(width), matrix.len());
    let mut read = |band: &mut Vec<T>| {
        let len = left.min(rows * width);
        left -= len;
        if band.len() != len {
            *band = zeros(len);
        }
        fill(band).map(|()| (len > 0).then_some(1))
    };
    let stripes = Stripes::of(matrix, width);
    pipeline::run(&mut read, &|number, band| stripes.place(band, number * rows), &mut Ok)
}

/// The bytes of an array, counted against its shape.
struct Bytes<'r> {
    reader: &'r mut dyn Read,
    shape: &'r [usize],
    /// Whether the file's numbers have the other byte order.
    swaps: bool,
    needed: usize,
    found: usize,
}

impl Bytes<'_> {
    /// Fills values that are made of numbers of `number_size` bytes.
    fn fill<T: Pod>(&mut self, values: &mut [T], number_size: usize) -> Result<()> {
        for bytes in cast_slice_mut(values).chunks_mut(LONGEST_READ) {
            if !self.try_fill(bytes)? {
                return Err(self.mismatch(self.found));
            }
            if self.swaps {
                bytes.chunks_exact_mut(number_size).for_each(<[u8]>::reverse);
            }
        }
        Ok(())
    }

    /// Says whether the file had so many more bytes.
    fn try_fill(&mut self, mut bytes: &mut [u8]) -> Result<bool> {
        while !bytes.is_empty() {
            match self.reader.read(bytes) {
                Ok(0) => return Ok(false),
                Ok(len) => {
                    self.found += len;
                    bytes = &mut bytes[len..];
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(unreadable(error)),
            }
        }
        Ok(true)
    }

    fn check_end(&mut self) -> Result<()> {
        if self.try_fill(&mut [0])? { Err(self.mismatch("more")) } else { Ok(()) }
    }

    fn mismatch(&self, found: impl std::fmt::Display) -> Error {
        let Self { shape, needed, .. } = self;
        Error::Invalid(format!(
            "an array of shape {shape:?} needs {needed} bytes, but the file has {found}"
        ))
    }
}
