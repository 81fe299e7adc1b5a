//! What jobs cost on the simulator, against targets. The counts are deterministic, so tests guard
//! them. They are not times.

mod graphs;
mod sensing;

use std::fmt;

use anyhow::{Context, Result};
use ptx_launch::unstable::counting_device;
use ptx_launch::{Activity, Device, Gpu};

pub use graphs::{bfs, floyd_warshall, graph_synchronisations, pagerank};
pub use sensing::{dense_products, element_wise, solver_synchronisations};

const SECTOR_BYTES: u64 = 32;
const STEPS_PER_LOOK: u64 = 8;

/// What a count must be.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// At most the baseline's count over a factor.
    Fewer {
        /// The baseline's count.
        baseline: u64,
        /// How many times fewer.
        factor: f64,
    },
    /// At most a factor times the least possible.
    Near {
        /// The count of touching every input and output once.
        least: u64,
        /// How many times that.
        factor: f64,
    },
    /// One for every eight of this many steps, or part of eight.
    PerEight(u64, &'static str),
    /// Nothing.
    Zero,
}

/// One count of one job.
#[derive(Clone, Debug)]
pub struct Row {
    /// The job and its input.
    pub job: String,
    /// What is counted.
    pub measure: &'static str,
    /// Our count.
    pub count: u64,
    /// What it must be.
    pub target: Target,
    /// Everything that the job did, for finding where a count comes from.
    pub profile: Activity,
}

impl Row {
    /// The first two lines of a Markdown table of rows.
    pub const HEADER: &str =
        "| Job | Count | Ours | Against | Result | Target |\n|---|---|--:|---|---|---|";

    /// Whether the count meets its target.
    pub fn is_met(&self) -> bool {
        let count = self.count as f64;
        match self.target {
            Target::Fewer { baseline, factor } => count * factor <= baseline as f64,
            Target::Near { least, factor } => count <= factor * least as f64,
            Target::PerEight(steps, _) => self.count <= steps.div_ceil(STEPS_PER_LOOK),
            Target::Zero => self.count == 0,
        }
    }

    fn new(
        job: &str,
        measure: &'static str,
        count: u64,
        target: Target,
        profile: &Activity,
    ) -> Self {
        Self { job: job.to_owned(), measure, count, target, profile: profile.clone() }
    }

    /// The host's waits in a job's loop: all but those that fetch its `results`.
    fn looks(
        job: &str,
        profile: &Activity,
        results: u64,
        steps: usize,
        unit: &'static str,
    ) -> Self {
        let (count, target) =
            (profile.synchronisations - results, Target::PerEight(steps as u64, unit));
        Self::new(job, "synchronisations", count, target, profile)
    }
}

fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// A line of a Markdown table.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.count as f64;
        let [against, result, target] = match self.target {
            Target::Fewer { baseline, factor } => [
                format!("baseline {}", grouped(baseline)),
                format!("{:.1}× fewer", baseline as f64 / count),
                format!("{factor}×"),
            ],
            Target::Near { least, factor } => [
                format!("fewest {}", grouped(least)),
                format!("{:.3}×", count / least as f64),
                format!("{factor}×"),
            ],
            Target::PerEight(steps, unit) => [
                format!("{steps} {unit}"),
                format!("1 in {:.1}", steps as f64 / count),
                format!("1 in {STEPS_PER_LOOK}"),
            ],
            Target::Zero => [String::new(), grouped(self.count), "0".to_owned()],
        };
        let (Self { job, measure, .. }, count) = (self, grouped(self.count));
        let verdict = if self.is_met() { "" } else { ", **missed**" };
        write!(f, "| {job} | {measure} | {count} | {against} | {result} | {target}{verdict} |")
    }
}

/// Every row.
pub fn table() -> Result<Vec<Row>> {
    let groups = [
        bfs(14, 1)?,
        pagerank(14, 1)?,
        floyd_warshall(512)?,
        dense_products(1000, 4000)?,
        dense_products(250, 10_000)?,
        element_wise()?,
        graph_synchronisations()?,
        solver_synchronisations()?,
    ];
    Ok(groups.concat())
}

/// Runs a job on a new simulator with an H100's grids.
fn profile<R>(job: impl FnOnce(&Device, &Gpu) -> Result<R>) -> Result<(R, Activity)> {
    let device = counting_device();
    let gpu = device.gpu().context("the simulator is a GPU")?;
    Ok((job(&device, gpu)?, gpu.activity()))
}

/// Fills and copies count too, so that no work can hide in them.
fn sectors(activity: &Activity) -> u64 {
    activity.counts().sectors + activity.bytes_filled_or_copied.div_ceil(SECTOR_BYTES)
}
