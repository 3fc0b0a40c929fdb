//! Random tables, written in random dialects, read back the same at any number of threads.

use itertools::Itertools;
use rand::prelude::*;

use super::{Desk, cells, gzip, utf16};

const TEXTS: [&str; 16] = [
    "cat", "None", "007", "1", "a b", "é", "猫", ",", ";", "|", "\t", "\"", "\"\"", "\n", "\r\n",
    "0.5,1\n",
];

#[derive(Clone, Copy, Debug)]
enum Column {
    Integer,
    Float,
    /// Whole numbers, and a fraction in the last row.
    LateFloat,
    Boolean,
    Text,
    List,
}

#[derive(Debug)]
struct Dialect {
    separator: &'static str,
    line_end: &'static str,
    decimal: &'static str,
    missing: &'static str,
    title: &'static str,
    quotes_all: bool,
    packing: &'static str,
}

impl Dialect {
    fn random(rng: &mut StdRng) -> Self {
        let mut pick = |choices: &[&'static str]| *choices.choose(rng).unwrap();
        Self {
            separator: pick(&[",", ", ", ";", "\t", "|", "  "]),
            line_end: pick(&["\n", "\n", "\r\n", "\r"]),
            decimal: pick(&[".", ".", ","]),
            missing: pick(&["", "NA", "null"]),
            title: pick(&["", "", "\u{feff}", "Results\n\n", "# seed 3\n"]),
            packing: pick(&["", "", "", "", "gzip", "utf16"]),
            quotes_all: rng.random_bool(0.2),
        }
    }

    fn cell(&self, text: &str) -> String {
        let is_special = |c| "\"\r\n".contains(c) || self.separator.contains(c);
        let spaces = self.separator == "  " && (text.is_empty() || text.contains('\t'));
        if self.quotes_all || spaces || text.contains(is_special) || text.trim() != text {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text.into()
        }
    }

    fn line(&self, cells: impl Iterator<Item = String>) -> String {
        cells.map(|cell| self.cell(&cell)).join(self.separator) + self.line_end
    }
}

/// A value as it is written, and as it should be shown once read.
fn value(column: Column, is_last: bool, dialect: &Dialect, rng: &mut StdRng) -> (String, String) {
    let float = |number: f64| {
        (
            format!("{number:?}").replace('.', dialect.decimal),
            format!("{number:?}"),
        )
    };
    let same = |text: String| (text.clone(), text);
    match column {
        Column::Text if !is_last && rng.random_bool(0.1) => (String::new(), "∅".into()),
        Column::Text => same(
            (0..rng.random_range(0..4))
                .map(|_| *TEXTS.choose(rng).unwrap())
                .join("")
                + "x",
        ),
        _ if !is_last && rng.random_bool(0.1) => (dialect.missing.into(), "∅".into()),
        Column::Integer => same((rng.random::<i64>() >> rng.random_range(0..64)).to_string()),
        Column::Float => float(rng.random_range(0.001..1.0)),
        Column::LateFloat if is_last => float(0.5),
        Column::LateFloat => {
            let whole = rng.random_range(0..100);
            (whole.to_string(), format!("{whole}.0"))
        }
        Column::Boolean => [("True", "true"), ("FALSE", "false")]
            .choose(rng)
            .map(|(a, b)| (a.to_string(), b.to_string()))
            .unwrap(),
        Column::List => same(format!("{:?}", [rng.random_range(0.001..1.0), 0.5])),
    }
}

fn round_trip(seed: u64, bytes: usize) {
    use Column::*;
    let rng = &mut StdRng::seed_from_u64(seed);
    let dialect = Dialect::random(rng);
    let kinds = [Integer, Float, LateFloat, Boolean, Text, Text, List];
    let columns = (0..rng.random_range(1..6))
        .map(|_| *kinds.choose(rng).unwrap())
        .collect_vec();
    let names = (0..=columns.len()).map(|index| format!("c{index}"));
    let mut text = dialect.title.to_owned() + &dialect.line(names);
    let mut expected = Vec::new();
    for row in 0.. {
        let is_last = text.len() > bytes;
        let values = columns
            .iter()
            .map(|column| value(*column, is_last, &dialect, rng));
        let (written, shown): (Vec<_>, Vec<_>) = [(row.to_string(), row.to_string())]
            .into_iter()
            .chain(values)
            .unzip();
        text += &dialect.line(written.into_iter());
        expected.push(shown);
        if is_last {
            break;
        }
    }
    let stored = match dialect.packing {
        "gzip" => gzip(&text),
        "utf16" => utf16(text.trim_start_matches('\u{feff}')),
        _ => text.clone().into(),
    };
    for threads in if bytes < 1 << 20 {
        &[2][..]
    } else {
        &[1, 2, 5]
    } {
        let desk = Desk::with_threads(*threads);
        let case = format!(
            "seed {seed}, {threads} threads, {dialect:?}: {:?}",
            &text[..text.floor_char_boundary(300)]
        );
        let table = desk
            .write("t.csv", &stored)
            .run("SELECT * FROM '@t.csv' ORDER BY c0");
        let found = cells(&table.unwrap_or_else(|error| panic!("{error}\n{case}")));
        let difference = found
            .iter()
            .zip(&expected)
            .find(|(found, expected)| found != expected);
        assert_eq!((difference, found.len()), (None, expected.len()), "{case}");
    }
}

#[test]
fn small_tables() {
    for seed in 0..300 {
        round_trip(seed, 20 << (seed % 8));
    }
}

#[test]
fn tables_that_are_split_between_threads() {
    for seed in 0..6 {
        round_trip(seed, 5 << 20);
    }
}
