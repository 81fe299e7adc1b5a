//! `cargo xtask gpu-kit`

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use xtask::{build_programs, kernels, output_of, run, workspace};

/// With the sources beside it, the kit fits in an upload of 64 MiB.
const MOST_BYTES: u64 = 58_000_000;

const SCRIPT: &str = r#"#!/bin/sh
# Checks and times sparsewarp on this machine's GPU. A call ends within 10 minutes.
# Options: --record FILE (default record.json), --resume, --device cuda:N, --device sim for a rehearsal.
set -e
program="$(dirname "$0")/gpu-kit"
trap 'rm -f "$program"' EXIT
gzip -dkf "$program.gz"
chmod +x "$program"
"$program" run "$@"
"#;

fn commit() -> Result<String> {
    let arguments = ["describe", "--always", "--abbrev=12", "--dirty", "--exclude=*"];
    let named = output_of(Command::new("git").args(arguments).current_dir(workspace()));
    Ok(named.context("git cannot name the commit")?.trim().to_owned())
}

pub fn build() -> Result<()> {
    let built = build_programs()?;
    let kit = workspace().join("target/gpu-kit");
    if kit.exists() {
        fs::remove_dir_all(&kit)?;
    }
    fs::create_dir_all(&kit)?;
    for program in ["sparsewarp", "gpu-kit"] {
        run(Command::new("strip").arg(built.join(program)).arg("-o").arg(kit.join(program)))?;
    }
    run(Command::new("gzip").arg(kit.join("gpu-kit")))?;
    let bytes = kit.join("sparsewarp").metadata()?.len() + kit.join("gpu-kit.gz").metadata()?.len();
    ensure!(bytes < MOST_BYTES, "the kit has {bytes} bytes, and must stay under {MOST_BYTES}");
    let build = json!({"commit": commit()?, "kernels": kernels::hashes()});
    fs::write(kit.join("build.json"), format!("{build:#}\n"))?;
    fs::write(kit.join("run.sh"), SCRIPT)?;
    run(Command::new("chmod").arg("+x").arg(kit.join("run.sh")))?;
    println!(
        "built {} ({:.1} MB): copy it to the GPU machine, and start run.sh",
        kit.display(),
        bytes as f64 / 1e6
    );
    Ok(())
}
