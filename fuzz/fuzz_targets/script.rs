//! Statement splitting. No text is lost, and a statement splits into itself.

#![no_main]

#[allow(dead_code)]
#[path = "../../src/shell/script.rs"]
mod script;

use itertools::Itertools;

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert_eq!(script::tokens(text).map(|(_, token)| token).join(""), text);
    for statement in script::statements(text) {
        let start = statement.text.as_ptr().addr() - text.as_ptr().addr();
        assert_eq!(statement.line, 1 + text[..start].matches('\n').count());
        let alone = format!(" {}", statement.text);
        let again = script::statements(&alone).map(|again| again.text);
        assert_eq!(again.collect_vec(), [statement.text]);
    }
});
