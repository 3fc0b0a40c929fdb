//! Arrow columns as the plain numbers that summaries take, or an error that shows the cell.

mod interner;
mod labeller;
mod lists;
mod numbers;
mod rows;

use std::borrow::Cow;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;

pub use labeller::Labeller;
pub use lists::{ScoreLists, out_of_range};
pub use numbers::{Numbers, find, in_own_precision, scale};
pub use rows::Rows;

use super::witness::Witness;
use crate::arrays::strict_cast;
use crate::summary::{Error, Result, Workspace};

/// One argument of one batch.
#[derive(Clone)]
pub struct Column<'a> {
    /// Its SQL, for messages.
    pub name: &'a str,
    pub array: ArrayRef,
}

impl Column<'_> {
    fn with(&self, array: ArrayRef) -> Self {
        Self {
            name: self.name,
            array,
        }
    }

    fn cast(&self, kind: &DataType) -> Result<ArrayRef> {
        if self.array.data_type() == kind {
            return Ok(self.array.clone());
        }
        let cast = strict_cast(&self.array, kind);
        cast.map_err(|error| Error::Invalid(format!("cannot read {}: {error}", self.name)))
    }

    fn nan(&self) -> Error {
        let name = self.name;
        Error::Invalid(format!(
            "{name} holds NaN; to skip those rows, add WHERE NOT isnan({name})"
        ))
    }
}

/// Rows on their way into an accumulator, with all that decoding them needs.
pub struct Batch<'a> {
    pub rows: &'a Rows<'a>,
    pub labeller: &'a mut Labeller,
    pub witnesses: &'a mut [Witness],
    pub workspace: &'a Workspace,
}

impl Batch<'_> {
    /// Shows each row's witness to its group.
    #[inline]
    fn testify(&mut self, witnesses: impl Iterator<Item = Witness>) {
        match self.witnesses {
            [only] => *only = witnesses.fold(*only, Witness::and),
            _ => {
                for (&group, witness) in self.rows.groups.iter().zip(witnesses) {
                    self.witnesses[group] = self.witnesses[group].and(witness);
                }
            }
        }
    }

    /// Whether it is cheap to tell that every group has seen `sign`, so that rows need not say so.
    fn all_saw(&self, sign: u32) -> bool {
        self.witnesses.len() * 4 < self.rows.groups.len()
            && self.witnesses.iter().all(|w| w.saw(sign))
    }
}

/// Text from a cell, cut short for a message.
fn excerpt(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
