//! Why a file could not be read.

use std::fmt::Display;
use std::io;

/// Why a file could not be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// One line of a text file is wrong.
    #[error("line {line}: {message}")]
    #[non_exhaustive]
    Line {
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        message: String,
    },
    /// The file as a whole is unusable. The text says why.
    #[error("{0}")]
    Invalid(String),
    /// The file is past a limit, or does not fit in memory. The text gives the size.
    #[error("{0}")]
    TooLarge(String),
    /// The edges do not make a graph.
    #[error(transparent)]
    Graph(#[from] graphalg::Error),
}

impl Error {
    /// Names the part of a file that the error is about.
    pub(crate) fn within(self, part: impl Display) -> Self {
        match self {
            Self::TooLarge(message) => Self::TooLarge(format!("{part}: {message}")),
            other => Self::Invalid(format!("{part}: {other}")),
        }
    }
}

pub(crate) fn unreadable(error: io::Error) -> Error {
    match error.downcast::<Error>() {
        Ok(error) => error,
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Error::Invalid("the file is cut short".into())
        }
        Err(error) => Error::Invalid(error.to_string()),
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn at_line(line: usize) -> impl Fn(String) -> Error {
    move |message| Error::Line { line, message }
}
