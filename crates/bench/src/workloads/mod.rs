//! Every job on seeded inputs.

pub(crate) mod graphs;
pub(crate) mod products;
mod sensing;

use anyhow::Result;

use crate::Job;

/// How large an input to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    /// Quick on the simulator.
    Tiny,
    /// The size at which CPU libraries are usually compared.
    Standard,
    /// Several times a large GPU's L2 cache.
    Large,
}

impl Size {
    fn pick<T: Copy>(self, choices: [T; 3]) -> T {
        choices[self as usize]
    }
}

/// A job's name, and how to make its input.
#[derive(Clone, Copy)]
pub struct Workload {
    /// Such as `bfs/kronecker`.
    pub name: &'static str,
    /// Generates the input.
    pub prepare: fn(Size) -> Result<Job>,
}

/// Every workload. Those that do not name a precision are in `f32`.
pub fn workloads() -> Vec<Workload> {
    [graphs::WORKLOADS, products::WORKLOADS, sensing::WORKLOADS].concat()
}
