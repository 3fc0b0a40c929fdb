//! Dot commands.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::datatypes::SchemaRef;
use clap::ValueEnum;
use itertools::Itertools;

use super::arguments::Source;
use super::failure::{Failure, Outcome};
use super::interpreter::Interpreter;
use super::output::{self, Format, Output};
use super::plot::{Axes, Figure};
use super::terminal::{self, Screen};
use super::{describe, help};
use crate::error::hint;

pub struct Command {
    pub name: &'static str,
    pub usage: &'static str,
    pub help: &'static str,
    pub takes: Takes,
    /// Returns `None` for arguments that do not fit the usage.
    run: fn(&mut Interpreter, &[&str]) -> Option<Outcome>,
}

/// What to complete after a command.
#[derive(Clone, Copy)]
pub enum Takes {
    Path,
    Table,
    Function,
    Words(&'static [&'static str]),
}

pub static COMMANDS: [Command; 11] = [
    Command {
        name: "help",
        usage: "[NAME]",
        help: "list the commands and metrics, or explain one",
        takes: Takes::Function,
        run: |_, words| Some(help::print(words.iter().at_most_one().ok()?.copied())),
    },
    Command {
        name: "open",
        usage: "[NAME=]FILE...",
        help: "make files, folders or globs tables",
        takes: Takes::Path,
        run: |shell, words| (!words.is_empty()).then(|| open(shell, words)),
    },
    Command {
        name: "tables",
        usage: "",
        help: "list the tables",
        takes: Takes::Words(&[]),
        run: |shell, words| words.is_empty().then(|| tables(shell)),
    },
    Command {
        name: "schema",
        usage: "[TABLE]",
        help: "show columns and their types",
        takes: Takes::Table,
        run: |shell, words| Some(schema(shell, words.iter().at_most_one().ok()?.copied())),
    },
    Command {
        name: "describe",
        usage: "TABLE",
        help: "show each column's NULLs, distinct values and range",
        takes: Takes::Table,
        run: |shell, words| Some(describe(shell, words.iter().exactly_one().ok()?)),
    },
    Command {
        name: "plot",
        usage: "[log|det] [FILE]",
        help: "draw the last result, here or as .svg or .png",
        takes: Takes::Path,
        run: |shell, words| {
            let (axes, paths): (Vec<_>, Vec<_>) = words
                .iter()
                .map(|word| Axes::from_str(word, true).or(Err(*word)))
                .partition_result();
            let axes = axes
                .into_iter()
                .at_most_one()
                .ok()?
                .unwrap_or(shell.output.axes);
            Some(plot(shell, axes, paths.into_iter().at_most_one().ok()?))
        },
    },
    Command {
        name: "read",
        usage: "SCRIPT",
        help: "run the SQL in a file",
        takes: Takes::Path,
        run: |shell, words| Some(shell.read(words.iter().exactly_one().ok()?)),
    },
    Command {
        name: "mode",
        usage: "FORMAT",
        help: "print as table, csv, tsv, json, ndjson or markdown",
        takes: Takes::Words(&["table", "csv", "tsv", "json", "ndjson", "markdown"]),
        run: |shell, words| {
            shell.output.format = Format::from_str(words.iter().exactly_one().ok()?, true).ok()?;
            Some(Ok(()))
        },
    },
    Command {
        name: "output",
        usage: "[FILE]",
        help: "send results to a file, until the next .output",
        takes: Takes::Path,
        run: |shell, words| match words {
            [] => Some(shell.output.finish(shell.engine)),
            [path] => Some(shell.output.redirect(shell.engine, path, None)),
            _ => None,
        },
    },
    Command {
        name: "timer",
        usage: "on|off",
        help: "show how long each statement takes",
        takes: Takes::Words(&["on", "off"]),
        run: |shell, words| {
            shell.shows_time = match words {
                ["on"] => true,
                ["off"] => false,
                _ => return None,
            };
            Some(Ok(()))
        },
    },
    Command {
        name: "quit",
        usage: "",
        help: "leave, as Ctrl-D does",
        takes: Takes::Words(&[]),
        run: |shell, _| {
            shell.has_quit = true;
            Some(Ok(()))
        },
    },
];

pub fn find(name: &str) -> Option<&'static Command> {
    let name = if name == "exit" { "quit" } else { name };
    COMMANDS.iter().find(|command| command.name == name)
}

/// Runs a line that began with a dot, given without it.
pub fn run(shell: &mut Interpreter, line: &str) -> Outcome {
    let words = words(line.trim_end_matches(';'));
    let words = words.iter().map(String::as_str).collect_vec();
    let (name, arguments) = words.split_first().unwrap_or((&"", &[]));
    let command = find(name).ok_or_else(|| {
        let hint = hint(
            name,
            "commands",
            COMMANDS.iter().map(|command| command.name),
        );
        Failure::Failed(format!("no command is named .{name}{hint}"))
    })?;
    let Command { usage, help, .. } = command;
    let misuse = || Err(Failure::Failed(format!("write .{name} {usage} to {help}")));
    (command.run)(shell, arguments).unwrap_or_else(misuse)
}

/// Splits at spaces, except inside quotes that open a word or follow its `=`.
fn words(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    for c in line.chars().chain([' ']) {
        match (c, quote) {
            _ if quote == Some(c) => quote = None,
            ('\'' | '"', None) if word.is_empty() || word.ends_with('=') => quote = Some(c),
            (_, None) if c.is_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(c),
        }
    }
    words.push(word.trim_end().into());
    words.retain(|word| !word.is_empty());
    words
}

fn open(shell: &mut Interpreter, words: &[&str]) -> Outcome {
    let source = |word: &&str| Source::parse(word).map_err(|why| Failure::of_file(word, why));
    let sources: Vec<_> = words.iter().map(source).try_collect()?;
    if sources.iter().any(|source| source.path == "-") {
        return Err(Failure::Failed(
            "give standard input on the command line, as NAME=-".into(),
        ));
    }
    shell.engine.open(&sources)?;
    for Source { name, path } in sources {
        terminal::note(&format!("{path} is the table {name}"));
    }
    Ok(())
}

fn table(shell: &Interpreter, name: &str) -> Outcome<(String, SchemaRef)> {
    let tables = shell.engine.tables()?;
    let exact = tables.iter().find(|(it, _)| it == name);
    let found = exact.or_else(|| tables.iter().find(|(it, _)| it.eq_ignore_ascii_case(name)));
    found.cloned().ok_or_else(|| {
        let hint = hint(name, "tables", tables.iter().map(|(name, _)| name.as_str()));
        Failure::Failed(format!("no table is named {name}{hint}"))
    })
}

/// Writes rows of text under these titles.
fn list<const N: usize>(
    shell: &mut Interpreter,
    titles: [&str; N],
    rows: &[[String; N]],
) -> Outcome {
    let column = |index: usize| -> ArrayRef {
        Arc::new(StringArray::from_iter_values(
            rows.iter().map(|row| &row[index]),
        ))
    };
    let batch = RecordBatch::try_from_iter(titles.into_iter().zip((0..N).map(column)))?;
    shell.output.write(batch.into())
}

fn tables(shell: &mut Interpreter) -> Outcome {
    let row = |(name, schema): (String, SchemaRef)| {
        [name, schema.fields().iter().map(|it| it.name()).join(", ")]
    };
    let rows = shell.engine.tables()?.into_iter().map(row).collect_vec();
    list(shell, ["table", "columns"], &rows)
}

fn schema(shell: &mut Interpreter, name: Option<&str>) -> Outcome {
    let tables = match name {
        Some(name) => vec![table(shell, name)?],
        None => shell.engine.tables()?,
    };
    let mut rows = Vec::new();
    for (table, schema) in &tables {
        for field in schema.fields() {
            rows.push([
                table.clone(),
                field.name().clone(),
                describe::type_name(field.data_type()),
            ]);
        }
    }
    list(shell, ["table", "column", "type"], &rows)
}

fn describe(shell: &mut Interpreter, name: &str) -> Outcome {
    let (name, schema) = table(shell, name)?;
    let summary = describe::summary(shell.engine, &name, &schema)?;
    shell.output.write(summary.into())
}

fn plot(shell: &mut Interpreter, axes: Axes, path: Option<&str>) -> Outcome {
    let Some(path) = path else {
        let figure = Figure::of(shell.last_result()?, axes)?;
        return output::print(&figure.on_screen(Screen::of_stdout().unwrap_or(Screen::PLAIN)));
    };
    if !["svg", "png"].contains(&&*output::extension(path)) {
        return Err(Failure::of_file(
            path,
            "end a picture's name in .svg or .png",
        ));
    }
    let mut file = Output::new(None, None, axes);
    file.redirect(shell.engine, path, None)?;
    file.write(shell.last_result()?)?;
    file.finish(shell.engine)
}
