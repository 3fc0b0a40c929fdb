//! Scores, probabilities and measurements.

use arrow::array::{Array, ArrayRef, AsArray, Float64Array};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::{DataType, Float32Type, Float64Type, Int64Type, UInt64Type};
use itertools::Itertools;

use super::{Column, excerpt};
use crate::arrays::{is_text, unpacked};
use crate::summary::{Error, Key, Result, Scale, invalid};

/// How far beyond [0, 1] rounding may take a probability.
pub(super) const LEEWAY: f64 = 0.001;

/// A column of numbers, none of them NaN, in a type that loses nothing.
pub enum Numbers {
    Single(ScalarBuffer<f32>),
    Double(ScalarBuffer<f64>),
    Signed(ScalarBuffer<i64>),
    Unsigned(ScalarBuffer<u64>),
}

pub fn scale(kind: &DataType) -> Scale {
    match unpacked(kind) {
        DataType::Float16 | DataType::Float32 => Scale::Single,
        DataType::UInt64 => Scale::Unsigned,
        kind if kind.is_integer() || *kind == DataType::Boolean => Scale::Signed,
        _ => Scale::Double,
    }
}

/// The first value that is `wanted`. There is seldom one, so it first looks without a branch.
#[multiversion::multiversion(targets = "simd")]
pub fn find<T: Copy, F: Fn(T) -> bool>(values: &[T], wanted: F) -> Option<T> {
    let any = values.iter().fold(false, |any, &value| any | wanted(value));
    any.then(|| values.iter().copied().find(|&value| wanted(value)))?
}

/// `values`, rounded as they would be if stored in a column of type `kind`.
pub fn in_own_precision(values: ScalarBuffer<f64>, kind: &DataType) -> Result<ScalarBuffer<f64>> {
    let kind = unpacked(kind);
    if scale(kind) != Scale::Single {
        return Ok(values);
    }
    let column = Column {
        name: "a constant",
        array: std::sync::Arc::new(Float64Array::new(values, None)),
    };
    Ok(doubles(&column.with(column.cast(kind)?))?.values().clone())
}

/// Any plain column as Float64, NULL and NaN included.
pub(super) fn doubles(column: &Column) -> Result<Float64Array> {
    if !is_text(column.array.data_type()) {
        return Ok(column
            .cast(&DataType::Float64)?
            .as_primitive::<Float64Type>()
            .clone());
    }
    let number = |cell: &str| {
        fast_float2::parse(cell.trim()).map_err(|_| {
            Error::Invalid(format!(
                "{} holds '{}', which is not a number",
                column.name,
                excerpt(cell)
            ))
        })
    };
    let text = column.cast(&DataType::Utf8View)?;
    text.as_string_view()
        .iter()
        .map(|cell| cell.map(number).transpose())
        .collect()
}

impl Numbers {
    pub fn read(column: &Column) -> Result<Self> {
        let cast = |kind| column.cast(&kind);
        let numbers = match scale(column.array.data_type()) {
            Scale::Single => Self::Single(values::<Float32Type>(&cast(DataType::Float32)?)),
            Scale::Double => Self::Double(doubles(column)?.into_parts().1),
            Scale::Signed => Self::Signed(values::<Int64Type>(&cast(DataType::Int64)?)),
            Scale::Unsigned => Self::Unsigned(values::<UInt64Type>(&cast(DataType::UInt64)?)),
        };
        match &numbers {
            Self::Single(values) if find(values, f32::is_nan).is_some() => Err(column.nan()),
            Self::Double(values) if find(values, f64::is_nan).is_some() => Err(column.nan()),
            _ => Ok(numbers),
        }
    }

    pub fn reals(&self) -> ScalarBuffer<f64> {
        match self {
            Self::Single(values) => values.iter().map(|&value| f64::from(value)).collect(),
            Self::Double(values) => values.clone(),
            Self::Signed(values) => values.iter().map(|&value| value as f64).collect(),
            Self::Unsigned(values) => values.iter().map(|&value| value as f64).collect(),
        }
    }

    /// Integers as they are, since Float64 would round those past 2^53.
    fn integers(&self) -> Option<Vec<i128>> {
        match self {
            Self::Signed(values) => Some(values.iter().map(|&value| value.into()).collect()),
            Self::Unsigned(values) => Some(values.iter().map(|&value| value.into()).collect()),
            _ => None,
        }
    }

    fn is_exact_as_reals(&self) -> bool {
        match self {
            Self::Signed(values) => find(values, |value| value.unsigned_abs() >> 53 != 0).is_none(),
            Self::Unsigned(values) => find(values, |value| value >> 53 != 0).is_none(),
            _ => true,
        }
    }

    pub fn keys<K: Key>(&self) -> Vec<K> {
        match self {
            Self::Single(values) => values
                .iter()
                .map(|&v| K::narrow(Scale::single_key(v)))
                .collect(),
            Self::Double(values) => values
                .iter()
                .map(|&v| K::narrow(Scale::double_key(v)))
                .collect(),
            Self::Signed(values) => values
                .iter()
                .map(|&v| K::narrow(Scale::signed_key(v)))
                .collect(),
            Self::Unsigned(values) => values
                .iter()
                .map(|&v| K::narrow(Scale::unsigned_key(v)))
                .collect(),
        }
    }
}

fn values<T: arrow::datatypes::ArrowPrimitiveType>(array: &ArrayRef) -> ScalarBuffer<T::Native> {
    array.as_primitive::<T>().values().clone()
}

impl Column<'_> {
    /// 1 where this score is at or above its threshold, else 0.
    pub fn reaches(&self, thresholds: &Column) -> Result<Vec<u32>> {
        let (scores, thresholds) = (Numbers::read(self)?, Numbers::read(thresholds)?);
        if let Some(scores) = (!scores.is_exact_as_reals())
            .then(|| scores.integers())
            .flatten()
        {
            let ceilings = || {
                thresholds
                    .reals()
                    .iter()
                    .map(|t| t.ceil() as i128)
                    .collect()
            };
            let least = thresholds.integers().unwrap_or_else(ceilings);
            return Ok(scores
                .iter()
                .zip(&least)
                .map(|(s, t)| u32::from(s >= t))
                .collect());
        }
        let least = thresholds.reals();
        Ok(match (&scores, self.array.data_type()) {
            (Numbers::Single(scores), DataType::Float32) => scores
                .iter()
                .zip(&least)
                .map(|(&s, &t)| u32::from(s >= t as f32))
                .collect(),
            (_, kind) => {
                let least = in_own_precision(least, kind)?;
                scores
                    .reals()
                    .iter()
                    .zip(&least)
                    .map(|(s, t)| u32::from(s >= t))
                    .collect()
            }
        })
    }

    pub fn probabilities(&self) -> Result<Vec<f64>> {
        let values = Numbers::read(self)?.reals();
        match find(&values, |value| !(-LEEWAY..=1.0 + LEEWAY).contains(&value)) {
            Some(value) => Err(self.not_a_probability(value)),
            None => Ok(values.iter().map(|value| value.clamp(0.0, 1.0)).collect()),
        }
    }

    pub(super) fn not_a_probability(&self, value: f64) -> Error {
        Error::Invalid(format!(
            "{} holds {}, which is not a probability; logits need a sigmoid or a softmax first",
            self.name,
            self.shown(value)
        ))
    }

    /// A value with the digits of this column's type.
    pub(super) fn shown(&self, value: f64) -> String {
        match scale(self.array.data_type()) {
            Scale::Single => format!("{:?}", value as f32),
            _ => format!("{value:?}"),
        }
    }

    fn finite(&self) -> Result<(Numbers, ScalarBuffer<f64>)> {
        let numbers = Numbers::read(self)?;
        let reals = numbers.reals();
        match find(&reals, f64::is_infinite) {
            Some(value) => invalid!("{} holds {value}; filter those rows out", self.name),
            None => Ok((numbers, reals)),
        }
    }

    /// How far this prediction is above the truth, and the truth.
    pub fn errors(&self, truth: &Column) -> Result<(Vec<f64>, ScalarBuffer<f64>)> {
        let ((preds, pred_reals), (truths, truth_reals)) = (self.finite()?, truth.finite()?);
        let rounded = !(preds.is_exact_as_reals() && truths.is_exact_as_reals());
        let errors = match rounded
            .then(|| preds.integers().zip(truths.integers()))
            .flatten()
        {
            Some((preds, truths)) => preds
                .iter()
                .zip(truths)
                .map(|(p, t)| (p - t) as f64)
                .collect_vec(),
            None => pred_reals
                .iter()
                .zip(&truth_reals)
                .map(|(p, t)| p - t)
                .collect(),
        };
        Ok((errors, truth_reals))
    }

    pub fn relevances(&self) -> Result<ScalarBuffer<f64>> {
        let (_, grades) = self.finite()?;
        match find(&grades, |grade| !(0.0..=1e100).contains(&grade)) {
            Some(grade) => invalid!(
                "{} holds {grade:?}, but a relevance is from 0 to 1e100",
                self.name
            ),
            None => Ok(grades),
        }
    }
}
