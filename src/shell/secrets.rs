//! Statements that must not be kept or repeated.

use crate::files::check_no_credentials;

/// Whether SQL seems to spell out credentials, in a URL or as an option.
pub fn are_in(sql: &str) -> bool {
    let mut words = sql.split(|c: char| c.is_whitespace() || c == '\'');
    let lower = sql.to_lowercase();
    words.any(|word| check_no_credentials(word).is_err())
        || ["'aws.", "access_key", "session_token"]
            .iter()
            .any(|key| lower.contains(key))
}
