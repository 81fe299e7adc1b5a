//! NVIDIA's tools, which the tasks and the toolchain tests share.

pub mod machine_code;
pub mod nvidia;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The root of the checkout.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Runs a command, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// Compiles and runs the Rust in the README and the guide.
#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../../README.md")]
    struct Readme;

    #[doc = include_str!("../../docs/adding-a-domain.md")]
    struct AddingADomain;

    #[doc = include_str!("../../docs/gpu-costs.md")]
    struct GpuCosts;
}
