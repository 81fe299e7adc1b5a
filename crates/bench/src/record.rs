//! The record that a run of the GPU kit leaves.

use ptx_launch::KernelInfo;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// Raise this when a field changes its meaning, and keep reading the older versions.
pub const FORMAT_VERSION: u64 = 1;

/// Identifies the text that a GPU of this SM gets: the first 16 hex digits of its SHA-256.
pub fn kernel_hash(kernel: &KernelInfo, sm: u32) -> String {
    Sha256::digest(kernel.ptx(sm)).iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

/// The result of the step with this name, if it passed.
pub fn result<'r>(record: &'r Value, step: &str) -> Option<&'r Value> {
    let mut steps = record["steps"].as_array()?.iter();
    Some(&steps.find(|found| found["name"] == step && found["status"] == "passed")?["result"])
}

/// The device time of the step with this name, if it has one.
pub fn seconds(record: &Value, step: &str) -> Option<f64> {
    result(record, step)?["gpu_device_seconds"].as_f64()
}
