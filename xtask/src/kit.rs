//! `cargo xtask gpu-kit`

use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xtask::{run, workspace};

const MOST_BYTES: u64 = 40_000_000;

const SCRIPT: &str = r#"#!/bin/sh
# Checks and times sparsewarp on this machine's GPU. A call ends within 10 minutes.
# Options: --record FILE (default record.json), --resume, --device cuda:N, --device sim for a rehearsal.
exec "$(dirname "$0")/gpu-kit" run "$@"
"#;

fn commit() -> Option<String> {
    let arguments = ["describe", "--always", "--abbrev=12", "--dirty", "--exclude=*"];
    let output = Command::new("git").args(arguments).current_dir(workspace()).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}

pub fn build() -> Result<()> {
    let cargo = env::var_os("CARGO").unwrap_or("cargo".into());
    // The examples bring in the tests' features, so that what the tests built is not built again.
    run(Command::new(cargo)
        .args(["build", "--release", "--workspace", "--bins", "--examples"])
        .current_dir(workspace()))?;
    // This program came from the same profile, so its neighbours are the ones just built.
    let built = env::current_exe()?.with_file_name("");
    let kit = workspace().join("target/gpu-kit");
    if kit.exists() {
        fs::remove_dir_all(&kit)?;
    }
    fs::create_dir_all(&kit)?;
    let mut bytes = 0;
    for program in ["sparsewarp", "gpu-kit"] {
        run(Command::new("strip").arg(built.join(program)).arg("-o").arg(kit.join(program)))?;
        bytes += kit.join(program).metadata()?.len();
    }
    ensure!(bytes < MOST_BYTES, "the kit has {bytes} bytes, and must stay under {MOST_BYTES}");
    fs::write(kit.join("COMMIT"), commit().context("git cannot name the commit")?)?;
    fs::write(kit.join("run.sh"), SCRIPT)?;
    run(Command::new("chmod").arg("+x").arg(kit.join("run.sh")))?;
    println!(
        "built {} ({:.1} MB): copy it to the GPU machine, and start run.sh",
        kit.display(),
        bytes as f64 / 1e6
    );
    Ok(())
}
