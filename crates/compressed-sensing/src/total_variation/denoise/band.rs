//! Several steps on a band of rows, in one sweep and in place.
//!
//! A row's step needs only its neighbours as the step before left them. So each step follows the
//! one before it down the band, a row behind, and the sums follow the last. A row comes from memory
//! once for all of them.

use std::ops::Range;

use ptx_launch::Real;

use super::Sums;
use crate::solver::GPU_STRIDE;
use crate::total_variation::rows::project;
use crate::vector::{squared_norm, sum, vectorize};

/// A stored row is these lines: f, the field down and across, and the same with momentum added.
pub(super) const LINES: usize = 5;
pub(super) const NOISY: usize = 0;
pub(super) const FIELD: usize = 1;
const AHEAD: usize = 3;
/// The rows that are summed together. Bands are whole groups, so they do not affect the rounding.
pub(super) const GROUP: usize = 16;
/// A sweep's scratch: a line for each step, and four more.
pub(super) const SCRATCH_LINES: usize = GPU_STRIDE + 4;
/// The values that fill a cache line in `f32`.
const ALIGNMENT: usize = 16;

/// How the rows of a picture are stored.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub width: usize,
    /// From one line to the next. Each ends in a 0 or more, which lie left of the next's start.
    pub pitch: usize,
}

impl Layout {
    pub fn new(width: usize) -> Self {
        let alignment = if width < 8 * ALIGNMENT { 1 } else { ALIGNMENT };
        Self { width, pitch: (width + 1).next_multiple_of(alignment) }
    }

    pub fn row_len(self) -> usize {
        LINES * self.pitch
    }

    #[inline(always)]
    pub fn line<T>(self, rows: &[T], row: usize, line: usize) -> &[T] {
        &rows[(row * LINES + line) * self.pitch..][..self.width]
    }

    /// Sets `x` to a row of f − Dᵀp, for the field p whose first line is `field`.
    #[inline(never)]
    pub fn picture_row<T: Real>(self, rows: &[T], row: usize, field: usize, x: &mut [T]) {
        let Self { width, pitch } = self;
        let (noisy, down) = (self.line(rows, row, NOISY), self.line(rows, row, field));
        let across = self.line(rows, row, field + 1);
        let left = &rows[(row * LINES + field + 1) * pitch - 1..][..width];
        let above = row.checked_sub(1).map(|above| self.line(rows, above, field));
        vectorize(
            #[inline(always)]
            move || add_divergence(x, noisy, (down, above), across, left),
        );
    }
}

#[inline(always)]
fn add_divergence<T: Real>(
    x: &mut [T],
    noisy: &[T],
    (down, above): (&[T], Option<&[T]>),
    across: &[T],
    left: &[T],
) {
    let len = noisy.len();
    let (x, down, across, left) = (&mut x[..len], &down[..len], &across[..len], &left[..len]);
    if let Some(above) = above.map(|above| &above[..len]) {
        for i in 0..len {
            x[i] = noisy[i] + (down[i] - above[i] + across[i] - left[i]);
        }
    } else {
        for i in 0..len {
            x[i] = noisy[i] + (down[i] + across[i] - left[i]);
        }
    }
}

/// What one sweep does to every band.
#[derive(Clone, Copy)]
pub(super) struct Sweep<'a, T> {
    pub layout: Layout,
    pub lambda: T,
    pub step: T,
    /// One for each step.
    pub momenta: &'a [T],
}

impl<T: Real> Sweep<'_, T> {
    /// Steps the rows as if they were a whole picture, and gives the sums of each group of `own`.
    pub fn run(self, rows: &mut [T], own: Range<usize>, scratch: &mut [T]) -> Vec<Sums> {
        let Layout { width, pitch } = self.layout;
        let (height, steps) = (rows.len() / self.layout.row_len(), self.momenta.len());
        let mut lines: Vec<_> = scratch.chunks_mut(pitch).collect();
        // Each stage, which is a step or the sums, keeps the row of x that it comes to next.
        let [below, gaps, costs, kept @ ..] = &mut lines[..] else { unreachable!() };
        let mut groups = vec![Sums::default(); own.len().div_ceil(GROUP)];
        for front in 0..height + steps {
            let first = (front + 1).saturating_sub(height);
            for (stage, x) in (first..=front.min(steps)).zip(&mut kept[first..]) {
                let row = front - stage;
                if row == 0 {
                    self.layout.picture_row(rows, 0, if stage < steps { AHEAD } else { FIELD }, x);
                }
                // Past the last column and the last row, x repeats.
                x[width] = x[width - 1];
                let start = row * self.layout.row_len();
                if stage < steps {
                    self.step_row(self.momenta[stage], x, below, &mut rows[start..]);
                } else {
                    if row + 1 < height {
                        self.layout.picture_row(rows, row + 1, FIELD, below);
                    } else {
                        below.copy_from_slice(x);
                    }
                    if own.contains(&row) {
                        let sums = self.sum_row([x, below], &rows[start..], [gaps, costs]);
                        groups[(row - own.start) / GROUP] += sums;
                    }
                }
                std::mem::swap(x, below);
            }
        }
        groups
    }

    /// Steps the first of these rows from the field with momentum along Dx, projects, and adds
    /// momentum again. It sets `below` on the way, so that those loads overlap the square roots.
    fn step_row(self, momentum: T, x: &[T], below: &mut [T], rows: &mut [T]) {
        let Self { layout: layout @ Layout { pitch, .. }, lambda, step, .. } = self;
        let (lines, later) = rows.split_at_mut(layout.row_len());
        let (field, ahead) = lines[FIELD * pitch..].split_at_mut(2 * pitch);
        let ((down, across), (down_ahead, across_ahead)) =
            (field.split_at_mut(pitch), ahead.split_at_mut(pitch));
        // Past the last row, any lines will do.
        let is_last = later.is_empty();
        let [noisy, next_down, next_across, next_left] =
            [NOISY * pitch, AHEAD * pitch, (AHEAD + 1) * pitch, (AHEAD + 1) * pitch - 1]
                .map(|start| if is_last { x } else { &later[start..] });
        vectorize(
            #[inline(always)]
            move || {
                let width = layout.width;
                let (here, right, below) = (&x[..width], &x[1..][..width], &mut below[..width]);
                let (noisy, next_down) = (&noisy[..width], &next_down[..width]);
                let (next_across, next_left) = (&next_across[..width], &next_left[..width]);
                let (down, across) = (&mut down[..width], &mut across[..width]);
                let (down_ahead, across_ahead) =
                    (&mut down_ahead[..width], &mut across_ahead[..width]);
                for i in 0..width {
                    let (old, ahead) = ([down[i], across[i]], [down_ahead[i], across_ahead[i]]);
                    let next = noisy[i] + (next_down[i] - ahead[0] + next_across[i] - next_left[i]);
                    let slope =
                        [if is_last { T::zero() } else { next - here[i] }, right[i] - here[i]];
                    let stepped = [ahead[0] + step * slope[0], ahead[1] + step * slope[1]];
                    let new = project(stepped, lambda);
                    below[i] = next;
                    down_ahead[i] = new[0] + momentum * (new[0] - old[0]);
                    across_ahead[i] = new[1] + momentum * (new[1] - old[1]);
                    [down[i], across[i]] = new;
                }
            },
        );
    }

    fn sum_row(self, [x, below]: [&[T]; 2], lines: &[T], [gaps, costs]: [&mut [T]; 2]) -> Sums {
        let Self { layout, lambda, .. } = self;
        vectorize(
            #[inline(always)]
            move || {
                let width = layout.width;
                let (here, right, below) = (&x[..width], &x[1..][..width], &below[..width]);
                let (noisy, down) = (layout.line(lines, 0, NOISY), layout.line(lines, 0, FIELD));
                let across = layout.line(lines, 0, FIELD + 1);
                let (gaps, costs) = (&mut gaps[..width], &mut costs[..width]);
                for i in 0..width {
                    let (slope, removed) =
                        ([below[i] - here[i], right[i] - here[i]], noisy[i] - here[i]);
                    let variation = lambda * (slope[0] * slope[0] + slope[1] * slope[1]).sqrt();
                    gaps[i] = variation - down[i] * slope[0] - across[i] * slope[1];
                    costs[i] = variation + T::of(0.5) * removed * removed;
                }
                Sums {
                    gap: sum(gaps),
                    objective: sum(costs),
                    length: squared_norm(here),
                    input_length: squared_norm(noisy),
                }
            },
        )
    }
}
