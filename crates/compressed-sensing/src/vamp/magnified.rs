//! Tells an estimate from noise that an ill-conditioned matrix has magnified.

use ptx_launch::Real;

use crate::Recovery;
use crate::error::Result;
use crate::solver::{
    GREATEST_MAGNIFICATION, Method, SUSPECT_MAGNIFICATION, magnification, term_lengths,
};

const ILL_POSED: Method = Method {
    name: "VAMP",
    divergence_advice: "its fit of y has huge terms that cancel, as when an ill-conditioned matrix magnifies noise; use LASSO",
};
/// The most of its length that a sparse estimate has outside its largest terms.
const GREATEST_TAIL: f64 = 0.05;

/// Fails if the estimate is magnified noise. A signal's own terms can cancel too, as when the
/// columns share a large mean, but then half the matrix's `rank` in entries make up nearly all of it.
pub(super) fn unless_noise<T: Real>(
    found: Recovery<T>,
    scales: &[T],
    length: f64,
    rank: usize,
) -> Result<Recovery<T>> {
    let terms = || term_lengths(&found.signal, scales, length);
    let whole = magnification(terms());
    if whole <= SUSPECT_MAGNIFICATION {
        return Ok(found);
    }
    let mut descending: Vec<f64> = terms().collect();
    descending.sort_unstable_by(|a, b| b.total_cmp(a));
    let tail = magnification(descending.into_iter().skip(rank / 2));
    if tail > GREATEST_TAIL * whole || whole > GREATEST_MAGNIFICATION {
        return Err(ILL_POSED.diverged(found.iterations));
    }
    Ok(found)
}
