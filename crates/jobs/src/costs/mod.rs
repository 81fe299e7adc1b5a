//! What jobs cost on the simulator, against targets. The counts are deterministic, so tests guard
//! them. They are not times.

mod profile;
mod row;

use anyhow::Result;
use ptx_launch::Device;

pub use profile::{Measure, Profile};
pub use row::{Row, Target};

use crate::inputs::signals::dense_vector;
use crate::{ENTRIES, Job};

/// Some rows of the cost table, with a name for their test.
#[derive(Clone, Copy)]
pub enum Cost {
    /// Rows whose targets stand alone.
    Own(&'static str, fn() -> Result<Vec<Row>>),
    /// Rows whose targets are a share of the baseline's counts.
    AgainstBaseline(&'static str, fn(&Baseline) -> Result<Vec<Row>>),
}

/// The kernels to beat, which this crate does not have.
pub struct Baseline {
    /// For the graphs. The tests and the table use different ones, so that no tuning can fit one.
    pub seed: u64,
    /// Counts a job's [`Task`](crate::Task) on the baseline's kernels.
    pub count: fn(&Job) -> Result<BaselineCounts>,
}

/// What a job costs the baseline.
#[derive(Clone, Copy, Debug, Default)]
pub struct BaselineCounts {
    /// Its [`Measure::Sectors`].
    pub sectors: u64,
    /// Its [`Measure::BusiestWarp`].
    pub busiest_warp: u64,
}

impl Cost {
    /// What its test is called.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Own(name, _) | Self::AgainstBaseline(name, _) => name,
        }
    }

    /// Runs the jobs and counts.
    pub fn rows(&self, baseline: &Baseline) -> Result<Vec<Row>> {
        match self {
            Self::Own(_, rows) => rows(),
            Self::AgainstBaseline(_, rows) => rows(baseline),
        }
    }
}

/// The costs of every job.
pub fn all() -> Vec<Cost> {
    ENTRIES.iter().flat_map(|entry| entry.costs).copied().collect()
}

/// The sectors and the busiest warp of a job, which must be fewer than the baseline's by these
/// factors. Its answer is checked too.
pub(crate) fn fewer_than_baseline(
    name: &str,
    job: &Job,
    baseline: &Baseline,
    sector_factor: f64,
    warp_factor: f64,
) -> Result<Vec<Row>> {
    let theirs = (baseline.count)(job)?;
    let ((), ours) = Profile::of(name, |device| job.check_parity(device))?;
    Ok(vec![
        ours.row(
            Measure::Sectors,
            Target::Fewer { baseline: theirs.sectors, factor: sector_factor },
        ),
        ours.row(
            Measure::BusiestWarp,
            Target::Fewer { baseline: theirs.busiest_warp, factor: warp_factor },
        ),
    ])
}

/// The sectors of a job that need touch only this many `f32` values, once each.
pub(crate) fn near_fewest_sectors(
    name: &str,
    values: usize,
    factor: f64,
    job: impl FnOnce(&Device) -> Result<Vec<f32>>,
) -> Result<Row> {
    let (_, ours) = Profile::of(name, job)?;
    Ok(ours.row(Measure::Sectors, Target::Near { least: fewest_sectors(values), factor }))
}

/// Those that so many `f32` values fill.
pub(crate) fn fewest_sectors(values: usize) -> u64 {
    (size_of::<f32>() * values) as u64 / profile::SECTOR_BYTES
}

/// The sectors of a named kernel that makes one pass over this many arrays, given one of them.
pub(crate) fn one_pass(
    kernel: &str,
    arrays: usize,
    job: fn(&Device, &[f32]) -> Result<Vec<f32>>,
) -> Result<Row> {
    const LEN: usize = 1 << 16;
    let x = dense_vector(LEN);
    let name = format!("`{kernel}`, {LEN} values");
    near_fewest_sectors(&name, arrays * LEN, 1.05, |device| job(device, &x))
}
