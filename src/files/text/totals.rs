//! The row of totals that spreadsheets end with.

use super::cell::{self, Forms};
use super::chunks::Chunk;
use super::layout::Layout;
use super::rows::{Row, rows};
use super::{Fault, excerpt};

const LABELS: [&str; 14] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "mean",
    "average",
    "avg",
    "overall",
    "gesamt",
    "summe",
    "totale",
    "合計",
    "合计",
];

/// Visits the rows of a chunk. A file's last row, if it looks like totals, is left out or refused.
#[inline(always)]
pub fn data_rows(
    mut chunk: Chunk,
    layout: &Layout,
    visit: impl FnMut(Row) -> Result<(), String>,
) -> Result<(), Fault> {
    if chunk.is_last && layout.dialect.totals == Some(true) {
        chunk = without_totals(chunk, layout)?;
    }
    let last = rows(chunk.text(), layout, visit)?;
    if chunk.is_last && layout.dialect.totals.is_none() && is_totals(chunk, last, layout)? {
        let cause = format!(
            "{} looks like totals; leave it out with read_csv(…, totals => true), \
             or keep it as a row with totals => false",
            excerpt(chunk.text()[last..].trim_ascii())
        );
        return Err(Fault::at(chunk.text(), last, cause));
    }
    Ok(())
}

/// Drops the last row, and up to a few more such as `Mean` above it.
fn without_totals<'a>(mut chunk: Chunk<'a>, layout: &Layout) -> Result<Chunk<'a>, Fault> {
    for dropped in 0..8 {
        let last = rows(chunk.text(), layout, |_| Ok(()))?;
        if dropped > 0 && !is_totals(chunk, last, layout)? {
            break;
        }
        chunk = chunk.until(last);
    }
    Ok(chunk)
}

/// A cell of the last row, and what stands above it.
#[derive(Default)]
struct Foot {
    text: String,
    number: Option<f64>,
    is_new: bool,
    sum: f64,
    terms: usize,
}

impl Foot {
    fn is_label(&self) -> bool {
        let text = self.text.trim_end_matches([':', ' ']);
        text.len() < 12 && LABELS.contains(&text.to_lowercase().as_str())
    }

    /// Whether this is the sum of the numbers above, of which some are unseen unless `is_whole`.
    fn is_sum(&self, is_whole: bool) -> bool {
        let excess = self
            .number
            .map_or(f64::NAN, |number| number / self.sum - 1.0);
        self.terms > 2 && excess > -1e-4 && (excess < 1e-4 || (!is_whole && self.terms > 30))
    }
}

/// Whether the row at `last` has a label such as `Total` that no other row has,
/// or has nothing but sums and cells unlike those above.
fn is_totals(chunk: Chunk, last: usize, layout: &Layout) -> Result<bool, Fault> {
    let (above, row) = chunk.text().split_at(last);
    let number = |text: &str| {
        cell::float(text.as_bytes(), b'.').or_else(|| cell::float(text.as_bytes(), b','))
    };
    let mut feet = Vec::new();
    rows(row, layout, |row| {
        feet.extend((0..layout.names.len()).map(|index| {
            let text = row.cell(index).text().unwrap_or_default().into_owned();
            Foot {
                number: number(&text),
                text,
                is_new: true,
                ..Foot::default()
            }
        }));
        Ok(())
    })?;
    let has_gap = feet.iter().any(|foot| foot.text.is_empty());
    if !has_gap && !feet.iter().any(Foot::is_label) {
        return Ok(false);
    }
    let mut count = 0;
    rows(above, layout, |row| {
        count += 1;
        for (index, foot) in feet.iter_mut().enumerate() {
            let text = row.cell(index).text().unwrap_or_default();
            foot.is_new &= text != foot.text;
            if let Some(term) = foot
                .number
                .and_then(|_| number(&text))
                .filter(|term| *term != 0.0)
            {
                foot.sum += term;
                foot.terms += 1;
            }
        }
        Ok(())
    })?;
    // In a row of totals, the label is the only text.
    let texts = feet.iter().filter(|foot| {
        Forms::of(foot.text.as_bytes()) == Forms::TEXT && foot.text.chars().any(char::is_alphabetic)
    });
    let is_labelled =
        matches!(texts.collect::<Vec<_>>()[..], [label] if label.is_label() && label.is_new);
    let is_bare = |foot: &Foot| {
        if foot.text.is_empty() {
            foot.is_new
        } else {
            foot.is_sum(chunk.is_first)
        }
    };
    Ok(count > 1
        && feet.iter().any(|foot| foot.number.is_some())
        && (is_labelled || feet.iter().all(is_bare)))
}
