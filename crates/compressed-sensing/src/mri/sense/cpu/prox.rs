//! Each prior's prox: the x with the least ½‖x − u‖² + weight · prior(x).

use bytemuck::cast_slice_mut;
use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use crate::complex::Complex;
use crate::mri::Prior;
use crate::mri::sense::schedule::{DUAL_STEP, DUAL_STEPS, wavelets};
use crate::operator::Direction;
use crate::shape::Shape;
use crate::vector::{LEAST_TASK, vectorize};
use crate::wavelet::Wavelets;

pub(super) enum Prox<T> {
    Wavelet { wavelets: Wavelets, scratch: Vec<T> },
    TotalVariation(Dual<T>),
    L2,
}

impl<T: Real> Prox<T> {
    pub fn new(prior: Prior, shape: Shape) -> Self {
        let zeros = || vec![Complex::default(); shape.len()];
        match prior {
            Prior::Wavelet => Self::Wavelet {
                wavelets: wavelets(shape),
                scratch: vec![T::zero(); 2 * shape.len()],
            },
            Prior::TotalVariation => {
                Self::TotalVariation(Dual { shape, down: zeros(), across: zeros(), input: zeros() })
            }
            Prior::L2 | Prior::None => Self::L2,
        }
    }

    pub fn apply(&mut self, picture: &mut [Complex<T>], weight: T, shift: [usize; 2]) {
        match self {
            Self::Wavelet { wavelets, scratch } => {
                wavelets.set_shift(shift);
                wavelets.multiply::<T, 2>(Direction::Adjoint, cast_slice_mut(picture), scratch);
                let sums = wavelets.coarsest();
                for (row, values) in picture.chunks_mut(wavelets.shape.columns).enumerate() {
                    shrink(&mut values[if row < sums.rows { sums.columns } else { 0 }..], weight);
                }
                wavelets.multiply::<T, 2>(Direction::Forward, cast_slice_mut(picture), scratch);
            }
            Self::TotalVariation(dual) => dual.smooth(picture, weight),
            Self::L2 => {
                let share = (T::one() + weight).recip();
                picture.iter_mut().for_each(|pixel| *pixel *= share);
            }
        }
    }
}

/// What cuts a vector of this squared length to at most `radius`, as a factor.
#[inline(always)]
fn cut<T: Real>(squared_length: T, radius: T) -> T {
    let length = squared_length.sqrt();
    if length > radius { radius / length } else { T::one() }
}

fn shrink<T: Real>(values: &mut [Complex<T>], threshold: T) {
    vectorize(
        #[inline(always)]
        || {
            for value in values {
                *value *= T::one() - cut(value.norm_sqr(), threshold);
            }
        },
    );
}

/// The field p for which the prox of total variation is u − Dᵀp. It is 0 where D is.
pub(super) struct Dual<T> {
    shape: Shape,
    down: Vec<Complex<T>>,
    across: Vec<Complex<T>>,
    input: Vec<Complex<T>>,
}

impl<T: Real> Dual<T> {
    fn smooth(&mut self, picture: &mut [Complex<T>], weight: T) {
        self.input.copy_from_slice(picture);
        self.find_picture(picture);
        for _ in 0..DUAL_STEPS {
            self.raise(picture, weight);
            self.find_picture(picture);
        }
    }

    fn rows_in_a_task(&self) -> usize {
        LEAST_TASK / 8 / self.shape.columns
    }

    fn find_picture(&self, picture: &mut [Complex<T>]) {
        let Shape { rows, columns } = self.shape;
        let lines = picture.par_chunks_mut(columns).enumerate().with_min_len(self.rows_in_a_task());
        lines.for_each(|(row, line)| {
            let [input, here, across] =
                [&self.input, &self.down, &self.across].map(|all| &all[row * columns..][..columns]);
            // The last row of `down` is all zeros, and so stands in for the one above the first.
            let above = &self.down[(row + rows - 1) % rows * columns..][..columns];
            vectorize(
                #[inline(always)]
                || {
                    for (i, pixel) in line[..columns].iter_mut().enumerate() {
                        *pixel = input[i] + (here[i] - above[i] + across[i]);
                    }
                    line[1..].iter_mut().zip(across).for_each(|(pixel, left)| *pixel -= left);
                },
            );
        });
    }

    fn raise(&mut self, picture: &[Complex<T>], radius: T) {
        let (Shape { rows, columns }, least) = (self.shape, self.rows_in_a_task());
        let lines = self.down.par_chunks_mut(columns).zip(self.across.par_chunks_mut(columns));
        lines.enumerate().with_min_len(least).for_each(|(row, (down, across))| {
            let [here, below] =
                [row, (row + 1).min(rows - 1)].map(|row| &picture[row * columns..][..columns]);
            vectorize(
                #[inline(always)]
                || {
                    let step = T::of(DUAL_STEP);
                    for (across, (right, here)) in across.iter_mut().zip(here[1..].iter().zip(here))
                    {
                        *across += (right - here) * step;
                    }
                    let slopes = below.iter().zip(here);
                    for ((down, across), (below, here)) in down.iter_mut().zip(across).zip(slopes) {
                        let raised = *down + (below - here) * step;
                        let factor = cut(raised.norm_sqr() + across.norm_sqr(), radius);
                        (*down, *across) = (raised * factor, *across * factor);
                    }
                },
            );
        });
    }
}
