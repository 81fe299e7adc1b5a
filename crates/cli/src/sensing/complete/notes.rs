//! What `complete` says of its result.

use compressed_sensing::LowRank;
use ptx_launch::{Real, Stop};

use super::Complete;
use crate::session::{Common, Session};

const LINES_NAMED: usize = 5;
/// With fewer entries than this for each degree of freedom, a rank can match noise too.
const LEAST_ENTRIES: f64 = 2.0;

impl Complete {
    /// Says what the rank that was found suggests.
    pub(super) fn advise<T: Real>(&self, common: &Common, found: &LowRank<T>, entries: usize) {
        let ((rows, columns), rank) = (found.shape(), found.rank());
        let lines = rows + columns - found.unobserved_rows.len() - found.unobserved_columns.len();
        let for_each = entries as f64 / (rank * lines.saturating_sub(rank)) as f64;
        if self.expects_noise() || found.held_out_error.is_some() {
            if self.rank.is_some_and(|asked| rank < asked) && found.stop.is_converged() {
                common.say(format_args!("note: the known cells support only rank {rank}"));
            }
        } else if found.stop == Stop::Stalled {
            common.say("note: no low rank was found to fit: there are too few entries, or their rounding needs a larger --tolerance, or their noise needs --cv");
        } else if rank > 1 && for_each < LEAST_ENTRIES && entries < rows * columns {
            common.say(format_args!("note: rank {rank} leaves only {for_each:.1} known cells for each degree of freedom, and so may be fitting noise: try --cv"));
        }
    }
}

/// Says what the entries could not settle. Predictions have a warning of their own.
pub fn tell_of_gaps<T: Real>(session: &mut Session<'_>, found: &LowRank<T>, is_predicting: bool) {
    for (kind, lines) in [("rows", &found.unobserved_rows), ("columns", &found.unobserved_columns)]
    {
        session.record(&format!("unobserved_{kind}"), &lines[..]);
        if !lines.is_empty() && !is_predicting {
            let (count, first) = (lines.len(), &lines[..lines.len().min(LINES_NAMED)]);
            session.common.say(format_args!("warning: {kind} with no observation are given as 0: {count}, starting with {first:?}, counting from 0"));
        }
    }
}
