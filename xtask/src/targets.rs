//! `cargo xtask targets`: the tests of sensing results that are too slow for CI.

use anyhow::Result;
use xtask::{cargo, run};

pub fn reproduce() -> Result<()> {
    let mut tests = cargo(&["test", "--release", "--quiet", "--test", "cli", "in_full::", "--"]);
    run(tests.args(["--ignored", "--nocapture", "--test-threads", "1"]))
}
