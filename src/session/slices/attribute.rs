//! A column to slice by: its values or ranges, and each as a condition.

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{DataType, Float64Type, Schema, UInt64Type};
use itertools::Itertools;

use super::refusal;
use crate::Result;
use crate::arrays::unpacked;
use crate::error::hint;
use crate::quoting::{quoted_name, spelled_name, text_literal};

/// A column of whole numbers with at most this many is sliced by value.
const FEW_VALUES: usize = 12;
const QUARTILES: [f64; 3] = [0.25, 0.5, 0.75];
/// How far from its quartile a cut may move to land on a round number.
const LEEWAY: f64 = 0.05;

pub struct Attribute {
    /// As SQL.
    pub name: String,
    /// About how many slices it makes alone.
    pub values: f64,
    kind: DataType,
    /// Where its ranges meet, rising. With none, it is sliced by value.
    cuts: Vec<f64>,
    position: usize,
}

impl Attribute {
    pub fn find(wanted: &str, schema: &Schema) -> Result<Self> {
        let names = schema.fields().iter().map(|field| field.name().as_str());
        let alike = names
            .clone()
            .positions(|name| name.to_lowercase() == wanted.to_lowercase())
            .collect_vec();
        let position = match (schema.index_of(wanted), &alike[..]) {
            (Ok(position), _) | (_, &[position]) => position,
            _ => {
                return Err(refusal(format!(
                    "no column is named {wanted}{}",
                    hint(wanted, "columns", names)
                )));
            }
        };
        let field = schema.field(position);
        let kind = unpacked(field.data_type()).clone();
        if kind.is_nested() {
            return Err(refusal(format!(
                "cannot slice by {wanted}, which is {kind}"
            )));
        }
        let name = if alike.len() > 1 {
            quoted_name(field.name())
        } else {
            spelled_name(field.name())
        };
        Ok(Self {
            name,
            values: 1.0,
            kind,
            cuts: Vec::new(),
            position,
        })
    }

    /// An aggregate that tells what [`learn`](Self::learn) needs. A ROC with no positives is a
    /// table of exact quantiles, in bounded memory.
    pub fn survey(&self) -> String {
        match &self.name {
            name if self.kind.is_numeric() => format!(
                "roc_curve({name}, 0, max_points => 500) FILTER (WHERE abs(CAST({name} AS DOUBLE)) < 1e308)"
            ),
            name => format!("approx_distinct(CAST({name} AS VARCHAR))"),
        }
    }

    pub fn learn(&mut self, survey: &ArrayRef) {
        let Some(curve) = survey.as_list_opt::<i32>() else {
            self.values = survey.as_primitive::<UInt64Type>().value(0).max(1) as f64;
            return;
        };
        let curve = curve.value(0);
        let column = |index| {
            curve
                .as_struct()
                .column(index)
                .as_primitive::<Float64Type>()
                .values()
        };
        // Each value, with the share of the rows below it.
        let points = column(0)
            .iter()
            .zip(column(1))
            .skip(1)
            .map(|(&value, above)| (value, 1.0 - above));
        let points = points.rev().collect_vec();
        if points.len() > FEW_VALUES || points.iter().any(|(value, _)| value.fract() != 0.0) {
            self.cuts = cuts(&points);
        }
        self.values = if self.cuts.is_empty() {
            points.len().max(1)
        } else {
            self.cuts.len() + 1
        } as f64;
    }

    /// What to group by.
    pub fn key(&self) -> String {
        if self.cuts.is_empty() {
            self.name.clone()
        } else {
            format!("__range_{}", self.position)
        }
    }

    /// The definition of the key, if it is the index of a range.
    pub fn range_column(&self) -> Option<String> {
        let passed = self
            .cuts
            .iter()
            .map(|&cut| format!("CAST({} >= {} AS TINYINT)", self.name, number(cut)));
        (!self.cuts.is_empty()).then(|| format!("{} AS {}", passed.format(" + "), self.key()))
    }

    /// The condition that selects the rows with this key.
    pub fn condition(&self, key: Option<&str>) -> String {
        let name = &self.name;
        match (key, key.and_then(|key| key.parse::<usize>().ok())) {
            (None, _) => format!("{name} IS NULL"),
            (_, Some(range)) if !self.cuts.is_empty() => {
                let from = range
                    .checked_sub(1)
                    .map(|cut| format!("{name} >= {}", number(self.cuts[cut])));
                let to = self
                    .cuts
                    .get(range)
                    .map(|&cut| format!("{name} < {}", number(cut)));
                from.into_iter().chain(to).join(" AND ")
            }
            (Some(value), _) if self.kind == DataType::Boolean => format!("{name} = {value}"),
            (Some(value), _)
                if self.kind.is_numeric() && !value.parse::<f64>().is_ok_and(f64::is_finite) =>
            {
                format!("{name} = CAST({} AS DOUBLE)", text_literal(value))
            }
            (Some(value), _) if self.kind.is_numeric() => format!("{name} = {value}"),
            (Some(value), _) => format!("{name} = {}", text_literal(value)),
        }
    }
}

fn number(value: f64) -> String {
    if value == 0.0 || (1e-4..1e15).contains(&value.abs()) {
        format!("{value}")
    } else {
        format!("{value:e}")
    }
}

/// Round numbers near the quartiles of rising `(value, share below)` points. With no points but
/// the lowest there is nothing to cut, and its own value makes one range of it.
fn cuts(points: &[(f64, f64)]) -> Vec<f64> {
    let nearest = |share: f64| {
        let distance = |&index: &usize| (points[index].1 - share).abs();
        (1..points.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))
    };
    let cut = |share: f64| {
        let (first, last) = (nearest(share - LEEWAY)?, nearest(share + LEEWAY)?);
        Some(roundest(points[first - 1].0, points[last].0))
    };
    let cuts = QUARTILES
        .into_iter()
        .filter_map(cut)
        .sorted_by(f64::total_cmp);
    // Two cuts with no value between them would make an empty range.
    let cuts = cuts
        .unique_by(|&cut| points.partition_point(|(value, _)| *value < cut))
        .collect_vec();
    if cuts.is_empty() {
        points.iter().map(|(value, _)| value.floor()).collect()
    } else {
        cuts
    }
}

/// The number with the fewest digits that is above `low` and at most `high`.
fn roundest(low: f64, high: f64) -> f64 {
    if low < 0.0 && high >= 0.0 {
        return 0.0;
    }
    let rounded = |digits: usize| {
        let near =
            [low / 2.0 + high / 2.0, high].map(|value| format!("{value:.digits$e}").parse().ok());
        near.into_iter()
            .flatten()
            .find(|value: &f64| low < *value && *value <= high)
    };
    (0..17).find_map(rounded).unwrap_or(high)
}
