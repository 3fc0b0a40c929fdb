//! Names and text, written into SQL.

use datafusion::sql::sqlparser::keywords::ALL_KEYWORDS;

/// `name` as an identifier, in quotes whatever it is.
pub fn quoted_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// `name` as an identifier, in quotes unless it is sure to need none.
pub fn spelled_name(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name
            .bytes()
            .all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        && ALL_KEYWORDS.binary_search(&&*name.to_uppercase()).is_err();
    if is_plain {
        name.into()
    } else {
        quoted_name(name)
    }
}

pub fn text_literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
