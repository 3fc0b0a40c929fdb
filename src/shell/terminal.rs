//! Colour, width and text that is safe to show.

use std::borrow::Cow;
use std::env;
use std::io::{self, IsTerminal, Write};

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::progress;

/// A terminal that results are shown on.
#[derive(Clone, Copy)]
pub struct Screen {
    pub width: usize,
    pub height: usize,
    pub colour: bool,
}

impl Screen {
    /// What to lay out for when there is no terminal to ask.
    pub const PLAIN: Self = Self {
        width: 80,
        height: 24,
        colour: false,
    };

    /// Standard output, if it is a terminal.
    pub fn of_stdout() -> Option<Self> {
        Self::of(io::stdout())
    }

    fn of(stream: impl IsTerminal) -> Option<Self> {
        stream.is_terminal().then(|| {
            let size = terminal_size::terminal_size();
            Self {
                width: size.map_or(Self::PLAIN.width, |(width, _)| width.0.into()),
                height: size.map_or(Self::PLAIN.height, |(_, height)| height.0.into()),
                colour: wants_colour(),
            }
        })
    }

    /// `text` wrapped to the screen after `lead`, and indented to match it.
    pub fn wrap(self, lead: &str, text: &str) -> String {
        let width = self.width.clamp(lead.len() + 20, 100);
        let mut lines = vec![lead.to_owned()];
        // A short call, such as `f1(p, y)`, stays on one line.
        let is_open = |word: &str| word.len() < 24 && word.rfind('(') > word.rfind(')');
        let words = text.split_whitespace().map(String::from);
        for word in words.coalesce(|a, b| {
            if is_open(&a) {
                Ok(format!("{a} {b}"))
            } else {
                Err((a, b))
            }
        }) {
            match lines.last_mut() {
                Some(line) if line.len() == lead.len() => *line += &word,
                Some(line) if line.width() + 1 + word.width() < width => {
                    *line += &format!(" {word}")
                }
                _ => lines.push(" ".repeat(lead.len()) + &word),
            }
        }
        lines.join("\n") + "\n"
    }

    pub fn paint(self, ink: Ink, text: &str) -> String {
        if self.colour {
            ink.paint(text)
        } else {
            text.into()
        }
    }
}

pub fn wants_colour() -> bool {
    env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|value| value != "dumb")
}

/// An escape sequence that styles text.
#[derive(Clone, Copy)]
pub struct Ink(pub &'static str);

impl Ink {
    pub const RESET: &str = "\x1b[0m";
    pub const BOLD: Self = Self("\x1b[1m");
    pub const FAINT: Self = Self("\x1b[2m");
    pub const ERROR: Self = Self("\x1b[1;31m");
    pub const KEYWORD: Self = Self("\x1b[32m");
    pub const LITERAL: Self = Self("\x1b[33m");
    pub const METRIC: Self = Self("\x1b[36m");

    pub fn paint(self, text: &str) -> String {
        format!("{}{text}{}", self.0, Self::RESET)
    }
}

pub type Rgb = (u8, u8, u8);

/// The nearest of the 256 colours that every colour terminal has.
fn palette_index((red, green, blue): Rgb) -> u8 {
    let level = |channel: u8| channel.saturating_sub(35) / 40;
    16 + 36 * level(red) + 6 * level(green) + level(blue)
}

pub fn tint(ink: Rgb, text: &str) -> String {
    format!("\x1b[38;5;{}m{text}{}", palette_index(ink), Ink::RESET)
}

pub fn shade((fill, ink): (Rgb, Rgb), text: &str) -> String {
    format!("\x1b[48;5;{}m{}", palette_index(fill), tint(ink, text))
}

/// Writes a titled message on standard error.
pub fn tell(ink: Ink, title: &str, message: &str) {
    let text = printable_lines(&format!("{title} {message}"));
    let Some(screen) = Screen::of(io::stderr()) else {
        return write_aside(&(text + "\n"));
    };
    // An indented line is code, which keeps its shape.
    let line = |line: &str| match line.starts_with(' ') {
        true => format!("{line}\n"),
        false => screen.wrap("", line),
    };
    let text: String = text.lines().map(line).collect();
    write_aside(&text.replacen(title, &screen.paint(ink, title), 1));
}

/// Writes a line that is no result on standard error.
pub fn note(message: &str) {
    write_aside(&format!("{}\n", printable_lines(message)));
}

fn write_aside(text: &str) {
    progress::erase();
    // With standard error closed, there is nowhere left to say so.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Whether a character would steer a terminal, reorder the text around it, or spoil XML.
fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` on one line, with its control characters spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let mut safe = String::new();
    for c in text.chars() {
        if steers(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe.into()
}

/// As [`printable`], but lines and tabs stay.
pub fn printable_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).join("\t");
    text.split('\n').map(line).join("\n")
}

/// `text`, cut with an ellipsis if it is more than `width` cells wide.
pub fn shorten(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// `text`, set to the right in `width` cells.
pub fn pad_left(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.width())) + text
}

/// `1,234,567`.
pub fn thousands(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", thousands(count / 1000), count % 1000),
    }
}

/// `1 row`, `1,200 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", thousands(count))
}
