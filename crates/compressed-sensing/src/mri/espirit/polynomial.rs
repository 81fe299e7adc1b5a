//! The pixels' matrices, as trigonometric polynomials in the row and the column.
//!
//! A Hermitian G is held as the real H = (Re G + Im G) / 2, so that G = (1 + i)H + (1 − i)Hᵀ.

use std::array;

use num_complex::Complex64;
use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::calibration::{Calibration, WIDEST_PATCH};
use super::hermitian::Matrix;
use crate::fourier::root;

/// Along an axis: a constant, then a cosine and a sine for each distance within a patch.
pub(super) const TERMS: usize = 2 * WIDEST_PATCH - 1;

pub(super) struct Polynomial<T> {
    /// Those of H, as row terms × column terms × coils × coils.
    pub coefficients: Vec<T>,
    /// The vector to start from, as real and imaginary parts in turn.
    pub start: Vec<T>,
}

/// The value of each term at each position of an axis, as terms × positions.
pub(super) fn terms<T: Real>(len: usize) -> Vec<T> {
    let value = |term: usize, position: usize| {
        let from_centre = position + len - len / 2;
        let wave = root(term.div_ceil(2) * from_centre % len, len).conj();
        T::of(if term > 0 && term.is_multiple_of(2) { wave.im } else { wave.re })
    };
    (0..TERMS * len).map(|index| value(index / len, index % len)).collect()
}

type Axis = [Complex64; TERMS];

/// From the coefficients of the waves whose frequencies rise from 1 − [`WIDEST_PATCH`].
fn in_real_terms(waves: Axis) -> Axis {
    const CONSTANT: usize = WIDEST_PATCH - 1;
    array::from_fn(|term| {
        let (forward, back) =
            (waves[CONSTANT + term.div_ceil(2)], waves[CONSTANT - term.div_ceil(2)]);
        match term {
            0 => forward,
            _ if term.is_multiple_of(2) => (forward - back) * Complex64::I,
            _ => forward + back,
        }
    })
}

/// The coefficients of one entry of G, as column terms × row terms, from the block of the
/// projection that joins two coils. Each pair of places adds a wave of their difference.
fn entry(block: &Matrix, [height, width]: [usize; 2]) -> [Axis; TERMS] {
    let mut waves = [[Complex64::ZERO; TERMS]; TERMS];
    let places = || (0..height).flat_map(|row| (0..width).map(move |column| [row, column]));
    for (from, column) in places().zip(block.values.chunks(block.rows)) {
        for (to, value) in places().zip(column) {
            let [down, across] = [0, 1].map(|axis| WIDEST_PATCH - 1 + to[axis] - from[axis]);
            waves[down][across] += value;
        }
    }
    let by_row = waves.map(in_real_terms);
    array::from_fn(|across| in_real_terms(by_row.map(|row| row[across] / block.rows as f64)))
}

fn coefficients(Calibration { patch, subspace, virtual_coil }: &Calibration) -> Vec<f64> {
    let (coils, area) = (virtual_coil.len(), patch[0] * patch[1]);
    let of_coil = |coil: usize| {
        Matrix::new(area, subspace.columns(), |place, vector| {
            subspace.get(coil * area + place, vector)
        })
    };
    let parts: Vec<_> = (0..coils).map(of_coil).collect();
    let pairs: Vec<_> = (0..coils).flat_map(|c| (0..=c).map(move |d| (c, d))).collect();
    let of_pair = |&(c, d): &(usize, usize)| entry(&parts[c].times_adjoint(&parts[d]), *patch);
    let entries: Vec<_> = pairs.par_iter().map(of_pair).collect();

    let mut coefficients = vec![0.0; (TERMS * coils).pow(2)];
    for (term, matrix) in coefficients.chunks_mut(coils * coils).enumerate() {
        for (&(c, d), entry) in pairs.iter().zip(&entries) {
            let Complex64 { re, im } = entry[term % TERMS][term / TERMS] / 2.0;
            (matrix[c * coils + d], matrix[d * coils + c]) = (re + im, re - im);
        }
    }
    coefficients
}

impl<T: Real> Polynomial<T> {
    pub fn new(calibration: &Calibration) -> Self {
        let rounded = |values: &[f64]| values.iter().copied().map(T::of).collect();
        Self {
            coefficients: rounded(&coefficients(calibration)),
            start: rounded(bytemuck::cast_slice(&calibration.virtual_coil)),
        }
    }
}
