//! The `evalql` command, run as a user runs it.

mod copy;
mod flags;
mod output;
mod plot;
#[cfg(unix)]
mod repl;
mod report;

use std::fs;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;
use tempfile::TempDir;

/// Small enough to score by hand. In all: TP 3, FP 1, FN 1, TN 3, and 13 of 16 pairs in order.
/// Group `a` has F1 1/2 and AUC 3/4, and group `b` is perfect.
const TABLE: &str = "g,p,y,s
a,1,1,0.9
a,1,0,0.8
a,0,1,0.4
a,0,0,0.1
b,1,1,0.7
b,1,1,0.6
b,0,0,0.3
b,0,0,0.2
";

const MARKUP: &str = "</svg><script>";

/// A query that yields many batches, and then fails.
const FAILS_LATE: &str = "SELECT 1 % (99999 - value) AS x FROM range(100000)";

/// A folder to run the command in, which starts with [`TABLE`] as `t.csv`.
struct Folder(TempDir);

/// What a run left.
#[derive(Debug)]
struct Run {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("t.csv", TABLE);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// What a subfolder holds, hidden entries too.
    fn entries(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.sorted().collect()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_evalql"));
        command.args(arguments).current_dir(self.0.path());
        command
            .env("HOME", self.0.path())
            .env_remove("XDG_STATE_HOME");
        command
    }

    fn run(&self, arguments: &[&str]) -> Run {
        self.feed(arguments, "")
    }

    /// Runs the command with `input` on standard input.
    fn feed(&self, arguments: &[&str], input: &str) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes()).unwrap();
        file.rewind().unwrap();
        let output = self.command(arguments).stdin(file).output().unwrap();
        Run {
            status: output.status.code(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Runs SQL with the table `t`, and prints as CSV.
    fn sql(&self, sql: &str) -> Run {
        self.run(&["t.csv", "--format", "csv", "-c", sql])
    }
}

impl Run {
    /// The standard output of a run that must have succeeded.
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self.out
    }

    #[track_caller]
    fn fails(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        assert_holds(&self.err, words);
        self
    }
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

fn sample(name: &str) -> String {
    format!("{}/examples/data/{name}", env!("CARGO_MANIFEST_DIR"))
}
