//! A chunk of delimited text as rows and columns.

use std::borrow::Cow;
use std::ops::Range;

use super::chunks::Chunk;
use super::index::Index;
use super::layout::Layout;
use super::records::{could_be_blank, record_start, records, unquote};
use super::{Fault, excerpt};

pub struct Grid<'a> {
    pub layout: &'a Layout,
    pub text: &'a [u8],
    /// The same text, if no cell holds a quote and the user named no missing value.
    pub plain: Option<&'a str>,
    /// Where each row starts, and each of its cells ends.
    starts: Vec<u32>,
    ends: Cow<'a, [u32]>,
}

impl<'a> Grid<'a> {
    pub fn new(chunk: Chunk<'a>, layout: &'a Layout) -> Result<Self, Fault> {
        let mut grid = Self {
            layout,
            text: chunk.text,
            plain: None,
            starts: Vec::new(),
            ends: Cow::default(),
        };
        if let Some(index) = chunk.index
            && let Some(starts) = grid.indexed_rows(index)
        {
            (grid.starts, grid.ends) = (starts, index.ends().into());
        } else {
            grid.tokenise()?;
        }
        let has_quotes = chunk.index.map_or_else(
            || memchr::memmem::find(chunk.text, b"\"\"").is_some(),
            |index| index.has_escapes,
        );
        grid.plain = simdutf8::basic::from_utf8(chunk.text)
            .ok()
            .filter(|_| !has_quotes && layout.dialect.nulls.is_empty());
        Ok(grid)
    }

    /// Where the lines start, if each is a row with the table's width.
    fn indexed_rows(&self, index: &Index) -> Option<Vec<u32>> {
        let (width, separator) = (self.layout.names.len(), self.layout.separator);
        let mut starts = Vec::with_capacity(index.lines);
        let (mut start, header) = (0, self.layout.repeated_header.as_slice());
        for row in index.ends().chunks_exact(width) {
            let end = row[width - 1] as usize;
            let line = &self.text[start..end];
            if self.text[end] != b'\n' || could_be_blank(line, separator) || is_header(line, header)
            {
                return None;
            }
            starts.push(start as u32);
            start = end + 1;
        }
        (starts.len() == index.lines).then_some(starts)
    }

    fn tokenise(&mut self) -> Result<(), Fault> {
        let (text, width) = (self.text, self.layout.names.len());
        records(text, self.layout.separator, width == 1, |from, record| {
            let (start, line, found) = (record_start(text, from), record.as_slice(), record.len());
            if is_header(line, &self.layout.repeated_header) {
                return Ok(());
            }
            if found != width {
                let fields = if found == 1 { "field" } else { "fields" };
                let cause = format!(
                    "the row has {found} {fields} where the table has {width}: {}",
                    excerpt(line)
                );
                return Err(Fault::at(text, start, cause));
            }
            self.starts.push(start as u32);
            let mut next = start;
            self.ends.to_mut().extend(record.iter().map(|cell| {
                next += cell.len() + 1;
                next as u32 - 1
            }));
            Ok(())
        })
    }

    pub fn rows(&self) -> usize {
        self.starts.len()
    }

    pub fn drop_last_row(&mut self) {
        self.starts.pop();
    }

    /// Where the cells of a column lie, from the `first` row on.
    #[inline(always)]
    pub fn spans(&self, column: usize, first: usize) -> impl Iterator<Item = Range<usize>> {
        let (text, width) = (self.text, self.layout.names.len());
        assert!(column < width);
        let rows = self.ends[first * width..]
            .chunks_exact(width)
            .zip(&self.starts[first..]);
        rows.map(move |(ends, start)| {
            let start = if column == 0 {
                *start
            } else {
                ends[column - 1] + 1
            } as usize;
            let end = ends[column] as usize;
            let has_return = column + 1 == width && text[start..end].ends_with(b"\r");
            start..end - usize::from(has_return)
        })
    }

    fn span(&self, row: usize, column: usize) -> Range<usize> {
        self.spans(column, row)
            .next()
            .expect("the row is in the grid")
    }

    /// A cell with its quotes and padding.
    pub fn raw(&self, row: usize, column: usize) -> &'a [u8] {
        &self.text[self.span(row, column)]
    }

    /// The text in a cell, or `None` if it is missing in a column of any type.
    pub fn text(&self, row: usize, column: usize) -> Option<Cow<'a, str>> {
        let span = self.span(row, column);
        if let Some(plain) = self.plain
            && let Some(span) = unpadded(plain, span.clone())
        {
            return Some(plain[span].into());
        }
        let (text, is_quoted) = unquote(&self.text[span]);
        let is_null = text.is_empty()
            || (!is_quoted && self.layout.quotes_text && text == "NA")
            || self.layout.dialect.nulls.iter().any(|null| *null == text);
        (!is_null).then_some(text)
    }

    pub fn line(&self, row: usize) -> &'a [u8] {
        &self.text[self.span(row, 0).start..self.span(row, self.layout.names.len() - 1).end]
    }

    pub fn fault(&self, row: usize, cause: String) -> Fault {
        Fault::at(self.text, self.starts[row] as usize, cause)
    }
}

#[inline(always)]
fn is_header(line: &[u8], header: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    line.first() == header.first() && line.trim_ascii_end() == header
}

/// Where the text of a cell lies, if it has no padding and cannot be a missing value.
#[inline(always)]
pub fn unpadded(plain: &str, Range { start, end }: Range<usize>) -> Option<Range<usize>> {
    match &plain.as_bytes()[start..end] {
        [b'"', _, .., b'"'] => Some(start + 1..end - 1),
        b"NA" => None,
        [b'#'..=0xFF] | [b'#'..=0xFF, .., b'#'..=0xFF] => Some(start..end),
        _ => None,
    }
}
