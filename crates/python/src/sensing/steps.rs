//! Thresholds, and the named kernels' single steps.

use compressed_sensing::{self as sensing, Real, complex};
use pyo3::prelude::*;

use super::numbers::{Complexes, Given, Numbers, Reals, in_precision};
use crate::call::Call;

/// Calls the function of this name for real or for complex values.
macro_rules! threshold {
    ($call:ident, $name:ident($x:ident, $level:expr)) => {
        $call.run(move |job| {
            Ok(match $x {
                Given::Real($x) => {
                    in_precision!(Reals($x) => sensing::$name(&job.device, &$x, $level)?.into())
                }
                Given::Complex($x) => {
                    in_precision!(Complexes($x) => complex::$name(&job.device, &$x, $level)?.into())
                }
            })
        })
    };
}

#[pyfunction]
pub fn soft_threshold(call: Call<'_>, x: Given, threshold: f64) -> PyResult<Numbers> {
    threshold!(call, soft_threshold(x, Real::of(threshold)))
}

#[pyfunction]
pub fn hard_threshold(call: Call<'_>, x: Given, threshold: f64) -> PyResult<Numbers> {
    threshold!(call, hard_threshold(x, Real::of(threshold)))
}

#[pyfunction]
pub fn keep_largest(call: Call<'_>, x: Given, count: usize) -> PyResult<Numbers> {
    threshold!(call, keep_largest(x, count))
}

#[pyfunction]
pub fn svt_threshold(call: Call<'_>, sigma: Reals, tau: f64) -> PyResult<Numbers> {
    call.run(move |job| {
        in_precision!(Reals(sigma) => {
            Ok(sensing::svt_threshold(&job.device, &sigma, Real::of(tau))?.into())
        })
    })
}

#[pyfunction]
pub fn correlate(call: Call<'_>, phi: Reals, r: Reals, columns: usize) -> PyResult<Numbers> {
    call.run(move |job| {
        in_precision!(Reals(phi, r) => Ok(sensing::correlate(&job.device, &phi, &r, columns)?.into()))
    })
}

#[pyfunction]
pub fn iht_step(call: Call<'_>, x: Reals, grad: Reals, mu: f64) -> PyResult<Numbers> {
    call.run(move |job| {
        in_precision!(Reals(x, grad) => {
            let mut moved = x.to_vec();
            sensing::iht_step(&job.device, &mut moved, &grad, Real::of(mu))?;
            Ok(moved.into())
        })
    })
}

#[pyfunction]
pub fn amp_onsager(
    call: Call<'_>,
    residual: Reals,
    z_prev: Reals,
    b_over_m: f64,
) -> PyResult<Numbers> {
    call.run(move |job| {
        in_precision!(Reals(residual, z_prev) => {
            Ok(sensing::amp_onsager(&job.device, &residual, &z_prev, Real::of(b_over_m))?.into())
        })
    })
}

#[pyfunction]
pub fn tv_grad(call: Call<'_>, x: Reals) -> PyResult<Numbers> {
    call.run(move |job| in_precision!(Reals(x) => Ok(sensing::tv_grad(&job.device, &x)?.into())))
}
