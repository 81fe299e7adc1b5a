//! Reverses the axes of row-major values, which also puts them in column-major order.

#[cfg(target_arch = "x86_64")]
mod avx2;

use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;
use ptx_launch::unstable::parallel::*;

use crate::limits::zeros;

/// So many values and their copies fit in the nearest cache.
const BLOCK_VALUES: usize = 2048;
/// The side of a square that is turned over in registers.
const TILE: usize = 8;
/// A band of rows stays in the cache from being read to being placed.
const BAND_BYTES: usize = 1 << 19;
/// With fewer rows, a band gives each column too few cache lines, and with more, its buffers cost
/// page faults. 48 MB take about as long with 16 to 64.
const LEAST_BAND_ROWS: usize = 32;
/// For each thread, so that one is seldom found busy.
const STRIPES: usize = 8;

/// What an array is made of.
pub(super) trait Value: Pod + Default + Send + Sync {}

impl<T: Pod + Default + Send + Sync> Value for T {}

/// The lengths of the axes along which there is anything to move.
pub(super) fn long_axes(shape: &[usize]) -> Vec<usize> {
    shape.iter().copied().filter(|&len| len != 1).collect()
}

pub(super) fn transposed<T: Value>(source: &[T], shape: &[usize]) -> Vec<T> {
    let ([_, width], 1..) = (&long_axes(shape)[..], source.len()) else {
        return transposed_singly(source, shape);
    };
    let (mut target, rows) = (zeros(source.len()), band_rows::<T>(*width));
    let stripes = Stripes::of(&mut target, *width);
    let bands = source.par_chunks(rows * width).enumerate();
    bands.for_each(|(number, band)| stripes.place(band, number * rows));
    target
}

/// How many rows of a matrix to place at a time.
pub(super) fn band_rows<T>(width: usize) -> usize {
    (BAND_BYTES / size_of::<T>() / width).next_multiple_of(TILE).max(LEAST_BAND_ROWS)
}

/// A matrix that is stored by columns, cut into stripes of them. Threads that place different bands
/// of rows take the stripes in turn.
pub(super) struct Stripes<'m, T> {
    /// Each has the number of its first column.
    stripes: Vec<(usize, Mutex<&'m mut [T]>)>,
    width: usize,
    height: usize,
}

impl<'m, T: Value> Stripes<'m, T> {
    pub fn of(matrix: &'m mut [T], width: usize) -> Self {
        let height = matrix.len() / width;
        let columns = width.div_ceil(STRIPES * rayon::current_num_threads()).next_multiple_of(TILE);
        let stripes =
            (0..).step_by(columns).zip(matrix.chunks_mut(columns * height).map(Mutex::new));
        Self { stripes: stripes.collect(), width, height }
    }

    /// Puts some rows in their places, from `first_row` on.
    pub fn place(&self, band: &[T], first_row: usize) {
        let Self { width, height, .. } = *self;
        let rows = band.len() / width;
        let place_in = |first_column: usize, stripe: &mut [T]| {
            for (group, columns) in stripe.chunks_mut(TILE * height).enumerate() {
                let band = &band[first_column + group * TILE..];
                Group { band, width, rows, columns, height, first_row }.place();
            }
        };
        let mut busy = Vec::new();
        for (first_column, stripe) in &self.stripes {
            match stripe.try_lock() {
                Ok(mut stripe) => place_in(*first_column, &mut stripe),
                Err(_) => busy.push((*first_column, stripe)),
            }
        }
        for (first_column, stripe) in busy {
            place_in(first_column, &mut stripe.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }
}

/// Up to [`TILE`] whole columns, and a band of rows from its first value for them.
struct Group<'a, T> {
    band: &'a [T],
    width: usize,
    rows: usize,
    columns: &'a mut [T],
    height: usize,
    first_row: usize,
}

impl<T: Pod> Group<'_, T> {
    fn place(&mut self) {
        let tiled = self.place_tiles();
        let Self { band, width, rows, height, first_row, .. } = *self;
        for (j, column) in self.columns.chunks_mut(height).enumerate() {
            (tiled..rows).for_each(|row| column[first_row + row] = band[row * width + j]);
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn place_tiles(&mut self) -> usize {
        0
    }
}

#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    source_stride: usize,
    target_stride: usize,
}

/// As [`transposed`], for values of any type, which are moved one at a time.
pub(super) fn transposed_singly<T: Copy + Default>(source: &[T], shape: &[usize]) -> Vec<T> {
    transposed_with(source, shape, |value| value)
}

/// As [`transposed`], converting each value on the way.
pub(super) fn transposed_with<S: Copy, T: Copy + Default>(
    source: &[S],
    shape: &[usize],
    convert: impl Fn(S) -> T,
) -> Vec<T> {
    if source.len() < 2 {
        return source.iter().copied().map(convert).collect();
    }
    let (mut axes, mut target_stride) = (Vec::new(), 1);
    for &len in shape.iter().filter(|&&len| len > 1) {
        axes.push(Axis { len, source_stride: source.len() / target_stride / len, target_stride });
        target_stride *= len;
    }
    let mut target = zeros(source.len());
    for_each_line(&mut axes, [0, 0], &mut |[from, to], axis| {
        for (i, value) in target[to..][..axis.len].iter_mut().enumerate() {
            *value = convert(source[from + i * axis.source_stride]);
        }
    });
    target
}

/// Visits the lines along the first axis, with their starts in the source and the target. Halving
/// the longest axis gives blocks that use whole cache lines of both, whatever the shape.
fn for_each_line(axes: &mut [Axis], starts: [usize; 2], visit: &mut dyn FnMut([usize; 2], Axis)) {
    let moved = |axis: Axis, steps: usize| {
        [starts[0] + steps * axis.source_stride, starts[1] + steps * axis.target_stride]
    };
    let Some(longest) = (0..axes.len()).max_by_key(|&index| axes[index].len) else { return };
    if axes.iter().map(|axis| axis.len).product::<usize>() > BLOCK_VALUES {
        let whole = axes[longest];
        for (start, end) in [(0, whole.len / 2), (whole.len / 2, whole.len)] {
            axes[longest].len = end - start;
            for_each_line(axes, moved(whole, start), visit);
        }
        axes[longest] = whole;
        return;
    }
    match axes {
        [] => {}
        [line] => visit(starts, *line),
        [line, outer] => (0..outer.len).for_each(|i| visit(moved(*outer, i), *line)),
        [inner @ .., outer] => {
            (0..outer.len).for_each(|i| for_each_line(inner, moved(*outer, i), visit));
        }
    }
}
