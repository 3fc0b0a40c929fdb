//! The scalar functions over a list of scores.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Float64Array, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use datafusion::common::plan_err;
use datafusion::error::Result;
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
};

use super::blame;
use super::decode::{Column, Numbers, ScoreLists, out_of_range};
use super::plan::ANY_ARGUMENTS;
use super::spec::is_plain;
use crate::arrays::item_type;
use crate::summary;

pub fn functions() -> impl Iterator<Item = ScalarUDF> {
    [Scalar::Argmax, Scalar::ScoreOf]
        .into_iter()
        .map(ScalarUDF::from)
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Scalar {
    Argmax,
    ScoreOf,
}

impl ScalarUDFImpl for Scalar {
    fn name(&self) -> &str {
        match self {
            Self::Argmax => "argmax",
            Self::ScoreOf => "score_of",
        }
    }

    fn signature(&self) -> &Signature {
        &ANY_ARGUMENTS
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        let is_list = |kind: &DataType| kind.is_null() || item_type(kind).is_some_and(is_plain);
        match (self, arguments) {
            (Self::Argmax, [scores]) if is_list(scores) => Ok(DataType::Int64),
            // A Float32 stays one, so that it compares with a threshold as its list would.
            (Self::ScoreOf, [scores, label]) if is_list(scores) && is_plain(label) => {
                Ok(match item_type(scores) {
                    Some(DataType::Float32) => DataType::Float32,
                    _ => DataType::Float64,
                })
            }
            (Self::Argmax, _) => plan_err!("argmax: takes one list of scores, such as [a, b, c]"),
            (Self::ScoreOf, _) => plan_err!("score_of: takes a list of scores and a 0-based label"),
        }
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let arrays = ColumnarValue::values_to_arrays(&call.args)?;
        if arrays.iter().any(|array| array.data_type().is_null()) {
            return Ok(arrow::array::new_null_array(call.return_type(), arrays[0].len()).into());
        }
        let scores = Column {
            name: "its argument",
            array: Arc::clone(&arrays[0]),
        };
        let result = match self {
            Self::Argmax => argmax(&scores),
            Self::ScoreOf => score_of(
                &scores,
                Column {
                    name: "the label",
                    array: Arc::clone(&arrays[1]),
                },
            ),
        };
        Ok(cast(
            &result.map_err(|error| blame(self.name(), error))?,
            call.return_type(),
        )?
        .into())
    }
}

fn argmax(scores: &Column) -> summary::Result<ArrayRef> {
    let (lists, nulls) = (ScoreLists::read(scores)?, scores.array.logical_nulls());
    let indices =
        (0..scores.array.len()).map(|row| match nulls.as_ref().is_some_and(|n| n.is_null(row)) {
            true => Ok(None),
            false => Ok(lists.get(row)?.argmax().map(|index| index as i64)),
        });
    Ok(Arc::new(indices.collect::<summary::Result<Int64Array>>()?))
}

fn score_of(scores: &Column, labels: Column) -> summary::Result<ArrayRef> {
    let nulls = [scores, &labels].map(|column| column.array.logical_nulls());
    let (lists, indices) = (ScoreLists::read(scores)?, Numbers::read(&labels)?.reals());
    let score = |(row, &index): (usize, &f64)| {
        if nulls.iter().flatten().any(|nulls| nulls.is_null(row)) {
            return Ok(None);
        }
        let list = lists.get(row)?;
        match index.fract() == 0.0 && (0.0..list.len() as f64).contains(&index) {
            true => Ok(Some(list.at(index as usize))),
            false => Err(out_of_range(labels.name, index, list.len())),
        }
    };
    Ok(Arc::new(
        indices
            .iter()
            .enumerate()
            .map(score)
            .collect::<summary::Result<Float64Array>>()?,
    ))
}
