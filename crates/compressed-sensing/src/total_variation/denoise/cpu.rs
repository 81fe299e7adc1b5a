//! Denoising on the CPU. Each band of rows is one fused pass, which keeps two rows of x in cache.

use ptx_launch::Real;
use rayon::prelude::*;

use super::{Noisy, Steps, Sums};
use crate::error::Result;
use crate::total_variation::rows::{add_divergence, band_len, gradient, project};
use crate::vector::{squared_norm, sum, vectorize};

type Field<T> = [Vec<T>; 2];

pub(super) struct Iteration<'a, T> {
    noisy: &'a Noisy<T>,
    field: Field<T>,
    /// The field with momentum added. Bands read one while they write the other.
    ahead: Field<T>,
    next_ahead: Field<T>,
}

impl<'a, T: Real> Iteration<'a, T> {
    pub fn new(noisy: &'a Noisy<T>) -> Self {
        let [field, ahead, next_ahead] =
            [(); 3].map(|()| [(); 2].map(|()| vec![T::zero(); noisy.shape.len()]));
        Self { noisy, field, ahead, next_ahead }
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
        let line = || vec![T::zero(); noisy.shape.columns];
        let mut scan = Self {
            noisy,
            field: [down, across],
            row: line(),
            below: line(),
            slopes: [line(), line()],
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

/// Steps from `ahead` along `slopes`, projects into `field`, and adds momentum into `next`.
#[inline(always)]
fn step_row<T: Real>(
    noisy: &Noisy<T>,
    momentum: T,
    ahead: [&[T]; 2],
    slopes: [&[T]; 2],
    field: [&mut [T]; 2],
    next: [&mut [T]; 2],
) {
    let (len, step, lambda) = (slopes[0].len(), noisy.step, noisy.lambda);
    let ([a0, a1], [s0, s1], [p0, p1], [n0, n1]) = (ahead, slopes, field, next);
    let (a0, a1, s1) = (&a0[..len], &a1[..len], &s1[..len]);
    let (p0, p1, n0, n1) = (&mut p0[..len], &mut p1[..len], &mut n0[..len], &mut n1[..len]);
    for i in 0..len {
        let [down, across] = project([a0[i] + step * s0[i], a1[i] + step * s1[i]], lambda);
        (n0[i], n1[i]) = (down + momentum * (down - p0[i]), across + momentum * (across - p1[i]));
        (p0[i], p1[i]) = (down, across);
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    fn step(&mut self, momentum: T) -> Result<()> {
        let Self { noisy, field: [p0, p1], ahead, next_ahead: [n0, n1] } = self;
        let (band, width) = (band_len(noisy.shape), noisy.shape.columns);
        let bands = [p0, p1, n0, n1].map(|plane| plane.par_chunks_mut(band));
        let [p0, p1, n0, n1] = bands;
        (p0, p1, n0, n1).into_par_iter().enumerate().for_each(|(number, (p0, p1, n0, n1))| {
            vectorize(
                #[inline(always)]
                || {
                    let mut scan = Scan::new(noisy, ahead, number * band);
                    for row in (0..p0.len()).step_by(width) {
                        let start = number * band + row;
                        scan.advance(start);
                        let (ahead, slopes) = (
                            scan.field.map(|plane| &plane[start..]),
                            [&scan.slopes[0][..], &scan.slopes[1]],
                        );
                        step_row(
                            noisy,
                            momentum,
                            ahead,
                            slopes,
                            [&mut p0[row..], &mut p1[row..]],
                            [&mut n0[row..], &mut n1[row..]],
                        );
                    }
                },
            );
        });
        std::mem::swap(&mut self.ahead, &mut self.next_ahead);
        Ok(())
    }

    fn sums(&mut self) -> Result<Sums> {
        let Self { noisy, field, .. } = &*self;
        let (band, width) = (band_len(noisy.shape), noisy.shape.columns);
        let bands = noisy.values.par_chunks(band).enumerate().map(|(number, values)| {
            let mut sums = Sums::default();
            vectorize(
                #[inline(always)]
                || {
                    let mut scan = Scan::new(noisy, field, number * band);
                    for (start, values) in
                        (number * band..).step_by(width).zip(values.chunks(width))
                    {
                        scan.advance(start);
                        let ([gaps, costs], row) = (&mut scan.slopes, &scan.row[..width]);
                        let (gaps, costs, values) =
                            (&mut gaps[..width], &mut costs[..width], &values[..width]);
                        let (down, across) =
                            (&field[0][start..][..width], &field[1][start..][..width]);
                        // Each slope makes way for a term.
                        for i in 0..width {
                            let (slope, removed) = ([gaps[i], costs[i]], values[i] - row[i]);
                            let variation =
                                noisy.lambda * (slope[0] * slope[0] + slope[1] * slope[1]).sqrt();
                            gaps[i] = variation - down[i] * slope[0] - across[i] * slope[1];
                            costs[i] = variation + T::of(0.5) * removed * removed;
                        }
                        sums.gap += sum(gaps);
                        sums.objective += sum(costs);
                        sums.length += squared_norm(row);
                    }
                },
            );
            sums
        });
        Ok(bands.collect::<Vec<_>>().into_iter().fold(Sums::default(), |total, band| Sums {
            gap: total.gap + band.gap,
            objective: total.objective + band.objective,
            length: total.length + band.length,
        }))
    }

    fn picture(self) -> Result<Vec<T>> {
        let (width, [down, across]) = (self.noisy.shape.columns, &self.field);
        let mut picture = vec![T::zero(); down.len()];
        for (start, row) in (0..).step_by(width).zip(picture.chunks_mut(width)) {
            add_divergence(row, &self.noisy.values[start..], T::one(), [down, across], start);
        }
        Ok(picture)
    }
}
