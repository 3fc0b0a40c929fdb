//! `evalql report`: a model's whole evaluation, from the SQL functions that anyone can call.

mod columns;
mod grid;
mod html;
mod model;
mod parts;
mod slices;
mod text;
mod writer;

use std::io::Write;

use clap::Args;

use super::arguments::Source;
use super::engine::Engine;
use super::failure::{Failure, Outcome};
use super::output::{self, PendingFile};
use super::plot::Figure;
use super::terminal::Screen;
use grid::Grid;

const EXAMPLES: &str = "Examples:
  evalql report preds.csv
  evalql report preds.csv --truth y --score s --by region,sex -o report.html
  evalql report pets.csv --truth animal --score 'prob_%' --labels cat,dog,fox";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Request {
    /// The predictions: a file, folder or glob, or - for standard input
    #[arg(value_parser = Source::parse)]
    file: Source,

    /// The column of true labels; without it, the likely columns are listed
    #[arg(long, value_name = "COLUMN")]
    truth: Option<String>,

    /// The column of scores; for many classes, a column of lists, a pattern such as 'prob_%', or
    /// columns such as cat,dog,fox
    #[arg(long, value_name = "COLUMN")]
    score: Option<String>,

    /// The column of predicted labels
    #[arg(long, value_name = "COLUMN")]
    pred: Option<String>,

    /// Columns to slice by
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    by: Vec<String>,

    /// The positive label, if it is not 1, true or yes
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true)]
    positive: Option<String>,

    /// The score from which a row counts as predicted positive [default: 0.5, for probabilities]
    #[arg(long, value_name = "SCORE", value_parser = finite, allow_negative_numbers = true)]
    #[arg(requires = "score", conflicts_with = "pred")]
    threshold: Option<f64>,

    /// The label of each score of a list, if the truth is not an index into it
    #[arg(long, value_delimiter = ',', requires = "score")]
    labels: Vec<String>,

    /// Write one self-contained HTML page, with plots
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<String>,
}

fn finite(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|it: &f64| it.is_finite());
    number.ok_or("give a number")
}

struct Report {
    /// The file that it is about.
    title: String,
    /// Which columns were read as what.
    subtitle: String,
    parts: Vec<Part>,
}

/// A section, with the statements that made it.
#[derive(Default)]
struct Part {
    title: String,
    blocks: Vec<Block>,
    sql: Vec<String>,
}

enum Block {
    Note(String),
    /// A single row, shown as one figure for each column.
    Figures(Grid),
    Table(Grid),
    Plots(Vec<Figure>),
}

pub fn run(engine: &Engine, request: &Request) -> Outcome {
    let page = match &request.output {
        Some(path) if !["html", "htm"].contains(&&*output::extension(path)) => {
            return Err(Failure::Usage(format!(
                "{path}: end a report's name in .html"
            )));
        }
        Some(path) => Some(PendingFile::create(engine, path)?),
        None => None,
    };
    engine.open(std::slice::from_ref(&request.file))?;
    let report = parts::report(engine, request, page.is_some())?;
    match page {
        Some(mut page) => {
            page.write_all(html::page(&report).as_bytes())?;
            page.commit(engine)
        }
        None => output::print(&text::summary(&report, Screen::of_stdout())),
    }
}
