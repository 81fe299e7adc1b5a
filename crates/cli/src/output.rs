//! Where results go. A file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use crate::session::Usage;

/// A file, or with `None` standard output.
pub struct Destination(Option<PathBuf>);

/// Devices and pipes cannot be replaced, only written to.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Opened as any new file is, so that it gets the usual permissions.
    tempfile::Builder::new().prefix(".sparsewarp-").make_in(folder, |path| File::create_new(path))
}

fn write_buffered(
    sink: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(1 << 16, sink);
    content(&mut buffered)?;
    buffered.flush()
}

fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if is_stream(path) {
        return write_buffered(File::create(path)?, content);
    }
    // Follow a link, rather than replacing it.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let draft = draft_beside(&path)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    write_buffered(draft.as_file(), content)?;
    draft.persist(path)?;
    Ok(())
}

impl Destination {
    /// Checks now that the file can be written, so that no work is lost to a typing mistake.
    pub fn new(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else { return Ok(Self(None)) };
        if path.is_dir() {
            bail!("cannot write {}: it is a folder", path.display());
        }
        if !is_stream(path) {
            draft_beside(path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(Self(Some(path.to_owned())))
    }

    /// As [`new`](Self::new), for content of one kind: `png`, `npz` or `svg`. Another extension is
    /// wrong usage, and so is a terminal.
    #[allow(dead_code, reason = "the sensing commands are moving over to it")]
    pub fn of_kind(path: Option<&Path>, kind: &str) -> Result<Self> {
        let destination = Self::new(path)?;
        match destination.extension() {
            Some(other) if other != kind => {
                bail!(Usage(format!("this cannot be written as `.{other}`: use .{kind}")))
            }
            None if destination.0.is_none() && io::stdout().is_terminal() => {
                bail!(Usage(format!("a terminal cannot show a .{kind} file: name a file for it")))
            }
            _ => Ok(destination),
        }
    }

    /// The file's extension, in lower case.
    pub fn extension(&self) -> Option<String> {
        Some(self.0.as_ref()?.extension()?.to_string_lossy().to_ascii_lowercase())
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match &self.0 {
            Some(path) => {
                replace(path, content).with_context(|| format!("cannot write {}", path.display()))
            }
            None => write_buffered(io::stdout().lock(), content)
                .context("cannot write to standard output"),
        }
    }
}
