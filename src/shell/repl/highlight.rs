//! Colour for the line being typed.

use std::borrow::Cow;

use rustyline::highlight::{CmdKind, Highlighter};

use super::Helper;
use super::complete::KEYWORDS;
use crate::metrics;
use crate::shell::script::{self, Kind};
use crate::shell::terminal::Ink;

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, _cursor: usize) -> Cow<'l, str> {
        if self.pending.is_empty() && line.starts_with('.') {
            let (command, rest) = line.split_at(line.find(' ').unwrap_or(line.len()));
            return (Ink::KEYWORD.paint(command) + rest).into();
        }
        // A quote or a comment may have opened on an earlier line.
        let text = format!("{}{line}", self.pending);
        let (mut painted, mut end) = (String::new(), 0);
        for (kind, token) in script::tokens(&text) {
            let start = end.max(self.pending.len());
            end += token.len();
            let Some(shown) = text.get(start..end) else {
                continue;
            };
            match ink(kind, token, &text[end..]) {
                Some(ink) => painted += &ink.paint(shown),
                None => painted += shown,
            }
        }
        painted.into()
    }

    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        Ink::BOLD.paint(prompt).into()
    }

    fn highlight_char(&self, _line: &str, _cursor: usize, kind: CmdKind) -> bool {
        kind == CmdKind::Other
    }
}

fn ink(kind: Kind, token: &str, after: &str) -> Option<Ink> {
    match kind {
        Kind::Comment => Some(Ink::FAINT),
        Kind::Text | Kind::Number | Kind::Unclosed => Some(Ink::LITERAL),
        Kind::Word if after.starts_with('(') && metrics::find(token).is_some() => Some(Ink::METRIC),
        Kind::Word
            if KEYWORDS
                .split_whitespace()
                .any(|it| it.eq_ignore_ascii_case(token)) =>
        {
            Some(Ink::KEYWORD)
        }
        _ => None,
    }
}
