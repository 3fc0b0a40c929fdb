//! What one cell spells.

use std::borrow::Cow;
use std::ops::{BitOr, BitOrAssign};

use arrow::array::timezone::Tz;
use arrow::compute::kernels::cast_utils::{Parser, string_to_datetime};
use arrow::datatypes::Date32Type;
use serde::{Deserialize, Serialize};

/// A set of the forms that cells take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Forms(u32);

impl Forms {
    pub const EMPTY: Self = Self(0);
    /// `NA`, `null` and the like: missing among numbers, and a label among text.
    pub const MISSING: Self = Self(1);
    pub const BOOLEAN: Self = Self(1 << 1);
    pub const INTEGER: Self = Self(1 << 2);
    pub const NAN: Self = Self(1 << 3);
    /// `1e5` or `inf`, which read the same whatever the decimal mark.
    pub const UNMARKED: Self = Self(1 << 4);
    /// `0.5`
    pub const POINT: Self = Self(1 << 5);
    /// `1.234`
    pub const POINT_OR_THOUSANDS: Self = Self(1 << 6);
    /// `1,234.5` or `1,234,567`
    pub const POINT_AND_THOUSANDS: Self = Self(1 << 7);
    /// `0,5`
    pub const COMMA: Self = Self(1 << 8);
    /// `1,234`
    pub const COMMA_OR_THOUSANDS: Self = Self(1 << 9);
    /// `1.234,5`
    pub const COMMA_AND_THOUSANDS: Self = Self(1 << 10);
    /// `1.234.567`, which may as well be an address or a version.
    pub const DOTTED: Self = Self(1 << 11);
    pub const DATE: Self = Self(1 << 12);
    pub const TIME: Self = Self(1 << 13);
    pub const ZONED_TIME: Self = Self(1 << 14);
    /// A list. Its items add the forms below.
    pub const LIST: Self = Self(1 << 15);
    pub const INTEGER_ITEM: Self = Self(1 << 16);
    pub const FLOAT_ITEM: Self = Self(1 << 17);
    pub const TEXT_ITEM: Self = Self(1 << 18);
    /// `007` or twenty digits: a number only when the user says so.
    pub const CODE: Self = Self(1 << 19);
    pub const TEXT: Self = Self(1 << 20);
    /// JSON's own `[…]`.
    pub const ARRAY: Self = Self(1 << 21);
    /// JSON's own `{…}`.
    pub const OBJECT: Self = Self(1 << 22);

    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    /// Whether the cells that hold a value all take one of these forms.
    pub fn only(self, allowed: Self) -> bool {
        self.0 & !(allowed | Self::MISSING).0 == 0
    }

    /// Whether this is the form of a value other than text.
    pub fn is_typed(self) -> bool {
        !self.only(Self::TEXT)
    }

    /// The form of a cell that has lost its quotes and padding.
    pub fn of(cell: &[u8]) -> Self {
        match cell {
            [] => Self::EMPTY,
            [b'0'..=b'9'] => Self::INTEGER,
            [b'0', b'.', rest @ ..] if rest.iter().all(u8::is_ascii_digit) => Self::POINT,
            [b'[', .., b']'] => list_form(cell).unwrap_or(Self::TEXT),
            _ if is_missing(cell) => Self::MISSING,
            _ if boolean(cell).is_some() => Self::BOOLEAN,
            _ => number_form(cell)
                .or_else(|| Some(time(cell)?.0))
                .unwrap_or(Self::TEXT),
        }
    }
}

impl BitOr for Forms {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Forms {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

pub fn is_missing(cell: &[u8]) -> bool {
    matches!(
        cell,
        b"NA" | b"N/A" | b"n/a" | b"#N/A" | b"<NA>" | b"null" | b"NULL" | b"None"
    )
}

pub fn boolean(cell: &[u8]) -> Option<bool> {
    let is_true = cell.eq_ignore_ascii_case(b"true");
    (is_true || cell.eq_ignore_ascii_case(b"false")).then_some(is_true)
}

/// A cell with the typographic minus sign made plain.
fn plain_minus(cell: &[u8]) -> Cow<'_, [u8]> {
    match cell.strip_prefix("\u{2212}".as_bytes()) {
        Some(rest) => [b"-", rest].concat().into(),
        None => cell.into(),
    }
}

fn unsigned(cell: &[u8]) -> &[u8] {
    match cell {
        [b'+' | b'-', rest @ ..] => rest,
        _ => cell,
    }
}

pub fn has_leading_zero(cell: &[u8]) -> bool {
    matches!(unsigned(cell), [b'0', b'0'..=b'9', ..])
}

pub fn integer(cell: &[u8]) -> Option<i64> {
    std::str::from_utf8(&plain_minus(cell)).ok()?.parse().ok()
}

/// A number with this decimal mark. The other mark, or a no-break space, may group thousands.
pub fn float(cell: &[u8], decimal: u8) -> Option<f64> {
    let cell = plain_minus(cell);
    let digits = unsigned(&cell);
    let sign = &cell[..cell.len() - digits.len()];
    let mark = digits.iter().position(|byte| *byte == decimal);
    let (whole, fraction) = digits.split_at(mark.unwrap_or(digits.len()));
    let thousands: &[u8] = match whole.iter().find(|byte| !byte.is_ascii_digit()) {
        Some(b'.') => b".",
        Some(b',') => b",",
        Some(0xC2) => "\u{a0}".as_bytes(),
        Some(0xE2) => "\u{202f}".as_bytes(),
        _ => b"",
    };
    let mut plain = Vec::with_capacity(cell.len());
    plain.extend(sign);
    if thousands.is_empty() {
        plain.extend(whole);
    } else if is_grouped(whole, thousands) {
        plain.extend(whole.iter().filter(|byte| byte.is_ascii_digit()));
    } else {
        return None;
    }
    if let [_, fraction @ ..] = fraction {
        plain.push(b'.');
        plain.extend(fraction);
    }
    // `1.5e3` is not a number where the decimal mark is a comma.
    let marks = plain.iter().filter(|byte| **byte == b'.').count();
    (marks == usize::from(mark.is_some())).then(|| fast_float2::parse(plain).ok())?
}

/// Whether these are digits in groups of three, as in `12,345,678`.
fn is_grouped(whole: &[u8], mark: &[u8]) -> bool {
    let lead = whole
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let is_group = |group: &[u8]| {
        let digits = group.strip_prefix(mark).unwrap_or_default();
        digits.len() == 3 && digits.iter().all(u8::is_ascii_digit)
    };
    (1..=3).contains(&lead)
        && whole[0] != b'0'
        && lead < whole.len()
        && whole[lead..].chunks(mark.len() + 3).all(is_group)
}

fn number_form(cell: &[u8]) -> Option<Forms> {
    let cell = &*plain_minus(cell);
    let digits = unsigned(cell);
    let form = if digits.first()?.is_ascii_digit() && digits.iter().all(u8::is_ascii_digit) {
        integer(cell).map_or(Forms::CODE, |_| Forms::INTEGER)
    } else if let Ok(value) = fast_float2::parse::<f64, _>(cell) {
        match () {
            _ if value.is_nan() => Forms::NAN,
            _ if is_grouped(digits, b".") => Forms::POINT_OR_THOUSANDS,
            _ if digits.contains(&b'.') => Forms::POINT,
            _ => Forms::UNMARKED,
        }
    } else if matches!(digits[0], b'0'..=b'9' | b',') {
        match (float(cell, b'.'), float(cell, b','), digits.contains(&b',')) {
            (Some(_), Some(_), true) => Forms::COMMA_OR_THOUSANDS,
            (Some(_), Some(_), false) => Forms::UNMARKED,
            (Some(_), None, _) => Forms::POINT_AND_THOUSANDS,
            (None, Some(_), true) if digits.contains(&b'.') => Forms::COMMA_AND_THOUSANDS,
            (None, Some(_), true) => Forms::COMMA,
            (None, Some(_), false) => Forms::DOTTED,
            (None, None, _) => return None,
        }
    } else {
        return None;
    };
    Some(if has_leading_zero(cell) {
        Forms::CODE
    } else {
        form
    })
}

/// An ISO date as days, or an ISO time as nanoseconds, since 1970.
pub fn time(cell: &[u8]) -> Option<(Forms, i64)> {
    if cell.len() < 10 || cell[4] != b'-' || cell[7] != b'-' || !cell.is_ascii() {
        return None;
    }
    let text = std::str::from_utf8(cell).ok()?;
    if text.len() == 10 {
        return Some((Forms::DATE, Date32Type::parse(text)?.into()));
    }
    let utc: Tz = "+00:00".parse().ok()?;
    let nanoseconds = string_to_datetime(&utc, text).ok()?.timestamp_nanos_opt()?;
    let zoned = text[11..].contains(|c: char| !matches!(c, '0'..='9' | ':' | '.'));
    Some((
        if zoned {
            Forms::ZONED_TIME
        } else {
            Forms::TIME
        },
        nanoseconds,
    ))
}

/// One item of a list in a cell.
pub enum Item<'a> {
    Bare(&'a [u8]),
    Quoted(Cow<'a, [u8]>),
}

/// Visits the items of a list as Python, NumPy or JSON prints it.
pub fn items(cell: &[u8], mut visit: impl FnMut(Item) -> Option<()>) -> Option<()> {
    let mut rest = cell.strip_prefix(b"[")?.strip_suffix(b"]")?.trim_ascii();
    while let [first, after @ ..] = rest {
        let length = if matches!(first, b'\'' | b'"') {
            let mut escaped = false;
            let inner = after.iter().position(|byte| {
                let closes = byte == first && !escaped;
                escaped = *byte == b'\\' && !escaped;
                closes
            })?;
            visit(Item::Quoted(unescape_item(&after[..inner])?))?;
            inner + 2
        } else {
            let ends = |byte: &u8| *byte == b',' || byte.is_ascii_whitespace();
            let length = rest.iter().position(ends).unwrap_or(rest.len());
            visit(Item::Bare(without_numpy_type(&rest[..length])))?;
            length
        };
        rest = rest[length..].trim_ascii_start();
        rest = rest.strip_prefix(b",").unwrap_or(rest).trim_ascii_start();
    }
    Some(())
}

fn unescape_item(item: &[u8]) -> Option<Cow<'_, [u8]>> {
    if !item.contains(&b'\\') {
        return Some(item.into());
    }
    let item = std::str::from_utf8(item).ok()?.replace("\\'", "'");
    let text: String = serde_json::from_str(&format!("\"{item}\"")).ok()?;
    Some(text.into_bytes().into())
}

/// NumPy 2 prints a number inside a Python list as `np.float32(0.5)`.
fn without_numpy_type(item: &[u8]) -> &[u8] {
    match item {
        [b'n', b'p', b'.', call @ .., b')'] => {
            call.rsplit(|byte| *byte == b'(').next().unwrap_or(item)
        }
        _ => item,
    }
}

fn list_form(cell: &[u8]) -> Option<Forms> {
    let mut forms = Forms::LIST;
    items(cell, |item| {
        forms |= match item {
            Item::Quoted(_) => Forms::TEXT_ITEM,
            Item::Bare(word) if is_missing(word) => Forms::EMPTY,
            Item::Bare(number) => match number_form(number)? {
                Forms::INTEGER => Forms::INTEGER_ITEM,
                Forms::CODE | Forms::DOTTED => return None,
                _ => Forms::FLOAT_ITEM,
            },
        };
        Some(())
    })?;
    Some(forms)
}
