//! Step 3 for noisy measurements, which need not be met exactly.
//!
//! The misfit gets a multiplier s, which starts at 0. With P from [`Mean`](super::mean::Mean):
//!
//! z = s + P(y − Au), s⁺ = share · z, c = Aᵀ(s⁺ − s).
//!
//! The share is 1 − ε/‖z‖, or 0, for a bound ε, and τ/(τ + λ) for a λ. For orthonormal rows that
//! makes step 3 the misfit's exact prox. A signal's control is its ε, or else its share.

mod gpu;

use ptx_launch::Real;

pub(super) use gpu::{DeviceSlack, kernels};

use crate::solver::{HostVectors, Sum};
use crate::vector::{add_multiple, dot, squared_norm};

/// The lengths of z and of s⁺ − s. The second borrows a sum that TV has no other use for.
pub(super) const GATHERED: Sum = Sum::Noise;
pub(super) const MISS: Sum = Sum::Gradient;

#[derive(Clone, Copy)]
pub(super) struct Slack<'a, T> {
    /// What P removes. The measurements have none of it.
    pub direction: &'a [T],
    pub is_bounded: bool,
}

/// The share of a z of this length that becomes s⁺.
pub(super) fn share(is_bounded: bool, control: f64, length: f64) -> f64 {
    if is_bounded { 1.0 - control / length.max(control) } else { control }
}

impl<T: Real> Slack<'_, T> {
    /// From the product Au, sets the residual to s⁺ − s, and the multiplier to s⁺.
    pub fn step(self, v: &mut HostVectors<'_, T>, multiplier: &mut [T]) {
        let overlap = T::of(dot(self.direction, &v.product));
        add_multiple(&mut v.product, -overlap, self.direction);
        v.subtract_product();
        add_multiple(&mut v.residual, T::one(), multiplier);
        v.status[GATHERED] = squared_norm(&v.residual);
        let share = T::of(share(self.is_bounded, v.control, v.status[GATHERED].sqrt()));
        for (residual, multiplier) in v.residual.iter_mut().zip(multiplier) {
            let next = share * *residual;
            *residual = next - *multiplier;
            *multiplier = next;
        }
        v.status[MISS] = squared_norm(&v.residual);
    }
}
