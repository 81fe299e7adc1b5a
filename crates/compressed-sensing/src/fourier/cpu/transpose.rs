//! Copies a rectangle of values, turning its rows into columns.

/// The rows and the columns that are turned together.
const SIDE: usize = 4;

/// A rectangle's first value, and the values from each of its rows to the next.
#[derive(Clone, Copy)]
pub(super) struct Rectangle<V> {
    pub first: *mut V,
    pub stride: usize,
}

impl<V: Copy> Rectangle<V> {
    fn at(self, row: usize, column: usize) -> *mut V {
        self.first.wrapping_add(row * self.stride + column)
    }
}

/// # Safety
/// The source must have so many rows and columns, and the target the reverse. They must be apart,
/// and no other thread may use either.
pub(super) unsafe fn transpose<V: bytemuck::Pod>(
    source: Rectangle<V>,
    target: Rectangle<V>,
    sides: [usize; 2],
) {
    // SAFETY: the caller's promise, since each place is within the rectangles.
    let copy = |row, column| unsafe { *target.at(column, row) = *source.at(row, column) };
    if sides.iter().any(|&side| side < SIDE) {
        return for_each_square::<1>(sides, copy);
    }
    #[cfg(target_arch = "x86_64")]
    if size_of::<V>() == 8 && is_x86_feature_detected!("avx") {
        // SAFETY: the caller's promise, and the three checks.
        return unsafe { with_avx(source, target, sides) };
    }
    for_each_square::<SIDE>(sides, |row, column| {
        (0..SIDE).for_each(|j| (0..SIDE).for_each(|i| copy(row + i, column + j)));
    });
}

/// Gives each square's corner, along the target's rows. A side's last may overlap the one before.
#[inline(always)]
fn for_each_square<const SIDE: usize>([rows, columns]: [usize; 2], copy: impl Fn(usize, usize)) {
    for column in (0..columns).step_by(SIDE) {
        for row in (0..rows).step_by(SIDE) {
            copy(row.min(rows - SIDE), column.min(columns - SIDE));
        }
    }
}

/// # Safety
/// As for [`transpose`], with values of 8 bytes and sides of at least [`SIDE`].
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx")]
unsafe fn with_avx<V: Copy>(source: Rectangle<V>, target: Rectangle<V>, sides: [usize; 2]) {
    use std::arch::x86_64::{
        _mm256_loadu2_m128d, _mm256_storeu_pd, _mm256_unpackhi_pd, _mm256_unpacklo_pd,
    };

    // SAFETY: each square is within both rectangles, and these accesses need no alignment.
    for_each_square::<SIDE>(sides, |row, column| unsafe {
        for left in [column, column + 2] {
            let pairs = |upper: usize| {
                let lower = upper + 2;
                _mm256_loadu2_m128d(source.at(lower, left).cast(), source.at(upper, left).cast())
            };
            let (even, odd) = (pairs(row), pairs(row + 1));
            _mm256_storeu_pd(target.at(left, row).cast(), _mm256_unpacklo_pd(even, odd));
            _mm256_storeu_pd(target.at(left + 1, row).cast(), _mm256_unpackhi_pd(even, odd));
        }
    });
}
