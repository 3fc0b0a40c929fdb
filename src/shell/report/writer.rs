//! What the parts of a report are written with.

use arrow::array::RecordBatch;
use itertools::Itertools;

use super::grid::Grid;
use super::model::Model;
use super::{Block, Part};
use crate::quoting::{quoted_name, spelled_name};
use crate::shell::engine::Engine;
use crate::shell::failure::Outcome;
use crate::shell::output::cells;
use crate::shell::terminal::thousands;

/// The longest table in a report.
pub const MAX_ROWS: usize = 30;

/// A title and its SQL, which is `None` where the model lacks the column for it.
pub type Item = (&'static str, Option<String>);

pub struct Writer<'a> {
    engine: &'a Engine,
    pub model: Model,
    /// The table of the rows that count, unquoted.
    pub table: String,
    pub has_plots: bool,
    pub rows: usize,
    /// Whether the scores are probabilities.
    pub has_probabilities: bool,
    /// The part being written.
    part: Part,
}

/// The list of a `SELECT`, one item on each line.
pub fn select(items: impl IntoIterator<Item = Item>) -> String {
    let item = |(title, sql): Item| Some(format!("{} AS {}", sql?, quoted_name(title)));
    items.into_iter().filter_map(item).join(",\n       ")
}

/// The number in the first row of a column.
pub fn first(batch: &RecordBatch, column: usize) -> Outcome<Option<f64>> {
    Ok(cells::floats(batch.column(column))?.iter().next().flatten())
}

impl<'a> Writer<'a> {
    pub fn new(engine: &'a Engine, model: Model, table: String, has_plots: bool) -> Self {
        Self {
            engine,
            model,
            table,
            has_plots,
            rows: 0,
            has_probabilities: false,
            part: Part::default(),
        }
    }

    /// Runs a statement whose result the part shows.
    pub fn run(&mut self, sql: String) -> Outcome<RecordBatch> {
        let batch = self.ask(&sql)?;
        self.part.sql.push(sql);
        Ok(batch)
    }

    /// Runs a statement that only decides what to show.
    pub fn ask(&self, sql: &str) -> Outcome<RecordBatch> {
        self.engine.query(sql)?.concat()
    }

    pub fn from(&self) -> String {
        format!("FROM {}", spelled_name(&self.table))
    }

    pub fn add(&mut self, block: Block) {
        self.part.blocks.push(block);
    }

    pub fn end(&mut self, title: &str) -> Part {
        self.part.title = title.into();
        std::mem::take(&mut self.part)
    }

    /// Adds the first rows of a result as a table, and says so if there are more.
    pub fn add_table(&mut self, batch: &RecordBatch, which: &str) -> Outcome {
        let all = batch.num_rows();
        self.add(Block::Table(Grid::new(
            &batch.slice(0, all.min(MAX_ROWS)),
            1,
        )?));
        if all > MAX_ROWS {
            self.add(Block::Note(format!(
                "The {MAX_ROWS} {which} of {}.",
                thousands(all)
            )));
        }
        Ok(())
    }
}
