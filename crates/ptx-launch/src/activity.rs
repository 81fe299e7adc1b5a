//! The account that a GPU keeps of its work.

use std::collections::BTreeMap;

use ptx_sim::Counts;

/// What a GPU has been asked to do since it was opened, or since its account was last
/// [taken](crate::Gpu::take_activity).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// The entry of each kernel compiled, in order.
    pub kernels: Vec<String>,
    /// Kernel launches.
    pub launches: u64,
    /// Bytes copied from the host.
    pub bytes_uploaded: u64,
    /// Bytes read or written on the device outside kernels, by fills and copies.
    pub bytes_filled_or_copied: u64,
    /// Times the host waited for results. Uploads wait too, but count only as bytes.
    pub synchronisations: u64,
    /// For each entry, the simulator's counts over all its launches. Empty on hardware.
    pub counts_by_kernel: BTreeMap<String, Counts>,
}

impl Activity {
    /// The simulator's counts over all launches; zeros on hardware.
    pub fn counts(&self) -> Counts {
        self.counts_by_kernel.values().copied().sum()
    }
}
