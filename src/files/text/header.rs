//! Which of a file's first lines are titles, the header and units.

use super::cell::Forms;

/// One of the first records of a file.
pub struct Line {
    /// Where it starts in the tidy text.
    pub start: usize,
    pub raw: Vec<u8>,
    pub follows_gap: bool,
    pub words: Vec<Word>,
}

#[derive(Clone, Default)]
pub struct Word {
    pub text: String,
    pub form: Forms,
    pub is_quoted: bool,
}

impl Line {
    pub fn width(&self) -> usize {
        self.words.len()
    }

    /// The width without the empty cells at the end, with which a spreadsheet pads its titles.
    pub fn extent(&self) -> usize {
        let last = self.words.iter().rposition(|word| !word.text.is_empty());
        last.map_or(0, |last| last + 1)
    }

    pub fn is_comment(&self) -> bool {
        matches!(self.raw[..], [b'#'] | [b'#', b' ' | b'#', ..]) && !self.raw.starts_with(b"# of ")
    }

    /// This line as the names of the columns of `rows`, if it has as many.
    fn names(&self, rows: &[Line], width: usize) -> Option<Vec<Word>> {
        let mut words = self.words.clone();
        // NumPy writes its header as a comment.
        if self.is_comment() {
            words[0].text = words[0].text.trim_start_matches(['#', ' ']).into();
            if words[0].text.is_empty() && words.len() > width {
                words.remove(0);
            }
        }
        // R's `write.table` has no name for its row names, nor has the index that pandas prints.
        let has_row_names = words
            .iter()
            .chain(column(rows, 0))
            .all(|word| word.is_quoted);
        let has_index = || {
            rows.len() > 2
                && counts_up(column(rows, 0))
                && rows.iter().any(|row| row.extent() == width)
        };
        if words.len() + 1 == width && (has_row_names || (words.len() > 1 && has_index())) {
            words.insert(0, Word::default());
        }
        // Some writers end only the header, or only the rows, with a separator.
        let is_padding = match words.len() + 1 == width {
            true => rows.iter().all(|row| row.extent() < width),
            false => words.len() > width && self.extent() <= width,
        };
        if is_padding {
            words.resize(width, Word::default());
        }
        (words.len() == width).then_some(words)
    }
}

/// Where a table starts among a file's first lines.
pub struct Top {
    /// How many lines are titles.
    pub titles: usize,
    /// The names in the line after the titles, if that is a header.
    pub header: Option<Vec<Word>>,
}

impl Top {
    /// Finds a table of `width` columns. A line that could be a row is never taken for a title.
    pub fn find(lines: &[Line], width: usize, has_header: Option<bool>) -> Self {
        let fits = |line: &Line| line.width() == width && !line.is_comment();
        let extent = lines
            .iter()
            .filter(|line| fits(line))
            .map(Line::extent)
            .max();
        let is_full = |line: &Line| fits(line) && Some(line.extent()) == extent;
        let comments = lines
            .iter()
            .take_while(|line| line.is_comment())
            .count()
            .min(lines.len() - 1);
        let first_fit = lines.iter().position(fits).unwrap_or(comments);
        let first_full = lines.iter().position(is_full).unwrap_or(first_fit);
        // A title may have as many cells as the table, by chance or as `key,value`.
        let after_gap = (1..lines.len())
            .find(|index| lines[*index].follows_gap)
            .filter(|&index| {
                let table = &lines[index..];
                starts_with_units(table)
                    && !table[1].follows_gap
                    && (index == 1 || is_mostly_typed(table, 0))
            });
        let candidates = [
            after_gap,
            Some(first_full),
            Some(first_fit),
            first_fit.checked_sub(1),
        ];
        let under_titles = |titles: usize| {
            let (above, rows) = (&lines[..titles], &lines[titles + 1..]);
            let names = lines[titles].names(rows, width)?;
            let verdict = judge(&names, rows);
            let is_plain_title =
                |line: &Line| line.is_comment() || (line.extent() == 1 && width > 2);
            let stands_apart = lines[titles].follows_gap || above.iter().all(is_plain_title);
            let is_header = match verdict {
                Verdict::Header => true,
                Verdict::Probable => {
                    stands_apart
                        && above.iter().filter(|line| !line.is_comment()).count() <= rows.len()
                }
                Verdict::Row => false,
            };
            let header = Some(names);
            // `key,value` lines may hold numbers too, but a gap sets them apart.
            let has_numbers = |line: &Line| !lines[titles].follows_gap && agrees(&line.words, rows);
            let is_row = |line: &Line| fits(line) && (is_typed(line) || has_numbers(line));
            (is_header && !above.iter().any(is_row)).then_some(Self { titles, header })
        };
        let headed = candidates
            .into_iter()
            .flatten()
            .filter(|_| has_header != Some(false))
            .find_map(under_titles);
        headed.unwrap_or_else(|| {
            let is_title = |line: &Line| !is_typed(line);
            let stands_apart =
                lines[first_fit].follows_gap && lines[..first_fit].iter().all(is_title);
            let titles = if stands_apart { first_fit } else { comments };
            Self {
                titles,
                ..Self::at(&lines[titles..], lines[titles].width(), has_header)
            }
        })
    }

    /// The table that starts with the first line.
    pub fn at(lines: &[Line], width: usize, has_header: Option<bool>) -> Self {
        let (first, rows) = (&lines[0], &lines[1..]);
        let names = first
            .names(rows, width)
            .unwrap_or_else(|| first.words.clone());
        let is_header = has_header.unwrap_or_else(|| judge(&names, rows) != Verdict::Row);
        Self {
            titles: 0,
            header: is_header.then_some(names),
        }
    }
}

/// Whether a line starts with a number or the like, as no title does.
fn is_typed(line: &Line) -> bool {
    line.words[0].form.is_typed()
}

#[derive(PartialEq)]
enum Verdict {
    Header,
    /// Words above words, which usually are a header.
    Probable,
    Row,
}

fn column(rows: &[Line], index: usize) -> impl Iterator<Item = &Word> + Clone {
    rows.iter().filter_map(move |row| row.words.get(index))
}

/// Whether most values in a column are numbers, dates or the like.
fn is_mostly_typed(rows: &[Line], index: usize) -> bool {
    let typed = column(rows, index)
        .filter(|word| word.form.is_typed())
        .count();
    typed > 0
        && typed
            >= column(rows, index)
                .filter(|word| word.form == Forms::TEXT)
                .count()
}

/// Whether a line has a word above a column of numbers.
fn contradicts(words: &[Word], rows: &[Line]) -> bool {
    let mut words = words.iter().enumerate();
    words.any(|(index, word)| word.form == Forms::TEXT && is_mostly_typed(rows, index))
}

/// Whether a line has a number above a column of them.
fn agrees(words: &[Word], rows: &[Line]) -> bool {
    let mut words = words.iter().enumerate();
    words.any(|(index, word)| word.form.is_typed() && is_mostly_typed(rows, index))
}

fn judge(names: &[Word], rows: &[Line]) -> Verdict {
    let recurs = |(index, name): (usize, &Word)| {
        let is_copy = |row: &Line| {
            names.len() > 1
                && row
                    .words
                    .iter()
                    .map(|word| &word.text)
                    .eq(names.iter().map(|name| &name.text))
        };
        let holds_name = |row: &Line| {
            row.words
                .get(index)
                .is_some_and(|word| word.text == name.text)
        };
        rows.iter().any(|row| holds_name(row) && !is_copy(row))
    };
    let texts = || {
        names
            .iter()
            .enumerate()
            .filter(|(_, name)| name.form == Forms::TEXT)
    };
    let has_labels = texts().next().is_some() && texts().all(recurs);
    if contradicts(names, rows) || (counts_columns(names, rows) && !has_labels) {
        Verdict::Header
    } else if agrees(names, rows)
        || (rows.is_empty() && names.iter().any(|name| name.form.is_typed()))
        || names.iter().all(|name| name.form != Forms::TEXT)
        || names.iter().enumerate().all(recurs)
    {
        Verdict::Row
    } else {
        Verdict::Probable
    }
}

fn counts_up<'a>(words: impl Iterator<Item = &'a Word>) -> bool {
    words
        .enumerate()
        .all(|(count, word)| word.text == count.to_string())
}

/// Whether these are the numbers that pandas gives to unnamed columns: `0,1,2`.
fn counts_columns(names: &[Word], rows: &[Line]) -> bool {
    let numbers: Vec<_> = names
        .iter()
        .enumerate()
        .filter(|(_, name)| name.form.is_typed())
        .collect();
    let counts = counts_up(numbers.iter().map(|(_, name)| *name));
    // A row may well start with `0,1`, so a short count needs more to go on.
    let is_alone = numbers.len() > 1 || names.iter().all(|name| name.form != Forms::TEXT);
    let is_unlike = |index| column(rows, index).any(|word| !word.form.only(Forms::INTEGER));
    let has_index = names[0].text.is_empty() && column(rows, 0).all(|word| !word.text.is_empty());
    let stands_out = has_index || numbers.iter().any(|(index, _)| is_unlike(*index));
    counts && (numbers.len() > 2 || (!numbers.is_empty() && is_alone && stands_out))
}

/// Whether the first of `rows` is a second header or holds units: it has words above the numbers.
pub fn starts_with_units(rows: &[Line]) -> bool {
    let [first, rest @ ..] = rows else {
        return false;
    };
    let is_value = |(index, word): (usize, &Word)| {
        let recurs = || column(rest, index).any(|other| other.text == word.text);
        word.form.is_typed() || (word.form == Forms::TEXT && recurs())
    };
    rest.len() > 1
        && contradicts(&first.words, rest)
        && !first.words.iter().enumerate().any(is_value)
}
