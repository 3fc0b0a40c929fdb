//! A metric by slice, as bars with their intervals.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::axis::{Area, Axis};
use super::cannot;
use super::canvas::{Anchor, Canvas, INK, MUTED};
use super::frame::Frame;
use crate::shell::failure::Outcome;
use crate::shell::output::cells::number;
use crate::shell::terminal::{Rgb, printable, shorten, thousands};

const MAX_BARS: usize = 50;
const MAX_PANELS: usize = 6;
const FILL: Rgb = (126, 182, 222);

/// The bars of one metric.
pub struct Bars {
    title: String,
    bars: Vec<Bar>,
}

struct Bar {
    label: String,
    value: Option<f64>,
    interval: Option<(f64, f64)>,
}

impl Bars {
    /// A panel for each metric of a result.
    pub fn find(frame: &Frame) -> Outcome<Vec<Self>> {
        if frame.rows() > MAX_BARS {
            return Err(cannot(format!(
                "{} rows are too many for bars; keep {MAX_BARS} with ORDER BY and LIMIT",
                thousands(frame.rows())
            )));
        }
        let keys = keys(frame)?;
        let measures = measures(frame, keys.len());
        if measures.is_empty() {
            return Err(cannot(
                "the result is no curve or confusion matrix, and has no numbers after its labels",
            ));
        }
        let groups = frame.groups(&keys)?;
        let panel = |column: usize| {
            let numbers = |column| Outcome::Ok(frame.numbers(column)?.iter().collect_vec());
            let values = numbers(column)?;
            let ends = match interval(frame, column) {
                Some((low, high)) => Some((numbers(low)?, numbers(high)?)),
                None => None,
            };
            let bar = |label: &String, row: usize| Bar {
                label: printable(label).into(),
                value: values[row],
                interval: ends
                    .as_ref()
                    .and_then(|(low, high)| low[row].zip(high[row])),
            };
            let bars = groups
                .iter()
                .flat_map(|(label, rows)| rows.iter().map(|row| bar(label, *row)));
            let title = match (frame.name(column), &frame.source) {
                ("value" | "diff", Some(source)) => source,
                (name, _) => name.trim_end_matches(".value"),
            };
            Ok(Self {
                title: title.into(),
                bars: bars.collect(),
            })
        };
        measures.into_iter().take(MAX_PANELS).map(panel).collect()
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let reach = self.bars.iter().flat_map(|bar| {
            let (low, high) = bar.interval.unzip();
            [bar.value, low, high].into_iter().flatten()
        });
        let (low, high) = reach.fold((0.0, 0.0), |(low, high), it| (it.min(low), it.max(high)));
        let axis = Axis::linear(low, high);
        let room = canvas.width as usize / 3;
        let labels = self
            .bars
            .iter()
            .map(|bar| shorten(&bar.label, room))
            .collect_vec();
        let notes = self
            .bars
            .iter()
            .map(|bar| bar.note(canvas.width >= 70.0))
            .collect_vec();
        let widest = |texts: &[String]| texts.iter().map(|it| it.width()).max().unwrap_or(0) as f64;
        let (top, pitch) = if canvas.screen.is_some() {
            (1.0, 1.0)
        } else {
            (1.4, 1.3)
        };
        let rows = pitch * self.bars.len() as f64;
        let area = Area {
            left: widest(&labels) + 2.5,
            right: canvas.width - widest(&notes) - 2.5,
            top,
            bottom: top + rows + if canvas.screen.is_some() { 0.5 } else { 0.1 },
        };
        canvas.title(&self.title);
        axis.draw_below(canvas, area);
        for (index, bar) in self.bars.iter().enumerate() {
            let y = top + pitch * (index as f64 + 0.5);
            canvas.text((area.left - 1.0, y), &labels[index], Anchor::End, INK);
            canvas.text((area.right + 2.0, y), &notes[index], Anchor::Start, INK);
            bar.draw(canvas, y, |value| area.at(axis.share(value), 0.0).0);
        }
        canvas.advance((area.bottom + 1.6).ceil());
    }
}

impl Bar {
    fn note(&self, has_room: bool) -> String {
        let short = |value: f64| number(value, if value.abs() < 1000.0 { 3 } else { 0 });
        match (self.value, self.interval) {
            (None, _) => "NULL".into(),
            (Some(value), Some((low, high))) if has_room => {
                format!("{} [{}, {}]", short(value), short(low), short(high))
            }
            (Some(value), _) => short(value),
        }
    }

    fn draw(&self, canvas: &mut Canvas, y: f64, x: impl Fn(f64) -> f64) {
        let Some(value) = self.value else { return };
        let (base, end) = (x(0.0), x(value));
        let interval = self.interval.map(|(low, high)| (x(low), x(high)));
        if canvas.screen.is_some() {
            // Cells cannot overlap, so the interval is a lighter shade over the bar's end.
            let span = |a: f64, b: f64| a.min(b) as usize..=a.max(b) as usize;
            let (bar, doubt) = (span(base, end), interval.map(|(low, high)| span(low, high)));
            for column in 0..canvas.width as usize {
                let is_doubt = doubt.as_ref().is_some_and(|it| it.contains(&column));
                let cell = match (value != 0.0 && bar.contains(&column), is_doubt) {
                    (true, false) => "█",
                    (true, true) => "▓",
                    (false, true) => "░",
                    (false, false) => continue,
                };
                canvas.text((column as f64 + 0.5, y), cell, Anchor::Start, MUTED);
            }
            return;
        }
        canvas.block((base, y - 0.45), (end, y + 0.45), FILL);
        if let Some((low, high)) = interval {
            canvas.curve(&[(low, y), (high, y)], INK, 1.5, false);
            for x in [low, high] {
                canvas.curve(&[(x, y - 0.2), (x, y + 0.2)], INK, 1.5, false);
            }
        }
    }
}

/// The first columns, as many as it takes to tell the rows apart, and any text after them.
fn keys(frame: &Frame) -> Outcome<Vec<usize>> {
    let mut keys = Vec::new();
    for column in frame.columns() {
        let is_last = column + 1 == frame.columns().end;
        if frame.kind(column).is_numeric() {
            let may_name = !is_last && (keys.is_empty() || !frame.kind(column).is_floating());
            if !may_name || frame.groups(&keys)?.len() == frame.rows() {
                break;
            }
        }
        keys.push(column);
    }
    Ok(keys)
}

/// The columns to draw: those with intervals, or else the floats, or else the counts.
fn measures(frame: &Frame, first: usize) -> Vec<usize> {
    let numbers = frame
        .columns()
        .skip(first)
        .filter(|it| frame.kind(*it).is_numeric());
    let choices: [&dyn Fn(&usize) -> bool; 3] = [
        &|column| interval(frame, *column).is_some(),
        &|column| !frame.kind(*column).is_integer(),
        &|_| true,
    ];
    let mut choices = choices
        .iter()
        .map(|it| numbers.clone().filter(it).collect_vec());
    choices
        .find(|columns| !columns.is_empty())
        .unwrap_or_default()
}

/// The ends of a column's interval: `low` and `high` for `value`, or `tpr_low` for `tpr`.
fn interval(frame: &Frame, column: usize) -> Option<(usize, usize)> {
    let name = frame.name(column);
    let stem = ["value", "diff"]
        .iter()
        .find_map(|field| name.strip_suffix(field));
    let stem = stem.filter(|stem| stem.is_empty() || stem.ends_with('.'));
    let stem = stem.map_or(format!("{name}_"), String::from);
    let end = |end| frame.find_number(&format!("{stem}{end}"));
    end("low").zip(end("high"))
}
