//! The filters of Daubechies (1988), of which Haar's is the first.

use std::f64::consts::FRAC_1_SQRT_2;

use ptx_launch::Real;

use crate::Error;
use crate::error::Result;
use crate::operator::Direction;

/// The most taps that a filter has.
pub(super) const LONGEST: usize = 16;

const TWO_MOMENTS: [f64; 4] =
    [0.48296291314453416, 0.8365163037378079, 0.2241438680420134, -0.12940952255126037];
const FOUR_MOMENTS: [f64; 8] = [
    0.2303778133088965,
    0.7148465705529157,
    0.6308807679298589,
    -0.027983769416859854,
    -0.18703481171909309,
    0.030841381835560764,
    0.0328830116668852,
    -0.010597401785069032,
];
const EIGHT_MOMENTS: [f64; LONGEST] = [
    0.05441584224310401,
    0.31287159091429995,
    0.6756307362972898,
    0.5853546836542067,
    -0.015829105256349306,
    -0.2840155429615469,
    0.0004724845739132828,
    0.12874742662047847,
    -0.017369301001807547,
    -0.044088253930794755,
    0.013981027917398282,
    0.008746094047405777,
    -0.004870352993451574,
    -0.00039174037337694705,
    0.0006754494064505693,
    -0.00011747678412476953,
];

/// The taps that give the sums.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Filter(&'static [f64]);

impl Filter {
    pub const HAAR: Self = Self(&[FRAC_1_SQRT_2; 2]);
    pub const TWO_MOMENTS: Self = Self(&TWO_MOMENTS);

    pub fn daubechies(vanishing_moments: usize) -> Result<Self> {
        match vanishing_moments {
            2 => Ok(Self::TWO_MOMENTS),
            4 => Ok(Self(&FOUR_MOMENTS)),
            8 => Ok(Self(&EIGHT_MOMENTS)),
            other => Err(Error::Invalid(format!(
                "Daubechies wavelets have 2, 4 or 8 vanishing moments, not {other}"
            ))),
        }
    }

    /// The pairs of inputs that make a pair of outputs.
    pub(super) fn reach(self) -> usize {
        self.0.len() / 2
    }

    /// The weight of each of those inputs, in order, in the first or the second output.
    pub(super) fn weights<T: Real>(self, direction: Direction, output: usize) -> [T; LONGEST] {
        let last = self.0.len() - 1;
        let tap = |band: usize, i: usize| match band {
            0 => self.0[i],
            _ if i.is_multiple_of(2) => self.0[last - i],
            _ => -self.0[last - i],
        };
        std::array::from_fn(|input| match direction {
            _ if input > last => T::zero(),
            Direction::Adjoint => T::of(tap(output, input)),
            Direction::Forward => T::of(tap(input % 2, last - 1 - input / 2 * 2 + output)),
        })
    }
}
