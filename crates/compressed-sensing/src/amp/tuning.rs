//! The threshold at which AMP recovers the most nonzeros, from its state evolution.

use std::f64::consts::{PI, SQRT_2, TAU};

use crate::error::{Result, ensure};
use crate::operator::Width;

/// The best threshold falls to 0 as the matrix becomes square, and 0 would give nothing sparse.
const HIGHEST_RATIO: f64 = 0.95;

/// The mean square of what the threshold `z` leaves of Gaussian noise whose own is 1.
fn risk_at_zero(z: f64, width: Width) -> f64 {
    if width == Width::Complex {
        return (-z * z).exp() - z * PI.sqrt() * libm::erfc(z);
    }
    let (tail, density) = (libm::erfc(z / SQRT_2) / 2.0, (-z * z / 2.0).exp() / TAU.sqrt());
    2.0 * ((1.0 + z * z) * tail - z * density)
}

/// The nonzeros for each measurement that the threshold `z` can recover when m/n is `ratio`.
fn recoverable(ratio: f64, z: f64, width: Width) -> f64 {
    let risk = risk_at_zero(z, width);
    (1.0 - risk / ratio) / (1.0 + z * z - risk)
}

/// The theoretical limit of recovery by AMP and by basis pursuit, for large Gaussian matrices
/// (Donoho and Tanner).
///
/// ```
/// use compressed_sensing::PhaseTransition;
///
/// let limit = PhaseTransition::at(0.5)?;
/// assert!((limit.sparsity_ratio - 0.38569).abs() < 1e-4);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PhaseTransition {
    /// ρ: the most nonzeros that can be recovered, for each measurement.
    pub sparsity_ratio: f64,
    /// α: the threshold that reaches it, in standard deviations of the noise.
    pub threshold: f64,
}

impl PhaseTransition {
    /// The limit when there are δ = `ratio` measurements for each unknown: above 0, and at most 1.
    pub fn at(ratio: f64) -> Result<Self> {
        let complaint =
            format_args!("the share measured is {ratio}, but must be above 0 and at most 1");
        ensure(ratio > 0.0 && ratio <= 1.0, complaint).map(|()| Self::search(ratio, Width::Real))
    }

    pub(crate) fn best_threshold(ratio: f64, width: Width) -> f64 {
        Self::search(ratio.min(HIGHEST_RATIO), width).threshold
    }

    /// There is one peak, so a ternary search finds it.
    fn search(ratio: f64, width: Width) -> Self {
        let (mut low, mut high) = (0.0, 10.0);
        while high - low > 1e-7 {
            let third = (high - low) / 3.0;
            if recoverable(ratio, low + third, width) < recoverable(ratio, high - third, width) {
                low += third;
            } else {
                high -= third;
            }
        }
        Self { sparsity_ratio: recoverable(ratio, high, width).min(1.0), threshold: high }
    }
}
