//! Running scripts: statements, dot commands and checks.

use std::io;
use std::time::Instant;

use arrow::array::AsArray;
use arrow::datatypes::DataType;
use unicode_width::UnicodeWidthStr;

use super::engine::{Engine, Rows};
use super::failure::{Failure, Outcome};
use super::output::Output;
use super::script::{self, Statement};
use super::terminal::{self, counted, printable, shorten};
use super::{commands, interrupt, secrets};
use crate::{Place, Table};

/// How deep scripts may `.read` each other.
const MAX_DEPTH: usize = 16;
/// The size of the largest result that is kept for `.plot`.
const KEPT_BYTES: usize = 16 << 20;

pub struct Interpreter<'a> {
    pub engine: &'a Engine,
    pub output: Output,
    pub shows_time: bool,
    pub has_quit: bool,
    last: Option<Last>,
    depth: usize,
}

/// The latest result, for `.plot`.
enum Last {
    Kept(Table),
    /// One too large to keep is made again from its SQL.
    Dropped(String),
}

impl<'a> Interpreter<'a> {
    pub fn new(engine: &'a Engine, output: Output) -> Self {
        Self {
            engine,
            output,
            shows_time: false,
            has_quit: false,
            last: None,
            depth: 0,
        }
    }

    /// Runs the script at `path`, where `-` is standard input.
    pub fn read(&mut self, path: &str) -> Outcome {
        if self.depth == MAX_DEPTH {
            return Err(Failure::of_file(path, "scripts read each other in a loop"));
        }
        let (name, text) = match path {
            "-" => ("standard input", io::read_to_string(io::stdin())),
            _ => (path, self.engine.read_script(path)),
        };
        let text = text.map_err(|error| Failure::of_file(name, error))?;
        self.depth += 1;
        let outcome = self.run(&text, Some(name));
        self.depth -= 1;
        outcome
    }

    /// Runs a script up to its first error. `origin` is the file that it came from.
    pub fn run(&mut self, text: &str, origin: Option<&str>) -> Outcome {
        for statement in script::statements(text) {
            interrupt::check()?;
            if self.has_quit {
                break;
            }
            let outcome = match statement.text.strip_prefix('.') {
                Some(command) => commands::run(self, command),
                None => self.query(statement.text),
            };
            unless_unread(outcome).map_err(|failure| locate(failure, &statement, origin))?;
        }
        Ok(())
    }

    pub fn query(&mut self, sql: &str) -> Outcome {
        let start = Instant::now();
        let rows = self.engine.query(sql)?;
        if rows.schema.fields().is_empty() {
            rows.collect()?;
        } else {
            self.show(rows, sql)?;
        }
        if self.shows_time {
            terminal::note(&format!("{:.3} s", start.elapsed().as_secs_f64()));
        }
        Ok(())
    }

    fn show(&mut self, Rows { schema, batches }: Rows, sql: &str) -> Outcome {
        let (mut kept, mut bytes) = (Vec::new(), 0);
        let batches = batches.inspect(|batch| {
            if let Ok(batch) = batch
                && bytes <= KEPT_BYTES
            {
                bytes += batch.get_array_memory_size();
                kept.push(batch.clone());
            }
        });
        self.last = None;
        self.output.write(Rows {
            schema: schema.clone(),
            batches: Box::new(batches),
        })?;
        self.last = Some(match bytes {
            ..=KEPT_BYTES => Last::Kept(Table {
                schema,
                batches: kept,
            }),
            _ => Last::Dropped(sql.into()),
        });
        Ok(())
    }

    pub fn last_result(&self) -> Outcome<Rows<'a>> {
        match &self.last {
            Some(Last::Kept(table)) => Ok(table.clone().into()),
            Some(Last::Dropped(sql)) => self.engine.query(sql),
            None => Err(Failure::Failed(
                "there is no result yet; run a query first".into(),
            )),
        }
    }

    /// Runs every check and prints its rows. Returns a line for each that failed.
    pub fn check(&mut self, checks: &[String]) -> Outcome<Vec<String>> {
        let mut failed = Vec::new();
        for check in checks {
            if script::statements(check).next().is_none() {
                return Err(Failure::Usage("--check needs a query".into()));
            }
            for statement in script::statements(check) {
                let fault = self.check_one(statement.text);
                if let Some(fault) = fault.map_err(|failure| locate(failure, &statement, None))? {
                    failed.push(format!("{fault}: {}", statement.text));
                }
            }
        }
        Ok(failed)
    }

    fn check_one(&mut self, sql: &str) -> Outcome<Option<String>> {
        let rows = self.engine.query(sql)?;
        let last = rows.schema.fields().last();
        if last.is_none_or(|field| field.data_type() != &DataType::Boolean) {
            return Err(Failure::Failed(
                "the last column of a check must be Boolean, such as auc(s, y) >= 0.9".into(),
            ));
        }
        let batch = rows.concat()?;
        let all = batch.num_rows();
        let passed = batch
            .column(batch.num_columns() - 1)
            .as_boolean()
            .true_count();
        unless_unread(self.output.write(batch.into()))?;
        Ok(match all - passed {
            0 if all == 0 => Some("no rows".into()),
            0 => None,
            failed => Some(format!("not true in {failed} of {}", counted(all, "row"))),
        })
    }
}

/// A closed pipe ends one result and not the script, whose files and checks still count.
fn unless_unread(outcome: Outcome) -> Outcome {
    match outcome {
        Err(Failure::ClosedPipe) => Ok(()),
        other => other,
    }
}

/// Adds to a query's error the line of SQL at fault, and where its script has it.
fn locate(failure: Failure, statement: &Statement, origin: Option<&str>) -> Failure {
    let Failure::Query(error) = failure else {
        return failure;
    };
    let mut message = error.to_string();
    let place = error.place();
    let line = statement.line + place.map_or(0, |place| place.line.saturating_sub(1));
    if let Some(origin) = origin {
        message += &format!("\n  in {origin}, line {line}");
    }
    let place = place.filter(|_| !secrets::are_in(statement.text));
    if let Some(excerpt) = place.and_then(|place| excerpt(statement.text, place, line)) {
        message += &excerpt;
    }
    Failure::Failed(message)
}

/// The part of a line around `place`, with the token there underlined.
fn excerpt(sql: &str, place: Place, line_number: usize) -> Option<String> {
    const WIDTH: usize = 70;
    const LEAD: usize = 45;
    let line = sql
        .lines()
        .nth(place.line.checked_sub(1)?)?
        .replace('\t', " ");
    let (at, _) = line.char_indices().nth(place.column.checked_sub(1)?)?;
    let (before, after) = (printable(&line[..at]), printable(&line[at..]));
    let before = match before.char_indices().nth_back(LEAD) {
        Some((cut, _)) if line.width() > WIDTH => format!("…{}", &before[cut..]),
        _ => before.into_owned(),
    };
    let after = shorten(&after, WIDTH.saturating_sub(before.width()).max(10));
    let (_, token) = script::tokens(&after).next()?;
    let margin = line_number.to_string();
    Some(format!(
        "\n  {margin} | {before}{after}\n  {} | {}{}",
        " ".repeat(margin.len()),
        " ".repeat(before.width()),
        "^".repeat(token.width().max(1))
    ))
}
