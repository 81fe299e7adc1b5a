//! Development tasks.

mod api;
mod assemble;
mod costs;
mod generated;
mod hardware;
mod kit;
mod package;
mod parity;
mod peers;
mod python;
mod snapshots;
mod targets;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use clap::Parser;

/// Development tasks
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install ptxas, nvdisasm and NVRTC from PyPI, under target/
    Tools,
    /// Assemble every kernel with ptxas, and fail on an error or a spill
    Assemble {
        /// Every target, with both releases of ptxas, at both the usual and the lowest version
        #[arg(long)]
        all: bool,
    },
    /// Show kernels' versions, parameters and resources
    Inspect {
        /// One kernel in full, instead of a line for each
        kernel: Option<String>,
        /// The target
        #[arg(long, default_value_t = 90)]
        sm: u32,
        /// Print the kernel's machine code instead
        #[arg(long, requires = "kernel")]
        machine_code: bool,
    },
    /// Regenerate the PTX snapshots
    Ptx {
        /// Change nothing, and fail if they are out of date
        #[arg(long)]
        check: bool,
    },
    /// Count what jobs cost on the simulator, and update the table in docs/gpu-costs.md
    Costs {
        /// Also show each job's counts kernel by kernel
        #[arg(long)]
        profile: bool,
        /// Change nothing, and fail if the table is out of date
        #[arg(long)]
        check: bool,
    },
    /// List the instructions that no parity check runs, and fail if a kernel has over 2% of them
    Coverage(parity::Selection),
    /// Make single instructions wrong, and fail unless parity catches 95% of those that matter
    Mutate(parity::mutate::Mutate),
    /// Time the CPU path against its peers from PyPI, and check that the answers agree
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Time the host's share of whole GPU calls, on a driver whose kernels cost nothing
    HostTime {
        /// Only the rows whose names contain one of these
        rows: Vec<String>,
    },
    /// Fail if the libraries no longer have all of the public API that was released
    Api {
        /// Then record today's as released
        #[arg(long)]
        release: bool,
    },
    /// Package the crates, run a new project on them, and install the program from git
    Package,
    /// Build the wheel, install it in a new environment, and run ruff, mypy, stubtest and pytest
    Python {
        /// For pytest, as in `-k pagerank`
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Reproduce the published sensing results at full size, and print what is measured
    Targets,
    /// Build target/gpu-kit, a folder that checks and times everything on a GPU machine
    GpuKit,
    /// Update the tables in docs/hardware.md, and show what each record measured of the machine and
    /// which kernels have changed since
    Hardware {
        /// First add this record from the GPU kit
        #[arg(long, value_name = "RECORD")]
        import: Option<PathBuf>,
        /// Change nothing, and fail if the table is out of date
        #[arg(long, conflicts_with = "import")]
        check: bool,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Tools => xtask::nvidia::install(),
        Task::Assemble { all } => assemble::every_kernel(all),
        Task::Inspect { kernel: Some(kernel), sm, machine_code: true } => {
            assemble::list(&kernel, sm)
        }
        Task::Inspect { kernel, sm, .. } => assemble::inspect(kernel.as_deref(), sm),
        Task::Ptx { check } => snapshots::update(check),
        Task::Costs { profile, check } => costs::report(profile, check),
        Task::Coverage(selection) => parity::coverage::report(&selection),
        Task::Mutate(mutate) => mutate.run(),
        Task::Bench { arguments } => peers::compare(&arguments),
        Task::HostTime { rows } => {
            xtask::run(Command::new(xtask::build_programs()?.join("host-time")).args(rows))
        }
        Task::Api { release } => api::check(release),
        Task::Package => package::check(),
        Task::Python { arguments } => python::check(&arguments),
        Task::Targets => targets::reproduce(),
        Task::GpuKit => kit::build(),
        Task::Hardware { import, check } => hardware::update(import.as_deref(), check),
    }
}
