//! The simulator as a driver.

use std::sync::Mutex;

use ptx_sim::{Kernel, Module, Simulator};

use super::{Driver, Function, Identity, lock};
use crate::{Counts, Error};

pub(crate) struct Simulated {
    identity: Identity,
    simulator: Mutex<Simulator>,
    kernels: Mutex<Vec<Kernel>>,
}

fn fault(error: ptx_sim::Error) -> Error {
    Error::Simulator(error.to_string())
}

impl Simulated {
    pub fn new(sm: u32, multiprocessors: u32, simulator: Simulator) -> Self {
        let identity = Identity {
            address: format!("sim:{sm}"),
            name: "simulated GPU".to_owned(),
            sm,
            multiprocessors,
            cuda_version: None,
        };
        Self { identity, simulator: Mutex::new(simulator), kernels: Mutex::default() }
    }
}

impl Driver for Simulated {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn free_bytes(&self) -> Result<usize, Error> {
        Ok(lock(&self.simulator).free_bytes())
    }

    fn allocate(&self, bytes: usize) -> Result<Option<u64>, Error> {
        Ok(lock(&self.simulator).allocate(bytes).ok())
    }

    unsafe fn free(&self, address: u64) {
        let freed = lock(&self.simulator).free(address);
        debug_assert_eq!(freed, Ok(()));
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        lock(&self.simulator).write(address, bytes).map_err(fault)
    }

    unsafe fn fill(&self, address: u64, len: usize, byte: u8) -> Result<(), Error> {
        lock(&self.simulator).fill(address, len, byte).map_err(fault)
    }

    unsafe fn copy(&self, to: u64, from: u64, len: usize) -> Result<(), Error> {
        lock(&self.simulator).copy(to, from, len).map_err(fault)
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        lock(&self.simulator).read(address, bytes).map_err(fault)
    }

    fn load(&self, entry: &str, text: &str) -> Result<Function, Error> {
        let kernel = Module::parse(text).and_then(|module| module.kernel(entry).cloned());
        let mut kernels = lock(&self.kernels);
        kernels.push(kernel.map_err(fault)?);
        Ok(kernels.len() - 1)
    }

    unsafe fn launch(
        &self,
        function: Function,
        grid: [u32; 2],
        block: [u32; 2],
        arguments: &[u64],
    ) -> Result<Option<Counts>, Error> {
        let (grid, block) = ([grid[0], grid[1], 1], [block[0], block[1], 1]);
        let counts =
            lock(&self.simulator).launch(&lock(&self.kernels)[function], grid, block, arguments);
        counts.map(Some).map_err(fault)
    }
}
