//! Temporary files that go away even if a signal ends the program.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

/// Whoever makes or renames a draft holds this lock, so a signal finds each one listed or gone.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that is deleted unless it is put in another's place.
pub struct Draft(NamedTempFile);

impl Draft {
    pub fn beside(path: &Path) -> io::Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let mut drafts = drafts();
        // Opened as any new file is, so that it gets the usual permissions.
        let file = tempfile::Builder::new()
            .prefix(".sparsewarp-")
            .make_in(folder.unwrap_or(Path::new(".")), |path| File::create_new(path))?;
        drafts.push(file.path().to_owned());
        Ok(Self(file))
    }

    pub fn file(&self) -> &File {
        self.0.as_file()
    }

    /// Puts each draft at its path. If one cannot be put there, none is left.
    pub fn replace_all(all: Vec<(Self, PathBuf)>) -> io::Result<()> {
        // Some file systems report a full disk only now.
        all.iter().try_for_each(|(draft, _)| draft.file().sync_data())?;
        let (_no_signal, mut placed) = (drafts(), Vec::new());
        for (draft, path) in all {
            if let Err(error) = draft.0.persist(&path) {
                placed.iter().for_each(|path| drop(std::fs::remove_file(path)));
                return Err(error.into());
            }
            placed.push(path);
        }
        Ok(())
    }
}

/// Makes Ctrl-C and its like delete the drafts, and then end the program as they would have.
#[cfg(unix)]
pub fn watch() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

    // A job under `nohup` must go on ignoring hang-ups. Where that cannot be seen, they are left alone.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let is_heeded = |signal: &i32| mask.unwrap_or(1 << (SIGHUP - 1)) >> (signal - 1) & 1 == 0;
    let mut signals = signal_hook::iterator::Signals::new(
        [SIGINT, SIGTERM, SIGHUP, SIGXFSZ].into_iter().filter(is_heeded),
    )?;
    let watcher = move || {
        // Once it is caught, a limit on file size is an ordinary failure to write.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            let drafts = drafts();
            drafts.iter().for_each(|path| drop(std::fs::remove_file(path)));
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(watcher).map(drop)
}

#[cfg(not(unix))]
pub fn watch() -> io::Result<()> {
    Ok(())
}
