//! `--cluster`. Ballista takes long to build, so only `evalql-cluster` has it.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::arguments::Arguments;
use super::failure::{Failure, Outcome};
use crate::Session;

pub type Connect = fn(&Session, &str) -> crate::Result<()>;

/// Connects to the cluster, if one is named, or else hands the process over to a program that can.
pub fn join(
    session: &Session,
    arguments: &Arguments,
    words: &[OsString],
    connect: Option<Connect>,
) -> Outcome {
    let Some(address) = &arguments.limits.cluster else {
        return Ok(());
    };
    if arguments.files.iter().any(|file| file.path == "-") {
        let reason = "a cluster cannot read this machine's standard input; save it to a file";
        return Err(Failure::Usage(reason.into()));
    }
    if let Some(connect) = connect {
        return connect(session, address).map_err(|error| Failure::Usage(error.to_string()));
    }
    let error = Command::new("evalql-cluster")
        .arg("shell")
        .args(&words[1..])
        .exec();
    Err(Failure::Failed(format!(
        "--cluster needs evalql-cluster on the PATH: {error}. \
         Install it with `cargo install --locked --path cluster`"
    )))
}
