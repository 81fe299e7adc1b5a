//! The host's part of the partial SVD: two small eigenproblems for each sweep.

use ptx_launch::Real;

use super::Steps;
use crate::error::Result;
use crate::generate::gaussian_values;
use crate::linalg::{View, eigen};

/// C = YᵀYV + shift·V keeps full rank even where Y does not.
pub(super) const SHIFT: f64 = 0.05;
/// The basis grows by this many columns at a time, and keeps half as many beyond the rank.
const GROWTH: usize = 8;
/// The sweeps that bring new random columns into line.
const SETTLING_SWEEPS: usize = 3;

/// What a sweep tells the host.
pub(super) struct Grams {
    /// BᵀB and CᵀC.
    pub image: Vec<f64>,
    pub power: Vec<f64>,
    /// The sum of the squares that the last X missed.
    pub misfit: f64,
}

/// Y's leading singular triplets, as mixes of the present basis.
pub(super) struct Ritz<T> {
    /// The singular values above 1, less 1.
    pub shrunk_values: Vec<f64>,
    pub left: Vec<T>,
    pub right: Vec<T>,
    pub next_basis: Vec<T>,
}

impl<T: Real> Ritz<T> {
    fn new(grams: &Grams, width: usize) -> Result<Self> {
        let (squares, vectors) = eigen(&grams.image, width)?;
        let values: Vec<f64> = squares
            .iter()
            .take_while(|&&square| square > 1.0)
            .map(|square| square.sqrt())
            .collect();
        let leading = &vectors[..values.len() * width];
        let left = leading
            .iter()
            .enumerate()
            .map(|(i, entry)| T::of(entry * (1.0 - values[i / width].recip())));
        // Rotating first keeps each column near one singular vector, and so the Grams near diagonal.
        let (rotation, power) = (View::new(&vectors, width), View::new(&grams.power, width));
        let rotated = rotation.transposed().times(View::new(&power.times(rotation), width));
        let next_basis = rotation.times(View::new(&orthonormaliser(&rotated, width)?, width));
        Ok(Self {
            shrunk_values: values.iter().map(|value| value - 1.0).collect(),
            left: left.collect(),
            right: leading.iter().copied().map(T::of).collect(),
            next_basis: next_basis.into_iter().map(T::of).collect(),
        })
    }

    pub fn rank(&self) -> usize {
        self.shrunk_values.len()
    }
}

/// The mix that makes columns with this Gram matrix orthonormal, and moves them least.
fn orthonormaliser(gram: &[f64], width: usize) -> Result<Vec<f64>> {
    let scale = |i: usize| gram[i * width + i].sqrt().recip();
    let unit: Vec<f64> =
        (0..gram.len()).map(|i| gram[i] * scale(i / width) * scale(i % width)).collect();
    let (values, vectors) = eigen(&unit, width)?;
    let shrunk = vectors
        .iter()
        .enumerate()
        .map(|(i, entry)| entry * scale(i % width) / values[i / width].max(1e-12).sqrt());
    Ok(View::new(&shrunk.collect::<Vec<_>>(), width).times(View::new(&vectors, width).transposed()))
}

pub(super) struct Subspace {
    /// The matrix's columns, and so the basis's rows.
    len: usize,
    width: usize,
}

impl Subspace {
    pub fn new<T: Real>(steps: &mut impl Steps<T>, len: usize) -> Result<Self> {
        let mut subspace = Self { len, width: 0 };
        subspace.widen(steps, &[]).map(|()| subspace)
    }

    /// Adds random columns to a basis.
    fn widen<T: Real>(&mut self, steps: &mut impl Steps<T>, old: &[T]) -> Result<()> {
        let width = (self.width + GROWTH.max(self.width / 4 / GROWTH * GROWTH)).min(self.len);
        let mut basis = gaussian_values::<f64>(width, self.len, self.width as u64)?;
        for (row, old) in basis.chunks_mut(width).zip(old.chunks(self.width.max(1))) {
            row.iter_mut().zip(old).for_each(|(entry, old)| *entry = old.widen());
        }
        // Stored row by row, the basis reads as its own transpose.
        let transposed = View::new(&basis, width);
        let mix = orthonormaliser(&transposed.times(transposed.transposed()), width)?;
        let basis: Vec<T> =
            View::new(&mix, width).transposed().times(transposed).into_iter().map(T::of).collect();
        self.width = width;
        steps.set_basis(&basis, width)
    }

    /// Takes one more sweep after the one that gave `grams`, and more if the basis has to grow.
    pub fn refine<T: Real>(&mut self, steps: &mut impl Steps<T>, grams: Grams) -> Result<Ritz<T>> {
        let (mut ritz, mut sweeps) = (Ritz::new(&grams, self.width)?, 1);
        loop {
            for _ in 0..sweeps {
                steps.rotate(&ritz.next_basis)?;
                ritz = Ritz::new(&steps.sweep()?, self.width)?;
            }
            if ritz.rank() + GROWTH / 2 <= self.width || self.width == self.len {
                return Ok(ritz);
            }
            let basis = steps.basis()?;
            self.widen(steps, &basis)?;
            (ritz, sweeps) = (Ritz::new(&steps.sweep()?, self.width)?, SETTLING_SWEEPS);
        }
    }
}
