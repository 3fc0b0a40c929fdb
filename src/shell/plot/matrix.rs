//! Confusion matrices, and their heat map.

use std::collections::HashMap;

use itertools::Itertools;
use kuva::plot::ColorMap;
use unicode_width::UnicodeWidthStr;

use super::canvas::{Anchor, Canvas, INK, MUTED, WHITE};
use super::frame::Frame;
use crate::shell::failure::Outcome;
use crate::shell::output::cells::number;
use crate::shell::terminal::{Rgb, printable, shorten, thousands};

pub const FIELDS: [&str; 4] = ["truth", "pred", "n", "rate"];
pub const MAX_GROUPS: usize = 12;

pub struct Matrix {
    /// The group that this is the matrix of.
    pub group: String,
    pub labels: Vec<String>,
    /// By the indices of the true and the predicted label.
    cells: HashMap<(usize, usize), Cell>,
}

#[derive(Clone, Copy)]
pub struct Cell {
    count: f64,
    rate: f64,
}

impl Matrix {
    pub fn find(frame: &Frame) -> Outcome<Option<Vec<Self>>> {
        let [truth, pred, n, rate] = FIELDS;
        let (Some(truth), Some(pred), Some(n)) =
            (frame.find(truth), frame.find(pred), frame.find_number(n))
        else {
            return Ok(None);
        };
        let is_numeric = frame.kind(truth).is_numeric();
        let (truth, pred, counts) = (frame.texts(truth)?, frame.texts(pred)?, frame.numbers(n)?);
        let counts = counts.iter().collect_vec();
        let rates = frame
            .find_number(rate)
            .map(|it| frame.numbers(it))
            .transpose()?;
        let rates = rates.map(|rates| rates.iter().collect_vec());
        let mut matrices = Vec::new();
        for (group, mut rows) in frame.groups(&frame.others(&FIELDS))? {
            rows.retain(|row| counts[*row].is_some());
            let labels = rows
                .iter()
                .flat_map(|row| [&truth[*row], &pred[*row]])
                .unique();
            let size = |label: &str| label.parse().ok().filter(|_| is_numeric).unwrap_or(0.0_f64);
            let labels = labels.sorted_by(|a, b| size(a).total_cmp(&size(b)).then(a.cmp(b)));
            let index: HashMap<_, _> = labels.clone().zip(0..).collect();
            let count = |row: &usize| counts[*row].unwrap_or_default();
            let totals = rows
                .iter()
                .map(|row| (&truth[*row], count(row)))
                .into_grouping_map()
                .sum();
            let cell = |row: &usize| {
                let given = rates.as_ref().and_then(|rates| rates[*row]);
                let cell = Cell {
                    count: count(row),
                    rate: given.unwrap_or(count(row) / totals[&truth[*row]]),
                };
                ((index[&truth[*row]], index[&pred[*row]]), cell)
            };
            let cells: HashMap<_, _> = rows.iter().map(cell).collect();
            // A pair that repeats belongs to some group that the result does not name.
            if cells.len() < rows.len() || rows.is_empty() {
                return Ok(None);
            }
            matrices.push(Self {
                group,
                labels: labels.map(|label| printable(label).into()).collect(),
                cells,
            });
        }
        matrices.sort_by(|a, b| a.group.cmp(&b.group));
        Ok(Some(matrices))
    }

    /// Whether each true class has all its cells.
    pub fn is_whole(&self) -> bool {
        let rates = self
            .cells
            .iter()
            .map(|((truth, _), cell)| (truth, cell.rate));
        let totals = rates.into_grouping_map().sum();
        totals.values().all(|total| (total - 1.0).abs() < 1e-9)
    }

    pub fn is_a_truth(&self, class: usize) -> bool {
        self.cells.keys().any(|(truth, _)| *truth == class)
    }

    pub fn cell(&self, truth: usize, pred: usize) -> Option<Cell> {
        self.cells.get(&(truth, pred)).copied()
    }

    /// The width of the longest count.
    pub fn count_width(&self) -> usize {
        self.cells
            .values()
            .map(|cell| cell.text().len())
            .max()
            .unwrap_or(1)
    }

    /// At most `limit` classes, in order: those of the largest cells off the diagonal.
    pub fn most_confused(&self, limit: usize) -> Vec<usize> {
        let errors = self.cells.iter().filter(|((truth, pred), _)| truth != pred);
        let errors = errors.sorted_by(|a, b| b.1.count.total_cmp(&a.1.count).then(a.0.cmp(b.0)));
        let classes = errors.flat_map(|((truth, pred), _)| [*truth, *pred]);
        classes
            .chain(0..self.labels.len())
            .unique()
            .take(limit)
            .sorted()
            .collect()
    }

    /// What to say when only `shown` classes are.
    pub fn note(&self, shown: usize) -> Option<String> {
        let all = self.labels.len();
        (shown < all).then(|| format!("the {shown} most confused of {} classes", thousands(all)))
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let longest = self.labels.iter().map(|it| it.width()).max().unwrap_or(0);
        let left = longest.clamp(4, 16) as f64 + 2.5;
        let room = canvas.width - left - 2.0;
        let narrowest = (self.count_width() + 1).max(longest.clamp(3, 7) + 1);
        let classes = self.most_confused(room as usize / narrowest);
        let width = (room / classes.len() as f64).min(20.0);
        let height = (width * 0.35).min(5.0);
        let top = 3.2;
        canvas.title(&match &*self.group {
            "" => "Confusion matrix".into(),
            group => format!("Confusion matrix: {group}"),
        });
        let middle = left + width * classes.len() as f64 / 2.0;
        canvas.text((middle, 1.6), "predicted", Anchor::Middle, MUTED);
        canvas.text((left - 1.0, 2.6), "true", Anchor::End, MUTED);
        for (row, truth) in classes.iter().enumerate() {
            let label = &self.labels[*truth];
            let (x, y) = (
                left + width * (row as f64 + 0.5),
                top + height * (row as f64 + 0.5),
            );
            canvas.text(
                (x, 2.6),
                &shorten(label, width as usize - 1),
                Anchor::Middle,
                INK,
            );
            canvas.text((left - 1.0, y), &shorten(label, 16), Anchor::End, INK);
            for (column, pred) in classes.iter().enumerate() {
                let x = left + width * (column as f64 + 0.5);
                let cell = self.cell(*truth, *pred);
                let (fill, ink) = shade(cell.map_or(0.0, |cell| cell.rate));
                let (dx, dy) = (width / 2.0 - 0.1, height / 2.0 - 0.04);
                canvas.block((x - dx, y - dy), (x + dx, y + dy), fill);
                let Some(cell) = cell else { continue };
                let lift = if height < 3.0 { 0.0 } else { 0.45 };
                canvas.text((x, y - lift), &cell.text(), Anchor::Middle, ink);
                if lift > 0.0 {
                    let percent = format!("{:.1}%", 100.0 * cell.rate);
                    canvas.text((x, y + lift), &percent, Anchor::Middle, ink);
                }
            }
        }
        let bottom = top + height * classes.len() as f64;
        let notes = self
            .note(classes.len())
            .unwrap_or("shaded by share of the true class".into());
        canvas.text((middle, bottom + 0.8), &notes, Anchor::Middle, MUTED);
        canvas.advance(bottom + 1.8);
    }
}

impl Cell {
    pub fn text(self) -> String {
        if self.count.fract() == 0.0 && self.count >= 0.0 {
            thousands(self.count as usize)
        } else {
            number(self.count, 2)
        }
    }

    pub fn shade(self) -> (Rgb, Rgb) {
        shade(self.rate)
    }
}

/// The fill for a row rate, and an ink that can be read on it.
fn shade(rate: f64) -> (Rgb, Rgb) {
    let fill = ColorMap::Blues.map_rgb(0.9 * rate).unwrap_or(WHITE);
    (fill, if rate > 0.62 { WHITE } else { INK })
}
