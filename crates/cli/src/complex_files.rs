//! Complex arrays in files: a `.npy`, or BART's pair of a `.hdr` and a `.cfl`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use compressed_sensing::complex::Complex;
use ptx_launch::Real;

use crate::files::is_stream;
use crate::output::{Destination, replace_both};
use crate::usage::Usage;

/// The kind of an array's file, which tells what its axes mean.
#[derive(Clone, Copy, PartialEq)]
pub enum ArrayKind {
    Cfl,
    Other,
}

/// The two files of one of BART's arrays.
pub struct Pair {
    pub header: PathBuf,
    pub values: PathBuf,
}

impl Pair {
    /// The pair of `NAME.cfl` or `NAME.hdr`.
    pub fn by_extension(path: &Path) -> Option<Self> {
        let [header, values] = match path.extension()?.to_str()? {
            "cfl" | "hdr" => ["hdr", "cfl"],
            "CFL" | "HDR" => ["HDR", "CFL"],
            _ => return None,
        };
        Some(Self { header: path.with_extension(header), values: path.with_extension(values) })
    }

    /// An input may also be named as BART names it, with no extension, if no file has that name.
    pub fn of_input(path: &Path) -> Option<Self> {
        Self::by_extension(path).or_else(|| {
            let mut values = path.as_os_str().to_owned();
            values.push(".cfl");
            let is_itself = path == Path::new("-") || (path.exists() && !path.is_dir());
            let pair = Self::by_extension(Path::new(&values)).filter(|_| !is_itself)?;
            (pair.header.exists() || pair.values.exists()).then_some(pair)
        })
    }
}

/// Where complex values go.
pub enum ComplexOutput {
    Npy(Destination),
    Cfl(Pair),
}

impl ComplexOutput {
    /// Checks now that the files can be written. Standard output and other streams get a `.npy`.
    pub fn new(path: Option<&Path>) -> Result<Self> {
        if let Some(pair) = path.and_then(Pair::by_extension) {
            Destination::new(Some(&pair.values))?;
            Destination::new(Some(&pair.header))?;
            return Ok(Self::Cfl(pair));
        }
        let is_file = path.is_some_and(|path| path != Path::new("-") && !is_stream(path));
        match Destination::new(path)?.extension().as_deref() {
            Some("npy") => {}
            Some(other) => bail!(Usage(format!(
                "complex values cannot be written as `.{other}`: use .npy or .cfl"
            ))),
            None if is_file => {
                bail!(Usage("a file of complex values must end in .npy or .cfl".into()))
            }
            None => {}
        }
        Destination::of_kind(path, "npy").map(Self::Npy)
    }

    /// Whether a path asks for BART's pair.
    pub fn is_cfl(path: Option<&Path>) -> bool {
        path.and_then(Pair::by_extension).is_some()
    }

    pub fn kind(&self) -> ArrayKind {
        match self {
            Self::Npy(_) => ArrayKind::Other,
            Self::Cfl(_) => ArrayKind::Cfl,
        }
    }

    /// Writes row-major values.
    pub fn write<T: Real>(&self, shape: &[usize], values: &[Complex<T>]) -> Result<()> {
        match self {
            Self::Npy(destination) => {
                destination.write(|out| formats::write_complex_npy(out, shape, values))
            }
            Self::Cfl(pair) => replace_both([&pair.header, &pair.values], |header, out| {
                formats::write_cfl(header, out, shape, values)
            })
            .with_context(|| format!("cannot write {}", pair.values.display())),
        }
    }
}
