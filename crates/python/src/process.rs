//! What a process keeps between jobs: its threads and its open devices.
//!
//! A child of `fork` inherits neither threads nor a usable GPU, and would wait for ever on rayon's
//! global pool. So jobs run in a pool of our own, and a child makes all of this afresh.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, process};

use ptx_launch::{Device, Error};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::failure::{DeviceError, Result};

/// As much as a main thread has, since whole jobs run on the pool's threads.
const STACK_BYTES: usize = 8 << 20;

/// Only a thread that holds the GIL locks this, so no `fork` finds it locked.
static CURRENT: Mutex<Option<Process>> = Mutex::new(None);

#[derive(Clone)]
pub struct Process {
    id: u32,
    pub pool: Arc<ThreadPool>,
    pub devices: Arc<Devices>,
}

impl Process {
    pub fn current(py: Python<'_>) -> PyResult<Self> {
        Self::with_threads(py, None)
    }

    /// With `Some`, later jobs get a new pool of that many threads.
    pub fn with_threads(_holds_gil: Python<'_>, threads: Option<usize>) -> PyResult<Self> {
        let (mut current, id) = (lock(&CURRENT), process::id());
        let process = match (&*current, threads) {
            (Some(own), None) if own.id == id => return Ok(own.clone()),
            (Some(own), Some(threads)) if own.id == id => {
                Self { pool: start_pool(threads)?, ..own.clone() }
            }
            (Some(parent), _) => {
                let pool = start_pool(threads.unwrap_or(parent.pool.current_num_threads()))?;
                // Dropping it would call on threads and a driver that stayed behind.
                mem::forget(parent.clone());
                Self {
                    id,
                    pool,
                    devices: Arc::new(Devices { is_forked: true, ..Devices::default() }),
                }
            }
            (None, _) => {
                Self { id, pool: start_pool(threads.unwrap_or(0))?, devices: Arc::default() }
            }
        };
        Ok(current.insert(process).clone())
    }
}

/// With 0, rayon chooses how many threads.
fn start_pool(threads: usize) -> PyResult<Arc<ThreadPool>> {
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    let pool = builder.thread_name(|number| format!("sparsewarp-{number}")).build();
    pool.map(Arc::new)
        .map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))
}

/// Each device is opened once, so that its compiled kernels and uploads last.
#[derive(Default)]
pub struct Devices {
    open: Mutex<HashMap<String, Device>>,
    is_forked: bool,
}

impl Devices {
    pub fn get(&self, name: &str) -> Result<Device> {
        let name = if name == "cuda" { "cuda:0" } else { name };
        if let Some(device) = lock(&self.open).get(name) {
            return Ok(device.clone());
        }
        match name.parse() {
            Ok(device) => Ok(lock(&self.open).entry(name.to_owned()).or_insert(device).clone()),
            Err(error @ Error::Driver { .. }) if self.is_forked => {
                let advice = "CUDA does not work after a fork if the parent has used it, so start \
                              processes by \"spawn\" or \"forkserver\", or give device=\"cpu\"";
                Err(DeviceError::new_err(format!("{error}. {advice}")).into())
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// Nothing under these locks is left half-changed by a panic, so poisoning is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
