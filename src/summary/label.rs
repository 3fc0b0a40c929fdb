//! Class labels, and the small integers that stand for them.

use std::fmt;

use foldhash::HashMap;
use itertools::Itertools;

use super::tally::Tally;
use crate::quoting::text_literal;

/// A class or a group, whatever type its column has. Numbers sort before text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Label {
    Number(i128),
    Text(Box<str>),
    /// An intersection of attributes.
    Tuple(Box<[Label]>),
}

impl Label {
    /// Text as a label. Outer spaces do not count, and `1` and `1.0` are the number, but a code
    /// such as `007` stays text.
    pub fn from_text(text: &str) -> Self {
        let text = text.trim();
        let whole = match text.split_once('.') {
            Some((whole, zeros)) if zeros.bytes().all(|digit| digit == b'0') => whole,
            _ => text,
        };
        match whole.parse::<i128>() {
            Ok(number) if number.to_string() == whole => Self::Number(number),
            _ => Self::Text(text.into()),
        }
    }

    /// The number that a float stands for, if it is whole.
    pub fn from_float(value: f64) -> Option<Self> {
        (value.fract() == 0.0 && value.abs() < 1e38).then_some(Self::Number(value as i128))
    }

    /// This label with `true` or `yes` as 1, and `false` or `no` as 0.
    pub fn with_words_as_numbers(self) -> Self {
        let Self::Text(text) = &self else { return self };
        let words = [("true", 1), ("yes", 1), ("false", 0), ("no", 0)];
        let word = words
            .iter()
            .find(|(word, _)| text.eq_ignore_ascii_case(word));
        word.map_or(self, |&(_, number)| Self::Number(number))
    }

    pub fn lowercase(self) -> Self {
        match self {
            Self::Text(text) => Self::Text(text.to_lowercase().into()),
            other => other,
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => f.write_str(&text_literal(text)),
            Self::Tuple(parts) => write!(f, "({})", parts.iter().format(", ")),
        }
    }
}

/// An index into [`Labels`].
pub type LabelId = u32;

/// The labels that one accumulator has met.
#[derive(Debug)]
pub struct Labels {
    labels: Vec<Label>,
    /// The ids of classes that are numbered from 0, as most are.
    small: Tally<Option<LabelId>>,
    others: HashMap<Label, LabelId>,
}

impl Labels {
    // 0 and 1 are their own ids, so a binary column needs no lookups.
    pub const ZERO: LabelId = 0;
    pub const ONE: LabelId = 1;
    pub const MINUS_ONE: LabelId = 2;

    pub fn intern(&mut self, label: Label) -> LabelId {
        let mut add = |label: &Label| {
            self.labels.push(label.clone());
            self.labels.len() as LabelId - 1
        };
        match label {
            Label::Number(number @ 0..=0xffff_ffff) => *self
                .small
                .at(number as u32)
                .get_or_insert_with(|| add(&label)),
            _ => *self.others.entry(label).or_insert_with_key(add),
        }
    }

    pub fn get(&self, id: LabelId) -> &Label {
        &self.labels[id as usize]
    }

    /// Every label, in the order of the ids.
    pub fn all(&self) -> &[Label] {
        &self.labels
    }
}

impl Default for Labels {
    fn default() -> Self {
        let (labels, small, others) = Default::default();
        let mut labels = Self {
            labels,
            small,
            others,
        };
        for number in [0, 1, -1] {
            labels.intern(Label::Number(number));
        }
        labels
    }
}
