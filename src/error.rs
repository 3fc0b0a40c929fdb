//! The error that a [`Session`](crate::Session) returns.

use std::fmt;

use arrow::error::ArrowError;
use datafusion::common::{Column, SchemaError};
use datafusion::error::DataFusionError;
use datafusion::sql::sqlparser::parser::ParserError;
use itertools::Itertools;

/// The result of a [`Session`](crate::Session) call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed statement. It displays as its cause alone, without the engine's wrapping.
#[derive(Debug)]
pub struct Error(DataFusionError);

/// The place in a statement that an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
}

/// How the parser ends a message that has a place.
const AT_LINE: &str = " at Line: ";

/// What the engine puts before a cause when it passes one on as text.
const WRAPPINGS: [&str; 10] = [
    "Arrow error: ",
    "Cast error: ",
    "Compute error: ",
    "Error during planning: ",
    "Execution error: ",
    "External error: ",
    "External: ",
    "Invalid argument error: ",
    "Io error: ",
    "Parser error: ",
];

impl Error {
    /// Where in the statement the fault lies, when that is known.
    pub fn place(&self) -> Option<Place> {
        if let DataFusionError::SQL(error, _) = self.0.find_root() {
            let text = error.to_string();
            let (line, column) = text.rsplit_once(AT_LINE)?.1.split_once(", Column: ")?;
            return Some(Place {
                line: line.parse().ok()?,
                column: column.parse().ok()?,
            });
        }
        let span = match self.0.find_root() {
            DataFusionError::SchemaError(error, _) => match error.as_ref() {
                SchemaError::FieldNotFound { field, .. }
                | SchemaError::AmbiguousReference { field } => field.spans().first(),
                _ => None,
            },
            _ => None,
        };
        let start = span.or_else(|| self.0.diagnostic()?.span)?.start;
        Some(Place {
            line: start.line as usize,
            column: start.column as usize,
        })
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = cause(self.0.find_root());
        let mut cause = cause.as_str();
        while let Some(rest) = WRAPPINGS.iter().find_map(|text| cause.strip_prefix(text)) {
            cause = rest;
        }
        f.write_str(cause)
    }
}

impl std::error::Error for Error {}

fn cause(root: &DataFusionError) -> String {
    match root {
        DataFusionError::SQL(error, _) => syntax_error(error),
        DataFusionError::SchemaError(error, _) => match error.as_ref() {
            SchemaError::FieldNotFound {
                field,
                valid_fields,
            } => unknown_column(field, valid_fields),
            SchemaError::AmbiguousReference { field } => format!(
                "more than one column is named {}; say which table's you mean",
                field.quoted_flat_name()
            ),
            other => other.to_string(),
        },
        DataFusionError::ArrowError(error, _) if matches!(**error, ArrowError::DivideByZero) => {
            "division by zero".into()
        }
        DataFusionError::NotImplemented(what) => format!("not supported: {what}"),
        other => other.message().into_owned(),
    }
}

fn syntax_error(error: &ParserError) -> String {
    match error {
        ParserError::TokenizerError(text) | ParserError::ParserError(text) => {
            let text = text.rsplit_once(AT_LINE).map_or(&**text, |(text, _)| text);
            let text = text
                .replacen("Expected: ", "expected ", 1)
                .replacen("found: EOF", "found the end of the statement", 1)
                .replacen("found: ", "found ", 1);
            format!("syntax: {text}")
        }
        ParserError::RecursionLimitExceeded => "the statement is nested too deeply".into(),
    }
}

fn unknown_column(column: &Column, known: &[Column]) -> String {
    let hint = hint(&column.name, "columns", known.iter().map(Column::name));
    format!("no column is named {}{hint}", column.quoted_flat_name())
}

/// The end of a message about an unknown name: the near name, or else the names that there are.
pub(crate) fn hint<'a>(name: &str, kind: &str, known: impl Iterator<Item = &'a str>) -> String {
    const LISTED: usize = 20;
    let known = known.unique().collect_vec();
    let lower = name.to_lowercase();
    let nearest = known
        .iter()
        .map(|other| (strsim::osa_distance(&lower, &other.to_lowercase()), *other))
        .filter(|(edits, other)| *other != name && *edits <= (name.len() + 1) / 3)
        .min_by_key(|(edits, _)| *edits);
    match nearest {
        Some((_, other)) => format!("; did you mean {other}?"),
        None if known.is_empty() => String::new(),
        None if known.len() <= LISTED => format!("; the {kind} are {}", known.join(", ")),
        None => format!(
            "; the {kind} are {} and {} more",
            known[..LISTED].join(", "),
            known.len() - LISTED
        ),
    }
}
