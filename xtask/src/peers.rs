//! `cargo xtask bench`: builds our contender, installs the peers, and starts the comparison.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{self, Command};

use anyhow::{Context, Result};
use xtask::{build_programs, run, workspace};

/// A Python that has the peers. They are installed again only when their list changes.
fn python_with(requirements: &Path, venv: &Path) -> Result<PathBuf> {
    let (python, installed) = (venv.join("bin/python"), venv.join("requirements.txt"));
    if fs::read(&installed).ok() != Some(fs::read(requirements)?) {
        eprintln!("installing the peers under {}", venv.display());
        run(Command::new("python3").args(["-m", "venv"]).arg(venv))?;
        run(Command::new(&python).args(["-m", "pip", "install", "-q", "-r"]).arg(requirements))?;
        fs::copy(requirements, installed)?;
    }
    Ok(python)
}

pub fn compare(arguments: &[OsString]) -> Result<()> {
    let (scripts, kept) =
        (workspace().join("crates/bench/peers"), workspace().join("target/peers"));
    let contender = build_programs()?.join("contender");
    let python = python_with(&scripts.join("requirements.txt"), &kept.join("venv"))?;
    let status = Command::new(&python)
        .arg(scripts.join("compare.py"))
        .arg("--program")
        .arg(contender)
        .arg("--inputs")
        .arg(kept.join("inputs"))
        .args(arguments)
        .status()
        .with_context(|| format!("cannot start {}", python.display()))?;
    // The script has said what went wrong, if anything did.
    process::exit(status.code().unwrap_or(1))
}
