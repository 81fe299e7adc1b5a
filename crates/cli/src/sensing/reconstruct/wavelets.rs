//! Recovery in a basis of wavelets, or the mean of the recoveries in several shifted ones.
//!
//! One basis leaves blocks on its own grid. Shifted bases leave them elsewhere, so the mean has
//! fewer: the cycle spinning of Coifman and Donoho (1995).

use std::ops::ControlFlow;

use anyhow::Result;
use clap::ValueEnum;
use compressed_sensing::{
    Basis, BasisPursuit, Composed, Lasso, Operator, Progress, Recovery, Subsampled, measure,
};
use ptx_launch::{Device, Real};

use super::fit::Fit;
use crate::sensing::iterative::{Limits, all_signals, limited};

const LEVELS: usize = 5;
/// The bases repeat after this shift along an axis.
const PERIOD: usize = 1 << LEVELS;
pub const MOST_SHIFTS: usize = PERIOD * PERIOD;
/// A picture is only roughly sparse, so a closer fit costs much and shows nothing.
const EXACT_TOLERANCE: f64 = 1e-3;
/// Basis pursuit comes within a hundred times this of its bound, and LASSO within this of its least.
const BOUND_TOLERANCE: f64 = 1e-4;
const LAMBDA_TOLERANCE: f64 = 1e-3;

/// Daubechies' wavelets, by their vanishing moments.
#[derive(Clone, Copy, ValueEnum)]
pub enum Wavelet {
    Db2 = 2,
    Db4 = 4,
    Db8 = 8,
}

pub struct Wavelets {
    /// None for Haar's.
    pub wavelet: Option<Wavelet>,
    pub shifts: usize,
}

/// The shift of this number, down and across. Odd steps move the grid of every level, and no two
/// numbers below [`MOST_SHIFTS`] give the same.
fn offsets(number: usize) -> [usize; 2] {
    [13 * number, 21 * number + number / PERIOD].map(|offset| offset % PERIOD)
}

/// Makes `all` the record of one more solve: the iterations add up, and the worst figures stand.
fn include<T>(all: &mut Recovery<T>, one: &Recovery<T>) {
    all.iterations += one.iterations;
    all.residual = all.residual.max(one.residual);
    all.gap = all.gap.into_iter().chain(one.gap).reduce(f64::max);
    if all.stop.is_converged() {
        all.stop = one.stop;
    }
}

impl Wavelets {
    fn basis<T: Real>(&self, shape: &[usize], shift: usize) -> Result<Basis<T>> {
        let basis = match self.wavelet {
            Some(wavelet) => Basis::daubechies(shape, wavelet as usize, LEVELS)?,
            None => Basis::haar(shape, LEVELS)?,
        };
        Ok(if shift == 0 { basis } else { basis.shifted(&offsets(shift)[..shape.len()])? })
    }

    /// Each plane, as the signal of its recovery.
    pub fn recover<T: Real>(
        &self,
        device: &Device,
        (shape, sensor, batch): (&[usize], &Subsampled<T>, &[Vec<T>]),
        fit: Fit,
        limits: Limits,
        progress: Option<impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static>,
    ) -> Result<Vec<Recovery<T>>> {
        let solver = match fit {
            Fit::Lambda(lambda) => Solver::Lasso(limited!(
                Lasso::new(lambda).tolerance(LAMBDA_TOLERANCE),
                limits,
                progress
            )),
            Fit::Within(bound) => {
                let pursuit = BasisPursuit::default().noise(bound).tolerance(BOUND_TOLERANCE);
                Solver::Pursuit(limited!(pursuit, limits, progress))
            }
            Fit::Exact => Solver::Pursuit(limited!(
                BasisPursuit::default().tolerance(EXACT_TOLERANCE),
                limits,
                progress
            )),
        };
        let share = T::of(1.0 / self.shifts as f64);
        let in_basis = |shift| -> Result<Vec<Recovery<T>>> {
            let basis = self.basis(shape, shift)?;
            let mut planes = solver.run(device, &Composed::new(sensor, &basis)?, batch)?;
            for plane in &mut planes {
                plane.signal = measure(&Device::cpu(), &basis, &plane.signal)?;
                plane.signal.iter_mut().for_each(|value| *value *= share);
            }
            Ok(planes)
        };
        let mut means = in_basis(0)?;
        for shift in 1..self.shifts {
            for (mean, plane) in means.iter_mut().zip(in_basis(shift)?) {
                include(mean, &plane);
                mean.signal.iter_mut().zip(plane.signal).for_each(|(mean, part)| *mean += part);
            }
        }
        Ok(means)
    }
}

enum Solver {
    Pursuit(BasisPursuit),
    Lasso(Lasso),
}

impl Solver {
    fn run<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[Vec<T>],
    ) -> Result<Vec<Recovery<T>>> {
        all_signals(match self {
            Self::Pursuit(pursuit) => pursuit.run_batch(device, operator, batch)?,
            Self::Lasso(lasso) => lasso.run_batch(device, operator, batch)?,
        })
    }
}
