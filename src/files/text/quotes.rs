//! Which bytes are inside quotes, and so where rows end.
//!
//! The tokeniser takes every quote to open or close a cell and knows only `\n`. Real files hold
//! `5" disk`, Spark's `\"`, lone `\r` and padded columns, so text is tidied before it gets there.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr2, memmem, memrchr2};

use super::{BYTE_ORDER_MARK, Fault, Separator, line_ends};

/// Stands for a quote that is plain text. UTF-8 never holds this byte.
const MASK: u8 = 0xFF;

/// The quotes in a text that starts at the start of a row.
#[derive(Default)]
pub struct Quotes {
    /// Where the last whole row ends.
    pub end: usize,
    cells: Vec<Range<usize>>,
    edits: Vec<(usize, u8)>,
}

enum Closing {
    At(usize),
    /// More text follows this quote in the same cell.
    Early(usize),
    Never,
}

impl Quotes {
    /// Finds the quoted cells. Unless `text` is `complete`, its last row may be cut short.
    pub fn find(text: &[u8], separator: Separator, complete: bool) -> Result<Self, Fault> {
        let text = if complete { text } else { whole_lines(text) };
        let mut quotes = Self {
            end: text.len(),
            ..Self::default()
        };
        let mut from = 0;
        while let Some(open) = next_quote(text, from) {
            from = open + 1;
            let before = &text[..open];
            let before = before
                .strip_suffix(BYTE_ORDER_MARK)
                .filter(|rest| starts_line(rest))
                .unwrap_or(before);
            if !is_edge(before.iter().rev(), separator) {
                quotes.edits.push((open, MASK));
                continue;
            }
            match quotes.closing(text, open, separator, complete) {
                Closing::At(close) => {
                    quotes.cells.push(open..close);
                    from = close + 1;
                }
                // `"Best" run` is a cell that merely starts with a quote.
                Closing::Early(close) if memchr2(b'\n', b'\r', &text[open..close]).is_none() => {
                    let plain = memchr_iter(b'"', &text[open..=close]);
                    quotes.edits.extend(plain.map(|at| (open + at, MASK)));
                    from = close + 1;
                }
                Closing::Never if !complete => {
                    quotes.end = quotes.row_start(text, open);
                    break;
                }
                _ => {
                    return Err(Fault::at(
                        text,
                        open,
                        "a quote opens here and is not closed",
                    ));
                }
            }
        }
        Ok(quotes)
    }

    /// Reads `\"` as a quote within the cell, if the cell does not close by the book.
    fn closing(
        &mut self,
        text: &[u8],
        open: usize,
        separator: Separator,
        complete: bool,
    ) -> Closing {
        let closing = closing(text, open, separator, |_| false);
        let passed = match closing {
            Closing::Early(at) => &text[open..=at],
            Closing::Never if complete => &text[open..],
            _ => return closing,
        };
        if memmem::find(passed, b"\\\"").is_none() {
            return closing;
        }
        let mut escapes = Vec::new();
        let is_escaped = |at: usize| {
            let slashes = text[..at].iter().rev().take_while(|byte| **byte == b'\\');
            let escaped = slashes.count() % 2 == 1;
            escapes.extend(escaped.then_some((at - 1, b'"')));
            escaped
        };
        match self::closing(text, open, separator, is_escaped) {
            Closing::At(close) => {
                self.edits.append(&mut escapes);
                Closing::At(close)
            }
            Closing::Never if !complete => Closing::Never,
            _ => closing,
        }
    }

    /// Where the row that holds `position` starts.
    fn row_start(&self, text: &[u8], position: usize) -> usize {
        let mut end = position;
        for cell in self.cells.iter().rev() {
            if let Some(at) = memrchr2(b'\n', b'\r', &text[cell.end..end]) {
                return cell.end + at + 1;
            }
            end = cell.start;
        }
        memrchr2(b'\n', b'\r', &text[..end]).map_or(0, |at| at + 1)
    }

    /// The stretches of the whole rows that are outside quoted cells.
    fn gaps(&self) -> impl Iterator<Item = Range<usize>> {
        let cells = self.cells.iter().take_while(|cell| cell.start < self.end);
        let starts = [0].into_iter().chain(cells.clone().map(|cell| cell.end));
        let ends = cells.map(|cell| cell.start).chain([self.end]);
        starts.zip(ends).map(|(start, end)| start..end)
    }

    /// Rewrites the whole rows as regular CSV with the same lines, and returns their new length.
    pub fn tidy(&self, text: &mut [u8], separator: Separator) -> usize {
        let text = &mut text[..self.end];
        for &(at, byte) in self.edits.iter().filter(|(at, _)| *at < self.end) {
            text[at] = byte;
        }
        // Files that were joined with `cat` each bring their byte-order mark.
        for gap in has_mark(text).then(|| self.gaps()).into_iter().flatten() {
            for at in gap {
                if text[at..].starts_with(BYTE_ORDER_MARK) && starts_line(&text[..at]) {
                    text[at..][..BYTE_ORDER_MARK.len()].fill(b' ');
                }
            }
        }
        if has_lone_return(text) {
            for at in self.gaps().flatten() {
                if text[at] == b'\r' && text.get(at + 1) != Some(&b'\n') {
                    text[at] = b'\n';
                }
            }
        }
        match separator {
            Separator::Spaces => self.squeeze(text),
            Separator::Byte(_) => self.end,
        }
    }

    /// Leaves one space between cells, and none at either end of a row.
    fn squeeze(&self, text: &mut [u8]) -> usize {
        let (mut read, mut written, mut spaced) = (0, 0, false);
        for gap in self.gaps() {
            if std::mem::take(&mut spaced) {
                text[written] = b' ';
                written += 1;
            }
            text.copy_within(read..gap.start, written);
            written += gap.start - read;
            read = gap.end;
            for at in gap {
                let byte = text[at];
                if matches!(byte, b' ' | b'\t') {
                    spaced = written > 0 && text[written - 1] != b'\n';
                    continue;
                }
                if std::mem::take(&mut spaced) && !matches!(byte, b'\n' | b'\r') {
                    text[written] = b' ';
                    written += 1;
                }
                text[written] = byte;
                written += 1;
            }
        }
        written
    }
}

/// `text` up to its last line end. A final `\r` waits, since `\n` may follow it.
pub fn whole_lines(text: &[u8]) -> &[u8] {
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    &text[..memrchr2(b'\n', b'\r', text).map_or(0, |at| at + 1)]
}

pub fn has_mark(text: &[u8]) -> bool {
    memmem::find(text, BYTE_ORDER_MARK).is_some()
}

/// Whether what follows `before` is at the start of a line.
fn starts_line(before: &[u8]) -> bool {
    matches!(before.last(), None | Some(b'\n' | b'\r'))
}

fn has_lone_return(text: &[u8]) -> bool {
    // The fold has no branch, so it runs on vectors.
    let lone = |found, (byte, next): (&u8, &u8)| found | ((*byte == b'\r') & (*next != b'\n'));
    memchr(b'\r', text).is_some()
        && (text.ends_with(b"\r") || text.iter().zip(&text[1..]).fold(false, lone))
}

fn next_quote(text: &[u8], from: usize) -> Option<usize> {
    memchr(b'"', &text[from..]).map(|at| from + at)
}

/// Whether only padding lies between a quote and the edge of its cell.
fn is_edge<'a>(mut beyond: impl Iterator<Item = &'a u8>, separator: Separator) -> bool {
    let first = beyond.find(|&&byte| byte != b' ' || separator.ends_cell(byte));
    first.is_none_or(|&byte| separator.ends_cell(byte))
}

fn closing(
    text: &[u8],
    open: usize,
    separator: Separator,
    mut is_escaped: impl FnMut(usize) -> bool,
) -> Closing {
    let mut from = open + 1;
    while let Some(at) = next_quote(text, from) {
        if is_escaped(at) {
            from = at + 1;
        } else if text.get(at + 1) == Some(&b'"') {
            from = at + 2;
        } else if is_edge(text[at + 1..].iter(), separator) {
            return Closing::At(at);
        } else {
            return Closing::Early(at);
        }
    }
    Closing::Never
}

/// Puts back the quotes that [`Quotes::tidy`] hid.
pub fn unmask(cell: &[u8]) -> Cow<'_, [u8]> {
    if !cell.contains(&MASK) {
        return cell.into();
    }
    let restore = |&byte| if byte == MASK { b'"' } else { byte };
    cell.iter().map(restore).collect()
}

/// Where a row probably starts in `text`, which was cut from the middle of a file.
///
/// A quote with a cell's edge on one side only shows whether it opens or closes. Only the reader
/// of the text before can be sure, so it must end at this same place.
pub fn guess_row_start(text: &[u8], separator: Separator) -> Option<usize> {
    let text = whole_lines(text);
    let first_line = line_ends(text).next()? + 1;
    let mut outside = first_line;
    let mut from = first_line;
    while let Some(start) = next_quote(text, from) {
        from = start
            + text[start..]
                .iter()
                .take_while(|byte| **byte == b'"')
                .count();
        let opens = is_edge(text[..start].iter().rev(), separator);
        let closes = is_edge(text[from..].iter(), separator);
        if (from - start) % 2 == 1 && opens != closes && text[start - 1] != b'\\' {
            outside = if opens { start } else { from };
            break;
        }
    }
    if outside == first_line {
        return Some(first_line);
    }
    let rest = &text[outside..];
    let Ok(quotes) = Quotes::find(rest, separator, false) else {
        return Some(first_line);
    };
    let row_end = |gap: Range<usize>| Some(gap.start + line_ends(&rest[gap]).next()? + 1);
    Some(outside + quotes.gaps().find_map(row_end)?)
}
