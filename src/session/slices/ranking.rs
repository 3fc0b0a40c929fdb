//! Which slices are worse than chance allows, and which only restate another.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use datafusion::error::Result;
use foldhash::HashMap;
use itertools::Itertools;

use crate::metrics::{Direction, normal_quantile};

/// The chance of flagging any slice of a table in which none differs.
const FALSE_ALARMS: f64 = 0.05;

pub struct Slice {
    /// One for each of its attributes; none for the whole table.
    pub conditions: Vec<String>,
    pub rows: i64,
    pub value: f64,
    /// The ends of the 95% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// A slice, turned so that higher is better.
#[derive(Clone, Copy)]
struct Standing {
    rows: f64,
    value: f64,
    /// The better end of its interval.
    bound: Option<f64>,
    /// Half the width of its interval.
    reach: f64,
}

impl Standing {
    fn of(slice: &Slice, better: Direction) -> Self {
        let (value, bound) = match better {
            Direction::Lower => (-slice.value, slice.low.map(|low| -low)),
            _ => (slice.value, slice.high),
        };
        let reach = slice
            .high
            .zip(slice.low)
            .map_or(0.0, |(high, low)| (high - low) / 2.0);
        Self {
            rows: slice.rows as f64,
            value,
            bound,
            reach,
        }
    }

    /// The reach of a random part of `whole` that is as large as this.
    fn reach_by_chance(self, whole: Self) -> f64 {
        whole.reach * (whole.rows / self.rows).sqrt()
    }

    /// The best that it could plausibly be. A model that always fails on a slice leaves it no
    /// interval of its own.
    fn best_case(self, whole: Self) -> f64 {
        self.bound
            .unwrap_or(self.value + self.reach_by_chance(whole))
    }

    /// Whether it is worse than `whole` when it is one of `tried` parts (Bonferroni). Either
    /// estimate of the noise alone is too hopeful for small slices, so the larger one counts.
    fn is_worse_than(self, whole: Self, tried: usize) -> bool {
        let own = self.bound.map_or(0.0, |bound| bound - self.value);
        let reach = own.max(self.reach_by_chance(whole)) * (1.0 - self.rows / whole.rows).sqrt();
        let widening = normal_quantile(1.0 - FALSE_ALARMS / tried as f64) / normal_quantile(0.95);
        self.rows < whole.rows && self.value + widening * reach < whole.value
    }
}

pub fn rank(slices: Vec<Slice>, better: Direction) -> Result<RecordBatch> {
    let standings: HashMap<&[String], Standing> = slices
        .iter()
        .map(|slice| (&slice.conditions[..], Standing::of(slice, better)))
        .collect();
    let overall = slices.iter().find(|slice| slice.conditions.is_empty());
    let ranked = overall.map(|overall| {
        let whole = Standing::of(overall, better);
        let is_worse = |standing: Standing| standing.is_worse_than(whole, slices.len() - 1);
        let siblings = slices.iter().flat_map(parents).counts();
        let restates = |slice: &Slice, own: Standing| {
            parents(slice).any(|conditions| match standings.get(&conditions[..]) {
                Some(parent) if parent.rows == own.rows => true,
                Some(&parent) if is_worse(parent) => {
                    !own.is_worse_than(parent, siblings[&conditions])
                }
                Some(parent) => {
                    !conditions.is_empty() && parent.best_case(whole) <= own.best_case(whole)
                }
                None => false,
            })
        };
        let all = slices
            .iter()
            .map(|slice| (slice, Standing::of(slice, better)));
        all.filter(|&(slice, own)| !slice.conditions.is_empty() && !restates(slice, own))
            .map(|(slice, own)| (own.best_case(whole), slice, is_worse(own)))
            .sorted_by(|a, b| {
                a.0.total_cmp(&b.0)
                    .then_with(|| a.1.conditions.cmp(&b.1.conditions))
            })
            .map(|(_, slice, worse)| (slice, worse))
            .collect_vec()
    });
    table(
        &ranked.unwrap_or_default(),
        overall.map(|overall| overall.value),
    )
}

/// The conditions of each slice that holds this one.
fn parents(slice: &Slice) -> impl Iterator<Item = Vec<String>> {
    let subsets = slice.conditions.iter().cloned().powerset();
    subsets.filter(|subset| subset.len() < slice.conditions.len())
}

fn table(ranked: &[(&Slice, bool)], overall: Option<f64>) -> Result<RecordBatch> {
    let slices = ranked.iter().map(|(slice, _)| *slice);
    let reals = |of: &dyn Fn(&Slice) -> Option<f64>| {
        Arc::new(slices.clone().map(of).collect::<Float64Array>())
    };
    let conditions =
        StringArray::from_iter_values(slices.clone().map(|slice| slice.conditions.join(" AND ")));
    let columns: [(&str, ArrayRef); 7] = [
        ("slice", Arc::new(conditions)),
        (
            "rows",
            Arc::new(Int64Array::from_iter_values(
                slices.clone().map(|slice| slice.rows),
            )),
        ),
        ("value", reals(&|slice| Some(slice.value))),
        ("low", reals(&|slice| slice.low)),
        ("high", reals(&|slice| slice.high)),
        ("overall", reals(&|_| overall)),
        (
            "worse",
            Arc::new(
                ranked
                    .iter()
                    .map(|(_, worse)| *worse)
                    .collect::<BooleanArray>(),
            ),
        ),
    ];
    Ok(RecordBatch::try_from_iter_with_nullable(
        columns.map(|(name, column)| (name, column, true)),
    )?)
}
