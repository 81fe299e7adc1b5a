//! Chooses between the solves with and without noise.
//!
//! A square matrix fits any y exactly, and a dense signal without noise must keep that fit. Taken
//! as sparse, such a signal leaves many survivors or much noise, and the spectrum is against it.

use ptx_launch::Real;

use super::Spectrum;
use super::signs::is_fit;
use crate::Recovery;
use crate::amp::noise_deviation;
use crate::error::Result;
use crate::vector::count_nonzero;

/// Of a sparse signal, the noise's share of y is at most the first of these, and that and the
/// survivors' share of the rank above the noise add up to at most the second.
const GREATEST_NOISE: f64 = 0.5;
const GREATEST_SHARES: f64 = 0.8;
/// Added to the survivors, since a small system looks sparse by chance.
const SPARE_SURVIVORS: usize = 4;
/// The logarithms of odds that are decisive, and of those that are a hint.
const DECISIVE: f64 = 4.0;
const HINT: f64 = 1.0;

/// Puts `noisy` in the place of `first`, if it is the better account of `y`, which goes with the
/// spectrum.
pub(in crate::vamp) fn keep_better<T: Real>(
    first: &mut Result<Recovery<T>>,
    noisy: Result<Recovery<T>>,
    spectrum: Spectrum<'_, T>,
    y: &[T],
) {
    if let (Ok(first), Ok(noisy)) = (first, noisy)
        && is_better(&noisy, first, spectrum, y)
    {
        *first = noisy;
    }
}

fn is_better<T: Real>(
    noisy: &Recovery<T>,
    first: &Recovery<T>,
    spectrum: Spectrum<'_, T>,
    y: &[T],
) -> bool {
    let (rows, columns) = spectrum.shape;
    let survivors = count_nonzero(&noisy.signal);
    let noise = noise_deviation(noisy.residual, rows, survivors as f64) * (rows as f64).sqrt();
    let rank_above = spectrum.rank_above(noise);
    // A blur leaves few rows above the noise, and as many survivors would fit any y.
    let is_vacuous = match noisy.residual > GREATEST_NOISE {
        true => !noisy.stop.is_converged(),
        false => rank_above < (survivors as f64).min(rows.min(columns) as f64 / 2.0),
    };
    if is_vacuous {
        return false;
    }
    if !is_fit(first) || rows < columns {
        return true;
    }
    let share = (survivors + SPARE_SURVIVORS) as f64 / rank_above;
    let looks_sparse = noise <= GREATEST_NOISE && noise + share <= GREATEST_SHARES;
    let evidence_needed = match looks_sparse {
        true if share <= 0.5 => -DECISIVE,
        true => -HINT,
        false => DECISIVE,
    };
    spectrum.evidence_of_noise(y, noise) > evidence_needed
}
