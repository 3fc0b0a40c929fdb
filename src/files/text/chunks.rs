//! A stream of text as runs of whole rows.

use std::io::{self, Read};

use super::index::Index;
use super::quotes::{Quotes, has_mark, whole_lines};
use super::{Fault, MAX_ROW, Separator};

/// Small enough to stay in the processor's cache between reading and parsing.
pub const CHUNK: usize = 256 << 10;

/// Whole rows, in UTF-8 but for the quotes that [`Quotes::tidy`] hides.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub text: &'a [u8],
    pub index: Option<&'a Index>,
    pub is_first: bool,
    pub is_last: bool,
}

/// Reads whole rows, with memory bounded by the longest one.
pub struct Chunks<R> {
    input: R,
    /// `None` when rows are plain lines.
    separator: Option<Separator>,
    /// The last chunk holds the rows that touch this many final bytes.
    tail: usize,
    buffer: Vec<u8>,
    index: Index,
    /// The length of the chunk that was handed out last.
    taken: usize,
    offset: u64,
    ended: bool,
}

impl<R: Read> Chunks<R> {
    /// Reads `input` from the start of a row. `start` is text already taken from it.
    pub fn new(start: Vec<u8>, input: R, separator: Option<Separator>, tail: usize) -> Self {
        Self {
            input,
            separator,
            tail,
            buffer: start,
            index: Index::default(),
            taken: 0,
            offset: 0,
            ended: false,
        }
    }

    /// How many bytes come before the current chunk, or the current fault's text.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn advance(&mut self) -> io::Result<Option<Result<Chunk<'_>, Fault>>> {
        if self.ended {
            return Ok(None);
        }
        self.buffer.drain(..self.taken);
        self.offset += self.taken as u64;
        let mut wanted = (CHUNK + self.tail).max(self.buffer.len());
        loop {
            let missing = (wanted - self.buffer.len()) as u64;
            let read = (&mut self.input)
                .take(missing)
                .read_to_end(&mut self.buffer)?;
            self.ended = (read as u64) < missing;
            if self.ended && !self.buffer.ends_with(b"\n") {
                self.buffer.push(b'\n');
            }
            let text = &self.buffer[..if self.ended {
                self.buffer.len()
            } else {
                wanted - self.tail
            }];
            if let Some(Separator::Byte(separator)) = self.separator
                && !has_mark(text)
                && let Some(end) = self.index.build(whole_lines(text), separator)
                && (end == text.len() || !self.ended)
            {
                return Ok(Some(self.take(end, None)));
            }
            let (end, quotes) = match self.separator {
                Some(separator) => match Quotes::find(text, separator, self.ended) {
                    Ok(quotes) => (quotes.end, Some(quotes)),
                    Err(fault) => return Ok(Some(Err(fault))),
                },
                None if self.ended => (text.len(), None),
                None => (whole_lines(text).len(), None),
            };
            if end > 0 || self.ended {
                return Ok(Some(self.take(end, quotes)));
            }
            if text.len() >= MAX_ROW {
                return Ok(Some(Err(too_long())));
            }
            wanted = (text.len() * 2).min(MAX_ROW) + self.tail;
        }
    }

    /// Delimited text has its `quotes` found only if it could not be indexed.
    fn take(&mut self, end: usize, quotes: Option<Quotes>) -> Result<Chunk<'_>, Fault> {
        check_utf8(&self.buffer[..end])?;
        self.taken = end;
        let is_indexed = self.separator.is_some() && quotes.is_none();
        let length = match quotes.zip(self.separator) {
            Some((quotes, separator)) => quotes.tidy(&mut self.buffer, separator),
            None => end,
        };
        Ok(Chunk {
            text: &self.buffer[..length],
            index: is_indexed.then_some(&self.index),
            is_first: self.offset == 0,
            is_last: self.ended,
        })
    }
}

pub fn too_long() -> Fault {
    let limit = MAX_ROW >> 20;
    Fault::new(
        0,
        format!("the row is longer than the limit of {limit} MiB, or a quote is not closed"),
    )
}

pub fn check_utf8(text: &[u8]) -> Result<(), Fault> {
    let invalid = simdutf8::compat::from_utf8(text).err();
    invalid.map_or(Ok(()), |error| Err(not_utf8(text, error.valid_up_to())))
}

pub fn not_utf8(text: &[u8], position: usize) -> Fault {
    let cause = "this is not UTF-8 text; if it is text, name its encoding, \
                 as in read_csv(…, encoding => 'windows-1252')";
    Fault::at(text, position, cause)
}
