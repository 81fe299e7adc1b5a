//! The pool that stream-ordered allocations come from.

use cudarc::driver::result::{self, DriverError, device, mem_pool};
use cudarc::driver::sys::{CUdevice, CUmemPool_attribute, CUmemoryPool};

/// The pool may keep one part in this many of the GPU's memory. By default it gives back all that
/// is free at every wait, and each job then pays to have its buffers mapped again.
const KEPT_SHARE: u64 = 4;

/// The device's current pool, which other libraries in the process share. Its context must be
/// current whenever it is used.
pub(super) struct Pool(CUmemoryPool);

impl Pool {
    pub fn open(device: CUdevice) -> Result<Self, DriverError> {
        let attribute = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        let (wanted, mut threshold) = (result::mem_get_info()?.1 as u64 / KEPT_SHARE, 0u64);
        // SAFETY: the handles come from the driver, and this attribute has 64 bits.
        unsafe {
            let pool = device::get_mem_pool(device)?;
            mem_pool::get_attribute(pool, attribute, (&raw mut threshold).cast())?;
            threshold = threshold.max(wanted);
            mem_pool::set_attribute(pool, attribute, (&raw mut threshold).cast())?;
            Ok(Self(pool))
        }
    }

    /// Gives back the memory whose frees have been waited for.
    pub fn trim(&self) -> Result<(), DriverError> {
        // SAFETY: a device's pool lives as long as the device.
        unsafe { mem_pool::trim_to(self.0, 0) }
    }
}
