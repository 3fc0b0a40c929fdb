//! A flat result, read by the names of its columns.

use std::collections::HashMap;

use arrow::array::{Float64Array, RecordBatch};
use arrow::datatypes::{DataType, Schema};
use itertools::Itertools;

use crate::arrays::is_text;
use crate::shell::engine::Rows;
use crate::shell::failure::Outcome;
use crate::shell::output::{cells, spread};

pub struct Frame {
    batch: RecordBatch,
    /// The call that the fields came from, when the result was one nested column.
    pub source: Option<String>,
}

/// Rows that share their keys, and the name of those keys.
pub type Group = (String, Vec<usize>);

/// The columns `key`, `key_2` and so on, and the structs' fields of that name. Each comes with
/// what tells it from the others: its number, or its struct.
pub fn positions<'a>(schema: &'a Schema, key: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    let mark = move |name: &'a str| match name.strip_prefix(key) {
        Some("") => Some("1"),
        Some(rest)
            if rest
                .strip_prefix('_')
                .is_some_and(|it| it.parse::<u8>().is_ok()) =>
        {
            Some(&rest[1..])
        }
        _ => name.strip_suffix(key)?.strip_suffix('.'),
    };
    let fields = schema.fields().iter().enumerate();
    fields.filter_map(move |(position, field)| Some((position, mark(field.name())?)))
}

impl Frame {
    pub fn new(rows: Rows) -> Outcome<Self> {
        let nested = rows.schema.fields().iter();
        let nested = nested.filter(|field| field.data_type().is_nested());
        let source = nested.exactly_one().ok().map(|field| field.name().clone());
        let batch = spread::rows(rows)?.concat()?;
        Ok(Self { batch, source })
    }

    pub fn rows(&self) -> usize {
        self.batch.num_rows()
    }

    pub fn columns(&self) -> std::ops::Range<usize> {
        0..self.batch.num_columns()
    }

    pub fn name(&self, column: usize) -> &str {
        self.batch.schema_ref().field(column).name()
    }

    pub fn kind(&self, column: usize) -> &DataType {
        self.batch.column(column).data_type()
    }

    pub fn find(&self, key: &str) -> Option<usize> {
        Some(self.find_all(key).next()?.0)
    }

    pub fn find_all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
        positions(self.batch.schema_ref(), key)
    }

    pub fn find_number(&self, key: &str) -> Option<usize> {
        self.find(key)
            .filter(|column| self.kind(*column).is_numeric())
    }

    /// The columns that are none of these.
    pub fn others(&self, keys: &[&str]) -> Vec<usize> {
        let own = keys.iter().filter_map(|key| self.find(key)).collect_vec();
        self.columns().filter(|it| !own.contains(it)).collect()
    }

    /// A column's finite numbers; anything else is NULL.
    pub fn numbers(&self, column: usize) -> Outcome<Float64Array> {
        let numbers = cells::floats(self.batch.column(column))?;
        Ok(numbers.unary_opt(|number| number.is_finite().then_some(number)))
    }

    pub fn texts(&self, column: usize) -> Outcome<Vec<String>> {
        let texts = cells::texts(self.batch.column(column), None)?.into_iter();
        Ok(texts.map(|text| text.unwrap_or("NULL".into())).collect())
    }

    /// The rows by their values in `keys`, in order of first appearance.
    pub fn groups(&self, keys: &[usize]) -> Outcome<Vec<Group>> {
        let columns: Vec<_> = keys.iter().map(|key| self.texts(*key)).try_collect()?;
        let mut groups: Vec<Group> = Vec::new();
        let mut places = HashMap::new();
        for row in 0..self.rows() {
            let values = columns.iter().map(|column| &column[row]).collect_vec();
            let place = *places.entry(values).or_insert_with_key(|values| {
                let part = |(key, value): (&usize, &&String)| match is_text(self.kind(*key)) {
                    true => value.to_string(),
                    false => format!("{} {value}", self.name(*key)),
                };
                groups.push((keys.iter().zip(values).map(part).join(", "), Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(row);
        }
        Ok(groups)
    }
}
