//! Decides when a solve is over. Every test is relative, so the data's scale does not matter.

use ptx_launch::Stop;

use super::Status;

/// A change of this many roundings is no change.
const ROUNDINGS: f64 = 4.0;
/// While steps are more than this fraction of the residual, they may yet remove it.
const NEGLIGIBLE_STEP: f64 = 1e-3;
/// Progress is a residual or a change below this fraction of the least so far.
const PROGRESS: f64 = 0.99;
/// The iterations to wait for progress.
const PATIENCE: usize = 64;

pub(super) enum Verdict {
    Continue,
    /// There has been no progress for a while.
    Circling,
    Stop(Stop),
}

pub(super) struct Judge {
    tolerance: f64,
    rounding: f64,
    /// The least residual and change that counted as progress.
    records: [f64; 2],
    last_progress: usize,
}

impl Judge {
    pub fn new(tolerance: f64, epsilon: f64) -> Self {
        Self {
            tolerance,
            rounding: ROUNDINGS * epsilon,
            records: [f64::INFINITY; 2],
            last_progress: 0,
        }
    }

    pub fn verdict(&mut self, iteration: usize, status: Status) -> Verdict {
        let residual = status.residual.sqrt();
        let change =
            if status.change == 0.0 { 0.0 } else { (status.change / status.estimate).sqrt() };
        if residual <= self.tolerance {
            return Verdict::Stop(Stop::Converged);
        }
        // A change below the rounding cannot be measured, so it proves no finer tolerance.
        let measured = change.max(self.rounding);
        if measured <= self.tolerance && measured <= NEGLIGIBLE_STEP * residual {
            return Verdict::Stop(Stop::Settled);
        }
        for (record, value) in self.records.iter_mut().zip([residual, measured]) {
            if value < PROGRESS * *record {
                (*record, self.last_progress) = (value, iteration);
            }
        }
        if iteration - self.last_progress < PATIENCE {
            return Verdict::Continue;
        }
        self.last_progress = iteration;
        match change <= self.rounding {
            true if measured <= self.tolerance => Verdict::Stop(Stop::Settled),
            true => Verdict::Stop(Stop::Stalled),
            false => Verdict::Circling,
        }
    }
}
