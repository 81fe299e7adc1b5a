//! The `sparsewarp` command.

use std::ffi::OsString;
use std::io::{self, Write};

use pyo3::prelude::*;

#[pyfunction]
pub fn run_program(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = cli::main(arguments);
        // A Rust program does this as it ends; Python does not know of the buffer.
        _ = io::stdout().flush();
        status
    })
}
