//! The duality gap, which bounds how far the objective is from its least value.
//!
//! Any vector r, shrunk until the dual norm of no block of Aᵀr exceeds λ, gives the lower bound
//! r·y − ½‖r‖². A ridge counts as more rows of A, whose measurements are 0.

use std::borrow::Cow;

use ptx_launch::Real;

use super::regulariser::Regulariser;
use crate::solver::{HostVectors, Status, Sum, rounding};
use crate::threshold::soft;
use crate::vector::{add_multiple, dot, magnitude, squared_norm};

/// The ridge times ‖x‖², at the estimate and at the point whose residual is r. They borrow two
/// sums that LASSO has no other use for, and stay 0 without a ridge.
pub(super) const PRIMAL_RIDGE: Sum = Sum::Gradient;
pub(super) const DUAL_RIDGE: Sum = Sum::LastGradient;

/// The candidate, which is Aᵀr, with what the ridge's rows add to it at this signal.
fn correlation<'v, T: Real>(
    v: &'v HostVectors<'_, T>,
    regulariser: &impl Regulariser,
    signal: &[T],
) -> Cow<'v, [T]> {
    let mut correlation = Cow::from(&v.candidate);
    if let Some(ridge) = regulariser.ridge() {
        add_multiple(correlation.to_mut(), T::of(-ridge), signal);
    }
    correlation
}

/// The sums for the lower bound, from a residual whose correlation is in the candidate. It is the
/// residual of the point `ahead`, or else of the estimate.
pub(super) fn sum_dual<T: Real>(
    v: &mut HostVectors<'_, T>,
    regulariser: &impl Regulariser,
    ahead: Option<&[T]>,
) {
    v.status[Sum::Noise] = squared_norm(&v.residual);
    v.status[Sum::Overlap] = dot(&v.residual, v.y);
    let Some(ridge) = regulariser.ridge() else {
        v.status[Sum::Peak] = regulariser.peak(&v.candidate);
        return;
    };
    let point = ahead.unwrap_or(&v.estimate).iter().zip(v.scales);
    let signal: Vec<T> = point.map(|(&value, &scale)| scale * value).collect();
    v.status[Sum::Peak] = regulariser.peak(&correlation(v, regulariser, &signal));
    v.status[DUAL_RIDGE] = ridge * squared_norm(&signal);
}

/// Gives the peak of the estimate's correlations, each less its rounding error.
///
/// A long column's error alone may exceed λ, and shrinking r for it would leave no bound. To pass
/// over it costs the bound only that error times the column's entry, so the sums do if that is less.
pub(super) fn allow_for_rounding<T: Real>(
    v: &mut HostVectors<'_, T>,
    regulariser: &impl Regulariser,
) -> f64 {
    let error = rounding::<T>() * (1.0 + squared_norm(&v.estimate).sqrt()) / 2.0;
    let sure = |(&value, &scale): (&T, &T)| soft(value, T::of(error) / scale);
    let sure: Vec<T> =
        correlation(v, regulariser, &v.signal).iter().zip(v.scales).map(sure).collect();
    let mut lenient = v.status;
    lenient[Sum::Peak] = regulariser.peak(&sure);
    lenient[Sum::Overlap] -= error * magnitude(&v.estimate);
    if lower_bound(&lenient, v.control) > lower_bound(&v.status, v.control) {
        v.status = lenient;
    }
    lenient[Sum::Peak]
}

/// The regulariser's sums for the objective, at the signal.
pub(super) fn sum_primal<T: Real>(v: &mut HostVectors<'_, T>, regulariser: &impl Regulariser) {
    v.status[Sum::Magnitude] = regulariser.total(&v.signal);
    if let Some(ridge) = regulariser.ridge() {
        v.status[PRIMAL_RIDGE] = ridge * squared_norm(&v.signal);
    }
}

pub(super) fn objective(status: &Status, lambda: f64) -> f64 {
    (status[Sum::Residual] + status[PRIMAL_RIDGE]) / 2.0 + lambda * status[Sum::Magnitude]
}

/// No x has a smaller objective than this.
pub(super) fn lower_bound(status: &Status, lambda: f64) -> f64 {
    let (overlap, length) = (status[Sum::Overlap], status[Sum::Noise] + status[DUAL_RIDGE]);
    let shrink = (overlap / length).max(0.0).min(lambda / status[Sum::Peak]);
    shrink * (overlap - shrink * length / 2.0)
}
