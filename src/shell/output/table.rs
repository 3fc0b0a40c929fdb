//! The boxed table: fitted to a terminal, and whole anywhere else.

use std::collections::VecDeque;

use arrow::array::RecordBatch;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::layout::{self, Column, END_ROWS, Row, draw, widen};
use super::{DIGITS, Text, cells};
use crate::Table;
use crate::shell::engine::Rows;
use crate::shell::failure::Outcome;
use crate::shell::terminal::{Screen, printable, printable_lines};
use crate::shell::{interrupt, plot};

/// Rows that are turned into text at a time.
const PAGE_ROWS: usize = 1024;
/// A flat result as printable text.
pub struct Sheet {
    pub columns: Vec<Column>,
    /// The decimals of each column.
    digits: Vec<u8>,
    batches: Vec<RecordBatch>,
}

impl Sheet {
    pub fn new(Table { schema, batches }: Table, most: u8) -> Outcome<Self> {
        let (mut columns, mut digits) = (Vec::new(), Vec::new());
        for (index, field) in schema.fields().iter().enumerate() {
            let mut enough = 0;
            for batch in &batches {
                enough = enough.max(cells::enough_digits(batch.column(index), most)?);
            }
            columns.push(Column {
                title: printable(field.name()).into(),
                is_number: field.data_type().is_numeric(),
            });
            digits.push(enough);
        }
        Ok(Self {
            columns,
            digits,
            batches,
        })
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
        for (array, digits) in batch.columns().iter().zip(&self.digits) {
            for (row, cell) in rows.iter_mut().zip(cells::texts(array, Some(*digits))?) {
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
            widen(&mut widths, &page?);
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
    let rows = sheet.rows()?;
    Ok(layout::on_screen(sheet.columns, rows, total, screen))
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
