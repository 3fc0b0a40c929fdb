//! The boxed table: fitted to a terminal, and whole anywhere else.

use std::collections::VecDeque;
use std::ops::Range;

use arrow::array::RecordBatch;
use itertools::Itertools;
use tabled::builder::Builder;
use tabled::settings::object::{Columns, Rows as TableRows};
use tabled::settings::{Alignment, Color, Style};
use unicode_width::UnicodeWidthStr;

use super::{DIGITS, Text, cells};
use crate::Table;
use crate::shell::engine::Rows;
use crate::shell::failure::Outcome;
use crate::shell::terminal::{Ink, Screen, counted, pad_left, printable, printable_lines, shorten};
use crate::shell::{interrupt, plot};

/// A terminal shows this many rows from each end of a long result.
const END_ROWS: usize = 20;
/// Rows that are turned into text at a time.
const PAGE_ROWS: usize = 1024;
/// Text is cut to this width before whole columns are left out.
const NARROW: usize = 16;
/// A wide result is continued below itself if that takes at most this many lines.
const STACKED_LINES: usize = 60;
const NULL: &str = "NULL";

/// The cells of one row. NULL is `None`.
pub type Row = Vec<Option<String>>;

#[derive(Clone)]
pub struct Column {
    pub title: String,
    pub is_number: bool,
    digits: u8,
}

/// A flat result as printable text.
pub struct Sheet {
    pub columns: Vec<Column>,
    batches: Vec<RecordBatch>,
}

impl Sheet {
    pub fn new(Table { schema, batches }: Table, digits: u8) -> Outcome<Self> {
        let mut columns = Vec::new();
        for (index, field) in schema.fields().iter().enumerate() {
            let mut enough = 0;
            for batch in &batches {
                enough = enough.max(cells::enough_digits(batch.column(index), digits)?);
            }
            columns.push(Column {
                title: printable(field.name()).into(),
                is_number: field.data_type().is_numeric(),
                digits: enough,
            });
        }
        Ok(Self { columns, batches })
    }

    /// The rows, a few at a time, so that a long result is never all text at once.
    pub fn pages(&self) -> impl Iterator<Item = Outcome<Vec<Row>>> {
        self.batches.iter().flat_map(move |batch| {
            let rows = batch.num_rows();
            let page = move |start| self.page(&batch.slice(start, PAGE_ROWS.min(rows - start)));
            (0..rows).step_by(PAGE_ROWS).map(page)
        })
    }

    pub fn rows(&self) -> Outcome<Vec<Row>> {
        self.pages().flatten_ok().collect()
    }

    fn page(&self, batch: &RecordBatch) -> Outcome<Vec<Row>> {
        let mut rows = vec![Row::new(); batch.num_rows()];
        for (array, column) in batch.columns().iter().zip(&self.columns) {
            for (row, cell) in rows
                .iter_mut()
                .zip(cells::texts(array, Some(column.digits))?)
            {
                row.push(cell.map(|text| printable(&text).into()));
            }
        }
        Ok(rows)
    }

    /// The width of each column's widest cell.
    fn cell_widths(&self) -> Outcome<Vec<usize>> {
        let mut widths = vec![1; self.columns.len()];
        for page in self.pages() {
            interrupt::check()?;
            for row in page? {
                for (width, cell) in widths.iter_mut().zip(&row) {
                    *width = cell.as_deref().unwrap_or(NULL).width().max(*width);
                }
            }
        }
        Ok(widths)
    }
}

pub fn write(rows: Rows, out: &mut Text) -> Outcome {
    let digits = out.digits.unwrap_or(DIGITS);
    match out.screen {
        _ if rows
            .schema
            .fields()
            .iter()
            .map(|it| it.name())
            .eq(["plan_type", "plan"]) =>
        {
            plans(&rows.concat()?, out)
        }
        Some(screen) if plot::is_confusion_matrix(&rows.schema) => {
            let table = rows.collect()?;
            match plot::confusion_grid(table.clone().into(), screen)? {
                Some(grid) => out.put(&grid),
                None => out.put(&fitted(table.into(), digits, screen)?),
            }
        }
        Some(screen) => out.put(&fitted(rows, digits, screen)?),
        None => whole(&Sheet::new(rows.collect()?, digits)?, out),
    }
}

/// A short result as a table with every row.
pub fn boxed(batch: RecordBatch, digits: u8, screen: Option<Screen>) -> Outcome<String> {
    let mut bytes = Vec::new();
    let mut out = Text::new(&mut bytes, screen, false).with_digits(Some(digits));
    write(batch.into(), &mut out)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// The result of `EXPLAIN`, whose cells have lines of their own.
fn plans(batch: &RecordBatch, out: &mut Text) -> Outcome {
    let texts = |column| cells::texts(batch.column(column), None);
    for pair in texts(0)?.into_iter().zip(texts(1)?) {
        let (kind, plan) = (pair.0.unwrap_or_default(), pair.1.unwrap_or_default());
        let plan = plan.lines().join("\n  ");
        out.put(&printable_lines(&format!("{kind}\n  {plan}\n")))?;
    }
    Ok(())
}

fn whole(sheet: &Sheet, out: &mut Text) -> Outcome {
    let widths = sheet.cell_widths()?.into_iter().zip(&sheet.columns);
    let widths = widths
        .map(|(cells, it)| cells.max(it.title.width()))
        .collect_vec();
    let draw = |rows: &[Row]| draw(&sheet.columns, &widths, rows, false);
    // Every page is drawn in the same frame: three lines above its rows and one below.
    let frame = draw(&[vec![None; widths.len()]]);
    let frame = frame.split_inclusive('\n').collect_vec();
    out.put(if out.follows { "\n" } else { "" })?;
    out.put(&frame[..3].concat())?;
    for page in sheet.pages() {
        interrupt::check()?;
        let page = page?;
        out.put(
            &draw(&page)
                .split_inclusive('\n')
                .skip(3)
                .take(page.len())
                .join(""),
        )?;
    }
    out.put(frame[4])
}

/// The two ends of a result, in as many columns as fit.
fn fitted(rows: Rows, digits: u8, screen: Screen) -> Outcome<String> {
    let (ends, total) = ends(rows)?;
    let sheet = Sheet::new(ends, digits)?;
    let (mut rows, mut columns, cells) =
        (sheet.rows()?, sheet.columns.clone(), sheet.cell_widths()?);
    let (mut widths, hidden) = fit(&columns, &cells, screen.width);
    if !hidden.is_empty()
        && let Some(text) = stacked(&columns, &cells, &rows, screen)
    {
        return Ok(text);
    }
    let mut footer = counted(total, "row");
    if !hidden.is_empty() {
        let gap = Column {
            title: "…".into(),
            is_number: false,
            digits,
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
    Ok(text)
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

/// The first and last rows of a result, and how many it has.
fn ends(rows: Rows) -> Outcome<(Table, usize)> {
    let (mut batches, mut tail, mut total) = (Vec::new(), VecDeque::new(), 0);
    for batch in rows.batches {
        let batch = batch?;
        let length = batch.num_rows();
        let head = END_ROWS.saturating_sub(total).min(length);
        batches.extend((head > 0).then(|| batch.slice(0, head)));
        let last = head.max(length.saturating_sub(END_ROWS))..length;
        tail.extend(last.map(|row| batch.slice(row, 1)));
        tail.drain(..tail.len().saturating_sub(END_ROWS));
        total += length;
    }
    batches.extend(tail);
    let schema = rows.schema;
    Ok((Table { schema, batches }, total))
}

/// Widths that fit in `room`, and the middle columns that must go for it. Long titles wrap and
/// long text is cut; a number never is.
fn fit(columns: &[Column], cells: &[usize], room: usize) -> (Vec<usize>, Range<usize>) {
    let capped = |cap: usize| {
        let width = |(column, &cells): (&Column, &usize)| {
            let cells = if column.is_number {
                cells
            } else {
                cells.min(cap)
            };
            let title = wrapped(&column.title, cap.max(cells));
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
    let narrowest = capped(NARROW);
    let hidden = (1..=count.min(room))
        .rev()
        .map(|shown| shown.div_ceil(2)..count - shown / 2)
        .find(|hidden| fits(&narrowest, hidden))
        .unwrap_or(1..count);
    let widest = (NARROW..room)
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

fn draw(columns: &[Column], widths: &[usize], rows: &[Row], colour: bool) -> String {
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
