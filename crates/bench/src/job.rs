//! A job with its input, ready to run on any device.

use anyhow::{Context, Result, ensure};
use ptx_launch::Device;

use crate::Task;

/// A job's result. Converting it is left for later, so that this is not timed.
pub type Answer = Box<dyn FnOnce() -> Vec<f64>>;

pub(crate) fn answer<T: Into<f64> + 'static>(values: Vec<T>) -> Answer {
    Box::new(|| values.into_iter().map(Into::into).collect())
}

type Run = dyn Fn(&Device) -> Result<Answer>;

/// A job with its input.
pub struct Job {
    /// The input, in words.
    pub input: String,
    /// The work in one run, and what is counted.
    pub work: (u64, &'static str),
    /// The difference allowed between devices, relative to the greatest magnitude.
    pub tolerance: f64,
    /// The same job for a rival implementation, if there is one.
    pub task: Option<Task>,
    run: Box<Run>,
}

impl Job {
    pub(crate) fn new(
        input: String,
        work: (u64, &'static str),
        tolerance: f64,
        run: impl Fn(&Device) -> Result<Answer> + 'static,
    ) -> Self {
        Self { input, work, tolerance, task: None, run: Box::new(run) }
    }

    pub(crate) fn with_task(self, task: impl Into<Option<Task>>) -> Self {
        Self { task: task.into(), ..self }
    }

    /// Runs the job once.
    pub fn run(&self, device: &Device) -> Result<Answer> {
        (self.run)(device)
    }

    /// Fails unless `device` agrees with the CPU.
    pub fn check_parity(&self, device: &Device) -> Result<()> {
        let (expected, found) = (self.run(&Device::cpu())?(), self.run(device)?());
        self.compare(&expected, &found).with_context(|| format!("{device} disagrees with the CPU"))
    }

    /// Fails unless two answers agree to within the job's tolerance.
    pub fn compare(&self, expected: &[f64], found: &[f64]) -> Result<()> {
        ensure!(
            expected.len() == found.len(),
            "there are {} values instead of {}",
            found.len(),
            expected.len()
        );
        let finite = expected.iter().filter(|value| value.is_finite());
        let allowed = self.tolerance * finite.fold(0.0, |most: f64, value| most.max(value.abs()));
        for (i, (a, b)) in expected.iter().zip(found).enumerate() {
            ensure!(a == b || (a - b).abs() <= allowed, "value {i} is {b} instead of {a}");
        }
        Ok(())
    }
}
