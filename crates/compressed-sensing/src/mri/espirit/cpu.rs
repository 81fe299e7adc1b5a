//! The pixels' eigenvectors on the CPU: a row for each task, and a pixel for each SIMD lane.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::polynomial::{Polynomial, TERMS, terms};
use super::{DAMPED_SHARE, Pixels, STEPS};
use crate::complex::Complex;
use crate::error::Result;
use crate::vector::{add_multiple, vectorize};

const LANES: usize = 16;

/// A value for each of some neighbouring pixels.
type Lanes<T> = [T; LANES];
/// For each coil, the real and the imaginary parts.
type Vector<T> = Vec<[Lanes<T>; 2]>;

#[inline(always)]
fn lanes<T: Real>(value: impl Fn(usize) -> T) -> Lanes<T> {
    let mut values = [T::zero(); LANES];
    values.iter_mut().enumerate().for_each(|(lane, place)| *place = value(lane));
    values
}

/// The matrices of some pixels, and their iterations.
struct Tile<T> {
    matrix: Vec<Lanes<T>>,
    previous: Vector<T>,
    current: Vector<T>,
    product: Vector<T>,
}

impl<T: Real> Tile<T> {
    fn new(coils: usize) -> Self {
        let zeros = [T::zero(); LANES];
        let [previous, current, product] = [(); 3].map(|()| vec![[zeros; 2]; coils]);
        Self { matrix: vec![zeros; coils * coils], previous, current, product }
    }

    /// `line` has the row's coefficients, as terms × coils × coils.
    #[inline(always)]
    fn evaluate(&mut self, line: &[T], terms: &[Lanes<T>; TERMS]) {
        let entries = self.matrix.len();
        for (entry, value) in self.matrix.iter_mut().enumerate() {
            let mut sum = [T::zero(); LANES];
            for (index, term) in terms.iter().enumerate() {
                let coefficient = line[index * entries + entry];
                sum = lanes(|i| sum[i] + coefficient * term[i]);
            }
            *value = sum;
        }
    }

    #[inline(always)]
    fn multiply(&mut self) {
        let coils = self.current.len();
        for (c, product) in self.product.iter_mut().enumerate() {
            let [mut a_re, mut a_im, mut b_re, mut b_im] = [[T::zero(); LANES]; 4];
            for (d, [re, im]) in self.current.iter().enumerate() {
                let (a, b) = (&self.matrix[c * coils + d], &self.matrix[d * coils + c]);
                a_re = lanes(|i| a_re[i] + a[i] * re[i]);
                a_im = lanes(|i| a_im[i] + a[i] * im[i]);
                b_re = lanes(|i| b_re[i] + b[i] * re[i]);
                b_im = lanes(|i| b_im[i] + b[i] * im[i]);
            }
            *product = [
                lanes(|i| (a_re[i] - a_im[i]) + (b_re[i] + b_im[i])),
                lanes(|i| (a_re[i] + a_im[i]) - (b_re[i] - b_im[i])),
            ];
        }
    }

    /// Leaves the current vector, with length 1, as the previous one, and gives its eigenvalue.
    #[inline(always)]
    fn step(&mut self) -> Lanes<T> {
        self.multiply();
        let [mut squares, mut along] = [[T::zero(); LANES]; 2];
        for (x, y) in self.current.as_flattened().iter().zip(self.product.as_flattened()) {
            squares = lanes(|i| squares[i] + x[i] * x[i]);
            along = lanes(|i| along[i] + x[i] * y[i]);
        }
        let scale = lanes(|i| squares[i].max(T::min_positive_value()).sqrt().recip());
        let eigenvalue = lanes(|i| along[i] * scale[i] * scale[i]);
        let shift = lanes(|i| eigenvalue[i] * T::of(DAMPED_SHARE / 2.0));
        let momentum = lanes(|i| shift[i] * shift[i] * T::of(0.25));
        let parts =
            self.previous.as_flattened_mut().iter_mut().zip(self.current.as_flattened_mut());
        for ((previous, current), y) in parts.zip(self.product.as_flattened()) {
            let (before, x) = (*previous, *current);
            *current = lanes(|i| (y[i] - shift[i] * x[i] - momentum[i] * before[i]) * scale[i]);
            *previous = lanes(|i| x[i] * scale[i]);
        }
        eigenvalue
    }

    #[inline(always)]
    fn iterate(&mut self, start: &[T]) -> Lanes<T> {
        let mut eigenvalue = [T::zero(); LANES];
        self.previous.as_flattened_mut().fill([T::zero(); LANES]);
        self.current.as_flattened_mut().iter_mut().zip(start).for_each(|(x, &part)| x.fill(part));
        for _ in 0..STEPS {
            eigenvalue = self.step();
        }
        eigenvalue
    }
}

pub(super) struct Maps<T> {
    shape: [usize; 4],
    crop: T,
    row_terms: Vec<T>,
    /// For each tile of a row. The last column fills up the last tile.
    column_terms: Vec<[Lanes<T>; TERMS]>,
    values: Vec<Complex<T>>,
}

impl<T: Real> Maps<T> {
    pub fn new(shape @ [.., rows, columns]: [usize; 4], crop: T) -> Self {
        let across = terms::<T>(columns);
        let of_tile = |first: usize| {
            std::array::from_fn(|term| {
                lanes(|i| across[term * columns + (first + i).min(columns - 1)])
            })
        };
        let column_terms = (0..columns).step_by(LANES).map(of_tile).collect();
        let values = vec![Complex::default(); shape.iter().product()];
        Self { shape, crop, row_terms: terms(rows), column_terms, values }
    }
}

impl<T: Real> Pixels<T> for Maps<T> {
    fn find_maps(&mut self, slice: usize, polynomial: &Polynomial<T>) -> Result<()> {
        let Self { shape: [_, coils, rows, columns], crop, .. } = *self;
        let mut by_row: Vec<_> = (0..rows).map(|_| Vec::with_capacity(coils)).collect();
        let lines = self.values.chunks_mut(columns).skip(slice * coils * rows).take(coils * rows);
        lines.enumerate().for_each(|(index, line)| by_row[index % rows].push(line));

        by_row.into_par_iter().enumerate().for_each(|(row, mut maps)| {
            let (mut tile, mut line) = (Tile::new(coils), vec![T::zero(); TERMS * coils * coils]);
            for (term, coefficients) in polynomial.coefficients.chunks(line.len()).enumerate() {
                add_multiple(&mut line, self.row_terms[term * rows + row], coefficients);
            }
            for (terms, first) in self.column_terms.iter().zip((0..).step_by(LANES)) {
                let eigenvalues = vectorize(
                    #[inline(always)]
                    || {
                        tile.evaluate(&line, terms);
                        tile.iterate(&polynomial.start)
                    },
                );
                for (map, [re, im]) in maps.iter_mut().zip(&tile.previous) {
                    let pixels = (0..LANES).zip(&mut map[first..]);
                    for (i, value) in pixels.filter(|&(i, _)| eigenvalues[i] > crop) {
                        *value = Complex::new(re[i], im[i]);
                    }
                }
            }
        });
        Ok(())
    }

    fn into_maps(self) -> Result<Vec<Complex<T>>> {
        Ok(self.values)
    }
}
