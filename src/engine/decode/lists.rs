//! Columns with a list in each row.

use std::fmt::Display;
use std::ops::Range;

use arrow::array::{Array, AsArray};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use arrow::datatypes::{ArrowNativeType, DataType, Float32Type};

use super::numbers::{LEEWAY, doubles, find, scale};
use super::{Batch, Column};
use crate::arrays::item_type;
use crate::engine::witness::Witness;
use crate::metrics::{Rank, Role, ScoreList};
use crate::summary::{Error, Result, Scale, invalid};

/// How far from 1 a list of probabilities may sum.
const SUM_LEEWAY: f64 = 0.05;

/// The items of all the lists, and where each row's begin and end.
struct Lists<'a> {
    items: Column<'a>,
    nulls: Option<NullBuffer>,
    offsets: Vec<usize>,
}

impl<'a> Lists<'a> {
    fn read(column: &Column<'a>) -> Result<Self> {
        let array = &column.array;
        let (items, mut offsets) = if let Some(lists) = array.as_list_opt::<i32>() {
            (lists.values(), positions(lists.offsets()))
        } else if let Some(lists) = array.as_list_opt::<i64>() {
            (lists.values(), positions(lists.offsets()))
        } else if let Some(lists) = array.as_fixed_size_list_opt() {
            let offsets = (0..=lists.len()).map(|row| row * lists.value_length() as usize);
            (lists.values(), offsets.collect())
        } else {
            let item = item_type(array.data_type())
                .cloned()
                .unwrap_or(DataType::Null);
            return Self::read(&column.with(column.cast(&DataType::new_large_list(item, true))?));
        };
        let start = offsets[0];
        offsets.iter_mut().for_each(|offset| *offset -= start);
        let items = column.with(items.slice(start, offsets[array.len()]));
        let nulls = items
            .array
            .logical_nulls()
            .filter(|nulls| nulls.null_count() > 0);
        Ok(Self {
            items,
            nulls,
            offsets,
        })
    }

    #[inline]
    fn range(&self, row: usize) -> Result<Range<usize>> {
        let range = self.offsets[row]..self.offsets[row + 1];
        if self
            .nulls
            .as_ref()
            .is_some_and(|nulls| range.clone().any(|item| nulls.is_null(item)))
        {
            invalid!("a list in {} holds a NULL", self.items.name);
        }
        Ok(range)
    }
}

fn positions(offsets: &[impl ArrowNativeType]) -> Vec<usize> {
    offsets.iter().map(|offset| offset.as_usize()).collect()
}

enum Scores {
    Single(ScalarBuffer<f32>),
    Double(ScalarBuffer<f64>),
}

/// Lists with a score for each class. Each is checked as it is used, while it is in the cache.
pub struct ScoreLists<'a> {
    lists: Lists<'a>,
    scores: Scores,
}

impl<'a> ScoreLists<'a> {
    pub fn read(column: &Column<'a>) -> Result<Self> {
        let lists = Lists::read(column)?;
        let items = &lists.items;
        let scores = match scale(items.array.data_type()) {
            Scale::Single => Scores::Single(
                items
                    .cast(&DataType::Float32)?
                    .as_primitive::<Float32Type>()
                    .values()
                    .clone(),
            ),
            _ => Scores::Double(doubles(items)?.into_parts().1),
        };
        Ok(Self { lists, scores })
    }

    fn width(&self, row: usize) -> usize {
        self.lists.offsets[row + 1] - self.lists.offsets[row]
    }

    #[inline]
    pub fn get(&self, row: usize) -> Result<ScoreList<'_>> {
        let list = self.unchecked(self.lists.range(row)?);
        match find_in(list, f64::is_nan) {
            Some(_) => invalid!("a list in {} holds NaN", self.lists.items.name),
            None => Ok(list),
        }
    }

    /// A list that must be a probability distribution.
    pub fn distribution(&self, row: usize) -> Result<ScoreList<'_>> {
        let list = self.unchecked(self.lists.range(row)?);
        let items = &self.lists.items;
        if let Some(value) = find_in(list, |value| !(-LEEWAY..=1.0 + LEEWAY).contains(&value)) {
            self.get(row)?;
            return Err(items.not_a_probability(value));
        }
        match list.sum(|value| value) {
            sum if (sum - 1.0).abs() <= SUM_LEEWAY + 1e-6 => Ok(list),
            sum => invalid!(
                "a list in {} sums to {}, but probabilities sum to 1; normalise them first",
                items.name,
                sum as f32
            ),
        }
    }

    #[inline]
    fn unchecked(&self, range: Range<usize>) -> ScoreList<'_> {
        match &self.scores {
            Scores::Single(scores) => ScoreList::Single(&scores[range]),
            Scores::Double(scores) => ScoreList::Double(&scores[range]),
        }
    }
}

#[inline]
fn find_in(list: ScoreList, wanted: impl Fn(f64) -> bool) -> Option<f64> {
    match list {
        ScoreList::Single(scores) => find(scores, |score| wanted(score.into())).map(f64::from),
        ScoreList::Double(scores) => find(scores, wanted),
    }
}

pub fn out_of_range(name: &str, label: impl Display, width: usize) -> Error {
    Error::Invalid(format!(
        "{name} holds {label}, which is out of range for a list of {width} scores: classes count from 0"
    ))
}

impl<'a> Batch<'a> {
    /// A model's lists, and the position of the true class in each.
    pub fn score_lists(&mut self, model: Role) -> Result<(ScoreLists<'a>, Vec<usize>)> {
        let lists = ScoreLists::read(&self.rows.column(model)?)?;
        let truth = self.rows.column(Role::Truth)?;
        let positions = self.labeller.positions(&truth)?;
        let named = self.labeller.named_positions();
        for (row, &position) in positions.iter().enumerate() {
            match lists.width(row) {
                width if named.is_some_and(|named| named != width) => {
                    invalid!(
                        "labels names {} classes, but a list has {width} scores",
                        named.unwrap_or(0)
                    )
                }
                width if position >= width => {
                    return Err(out_of_range(truth.name, position as i64, width));
                }
                _ => {}
            }
        }
        self.testify((0..positions.len()).map(|row| Witness::value(lists.width(row) as u32)));
        Ok((lists, positions))
    }

    /// Where the truth stands in each of a model's rankings of labels.
    pub fn places_in_rankings(&mut self, model: Role) -> Result<Vec<Rank>> {
        let lists = Lists::read(&self.rows.column(model)?)?;
        let rows = 0..self.rows.groups.len();
        let ranges = rows
            .map(|row| lists.range(row))
            .collect::<Result<Vec<_>>>()?;
        let truths = self
            .labeller
            .ids(Role::Truth, &self.rows.column(Role::Truth)?)?;
        let ranked = self.labeller.ids(model, &lists.items)?;
        let rank = |(range, &truth): (Range<usize>, _)| {
            let ranking = &ranked[range];
            self.labeller
                .tell_apart(ranking.iter().map(|&label| (label, truth)))?;
            let place = ranking.iter().position(|&label| label == truth);
            Ok(Rank {
                higher: place.map_or(u32::MAX, |place| place as u32),
                ..Rank::default()
            })
        };
        ranges.into_iter().zip(&truths).map(rank).collect()
    }
}
