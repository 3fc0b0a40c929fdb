//! ROC, DET, precision-recall and calibration curves.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::axis::{Area, Axis, Scale};
use super::canvas::{Anchor, COLOURS, Canvas, INK, MUTED, Point, series};
use super::frame::{Frame, Group};
use super::{Axes, cannot};
use crate::shell::failure::Outcome;
use crate::shell::terminal::{printable, shorten};

/// Each colour is used twice at most, solid and dashed.
const MAX_LINES: usize = 2 * COLOURS;
/// In the diagonal that marks chance, or perfect calibration.
const DASHES: u8 = 30;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Roc,
    PrecisionRecall,
    Calibration,
}

/// The columns of each kind of curve: x, y, and then the others that come with them.
const SHAPES: [(Kind, &[&str]); 4] = [
    (Kind::Roc, &["fpr", "tpr", "threshold"]),
    (
        Kind::Roc,
        &[
            "far",
            "tar",
            "threshold",
            "target_far",
            "false_accepts",
            "impostors",
        ],
    ),
    (Kind::PrecisionRecall, &["recall", "precision", "threshold"]),
    (
        Kind::Calibration,
        &["mean_prob", "positive_rate", "low", "high", "n"],
    ),
];

pub struct Curves {
    kind: Kind,
    axes: Axes,
    lines: Vec<(String, Vec<Point>)>,
}

impl Curves {
    pub fn find(frame: &Frame, axes: Axes) -> Outcome<Option<Self>> {
        let Some((kind, fields, curves)) = SHAPES.iter().find_map(|(kind, fields)| {
            let curves = Some(pairs(frame, fields[0], fields[1])).filter(|it| !it.is_empty())?;
            Some((*kind, fields, curves))
        }) else {
            return Ok(None);
        };
        let groups = groups(frame, fields)?;
        // One row for each group is a table of metrics, such as `classification_report`.
        let is_table = groups.len() == frame.rows() && kind != Kind::Calibration;
        if is_table || (kind != Kind::Roc && axes != Axes::Linear) {
            return Ok(None);
        }
        let count = groups.len() * curves.len();
        if count > MAX_LINES {
            return Err(cannot(format!(
                "there are {count} curves; keep at most {MAX_LINES}"
            )));
        }
        let mut lines = Vec::new();
        for &(mark, x, y) in &curves {
            let (x, y) = (frame.numbers(x)?, frame.numbers(y)?);
            let points = x.iter().zip(&y).map(|(x, y)| x.zip(y)).collect_vec();
            for (group, rows) in &groups {
                let parts = [group.as_str(), if curves.len() > 1 { mark } else { "" }];
                let label = parts.iter().filter(|part| !part.is_empty()).join(", ");
                lines.push((
                    label,
                    kind.join(rows.iter().filter_map(|&row| points[row]).collect()),
                ));
            }
        }
        // Groups arrive in any order, and the same query should give the same picture.
        lines.sort_by(|a, b| a.0.cmp(&b.0));
        if lines.iter().all(|(_, points)| points.is_empty()) {
            return Err(cannot(
                "the curve is undefined; it needs rows of both classes",
            ));
        }
        Ok(Some(Self { kind, axes, lines }))
    }

    /// The title, and the names and scales of x and y.
    fn legend(&self) -> (&'static str, [(&'static str, Scale); 2]) {
        use Scale::{Linear, Log, Probit};
        match (self.kind, self.axes) {
            (Kind::Roc, Axes::Linear) => (
                "ROC curve",
                [
                    ("false positive rate", Linear),
                    ("true positive rate", Linear),
                ],
            ),
            (Kind::Roc, Axes::Log) => (
                "ROC curve",
                [
                    ("false accept rate (log)", Log),
                    ("true accept rate", Linear),
                ],
            ),
            (Kind::Roc, Axes::Det) => (
                "DET curve",
                [("false accept rate", Probit), ("false reject rate", Probit)],
            ),
            (Kind::PrecisionRecall, _) => (
                "Precision-recall curve",
                [("recall", Linear), ("precision", Linear)],
            ),
            (Kind::Calibration, _) => (
                "Calibration",
                [("predicted probability", Linear), ("observed rate", Linear)],
            ),
        }
    }

    fn shown(&self, &(x, y): &Point) -> Point {
        (x, if self.axes == Axes::Det { 1.0 - y } else { y })
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let (title, [(x_name, x_scale), (y_name, y_scale)]) = self.legend();
        let least = |pick: fn(Point) -> f64| {
            let points = self.lines.iter().flat_map(|(_, points)| points);
            let values = points.map(|point| pick(self.shown(point)));
            values.filter(|value| *value > 0.0).fold(1.0, f64::min)
        };
        let x = Axis::of_rates(x_scale, least(|point| point.0));
        let y = Axis::of_rates(y_scale, least(|point| point.1));
        let rows = match canvas.screen {
            Some(screen) => (screen.height.clamp(20, 30) - 8) / 5 * 5,
            None => canvas.width as usize / 4,
        };
        let area = Area {
            left: 7.5,
            right: canvas.width - 3.5,
            top: 2.5,
            bottom: 2.5 + rows as f64,
        };
        canvas.title(title);
        canvas.text((1.0, 1.5), y_name, Anchor::Start, MUTED);
        x.draw_below(canvas, area);
        y.draw_beside(canvas, area);
        canvas.text(
            (area.at(0.5, 0.0).0, area.bottom + 2.0),
            x_name,
            Anchor::Middle,
            MUTED,
        );

        // A terminal's cell holds an axis or a curve, so there the curves keep inside the axes.
        let inner = match canvas.screen {
            Some(_) => Area {
                left: area.left + 0.6,
                bottom: area.bottom - 0.6,
                ..area
            },
            None => area,
        };
        let place = |point: Point| inner.at(x.share(point.0), y.share(point.1));
        if self.kind != Kind::PrecisionRecall && x_scale == Scale::Linear {
            // A terminal has no dashed stroke, so the dashes are drawn one by one.
            for start in (0..DASHES).map(|dash| f64::from(dash) / f64::from(DASHES)) {
                let ends = [start, start + 0.3 / f64::from(DASHES)].map(|at| place((at, at)));
                canvas.curve(&ends, MUTED, 1.0, false);
            }
        }
        for (index, (_, points)) in self.lines.iter().enumerate() {
            let points = points.iter().map(|point| self.shown(point));
            // What lies past the end of an axis is left out; a rate of 0 rests on the axis.
            let points = points.filter(|point| x.share(point.0).max(y.share(point.1)) < 1.001);
            let points = points.map(place).collect_vec();
            let Some(middle) = points.get(points.len() * (index + 1) / (self.lines.len() + 2))
            else {
                continue;
            };
            canvas.curve(&points, series(index), 2.0, index >= COLOURS);
            if self.kind == Kind::Calibration || points.len() == 1 {
                points
                    .iter()
                    .for_each(|point| canvas.dot(*point, series(index)));
            }
            if let Some(letter) = self.letter(index, canvas) {
                canvas.text(*middle, &letter, Anchor::Start, INK);
            }
        }
        canvas.advance(area.bottom + 2.5);
        self.draw_key(canvas, area.left);
    }

    /// What marks a line on a terminal where colour cannot.
    fn letter(&self, index: usize, canvas: &Canvas) -> Option<String> {
        let colours = if canvas.screen?.colour { COLOURS } else { 1 };
        (self.lines.len() > colours).then(|| char::from(b'A' + index as u8).into())
    }

    fn draw_key(&self, canvas: &mut Canvas, left: f64) {
        let (mut x, mut y) = (left, if canvas.screen.is_some() { 0.5 } else { 0.8 });
        for (index, (label, points)) in self.lines.iter().enumerate() {
            if self.lines.len() == 1 && label.is_empty() {
                return canvas.advance(y - 0.5);
            }
            let mut label = shorten(&printable(label), (canvas.width - left) as usize - 18);
            if points.is_empty() {
                label += " (undefined)";
            }
            let width = label.width() as f64 + 7.0;
            if x > left && x + width > canvas.width {
                (x, y) = (left, y + 1.0);
            }
            match self.letter(index, canvas) {
                Some(letter) => canvas.text((x + 2.0, y), &letter, Anchor::Start, INK),
                None => canvas.curve(
                    &[(x, y), (x + 2.4, y)],
                    series(index),
                    3.0,
                    index >= COLOURS,
                ),
            }
            canvas.text((x + 3.5, y), &label, Anchor::Start, INK);
            x += width;
        }
        canvas.advance(y + if canvas.screen.is_some() { 0.5 } else { 1.0 });
    }
}

/// The columns of x and y for each curve that a row has a point of, with the curve's mark.
fn pairs<'a>(frame: &'a Frame, x: &'a str, y: &'a str) -> Vec<(&'a str, usize, usize)> {
    let numbers = |key| {
        frame
            .find_all(key)
            .filter(|(column, _)| frame.kind(*column).is_numeric())
    };
    let pair = |(x, mark)| Some((mark, x, numbers(y).find(|(_, other)| *other == mark)?.0));
    numbers(x).filter_map(pair).collect()
}

/// The rows of each line, by the columns that are not the curves' own `fields`.
fn groups(frame: &Frame, fields: &[&str]) -> Outcome<Vec<Group>> {
    let own = fields
        .iter()
        .flat_map(|key| frame.find_all(key))
        .map(|(column, _)| column)
        .collect_vec();
    let keys = frame.columns().filter(|it| !own.contains(it)).collect_vec();
    // A float that changes along a line, such as `1 - tpr`, names no line.
    let mut steady = Vec::new();
    for &key in &keys {
        let varies = frame.kind(key).is_floating()
            && frame.groups(&[key])?.len() > MAX_LINES.min(frame.rows() / 2);
        steady.extend((!varies).then_some(key));
    }
    let groups = frame.groups(&steady)?;
    // A line passes each threshold once, so if one repeats, those floats did name lines.
    let Some(steps) = frame.find_number(fields[2]).filter(|_| steady != keys) else {
        return Ok(groups);
    };
    let steps = frame.texts(steps)?;
    let is_line = |(_, rows): &Group| {
        rows.iter()
            .map(|&row| &steps[row])
            .filter(|step| *step != "NULL")
            .all_unique()
    };
    match groups.iter().all(is_line) {
        true => Ok(groups),
        false => frame.groups(&keys),
    }
}

impl Kind {
    /// Points in the order of their line, whatever the order of their rows.
    fn join(self, mut points: Vec<Point>) -> Vec<Point> {
        let falls = self == Self::PrecisionRecall;
        points.sort_unstable_by(|a, b| {
            let y = a.1.total_cmp(&b.1);
            a.0.total_cmp(&b.0)
                .then(if falls { y.reverse() } else { y })
        });
        if !falls {
            return points;
        }
        // Steps, whose area is the average precision: a slope would promise points that are not there.
        let starts = [0.0].into_iter().chain(points.iter().map(|point| point.0));
        let steps = starts
            .zip(&points)
            .flat_map(|(start, point)| [(start, point.1), *point]);
        steps.collect()
    }
}
