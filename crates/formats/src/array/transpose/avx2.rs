//! Turns tiles of 4- or 8-byte values over with AVX2, in half the time that single moves take.

use std::arch::x86_64::{__m128, __m256, _MM_HINT_T0};

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use pulp::cast;
use pulp::x86::V3;

use super::{Group, TILE};

/// How many bytes ahead in a row its values are fetched.
const AHEAD_BYTES: usize = 192;

/// No processor foresees these places, which are a row or a column apart. The index need not be valid.
#[inline(always)]
fn prefetch<T>(simd: V3, values: &[T], index: usize) {
    simd.sse._mm_prefetch::<_MM_HINT_T0>(values.as_ptr().wrapping_add(index).cast());
}

/// Sixteen bytes from each of two places.
#[inline(always)]
fn halves<T: Pod>(values: &[T], low: usize, high: usize) -> __m256 {
    let len = 16 / size_of::<T>();
    let low: __m128 = pod_read_unaligned(cast_slice(&values[low..][..len]));
    cast([low, pod_read_unaligned(cast_slice(&values[high..][..len]))])
}

#[inline(always)]
fn store<T: Pod>(values: &mut [T], start: usize, vector: __m256) {
    let bytes: [u8; 32] = cast(vector);
    cast_slice_mut(&mut values[start..][..32 / size_of::<T>()]).copy_from_slice(bytes_of(&bytes));
}

impl<T: Pod> Group<'_, T> {
    /// Places as many rows as make whole tiles, if it can, and gives their number.
    pub(super) fn place_tiles(&mut self) -> usize {
        let is_suited = matches!(size_of::<T>(), 4 | 8) && self.columns.len() == TILE * self.height;
        let Some(simd) = V3::try_new().filter(|_| is_suited) else { return 0 };
        let Self { band, width, rows, height, first_row, .. } = *self;
        let (columns, tiled) = (&mut self.columns[first_row..], rows - rows % TILE);
        simd.vectorize(
            #[inline(always)]
            move || {
                for row in (0..tiled).step_by(TILE) {
                    let (from, to) = (&band[row * width..], &mut columns[row..]);
                    for i in 0..TILE {
                        prefetch(simd, from, i * width + AHEAD_BYTES / size_of::<T>());
                        prefetch(simd, to, (i + TILE) * height + TILE - 1);
                    }
                    match size_of::<T>() {
                        4 => turn_narrow(simd, from, width, to, height),
                        _ => turn_wide(simd, from, width, to, height),
                    }
                }
            },
        );
        tiled
    }
}

/// A tile of 4-byte values, four columns at a time. A vector has rows `i` and `i + 4`.
#[inline(always)]
fn turn_narrow<T: Pod>(V3 { avx, .. }: V3, from: &[T], width: usize, to: &mut [T], height: usize) {
    for column in [0, 4] {
        let rows = |i: usize| halves(from, i * width + column, (i + 4) * width + column);
        let (a, b, c, d) = (rows(0), rows(1), rows(2), rows(3));
        let low = (avx._mm256_unpacklo_ps(a, b), avx._mm256_unpacklo_ps(c, d));
        let high = (avx._mm256_unpackhi_ps(a, b), avx._mm256_unpackhi_ps(c, d));
        for (column, (upper, lower)) in [(column, low), (column + 2, high)] {
            store(to, column * height, avx._mm256_shuffle_ps::<0x44>(upper, lower));
            store(to, (column + 1) * height, avx._mm256_shuffle_ps::<0xEE>(upper, lower));
        }
    }
}

/// A tile of 8-byte values, four rows and two columns at a time. A vector has rows `i` and `i + 2`.
#[inline(always)]
fn turn_wide<T: Pod>(V3 { avx, .. }: V3, from: &[T], width: usize, to: &mut [T], height: usize) {
    for column in [0, 2, 4, 6] {
        for row in [0, 4] {
            let rows = |i: usize| halves(from, i * width + column, (i + 2) * width + column);
            let (a, b) = (rows(row), rows(row + 1));
            store(to, column * height + row, avx._mm256_shuffle_ps::<0x44>(a, b));
            store(to, (column + 1) * height + row, avx._mm256_shuffle_ps::<0xEE>(a, b));
        }
    }
}
