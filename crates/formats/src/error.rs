//! Why a file could not be read.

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
    /// The edges do not make a graph.
    #[error(transparent)]
    Graph(#[from] graphalg::Error),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn at_line(line: usize) -> impl Fn(String) -> Error {
    move |message| Error::Line { line, message }
}
