//! The kinds of file that can be read.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Format {
    Delimited,
    Json,
    Parquet,
    Arrow,
}

/// A file's name without the `.gz` or the like at its end.
pub fn without_compression(name: &str) -> &str {
    let is_packed = |(_, last): &(&str, &str)| {
        ["gz", "zst", "bz2", "xz"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(last))
    };
    name.rsplit_once('.')
        .filter(is_packed)
        .map_or(name, |(rest, _)| rest)
}

impl Format {
    /// The format that a file's extension names.
    pub fn of_name(name: &str) -> Option<Self> {
        let (_, extension) = without_compression(name).rsplit_once('.')?;
        match &*extension.to_ascii_lowercase() {
            "csv" | "tsv" | "tab" | "psv" | "txt" => Some(Self::Delimited),
            "jsonl" | "ndjson" | "json" => Some(Self::Json),
            "parquet" | "parq" | "pq" => Some(Self::Parquet),
            "arrow" | "arrows" | "feather" | "ipc" => Some(Self::Arrow),
            _ => None,
        }
    }

    /// The format of a file whose name does not tell, from its first bytes.
    /// Zip archives, Excel's, NumPy's and Python's own files and HDF5 have none.
    pub fn of_start(start: &[u8]) -> Option<Self> {
        Some(match start.trim_ascii_start() {
            [b'P', b'K', 3, 4, ..]
            | [0xD0, 0xCF, 0x11, ..]
            | [0x93, b'N', ..]
            | [0x80, 2..=5, ..]
            | [0x89, b'H', ..] => return None,
            [b'P', b'A', b'R', b'1', ..] => Self::Parquet,
            [b'A', b'R', b'R', b'O', b'W', b'1', ..] | [0xFF, 0xFF, 0xFF, 0xFF, ..] => Self::Arrow,
            [b'{', ..] => Self::Json,
            _ => Self::Delimited,
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Delimited => "CSV",
            Self::Json => "JSON Lines",
            Self::Parquet => "Parquet",
            Self::Arrow => "Arrow",
        })
    }
}
