//! The files that a command line names. No output may be an input, or another output.

use std::ffi::OsString;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::{fs, iter};

use anyhow::{Result, bail};
use clap::{Arg, ArgMatches, Command};

use crate::complex_files::Pair;
use crate::usage::Usage;

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// The value of an option that names a file to write. Any other path is taken to be read.
#[derive(Clone)]
pub struct OutputPath(PathBuf);

impl From<OsString> for OutputPath {
    fn from(path: OsString) -> Self {
        Self(path.into())
    }
}

impl Deref for OutputPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

/// Devices, pipes and the shell's own files cannot be replaced, only written to.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream))
        || path.metadata().is_ok_and(|found| !found.is_file())
}

/// Where a path leads, through any links. The file need not exist yet.
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let last = iter::successors(Some(path.clone()), target).take(MOST_LINKS).last().unwrap_or(path);
    let in_real_folder = || Some(fs::canonicalize(last.parent()?).ok()?.join(last.file_name()?));
    in_real_folder().unwrap_or(last)
}

/// Whether two paths lead to one ordinary file, or would once it is written.
fn is_same_file(a: &Path, b: &Path) -> bool {
    match (a.is_file(), a.exists()) {
        (true, _) => b.is_file() && same_file::is_same_file(a, b).unwrap_or(false),
        (false, true) => false,
        (false, false) => resolved(a) == resolved(b),
    }
}

struct Named {
    /// The option, as the user knows it.
    name: String,
    path: PathBuf,
    is_output: bool,
}

impl Named {
    fn new(name: String, path: &Path, is_output: bool) -> Self {
        let standard = if is_output { "/dev/stdout" } else { "/dev/stdin" };
        let path = if path == Path::new("-") { standard.into() } else { path.to_owned() };
        Self { name, path, is_output }
    }

    fn of_argument(argument: &Arg, matches: &ArgMatches) -> Option<Self> {
        let id = argument.get_id().as_str();
        let name = match (argument.get_short(), argument.get_long()) {
            (Some(short), _) => format!("-{short}"),
            (_, Some(long)) => format!("--{long}"),
            _ => id.to_uppercase(),
        };
        match matches.try_get_one::<OutputPath>(id) {
            Ok(path) => Some(Self::new(name, path?, true)),
            Err(_) => Some(Self::new(name, matches.try_get_one::<PathBuf>(id).ok()??, false)),
        }
    }

    /// A name of one of BART's arrays stands for both of its files.
    fn files(self) -> Vec<Self> {
        let pair_of = if self.is_output { Pair::by_extension } else { Pair::of_input };
        let Some(Pair { header, values }) = pair_of(&self.path) else { return vec![self] };
        let name = format!("the .hdr of {}", self.name);
        let header = Self { name, path: header, is_output: self.is_output };
        vec![Self { path: values, ..self }, header]
    }

    /// What is written to a stream is added to it, so outputs may share one.
    fn is_appended_to(&self) -> bool {
        self.is_output && is_stream(&self.path)
    }
}

/// The files of a command and its subcommands. A global option counts once.
fn named(command: &Command, matches: &ArgMatches) -> Vec<Named> {
    let own = command.get_arguments().filter_map(|argument| Named::of_argument(argument, matches));
    let inner = matches
        .subcommand()
        .and_then(|(name, matches)| Some(named(command.find_subcommand(name)?, matches)));
    own.flat_map(Named::files).chain(inner.into_iter().flatten()).collect()
}

/// Fails if writing one of the command line's files would destroy another, however they are spelled.
/// `command` must not have been built, which copies global options to every subcommand.
pub fn check_distinct(command: &Command, matches: &ArgMatches) -> Result<()> {
    let mut files = named(command, matches);
    files.push(Named::new("standard output".to_owned(), Path::new("-"), true));
    for (index, first) in files.iter().enumerate() {
        for second in &files[index + 1..] {
            let can_share = !(first.is_output || second.is_output)
                || first.is_appended_to() && second.is_appended_to();
            if !can_share && is_same_file(&first.path, &second.path) {
                let lost = match first.is_output && second.is_output {
                    true => "one result would replace the other",
                    false => "the result would destroy the input",
                };
                bail!(Usage(format!(
                    "{} and {} name the same file: {lost}",
                    first.name, second.name
                )));
            }
        }
    }
    Ok(())
}
