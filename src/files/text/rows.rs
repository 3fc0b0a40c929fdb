//! The rows and cells of delimited text.

use std::borrow::Cow;

use simd_csv::{ZeroCopyByteRecord, ZeroCopyReaderBuilder};

use super::layout::Layout;
use super::quotes::unmask;
use super::{BYTE_ORDER_MARK, Fault, Separator, excerpt};

/// One row of a chunk.
pub struct Row<'a> {
    record: ZeroCopyByteRecord<'a>,
    layout: &'a Layout,
}

/// One cell of a chunk, with its quotes and padding.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    raw: &'a [u8],
    layout: &'a Layout,
}

impl Row<'_> {
    #[inline(always)]
    pub fn cell(&self, index: usize) -> Cell<'_> {
        Cell {
            raw: self.record.get(index).unwrap_or_default(),
            layout: self.layout,
        }
    }
}

impl<'a> Cell<'a> {
    pub fn raw(self) -> &'a [u8] {
        self.raw
    }

    /// The cell as it stands, unless the user's own word for a missing value could be in it.
    #[inline(always)]
    pub fn plain(self) -> Option<&'a [u8]> {
        self.layout.dialect.nulls.is_empty().then_some(self.raw)
    }

    /// The cell as text, if it has no padding, quote or missing value to deal with.
    #[inline(always)]
    pub fn plain_text(self) -> Option<&'a str> {
        let text = match self.plain()? {
            [b'"', inner @ .., b'"'] => inner,
            b"NA" => return None,
            text => text,
        };
        let is_plain = |byte: &u8| (*byte != b'"') & byte.is_ascii();
        let unpadded = *text.first()? > b' ' && *text.last()? > b' ';
        // SAFETY: every byte was just found to be ASCII.
        (unpadded && text.iter().fold(true, |all, byte| all & is_plain(byte)))
            .then(|| unsafe { std::str::from_utf8_unchecked(text) })
    }

    /// The text in the cell, or `None` if it is missing in a column of any type.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let (text, quoted) = unquote(self.raw);
        let is_null = text.is_empty()
            || (self.layout.quotes_text && !quoted && text == "NA")
            || self.layout.dialect.nulls.iter().any(|null| *null == text);
        (!is_null).then_some(text)
    }
}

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
#[inline(always)]
pub fn records<E>(
    text: &[u8],
    separator: Separator,
    mut visit: impl FnMut(usize, ZeroCopyByteRecord) -> Result<(), E>,
) -> Result<(), E> {
    let delimiter = separator.byte();
    let mut reader = ZeroCopyReaderBuilder::with_capacity(text.len().clamp(64, 16 << 10))
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text);
    let is_filler = |byte: &u8| *byte == delimiter || *byte == b'"' || byte.is_ascii_whitespace();
    let mut from = 0;
    // Reading a slice with any number of fields cannot fail.
    while let Ok(Some(record)) = reader.read_byte_record() {
        let is_blank = record.as_slice().iter().all(is_filler)
            && record
                .iter()
                .all(|cell| matches!(cell.trim_ascii(), b"" | b"\"\""));
        if !is_blank {
            visit(from, record)?;
        }
        from = reader.position() as usize;
    }
    Ok(())
}

/// Where the first record at or after `from` starts.
pub fn record_start(text: &[u8], from: usize) -> usize {
    let line_ends = text[from..]
        .iter()
        .take_while(|byte| matches!(byte, b'\n' | b'\r'));
    from + line_ends.count()
}

/// Visits the rows of tidy text, and returns where the last one starts.
/// An error from `visit` is the cause of a fault on that row's line.
#[inline(always)]
pub fn rows(
    text: &[u8],
    layout: &Layout,
    mut visit: impl FnMut(Row) -> Result<(), String>,
) -> Result<usize, Fault> {
    let (width, header) = (layout.names.len(), layout.repeated_header.as_slice());
    let mut last = 0;
    let read = records(text, layout.separator, |from, record| {
        let line = record.as_slice();
        if line.last() == header.last()
            && line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line) == header
        {
            return Ok(());
        }
        last = from;
        if record.len() != width {
            return Err(ragged(record.len(), width, line));
        }
        visit(Row { record, layout })
    });
    let last = record_start(text, last);
    read.map(|()| last)
        .map_err(|cause| Fault::at(text, last, cause))
}

#[cold]
fn ragged(found: usize, expected: usize, line: &[u8]) -> String {
    let fields = if found == 1 { "field" } else { "fields" };
    format!(
        "the row has {found} {fields} where the table has {expected}: {}",
        excerpt(line)
    )
}
