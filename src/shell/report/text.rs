//! The report's short form, for a terminal.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::grid::{Column, Grid};
use super::{Block, Report};
use crate::shell::failure::Outcome;
use crate::shell::output::{DIGITS, table};
use crate::shell::terminal::{Ink, Screen, pad_left, printable};

pub fn summary(report: &Report, screen: Option<Screen>) -> Outcome<String> {
    let page = screen.unwrap_or(Screen::PLAIN);
    let heading = |title: &str| page.paint(Ink::BOLD, &printable(title)) + "\n";
    let mut text = heading(&report.title) + &page.wrap("", &printable(&report.subtitle));
    for part in &report.parts {
        text += &format!("\n{}", heading(&part.title));
        for block in &part.blocks {
            text += &match block {
                Block::Note(note) => page.wrap("", &printable(note)),
                Block::Figures(grid) => figures(grid, page),
                Block::Table(grid) => table::boxed(values(grid)?, DIGITS, screen)?,
                Block::Plots(_) => String::new(),
            };
        }
    }
    Ok(text + "\nAdd -o report.html for the plots, every interval and the SQL.\n")
}

fn figures(grid: &Grid, screen: Screen) -> String {
    let widest = |text: fn(&Column) -> &str| {
        grid.columns
            .iter()
            .map(|it| text(it).width())
            .max()
            .unwrap_or(0)
    };
    let (titles, values) = (widest(|it| &it.title), widest(|it| &it.cells[0].text));
    let line = |Column { title, cells, .. }: &Column| {
        let interval = cells[0].interval.iter();
        let interval = interval
            .map(|it| screen.paint(Ink::FAINT, &format!("  {it}")))
            .join("");
        format!(
            "  {title:<titles$}  {}{interval}\n",
            pad_left(&cells[0].text, values)
        )
    };
    grid.columns.iter().map(line).collect()
}

/// The values without their intervals, with numbers set to the right.
fn values(grid: &Grid) -> Outcome<RecordBatch> {
    let array = |column: &Column| -> ArrayRef {
        let texts = column.cells.iter().map(|cell| &cell.text);
        let widest = texts
            .clone()
            .chain([&column.title])
            .map(|it| it.width())
            .max();
        let width = widest.filter(|_| column.is_number).unwrap_or(0);
        Arc::new(StringArray::from_iter_values(
            texts.map(|it| pad_left(it, width)),
        ))
    };
    let columns = grid.columns.iter().map(|it| (&it.title, array(it)));
    Ok(RecordBatch::try_from_iter(columns)?)
}
