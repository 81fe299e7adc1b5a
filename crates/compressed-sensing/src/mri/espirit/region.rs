//! Finds the fully sampled rectangle at the centre of k-space.

use std::cmp::Reverse;

use num_complex::Complex64;
use ptx_launch::Real;

use crate::complex::Complex;
use crate::error::{Result, ensure};
use crate::mri::Scan;

/// A smaller region has too few patches to span their subspace.
pub(super) const LEAST_SIDE: usize = 8;

/// Some rows and columns of a slice.
#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    start: [usize; 2],
    pub sides: [usize; 2],
}

/// How many positions in a row are taken before the centre, and from the centre on.
fn reach(centre: usize, len: usize, most: usize, is_taken: impl Fn(usize) -> bool) -> [usize; 2] {
    let before = (0..centre).rev().take(most - 1).take_while(|&i| is_taken(i)).count();
    [before, (centre..len).take(most).take_while(|&i| is_taken(i)).count()]
}

impl Region {
    /// The region of each slice, or nothing for one with no samples.
    pub fn of_slices<T: Real>(scan: &Scan<T>, most_side: usize) -> Result<Vec<Option<Self>>> {
        let [slices, coils, rows, columns] = scan.shape();
        let least = [rows, columns].map(|len| len.min(LEAST_SIDE));
        let is_sample = |sample: &Complex<T>| *sample != Complex::default();
        let of_slice = |(slice, samples): (usize, &[Complex<T>])| {
            if !samples.iter().any(is_sample) {
                return Ok(None);
            }
            let found = Self::largest([rows, columns], least, most_side, &|row, column| {
                samples[row * columns + column..].iter().step_by(rows * columns).any(is_sample)
            });
            let of = if slices > 1 { format!(" of slice {slice}") } else { String::new() };
            let what = match found.sides {
                [0, _] => "the centre itself is not sampled".to_owned(),
                [rows, columns] => format!("the largest is {rows}×{columns}"),
            };
            let complaint = format_args!(
                "estimating coil maps needs a fully sampled calibration region of at least {}×{} at the centre{of} of k-space, but {what}: check that k-space is centred, or give maps",
                least[0], least[1]
            );
            ensure(found.is_at_least(least), complaint).map(|()| Some(found))
        };
        scan.samples().chunks(coils * rows * columns).enumerate().map(of_slice).collect()
    }

    fn is_at_least(self, least: [usize; 2]) -> bool {
        self.sides[0] >= least[0] && self.sides[1] >= least[1]
    }

    /// Of the rectangles that hold the centre, the largest that will do, and then the most central.
    fn largest(
        [rows, columns]: [usize; 2],
        least: [usize; 2],
        most: usize,
        is_taken: &dyn Fn(usize, usize) -> bool,
    ) -> Self {
        let [middle, centre] = [rows / 2, columns / 2];
        let [above, below] = reach(middle, rows, most, |row| is_taken(row, centre));
        let first = middle - above;
        let reaches: Vec<_> = (first..middle + below)
            .map(|row| reach(centre, columns, most, |column| is_taken(row, column)))
            .collect();
        let merit = |region: Self| {
            let Self { start: [top, _], sides: [height, width] } = region;
            let offset = (top + height / 2).abs_diff(middle);
            (region.is_at_least(least), height * width, Reverse(offset))
        };
        let mut best = Self::default();
        for top in first..=middle {
            let [mut left, mut right] = [usize::MAX; 2];
            for (height, row) in (1..=most).zip(&reaches[top - first..]) {
                [left, right] = [left.min(row[0]), right.min(row[1])];
                let width = most.min(left + right);
                let before = (width / 2).clamp(width.saturating_sub(right), left);
                let region = Self { start: [top, centre - before], sides: [height, width] };
                if top + height > middle && merit(region) > merit(best) {
                    best = region;
                }
            }
        }
        best
    }

    /// Its samples as coils × rows × columns, scaled so that the greatest part is ±1.
    pub fn samples<T: Real>(self, scan: &Scan<T>, slice: usize) -> Vec<Complex64> {
        let ([_, coils, rows, columns], [top, left]) = (scan.shape(), self.start);
        let mut block = Vec::with_capacity(coils * self.sides[0] * self.sides[1]);
        for coil in scan.samples().chunks(rows * columns).skip(slice * coils).take(coils) {
            for row in coil.chunks(columns).skip(top).take(self.sides[0]) {
                let taken = row[left..][..self.sides[1]].iter();
                block.extend(taken.map(|value| Complex::new(value.re.widen(), value.im.widen())));
            }
        }
        let unit = block.iter().map(|value| value.re.abs().max(value.im.abs())).fold(0.0, f64::max);
        block.iter_mut().for_each(|value| *value /= unit);
        block
    }
}
