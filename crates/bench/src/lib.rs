//! The workloads that the benchmarks and the GPU kit share, the baseline that they are held
//! against, their costs on the simulator, and the kit's record.

pub mod baseline;
pub mod costs;
mod job;
pub mod record;
pub mod targets;
pub mod task;
mod workloads;

pub use job::{Answer, Job};
pub use task::Task;
pub use workloads::{Size, Workload, workloads};

/// Every kernel of every domain crate.
pub fn kernels() -> Vec<ptx_launch::KernelInfo> {
    [graphalg::kernels(), compressed_sensing::kernels()].concat()
}
