//! Where results go. A file is replaced whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::files::{is_stream, resolved};
use crate::interrupt::Draft;
use crate::usage::Usage;

type Content<'c> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'c>;

/// A file, or with `None` standard output.
pub struct Destination(Option<PathBuf>);

fn check_writable(path: &Path) -> io::Result<()> {
    if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::Error::other("it is a folder"));
    }
    if is_stream(path) {
        return Ok(());
    }
    match File::options().write(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Draft::beside(&resolved(path)).map(drop),
    }
}

fn write_buffered(
    sink: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(1 << 16, sink);
    content(&mut buffered)?;
    buffered.flush()
}

/// A stream, or the draft of a file.
enum Pending {
    Stream(File),
    Draft(Draft, PathBuf),
}

impl Pending {
    fn open(path: &Path) -> io::Result<Self> {
        if is_stream(path) {
            return File::options().append(true).open(path).map(Self::Stream);
        }
        let path = resolved(path);
        let draft = Draft::beside(&path)?;
        if let Ok(old) = path.metadata() {
            draft.file().set_permissions(old.permissions())?;
        }
        Ok(Self::Draft(draft, path))
    }

    fn file(&self) -> &File {
        match self {
            Self::Stream(file) => file,
            Self::Draft(draft, _) => draft.file(),
        }
    }

    fn finish(files: impl IntoIterator<Item = Self>) -> io::Result<()> {
        let drafts = files.into_iter().filter_map(|file| match file {
            Self::Stream(_) => None,
            Self::Draft(draft, path) => Some((draft, path)),
        });
        Draft::replace_all(drafts.collect())
    }
}

fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let pending = Pending::open(path)?;
    write_buffered(pending.file(), content)?;
    Pending::finish([pending])
}

/// Replaces two files that belong together, once both have been written.
pub fn replace_both(
    paths: [&Path; 2],
    content: impl FnOnce(&mut dyn Write, &mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let [first, second] = [Pending::open(paths[0])?, Pending::open(paths[1])?];
    write_buffered(first.file(), |first| {
        write_buffered(second.file(), |second| content(first, second))
    })?;
    Pending::finish([first, second])
}

impl Destination {
    /// Checks now that the file can be written, so that no work is lost to a typing mistake.
    pub fn new(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else { return Ok(Self(None)) };
        check_writable(path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self(Some(path.to_owned())))
    }

    /// As [`new`](Self::new), for content of one kind: `png`, `npz` or `svg`. Another extension is
    /// wrong usage, and so is a terminal.
    pub fn of_kind(path: Option<&Path>, kind: &str) -> Result<Self> {
        let destination = Self::new(path)?;
        match destination.extension() {
            Some(other) if other != kind => {
                bail!(Usage(format!("this cannot be written as `.{other}`: use .{kind}")))
            }
            None if destination.is_terminal() => {
                bail!(Usage(format!("a terminal cannot show a .{kind} file: name a file for it")))
            }
            _ => Ok(destination),
        }
    }

    /// Refuses an extension that promises some other content than plain text.
    pub fn for_text(self) -> Result<Self> {
        match self.extension().as_deref() {
            Some(
                other @ ("csv" | "json" | "npy" | "npz" | "png" | "svg" | "mtx" | "gz" | "cfl"),
            ) => {
                bail!(Usage(format!("this is plain text, and cannot be written as `.{other}`")))
            }
            _ => Ok(self),
        }
    }

    pub fn is_terminal(&self) -> bool {
        self.0.is_none() && io::stdout().is_terminal()
    }

    /// The file's extension, in lower case.
    pub fn extension(&self) -> Option<String> {
        Some(self.0.as_ref()?.extension()?.to_string_lossy().to_ascii_lowercase())
    }

    /// A reader that stops early, as `head` does, is no failure: the job's other files are still due.
    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.write_boxed(Box::new(content))
    }

    fn write_boxed(&self, content: Content<'_>) -> Result<()> {
        let written = match &self.0 {
            Some(path) => replace(path, content),
            None => write_buffered(io::stdout().lock(), content),
        };
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.with_context(|| match &self.0 {
                Some(path) => format!("cannot write {}", path.display()),
                None => "cannot write to standard output".to_owned(),
            }),
        }
    }
}
