//! The `evalql` command.

use std::ffi::OsString;

/// Runs the command with these arguments, the program's name first, and returns its exit status.
pub fn run(_arguments: impl IntoIterator<Item = OsString>) -> u8 {
    0
}
