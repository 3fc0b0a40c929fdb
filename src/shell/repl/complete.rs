//! Tab completion.

use std::fs;

use itertools::Itertools;
use rustyline::Context;
use rustyline::completion::{Completer, Pair};

use super::Helper;
use crate::metrics::{self, Function, OTHERS, Other};
use crate::quoting::quoted_name;
use crate::shell::commands::{self, COMMANDS, Takes};
use crate::shell::script::{self, Kind, is_word_char};
use crate::shell::terminal::printable;

/// The words of everyday queries. The parser's own thousand would bury the columns.
pub const KEYWORDS: &str = "ALL AND AS ASC BETWEEN BY CASE CAST COPY CREATE CROSS CUBE DESC \
    DESCRIBE DISTINCT DROP ELSE END EXCEPT EXISTS EXPLAIN FALSE FILTER FROM FULL GROUP GROUPING \
    HAVING ILIKE IN INNER INTERSECT INTERVAL IS JOIN LEFT LIKE LIMIT NOT NULL OFFSET ON OR ORDER \
    OVER PARTITION PARTITIONED QUALIFY REPLACE RIGHT ROLLUP SELECT SETS STORED TABLE THEN TO TRUE \
    UNION USING VALUES VIEW WHEN WHERE WITH";

/// The engine's functions that evaluations use.
const FUNCTIONS: &str = "avg coalesce count max median min round stddev sum unnest";

/// How many bytes before the cursor to replace, and with what.
type Offer = (usize, Vec<String>);

impl Completer for Helper {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let (typed, mut words) = match line[..at].trim_start().strip_prefix('.') {
            Some(command) if self.pending.is_empty() => self.in_command(command),
            _ => self.in_sql(&format!("{}{}", self.pending, &line[..at]), &line[at..]),
        };
        // Names come from data, and what is offered is echoed.
        words.retain(|word| printable(word) == **word && typed <= at);
        let pair = |word: String| Pair {
            display: word.trim_end_matches(['(', ' ']).into(),
            replacement: word,
        };
        let pairs = words.into_iter().sorted().dedup().map(pair);
        Ok((at.saturating_sub(typed), pairs.collect()))
    }
}

impl Helper {
    fn in_command(&self, typed: &str) -> Offer {
        let Some((name, arguments)) = typed.split_once(' ') else {
            return matching(typed, COMMANDS.iter().map(|it| format!("{} ", it.name)));
        };
        let word = match arguments.rsplit_once('\'') {
            Some((_, quoted)) if arguments.matches('\'').count() % 2 == 1 => quoted,
            _ => arguments.rsplit([' ', '=']).next().unwrap_or_default(),
        };
        match commands::find(name).map_or(Takes::Words(&[]), |command| command.takes) {
            Takes::Path => paths(word),
            Takes::Table => matching(word, self.tables.iter().map(|(name, _)| name.clone())),
            Takes::Function => {
                let names = metrics::functions().iter().map(Function::name);
                matching(
                    word,
                    names
                        .chain(OTHERS.iter().map(Other::name))
                        .map(String::from),
                )
            }
            Takes::Words(words) => matching(word, words.iter().map(|word| word.to_string())),
        }
    }

    fn in_sql(&self, before: &str, after: &str) -> Offer {
        let mut tokens = script::tokens(before).collect_vec();
        let word = match tokens.last() {
            Some((Kind::Unclosed, text)) if text.starts_with('\'') => return paths(&text[1..]),
            Some((Kind::Unclosed, text)) if text.starts_with('"') => {
                return matching(text, self.columns(before, after).map(quoted_name));
            }
            Some((Kind::Word, _)) => tokens.pop().map_or("", |(_, word)| word),
            Some((Kind::Space | Kind::Symbol, _)) | None => "",
            Some(_) => return (0, Vec::new()),
        };
        tokens.retain(|(kind, _)| !matches!(kind, Kind::Space | Kind::Comment));
        let tokens = tokens.into_iter().map(|(_, token)| token).collect_vec();
        let call = |name: &str| format!("{name}(");

        let previous = tokens.last().copied().unwrap_or_default().to_uppercase();
        if ["FROM", "JOIN", "DESCRIBE"].contains(&&*previous) {
            let tables = self.tables.iter().map(|(name, _)| spelled(name));
            let functions = others(true).filter(|_| !word.is_empty());
            return matching(word, tables.chain(functions.map(call)));
        }
        let mut words = self.columns(before, after).map(spelled).collect_vec();
        if let Some(function) = open_call(&tokens).filter(|_| previous == ",") {
            words.extend(
                function
                    .options()
                    .iter()
                    .map(|it| format!("{} => ", it.name)),
            );
            let offer = matching(word, words.iter().cloned());
            if !offer.1.is_empty() {
                return offer;
            }
        }
        if !word.is_empty() && previous != "." {
            let is_lower = word.starts_with(char::is_lowercase);
            let in_case = |it: &str| {
                if is_lower {
                    it.to_lowercase()
                } else {
                    it.into()
                }
            };
            words.extend(KEYWORDS.split_whitespace().map(in_case));
            words.extend(FUNCTIONS.split(' ').chain(others(false)).map(call));
            words.extend(metrics::functions().iter().map(|it| call(it.name())));
        }
        matching(word, words.into_iter())
    }

    /// The columns of the tables that the statement names, or of all before it names any.
    fn columns(&self, before: &str, after: &str) -> impl Iterator<Item = &str> {
        let is_named = |name: &str| {
            let mut tokens = script::tokens(before).chain(script::tokens(after));
            tokens.any(|(_, token)| token.trim_matches('"').eq_ignore_ascii_case(name))
        };
        let mut tables = self
            .tables
            .iter()
            .filter(|(name, _)| is_named(name))
            .collect_vec();
        if tables.is_empty() {
            tables.extend(&self.tables);
        }
        tables
            .into_iter()
            .flat_map(|(_, columns)| columns)
            .map(String::as_str)
    }
}

fn others(are_tables: bool) -> impl Iterator<Item = &'static str> {
    let wanted = OTHERS.iter().filter(move |it| it.is_table == are_tables);
    wanted.map(Other::name)
}

/// The metric whose arguments the tokens end among.
fn open_call(tokens: &[&str]) -> Option<&'static Function> {
    let mut open = Vec::new();
    for (name, token) in tokens.iter().tuple_windows() {
        match *token {
            "(" | "[" => open.push(name),
            ")" | "]" => drop(open.pop()),
            _ => {}
        }
    }
    metrics::find(open.pop()?)
}

/// A name, in quotes if SQL needs them.
fn spelled(name: &str) -> String {
    if name.chars().all(is_word_char) && !name.starts_with(char::is_numeric) {
        name.into()
    } else {
        quoted_name(name)
    }
}

fn matching(typed: &str, words: impl Iterator<Item = String>) -> Offer {
    let start = typed.trim_start_matches('"').to_lowercase();
    let fits = |word: &String| {
        word.trim_start_matches('"')
            .to_lowercase()
            .starts_with(&start)
    };
    (typed.len(), words.filter(fits).collect())
}

fn paths(typed: &str) -> Offer {
    let start = typed
        .rsplit(std::path::is_separator)
        .next()
        .unwrap_or_default();
    let folder = &typed[..typed.len() - start.len()];
    let entries = fs::read_dir(if folder.is_empty() { "." } else { folder });
    let names = entries.into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let is_offered = name.starts_with(start) && name.starts_with('.') == start.starts_with('.');
        is_offered.then(|| name + if entry.path().is_dir() { "/" } else { "" })
    });
    (start.len(), names.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is offered where `sql` has its `|`.
    fn offered(sql: &str) -> Vec<String> {
        let table = |name: &str, columns: &[&str]| {
            (
                name.to_owned(),
                columns.iter().map(|it| it.to_string()).collect(),
            )
        };
        let helper = Helper {
            pending: String::new(),
            tables: vec![
                table("preds", &["zone", "zip code"]),
                table("pairs", &["zoom"]),
            ],
        };
        let (before, after) = sql.split_once('|').unwrap();
        helper.in_sql(before, after).1
    }

    #[test]
    fn columns_come_from_the_tables_in_the_statement() {
        assert_eq!(offered("SELECT z| FROM preds"), ["zone", "\"zip code\""]);
        assert_eq!(offered("SELECT zo|"), ["zone", "zoom"]);
        assert_eq!(offered("SELECT \"zi|"), ["\"zip code\""]);
    }

    #[test]
    fn options_are_those_of_the_open_call() {
        assert_eq!(offered("SELECT f1(abs(p), y, av|"), ["average => "]);
        assert_eq!(offered("SELECT auc(s, y, max_|"), ["max_fpr => "]);
        assert!(offered("SELECT auc(s, y), max_|").is_empty());
    }

    #[test]
    fn keywords_follow_the_case_typed() {
        assert_eq!(offered("SELECT 1 WHER|"), ["WHERE"]);
        assert_eq!(offered("select 1 wher|"), ["where"]);
        assert!(offered("SELECT 1 -- wher|").is_empty());
    }
}
