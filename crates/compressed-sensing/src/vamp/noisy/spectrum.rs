//! What the lengths of orthogonal rows decide: an iteration's settings, and the odds of noise.

use ptx_launch::Real;

use crate::amp::{PhaseTransition, SURVIVOR_DISCOUNT};
use crate::operator::Width;

/// The most survivors that are assumed, as a share of the rank. The ridge vanishes at 1.
const MOST_SURVIVORS: f64 = 0.9;
/// Far more than the widest spectrum takes.
const NEWTON_STEPS: usize = 200;

/// A system with orthogonal rows.
#[derive(Clone, Copy)]
pub(in crate::vamp) struct Spectrum<'a, T> {
    /// The square of each row's length. Some are above 0.
    pub squares: &'a [T],
    /// The rows and the columns of the original system.
    pub shape: (usize, usize),
}

/// The constants of an iteration that assumes some number of survivors.
#[derive(Clone, Copy, Default)]
pub(in crate::vamp) struct Setting<T> {
    /// a.
    pub share: T,
    /// ρ.
    pub ridge: T,
    /// The threshold, for each unit of ‖u‖.
    pub threshold: T,
}

impl<T: Real> Spectrum<'_, T> {
    fn positive(&self) -> impl Iterator<Item = f64> {
        self.squares.iter().map(|square| square.widen()).filter(|&square| square > 0.0)
    }

    fn rank(&self) -> usize {
        self.positive().count()
    }

    pub fn most_survivors(&self) -> f64 {
        MOST_SURVIVORS * self.rank() as f64
    }

    pub fn setting(&self, survivors: f64) -> Setting<T> {
        let (rows, columns) = self.shape;
        let (share, ridge) = (survivors / columns as f64, self.ridge(survivors));
        let deviation = (ridge * share * (1.0 - share) / (rows as f64 - survivors)).sqrt();
        let threshold =
            PhaseTransition::best_threshold(SURVIVOR_DISCOUNT * share, Width::Real) * deviation;
        Setting { share: T::of(share), ridge: T::of(ridge), threshold: T::of(threshold) }
    }

    /// The ρ at which a ridge fit has this many degrees of freedom, Σ s²/(s² + ρ). Their reciprocal
    /// is concave, so Newton's method rises to it from 0.
    fn ridge(&self, wanted: f64) -> f64 {
        let mut ridge = 0.0;
        for _ in 0..NEWTON_STEPS {
            let (mut freedom, mut fall) = (0.0, 0.0);
            for square in self.positive() {
                let inverse = (square + ridge).recip();
                freedom += square * inverse;
                fall += square * inverse * inverse;
            }
            let excess = freedom / wanted - 1.0;
            if excess < 1e-12 {
                break;
            }
            ridge += excess * freedom / fall;
        }
        ridge
    }

    /// The ρ for noise of this share of y's length, if the signal is dense.
    fn ridge_for_noise(&self, noise: f64) -> f64 {
        noise * noise * self.positive().sum::<f64>() / self.rank() as f64
    }

    /// The rows that rise above such noise. Any y is fitted that closely by about so many entries.
    pub fn rank_above(&self, noise: f64) -> f64 {
        let ridge = self.ridge_for_noise(noise);
        self.positive().map(|square| square / (square + ridge)).sum()
    }

    /// The logarithm of how much likelier `y` is with noise, of this share of its length, than
    /// without, if the signal is dense. Noise shows as too much of y along the shortest rows.
    pub fn evidence_of_noise(&self, y: &[T], noise: f64) -> f64 {
        let rank = self.rank() as f64;
        let likelihood = |ridge: f64| {
            let (mut spread, mut length) = (0.0, 0.0);
            for (square, y) in self.squares.iter().zip(y).filter(|pair| *pair.0 > T::zero()) {
                spread += (square.widen() + ridge).ln();
                length += y.widen().powi(2) / (square.widen() + ridge);
            }
            -(spread + rank * length.ln()) / 2.0
        };
        likelihood(self.ridge_for_noise(noise)) - likelihood(0.0)
    }
}
