//! Takes a picture's mean out of the problem.
//!
//! TV does not see the mean, so least squares give it, whatever the rest of the picture is. The rest
//! is then measured by PA, where P removes the direction of a constant picture's measurements. An
//! offset thus changes neither the steps nor the stop. And a matrix of positive entries loses the
//! one great singular value that would make every step short.

use ptx_launch::{Device, Real};

use crate::Operator;
use crate::error::{Result, ensure};
use crate::operator::{Direction, Structure, multiply_on_device, spectral_norm};
use crate::solver::{Scaled, column_scales, rounding};
use crate::vector::{add_multiple, dot, norm};

/// A constant picture with a gain of fewer roundings than this is not measured at all.
const ROUNDINGS: f64 = 16.0;

pub(super) struct Mean<T> {
    /// The measurements of a constant picture, at length 1. They are 0 if A does not see it.
    pub direction: Vec<T>,
    /// The picture that has those measurements has this value.
    value: f64,
}

/// Some measurements, without the part that a constant picture explains.
pub(super) struct Rest<T> {
    /// At length 1, unless they are 0.
    pub y: Vec<T>,
    pub length: f64,
    /// The value of that picture.
    pub mean: f64,
}

impl<T: Real> Mean<T> {
    /// Also gives the operator with the scales that take PA to norm 1.
    pub fn new<'a>(
        device: &Device,
        operator: &'a dyn Operator<T>,
    ) -> Result<(Self, Scaled<'a, T>)> {
        let pixels = operator.shape().1;
        let constant = vec![T::of((pixels as f64).sqrt().recip()); pixels];
        let image =
            multiply_on_device(device, operator, Direction::Forward, &[&constant])?.remove(0);
        let gain = norm(&image);
        let complaint =
            format_args!("a constant picture's measurements are not finite in {}", T::NAME);
        ensure(gain.is_finite(), complaint)?;

        let mut mean = Self { direction: over(&image, gain), value: constant[0].widen() / gain };
        let norm_beside = |direction: &[T]| spectral_norm(&Projected { operator, direction });
        let mut greatest = norm_beside(&mean.direction)?;
        if gain <= ROUNDINGS * rounding::<T>() * greatest {
            mean = Self { direction: vec![T::zero(); image.len()], value: 0.0 };
            greatest = norm_beside(&mean.direction)?;
        }
        Ok((mean, Scaled { operator, scales: column_scales(&[greatest])?.repeat(pixels) }))
    }

    /// It works in `f64`, because most of y may cancel.
    pub fn remove(&self, y: &[T]) -> Rest<T> {
        let whole = norm(y);
        let unit = if whole > 0.0 { whole } else { 1.0 };
        let mut rest: Vec<f64> = y.iter().map(|value| value.widen() / unit).collect();
        let direction: Vec<f64> = self.direction.iter().map(|value| value.widen()).collect();
        let along = dot(&direction, &rest) / dot(&direction, &direction).max(f64::MIN_POSITIVE);
        add_multiple(&mut rest, -along, &direction);
        let length = norm(&rest);
        Rest { y: over(&rest, length), length: length * whole, mean: along * self.value * whole }
    }
}

/// Values over their length.
fn over<T: Real, U: Real>(values: &[T], length: f64) -> Vec<U> {
    let quotient = |value: &T| if length > 0.0 { value.widen() / length } else { 0.0 };
    values.iter().map(|value| U::of(quotient(value))).collect()
}

/// PA, for its norm.
struct Projected<'a, T> {
    operator: &'a dyn Operator<T>,
    direction: &'a [T],
}

impl<T: Real> Projected<'_, T> {
    fn project(&self, y: &mut [T]) {
        add_multiple(y, T::of(-dot(self.direction, y)), self.direction);
    }
}

impl<T: Real> Operator<T> for Projected<'_, T> {
    fn shape(&self) -> (usize, usize) {
        self.operator.shape()
    }

    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
        self.operator.apply(x, y).map(|()| self.project(y))
    }

    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
        let mut y = y.to_vec();
        self.project(&mut y);
        self.operator.apply_adjoint(&y, x)
    }

    /// Such rows stay orthonormal in the space that P leaves.
    fn structure(&self) -> Structure<'_, T> {
        match self.operator.structure() {
            Structure::OrthonormalRows => Structure::OrthonormalRows,
            _ => Structure::Unknown,
        }
    }
}
