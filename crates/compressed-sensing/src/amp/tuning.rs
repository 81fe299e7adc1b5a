//! The threshold at which AMP recovers the most nonzeros, from its state evolution.

use std::f64::consts::{SQRT_2, TAU};

/// The best threshold falls to 0 as the matrix becomes square, and 0 would give nothing sparse.
const HIGHEST_RATIO: f64 = 0.95;

/// The nonzeros for each measurement that the threshold `z` can recover when m/n is `ratio`.
fn recoverable(ratio: f64, z: f64) -> f64 {
    let (tail, density) = (libm::erfc(z / SQRT_2) / 2.0, (-z * z / 2.0).exp() / TAU.sqrt());
    let risk = 2.0 * ((1.0 + z * z) * tail - z * density);
    (1.0 - risk / ratio) / (1.0 + z * z - risk)
}

/// The best threshold when m/n is `ratio`, in standard deviations of the noise.
pub(super) fn optimal_threshold(ratio: f64) -> f64 {
    let ratio = ratio.min(HIGHEST_RATIO);
    // There is one peak, so a ternary search finds it.
    let (mut low, mut high) = (0.0, 10.0);
    while high - low > 1e-7 {
        let third = (high - low) / 3.0;
        if recoverable(ratio, low + third) < recoverable(ratio, high - third) {
            low += third;
        } else {
            high -= third;
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn matches_the_phase_transition_curve() {
        for (ratio, sparsity, threshold) in
            [(0.1, 0.18943, 1.73567), (0.5, 0.38569, 0.87690), (0.9, 0.67817, 0.32741)]
        {
            assert_abs_diff_eq!(optimal_threshold(ratio), threshold, epsilon = 1e-4);
            assert_abs_diff_eq!(recoverable(ratio, threshold), sparsity, epsilon = 1e-4);
        }
    }
}
