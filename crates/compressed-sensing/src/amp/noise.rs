//! Fits the threshold of AMP or VAMP to noisy measurements.
//!
//! Without noise, the best threshold is the one that recovers the most nonzeros. With noise it is
//! the minimax one for the signal's own sparsity, which is higher. That is unknown, but the share
//! of the entries that survive a minimax threshold α is the δ whose best threshold is α. So the
//! iteration assumes some number of survivors, and whenever the residual stops falling, it assumes
//! the number that it has. At that threshold, ‖y − Ax‖² / (m − survivors) is the noise's variance.

/// Fewer measurements than this cannot tell noise from signal.
pub(crate) const FEWEST_ROWS: usize = 8;
/// The threshold is that for this fraction of the survivors, so a little above the minimax one.
/// At 1, a count that is too high would barely fall; at 0.7, the densest signals would be lost.
pub(crate) const SURVIVOR_DISCOUNT: f64 = 0.9;
/// A count within this fraction of the assumed one, or within 1, bears it out.
const CLOSE_ENOUGH: f64 = 0.03;
/// A count may flicker for ever, so the last of so many stands.
const MOST_REVISIONS: u32 = 16;
/// A retreat keeps this share of the survivors.
const RETREAT: f64 = 0.85;
const MOST_RETREATS: u32 = 8;

/// The deviation of each measurement's noise, from the length of y − Ax and the degrees of freedom
/// of the fit.
pub(crate) fn noise_deviation(misfit: f64, rows: usize, freedom: f64) -> f64 {
    misfit / (rows as f64 - freedom).max(1.0).sqrt()
}

/// The survivors that an iteration assumes, and the control that tells it so.
#[derive(Clone, Copy)]
pub(crate) struct Assumption<'a> {
    survivors: f64,
    most_survivors: f64,
    pub control: f64,
    control_for: &'a dyn Fn(f64) -> f64,
    revisions_left: u32,
    retreats_left: u32,
}

impl<'a> Assumption<'a> {
    pub fn new(survivors: f64, most_survivors: f64, control_for: &'a dyn Fn(f64) -> f64) -> Self {
        Self {
            survivors,
            most_survivors,
            control: control_for(survivors),
            control_for,
            revisions_left: MOST_REVISIONS,
            retreats_left: MOST_RETREATS,
        }
    }

    fn assume(&mut self, survivors: f64) {
        (self.survivors, self.control) = (survivors, (self.control_for)(survivors));
    }

    /// Assumes the count that was found, and says whether that is a change.
    pub(super) fn revise(&mut self, count: f64) -> bool {
        let count = count.max(1.0).min(self.most_survivors);
        let differs = (count - self.survivors).abs() > (CLOSE_ENOUGH * self.survivors).max(1.0);
        let changes = differs && self.revisions_left > 0;
        if changes {
            self.revisions_left -= 1;
            self.assume(count);
        }
        changes
    }

    /// Raises the threshold for good, and says whether it could. A small problem may cycle, or
    /// creep towards an exact fit, on a support that is nearly as large as y.
    pub(super) fn retreat(&mut self) -> bool {
        let can = self.retreats_left > 0;
        if can {
            (self.revisions_left, self.retreats_left) = (0, self.retreats_left - 1);
            self.assume(RETREAT * self.survivors);
        }
        can
    }
}
