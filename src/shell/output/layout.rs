//! Cells of text in a box that fits a terminal.

use std::ops::Range;

use itertools::Itertools;
use tabled::builder::Builder;
use tabled::settings::object::{Columns, Rows as TableRows};
use tabled::settings::{Alignment, Color, Style};
use unicode_width::UnicodeWidthStr;

use crate::shell::terminal::{Ink, Screen, counted, pad_left, shorten};

/// A terminal shows this many rows from each end of a long result.
pub const END_ROWS: usize = 20;
/// Text is cut to this width before whole columns are left out.
const NARROW: usize = 16;
/// Titles are wrapped to this width before that.
const NARROW_TITLE: usize = 10;

/// A wide result is continued below itself if that takes at most this many lines.
const STACKED_LINES: usize = 60;
const NULL: &str = "NULL";

/// The cells of one row. NULL is `None`.
pub type Row = Vec<Option<String>>;

#[derive(Clone)]
pub struct Column {
    pub title: String,
    pub is_number: bool,
}

/// Lays out `rows`, which are the two ends of `total` rows if they are fewer.
pub fn on_screen(
    mut columns: Vec<Column>,
    mut rows: Vec<Row>,
    total: usize,
    screen: Screen,
) -> String {
    let mut cells = vec![1; columns.len()];
    widen(&mut cells, &rows);
    let (mut widths, hidden) = fit(&columns, &cells, screen.width);
    if !hidden.is_empty()
        && let Some(text) = stacked(&columns, &cells, &rows, screen)
    {
        return text;
    }
    let mut footer = counted(total, "row");
    if !hidden.is_empty() {
        let gap = Column {
            title: "…".into(),
            is_number: false,
        };
        let shown = columns.len() - hidden.len();
        footer += &format!(", {} columns ({shown} shown)", columns.len());
        for row in &mut rows {
            row.splice(hidden.clone(), [Some(gap.title.clone())]);
        }
        widths.splice(hidden.clone(), [1]);
        columns.splice(hidden.clone(), [gap]);
    }
    if total > rows.len() {
        footer = footer.replacen("rows", &format!("rows ({} shown)", rows.len()), 1);
        rows.insert(END_ROWS, vec![Some("⋮".into()); columns.len()]);
    }
    let mut text = draw(&columns, &widths, &rows, screen.colour);
    if total == 0 || total >= 10 || !hidden.is_empty() {
        text += &(screen.paint(Ink::FAINT, &footer) + "\n");
    }
    text
}

/// A few rows of many columns as several tables, which each start with the first column.
fn stacked(columns: &[Column], cells: &[usize], rows: &[Row], screen: Screen) -> Option<String> {
    fn pick<T: Clone>(all: &[T], picked: &[usize]) -> Vec<T> {
        picked.iter().map(|index| all[*index].clone()).collect()
    }
    let fit = |picked: &[usize]| fit(&pick(columns, picked), &pick(cells, picked), screen.width);
    // One row needs no label.
    let labels = usize::from(rows.len() > 1);
    let (mut text, mut start) = (String::new(), labels);
    while start < columns.len() {
        let choices =
            (start..columns.len()).map(|last| (0..labels).chain(start..=last).collect_vec());
        let picked = choices
            .take_while(|picked| fit(picked).1.is_empty())
            .last()?;
        let rows = rows.iter().map(|row| pick(row, &picked)).collect_vec();
        text += &draw(
            &pick(columns, &picked),
            &fit(&picked).0,
            &rows,
            screen.colour,
        );
        if text.lines().count() > STACKED_LINES {
            return None;
        }
        start += picked.len() - labels;
    }
    Some(text).filter(|_| !rows.is_empty())
}

/// Makes each width that of its column's widest cell.
pub fn widen(widths: &mut [usize], rows: &[Row]) {
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.as_deref().unwrap_or(NULL).width().max(*width);
        }
    }
}

/// Widths that fit in `room`, and the middle columns that must go for it. Long titles wrap and
/// long text is cut; a number never is.
fn fit(columns: &[Column], cells: &[usize], room: usize) -> (Vec<usize>, Range<usize>) {
    let capped = |cap: usize| {
        let width = |(column, &cells): (&Column, &usize)| {
            let cells = if column.is_number {
                cells
            } else {
                cells.min(cap.max(NARROW))
            };
            let longest = column
                .title
                .split_inclusive([' ', '.'])
                .map(|piece| piece.trim_end().width())
                .max();
            let title = wrapped(
                &column.title,
                cap.max(cells).max(longest.unwrap_or(0).min(NARROW)),
            );
            title
                .lines()
                .map(|line| line.width())
                .fold(cells, usize::max)
        };
        columns.iter().zip(cells).map(width).collect_vec()
    };
    let fits = |widths: &[usize], hidden: &Range<usize>| {
        let span = |widths: &[usize]| widths.iter().map(|width| width + 3).sum::<usize>();
        let gap = if hidden.is_empty() { 0 } else { 4 };
        span(&widths[..hidden.start]) + gap + span(&widths[hidden.end..]) < room
    };
    let count = columns.len();
    let narrowest = capped(NARROW_TITLE);
    let hidden = (1..=count.min(room))
        .rev()
        .map(|shown| shown.div_ceil(2)..count - shown / 2)
        .find(|hidden| fits(&narrowest, hidden))
        .unwrap_or(1..count);
    let widest = (NARROW_TITLE..room)
        .rev()
        .map(capped)
        .find(|widths| fits(widths, &hidden));
    (widest.unwrap_or(narrowest), hidden)
}

/// A title on lines of at most `width`, broken where a call has its joints.
fn wrapped(title: &str, width: usize) -> String {
    let mut lines = vec![String::new()];
    for piece in title.split_inclusive([' ', '(', '.', '_']) {
        match lines.last_mut() {
            Some(line) if line.is_empty() || line.width() + piece.trim_end().width() <= width => {
                *line += piece;
            }
            _ => lines.push(piece.into()),
        }
    }
    lines
        .iter()
        .map(|line| shorten(line.trim_end(), width))
        .join("\n")
}

/// A title that is exactly `width` wide, and so holds its column at that width.
fn heading(column: &Column, width: usize) -> String {
    let pad = |line: &str| match column.is_number {
        true => pad_left(line, width),
        false => format!("{line}{}", " ".repeat(width.saturating_sub(line.width()))),
    };
    wrapped(&column.title, width)
        .split('\n')
        .map(pad)
        .join("\n")
}

pub fn draw(columns: &[Column], widths: &[usize], rows: &[Row], colour: bool) -> String {
    let mut builder = Builder::with_capacity(rows.len() + 1, columns.len());
    builder.push_record(
        columns
            .iter()
            .zip(widths)
            .map(|(it, width)| heading(it, *width)),
    );
    for row in rows {
        let cells = row.iter().map(|cell| cell.as_deref().unwrap_or(NULL));
        builder.push_record(cells.zip(widths).map(|(cell, width)| shorten(cell, *width)));
    }
    let mut table = builder.build();
    if rows.is_empty() {
        table.with(Style::rounded().remove_horizontals());
    } else {
        table.with(Style::rounded());
    }
    for index in columns.iter().positions(|column| column.is_number) {
        table.modify(Columns::one(index), Alignment::right());
    }
    if colour {
        table.modify(TableRows::first(), Color::new(Ink::BOLD.0, Ink::RESET));
        for (row, cells) in rows.iter().enumerate() {
            for column in cells.iter().positions(Option::is_none) {
                table.modify((row + 1, column), Color::new(Ink::FAINT.0, Ink::RESET));
            }
        }
    }
    format!("{table}\n")
}
