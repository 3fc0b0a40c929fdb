//! A confusion matrix on a terminal.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::matrix::Matrix;
use crate::shell::terminal::{self, Ink, Screen, pad_left, printable, shorten};

const CORNER: &str = "truth \\ pred";
const MAX_CLASSES: usize = 20;

pub fn draw(matrices: &[Matrix], screen: Screen) -> String {
    matrices.iter().map(|matrix| one(matrix, screen)).join("\n")
}

fn one(matrix: &Matrix, screen: Screen) -> String {
    let longest = matrix.labels.iter().map(|it| it.width()).max().unwrap_or(0);
    let side = longest.clamp(CORNER.len(), 20);
    let room = screen.width.saturating_sub(side + 1);
    let narrowest = matrix.count_width().max(longest.min(6));
    let classes = matrix.most_confused((room / (narrowest + 2)).clamp(2, MAX_CLASSES));
    let width = (room / classes.len())
        .saturating_sub(2)
        .min(longest)
        .max(narrowest);
    let label = |class: usize, width| pad_left(&shorten(&matrix.labels[class], width), width);

    let mut lines = Vec::new();
    if !matrix.group.is_empty() {
        lines.push(screen.paint(Ink::BOLD, &printable(&matrix.group)));
    }
    let heads = classes.iter().map(|class| label(*class, width)).join("  ");
    let corner = screen.paint(Ink::FAINT, &pad_left(CORNER, side));
    lines.push(format!("{corner}  {}", screen.paint(Ink::BOLD, &heads)));
    // A class with no true rows may have been filtered out, and dots would say that it is empty.
    for truth in classes.iter().filter(|class| matrix.is_a_truth(**class)) {
        let cell = |pred: &usize| {
            let cell = matrix.cell(*truth, *pred);
            let text = format!(" {:>width$} ", cell.map_or("·".into(), |cell| cell.text()));
            match cell {
                Some(cell) if screen.colour => terminal::shade(cell.shade(), &text),
                Some(_) => text,
                None => screen.paint(Ink::FAINT, &text),
            }
        };
        let head = screen.paint(Ink::BOLD, &label(*truth, side));
        lines.push(format!("{head} {}", classes.iter().map(cell).join("")));
    }
    lines.extend(
        matrix
            .note(classes.len())
            .map(|note| screen.paint(Ink::FAINT, &note)),
    );
    lines
        .iter()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}
