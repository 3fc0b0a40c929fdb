//! The report's short form, for a terminal.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::grid::{Column, Grid};
use super::{Block, Report};
use crate::shell::output::layout;
use crate::shell::terminal::{Ink, Screen, pad_left, printable};

/// A pipe or a file has room for long labels.
const FILE: Screen = Screen {
    width: 1000,
    ..Screen::PLAIN
};

pub fn summary(report: &Report, screen: Option<Screen>) -> String {
    let page = screen.unwrap_or(Screen::PLAIN);
    let heading = |title: &str| page.paint(Ink::BOLD, &printable(title)) + "\n";
    let mut text = heading(&report.title) + &page.wrap("", &printable(&report.subtitle));
    for part in &report.parts {
        text += &format!("\n{}", heading(&part.title));
        for block in &part.blocks {
            text += &match block {
                Block::Note(note) => page.wrap("", &printable(note)),
                Block::Figures(grid) => figures(grid, page),
                Block::Table(grid) => table(grid, screen.unwrap_or(FILE)),
                Block::Plots(_) => String::new(),
            };
        }
    }
    text + "\nAdd -o report.html for the plots, every interval and the SQL.\n"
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

/// The values without their intervals.
fn table(grid: &Grid, screen: Screen) -> String {
    let column = |it: &Column| layout::Column {
        title: it.title.clone(),
        is_number: it.is_number,
    };
    let row = |row: usize| {
        grid.columns
            .iter()
            .map(|it| Some(it.cells[row].text.clone()))
            .collect()
    };
    let (columns, rows) = (grid.columns.iter().map(column), (0..grid.rows()).map(row));
    layout::on_screen(columns.collect(), rows.collect(), grid.rows(), screen)
}
