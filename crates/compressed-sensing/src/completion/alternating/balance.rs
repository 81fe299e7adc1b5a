//! The host's part: X's singular values, and the mixes that turn its factors to their vectors.

use super::{Prior, width_of};
use crate::error::Result;
use crate::linalg::{View, eigen, svd};

/// With U = QR and V = PT for orthonormal Q and P, this is the SVD of the small matrix RTᵀ.
pub(super) struct Balance {
    /// Greatest first.
    pub values: Vec<f64>,
    /// Square, by columns. Either factor times its own gives its singular vectors times the values.
    turns: [Vec<f64>; 2],
}

/// An R, by columns, for which RᵀR is the leading part of a padded Gram matrix.
fn root(gram: &[f64], rank: usize) -> Result<Vec<f64>> {
    let cell = |i: usize, j: usize| gram[i * width_of(rank) + j];
    // Columns may differ in length by far more than the precision.
    let lengths: Vec<f64> = (0..rank).map(|i| cell(i, i).max(f64::MIN_POSITIVE).sqrt()).collect();
    let cells = || (0..rank).flat_map(|j| (0..rank).map(move |i| (i, j)));
    let cosines: Vec<f64> = cells().map(|(i, j)| cell(i, j) / lengths[i] / lengths[j]).collect();
    let (values, vectors) = eigen(&cosines, rank)?;
    Ok(cells()
        .map(|(i, j)| values[i].max(0.0).sqrt() * vectors[i * rank + j] * lengths[j])
        .collect())
}

impl Balance {
    pub fn new(grams: &[Vec<f64>; 2], rank: usize) -> Result<Self> {
        let (left, right) = (root(&grams[0], rank)?, root(&grams[1], rank)?);
        let (left, right) = (View::new(&left, rank), View::new(&right, rank));
        let found = svd(View::new(&left.times(right.transposed()), rank))?;
        let turns = [
            right.transposed().times(View::new(&found.right, rank)),
            left.transposed().times(View::new(&found.left, rank)),
        ];
        Ok(Self { values: found.values, turns })
    }

    /// The padded mix that gives one side's first `kept` vectors, times this power of their values.
    pub fn mix(&self, side: usize, kept: usize, power: f64) -> Vec<f64> {
        let rank = self.values.len();
        let mut mix = vec![0.0; width_of(rank) * width_of(kept)];
        let turns = self.turns[side].chunks(rank).zip(&self.values[..kept]);
        for (column, (turn, value)) in mix.chunks_mut(width_of(rank)).zip(turns) {
            let scale = value.powf(power - 1.0);
            column.iter_mut().zip(turn).for_each(|(entry, turn)| *entry = scale * turn);
        }
        mix
    }
}

/// The priors of a factor's first `kept` columns, once it has been mixed.
pub(super) fn mixed_priors(priors: &[Prior], mix: &[f64], kept: usize) -> Vec<Prior> {
    let mixed = |column: &[f64]| Prior {
        centre: priors.iter().zip(column).map(|(prior, weight)| prior.centre * weight).sum(),
        spread: priors
            .iter()
            .zip(column)
            .map(|(prior, weight)| prior.spread * weight * weight)
            .sum(),
    };
    mix.chunks(width_of(priors.len())).take(kept).map(mixed).collect()
}
