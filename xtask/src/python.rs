//! `cargo xtask python`: builds the wheel, and tests it as installed, outside the checkout.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::{cargo, output_of, run, workspace};

const FEATURES: &str = "extension,as-tested";

/// Each crate of a build, with its features.
fn crates(selection: &[&str]) -> Result<BTreeSet<String>> {
    let mut tree = cargo(&["tree", "--locked", "--prefix", "none", "--format", "{p} [{f}]"]);
    let listing = output_of(tree.args(selection))?;
    Ok(listing.lines().map(|line| line.trim_end_matches(" (*)").to_owned()).collect())
}

/// A crate whose features differ is compiled again, with all that depend on it: minutes, unnoticed.
fn check_reuses_the_tests_build() -> Result<()> {
    let tested = crates(&["--workspace"])?;
    let needed = crates(&["--package", "python", "--features", FEATURES, "--edges", "no-dev"])?;
    let differences: Vec<String> = needed
        .difference(&tested)
        .filter(|line| !line.starts_with("python "))
        .filter_map(|line| {
            let (package, _) = line.rsplit_once('[')?;
            let other = tested.iter().find(|other| other.starts_with(package))?;
            Some(format!("  wheel: {line}\n  tests: {other}"))
        })
        .collect();
    ensure!(
        differences.is_empty(),
        "the wheel would not reuse the tests' build:\n{}\nmake the features equal in \
         crates/python/Cargo.toml",
        differences.join("\n")
    );
    Ok(())
}

/// A new virtual environment, in a folder that is also where its programs run.
struct Environment<'a>(&'a Path);

impl Environment<'_> {
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.0.join("bin").join(program));
        // Nothing is compiled on installing, so each new interpreter would compile NumPy again.
        command.env_remove("PYTHONDONTWRITEBYTECODE");
        command.current_dir(self.0).env_remove("PYTHONPATH").env("RUFF_NO_CACHE", "true");
        command
    }

    fn install(&self, requirement: &str) -> Result<()> {
        let options = ["install", "--quiet", "--no-compile", "--disable-pip-version-check"];
        run(self.command("pip").args(options).arg(requirement))
    }

    fn build_wheel(&self) -> Result<PathBuf> {
        let wheels = workspace().join("target/wheels");
        if wheels.exists() {
            fs::remove_dir_all(&wheels)?;
        }
        self.install("maturin")?;
        let options = ["build", "--release", "--features", FEATURES, "--out"];
        run(self.command("maturin").args(options).arg(&wheels).current_dir(workspace()))?;
        Ok(wheels.read_dir()?.next().context("maturin built no wheel")??.path())
    }
}

pub fn check(pytest_arguments: &[OsString]) -> Result<()> {
    check_reuses_the_tests_build()?;
    let (root, folder) = (workspace(), tempfile::tempdir()?);
    let environment = Environment(folder.path());
    run(Command::new("python3").args(["-m", "venv"]).arg(folder.path()))?;
    let wheel = environment.build_wheel()?.display().to_string();

    environment.install(&wheel)?;
    let with_numpy_alone = "import sparsewarp as sw; sw.pagerank(sw.Graph.from_edges([0], [1]))";
    run(environment.command("python").args(["-c", with_numpy_alone]))?;
    run(environment.command("sparsewarp").arg("--version"))?;

    environment.install(&format!("{wheel}[test]"))?;
    run(environment.command("ruff").args(["check", "python"]).current_dir(root))?;
    run(environment.command("ruff").args(["format", "--check", "python"]).current_dir(root))?;
    run(environment.command("mypy").args(["--cache-dir", "target/mypy"]).current_dir(root))?;
    let mut stubtest = environment.command("stubtest");
    stubtest.arg("sparsewarp._native").arg("--mypy-config-file").arg(root.join("pyproject.toml"));
    run(stubtest.arg("--allowlist").arg(root.join("python/tests/stubtest-allowlist.txt")))?;
    let pytest = ["-p", "no:cacheprovider", "--quiet"];
    run(environment
        .command("pytest")
        .args(pytest)
        .arg(root.join("python/tests"))
        .args(pytest_arguments))
}
