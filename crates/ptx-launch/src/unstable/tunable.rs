//! Constants that only a run on hardware can settle.

use crate::Gpu;

/// A constant that changes a job's speed but not its answer. The GPU kit finds those that a job
/// asks for, and times it with each of their values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tunable {
    name: &'static str,
    default: u32,
    alternatives: &'static [u32],
}

impl Tunable {
    /// A constant with the value in use, and others that are just as correct.
    pub const fn new(name: &'static str, default: u32, alternatives: &'static [u32]) -> Self {
        Self { name, default, alternatives }
    }

    /// Its name in the kit's record.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The value in use, and then the alternatives.
    pub fn values(self) -> impl Iterator<Item = u32> {
        std::iter::once(self.default).chain(self.alternatives.iter().copied())
    }

    /// Its value on this GPU. Read it once for a job, because another thread may change it.
    pub fn on(self, gpu: &Gpu) -> u32 {
        gpu.with_tuning(|tuning| *self.slot(tuning))
    }

    /// Runs `job` with each of its [values](Self::values) in turn, and then restores the default.
    pub fn sweep<R>(self, gpu: &Gpu, mut job: impl FnMut(u32) -> R) -> Vec<R> {
        let set = |value| gpu.with_tuning(|tuning| *self.slot(tuning) = value);
        let results = self.values().inspect(|&value| set(value)).map(&mut job).collect();
        set(self.default);
        results
    }

    /// Those that jobs on this GPU have asked for.
    pub fn used_on(gpu: &Gpu) -> Vec<Self> {
        gpu.with_tuning(|tuning| tuning.iter().map(|entry| entry.0).collect())
    }

    fn slot(self, tuning: &mut Vec<(Self, u32)>) -> &mut u32 {
        let index = tuning.iter().position(|entry| entry.0 == self).unwrap_or_else(|| {
            tuning.push((self, self.default));
            tuning.len() - 1
        });
        &mut tuning[index].1
    }
}
