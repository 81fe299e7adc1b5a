//! The workloads that the benchmarks and the GPU kit share, and the kit's record.

pub mod record;
mod workloads;

pub use workloads::{Answer, Job, Size, WORKLOADS, Workload};

/// Every kernel of every domain crate.
pub fn kernels() -> Vec<ptx_launch::KernelInfo> {
    [graphalg::kernels(), compressed_sensing::kernels()].concat()
}
