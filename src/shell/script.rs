//! Cutting text into tokens, and scripts into statements and dot commands.
//!
//! Unlike the parser's tokenizer, this takes text that is still being typed, and dot commands,
//! which are no SQL. It imports nothing, so that a fuzzer can build it alone.

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Space,
    Comment,
    Word,
    Number,
    Text,
    QuotedName,
    Symbol,
    /// A quote or a comment that the input ends inside.
    Unclosed,
}

/// The tokens of `text`, which join up to it again.
pub fn tokens(mut text: &str) -> impl Iterator<Item = (Kind, &str)> {
    std::iter::from_fn(move || {
        let (kind, token) = first_token(text)?;
        text = &text[token.len()..];
        Some((kind, token))
    })
}

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn first_token(text: &str) -> Option<(Kind, &str)> {
    let first = text.chars().next()?;
    let run = |belongs: fn(char) -> bool| Some(text.find(|c| !belongs(c)).unwrap_or(text.len()));
    let (kind, length) = match text.as_bytes() {
        [b'-', b'-', ..] => (Kind::Comment, run(|c| c != '\n')),
        [b'/', b'*', ..] => (Kind::Comment, block_comment(text)),
        [b'\'', ..] => (Kind::Text, quoted(text, 0, false)),
        [b'e' | b'E', b'\'', ..] => (Kind::Text, quoted(text, 1, true)),
        [b'"' | b'`', ..] => (Kind::QuotedName, quoted(text, 0, false)),
        [b'0'..=b'9', ..] => (Kind::Number, run(|c| is_word_char(c) || c == '.')),
        _ if first.is_whitespace() => (Kind::Space, run(char::is_whitespace)),
        _ if is_word_char(first) => (Kind::Word, run(|c| is_word_char(c) || c == '$')),
        _ => match dollar_tag(text) {
            Some(tag) => {
                let inside = text[tag.len()..].find(tag);
                (Kind::Text, inside.map(|inside| inside + 2 * tag.len()))
            }
            None => (Kind::Symbol, Some(first.len_utf8())),
        },
    };
    Some(length.map_or((Kind::Unclosed, text), |length| (kind, &text[..length])))
}

/// The length of a token whose opening quote is at `open`. A doubled quote stands for itself.
fn quoted(text: &str, open: usize, has_escapes: bool) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = bytes[open];
    let mut at = open + 1;
    loop {
        match *bytes.get(at)? {
            b'\\' if has_escapes => at += 2,
            byte if byte != quote => at += 1,
            _ if bytes.get(at + 1) == Some(&quote) => at += 2,
            _ => return Some(at + 1),
        }
    }
}

/// The length of a block comment. They nest.
fn block_comment(text: &str) -> Option<usize> {
    let (mut at, mut depth) = (2, 1_usize);
    while depth > 0 {
        (at, depth) = match text.as_bytes().get(at..at + 2)? {
            b"/*" => (at + 2, depth + 1),
            b"*/" => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

/// The `$$` or `$tag$` that `text` starts with.
fn dollar_tag(text: &str) -> Option<&str> {
    let after_tag = text.strip_prefix('$')?.trim_start_matches(is_word_char);
    let rest = after_tag.strip_prefix('$')?;
    Some(&text[..text.len() - rest.len()])
}

/// One thing to run.
#[derive(Debug, PartialEq, Eq)]
pub struct Statement<'a> {
    /// SQL without its semicolon, or the line of a dot command.
    pub text: &'a str,
    /// The line of the script that it starts on, from 1.
    pub line: usize,
    /// False for a last statement that has no semicolon yet.
    pub is_ended: bool,
}

/// The statements of a script. Comments between them are left out.
pub fn statements(script: &str) -> impl Iterator<Item = Statement<'_>> {
    let mut rest = script.trim_start_matches('\u{feff}');
    let mut line = 1;
    std::iter::from_fn(move || {
        let is_gap =
            |kind, token: &str| matches!(kind, Kind::Space | Kind::Comment) || token == ";";
        let (gap, start) = rest.split_at(length_while(rest, is_gap));
        if start.is_empty() {
            return None;
        }
        let is_command = start.starts_with('.');
        let (text, after) = start.split_at(if is_command {
            start.find('\n').unwrap_or(start.len())
        } else {
            length_while(start, |_, token| token != ";")
        });
        let first_line = line + gap.matches('\n').count();
        line = first_line + text.matches('\n').count();
        rest = after;
        Some(Statement {
            text: text.trim_end(),
            line: first_line,
            is_ended: is_command || !after.is_empty(),
        })
    })
}

fn length_while(text: &str, keep: impl Fn(Kind, &str) -> bool) -> usize {
    let kept = tokens(text).take_while(|(kind, token)| keep(*kind, token));
    kept.map(|(_, token)| token.len()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(script: &str) -> Vec<&str> {
        statements(script).map(|statement| statement.text).collect()
    }

    #[test]
    fn semicolons_in_quotes_and_comments_end_nothing() {
        for sql in [
            "SELECT 'a;''b'",
            r#"SELECT "a;""b", `c;`"#,
            r"SELECT E'a\';b', 'c\'",
            "SELECT $$a;$$, $q$ $$; $q$, $day",
            "SELECT 1 -- it's; fine\n+ 2",
            "SELECT /* a; /* b; */ c'; */ 1",
        ] {
            assert_eq!(texts(&format!("{sql}; SELECT 2")), [sql, "SELECT 2"]);
        }
    }

    #[test]
    fn a_dot_starts_a_command_only_between_statements() {
        let script = "\u{feff}-- note\r\n.open it's.csv\r\nSELECT f(x)\n.low;;\n\n.quit";
        let found: Vec<_> = statements(script).map(|s| (s.line, s.text)).collect();
        let wanted = [
            (2, ".open it's.csv"),
            (3, "SELECT f(x)\n.low"),
            (6, ".quit"),
        ];
        assert_eq!(found, wanted);
    }

    #[test]
    fn unfinished_input_is_not_ended() {
        for script in ["SELECT 1", "SELECT ';", "SELECT 1 -- ;", "/* ;", r"E'\"] {
            assert!(!statements(script).last().unwrap().is_ended, "{script}");
        }
        assert!(texts(" ; -- nothing\n/* at all */").is_empty());
    }
}
