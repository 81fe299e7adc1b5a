//! Tables whose rows are not simply the vertices in order.

use anyhow::{Result, ensure};

use crate::session::Common;
use crate::table::Format;
use crate::usage::Usage;

/// A `.npy` has no ids, so it cannot hold such a table. `what` names the rows.
pub fn refuse_npy(common: &Common, what: &str) -> Result<()> {
    let complaint = format!("a .npy file cannot say which are {what}: use .csv or .json");
    ensure!(common.results()?.format != Format::Npy, Usage(complaint));
    Ok(())
}

pub fn check_top(top: Option<usize>, common: &Common) -> Result<()> {
    top.map_or(Ok(()), |_| refuse_npy(common, "the --top ones"))
}

/// The score that has so many before it, highest first, if there are enough.
fn score_at(mut scores: Vec<f64>, place: usize) -> Option<f64> {
    (place < scores.len()).then(|| *scores.select_nth_unstable_by(place, |a, b| b.total_cmp(a)).1)
}

/// All rows, or the `top` ones, highest first. Equal scores keep their order.
pub fn chosen<R>(
    rows: impl IntoIterator<Item = R>,
    top: Option<usize>,
    score: fn(&R) -> f64,
) -> std::vec::IntoIter<R> {
    let mut rows = Vec::from_iter(rows);
    if let Some(top) = top {
        if let Some(bar) = score_at(rows.iter().map(score).collect(), top) {
            rows.retain(|row| score(row).total_cmp(&bar).is_ge());
        }
        rows.sort_by(|a, b| score(b).total_cmp(&score(a)));
        rows.truncate(top);
    }
    rows.into_iter()
}
