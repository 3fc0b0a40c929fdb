//! How one file of delimited text is laid out, from its first lines.

use std::collections::HashMap;

use itertools::Itertools;
use memchr::{memchr, memchr2};
use serde::{Deserialize, Serialize};

use super::cell::Forms;
use super::chunks::{check_utf8, not_utf8, too_long};
use super::header::{Line, Top, Word, starts_with_units};
use super::quotes::{Quotes, whole_lines};
use super::records::{record_start, records, unquote};
use super::{BYTE_ORDER_MARK, Dialect, Fault, MAX_COLUMNS, MAX_ROW, Separator, excerpt, line_ends};
use crate::naming::distinct;

const COMMA: Separator = Separator::Byte(b',');
const SEMICOLON: Separator = Separator::Byte(b';');
const TAB: Separator = Separator::Byte(b'\t');
const SEPARATORS: [Separator; 5] = [
    TAB,
    COMMA,
    SEMICOLON,
    Separator::Byte(b'|'),
    Separator::Spaces,
];

/// The guess looks at this many lines, or at fewer, but no fewer than `FEW_LINES`, if they are wide.
const LINES: usize = 200;
const FEW_LINES: usize = 8;
const WORDS: usize = 10_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub dialect: Dialect,
    pub separator: Separator,
    pub names: Vec<String>,
    pub has_header: bool,
    /// Everything before the first row.
    pub preamble: Vec<u8>,
    /// The header's line, which recurs in files that were joined with `cat`.
    /// It is empty if a row could be spelled the same.
    pub repeated_header: Vec<u8>,
    /// All text is in quotes, as from R, so a bare `NA` is no label.
    pub quotes_text: bool,
    /// What the user should hear about the guess.
    pub notices: Vec<String>,
}

pub enum Sniffed {
    Table(Box<Layout>),
    Empty,
    /// The first rows are long, and more of the file is needed.
    TooShort,
}

impl Layout {
    /// Whether a file that starts with `head` is laid out like this one.
    pub fn suits(&self, head: &[u8]) -> bool {
        !self.repeated_header.is_empty()
            && self.preamble.ends_with(b"\n")
            && head.starts_with(&self.preamble)
    }

    /// Reads the start of a file, which may be `complete`.
    pub fn sniff(head: &[u8], complete: bool, dialect: &Dialect) -> Result<Sniffed, Fault> {
        let can_grow = !complete && head.len() < MAX_ROW;
        let skip = dialect.skip.unwrap_or(0);
        let head = if complete { head } else { whole_lines(head) };
        let mark = if head.starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK.len()
        } else {
            0
        };
        let skipped = after_lines(head, skip).max(mark);
        let text = &head[skipped..];
        let after_skip = |fault: Fault| Fault::new(fault.line + skip, fault.cause);
        check_utf8(text).map_err(after_skip)?;
        if let Some(position) = memchr(0, &text[..text.len().min(64)]) {
            return Err(after_skip(not_utf8(text, position)));
        }
        match Guess::best(text, complete, dialect).map_err(after_skip)? {
            Some(guess) if !can_grow || guess.lines.len() >= FEW_LINES => {
                let (mut layout, lines) = guess.layout(dialect).map_err(after_skip)?;
                layout.preamble = head[..skipped + after_lines(text, lines)].into();
                Ok(Sniffed::Table(layout.into()))
            }
            _ if can_grow => Ok(Sniffed::TooShort),
            _ if complete => Ok(Sniffed::Empty),
            _ => Err(after_skip(too_long())),
        }
    }
}

/// Where `text` goes on after this many lines.
fn after_lines(text: &[u8], lines: usize) -> usize {
    let last = lines.checked_sub(1).map(|last| line_ends(text).nth(last));
    last.map_or(0, |end| end.map_or(text.len(), |end| end + 1))
}

/// The first lines of a file, as one separator would divide them.
struct Guess {
    separator: Separator,
    tidy: Vec<u8>,
    lines: Vec<Line>,
    top: Top,
}

impl Guess {
    fn best(text: &[u8], complete: bool, dialect: &Dialect) -> Result<Option<Self>, Fault> {
        let guess = |separator| Self::new(text, complete, separator, dialect);
        if let Some(separator) = dialect.separator {
            return guess(separator);
        }
        let occurs = |separator: &Separator| match *separator {
            Separator::Byte(byte) => memchr(byte, text).is_some(),
            Separator::Spaces => memchr2(b' ', b'\t', text).is_some(),
        };
        let (mut guesses, mut fault) = (Vec::new(), None);
        for separator in SEPARATORS.into_iter().filter(occurs) {
            match guess(separator) {
                Ok(guess) => guesses.extend(guess.filter(Self::is_plausible)),
                Err(new) if separator != Separator::Spaces => fault = fault.or(Some(new)),
                Err(_) => {}
            }
        }
        let mut best = guesses.into_iter().max_set_by_key(Self::merit);
        if best.len() > 1 {
            let sample = whole_lines(&text[..text.len().min(16 << 10)]);
            let sniffed = csv_nose::Sniffer::new().sniff_bytes(sample);
            let favourite = sniffed
                .ok()
                .map(|found| Separator::Byte(found.dialect.delimiter));
            best.sort_by_key(|guess| Some(guess.separator) != favourite);
        }
        match (best.into_iter().next(), fault) {
            (Some(best), fault) if fault.is_none() || best.regularity() == 100 => Ok(Some(best)),
            // A quote that is left open has spoilt the guess at the true separator.
            (_, Some(fault)) => Err(fault),
            // Under a header of one name, `0,5` is one number.
            _ => match guess(SEMICOLON) {
                Ok(Some(one)) if occurs(&COMMA) && one.width() == 1 && one.typed_share() == 100 => {
                    Ok(Some(one))
                }
                _ => guess(COMMA),
            },
        }
    }

    fn new(
        text: &[u8],
        complete: bool,
        separator: Separator,
        dialect: &Dialect,
    ) -> Result<Option<Self>, Fault> {
        let quotes = Quotes::find(text, separator, complete)?;
        let mut tidy = text.to_vec();
        let length = quotes.tidy(&mut tidy, separator);
        tidy.truncate(length);
        let lines = first_lines(&tidy, separator)?;
        let Some(first) = lines.first() else {
            return Ok(None);
        };
        let mut counts = HashMap::new();
        for (index, line) in lines
            .iter()
            .enumerate()
            .filter(|(_, line)| line.width() > 1 && !line.is_comment())
        {
            let (count, last) = counts.entry(line.width()).or_insert((0, 0));
            (*count, *last) = (*count + 1, index);
        }
        let commonest = counts.into_iter().max_by_key(|(_, count)| *count);
        let width = commonest.map_or(
            if first.is_comment() { 1 } else { first.width() },
            |(width, _)| width,
        );
        let top = match dialect.skip {
            Some(_) => Top::at(&lines, width, dialect.header),
            None => Top::find(&lines, width, dialect.header),
        };
        Ok(Some(Self {
            separator,
            tidy,
            lines,
            top,
        }))
    }

    fn width(&self) -> usize {
        self.top
            .header
            .as_ref()
            .map_or(self.lines[self.top.titles].width(), Vec::len)
    }

    fn rows(&self) -> &[Line] {
        &self.lines[self.top.titles + usize::from(self.top.header.is_some())..]
    }

    /// The percentage of rows with the table's width.
    fn regularity(&self) -> usize {
        let regular = self.rows().iter().filter(|row| row.width() == self.width());
        (100 * regular.count())
            .checked_div(self.rows().len())
            .unwrap_or(100)
    }

    /// The percentage of filled cells that hold a number or the like.
    fn typed_share(&self) -> usize {
        let words = self.rows().iter().flat_map(|row| &row.words);
        let typed = words.clone().filter(|word| word.form.is_typed()).count();
        let texts = words.filter(|word| word.form == Forms::TEXT).count();
        (100 * typed).checked_div(typed + texts).unwrap_or(0)
    }

    fn is_plausible(&self) -> bool {
        let is_clean = self.top.titles == 0 && self.regularity() == 100;
        // Spaces are also what stands between the words of one label.
        self.width() > 1
            && match self.separator {
                Separator::Spaces => {
                    is_clean || (self.typed_share() > 30 && self.regularity() >= 50)
                }
                Separator::Byte(_) => self.top.titles == 0 || self.regularity() >= 50,
            }
    }

    fn merit(&self) -> impl Ord + use<> {
        let is_regular = self.regularity() == 100;
        let has_tabs = self.separator == TAB && self.lines.iter().any(|line| line.extent() > 1);
        let is_byte = self.separator != Separator::Spaces;
        // A separator that only titles or a few texts hold leaves the other lines whole.
        let divides = self.regularity() >= 50;
        let covers = self.rows().len() >= self.top.titles;
        (
            is_regular,
            divides,
            covers,
            has_tabs,
            self.typed_share(),
            is_byte,
            self.top.titles == 0,
        )
    }

    /// The layout but for its preamble, and the number of lines in that.
    fn layout(&self, dialect: &Dialect) -> Result<(Layout, usize), Fault> {
        let line_of = |position| {
            line_ends(&self.tidy)
                .take_while(|end| *end < position)
                .count()
        };
        let top = &self.lines[self.top.titles];
        let header = self.top.header.as_deref().unwrap_or_default();
        let mut rows = self.rows();
        if let [first, rest @ ..] = rows {
            let is_units = || {
                !header.is_empty()
                    && first.raw != top.raw
                    && first.width() == header.len()
                    && starts_with_units(rows)
            };
            if dialect.units.is_none() && is_units() {
                return Err(Fault::new(line_of(first.start), units(first)));
            } else if dialect.units == Some(true) {
                rows = rest;
            }
        }
        let has_words = header.iter().any(|word| word.form == Forms::TEXT);
        let can_repeat = has_words && (header.len() > 1 || self.typed_share() > 50);
        let words = header.iter().chain(rows.iter().flat_map(|row| &row.words));
        let mut texts = words.filter(|word| word.form == Forms::TEXT).peekable();
        let layout = Layout {
            dialect: dialect.clone(),
            separator: self.separator,
            names: match header.is_empty() && dialect.names.len() == self.width() {
                true => dialect.names.clone(),
                false => names(header, self.width()),
            },
            has_header: !header.is_empty(),
            preamble: Vec::new(),
            repeated_header: if can_repeat {
                top.raw.trim_ascii().into()
            } else {
                Vec::new()
            },
            quotes_text: texts.peek().is_some() && texts.all(|word| word.is_quoted),
            notices: self.notices(dialect),
        };
        // The rows start right after the line before them, which other files may share.
        let lines = match self.lines[..self.lines.len() - rows.len()].last() {
            Some(last) => line_of(last.start + last.raw.len()) + 1,
            None => 0,
        };
        Ok((layout, lines))
    }

    fn notices(&self, dialect: &Dialect) -> Vec<String> {
        let mut notices = Vec::new();
        if let Some(title) = self.lines[..self.top.titles]
            .iter()
            .rfind(|line| !line.is_comment())
        {
            notices.push(format!("the table starts below {}", excerpt(&title.raw)));
        }
        let line = excerpt(&self.lines[self.top.titles].raw);
        match &self.top.header {
            _ if dialect.header.is_some() => {}
            None if !dialect.names.is_empty() => {}
            None => notices.push("no header found, so the columns are column1, column2, …".into()),
            Some(names) if names.iter().all(|name| name.form != Forms::TEXT) => notices.push(format!(
                "{line} is taken for the header; if it is a row, use read_csv(…, header => false)"
            )),
            Some(_) => {}
        }
        notices
    }
}

fn units(line: &Line) -> String {
    format!(
        "{} looks like units or a second header; leave it out with read_csv(…, units => true), \
         or keep it as a row with units => false",
        excerpt(&line.raw)
    )
}

fn first_lines(tidy: &[u8], separator: Separator) -> Result<Vec<Line>, Fault> {
    let (mut lines, mut words, mut end) = (Vec::<Line>::new(), 0, 0);
    let read = records(tidy, separator, false, |from, record| {
        let start = record_start(tidy, from);
        if record.len() > MAX_COLUMNS {
            let cause = format!("the row has more than the limit of {MAX_COLUMNS} columns");
            return Err(Some(Fault::at(tidy, start, cause)));
        }
        let word = |raw| {
            let (text, is_quoted) = unquote(raw);
            let text = text.trim().to_owned();
            Word {
                form: Forms::of(text.as_bytes()),
                text,
                is_quoted,
            }
        };
        lines.push(Line {
            start,
            raw: record.as_slice().into(),
            follows_gap: line_ends(&tidy[end..start]).nth(1).is_some(),
            words: record.iter().map(word).collect(),
        });
        (words, end) = (words + record.len(), start + record.as_slice().len());
        let is_enough = lines.len() >= LINES || (lines.len() >= FEW_LINES && words >= WORDS);
        if is_enough { Err(None) } else { Ok(()) }
    });
    read.err().flatten().map_or(Ok(lines), Err)
}

fn names(header: &[Word], width: usize) -> Vec<String> {
    let given = header.iter().map(|word| word.text.as_str());
    distinct(&given.pad_using(width, |_| "").collect_vec())
}
