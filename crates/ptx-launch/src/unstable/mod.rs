//! What this workspace's own tuning and benchmarks need. None of it is promised: it may change in
//! any release.

mod foreign;
mod tunable;

use ptx_sim::Simulator;

pub use foreign::{Argument, ForeignKernel};
pub use tunable::Tunable;

use crate::device::H100_MULTIPROCESSORS;
use crate::driver::Simulated;
use crate::{Device, Gpu};

/// The simulator with an H100's grids, taking everything in order. It does not look for races,
/// so it can also count kernels that race by design.
pub fn counting_device() -> Device {
    Device::from(Gpu::new(Simulated::new(90, H100_MULTIPROCESSORS, Simulator::new().allow_races())))
}
