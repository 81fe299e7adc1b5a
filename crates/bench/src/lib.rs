//! The workloads that the benchmarks and the GPU kit share, the baseline that they are held
//! against, and their costs on the simulator.

pub mod baseline;
pub mod costs;
mod job;
pub mod task;
mod workloads;

pub use job::{Answer, Job};
pub use task::Task;
pub use workloads::{Size, Workload, workloads};
