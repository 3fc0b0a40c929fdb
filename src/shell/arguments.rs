//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;

use bytesize::ByteSize;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, value_parser};
use datafusion::common::ScalarValue;
use itertools::Itertools;

use super::output::Format;
use super::plot::Axes;
use super::report;
use crate::files::without_compression;

const EXAMPLES: &str = r#"Examples:
  evalql preds.csv
  evalql preds.csv -c "SELECT region, f1(p, y) FROM preds GROUP BY region"
  evalql t=runs/ -c "SELECT model, roc_curve(s, y) FROM t GROUP BY 1" -o roc.svg
  evalql preds.csv --param min=0.9 --check 'SELECT auc(s, y) > $min FROM preds'
  cat preds.csv | evalql t=- -c "SELECT auc_ci(s, y) FROM t" --format json
  evalql report preds.csv --truth y --score s --by region -o report.html

Exit status: 0 success, 1 a failed query, 2 wrong usage, 3 a failed check,
130 interrupted."#;

/// Model-evaluation metrics in SQL.
///
/// With no -c, -f or --check, SQL comes from a prompt on a terminal and from standard input
/// otherwise. At the prompt, `.help` lists the metrics.
#[derive(Parser)]
#[command(name = "evalql", bin_name = "evalql", version, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Arguments {
    /// A file, folder or glob to query, as a table named after its stem or NAME; NAME=- reads
    /// standard input
    #[arg(value_name = "[NAME=]FILE", value_parser = Source::parse)]
    pub files: Vec<Source>,

    /// Run this SQL
    #[arg(
        short,
        long = "command",
        value_name = "SQL",
        allow_hyphen_values = true
    )]
    commands: Vec<String>,

    /// Run the SQL in this file
    #[arg(short = 'f', long = "file", value_name = "SCRIPT")]
    scripts: Vec<String>,

    /// `commands` and `scripts`, in the order that they were given.
    #[arg(skip)]
    pub work: Vec<Work>,

    /// How to print results [default: table]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,

    /// Write results to a file, whole or not at all: .csv, .tsv, .json, .ndjson, .md, .txt,
    /// .parquet or .arrow, or a picture as .svg or .png
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<String>,

    /// Run a query last, and exit with 3 unless it has rows and its last column is true in each
    #[arg(long = "check", value_name = "SQL", allow_hyphen_values = true)]
    pub checks: Vec<String>,

    /// Bind $NAME as a value, never as SQL text
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parameter)]
    pub parameters: Vec<(String, ScalarValue)>,

    /// Decimals to show [default: 4 in table and markdown, all in csv and tsv]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..=17))]
    pub digits: Option<u8>,

    /// The axes of a ROC curve in a picture
    #[arg(long, default_value = "linear")]
    pub axes: Axes,

    #[command(flatten)]
    pub limits: Limits,

    #[command(subcommand)]
    pub subcommand: Option<Subcommand>,
}

#[derive(clap::Subcommand)]
pub enum Subcommand {
    /// Evaluate a model in one command, on the terminal or as an HTML page
    Report(report::Request),
}

/// What a session may use.
#[derive(Args)]
pub struct Limits {
    /// Memory that queries may hold before they spill to disk, such as 512M or 4G
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub memory_limit: Option<usize>,

    /// Threads to keep busy [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = threads)]
    pub threads: Option<NonZeroUsize>,

    /// Read files on the cluster whose scheduler is at df://HOST:PORT; needs evalql-cluster
    #[arg(long, global = true, value_name = "ADDRESS")]
    pub cluster: Option<String>,
}

/// SQL to run.
pub enum Work {
    Sql(String),
    Script(String),
}

impl Work {
    pub fn reads_standard_input(&self) -> bool {
        matches!(self, Self::Script(path) if path == "-")
    }
}

impl Arguments {
    pub fn read(arguments: impl IntoIterator<Item = OsString>) -> clap::error::Result<Self> {
        let matches = Self::command().try_get_matches_from(arguments)?;
        let mut arguments = Self::from_arg_matches(&matches)?;
        let commands = arguments.commands.drain(..).map(Work::Sql);
        let scripts = arguments.scripts.drain(..).map(Work::Script);
        arguments.work = (positions(&matches, "commands").zip(commands))
            .chain(positions(&matches, "scripts").zip(scripts))
            .sorted_by_key(|(position, _)| *position)
            .map(|(_, work)| work)
            .collect();
        Ok(arguments)
    }
}

fn positions<'a>(matches: &'a ArgMatches, id: &str) -> impl Iterator<Item = usize> + 'a {
    matches.indices_of(id).into_iter().flatten()
}

/// A path, and the name of its table.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub name: String,
    pub path: String,
}

impl Source {
    /// Reads `FILE` or `NAME=FILE`. A path that exists, such as `day=1/a.csv`, is a `FILE`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let (name, path) = match text.split_once('=') {
            Some((name, path)) if is_name(name) && !Path::new(text).exists() => (name.into(), path),
            _ if text == "-" => ("stdin".into(), text),
            _ => (table_name(text), text),
        };
        if name.is_empty() || path.is_empty() {
            return Err("write it as NAME=FILE".into());
        }
        Ok(Self {
            name,
            path: path.into(),
        })
    }
}

/// The stem of the last part of `path` that holds no wildcard, spelled to need no quotes.
fn table_name(path: &str) -> String {
    let is_plain = |part: &&str| !part.is_empty() && !part.contains(['*', '?']);
    let last = path.rsplit(std::path::is_separator).find(is_plain);
    let last = last.unwrap_or_default();
    let last = without_compression(last);
    let stem = last.rsplit_once('.').map_or(last, |(stem, _)| stem);
    let words = stem.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).join("_")
}

fn parameter(text: &str) -> Result<(String, ScalarValue), String> {
    match text.trim_start_matches('$').split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.into(), typed(value))),
        _ => Err("write it as NAME=VALUE".into()),
    }
}

/// A number or a Boolean where that loses nothing, so that `007` and `1.10` stay text.
fn typed(text: &str) -> ScalarValue {
    if let Ok(integer) = text.parse::<i64>() {
        if integer.to_string() == text {
            return integer.into();
        }
    } else if let Ok(float) = text.parse::<f64>() {
        let spellings = [float.to_string(), format!("{float:?}")];
        let is_same = text.contains('.') && spellings.iter().any(|other| other == text);
        if is_same || text.contains("e-") {
            return float.into();
        }
    }
    text.parse::<bool>()
        .map_or_else(|_| text.into(), Into::into)
}

/// `1G` is a gibibyte, as it is for `ulimit`, Docker and Java; `1GB` is 10⁹ bytes.
pub fn size(text: &str) -> Result<usize, String> {
    let is_bare = text.to_uppercase().ends_with(['K', 'M', 'G', 'T']);
    let size = format!("{text}{}", if is_bare { "iB" } else { "" }).parse::<ByteSize>();
    size.ok()
        .and_then(|size| usize::try_from(size.as_u64()).ok())
        .filter(|bytes| *bytes >= 1 << 20)
        .ok_or_else(|| "give a size of 1M or more, such as 512M or 4G".into())
}

fn threads(text: &str) -> Result<NonZeroUsize, String> {
    let threads = text.parse::<NonZeroUsize>().ok();
    threads
        .filter(|threads| threads.get() <= 1024)
        .ok_or_else(|| "give a number from 1 to 1024".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_are_named_after_stems() {
        for (text, name, path) in [
            ("out/preds.csv.gz", "preds", "out/preds.csv.gz"),
            ("preds.csv.XZ", "preds", "preds.csv.XZ"),
            ("my preds-v1.2.csv", "my_preds_v1_2", "my preds-v1.2.csv"),
            ("runs/**/*.parquet", "runs", "runs/**/*.parquet"),
            ("runs/day=1/a.csv", "a", "runs/day=1/a.csv"),
            ("t=runs/day=1", "t", "runs/day=1"),
        ] {
            let source = Source::parse(text).unwrap();
            assert_eq!((&*source.name, &*source.path), (name, path));
        }
        assert!(Source::parse("*.csv").is_err());
    }

    #[test]
    fn parameters_are_typed_only_where_nothing_is_lost() {
        assert_eq!(typed("-12"), ScalarValue::from(-12_i64));
        assert_eq!(typed("0.5"), ScalarValue::from(0.5));
        assert_eq!(typed("1e-4"), ScalarValue::from(0.0001));
        assert_eq!(typed("true"), ScalarValue::from(true));
        for text in ["007", "1.10", "12e3", "nan", "100000000000000000000"] {
            assert_eq!(typed(text), ScalarValue::from(text));
        }
    }

    #[test]
    fn bare_units_are_binary() {
        assert_eq!(size("1G"), Ok(1 << 30));
        assert_eq!(size("1.5m"), Ok(3 << 19));
        assert_eq!(size("2GB"), Ok(2_000_000_000));
        assert!(size("512").is_err());
    }
}
