//! The types of results, and their flat numbers as Arrow arrays.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, ListArray, StringArray, StructArray,
    UInt64Array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, Fields};
use itertools::Itertools;

use super::spec::{Recipe, Types};
use crate::arrays::unpacked;
use crate::metrics::parameters::POSITIVE;
use crate::metrics::{Column, ColumnKind, Function, Output, Role, Shape};
use crate::summary::{Error, Label, LabelId, Labels, Result, invalid};

pub fn result_type(function: &Function, types: &Types, has_positive: bool) -> DataType {
    let column_type = |kind| match kind {
        ColumnKind::Real => DataType::Float64,
        ColumnKind::Count if types.has(Role::Weight) => DataType::Float64,
        ColumnKind::Count => DataType::Int64,
        ColumnKind::Class if has_positive => DataType::Boolean,
        ColumnKind::Class => class_type(types),
        ColumnKind::Group => types.get(Role::Group).map_or(DataType::Null, label_type),
    };
    let field = |Column(name, kind): &Column| Field::new(*name, column_type(*kind), true);
    let record = |columns: &[Column]| DataType::Struct(columns.iter().map(field).collect());
    match function.shape() {
        Shape::Single(kind) => column_type(kind),
        Shape::Record(columns) => record(columns),
        Shape::Rows(columns) => DataType::new_list(record(columns), true),
    }
}

impl Recipe {
    /// The type of its one call's result, or a struct with a field for each call.
    pub fn result_type(&self) -> DataType {
        let types = self.call_types().exactly_one();
        types.unwrap_or_else(|several| {
            DataType::Struct(several.enumerate().map(call_field).collect())
        })
    }

    fn call_types(&self) -> impl Iterator<Item = DataType> {
        let calls = self.spec.calls.iter();
        calls.map(|call| result_type(call.function, &self.types, call.options.has(&POSITIVE)))
    }

    /// The outputs of its calls as one array, of [`result_type`](Self::result_type).
    pub fn to_array(&self, outputs: &[Output], labels: &Labels) -> Result<ArrayRef> {
        let outputs = outputs.iter().zip(self.call_types());
        let mut arrays: Vec<_> = outputs
            .map(|(output, kind)| to_array(output, &kind, labels))
            .try_collect()?;
        Ok(match arrays.len() {
            1 => arrays.remove(0),
            _ => Arc::new(StructArray::new(
                self.call_types().enumerate().map(call_field).collect(),
                arrays,
                None,
            )),
        })
    }
}

fn call_field((place, kind): (usize, DataType)) -> Field {
    Field::new(field_name(place), kind, true)
}

/// The name of a call's field in the result of fused calls.
pub fn field_name(place: usize) -> String {
    format!("c{place}")
}

fn class_type(types: &Types) -> DataType {
    let truth = types.get(Role::Truth).unwrap_or(&DataType::Null);
    match types.labels().find(|kind| kind.is_numeric()) {
        _ if truth.is_numeric() => label_type(truth),
        _ if types.has_boolean_labels() => DataType::Boolean,
        Some(number) => label_type(number),
        None => DataType::Utf8,
    }
}

fn label_type(kind: &DataType) -> DataType {
    match unpacked(kind) {
        kind @ (DataType::Boolean | DataType::UInt64) => kind.clone(),
        kind if kind.is_numeric() => DataType::Int64,
        DataType::Struct(fields) => {
            let field =
                |field: &Arc<Field>| Field::new(field.name(), label_type(field.data_type()), true);
            DataType::Struct(fields.iter().map(field).collect())
        }
        _ => DataType::Utf8,
    }
}

/// One value for each group that `output` has ended.
fn to_array(output: &Output, kind: &DataType, labels: &Labels) -> Result<ArrayRef> {
    let width = output.shape.width();
    let column = |index: usize, role: ColumnKind, kind: &DataType| {
        let cells = output.cells.chunks_exact(width).map(|row| row[index]);
        match (role, kind) {
            (ColumnKind::Class | ColumnKind::Group, _) => label_array(
                &cells.map(|id| labels.get(id as LabelId)).collect_vec(),
                kind,
            ),
            (_, DataType::Int64) => {
                let counts = cells.map(|count| (!count.is_nan()).then_some(count as i64));
                Ok(Arc::new(counts.collect::<Int64Array>()) as ArrayRef)
            }
            _ => {
                // Adding zero turns -0.0 into 0.0.
                let values = cells.map(|value| value + 0.0).collect_vec();
                let defined = values.iter().map(|value| !value.is_nan()).collect();
                Ok(Arc::new(Float64Array::new(values.into(), Some(defined))) as ArrayRef)
            }
        }
    };
    let record = |fields: &Fields, nulls| {
        let columns = output.shape.columns().iter().zip(fields).enumerate();
        let columns = columns.map(|(index, (own, field))| column(index, own.1, field.data_type()));
        Ok::<_, Error>(Arc::new(StructArray::new(
            fields.clone(),
            columns.try_collect()?,
            nulls,
        )))
    };
    match (output.shape, kind) {
        (Shape::Single(role), _) => column(0, role, kind),
        (_, DataType::Struct(fields)) => {
            let defined = output
                .cells
                .chunks_exact(width)
                .map(|row| row.iter().any(|v| !v.is_nan()));
            Ok(record(fields, Some(defined.collect()))?)
        }
        (_, DataType::List(item)) => {
            let DataType::Struct(fields) = item.data_type() else {
                invalid!("cannot return {kind}")
            };
            if i32::try_from(output.cells.len() / width).is_err() {
                invalid!("the result has more than 2^31 rows; thin it with max_points => 1000");
            }
            let offsets = OffsetBuffer::from_lengths(output.lengths.iter().copied());
            let defined: NullBuffer = output.lengths.iter().map(|&length| length > 0).collect();
            Ok(Arc::new(ListArray::new(
                Arc::clone(item),
                offsets,
                record(fields, None)?,
                Some(defined),
            )))
        }
        _ => invalid!("cannot return {kind}"),
    }
}

fn label_array(labels: &[&Label], kind: &DataType) -> Result<ArrayRef> {
    fn numbers<N: TryFrom<i128>>(labels: &[&Label]) -> Result<Vec<N>> {
        let number = |label: &&Label| {
            if let Label::Number(number) = label
                && let Ok(number) = N::try_from(*number)
            {
                return Ok(number);
            }
            invalid!("the label {label} does not fit 64 bits; cast its column to text")
        };
        labels.iter().map(number).collect()
    }
    Ok(match kind {
        DataType::Boolean => {
            let flags = labels.iter().map(|&label| *label == Label::Number(1));
            Arc::new(BooleanArray::from(flags.collect_vec()))
        }
        DataType::Int64 => Arc::new(Int64Array::from(numbers::<i64>(labels)?)),
        DataType::UInt64 => Arc::new(UInt64Array::from(numbers::<u64>(labels)?)),
        DataType::Struct(fields) => {
            let column = |(index, field): (usize, &Arc<Field>)| {
                let parts = labels.iter().map(|&label| match label {
                    Label::Tuple(parts) => &parts[index],
                    other => other,
                });
                label_array(&parts.collect_vec(), field.data_type())
            };
            let columns = fields.iter().enumerate().map(column).try_collect()?;
            Arc::new(StructArray::new(fields.clone(), columns, None))
        }
        _ => Arc::new(StringArray::from_iter_values(labels.iter().map(
            |label| match label {
                Label::Text(text) => text.to_string(),
                other => other.to_string(),
            },
        ))),
    })
}
