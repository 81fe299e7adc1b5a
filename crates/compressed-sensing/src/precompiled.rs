//! Compiles the solvers and operators here, once, for both precisions.
//!
//! Generic code is otherwise compiled again in every crate that calls it, which takes minutes for
//! all of this. A function marked `#[inline(never)]` is taken from the crate that first compiled it.

use std::hint::black_box;

use ptx_launch::Real;

use crate::{
    Amp, Basis, BasisPursuit, Completion, DenseMatrix, DenseView, Htp, Iht, Lasso, Omp, Operator,
    RobustPca, SparseMatrix, Subsampled, TvDenoise, TvRecover, Vamp, complex,
};

fn operator<T: Real, A: Operator<T>>() {
    black_box(&[
        A::apply as *const (),
        A::apply_adjoint as *const (),
        A::on_gpu as *const (),
        A::column_norms as *const (),
    ]);
}

fn in_precision<T: Real>() {
    black_box(&[
        Amp::solve::<T> as *const (),
        BasisPursuit::solve::<T> as *const (),
        Completion::run::<T> as *const (),
        crate::Convolution::<T>::new as *const (),
        DenseMatrix::<T>::from_rows as *const (),
        DenseView::<T>::from_rows as *const (),
        crate::generate::ScanProblem::<T>::new as *const (),
        crate::mri::Espirit::run::<T> as *const (),
        Htp::solve::<T> as *const (),
        Iht::solve::<T> as *const (),
        Lasso::solve::<T> as *const (),
        Omp::solve::<T> as *const (),
        crate::Regression::run::<T> as *const (),
        RobustPca::run::<T> as *const (),
        crate::mri::Scan::<T>::from_volume as *const (),
        crate::mri::Sense::run::<T> as *const (),
        TvDenoise::run::<T> as *const (),
        TvRecover::solve::<T> as *const (),
        Vamp::solve::<T> as *const (),
    ]);
    black_box(&[
        crate::back_project::<T> as *const (),
        crate::generate::gaussian_matrix::<T> as *const (),
        crate::hard_threshold::<T> as *const (),
        Htp::run::<T> as *const (),
        crate::keep_largest::<T> as *const (),
        crate::measure::<T> as *const (),
        crate::soft_threshold::<T> as *const (),
        SparseMatrix::<T>::from_csr::<usize> as *const (),
    ]);
    black_box(&[
        complex::DenseMatrix::<T>::from_rows as *const (),
        complex::keep_largest::<T> as *const (),
        complex::soft_threshold::<T> as *const (),
        complex::solve_interleaved::<T> as *const (),
    ]);
    operator::<T, Basis<T>>();
    operator::<T, crate::Convolution<T>>();
    operator::<T, crate::operator::InterleavedFourier<T>>();
    operator::<T, DenseMatrix<T>>();
    operator::<T, DenseView<'_, T>>();
    operator::<T, SparseMatrix<T>>();
    operator::<T, Subsampled<T>>();
}

/// Does nothing. It is public so that it is compiled, and the linker drops it.
#[inline(never)]
pub fn precompiled() {
    in_precision::<f32>();
    in_precision::<f64>();
}
