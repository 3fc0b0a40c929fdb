//! The row of totals that spreadsheets end with.

use super::cell;
use super::chunks::Chunk;
use super::grid::Grid;
use super::layout::Layout;
use super::{Fault, excerpt};

const TOTALS: &str = "total,totals,grand total,subtotal,gesamt,summe,totale,合計,合计";
/// These may as well be classes or methods, so the numbers must bear them out.
const SUMMARIES: &str = "sum,mean,average,avg,overall";
/// Among this many rows, a cell like no other is remarkable.
const MANY: usize = 30;

/// The rows of a chunk. A file's last row, if it looks like totals, is left out or refused.
pub fn data_rows<'a>(chunk: Chunk<'a>, layout: &'a Layout) -> Result<Grid<'a>, Fault> {
    let mut grid = Grid::new(chunk, layout)?;
    match layout.dialect.totals {
        Some(true) if chunk.is_last => {
            grid.drop_last_row();
            // `Mean` may follow `Total`.
            for _ in 0..8 {
                if ends_in_totals(&grid, chunk.is_first) {
                    grid.drop_last_row();
                }
            }
        }
        None if chunk.is_last && ends_in_totals(&grid, chunk.is_first) => {
            let last = grid.rows() - 1;
            let cause = format!(
                "{} looks like totals; leave it out with read_csv(…, totals => true), \
                 or keep it as a row with totals => false",
                excerpt(grid.line(last))
            );
            return Err(grid.fault(last, cause));
        }
        _ => {}
    }
    Ok(grid)
}

/// Whether the last row has a label such as `Total` that no other row has, or has nothing but
/// sums and gaps where other rows have none. Some rows are unseen unless the grid `is_whole`.
fn ends_in_totals(grid: &Grid, is_whole: bool) -> bool {
    let Some(last @ 2..) = grid.rows().checked_sub(1) else {
        return false;
    };
    let columns = || 0..grid.layout.names.len();
    let is_new =
        |row, column| (0..row).all(|above| grid.text(above, column) != grid.text(row, column));
    let has_label = |row, labels: &str| {
        let is_label = |text: &str| {
            labels.split(',').any(|label| {
                text.trim_end_matches([':', ' '])
                    .eq_ignore_ascii_case(label)
            })
        };
        columns().any(|column| {
            grid.text(row, column).is_some_and(|text| is_label(&text)) && is_new(row, column)
        })
    };
    let number = |row, column| {
        let text = grid.text(row, column)?;
        cell::float(text.as_bytes(), b'.').or_else(|| cell::float(text.as_bytes(), b','))
    };
    // The last number as a multiple of the sum of those above, and how many of them are not 0.
    let multiple = |column| {
        let foot = number(last, column)?;
        let terms = (0..last)
            .filter_map(|row| number(row, column))
            .filter(|term| *term != 0.0);
        let (sum, count) = terms.fold((0.0, 0), |(sum, count), term| (sum + term, count + 1));
        Some((foot / sum, count))
    };
    let is_near = |a: f64, b: f64| (a / b - 1.0).abs() < 0.01;
    let sums_up = |column| {
        multiple(column)
            .is_some_and(|(times, _)| is_near(times, 1.0) || is_near(times, 1.0 / last as f64))
    };
    let is_sum = |column| {
        multiple(column).is_some_and(|(times, terms)| {
            (terms > 2 && (times - 1.0).abs() < 1e-4) || (!is_whole && terms > MANY && times > 1.0)
        })
    };
    let is_gap = |column: &usize| grid.text(last, *column).is_none();
    has_label(last, TOTALS)
        || (has_label(last, SUMMARIES)
            && (last > MANY || has_label(last - 1, TOTALS) || columns().any(sums_up)))
        || (columns().any(|column| is_gap(&column))
            && columns().all(|column| {
                if is_gap(&column) {
                    is_new(last, column)
                } else {
                    is_sum(column)
                }
            }))
}
