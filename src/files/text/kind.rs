//! The one type that fits every cell of a column.

use arrow::datatypes::{DataType, TimeUnit};
use serde::{Deserialize, Serialize};

use super::cell::Forms;
use crate::arrays::is_text;

/// What is known of the decimal mark from outside a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Decimal {
    Unknown,
    /// Another column has decimal commas, so `1.234` may be a thousand and more.
    CommasNearby,
    Given(u8),
}

/// How a column's cells are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Empty,
    /// Only words such as `NA`, which are text until a number turns up.
    Words,
    Boolean,
    /// Booleans with `nan` among them, which only a float can hold.
    BooleanOrNan,
    Integer,
    /// Floats with this decimal mark.
    Float(u8),
    /// Numbers such as `1,234`, which need the decimal mark to be named.
    Unclear,
    Date,
    Time,
    ZonedTime,
    IntegerList,
    FloatList,
    TextList,
    Text,
    /// Text to be cast to a type such as a decimal, which words such as `NA` are missing from.
    Spelled,
}

impl Kind {
    pub fn of(forms: Forms, decimal: Decimal) -> Self {
        let numbers = Forms::INTEGER_ITEM | Forms::FLOAT_ITEM;
        let fitting = [
            (Forms::EMPTY, Self::Words),
            (Forms::BOOLEAN, Self::Boolean),
            (Forms::INTEGER, Self::Integer),
            (Forms::DATE, Self::Date),
            (Forms::DATE | Forms::TIME, Self::Time),
            (Forms::ZONED_TIME, Self::ZonedTime),
            (Forms::LIST | Forms::INTEGER_ITEM, Self::IntegerList),
            (Forms::LIST | numbers, Self::FloatList),
            (Forms::LIST | Forms::TEXT_ITEM, Self::TextList),
        ];
        match fitting.iter().find(|(allowed, _)| forms.only(*allowed)) {
            _ if forms == Forms::EMPTY => Self::Empty,
            Some((_, kind)) => *kind,
            None if forms.has(Forms::BOOLEAN) && forms.only(Forms::BOOLEAN | Forms::NAN) => {
                Self::BooleanOrNan
            }
            None => Self::of_floats(forms, decimal),
        }
    }

    fn of_floats(forms: Forms, decimal: Decimal) -> Self {
        let either = Forms::INTEGER
            | Forms::NAN
            | Forms::UNMARKED
            | Forms::POINT_OR_THOUSANDS
            | Forms::COMMA_OR_THOUSANDS;
        let points = forms.only(either | Forms::POINT | Forms::POINT_AND_THOUSANDS);
        let commas = forms.only(either | Forms::COMMA | Forms::COMMA_AND_THOUSANDS | Forms::DOTTED);
        // A mark counts as grouping thousands only where some cell shows that it does.
        let unclear = |doubt, proof| forms.has(doubt) && !forms.has(proof);
        match decimal {
            Decimal::Given(b'.') if points => Self::Float(b'.'),
            Decimal::Given(b',') if commas => Self::Float(b','),
            Decimal::Given(_) => Self::Text,
            _ if points && unclear(Forms::COMMA_OR_THOUSANDS, Forms::POINT_AND_THOUSANDS) => {
                Self::Unclear
            }
            Decimal::CommasNearby if points && commas && forms.has(Forms::POINT_OR_THOUSANDS) => {
                Self::Unclear
            }
            _ if points => Self::Float(b'.'),
            _ if !commas || !forms.has(Forms::COMMA | Forms::COMMA_AND_THOUSANDS) => Self::Text,
            _ if unclear(
                Forms::POINT_OR_THOUSANDS,
                Forms::COMMA_AND_THOUSANDS | Forms::DOTTED,
            ) =>
            {
                Self::Unclear
            }
            _ => Self::Float(b','),
        }
    }

    /// How to read a column. If the user gave it a type, the result is then cast to that.
    pub fn chosen(forms: Forms, decimal: Decimal, declared: Option<&DataType>) -> Self {
        let guess = Self::of(forms, decimal);
        let Some(data_type) = declared else {
            return guess;
        };
        let is_float = matches!(guess, Self::Float(_) | Self::Unclear);
        match data_type {
            DataType::Boolean => Self::Boolean,
            DataType::Date32 => Self::Date,
            DataType::Timestamp(_, None) => Self::Time,
            DataType::Timestamp(_, Some(_)) => Self::ZonedTime,
            DataType::List(item) if item.data_type().is_integer() => Self::IntegerList,
            DataType::List(item) if item.data_type().is_numeric() => Self::FloatList,
            DataType::List(_) => Self::TextList,
            _ if data_type.is_integer() => Self::Integer,
            _ if data_type.is_floating() => match decimal {
                Decimal::Given(mark) => Self::Float(mark),
                _ if is_float => guess,
                _ => Self::Float(b'.'),
            },
            _ if is_text(data_type) => Self::Text,
            _ => Self::Spelled,
        }
    }

    pub fn data_type(self) -> DataType {
        match self {
            Self::Empty => DataType::Null,
            Self::Boolean => DataType::Boolean,
            Self::Integer => DataType::Int64,
            Self::BooleanOrNan | Self::Float(_) | Self::Unclear => DataType::Float64,
            Self::Date => DataType::Date32,
            Self::Time => DataType::Timestamp(TimeUnit::Nanosecond, None),
            Self::ZonedTime => DataType::Timestamp(TimeUnit::Nanosecond, Some("+00:00".into())),
            Self::IntegerList => DataType::new_list(DataType::Int64, true),
            Self::FloatList => DataType::new_list(DataType::Float64, true),
            Self::TextList => DataType::new_list(DataType::Utf8View, true),
            Self::Words | Self::Text | Self::Spelled => DataType::Utf8View,
        }
    }
}
