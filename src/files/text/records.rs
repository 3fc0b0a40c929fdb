//! Tidy text as records, and a cell as text.

use std::borrow::Cow;
use std::io::Read;

use simd_csv::{ZeroCopyByteRecord, ZeroCopyReaderBuilder};

use super::Separator;
use super::quotes::unmask;

/// The text of a cell, and whether it was in quotes.
pub fn unquote(raw: &[u8]) -> (Cow<'_, str>, bool) {
    let (bytes, quoted) = match raw.trim_ascii() {
        [b'"', inner @ .., b'"'] => (simd_csv::unescape(inner, b'"'), true),
        bare => (unmask(bare), false),
    };
    let text = match bytes {
        Cow::Borrowed(bytes) => simdutf8::basic::from_utf8(bytes).ok().map(Cow::from),
        Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::from),
    };
    (text.expect("tidy text is UTF-8 once unmasked"), quoted)
}

/// Visits each record of tidy text that holds anything, with the end of the one before it.
/// In a table of one column, `""` is how a missing value is written, and so is a record.
pub fn records<E>(
    text: &[u8],
    separator: Separator,
    has_one_column: bool,
    mut visit: impl FnMut(usize, ZeroCopyByteRecord) -> Result<(), E>,
) -> Result<(), E> {
    // Unless a line comes first, the tokeniser drops a byte-order mark, and so shifts the cells.
    let input = b"\n".chain(text);
    let mut reader = ZeroCopyReaderBuilder::with_capacity(text.len().clamp(64, 16 << 10))
        .delimiter(separator.byte())
        .has_headers(false)
        .flexible(true)
        .from_reader(input);

    let mut from = 0;
    // Reading a slice with any number of fields cannot fail.
    while let Ok(Some(record)) = reader.read_byte_record() {
        let is_blank = could_be_blank(record.as_slice(), separator)
            && record
                .iter()
                .map(<[u8]>::trim_ascii)
                .all(|cell| cell.is_empty() || (cell == b"\"\"" && !has_one_column));
        if !is_blank {
            visit(from, record)?;
        }
        from = reader.position() as usize - 1;
    }
    Ok(())
}

#[inline(always)]
pub fn could_be_blank(line: &[u8], separator: Separator) -> bool {
    line.iter()
        .all(|byte| *byte == separator.byte() || *byte == b'"' || byte.is_ascii_whitespace())
}

/// Where the first record at or after `from` starts.
pub fn record_start(text: &[u8], from: usize) -> usize {
    let line_ends = text[from..]
        .iter()
        .take_while(|byte| matches!(byte, b'\n' | b'\r'));
    from + line_ends.count()
}
