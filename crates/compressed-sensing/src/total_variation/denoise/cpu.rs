//! Denoising on the CPU. Each band of rows is one fused pass, which keeps two rows of x in cache.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::scaling::Scaling;
use super::{Steps, Sums};
use crate::error::Result;
use crate::memory::{at_once, bytes_of};
use crate::shape::Shape;
use crate::total_variation::rows::{add_divergence, band_len, gradient, project};
use crate::vector::{squared_distance, squared_norm, sum, tabulate, vectorize};

type Field<T> = [Vec<T>; 2];

fn zero_field<T: Real>(len: usize) -> Field<T> {
    [vec![T::zero(); len], vec![T::zero(); len]]
}

/// The scaled problem.
struct Noisy<T> {
    width: usize,
    values: Vec<T>,
    lambda: T,
    step: T,
}

pub(super) struct Iteration<T> {
    scaling: Scaling,
    noisy: Noisy<T>,
    input_length: f64,
    field: Field<T>,
    /// The field with momentum added. Bands read one while they write the other.
    ahead: Field<T>,
    next_ahead: Field<T>,
}

/// What an [`Iteration`] holds: seven planes, and six rows for each band that is being scanned.
pub(super) fn bytes<T>(shape: Shape) -> f64 {
    let bands = at_once(shape.len().div_ceil(band_len(shape)));
    7.0 * bytes_of::<T>(shape.len()) + 6.0 * bands * bytes_of::<T>(shape.columns)
}

impl<T: Real> Iteration<T> {
    pub fn new(scaling: Scaling, input: &[T]) -> Self {
        let noisy = Noisy {
            width: scaling.shape.columns,
            values: tabulate(input.len(), |i| T::of(scaling.centre(input[i]))),
            lambda: T::of(scaling.lambda),
            step: scaling.step(),
        };
        Self {
            scaling,
            input_length: squared_norm(&noisy.values),
            noisy,
            field: zero_field(input.len()),
            ahead: zero_field(input.len()),
            next_ahead: zero_field(input.len()),
        }
    }
}

/// The rows of x = f − Dᵀp in one band, with their gradients.
struct Scan<'a, T> {
    noisy: &'a Noisy<T>,
    field: [&'a [T]; 2],
    row: Vec<T>,
    below: Vec<T>,
    slopes: Field<T>,
}

impl<'a, T: Real> Scan<'a, T> {
    #[inline(always)]
    fn new(noisy: &'a Noisy<T>, [down, across]: &'a Field<T>, start: usize) -> Self {
        let mut scan = Self {
            noisy,
            field: [down, across],
            row: vec![T::zero(); noisy.width],
            below: vec![T::zero(); noisy.width],
            slopes: zero_field(noisy.width),
        };
        add_divergence(&mut scan.below, &noisy.values[start..], T::one(), scan.field, start);
        scan
    }

    /// Moves to the next row, which starts at `start`.
    #[inline(always)]
    fn advance(&mut self, start: usize) {
        std::mem::swap(&mut self.row, &mut self.below);
        let next = start + self.row.len();
        if next < self.noisy.values.len() {
            add_divergence(&mut self.below, &self.noisy.values[next..], T::one(), self.field, next);
        } else {
            self.below.copy_from_slice(&self.row);
        }
        gradient(self.slopes.each_mut().map(Vec::as_mut_slice), &self.row, &self.below);
    }
}

/// The first `len` values of both planes. Equal lengths let a loop drop its bounds checks.
#[inline(always)]
fn heads<T>([down, across]: [&[T]; 2], len: usize) -> [&[T]; 2] {
    [&down[..len], &across[..len]]
}

/// Steps from `ahead` along `slopes`, projects into `field`, and adds momentum into `next`.
#[inline(always)]
fn step_row<T: Real>(
    noisy: &Noisy<T>,
    momentum: T,
    ahead: [&[T]; 2],
    slopes: [&[T]; 2],
    [down, across]: [&mut [T]; 2],
    [next_down, next_across]: [&mut [T]; 2],
) {
    let Noisy { width, step, lambda, .. } = *noisy;
    let (ahead, slopes) = (heads(ahead, width), heads(slopes, width));
    let (down, across) = (&mut down[..width], &mut across[..width]);
    let (next_down, next_across) = (&mut next_down[..width], &mut next_across[..width]);
    for i in 0..width {
        let stepped = [ahead[0][i] + step * slopes[0][i], ahead[1][i] + step * slopes[1][i]];
        let new = project(stepped, lambda);
        next_down[i] = new[0] + momentum * (new[0] - down[i]);
        next_across[i] = new[1] + momentum * (new[1] - across[i]);
        [down[i], across[i]] = new;
    }
}

/// A step on the rows from pixel `first` on, whose parts of the field and of the next are given.
#[inline(always)]
fn step_band<T: Real>(
    noisy: &Noisy<T>,
    momentum: T,
    (ahead, first): (&Field<T>, usize),
    [down, across]: [&mut [T]; 2],
    [next_down, next_across]: [&mut [T]; 2],
) {
    let mut scan = Scan::new(noisy, ahead, first);
    for row in (0..down.len()).step_by(noisy.width) {
        scan.advance(first + row);
        step_row(
            noisy,
            momentum,
            [&ahead[0][first + row..], &ahead[1][first + row..]],
            [&scan.slopes[0], &scan.slopes[1]],
            [&mut down[row..], &mut across[row..]],
            [&mut next_down[row..], &mut next_across[row..]],
        );
    }
}

/// The sums over the rows of `values`, which start at pixel `first`.
#[inline(always)]
fn sum_band<T: Real>(noisy: &Noisy<T>, field: &Field<T>, first: usize, values: &[T]) -> Sums {
    let (width, mut sums) = (noisy.width, Sums::default());
    let mut scan = Scan::new(noisy, field, first);
    let (mut gaps, mut costs) = (vec![T::zero(); width], vec![T::zero(); width]);
    for (start, values) in (first..).step_by(width).zip(values.chunks(width)) {
        scan.advance(start);
        let (values, row) = (&values[..width], &scan.row[..width]);
        let slopes = heads([&scan.slopes[0], &scan.slopes[1]], width);
        let [down, across] = heads([&field[0][start..], &field[1][start..]], width);
        for i in 0..width {
            let (slope, removed) = ([slopes[0][i], slopes[1][i]], values[i] - row[i]);
            let variation = noisy.lambda * (slope[0] * slope[0] + slope[1] * slope[1]).sqrt();
            gaps[i] = variation - down[i] * slope[0] - across[i] * slope[1];
            costs[i] = variation + T::of(0.5) * removed * removed;
        }
        sums.gap += sum(&gaps);
        sums.objective += sum(&costs);
        sums.length += squared_norm(row);
    }
    sums
}

impl<T: Real> Steps<T> for Iteration<T> {
    fn step(&mut self, momentum: T) -> Result<()> {
        let band = band_len(self.scaling.shape);
        let [down, across] = self.field.each_mut().map(|plane| plane.par_chunks_mut(band));
        let [next_down, next_across] =
            self.next_ahead.each_mut().map(|plane| plane.par_chunks_mut(band));
        let bands = (down, across, next_down, next_across).into_par_iter().enumerate();
        bands.for_each(|(number, (down, across, next_down, next_across))| {
            let ahead = (&self.ahead, number * band);
            vectorize(
                #[inline(always)]
                || {
                    step_band(
                        &self.noisy,
                        momentum,
                        ahead,
                        [down, across],
                        [next_down, next_across],
                    )
                },
            );
        });
        std::mem::swap(&mut self.ahead, &mut self.next_ahead);
        Ok(())
    }

    fn sums(&mut self) -> Result<Sums> {
        let band = band_len(self.scaling.shape);
        let bands = self.noisy.values.par_chunks(band).enumerate().map(|(number, values)| {
            vectorize(
                #[inline(always)]
                || sum_band(&self.noisy, &self.field, number * band, values),
            )
        });
        let mut total = Sums { input_length: self.input_length, ..Sums::default() };
        for band in bands.collect::<Vec<_>>() {
            total.gap += band.gap;
            total.objective += band.objective;
            total.length += band.length;
        }
        Ok(total)
    }

    fn picture(self) -> Result<(Vec<T>, f64)> {
        // The iteration is over, so one of its planes can take the picture.
        let Self { scaling, noisy, field: [down, across], ahead: [mut picture, _], .. } = self;
        for (start, row) in (0..).step_by(noisy.width).zip(picture.chunks_mut(noisy.width)) {
            add_divergence(row, &noisy.values[start..], T::one(), [&down, &across], start);
        }
        let removed = squared_distance(&noisy.values, &picture);
        picture.iter_mut().for_each(|value| *value = scaling.restore(value.widen()));
        Ok((picture, removed))
    }
}
