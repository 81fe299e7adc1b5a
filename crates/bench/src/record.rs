//! The record that a run of the GPU kit leaves.

use ptx_launch::KernelInfo;
use sha2::{Digest, Sha256};

/// Raise this when a field changes its meaning, and keep reading the older versions.
pub const FORMAT_VERSION: u64 = 1;

/// Identifies the text that a GPU of this SM gets: the first 16 hex digits of its SHA-256.
pub fn kernel_hash(kernel: &KernelInfo, sm: u32) -> String {
    Sha256::digest(kernel.ptx(sm)).iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}
