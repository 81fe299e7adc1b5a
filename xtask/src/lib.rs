//! What the tasks and the toolchain tests share: the kernels, NVIDIA's tools, and running programs.

pub mod kernels;
pub mod machine_code;
pub mod nvidia;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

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

/// Runs a command and keeps what it prints, which is the error if it fails.
fn captured(command: &mut Command) -> Result<Output> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let log = String::from_utf8_lossy(&output.stderr) + String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "{}", log.trim());
    Ok(output)
}

/// A command's standard output.
pub fn output_of(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(captured(command)?.stdout)?)
}

/// Cargo, at the root of the checkout.
pub fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments).current_dir(workspace());
    command
}

/// Builds the workspace's programs, and gives their folder. This is how tasks use `bench`: a
/// dependency on an unpublished crate would break `cargo package --workspace`.
pub fn build_programs() -> Result<PathBuf> {
    // The examples bring in the tests' features, so that what the tests built is not built again.
    run(&mut cargo(&["build", "--release", "--workspace", "--bins", "--examples"]))?;
    // This program came from the same profile, so its neighbours are the ones just built.
    Ok(env::current_exe()?.with_file_name(""))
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
