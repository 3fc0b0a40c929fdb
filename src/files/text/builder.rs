//! The cells of one column into an array.

use arrow::array::{
    ArrayBuilder, ArrayRef, BooleanBuilder, Float64Builder, Int64Builder, ListBuilder, NullBuilder,
    PrimitiveBuilder, StringViewBuilder,
};
use arrow::datatypes::{ArrowPrimitiveType, DataType};
use arrow::error::ArrowError;

use super::cell::{self, Forms, Item};
use super::grid::Grid;
use super::kind::{Decimal, Kind};
use super::texts::Texts;
use super::{Fault, excerpt};
use crate::arrays::strict_cast;

const NANOSECONDS_A_DAY: i64 = 86_400_000_000_000;

enum Values {
    Nulls(NullBuilder),
    Booleans(BooleanBuilder),
    /// Dates and times too.
    Integers(Int64Builder),
    Floats(Float64Builder),
    Texts(Texts),
    IntegerLists(ListBuilder<Int64Builder>),
    FloatLists(ListBuilder<Float64Builder>),
    TextLists(ListBuilder<StringViewBuilder>),
}

/// Reads cells as one type, and refuses any that would have changed the choice of that type.
pub struct Builder {
    kind: Kind,
    values: Values,
    forms: Forms,
    decimal: Decimal,
    declared: Option<DataType>,
}

impl Builder {
    /// For a column that was seen to hold `forms`, and that the user may have given a type.
    pub fn new(forms: Forms, decimal: Decimal, declared: Option<&DataType>) -> Self {
        let kind = Kind::chosen(forms, decimal, declared);
        Self {
            kind,
            values: Values::new(kind, 0),
            forms,
            decimal,
            declared: declared.cloned(),
        }
    }

    pub fn holds_text(&self) -> bool {
        self.kind == Kind::Text
    }

    /// Adds a column of cells. After a fault this is of no more use.
    pub fn extend(&mut self, grid: &Grid, column: usize) -> Result<(), Fault> {
        // The user's own word for a missing value may be a number.
        let is_plain = grid.layout.dialect.nulls.is_empty();
        let mut row = 0;
        loop {
            let cells = (grid, column, row);
            row += match (&mut self.values, self.kind) {
                (Values::Integers(values), Kind::Integer) if is_plain => {
                    push_run(values, cells, plain_integer)
                }
                (Values::Floats(values), Kind::Float(b'.')) if is_plain => {
                    push_run(values, cells, plain_float)
                }
                (Values::Texts(values), Kind::Text) => values.extend(grid, column),
                _ => 0,
            };
            if row == grid.rows() {
                return Ok(());
            }
            if self.push(grid.text(row, column).as_deref()).is_none() {
                let cause = self.complaint(&grid.layout.names[column], grid.raw(row, column));
                return Err(grid.fault(row, cause));
            }
            row += 1;
        }
    }

    /// Adds a number or a Boolean if it is spelled in the usual way.
    fn push_plain(&mut self, text: &[u8]) -> Option<()> {
        match (&mut self.values, self.kind) {
            (Values::Integers(values), Kind::Integer) => values.append_value(plain_integer(text)?),
            (Values::Floats(values), Kind::Float(b'.')) => values.append_value(plain_float(text)?),
            (Values::Floats(values), Kind::Float(_)) => {
                values.append_value(plain_comma_float(text)?)
            }
            (Values::Booleans(values), _) => values.append_value(cell::boolean(text)?),
            _ => return None,
        }
        Some(())
    }

    /// Adds a cell that has lost its quotes and padding.
    pub fn push(&mut self, text: Option<&str>) -> Option<()> {
        let is_missing =
            |text: &&str| self.kind == Kind::Spelled && cell::is_missing(text.as_bytes());
        let Some(text) = text.filter(|text| !is_missing(text)) else {
            self.values.append_null();
            return Some(());
        };
        let bytes = text.as_bytes();
        if let Values::Texts(values) = &mut self.values {
            values.append_value(text);
            return (self.kind != Kind::Words || Forms::of(bytes.trim_ascii()).only(Forms::EMPTY))
                .then_some(());
        }
        let bytes = bytes.trim_ascii();
        if self.push_plain(bytes).is_some() {
            return Some(());
        }
        if let (Values::FloatLists(lists), [b'[', ..]) = (&mut self.values, bytes) {
            return push_list(lists, bytes, |items, item| {
                let value = bare(item, |text| plain_float(text).or_else(|| float_item(text)))?;
                items.append_option(value);
                Some(())
            });
        }
        let form = Forms::of(bytes);
        let fits = self.declared.is_some()
            || (self.forms | form) == self.forms
            || Kind::of(self.forms | form, self.decimal) == self.kind;
        if fits && form.only(Forms::EMPTY) {
            self.values.append_null();
            return Some(());
        }
        fits.then(|| self.convert(bytes, form))?
    }

    fn convert(&mut self, text: &[u8], form: Forms) -> Option<()> {
        match (&mut self.values, self.kind) {
            (Values::Booleans(values), _) => values.append_value(match text {
                b"0" | b"1" => text == b"1",
                _ => cell::boolean(text)?,
            }),
            (Values::Integers(values), Kind::Integer) => {
                values.append_value(cell::integer(text).or_else(|| {
                    let whole = std::str::from_utf8(text).ok()?.strip_suffix(".0")?;
                    whole.parse().ok()
                })?)
            }
            (Values::Integers(values), kind) => {
                values.append_value(match (cell::time(text)?, kind) {
                    ((Forms::DATE, days), Kind::Date) => days,
                    ((Forms::DATE, days), _) => days.checked_mul(NANOSECONDS_A_DAY)?,
                    (_, Kind::Date) => return None,
                    ((_, nanoseconds), _) => nanoseconds,
                })
            }
            (Values::Floats(values), Kind::Float(mark)) => {
                values.append_value(cell::float(text, mark)?)
            }
            (Values::Floats(values), Kind::BooleanOrNan) => {
                values.append_value(cell::boolean(text).map_or(f64::NAN, f64::from));
            }
            (Values::Floats(values), _) => {
                // Under either mark, so that the error shows a cell that is unclear itself.
                let is_clear = !form.has(Forms::COMMA_OR_THOUSANDS | Forms::POINT_OR_THOUSANDS);
                let value = cell::float(text, b'.').or_else(|| cell::float(text, b','));
                values.append_value(value.filter(|_| is_clear)?);
            }
            (Values::IntegerLists(lists), _) => push_list(lists, text, |items, item| {
                items.append_option(bare(item, cell::integer)?);
                Some(())
            })?,
            (Values::TextLists(lists), _) => push_list(lists, text, |items, item| {
                match item {
                    Item::Quoted(text) => items.append_value(std::str::from_utf8(&text).ok()?),
                    Item::Bare(word) => cell::is_missing(word).then(|| items.append_null())?,
                }
                Some(())
            })?,
            (Values::Nulls(_) | Values::Texts(_) | Values::FloatLists(_), _) => return None,
        }
        Some(())
    }

    /// Why `cell` was refused.
    fn complaint(&self, column: &str, cell: &[u8]) -> String {
        let cell = excerpt(cell);
        if self.kind == Kind::Unclear {
            return format!(
                "{cell} in column {column} could have a decimal mark or a thousands mark; \
                 say which with read_csv(…, decimal => ',') or decimal => '.'"
            );
        }
        let data_type = self.declared.clone().unwrap_or(self.kind.data_type());
        format!("{cell} in column {column} does not fit the type {data_type}")
    }

    /// Takes the cells so far.
    pub fn finish(&mut self) -> Result<ArrayRef, ArrowError> {
        let array = self.values.finish();
        self.values = Values::new(self.kind, array.len() + array.len() / 8);
        let array = strict_cast(&array, &self.kind.data_type())?;
        match &self.declared {
            Some(data_type) => strict_cast(&array, data_type),
            None => Ok(array),
        }
    }
}

impl Values {
    fn new(kind: Kind, rows: usize) -> Self {
        match kind {
            Kind::Empty => Self::Nulls(NullBuilder::new()),
            Kind::Boolean => Self::Booleans(BooleanBuilder::with_capacity(rows)),
            Kind::Integer | Kind::Date | Kind::Time | Kind::ZonedTime => {
                Self::Integers(Int64Builder::with_capacity(rows))
            }
            Kind::BooleanOrNan | Kind::Float(_) | Kind::Unclear => {
                Self::Floats(Float64Builder::with_capacity(rows))
            }
            Kind::Words | Kind::Text | Kind::Spelled => Self::Texts(Texts::with_capacity(rows)),
            Kind::IntegerList => Self::IntegerLists(ListBuilder::default()),
            Kind::FloatList => Self::FloatLists(ListBuilder::default()),
            Kind::TextList => Self::TextLists(ListBuilder::default()),
        }
    }

    fn finish(&mut self) -> ArrayRef {
        let values: &mut dyn ArrayBuilder = match self {
            Self::Nulls(values) => values,
            Self::Booleans(values) => values,
            Self::Integers(values) => values,
            Self::Floats(values) => values,
            Self::Texts(values) => return values.finish(),
            Self::IntegerLists(values) => values,
            Self::FloatLists(values) => values,
            Self::TextLists(values) => values,
        };
        values.finish()
    }

    fn append_null(&mut self) {
        match self {
            Self::Nulls(values) => values.append_null(),
            Self::Booleans(values) => values.append_null(),
            Self::Integers(values) => values.append_null(),
            Self::Floats(values) => values.append_null(),
            Self::Texts(values) => values.append_null(),
            Self::IntegerLists(values) => values.append_null(),
            Self::FloatLists(values) => values.append_null(),
            Self::TextLists(values) => values.append_null(),
        }
    }
}

/// Adds the cells of a column from row `first` for as long as they parse, and counts them.
fn push_run<T: ArrowPrimitiveType>(
    values: &mut PrimitiveBuilder<T>,
    (grid, column, first): (&Grid, usize, usize),
    parse: impl Fn(&[u8]) -> Option<T::Native>,
) -> usize {
    let (mut run, mut count) = ([T::default_value(); 32], 0);
    for span in grid.spans(column, first) {
        let Some(value) = parse(&grid.text[span]) else {
            break;
        };
        run[count % run.len()] = value;
        count += 1;
        if count % run.len() == 0 {
            values.append_slice(&run);
        }
    }
    values.append_slice(&run[..count % run.len()]);
    count
}

/// Up to 18 digits with no leading zero.
#[inline(always)]
fn plain_integer(text: &[u8]) -> Option<i64> {
    let add = |value: i64, byte: &u8| {
        byte.is_ascii_digit()
            .then(|| value * 10 + i64::from(byte - b'0'))
    };
    match text {
        [digit @ b'0'..=b'9'] => Some((digit - b'0').into()),
        _ if text.len() > 18 => None,
        [b'1'..=b'9', ..] => text.iter().try_fold(0, add),
        [b'-', b'1'..=b'9', ..] => Some(-text[1..].iter().try_fold(0, add)?),
        _ => None,
    }
}

fn plain_comma_float(text: &[u8]) -> Option<f64> {
    let mut room = [0; 32];
    let swapped = room.get_mut(..text.len())?;
    for (slot, byte) in swapped.iter_mut().zip(text) {
        *slot = match byte {
            b',' => b'.',
            b'.' => return None,
            other => *other,
        };
    }
    plain_float(swapped)
}

/// A float that cannot be a code or a long id.
#[inline]
fn plain_float(text: &[u8]) -> Option<f64> {
    let value: f64 = fast_float2::parse(text).ok()?;
    (value.abs() < 1e18 && !cell::has_leading_zero(text)).then_some(value)
}

fn float_item(text: &[u8]) -> Option<f64> {
    cell::float(text, b'.').filter(|_| Forms::of(text) != Forms::CODE)
}

/// The number or missing value that a list item spells.
fn bare<T>(item: Item, parse: impl Fn(&[u8]) -> Option<T>) -> Option<Option<T>> {
    match item {
        Item::Bare(text) => parse(text)
            .map(Some)
            .or_else(|| cell::is_missing(text).then_some(None)),
        Item::Quoted(_) => None,
    }
}

fn push_list<B: ArrayBuilder>(
    lists: &mut ListBuilder<B>,
    text: &[u8],
    push: impl Fn(&mut B, Item) -> Option<()>,
) -> Option<()> {
    cell::items(text, |item| push(lists.values(), item))?;
    lists.append(true);
    Some(())
}
