//! The constants of each prior's iterations, in the units of a [`Slice`](super::Slice).

use super::Prior;
use crate::shape::Shape;
use crate::solver::{GPU_STRIDE, gather_momentum};
use crate::wavelet::{Filter, Wavelets};

const WAVELET_LEVELS: usize = 4;
/// Neighbours differ at the finest level, and no two are alike at the next.
const SHIFTS: [[usize; 2]; GPU_STRIDE] =
    [[0, 0], [5, 3], [10, 13], [7, 14], [12, 7], [9, 4], [6, 10], [3, 9]];

/// A sparse prior's λ starts at least this high, and falls. A high one removes aliasing fastest.
const FIRST_FLOOR: f64 = 0.3;
const FLOOR_DECAY: f64 = 0.7;

/// The prox of total variation is so many steps on its dual, from where the last ones ended.
pub(super) const DUAL_STEPS: usize = 4;
/// Below 2 / ‖D‖².
pub(super) const DUAL_STEP: f64 = 0.2;

/// What changes from one iteration to the next.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// τ and β.
    pub step: f64,
    pub momentum: f64,
    /// The least λ.
    pub floor: f64,
    pub shift: [usize; 2],
}

pub(super) fn wavelets(shape: Shape) -> Wavelets {
    Wavelets::new(shape, Filter::TWO_MOMENTS, WAVELET_LEVELS)
}

impl Prior {
    /// Near the best for both a phantom without noise and a real brain.
    pub(super) fn default_lambda(self) -> f64 {
        match self {
            Self::Wavelet => 0.012,
            Self::TotalVariation => 0.007,
            Self::L2 => 0.005,
            Self::None => 0.0,
        }
    }

    /// The first picture is Aᴴy over each pixel's sum of |S|², or over this if it is more. A start
    /// should not magnify the noise where the coils are weak.
    pub(super) fn least_gain(self) -> f64 {
        if self == Self::None { 1e-12 } else { 0.01 }
    }

    pub(super) fn turns(self) -> impl Iterator<Item = Turn> {
        let (step, most_momentum, mut floor) = match self {
            // More momentum would pile up the differences between the shifts. Iterations are stable
            // for τ below 2(1 + β) / (1 + 2β), which is 1.38.
            Self::Wavelet => (1.3, 0.8, FIRST_FLOOR),
            // From a half on, the dual's lag makes a region that no coil sees swing for ever.
            Self::TotalVariation => (1.4, 0.45, FIRST_FLOOR),
            Self::L2 | Self::None => (1.0, 0.87, 0.0),
        };
        let mut age = 1.0;
        SHIFTS.into_iter().cycle().map(move |shift| {
            let momentum = gather_momentum(&mut age).min(most_momentum);
            let turn = Turn { step, momentum, floor, shift };
            floor *= FLOOR_DECAY;
            turn
        })
    }
}
