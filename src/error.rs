//! The error that a [`Session`](crate::Session) returns.

use std::fmt;

use arrow::error::ArrowError;
use datafusion::common::{Column, SchemaError};
use datafusion::error::DataFusionError;
use datafusion::execution::SessionState;
use datafusion::sql::sqlparser::parser::ParserError;
use itertools::Itertools;

use crate::syntax::table_names;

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
    pub(crate) fn root(&self) -> &DataFusionError {
        self.0.find_root()
    }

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

    /// Adds the near name to an error about a table or a function that `state` does not have.
    pub(crate) fn with_near_name(self, state: &SessionState) -> Self {
        let text = self.to_string();
        let message = if let Some(name) = between(&text, "table 'datafusion.public.", "' not found")
        {
            let hint = hint(
                name,
                "tables",
                table_names(state).iter().map(String::as_str),
            );
            format!("no table is named {name}{hint}")
        } else if let Some(name) = between(&text, "Invalid function '", "'") {
            let functions = (state.aggregate_functions().keys().sorted())
                .chain(state.window_functions().keys().sorted())
                .chain(state.scalar_functions().keys().sorted());
            let hint = near_name(name, functions.map(String::as_str)).unwrap_or_default();
            format!("no function is named {name}{hint}")
        } else {
            return self;
        };
        let error = DataFusionError::Plan(message);
        Self(
            self.0
                .diagnostic()
                .cloned()
                .into_iter()
                .fold(error, DataFusionError::with_diagnostic),
        )
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&message(&self.0))
    }
}

/// How an [`Error`] with this cause reads.
pub fn message(error: &DataFusionError) -> String {
    let cause = cause(error.find_root());
    let mut cause = cause.as_str();
    while let Some(rest) = WRAPPINGS.iter().find_map(|text| cause.strip_prefix(text)) {
        cause = rest;
    }
    cause.into()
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
        DataFusionError::NotImplemented(what) if what.starts_with("Unnest should be") => {
            "a list is spread into rows last; filter them in an outer query".into()
        }
        DataFusionError::NotImplemented(what) => format!("not supported: {what}"),
        other => {
            let text = other.message();
            reworded(&text).unwrap_or_else(|| text.into_owned())
        }
    }
}

/// Everyday mistakes, which the engine explains in terms of its own workings.
fn reworded(text: &str) -> Option<String> {
    if let Some(call) = between(
        text,
        "matches the given name and argument types '",
        "'. You",
    ) {
        let (name, types) = call.split_once('(')?;
        let types = types.replace("Utf8View", "Text").replace("Utf8", "Text");
        return Some(format!(
            "{name} cannot take ({types}; check its arguments, or CAST them"
        ));
    }
    if let Some(column) = between(text, "column \"", "\" must appear in the GROUP BY") {
        return Some(format!(
            "{column} must be in GROUP BY, or inside an aggregate"
        ));
    }
    if text.contains("no registered file format") || text.contains("Format not explicitly set") {
        return Some(
            "COPY: end the name in .csv, .json, .parquet or .arrow, or add STORED AS parquet"
                .into(),
        );
    }
    let parameter = between(text, "Placeholder '", "' was not provided")
        .or(text.strip_prefix("No value found for placeholder with name "))?;
    Some(format!("the parameter {parameter} has no value"))
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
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
    match near_name(name, known.iter().copied()) {
        Some(hint) => hint,
        None if known.is_empty() => String::new(),
        None if known.len() <= LISTED => format!("; the {kind} are {}", known.join(", ")),
        None => format!(
            "; the {kind} are {} and {} more",
            known[..LISTED].join(", "),
            known.len() - LISTED
        ),
    }
}

pub(crate) fn near_name<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    let lower = name.to_lowercase();
    let (_, nearest) = known
        .map(|other| (strsim::osa_distance(&lower, &other.to_lowercase()), other))
        .filter(|(edits, other)| *other != name && *edits <= (name.len() + 1) / 3)
        .min_by_key(|(edits, _)| *edits)?;
    Some(format!("; did you mean {nearest}?"))
}
