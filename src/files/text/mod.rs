//! Bytes of delimited text and JSON Lines into Arrow arrays.
//!
//! Nothing here knows of DataFusion or of where the bytes come from, so it is fuzzed on its own.

mod builder;
pub mod cell;
pub mod chunks;
pub mod columns;
mod grid;
mod header;
mod index;
pub mod json;
mod kind;
pub mod layout;
pub mod quotes;
mod records;
mod texts;
mod totals;

use serde::{Deserialize, Serialize};

/// The most bytes that one row may take.
pub const MAX_ROW: usize = 64 << 20;
/// The most columns that a file may have.
pub const MAX_COLUMNS: usize = 100_000;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What the user said about delimited text. The rest is guessed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dialect {
    pub separator: Option<Separator>,
    pub header: Option<bool>,
    /// The columns of a file that has no header.
    pub names: Vec<String>,
    /// Lines above the table.
    pub skip: Option<usize>,
    pub decimal: Option<u8>,
    /// Further words for a missing value.
    pub nulls: Vec<String>,
    /// Whether the row under the header holds units.
    pub units: Option<bool>,
    /// Whether the last row holds totals.
    pub totals: Option<bool>,
}

/// What stands between two cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
}

impl Separator {
    fn byte(self) -> u8 {
        match self {
            Self::Byte(byte) => byte,
            Self::Spaces => b' ',
        }
    }

    /// Whether `byte` ends a cell.
    fn ends_cell(self, byte: u8) -> bool {
        byte == self.byte()
            || matches!(byte, b'\n' | b'\r')
            || (self == Self::Spaces && byte == b'\t')
    }
}

/// Why some text cannot be read.
#[derive(Debug, PartialEq)]
pub struct Fault {
    /// How many lines of the text come before the one at fault.
    pub line: usize,
    pub cause: String,
}

impl Fault {
    pub fn new(line: usize, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self { line, cause }
    }

    fn at(text: &[u8], position: usize, cause: impl Into<String>) -> Self {
        Self::new(
            line_ends(text).take_while(|end| *end < position).count(),
            cause,
        )
    }
}

/// The position of each line's last byte. A line ends in `\n`, `\r\n` or `\r`.
pub fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', text)
        .filter(|&at| text[at] == b'\n' || text.get(at + 1) != Some(&b'\n'))
}

/// The start of some text, in quotes, for a message.
fn excerpt(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let start = quotes::unmask(&text[..text.len().min(SHOWN)]);
    let more = if text.len() > SHOWN { "…" } else { "" };
    format!("'{}{more}'", String::from_utf8_lossy(&start).escape_debug()).replace("\\\"", "\"")
}
