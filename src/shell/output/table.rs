//! The boxed table: fitted to a terminal, and whole anywhere else.

use std::collections::VecDeque;

use arrow::array::RecordBatch;
use datafusion::logical_expr::LogicalPlan;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::layout::{self, END_ROWS, Row, draw, widen};
use super::sheet::Sheet;
use super::{DIGITS, Text, cells, spread};
use crate::Table;
use crate::shell::engine::Rows;
use crate::shell::failure::Outcome;
use crate::shell::terminal::{Screen, printable_lines};
use crate::shell::{interrupt, plot};

pub fn write(rows: Rows, out: &mut Text) -> Outcome {
    if rows.schema == LogicalPlan::explain_schema() {
        return plans(&rows.concat()?, out);
    }
    let (rows, digits) = (spread::rows(rows)?, out.digits.unwrap_or(DIGITS));
    match out.screen {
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
    let mut widths = sheet
        .columns
        .iter()
        .map(|it| it.title.width().max(1))
        .collect_vec();
    for page in sheet.pages() {
        interrupt::check()?;
        widen(&mut widths, &page?);
    }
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
    let rows = sheet.pages().flatten_ok().try_collect()?;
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
