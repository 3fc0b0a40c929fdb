//! Structs into columns and lists of structs into rows, for the formats that are flat.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, UInt64Array};
use arrow::compute::{cast, is_null, nullif, take};
use arrow::datatypes::{DataType, Field, Fields, Schema};
use arrow::error::Result;
use itertools::Itertools;

use crate::arrays::item_type;
use crate::naming::distinct;
use crate::shell::engine::Rows;
use crate::shell::failure::Outcome;

type Column = (String, ArrayRef);
/// The items of a list of structs, and which of them each row has.
type Items = (ArrayRef, Vec<Range<usize>>);

/// Makes a result flat. Other lists stay in their cells.
pub fn rows(rows: Rows) -> Outcome<Rows> {
    let schema = batch(&RecordBatch::new_empty(rows.schema))?.schema();
    let batches = Box::new(rows.batches.map(|next| Ok(batch(&next?)?)));
    Ok(distinct_names(Rows { schema, batches }))
}

/// Gives a repeated name `_2`, `_3` and so on, since a reader of JSON or Parquet keeps only one.
pub fn distinct_names(rows: Rows) -> Rows {
    let fields = rows.schema.fields();
    let names = distinct(&fields.iter().map(|it| it.name().as_str()).collect_vec());
    let fields = fields
        .iter()
        .zip(names)
        .map(|(field, name)| Field::clone(field).with_name(name));
    let schema = Arc::new(Schema::new(fields.collect_vec()));
    if schema.fields() == rows.schema.fields() {
        return rows;
    }
    let named = schema.clone();
    let batches = rows.batches.map(move |batch| {
        Ok(RecordBatch::try_new(
            named.clone(),
            batch?.columns().to_vec(),
        )?)
    });
    Rows {
        schema,
        batches: Box::new(batches),
    }
}

fn batch(batch: &RecordBatch) -> Result<RecordBatch> {
    let fields = batch.schema_ref().fields().iter();
    let mut columns = fields
        .map(|field| field.name().clone())
        .zip(batch.columns().iter().cloned())
        .collect_vec();
    let mut is_outermost = true;
    while columns.iter().any(|column| members(column).is_some()) {
        columns = open_structs(open_lists(columns)?, is_outermost)?;
        is_outermost = false;
    }
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for (name, mut array) in columns {
        if let DataType::Dictionary(_, values) = array.data_type() {
            array = cast(&array, values)?;
        }
        fields.push(Field::new(name, array.data_type().clone(), true));
        arrays.push(array);
    }
    RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays)
}

/// The fields of a struct, or of the structs in a list.
fn members((_, array): &Column) -> Option<&Fields> {
    match item_type(array.data_type()).unwrap_or(array.data_type()) {
        DataType::Struct(fields) if !fields.is_empty() => Some(fields),
        _ => None,
    }
}

fn list_items(column: &Column) -> Result<Option<Items>> {
    let Some(item) = members(column).and(item_type(column.1.data_type())) else {
        return Ok(None);
    };
    let lists = cast(&column.1, &DataType::new_large_list(item.clone(), true))?;
    let (lists, offsets) = (lists.as_list::<i64>(), lists.as_list::<i64>().offsets());
    let range =
        |row| offsets[row] as usize..offsets[row + usize::from(lists.is_valid(row))] as usize;
    Ok(Some((
        lists.values().clone(),
        (0..lists.len()).map(range).collect(),
    )))
}

/// Gives each item a row. Lists run side by side, and an empty one keeps its group's row.
fn open_lists(columns: Vec<Column>) -> Result<Vec<Column>> {
    let lists: Vec<_> = columns.iter().map(list_items).try_collect()?;
    if lists.iter().all(Option::is_none) {
        return Ok(columns);
    }
    let least = usize::from(lists.iter().any(Option::is_none));
    let height = |row: usize| {
        let lengths = lists.iter().flatten().map(|(_, ranges)| ranges[row].len());
        lengths.fold(least, usize::max)
    };
    let cells = (0..columns[0].1.len())
        .flat_map(|row| (0..height(row)).map(move |item| (row, item)))
        .collect_vec();
    let open = |((name, array), list): (Column, &Option<Items>)| {
        let index = |&(row, item): &(usize, usize)| match list {
            Some((_, ranges)) => ranges[row].clone().nth(item).map(|at| at as u64),
            None => Some(row as u64),
        };
        let source = list.as_ref().map_or(&array, |(items, _)| items);
        let indices: UInt64Array = cells.iter().map(index).collect();
        Ok((name, take(source, &indices, None)?))
    };
    columns.into_iter().zip(&lists).map(open).collect()
}

/// Gives each field a column: `low` where one struct leaves no doubt, and else `name.low`.
fn open_structs(columns: Vec<Column>, is_outermost: bool) -> Result<Vec<Column>> {
    let is_free = |field: &Arc<Field>| columns.iter().all(|(name, _)| name != field.name());
    let only = columns.iter().filter_map(members).exactly_one().ok();
    // Beside another metric, `low` and `high` would seem to be its interval.
    let is_alone = !columns
        .iter()
        .any(|(_, array)| array.data_type().is_floating());
    let is_plain =
        is_outermost && is_alone && only.is_some_and(|fields| fields.iter().all(is_free));
    let mut opened = Vec::new();
    for column in &columns {
        let (name, array) = column;
        let Some(fields) = members(column) else {
            opened.push(column.clone());
            continue;
        };
        let absent = is_null(array)?;
        for (field, values) in fields.iter().zip(array.as_struct().columns()) {
            let name = match is_plain {
                true => field.name().clone(),
                false => format!("{name}.{}", field.name()),
            };
            opened.push((name, nullif(values, &absent)?));
        }
    }
    Ok(opened)
}
