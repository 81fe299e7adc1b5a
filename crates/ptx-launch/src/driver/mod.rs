//! The little that differs between hardware and the simulator.

mod cuda;
mod pool;
mod simulated;
mod stopwatch;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub(crate) use cuda::Cuda;
pub(crate) use simulated::Simulated;

use crate::{Counts, Error};

/// A loaded kernel's index in its driver.
pub(crate) type Function = usize;

pub(crate) struct Identity {
    /// How the command line asks for it: `cuda:0`.
    pub address: String,
    pub name: String,
    pub sm: u32,
    pub multiprocessors: u32,
    pub cuda_version: Option<u32>,
}

/// Calls take effect in order. The unsafe ones trust that addresses and lengths lie within a
/// live allocation of this driver, and none is given an empty range or grid.
pub(crate) trait Driver: Send + Sync {
    fn identity(&self) -> &Identity;
    fn free_bytes(&self) -> Result<usize, Error>;
    /// `None` if it does not fit.
    fn allocate(&self, bytes: usize) -> Result<Option<u64>, Error>;
    unsafe fn free(&self, address: u64);
    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error>;
    unsafe fn fill(&self, address: u64, len: usize, byte: u8) -> Result<(), Error>;
    unsafe fn copy(&self, to: u64, from: u64, len: usize) -> Result<(), Error>;
    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error>;
    fn load(&self, entry: &str, text: &str) -> Result<Function, Error>;
    /// Only the simulator gives counts.
    unsafe fn launch(
        &self,
        function: Function,
        grid: [u32; 2],
        block: [u32; 2],
        arguments: &[u64],
    ) -> Result<Option<Counts>, Error>;

    fn synchronise(&self) -> Result<(), Error> {
        Ok(())
    }

    fn start_timing(&self) -> Result<(), Error> {
        Ok(())
    }

    fn finish_timing(&self) -> Result<Option<Duration>, Error> {
        Ok(None)
    }
}

/// A panic on another thread leaves nothing of ours half-changed, so poisoning is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
