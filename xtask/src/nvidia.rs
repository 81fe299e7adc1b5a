//! Installs and runs ptxas and nvdisasm, and finds NVRTC. They come from PyPI and need no GPU.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{captured, output_of, run, workspace};

const PACKAGES: [&str; 4] = [
    "nvidia-cuda-nvcc==13.5.37",
    "nvidia-cuda-nvcc-cu12==12.9.86",
    "nvidia-cuda-nvdisasm==13.5.37",
    "nvidia-cuda-nvrtc==13.5.37",
];

fn folder() -> PathBuf {
    workspace().join("target/nvidia-tools")
}

fn installed(path: &str) -> Result<PathBuf> {
    let path = folder().join("nvidia").join(path);
    ensure!(path.exists(), "{} is missing: run `cargo xtask tools`", path.display());
    Ok(path)
}

/// NVRTC's shared library.
pub fn nvrtc() -> Result<PathBuf> {
    installed("cu13/lib/libnvrtc.so.13")
}

fn nvdisasm() -> Result<PathBuf> {
    installed("cu13/bin/nvdisasm")
}

/// Installs the tools under `target`, unless they are there.
pub fn install() -> Result<()> {
    let programs = || Ptxas::BOTH.map(Ptxas::path).into_iter().chain([nvdisasm()]);
    if nvrtc().is_err() || programs().any(|path| path.is_err()) {
        run(Command::new("python3")
            .args(["-m", "pip", "install", "--quiet", "--no-deps", "--upgrade", "--target"])
            .arg(folder())
            .args(PACKAGES))?;
    }
    programs().try_for_each(|path| run(Command::new("chmod").arg("+x").arg(path?)))
}

/// A release of NVIDIA's assembler. Neither knows every target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ptxas {
    /// Lacks sm_88, sm_107 and sm_110.
    V12_9,
    /// Lacks sm_101, and everything before sm_75.
    V13_5,
}

/// What a kernel uses once it is assembled.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// For each thread.
    pub registers: u32,
    /// Bytes stored to and loaded from local memory for want of registers.
    pub spilled_bytes: u32,
}

impl Ptxas {
    /// Newest first.
    pub const BOTH: [Self; 2] = [Self::V13_5, Self::V12_9];

    /// The releases that know a target, newest first.
    pub fn knowing(sm: u32) -> impl Iterator<Item = Self> {
        Self::BOTH.into_iter().filter(move |ptxas| match ptxas {
            Self::V12_9 => ![88, 107, 110].contains(&sm),
            Self::V13_5 => sm >= 75 && sm != 101,
        })
    }

    fn path(self) -> Result<PathBuf> {
        installed(match self {
            Self::V12_9 => "cuda_nvcc/bin/ptxas",
            Self::V13_5 => "cu13/bin/ptxas",
        })
    }

    /// Leaves `kernel.cubin` in a folder, and gives ptxas' report.
    fn assemble_in(self, folder: &Path, text: &str, sm: u32) -> Result<String> {
        fs::write(folder.join("kernel.ptx"), text)?;
        let target = format!("sm_{sm}");
        let arguments = ["--verbose", "--gpu-name", &target, "-o", "kernel.cubin", "kernel.ptx"];
        let output = captured(Command::new(self.path()?).current_dir(folder).args(arguments))?;
        Ok(String::from_utf8(output.stderr)?)
    }

    /// The machine code of a module, as nvdisasm lists it.
    pub fn disassemble(self, text: &str, sm: u32) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        self.assemble_in(scratch.path(), text, sm)?;
        let arguments = ["--print-code", "--print-raw", "kernel.cubin"];
        output_of(Command::new(nvdisasm()?).current_dir(&scratch).args(arguments))
    }

    /// Assembles a module of one kernel. The error has ptxas' own words.
    pub fn assemble(self, text: &str, sm: u32) -> Result<Resources> {
        let log = self.assemble_in(tempfile::tempdir()?.path(), text, sm)?;
        let number_before = |words: &str| {
            let number = log
                .split_once(words)
                .and_then(|(before, _)| before.split_whitespace().last()?.parse::<u32>().ok());
            number.with_context(|| format!("ptxas did not report{words}:\n{log}"))
        };
        Ok(Resources {
            registers: number_before(" registers")?,
            spilled_bytes: number_before(" bytes spill stores")?
                + number_before(" bytes spill loads")?,
        })
    }
}
