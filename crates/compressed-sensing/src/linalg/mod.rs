//! Dense products and small factorisations on the host. Only this file names faer.
//!
//! Each runs on one thread, so that callers share work in pieces that do not depend on the pool.

mod factor;
mod inner_products;

use bytemuck::{cast_slice, cast_slice_mut};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::svd::{ComputeSvdVectors, svd_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par, Side};
use ptx_launch::Real;

pub(crate) use factor::Factor;
pub(crate) use inner_products::{Panel, STREAMS, add_products, products_with};

use crate::Error;
use crate::error::Result;
use crate::memory::bytes_of;

/// A borrowed matrix, stored by columns unless it is transposed.
#[derive(Clone, Copy)]
pub(crate) struct View<'a, T> {
    values: &'a [T],
    stored_shape: [usize; 2],
    stride: usize,
    transposed: bool,
}

impl<'a, T: Real> View<'a, T> {
    /// Columns of `rows` values, one after another.
    pub fn new(values: &'a [T], rows: usize) -> Self {
        Self::strided(values, rows, rows)
    }

    /// Columns of `rows` values that start `stride` apart.
    pub fn strided(values: &'a [T], rows: usize, stride: usize) -> Self {
        let stored_shape = [rows, values.len().div_ceil(stride)];
        Self { values, stored_shape, stride, transposed: false }
    }

    pub fn transposed(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    /// `U` must be `T`.
    fn cast<U: Real>(self) -> View<'a, U> {
        let Self { values, stored_shape, stride, transposed } = self;
        View { values: cast_slice(values), stored_shape, stride, transposed }
    }

    fn to_faer(self) -> MatRef<'a, T> {
        let [rows, columns] = self.stored_shape;
        let stored =
            MatRef::from_column_major_slice_with_stride(self.values, rows, columns, self.stride);
        if self.transposed { stored.transpose() } else { stored }
    }

    /// The product, by columns.
    pub fn times(self, right: Self) -> Vec<T> {
        let rows = self.to_faer().nrows();
        let mut product = vec![T::zero(); rows * right.to_faer().ncols()];
        Operation::Multiply(self, right).run(&mut product, rows);
        product
    }

    /// Adds self·selfᵀ to `band`, which holds the columns of that square from `first` on. The rows
    /// before `first` are left as they are.
    pub fn add_to_gram(self, band: &mut [T], first: usize) {
        Operation::AddToGram(self, first).run(band, self.to_faer().nrows());
    }

    /// Multiplies some columns by the inverse of this lower triangular matrix.
    pub fn solve_lower(self, columns: &mut [T]) {
        Operation::SolveLower(self).run(columns, self.to_faer().nrows());
    }
}

/// What faer does for us in either precision.
enum Operation<'a, T> {
    Multiply(View<'a, T>, View<'a, T>),
    AddToGram(View<'a, T>, usize),
    SolveLower(View<'a, T>),
}

impl<'a, T: Real> Operation<'a, T> {
    /// `output` holds columns of `rows` values.
    fn run(self, output: &mut [T], rows: usize) {
        if output.is_empty() {
            return;
        }
        if size_of::<T>() == 4 {
            run_singles(self.cast(), cast_slice_mut(output), rows);
        } else {
            run_doubles(self.cast(), cast_slice_mut(output), rows);
        }
    }

    /// `U` must be `T`.
    fn cast<U: Real>(self) -> Operation<'a, U> {
        match self {
            Self::Multiply(left, right) => Operation::Multiply(left.cast(), right.cast()),
            Self::AddToGram(panel, first) => Operation::AddToGram(panel.cast(), first),
            Self::SolveLower(lower) => Operation::SolveLower(lower.cast()),
        }
    }
}

fn run<T: Real + ComplexField>(operation: Operation<'_, T>, output: &mut [T], rows: usize) {
    let (one, columns) = (T::of(1.0), output.len() / rows);
    let output = MatMut::from_column_major_slice_mut(output, rows, columns);
    match operation {
        Operation::Multiply(left, right) => {
            matmul(output, Accum::Replace, left.to_faer(), right.to_faer(), one, Par::Seq);
        }
        Operation::AddToGram(panel, first) => {
            let below = panel.to_faer().subrows(first, rows - first);
            let output = output.subrows_mut(first, rows - first);
            matmul(output, Accum::Add, below, below.subrows(0, columns).transpose(), one, Par::Seq);
        }
        Operation::SolveLower(lower) => {
            solve_lower_triangular_in_place(lower.to_faer(), output, Par::Seq);
        }
    }
}

// These two are not generic, so that faer is compiled here and not again in each user's crate.
#[inline(never)]
fn run_singles(operation: Operation<'_, f32>, output: &mut [f32], rows: usize) {
    run(operation, output, rows);
}

#[inline(never)]
fn run_doubles(operation: Operation<'_, f64>, output: &mut [f64], rows: usize) {
    run(operation, output, rows);
}

fn by_columns(matrix: MatRef<'_, f64>) -> Vec<f64> {
    let mut values = Vec::with_capacity(matrix.nrows() * matrix.ncols());
    matrix.col_iter().for_each(|column| values.extend(column.iter()));
    values
}

fn failed<E>(_: E) -> Error {
    Error::Invalid("a matrix could not be factorised: its values are too extreme".to_owned())
}

/// A lower triangular matrix L.
#[derive(Debug)]
pub(crate) struct Triangle {
    /// By columns, zeros included.
    pub values: Vec<f64>,
    pub size: usize,
}

impl Triangle {
    /// The L for which LLᵀ is the symmetric matrix with this lower half, if that is positive
    /// definite.
    pub fn cholesky(mut values: Vec<f64>, size: usize) -> Option<Self> {
        let needed = cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        let mut scratch = MemBuffer::new(needed);
        let matrix = MatMut::from_column_major_slice_mut(&mut values, size, size);
        let (unregularised, stack) = (Default::default(), MemStack::new(&mut scratch));
        cholesky_in_place(matrix, unregularised, Par::Seq, stack, Default::default()).ok()?;
        for (index, column) in values.chunks_mut(size).enumerate() {
            column[..index].fill(0.0);
        }
        Some(Self { values, size })
    }

    pub fn view(&self) -> View<'_, f64> {
        View::new(&self.values, self.size)
    }

    /// Multiplies some columns by L⁻¹.
    pub fn solve(&self, columns: &mut [f64]) {
        self.view().solve_lower(columns);
    }

    /// Multiplies some columns by L⁻ᵀ.
    pub fn solve_transposed(&self, columns: &mut [f64]) {
        let upper = self.view().transposed().to_faer();
        let count = columns.len() / self.size;
        let columns = MatMut::from_column_major_slice_mut(columns, self.size, count);
        solve_upper_triangular_in_place(upper, columns, Par::Seq);
    }
}

/// A symmetric matrix's eigenvalues, greatest first, and its eigenvectors, by columns.
pub(crate) fn eigen(matrix: &[f64], size: usize) -> Result<(Vec<f64>, Vec<f64>)> {
    let found = View::new(matrix, size).to_faer().self_adjoint_eigen(Side::Lower);
    let found = found.map_err(failed)?;
    let values = found.S().column_vector().iter().rev().copied().collect();
    Ok((values, by_columns(found.U().reverse_cols())))
}

/// A thin singular value decomposition. Vectors are columns, and the greatest value is first.
pub(crate) struct Svd {
    pub left: Vec<f64>,
    pub values: Vec<f64>,
    pub right: Vec<f64>,
}

/// The most that [`svd`] holds: the vectors, beside first its scratch and then their copies.
pub(crate) fn svd_bytes(rows: usize, columns: usize) -> f64 {
    let thin = ComputeSvdVectors::Thin;
    let scratch = svd_scratch::<f64>(rows, columns, thin, thin, Par::Seq, Default::default());
    // Each column is padded to a whole cache line.
    let padded = rows.next_multiple_of(8) + columns.next_multiple_of(8);
    let vectors = bytes_of::<f64>(padded) * rows.min(columns) as f64;
    vectors + vectors.max(scratch.size_bytes() as f64)
}

pub(crate) fn svd(matrix: View<'_, f64>) -> Result<Svd> {
    let found = matrix.to_faer().thin_svd().map_err(failed)?;
    let values = found.S().column_vector().iter().copied().collect();
    Ok(Svd { left: by_columns(found.U()), values, right: by_columns(found.V()) })
}
