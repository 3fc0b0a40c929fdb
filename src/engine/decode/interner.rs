//! One column's cells as label ids. Each distinct cell is looked at once.

use std::sync::Arc;

use arrow::array::{Array, AsArray, StructArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int32Type, Int64Type};
use foldhash::HashMap;
use itertools::Itertools;

use super::numbers::{Numbers, find};
use super::{Column, excerpt};
use crate::arrays::unpacked;
use crate::engine::lookup::Lookup;
use crate::summary::{Error, Label, LabelId, Labels, Result, invalid};

const UNSEEN: LabelId = LabelId::MAX;
/// Integers from -1 up to this are looked up in an array.
const SMALL: usize = 1 << 20;

/// How a column's text is read, and which labels it may hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spelling {
    pub lowercase: bool,
    /// `yes` and `true` are 1, `no` and `false` 0.
    pub words: bool,
    /// Text must spell a number, since it meets a column of them.
    pub numeric: bool,
    /// Only 1, 0 and -1 are allowed.
    pub binary: bool,
    /// A fraction is probably a score, so `threshold` is the remedy.
    pub predicted: bool,
    /// Many classes are allowed with an `average`.
    pub averages: bool,
}

impl Spelling {
    pub fn spell(self, mut label: Label) -> Label {
        if self.lowercase {
            label = label.lowercase();
        }
        if self.words {
            label = label.with_words_as_numbers();
        }
        label
    }

    fn admit(self, label: Label, column: &Column) -> Result<Label> {
        let name = column.name;
        let mut label = self.spell(label);
        if let Label::Text(text) = &label {
            let number = fast_float2::parse::<f64, _>(&**text).ok();
            let of_numbers = self.numeric || unpacked(column.array.data_type()).is_numeric();
            match number {
                Some(number) if of_numbers || self.binary => label = self.whole(number, column)?,
                None if self.numeric && !self.binary => invalid!(
                    "{name} holds '{}', but the labels beside it are numbers; give both columns \
                     the same kind of label",
                    excerpt(text)
                ),
                _ => {}
            }
        }
        if self.binary && !matches!(label, Label::Number(-1..=1)) {
            let label = excerpt(&label.to_string()).into_owned();
            let many = match self.averages {
                true => {
                    ", use average => 'macro' for many classes, or see each class in classification_report"
                }
                false => "",
            };
            invalid!(
                "{name} holds {label}, but binary labels are 1, true or yes against 0, -1, false \
                 or no. Name the positive class with positive => {label}{many}"
            );
        }
        Ok(label)
    }

    fn whole(self, number: f64, column: &Column) -> Result<Label> {
        Label::from_float(number).ok_or_else(|| {
            let remedy = match self.predicted {
                true => "If it is a score, add threshold => 0.5",
                false => "Round it, or check the order of the arguments",
            };
            let (name, shown) = (column.name, column.shown(number));
            match number.is_nan() {
                true => column.nan(),
                false => Error::Invalid(format!(
                    "{name} holds {shown}, which is not a label. {remedy}"
                )),
            }
        })
    }
}

#[derive(Default)]
pub struct Interner {
    pub spelling: Spelling,
    /// By the integer plus one.
    small: Vec<LabelId>,
    large: HashMap<i64, LabelId>,
    /// Text that fits in its view, by that view.
    short: HashMap<u128, LabelId>,
    long: HashMap<Box<str>, LabelId>,
    pub dictionary: Lookup,
    fields: Vec<Self>,
    tuples: HashMap<Box<[LabelId]>, LabelId>,
}

impl Interner {
    pub fn new(spelling: Spelling) -> Self {
        Self {
            spelling,
            ..Self::default()
        }
    }

    /// The id of each cell, none of which may be NULL.
    pub fn ids(&mut self, column: &Column, labels: &mut Labels) -> Result<Vec<LabelId>> {
        let array = &column.array;
        match array.data_type() {
            DataType::Boolean => Ok(array
                .as_boolean()
                .values()
                .iter()
                .map(LabelId::from)
                .collect()),
            DataType::Dictionary(..) => self.of_dictionary(column, labels),
            DataType::Struct(_) => self.of_struct(array.as_struct(), column, labels),
            kind if kind.is_integer() => match column.cast(&DataType::Int64) {
                Ok(signed) => {
                    self.of_integers(signed.as_primitive::<Int64Type>().values(), column, labels)
                }
                Err(_) => self.of_text(column, labels),
            },
            kind if kind.is_floating() => {
                let reals = Numbers::read(column)?.reals();
                match find(&reals, |real| real != real as i32 as f64) {
                    None => self.of_integers(
                        &reals.iter().map(|&r| r as i64).collect_vec(),
                        column,
                        labels,
                    ),
                    Some(_) => reals
                        .iter()
                        .map(|&r| self.admit(self.spelling.whole(r, column)?, column, labels))
                        .collect(),
                }
            }
            // Decimals and dates keep every digit as text.
            _ => self.of_text(column, labels),
        }
    }

    pub fn size(&self) -> usize {
        let hashed = self.large.capacity()
            + self.short.capacity()
            + self.long.capacity()
            + self.tuples.capacity();
        size_of_val(&self.small[..]) + 32 * hashed
    }

    fn admit(&self, label: Label, column: &Column, labels: &mut Labels) -> Result<LabelId> {
        Ok(labels.intern(self.spelling.admit(label, column)?))
    }

    fn of_integers(
        &mut self,
        integers: &[i64],
        column: &Column,
        labels: &mut Labels,
    ) -> Result<Vec<LabelId>> {
        let (mut ids, zeros_and_ones) = narrow(integers);
        if zeros_and_ones {
            return Ok(ids);
        }
        for (id, &integer) in ids.iter_mut().zip(integers) {
            *id = match self.small.get(integer.wrapping_add(1) as usize) {
                Some(&known) if known != UNSEEN => known,
                _ => self.of_unusual_integer(integer, column, labels)?,
            };
        }
        Ok(ids)
    }

    fn of_unusual_integer(
        &mut self,
        integer: i64,
        column: &Column,
        labels: &mut Labels,
    ) -> Result<LabelId> {
        if let Some(&id) = self.large.get(&integer) {
            return Ok(id);
        }
        let id = self.admit(Label::Number(integer.into()), column, labels)?;
        match integer.wrapping_add(1) as usize {
            // The array stays in proportion to the labels that it holds.
            index if index < SMALL.min(4096 + 64 * labels.all().len()) => {
                self.small.resize(self.small.len().max(index + 1), UNSEEN);
                self.small[index] = id;
            }
            _ => _ = self.large.insert(integer, id),
        }
        Ok(id)
    }

    fn of_text(&mut self, column: &Column, labels: &mut Labels) -> Result<Vec<LabelId>> {
        let cells = column.cast(&DataType::Utf8View)?;
        let cells = cells.as_string_view();
        let mut ids = Vec::with_capacity(cells.len());
        for (row, view) in cells.views().iter().enumerate() {
            let is_short = *view as u32 <= 12;
            let known = if is_short {
                self.short.get(view)
            } else {
                self.long.get(cells.value(row))
            };
            ids.push(match known {
                Some(&id) => id,
                None => {
                    let id = self.admit(Label::from_text(cells.value(row)), column, labels)?;
                    match is_short {
                        true => self.short.insert(*view, id),
                        false => self.long.insert(cells.value(row).into(), id),
                    };
                    id
                }
            });
        }
        Ok(ids)
    }

    fn of_dictionary(&mut self, column: &Column, labels: &mut Labels) -> Result<Vec<LabelId>> {
        let dictionary = column.array.as_any_dictionary();
        let keys = cast(dictionary.keys(), &DataType::Int32)?;
        let keys = keys.as_primitive::<Int32Type>().values();
        let mut lookup = std::mem::take(&mut self.dictionary);
        let ids = lookup.get(keys, dictionary.values(), |new| {
            self.ids(&column.with(new), labels)
        });
        self.dictionary = lookup;
        ids
    }

    fn of_struct(
        &mut self,
        array: &StructArray,
        column: &Column,
        labels: &mut Labels,
    ) -> Result<Vec<LabelId>> {
        let spelling = self.spelling;
        self.fields
            .resize_with(array.num_columns(), || Self::new(spelling));
        let fields = self.fields.iter_mut().zip(array.columns());
        let fields: Vec<_> = fields
            .map(|(own, field)| own.ids(&column.with(Arc::clone(field)), labels))
            .try_collect()?;
        let mut parts = Vec::new();
        let id = |row: usize| {
            parts.clear();
            parts.extend(fields.iter().map(|field| field[row]));
            if let Some(&id) = self.tuples.get(&parts[..]) {
                return id;
            }
            let id = labels.intern(Label::Tuple(
                parts.iter().map(|&part| labels.get(part).clone()).collect(),
            ));
            self.tuples.insert(parts[..].into(), id);
            id
        };
        Ok((0..array.len()).map(id).collect())
    }
}

/// The low half of each integer, and whether all are 0 or 1, which are their own ids.
#[multiversion::multiversion(targets = "simd")]
fn narrow(integers: &[i64]) -> (Vec<LabelId>, bool) {
    let (mut ids, mut all_bits) = (vec![0; integers.len()], 0);
    for (id, &integer) in ids.iter_mut().zip(integers) {
        *id = integer as LabelId;
        all_bits |= integer;
    }
    (ids, all_bits >> 1 == 0)
}
