//! `cargo xtask targets`: the tests of sensing results that are too slow for CI.

use std::env;
use std::process::Command;

use anyhow::Result;
use xtask::{run, workspace};

pub fn reproduce() -> Result<()> {
    run(Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["test", "--release", "--quiet", "--test", "cli", "in_full::", "--"])
        .args(["--ignored", "--nocapture", "--test-threads", "1"])
        .current_dir(workspace()))
}
