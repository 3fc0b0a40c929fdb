//! What to read, and what the user said about it.

use arrow::datatypes::DataType;
use datafusion::common::{plan_datafusion_err, plan_err};
use datafusion::error::Result;
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::format::Format;
use super::text::columns::Declared;
use super::text::{Dialect, Separator};
use crate::error::hint;

const NAMES: [&str; 10] = [
    "delimiter",
    "header",
    "skip",
    "decimal",
    "null",
    "encoding",
    "types",
    "units",
    "totals",
    "filename",
];

/// Files, folders or globs that make one table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub paths: Vec<String>,
    pub options: Options,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Options {
    pub format: Option<Format>,
    pub dialect: Dialect,
    pub encoding: Option<String>,
    pub types: Vec<(String, Declared)>,
    /// Whether to add a column with each row's file.
    pub filename: bool,
}

impl Source {
    pub fn at(path: &str) -> Self {
        Self {
            paths: vec![path.into()],
            options: Options::default(),
        }
    }
}

impl Options {
    pub fn of(format: Format) -> Self {
        Self {
            format: Some(format),
            ..Self::default()
        }
    }

    /// Sets an option from its text. An unknown option's value is never shown: it may be a secret.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let wrong = |wanted: &str| plan_datafusion_err!("{name} is {wanted}, not '{value}'");
        let flag = || {
            value
                .to_lowercase()
                .parse::<bool>()
                .map_err(|_| wrong("true or false"))
        };
        let dialect = &mut self.dialect;
        match (name, self.format) {
            ("filename", _) => self.filename = flag()?,
            ("types", _) => {
                return Err(wrong("a type for each of some columns, as in {id: 'text'}"));
            }
            ("encoding", Some(Format::Delimited | Format::Json)) => {
                let label = value
                    .replace("latin-1", "latin1")
                    .replace("utf-8-sig", "utf-8");
                let encoding = Encoding::for_label_no_replacement(label.as_bytes());
                let encoding = encoding.ok_or_else(|| wrong("a name such as 'windows-1252'"))?;
                self.encoding = (encoding != encoding_rs::UTF_8).then(|| encoding.name().into());
            }
            _ if NAMES.contains(&name) && self.format != Some(Format::Delimited) => {
                return plan_err!("the option {name} is for CSV files");
            }
            ("delimiter", _) => {
                dialect.separator = Some(match value.as_bytes() {
                    b" " => Separator::Spaces,
                    b"\\t" => Separator::Byte(b'\t'),
                    &[byte] if !b"\"\r\n".contains(&byte) => Separator::Byte(byte),
                    _ => return Err(wrong("one ASCII character other than a quote")),
                });
            }
            ("decimal", _) => match value.as_bytes() {
                &[mark @ (b'.' | b',')] => dialect.decimal = Some(mark),
                _ => return Err(wrong("'.' or ','")),
            },
            ("header", _) => dialect.header = Some(flag()?),
            ("units", _) => dialect.units = Some(flag()?),
            ("totals", _) => dialect.totals = Some(flag()?),
            ("skip", _) => {
                dialect.skip = Some(value.parse().map_err(|_| wrong("a number of lines"))?)
            }
            ("null", _) => dialect.nulls.push(value.into()),
            _ => {
                let hint = hint(name, "options", NAMES.into_iter());
                return plan_err!("no option for files is named {name}{hint}");
            }
        }
        Ok(())
    }

    /// The type that the user gave a column, whose name may be in another case.
    pub fn declared(&self, column: &str) -> Option<&DataType> {
        let exact = self.types.iter().find(|(name, _)| name == column);
        let near = || {
            self.types
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(column))
        };
        exact.or_else(near).map(|(_, declared)| &declared.0)
    }
}
