//! What this workspace's own jobs, tuning and benchmarks need. None of it is promised: it may change in
//! any release.

mod estimate;
mod foreign;
mod pages;
pub mod parallel;
mod polling;
mod probe;
mod scrutiny;
pub(crate) mod transfer;
mod tunable;

use ptx_sim::Simulator;

pub use crate::automatic::{Opening, bytes_to_upload, faster, open_in_background};
pub use crate::parameters::declare_field;
pub use estimate::{Estimate, Machine};
pub use foreign::{Argument, ForeignKernel};
pub use pages::{prefer_huge_pages, zeros};
pub use polling::{Polling, repeat};
pub use probe::{Probe, ProbeOptions, Replacement, Work};
pub use scrutiny::{take_overruns, with_narrow_grids};
pub use transfer::{download_mapped, download_range, download_with, upload_with, write_with};
pub use tunable::Tunable;

use crate::device::H100_MULTIPROCESSORS;
use crate::driver::Simulated;
use crate::{Device, Error, Gpu, KernelInfo};

/// Compiles, as one module, those of `kernels` that this GPU lacks. Each module costs a start of
/// the driver's compiler, so a job should name its kernels before it launches any.
pub fn load_together(gpu: &Gpu, kernels: &[KernelInfo]) -> Result<(), Error> {
    gpu.with_compiled(|compiled, activity| compiled.load_together(gpu.driver(), kernels, activity))
}

/// The simulator with an H100's grids, taking everything in order. It does not look for races,
/// so it can also count kernels that race by design.
pub fn counting_device() -> Device {
    Device::from(Gpu::new(Simulated::new(90, H100_MULTIPROCESSORS, Simulator::new().allow_races())))
}
