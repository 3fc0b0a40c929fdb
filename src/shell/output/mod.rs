//! Results into text and files.

pub mod cells;
mod delimited;
mod file;
mod json;
pub mod layout;
mod markdown;
mod sheet;
pub mod spread;
mod table;

use std::io::{self, Write};
use std::path::Path;

use arrow::ipc::writer::FileWriter;
use clap::ValueEnum;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::basic::Compression;
use datafusion::parquet::file::properties::WriterProperties;

pub use file::PendingFile;

use super::engine::{Engine, Rows};
use super::failure::{Failure, Outcome};
use super::plot::{self, Axes, Figure, Picture};
use super::progress;
use super::terminal::{Screen, printable_lines};

/// The decimals in a format that people read.
pub const DIGITS: u8 = 4;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Csv,
    Tsv,
    Json,
    #[value(alias = "jsonl")]
    Ndjson,
    #[value(alias = "md")]
    Markdown,
}

/// What a file holds.
#[derive(Clone, Copy)]
enum Content {
    Text(Format),
    Parquet,
    Arrow,
    Svg,
    Png,
}

impl Content {
    fn of(path: &str, asked: Option<Format>) -> Outcome<Self> {
        let extension = extension(path);
        let content = match &*extension {
            "parquet" => Self::Parquet,
            "arrow" | "feather" => Self::Arrow,
            "svg" => Self::Svg,
            "png" => Self::Png,
            "txt" => Self::Text(Format::Table),
            other => match asked.or(Format::from_str(other, false).ok()) {
                Some(format) if !["gz", "zst"].contains(&other) => Self::Text(format),
                _ => {
                    return Err(Failure::Usage(format!(
                        "{path}: end the name in .csv, .tsv, .json, .ndjson, .md, .txt, .parquet, \
                         .arrow, .svg or .png"
                    )));
                }
            },
        };
        match (content, asked) {
            (_, None) => Ok(content),
            (Self::Text(_), Some(format)) => Ok(Self::Text(format)),
            _ => Err(Failure::Usage(format!(
                "{path}: a .{extension} file takes no --format"
            ))),
        }
    }
}

/// The extension of `path`, in lower case.
pub fn extension(path: &str) -> String {
    let extension = Path::new(path).extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

/// Where results go, and in what form.
pub struct Output {
    /// The format of standard output.
    pub format: Format,
    pub digits: Option<u8>,
    /// The axes of a ROC curve that goes to a file.
    pub axes: Axes,
    file: Option<(PendingFile, Content)>,
    /// How many results have gone to the present place.
    results: usize,
}

impl Output {
    pub fn new(format: Option<Format>, digits: Option<u8>, axes: Axes) -> Self {
        Self {
            format: format.unwrap_or_default(),
            digits,
            axes,
            file: None,
            results: 0,
        }
    }

    /// Sends later results to a file, which appears at the next [`finish`](Self::finish).
    pub fn redirect(&mut self, engine: &Engine, path: &str, format: Option<Format>) -> Outcome {
        let content = Content::of(path, format)?;
        self.finish(engine)?;
        self.file = Some((PendingFile::create(engine, path)?, content));
        self.results = 0;
        Ok(())
    }

    /// Puts the file in its place, if there is one, and turns back to standard output.
    pub fn finish(&mut self, engine: &Engine) -> Outcome {
        let Some((file, _)) = self.file.take() else {
            return Ok(());
        };
        match std::mem::take(&mut self.results) {
            0 => Err(Failure::of_file(file.path(), "no result to write")),
            _ => file.commit(engine),
        }
    }

    pub fn is_redirected(&self) -> bool {
        self.file.is_some()
    }

    pub fn write(&mut self, rows: Rows) -> Outcome {
        let rows = spread::distinct_names(rows);
        let (follows, digits) = (self.results > 0, self.digits);
        let outcome = match &mut self.file {
            None => {
                let screen = Screen::of_stdout();
                let follows = follows && screen.is_none();
                let out = &mut Text {
                    sink: &mut Stdout,
                    screen,
                    follows,
                    digits,
                };
                write_text(self.format, rows, out)
            }
            Some((file, Content::Text(format))) => {
                let out = &mut Text {
                    sink: file,
                    screen: None,
                    follows,
                    digits,
                };
                write_text(*format, rows, out)
            }
            Some((file, _)) if follows => {
                return Err(Failure::of_file(
                    file.path(),
                    "this kind of file holds one result, and there are more",
                ));
            }
            Some((file, Content::Parquet)) => write_parquet(rows, file),
            Some((file, Content::Arrow)) => write_arrow(rows, file),
            Some((file, Content::Svg)) => {
                picture(rows, self.axes).and_then(|it| Ok(file.write_all(it.svg().as_bytes())?))
            }
            Some((file, Content::Png)) => {
                picture(rows, self.axes).and_then(|it| Ok(file.write_all(&it.png()?)?))
            }
        };
        match outcome {
            Ok(()) => self.results += 1,
            // Part of the result may be in the file, so the file must never appear.
            Err(_) => self.file = None,
        }
        outcome
    }
}

/// Writes text of our own on standard output.
pub fn print(text: &str) -> Outcome {
    Stdout.write_all(text.as_bytes())?;
    Ok(Stdout.flush()?)
}

/// Standard output, clear of the progress bar.
struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        progress::stop();
        io::stdout().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// A place for one result's text.
pub struct Text<'a> {
    sink: &'a mut dyn Write,
    /// The terminal that shows the text, if one does.
    screen: Option<Screen>,
    /// Whether another result comes before.
    follows: bool,
    digits: Option<u8>,
}

impl Text<'_> {
    /// Writes text whose control characters, if any, are ours.
    fn put(&mut self, text: &str) -> Outcome {
        self.sink.write_all(text.as_bytes())?;
        Ok(self.sink.flush()?)
    }

    /// Writes data as it is, except on a terminal, which control characters would steer.
    fn put_data(&mut self, data: &[u8]) -> Outcome {
        if self.screen.is_some() {
            return self.put(&printable_lines(&String::from_utf8_lossy(data)));
        }
        self.sink.write_all(data)?;
        Ok(self.sink.flush()?)
    }
}

fn write_text(format: Format, rows: Rows, out: &mut Text) -> Outcome {
    match format {
        Format::Table => table::write(rows, out),
        Format::Csv => delimited::write(spread::rows(rows)?, b',', out),
        Format::Tsv => delimited::write(spread::rows(rows)?, b'\t', out),
        Format::Json => json::write_array(rows, out),
        Format::Ndjson => json::write_lines(rows, out),
        Format::Markdown => markdown::write(spread::rows(rows)?, out),
    }
}

fn picture(rows: Rows, axes: Axes) -> Outcome<Picture> {
    Ok(Figure::of(rows, axes)?.picture(plot::WIDTH))
}

fn write_parquet(rows: Rows, file: &mut PendingFile) -> Outcome {
    let rows = spread::rows(rows)?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let mut writer = ArrowWriter::try_new(file, rows.schema, Some(properties.build()))?;
    for batch in rows.batches {
        writer.write(&batch?)?;
    }
    writer.close()?;
    Ok(())
}

fn write_arrow(rows: Rows, file: &mut PendingFile) -> Outcome {
    let rows = spread::rows(rows)?;
    let mut writer = FileWriter::try_new_buffered(file, &rows.schema)?;
    for batch in rows.batches {
        writer.write(&batch?)?;
    }
    Ok(writer.finish()?)
}
