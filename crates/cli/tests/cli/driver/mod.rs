//! The real driver code, against the stand-in. Every run is also checked for leaks.

mod automatic;
mod copies;
mod faults;
mod library;
mod shared_data;
mod versions;

use std::ffi::{CString, c_char};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use libloading::Library;

use crate::{Folder, Run};

const RANK: &str = "pagerank KARATE --iterations 3 --device cuda";
const INSTALLED_NAME: &str = "libcuda.so.1";

fn stand_in() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libstand_in_driver.so")
}

/// Puts a copy of the stand-in in `folder`, under `name`.
fn install(folder: &Path, name: &str) {
    if !folder.join(name).exists() {
        fs::create_dir_all(folder).unwrap();
        fs::copy(stand_in(), folder.join(name)).unwrap();
    }
}

/// The run, and the PTX versions that it loaded, unless it never started the driver.
#[track_caller]
fn with_driver(folder: &Folder, settings: &str, mut command: Command) -> (Run, Option<String>) {
    let (path, ledger) = (folder.0.path(), folder.0.path().join("ledger"));
    install(path, INSTALLED_NAME);
    let _ = fs::remove_file(&ledger);
    let run = Run::of(
        command
            .env("LD_LIBRARY_PATH", format!("{0}/stubs:{0}", path.display()))
            .env("STAND_IN_CUDA", format!("{settings} ledger={}", ledger.display())),
    );
    let Ok(ledger) = fs::read_to_string(ledger) else { return (run, None) };
    let versions = ledger
        .strip_prefix("held 0\nversions ")
        .unwrap_or_else(|| panic!("`{settings}` leaks: {ledger}\n{run:#?}"));
    (run, Some(versions.trim().to_owned()))
}

/// A run that must start the driver.
#[track_caller]
fn run_in(folder: &Folder, settings: &str, line: &str) -> Run {
    let (run, versions) = with_driver(folder, settings, folder.command(line));
    assert!(versions.is_some(), "the stand-in was not used: {run:#?}");
    run
}

#[track_caller]
fn run(settings: &str, line: &str) -> Run {
    run_in(&Folder::with(&[]), settings, line)
}

/// The stand-in that is loaded in this process.
struct StandIn(Library);

impl StandIn {
    /// Calls a function that takes one pointer or handle.
    fn call<A, R>(&self, name: &str, argument: A) -> R {
        // SAFETY: each caller gives the stand-in's signature.
        unsafe { self.0.get::<unsafe extern "C" fn(A) -> R>(name).unwrap()(argument) }
    }

    fn configure(&self, settings: &str) {
        self.call::<*const c_char, ()>(
            "stand_in_configure",
            CString::new(settings).unwrap().as_ptr(),
        );
    }

    fn allocations(&self) -> usize {
        // SAFETY: this is the stand-in's signature.
        unsafe { self.0.get::<extern "C" fn() -> usize>("stand_in_allocations").unwrap()() }
    }
}

/// Runs the calling test again in a child process, which can find the stand-in, and `body` there.
fn in_child(settings: &str, body: impl FnOnce(&StandIn)) {
    if env::var_os("STAND_IN_CUDA").is_some() {
        // SAFETY: the library is the stand-in.
        let stand_in = StandIn(unsafe { Library::new(INSTALLED_NAME) }.unwrap());
        return body(&stand_in);
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap()]);
    let (run, versions) = with_driver(&Folder::with(&[]), settings, command);
    assert!(run.succeeds().stdout.contains("1 passed") && versions.is_some());
}

#[test]
fn parity_passes_and_the_device_names_itself_as_simulated() {
    let table = run("", "parity --device cuda --only pagerank").succeeds().stdout;
    assert!(
        table.starts_with("cpu against cuda:0 (simulated GPU behind a stand-in driver, sm_90)")
            && table.contains("simulator ms")
    );
    assert!(
        run("devices=2 sm=86", "devices")
            .succeeds()
            .stdout
            .contains("cuda:1  simulated GPU behind a stand-in driver, sm_86, 132 multi")
    );
}

mod in_full {
    #[test]
    #[ignore = "slow: cargo xtask targets"]
    fn all_of_parity_passes_through_the_driver() {
        super::run("", "parity --device cuda").succeeds();
    }
}

#[test]
fn parity_fails_when_a_kernel_is_broken() {
    let wrong = run("rewrite=soft_threshold_kernel/sub.rn/add.rn", "parity --only threshold")
        .ends(1, "error: 1 of");
    assert!(
        wrong
            .stdout
            .lines()
            .any(|line| line.starts_with("soft_threshold f32") && line.ends_with("MISMATCH"))
    );
    // A buffer's guard shows a kernel that writes too much.
    let overrun = run(
        "rewrite=soft_threshold_kernel/setp.lt.u32/setp.le.u32",
        "parity --only soft_threshold",
    );
    assert!(overrun.ends(1, "1 of 2").stdout.contains("wrote past the end of a buffer"));
    // Poisoned outputs show a kernel that writes too little.
    assert!(
        run("rewrite=amp_onsager_kernel/@%p0/", "parity --only amp_onsager")
            .ends(1, "1 of 2")
            .stdout
            .contains("MISMATCH")
    );
}
