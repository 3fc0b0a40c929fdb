//! One piece of a text file, as chunks of whole rows.
//!
//! Pieces are read apart from one another. Each guesses where the first row after its start is,
//! and where the first after its end is, just as its neighbours do. If it reaches that end outside
//! quotes, it has proved the next piece's start. If not, it fails, and the file is read unsplit.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use datafusion::error::{DataFusionError, Result};
use serde::{Deserialize, Serialize};

use super::failure::{io_failure, unreadable};
use super::format::Format;
use super::input::{Input, Meter, Store};
use super::listing::Shard;
use super::options::Options;
use super::text::chunks::{Chunk, Chunks};
use super::text::layout::{Layout, Sniffed};
use super::text::quotes::{guess_row_start, whole_lines};
use super::text::{Fault, MAX_ROW, Separator, line_ends};

/// How much of a file is read at first to find its layout, or the start of a row.
const WINDOW: u64 = 64 << 10;
/// A file's last chunk starts at least this far from its end, so that it holds any totals.
const TAIL: usize = 16 << 10;

/// The rows of a file that start within a range of its bytes, give or take a few.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Piece {
    pub shard: Shard,
    pub range: Range<u64>,
    /// The values of the columns that come from the file's path.
    pub constants: Vec<Option<String>>,
}

impl Piece {
    pub fn whole(shard: &Shard, constants: Vec<Option<String>>) -> Self {
        Self {
            shard: shard.clone(),
            range: 0..shard.size,
            constants,
        }
    }
}

pub struct Reader {
    /// `None` for JSON Lines, and for a file with no text.
    pub layout: Option<Layout>,
    /// Whether the file is stored as plain UTF-8, so that it can be split.
    pub is_plain: bool,
    file: TextFile,
    chunks: Chunks<Input>,
    /// Where the chunks start in the file's text.
    start: u64,
    ends_file: bool,
}

struct TextFile {
    store: Store,
    shard: Shard,
    encoding: Option<String>,
}

impl Reader {
    /// Opens a piece of a file that is probably laid out like a `known` one.
    pub fn open(
        store: &Store,
        piece: &Piece,
        options: &Options,
        known: Option<&Layout>,
        meter: &Meter,
    ) -> Result<Self> {
        let Piece { shard, range, .. } = piece;
        let failure = |error| io_failure(&shard.name, error);
        let file = TextFile {
            store: store.clone(),
            shard: shard.clone(),
            encoding: options.encoding.clone(),
        };
        let (mut input, is_plain) = file.text(meter).map_err(failure)?;
        let mut head = Vec::new();
        let layout = match options.format {
            Some(Format::Json) => None,
            _ => file.layout(&mut input, &mut head, options, known)?,
        };
        let separator = layout.as_ref().map(|layout| layout.separator);
        let mut start = layout
            .as_ref()
            .map_or(head.len(), |layout| layout.preamble.len()) as u64;
        let mut head = head.split_off(start as usize);
        let mut ends_file = true;
        if is_plain && *range != (0..shard.size) {
            let row_start = |offset| Ok(file.row_start(offset, separator)?.max(start));
            let end = row_start(range.end).map_err(failure)?;
            start = row_start(range.start).map_err(failure)?;
            if end < start {
                return Err(unreadable(&shard.name, "its quotes do not let it be split"));
            }
            (head, ends_file) = (Vec::new(), end == shard.size);
            input = store.bytes(shard, start..end, meter).map_err(failure)?;
        } else if range.start > 0 {
            // The first piece reads all of a file that cannot be split.
            (head, input) = (Vec::new(), Box::new(io::empty()));
        }
        let chunks = Chunks::new(head, input, separator, TAIL);
        Ok(Self {
            layout,
            is_plain,
            file,
            chunks,
            start,
            ends_file,
        })
    }

    /// Gives the next chunk to `visit`, if there is one.
    pub fn next<T>(&mut self, visit: impl FnOnce(Chunk) -> Result<T, Fault>) -> Result<Option<T>> {
        let starts_file = self.start
            <= self
                .layout
                .as_ref()
                .map_or(0, |layout| layout.preamble.len() as u64);
        let chunk = self
            .chunks
            .advance()
            .map_err(|error| io_failure(&self.file.shard.name, error))?;
        let outcome = chunk.map(|chunk| {
            let mut chunk = chunk?;
            chunk.is_first &= starts_file;
            chunk.is_last &= self.ends_file;
            visit(chunk)
        });
        outcome
            .transpose()
            .map_err(|fault| self.file.failure(self.start + self.chunks.offset(), fault))
    }
}

impl TextFile {
    fn text(&self, meter: &Meter) -> io::Result<(Input, bool)> {
        self.store
            .text(&self.shard, self.encoding.as_deref(), meter)
    }

    /// Reads as much of `input` into `head` as it takes to know the layout.
    fn layout(
        &self,
        input: &mut Input,
        head: &mut Vec<u8>,
        options: &Options,
        known: Option<&Layout>,
    ) -> Result<Option<Layout>> {
        loop {
            let wanted = WINDOW.max(head.len() as u64);
            head.reserve(wanted as usize);
            let count = input
                .take(wanted)
                .read_to_end(head)
                .map_err(|error| io_failure(&self.shard.name, error))?;
            if let Some(known) = known.filter(|known| known.suits(head)) {
                return Ok(Some(known.clone()));
            }
            let sniffed = Layout::sniff(head, (count as u64) < wanted, &options.dialect);
            match sniffed.map_err(|fault| self.failure(0, fault))? {
                Sniffed::Table(layout) => return Ok(Some(*layout)),
                Sniffed::Empty => return Ok(None),
                Sniffed::TooShort => {}
            }
        }
    }

    /// Where the first row after `offset` probably starts.
    fn row_start(&self, offset: u64, separator: Option<Separator>) -> io::Result<u64> {
        if offset == 0 || offset == self.shard.size {
            return Ok(offset);
        }
        let mut input =
            self.store
                .bytes(&self.shard, offset..self.shard.size, &Meter::default())?;
        let mut window = Vec::new();
        while window.len() < 2 * MAX_ROW {
            let wanted = WINDOW.max(window.len() as u64);
            if (&mut input).take(wanted).read_to_end(&mut window)? < wanted as usize {
                return Ok(self.shard.size);
            }
            let start = match separator {
                Some(separator) => guess_row_start(&window, separator),
                None => line_ends(whole_lines(&window)).next().map(|end| end + 1),
            };
            if let Some(start) = start {
                return Ok(offset + start as u64);
            }
        }
        Err(io::Error::other("its rows are too long for it to be split"))
    }

    /// The error for a fault in the text that starts at `offset`.
    fn failure(&self, offset: u64, fault: Fault) -> DataFusionError {
        match self.lines_before(offset) {
            Ok(lines) => unreadable(
                format!("{}, line {}", self.shard.name, lines + fault.line + 1),
                fault.cause,
            ),
            Err(error) => io_failure(&self.shard.name, error),
        }
    }

    /// Lines are counted only after a fault, by reading the file again.
    fn lines_before(&self, offset: u64) -> io::Result<usize> {
        let mut text = BufReader::with_capacity(
            WINDOW as usize,
            self.text(&Meter::default())?.0.take(offset),
        );
        let (mut lines, mut follows_return) = (0, false);
        while let block @ [first, ..] = text.fill_buf()? {
            lines += line_ends(block).count() - usize::from(follows_return && *first == b'\n');
            follows_return = block.ends_with(b"\r");
            let length = block.len();
            text.consume(length);
        }
        Ok(lines)
    }
}
