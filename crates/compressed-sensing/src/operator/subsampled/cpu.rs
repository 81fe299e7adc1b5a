//! The transforms on the CPU: the whole spectrum, and then a pick from it.

use ptx_launch::Real;

use super::Subsampled;
use crate::complex::Complex;
use crate::fourier::{CosinePlan, CpuPlan, headroom};
use crate::memory::bytes_of;
use crate::operator::Direction;

#[derive(Clone)]
pub(super) enum Transform<T> {
    Cosine(CosinePlan<T>),
    Fourier(CpuPlan<T>),
}

impl<T: Real> Transform<T> {
    /// What one product with `len` values holds.
    pub fn scratch_bytes(&self, len: usize) -> f64 {
        match self {
            Self::Cosine(plan) => bytes_of::<T>(len) + plan.scratch_bytes(len),
            Self::Fourier(plan) => bytes_of::<Complex<T>>(len) + plan.scratch_bytes(len),
        }
    }
}

pub(super) fn apply<T: Real>(operator: &Subsampled<T>, x: &[T], y: &mut [T]) {
    let outputs = y.iter_mut().zip(&operator.samples);
    let signed = x.iter().enumerate().map(|(i, &value)| value * operator.sign(i));
    match &operator.transform {
        Transform::Cosine(plan) => {
            let mut spectrum: Vec<T> = signed.collect();
            plan.par_run(Direction::Forward, &mut spectrum);
            outputs.for_each(|(y, sample)| *y = spectrum[sample.position as usize]);
        }
        Transform::Fourier(plan) => {
            let before = headroom(x.len());
            let mut spectrum = Vec::from_iter(signed.map(|x| Complex::from(x * T::of(before))));
            plan.par_run(Direction::Forward, &mut spectrum);
            for (y, sample) in outputs {
                let Complex { re, im } = spectrum[sample.position as usize];
                *y = T::of(sample.weight * before.recip()) * if sample.imaginary { im } else { re };
            }
        }
    }
}

pub(super) fn apply_adjoint<T: Real>(operator: &Subsampled<T>, y: &[T], x: &mut [T]) {
    let inputs = operator.samples.iter().zip(y);
    match &operator.transform {
        Transform::Cosine(plan) => {
            x.fill(T::zero());
            inputs.for_each(|(sample, &y)| x[sample.position as usize] = y);
            plan.par_run(Direction::Adjoint, x);
        }
        Transform::Fourier(plan) => {
            let mut spectrum = vec![Complex::default(); x.len()];
            for (sample, &y) in inputs {
                let Complex { re, im } = &mut spectrum[sample.position as usize];
                *(if sample.imaginary { im } else { re }) = T::of(sample.weight) * y;
            }
            plan.par_run(Direction::Adjoint, &mut spectrum);
            x.iter_mut().zip(spectrum).for_each(|(x, value)| *x = value.re);
        }
    }
    x.iter_mut().zip(operator.signs.iter().flatten()).for_each(|(x, &sign)| *x *= sign);
}
