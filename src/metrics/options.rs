//! The constants of one call, checked against their parameters.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::parameters::{Domain, Kind, Parameter};
use crate::quoting::text_literal;
use crate::summary::{Label, Result, invalid};

/// A value that is written in the query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constant {
    Flag(bool),
    Whole(i128),
    /// The bits of a float, which survive serialisation exactly.
    Real(u64),
    Text(String),
    List(Vec<Constant>),
}

impl Constant {
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Whole(number) => Some(*number as f64),
            Self::Real(bits) => Some(f64::from_bits(*bits)),
            _ => None,
        }
    }

    pub fn label(&self) -> Option<Label> {
        match self {
            Self::Flag(flag) => Some(Label::Number((*flag).into())),
            Self::Whole(number) => Some(Label::Number(*number)),
            Self::Real(_) => self.number().and_then(Label::from_float),
            Self::Text(text) => Some(Label::from_text(text)),
            Self::List(parts) => parts
                .iter()
                .map(Self::label)
                .collect::<Option<_>>()
                .map(Label::Tuple),
        }
    }

    fn is_in(&self, domain: &Domain) -> bool {
        self.number().is_some_and(domain.0)
    }

    fn is_list_of(&self, accepts: impl Fn(&Self) -> bool) -> bool {
        matches!(self, Self::List(items) if !items.is_empty() && items.iter().all(accepts))
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => write!(f, "{flag}"),
            Self::Whole(number) => write!(f, "{number}"),
            Self::Real(bits) => write!(f, "{:?}", f64::from_bits(*bits)),
            Self::Text(text) => f.write_str(&text_literal(text)),
            Self::List(items) => write!(f, "[{}]", items.iter().format(", ")),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options(Vec<(String, Constant)>);

impl Options {
    pub fn set(&mut self, parameter: &Parameter, mut value: Constant) -> Result<()> {
        if let (Kind::Choice(_), Constant::Text(text)) = (&parameter.kind, &mut value) {
            text.make_ascii_lowercase();
        }
        let (valid, expected) = match &parameter.kind {
            Kind::Column(_) => (false, "a column".into()),
            Kind::Number(domain, _) => (value.is_in(domain), domain.1.into()),
            Kind::Numbers(domain) => (
                value.is_list_of(|item| item.is_in(domain)),
                format!("a list, each item {}", domain.1),
            ),
            Kind::Choice(choices) => (
                matches!(&value, Constant::Text(text) if choices.contains(&text.as_str())),
                format!("one of '{}'", choices.join("', '")),
            ),
            Kind::Flag => (matches!(value, Constant::Flag(_)), "true or false".into()),
            Kind::Label => (value.label().is_some(), "a label".into()),
            Kind::Labels => (
                value.is_list_of(|item| item.label().is_some()),
                "a list of labels".into(),
            ),
        };
        if !valid {
            invalid!("{} must be {expected}, not {value}", parameter.name);
        }
        self.0.push((parameter.name.into(), value));
        Ok(())
    }

    #[inline]
    pub fn get(&self, parameter: &Parameter) -> Option<&Constant> {
        let given = self.0.iter().find(|(name, _)| name == parameter.name);
        given.map(|(_, value)| value)
    }

    pub fn has(&self, parameter: &Parameter) -> bool {
        self.get(parameter).is_some()
    }

    /// The number given, else the default, else infinity: no bound.
    #[inline]
    pub fn number(&self, parameter: &Parameter) -> f64 {
        match (
            self.get(parameter).and_then(Constant::number),
            &parameter.kind,
        ) {
            (Some(number), _) | (None, &Kind::Number(_, Some(number))) => number,
            _ => f64::INFINITY,
        }
    }

    #[inline]
    pub fn choice(&self, parameter: &Parameter) -> Option<&str> {
        match self.get(parameter)? {
            Constant::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn flag(&self, parameter: &Parameter) -> Option<bool> {
        self.get(parameter)
            .map(|value| *value == Constant::Flag(true))
    }

    pub fn label(&self, parameter: &Parameter) -> Option<Label> {
        self.get(parameter)?.label()
    }

    pub fn list(&self, parameter: &Parameter) -> &[Constant] {
        match self.get(parameter) {
            Some(Constant::List(items)) => items,
            _ => &[],
        }
    }
}

impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = self
            .0
            .iter()
            .map(|(name, value)| format!("{name} => {value}"));
        write!(f, "{}", options.format(", "))
    }
}
