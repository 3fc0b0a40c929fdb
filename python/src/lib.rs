//! `evalql._native`, under the Python package. `evalql/_native.pyi` gives its types.

mod column;
mod runtime;
mod session;
mod table;
mod values;

use std::ffi::OsString;
use std::fmt::Display;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(
    evalql,
    Error,
    PyException,
    "A failed query, or a table that cannot be read."
);

fn error(cause: impl Display) -> PyErr {
    Error::new_err(cause.to_string())
}

#[pyfunction]
fn run_shell(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| evalql::shell::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Error, column::Column, run_shell, session::Session, table::Table};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
