//! The subspace of a slice's patches, from its fully sampled region.

use num_complex::Complex64;

use super::hermitian::{Matrix, Spectrum};
use super::polynomial::TERMS;
use crate::error::Result;
use crate::memory::bytes_of;

pub(super) const WIDEST_PATCH: usize = 6;
/// A direction with less than this share of the first one's energy is not signal.
const LEAST_ENERGY: f64 = 4e-4;
/// Nor is one with less than this many times the energy of a direction that must be noise.
const ABOVE_NOISE: f64 = 3.0;

pub(super) struct Calibration {
    /// The rows and columns of a patch.
    pub patch: [usize; 2],
    /// Orthonormal columns, each a patch of coils × rows × columns.
    pub subspace: Matrix,
    /// The weights of the coils' first principal component.
    pub virtual_coil: Vec<Complex64>,
}

/// A narrow region needs narrow patches, to have more of them than their subspace has directions.
fn patch_of(sides: [usize; 2]) -> [usize; 2] {
    sides.map(|side| side.div_ceil(3).min(WIDEST_PATCH))
}

/// A column for each place of a patch in the region.
fn patches(samples: &[Complex64], [rows, columns]: [usize; 2], patch: [usize; 2]) -> Matrix {
    let ([height, width], mut values) = (patch, Vec::new());
    let patch_len = samples.len() / (rows * columns) * height * width;
    values.reserve_exact(patch_len * (rows + 1 - height) * (columns + 1 - width));
    for top in 0..=rows - height {
        for left in 0..=columns - width {
            for coil in samples.chunks(rows * columns) {
                let lines = coil.chunks(columns).skip(top).take(height);
                lines.for_each(|line| values.extend_from_slice(&line[left..][..width]));
            }
        }
    }
    Matrix { rows: patch_len, values }
}

/// How many directions are signal. Smooth maps give those of one patch in one coil, and a margin:
/// seldom twice as many, and never most of the others. What lies past that shows the noise.
fn rank(energies: &[f64], coils: usize, patch_area: usize) -> usize {
    let surely_noise = (3 * patch_area).min((coils + 1) * patch_area / 2);
    let noise = energies.get(surely_noise).map_or(0.0, |energy| ABOVE_NOISE * energy);
    let least = noise.max(LEAST_ENERGY * energies[0]);
    energies.iter().take_while(|&&energy| energy > least).count()
}

/// Its weights have a positive sum, so that its phase changes little from one slice to the next.
fn virtual_coil(samples: &[Complex64], sides: [usize; 2]) -> Result<Vec<Complex64>> {
    let by_coil = patches(samples, sides, [1, 1]);
    let weights = Spectrum::new(by_coil.times_adjoint(&by_coil))?.vectors(1).values;
    let turn = Complex64::cis(-weights.iter().sum::<Complex64>().arg());
    Ok(weights.into_iter().map(|weight| weight * turn).collect())
}

impl Calibration {
    /// The most that calibrating holds at once, with the polynomial that is made from it.
    pub fn bytes(coils: usize, sides: [usize; 2]) -> f64 {
        let [height, width] = patch_of(sides);
        let (len, count) =
            (coils * height * width, (sides[0] + 1 - height) * (sides[1] + 1 - width));
        let matrices = 3.0 * bytes_of::<Complex64>(len) * count as f64;
        matrices + bytes_of::<Complex64>(4 * len.min(count).pow(2) + (coils * TERMS).pow(2))
    }

    /// From samples of coils × rows × columns. There is none if nothing stands out from the noise.
    pub fn new(samples: &[Complex64], sides: [usize; 2]) -> Result<Option<Self>> {
        let (patch, coils) = (patch_of(sides), samples.len() / (sides[0] * sides[1]));
        let patches = patches(samples, sides, patch);
        // Both Gram matrices have the same eigenvalues, so the smaller one is taken.
        let adjoint = (patches.rows > patches.columns()).then(|| patches.adjoint());
        let wide = adjoint.as_ref().unwrap_or(&patches);
        let spectrum = Spectrum::new(wide.times_adjoint(wide))?;
        let rank = rank(&spectrum.values, coils, patch[0] * patch[1]);
        if rank == 0 {
            return Ok(None);
        }
        let mut subspace = spectrum.vectors(rank);
        if adjoint.is_some() {
            subspace = patches.times_adjoint(&subspace.adjoint());
            for (vector, energy) in subspace.values.chunks_mut(patches.rows).zip(spectrum.values) {
                vector.iter_mut().for_each(|value| *value /= energy.sqrt());
            }
        }
        Ok(Some(Self { patch, subspace, virtual_coil: virtual_coil(samples, sides)? }))
    }
}
