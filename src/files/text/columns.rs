//! The columns of a text table: learning their types from chunks, and reading chunks as those types.

use std::collections::HashMap;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field};
use arrow::error::ArrowError;
use serde::{Deserialize, Serialize};

use super::builder::Builder;
use super::cell::Forms;
use super::chunks::Chunk;
use super::json::{self, Members, Node, Shape};
use super::kind::{Decimal, Kind};
use super::layout::Layout;
use super::totals::data_rows;
use super::{Fault, MAX_COLUMNS};

/// A type that the user gave to a column.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Declared(pub DataType);

impl TryFrom<String> for Declared {
    type Error = ArrowError;

    fn try_from(text: String) -> Result<Self, ArrowError> {
        text.parse().map(Self)
    }
}

impl From<Declared> for String {
    fn from(declared: Declared) -> Self {
        declared.0.to_string()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub declared: Option<Declared>,
    shape: Shape,
}

impl Column {
    fn named(name: &str) -> Self {
        let name = name.into();
        Self {
            name,
            ..Self::default()
        }
    }

    fn declared(&self) -> Option<&DataType> {
        self.declared.as_ref().map(|declared| &declared.0)
    }
}

/// What is known of each column, from the chunks seen so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Columns {
    pub list: Vec<Column>,
    /// The decimal mark, if it is no matter for a guess.
    decimal: Option<u8>,
}

/// How one file holds a table's columns.
pub enum Syntax {
    /// With the position in the file of each of the table's columns.
    Delimited(Box<Layout>, Vec<usize>),
    Json,
}

impl Columns {
    /// The columns of a file with this layout. JSON has none, and shows its keys row by row.
    pub fn new(layout: Option<&Layout>) -> Self {
        Self {
            list: layout
                .iter()
                .flat_map(|layout| &layout.names)
                .map(|name| Column::named(name))
                .collect(),
            decimal: layout.map_or(Some(b'.'), |layout| layout.dialect.decimal),
        }
    }

    fn decimal(&self) -> Decimal {
        let has_commas =
            |column: &Column| Kind::of(column.shape.forms, Decimal::Unknown) == Kind::Float(b',');
        match self.decimal {
            Some(mark) => Decimal::Given(mark),
            None if self.list.iter().any(has_commas) => Decimal::CommasNearby,
            None => Decimal::Unknown,
        }
    }

    fn kinds(&self) -> impl Iterator<Item = Kind> {
        let decimal = self.decimal();
        self.list
            .iter()
            .map(move |column| Kind::chosen(column.shape.forms, decimal, column.declared()))
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.list.iter().zip(self.kinds()).map(|(column, kind)| {
            let data_type = column
                .declared()
                .cloned()
                .or_else(|| column.shape.nested_type());
            Field::new(&column.name, data_type.unwrap_or(kind.data_type()), true)
        })
    }

    /// Whether both would read every cell in the same way.
    pub fn reads_like(&self, other: &Self) -> bool {
        self.kinds().eq(other.kinds()) && self.fields().eq(other.fields())
    }

    /// Learns from a chunk about the `wanted` columns and any new ones, and counts its rows.
    pub fn observe(
        &mut self,
        chunk: Chunk,
        syntax: &Syntax,
        wanted: &[usize],
    ) -> Result<usize, Fault> {
        let mut count = 0;
        match syntax {
            Syntax::Delimited(layout, positions) => {
                let grid = data_rows(chunk, layout)?;
                count = grid.rows();
                for &index in wanted {
                    let forms = &mut self.list[index].shape.forms;
                    for row in 0..count {
                        if forms.has(Forms::TEXT) {
                            break;
                        }
                        if let Some(text) = grid.text(row, positions[index]) {
                            *forms |= Forms::of(text.as_bytes().trim_ascii());
                        }
                    }
                }
            }
            Syntax::Json => {
                let mut indices = self.indices();
                json::lines(chunk.text, |line| {
                    count += 1;
                    json::members(line, |key, value| {
                        if indices.len() > MAX_COLUMNS {
                            return Err(format!(
                                "there are more than the limit of {MAX_COLUMNS} keys"
                            ));
                        }
                        self.column(key, &mut indices).shape.observe(value, 0)
                    })
                })?;
            }
        }
        Ok(count)
    }

    /// Adds what was learnt from other chunks.
    pub fn merge(&mut self, other: &Self) {
        let mut indices = self.indices();
        for column in &other.list {
            self.column(&column.name, &mut indices)
                .shape
                .merge(&column.shape);
        }
    }

    fn indices(&self) -> HashMap<String, usize> {
        self.list
            .iter()
            .map(|column| column.name.clone())
            .zip(0..)
            .collect()
    }

    fn column(&mut self, name: &str, indices: &mut HashMap<String, usize>) -> &mut Column {
        let index = indices.get(name).copied().unwrap_or_else(|| {
            indices.insert(name.into(), self.list.len());
            self.list.push(Column::named(name));
            self.list.len() - 1
        });
        &mut self.list[index]
    }
}

/// Turns one file's chunks into arrays for some columns. A cell that does not fit is a fault.
pub enum Decoder {
    Delimited(Box<Layout>, Vec<(usize, Builder)>),
    Json(Members),
}

impl Decoder {
    /// `wanted` is in ascending order.
    pub fn new(columns: &Columns, syntax: &Syntax, wanted: &[usize]) -> Self {
        match syntax {
            Syntax::Delimited(layout, positions) => {
                let decimal = columns.decimal();
                let builder = |&index: &usize| {
                    let column = &columns.list[index];
                    (
                        positions[index],
                        Builder::new(column.shape.forms, decimal, column.declared()),
                    )
                };
                Self::Delimited(layout.clone(), wanted.iter().map(builder).collect())
            }
            Syntax::Json => {
                let node = |(index, column): (usize, &Column)| {
                    let node = wanted
                        .binary_search(&index)
                        .ok()
                        .map(|_| Node::new(&column.shape, column.declared()));
                    (column.name.clone(), node)
                };
                Self::Json(Members::new(
                    columns.list.iter().enumerate().map(node).collect(),
                ))
            }
        }
    }

    /// Adds a chunk's rows, and counts them.
    pub fn decode(&mut self, chunk: Chunk) -> Result<usize, Fault> {
        let mut count = 0;
        match self {
            Self::Delimited(layout, builders) => {
                let grid = data_rows(chunk, layout)?;
                count = grid.rows();
                for (position, builder) in builders {
                    builder.extend(&grid, *position)?;
                }
            }
            Self::Json(members) => json::lines(chunk.text, |line| {
                count += 1;
                members.push(line)
            })?,
        }
        Ok(count)
    }

    /// A wanted column that was in none of the rows.
    pub fn unseen(&self) -> Option<&str> {
        match self {
            Self::Delimited(..) => None,
            Self::Json(members) => members.unseen().next(),
        }
    }

    /// Takes the rows so far.
    pub fn finish(&mut self) -> Result<Vec<ArrayRef>, ArrowError> {
        match self {
            Self::Delimited(_, builders) => builders
                .iter_mut()
                .map(|(_, builder)| builder.finish())
                .collect(),
            Self::Json(members) => members.finish(),
        }
    }
}
