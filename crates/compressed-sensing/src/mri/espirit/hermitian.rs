//! Small complex matrices on the host, and the eigenvectors of Hermitian ones, by real routines.

use bytemuck::cast_slice;
use num_complex::Complex64;

use crate::error::Result;
use crate::linalg::{View, eigen};
use crate::vector::vectorize;

/// In a matrix of values near 1, a column this short is 0, and its square could underflow.
const NEGLIGIBLE: f64 = 1e-100;

/// A matrix stored by columns.
pub(super) struct Matrix {
    pub rows: usize,
    pub values: Vec<Complex64>,
}

/// total += factor · values
fn add_multiple(total: &mut [Complex64], factor: Complex64, values: &[Complex64]) {
    vectorize(
        #[inline(always)]
        || total.iter_mut().zip(values).for_each(|(total, value)| *total += factor * value),
    );
}

impl Matrix {
    pub fn new(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> Complex64) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        (0..columns).for_each(|column| values.extend((0..rows).map(|row| entry(row, column))));
        Self { rows, values }
    }

    pub fn columns(&self) -> usize {
        self.values.len() / self.rows
    }

    pub fn get(&self, row: usize, column: usize) -> Complex64 {
        self.values[column * self.rows + row]
    }

    pub fn adjoint(&self) -> Self {
        Self::new(self.columns(), self.rows, |row, column| self.get(column, row).conj())
    }

    /// self · otherᴴ. With a row for each part, one real product holds all four products of parts.
    pub fn times_adjoint(&self, other: &Self) -> Self {
        let [left, right] = [self, other]
            .map(|matrix| View::<f64>::new(cast_slice(&matrix.values), 2 * matrix.rows));
        let parts = left.times(right.transposed());
        let parts: &[Complex64] = cast_slice(&parts);
        Self::new(self.rows, other.rows, |row, column| {
            let [by_re, by_im] = [0, 1].map(|part| parts[(2 * column + part) * self.rows + row]);
            Complex64::new(by_re.re + by_im.im, by_re.im - by_im.re)
        })
    }
}

/// The eigenvalues of a Hermitian matrix, and its eigenvectors on demand. Householder's reflections
/// make it tridiagonal, and a phase for each row makes that real.
pub(super) struct Spectrum {
    /// Greatest first.
    pub values: Vec<f64>,
    real_vectors: Vec<f64>,
    phases: Vec<Complex64>,
    /// Below the diagonal, each column has the v of a reflection I − vvᴴ.
    reflections: Matrix,
}

/// Replaces x with the v whose reflection takes it to a multiple of the first axis, and gives the
/// length and the phase of that multiple.
fn make_reflection(x: &mut [Complex64]) -> (f64, Complex64) {
    let (length, first) = (x.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt(), x[0].norm());
    if length < NEGLIGIBLE {
        x.fill(Complex64::ZERO);
        return (0.0, Complex64::ONE);
    }
    let phase = if first < NEGLIGIBLE * length { Complex64::ONE } else { x[0] / first };
    x[0] += phase * length;
    let scale = (length * (length + first)).sqrt().recip();
    x.iter_mut().for_each(|value| *value *= scale);
    (length, -phase)
}

/// Reflects, from both sides, the square that is the bottom of some columns of `rows` values.
fn reflect(columns: &mut [Complex64], rows: usize, v: &[Complex64]) {
    let (mut w, top) = (vec![Complex64::ZERO; v.len()], rows - v.len());
    for (column, &factor) in columns.chunks(rows).zip(v) {
        add_multiple(&mut w, factor, &column[top..]);
    }
    let along: f64 = v.iter().zip(&w).map(|(v, w)| (v.conj() * w).re).sum();
    add_multiple(&mut w, (-along / 2.0).into(), v);
    for (index, column) in columns.chunks_mut(rows).enumerate() {
        add_multiple(&mut column[top..], -w[index].conj(), v);
        add_multiple(&mut column[top..], -v[index].conj(), &w);
    }
}

impl Spectrum {
    pub fn new(mut matrix: Matrix) -> Result<Self> {
        let size = matrix.rows;
        let (mut real, mut phases) = (vec![0.0; size * size], vec![Complex64::ONE; size]);
        for index in 0..size {
            let (column, later) = matrix.values[index * size..].split_at_mut(size);
            real[index * (size + 1)] = column[index].re;
            if let below @ [_, ..] = &mut column[index + 1..] {
                let (length, phase) = make_reflection(below);
                real[index * (size + 1) + 1] = length;
                phases[index + 1] = phases[index] * phase;
                reflect(later, size, below);
            }
        }
        let (values, real_vectors) = eigen(&real, size)?;
        Ok(Self { values, real_vectors, phases, reflections: matrix })
    }

    /// The first `count` eigenvectors, as columns.
    pub fn vectors(&self, count: usize) -> Matrix {
        let size = self.values.len();
        // Stored by rows, all of them are reflected at once.
        let mut by_row = Matrix::new(count, size, |vector, row| {
            self.phases[row] * self.real_vectors[vector * size + row]
        });
        for (index, column) in self.reflections.values.chunks(size).enumerate().rev() {
            let (v, rows) = (&column[index + 1..], &mut by_row.values[(index + 1) * count..]);
            let mut along = vec![Complex64::ZERO; count];
            rows.chunks(count).zip(v).for_each(|(row, v)| add_multiple(&mut along, v.conj(), row));
            rows.chunks_mut(count).zip(v).for_each(|(row, v)| add_multiple(row, -v, &along));
        }
        Matrix::new(size, count, |row, vector| by_row.get(vector, row))
    }
}
