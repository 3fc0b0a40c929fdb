//! Markdown tables.

use itertools::Itertools;

use super::sheet::Sheet;
use super::{DIGITS, Text};
use crate::shell::engine::Rows;
use crate::shell::failure::Outcome;
use crate::shell::interrupt;

pub fn write(rows: Rows, out: &mut Text) -> Outcome {
    let sheet = Sheet::new(rows.collect()?, out.digits.unwrap_or(DIGITS))?;
    let columns = sheet.columns.iter();
    let rule = |is_number| if is_number { "---:" } else { "---" };
    out.put(&format!(
        "{}| {} |\n| {} |\n",
        if out.follows { "\n" } else { "" },
        columns.clone().map(|it| literal(&it.title)).join(" | "),
        columns.map(|it| rule(it.is_number)).join(" | "),
    ))?;
    for page in sheet.pages() {
        interrupt::check()?;
        let cell = |cell: &Option<String>| cell.as_deref().map_or("NULL".into(), literal);
        let line = |row: Vec<Option<String>>| format!("| {} |\n", row.iter().map(cell).join(" | "));
        out.put(&page?.into_iter().map(line).join(""))?;
    }
    Ok(())
}

/// `text`, escaped so that Markdown finds no markup, link or HTML in it.
fn literal(text: &str) -> String {
    let mut escaped = String::new();
    let mut rest = text.chars().peekable();
    let mut previous = ' ';
    while let Some(c) = rest.next() {
        let next = rest.peek().copied().unwrap_or(' ');
        match c {
            '<' => escaped += "&lt;",
            '&' => escaped += "&amp;",
            // GitHub links a bare address.
            ':' if next == '/' => escaped += "\\:",
            '.' if escaped.ends_with("www") => escaped += "\\.",
            // Inside a word it emphasises nothing, and most names have one there.
            '_' if previous.is_alphanumeric() && next.is_alphanumeric() => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        previous = c;
    }
    escaped
}
