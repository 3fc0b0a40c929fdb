//! JSON Lines.

use super::Desk;

#[test]
fn values_nest_and_keys_come_in_any_order() {
    let desk = Desk::with(
        "t.jsonl",
        r#"{"y": 1, "p": [0.5, 1], "doc": {"id": "a\n", "top": [{"k": true}]}}

           {"doc": {"more": 2}, "p": null}
           {"p": [], "y": null, "doc": null}"#,
    );
    assert_eq!(
        desk.table("t"),
        "y|p|doc: 1|[0.5, 1.0]|{id: a\n, top: [{k: true}], more: ∅} / ∅|∅|{id: ∅, top: ∅, more: 2} / ∅|[]|∅"
    );
}

#[test]
fn floats_that_json_lacks_may_be_in_quotes() {
    let desk = Desk::with(
        "t.jsonl",
        r#"{"s": "inf", "t": "inf"}
           {"s": 2, "t": "sup"}
           {"s": "NaN", "t": "NaN"}"#,
    );
    assert_eq!(
        desk.rows("SELECT s + 1, t FROM t"),
        "inf|inf / 3.0|sup / NaN|NaN"
    );
}

#[test]
fn values_keep_their_meaning() {
    let desk = Desk::with(
        "t.jsonl",
        r#"{"s": NaN, "t": "NaN \" NaN", "id": 12345678901234567890, "code": "1", "any": 1}
           {"s": -Infinity, "t": "", "id": 1, "code": "2", "any": [1, "a"]}
           {"s": 1.234, "t": "None", "id": 2, "code": "3", "any": "b"}"#,
    );
    assert_eq!(
        desk.rows("SELECT s, t, id, code || '!', t.any FROM t"),
        "NaN|NaN \" NaN|12345678901234567890|1!|1 / -inf||1|2!|[1, \"a\"] / 1.234|None|2|3!|b"
    );
}

#[test]
fn late_fractions_and_keys_are_found() {
    let text = "{\"s\": 1, \"m\": {\"a\": 1}}\n".repeat(100_000)
        + r#"{"s": 0.5, "m": {"b": 2}, "late": 3}"#;
    for (sql, expected) in [
        ("SELECT sum(s) FROM t", "100000.5"),
        ("SELECT sum(late) FROM t", "3"),
        ("SELECT sum(m['b']) FROM t", "2"),
    ] {
        assert_eq!(Desk::with("t.jsonl", &text).rows(sql), expected);
    }
}

#[test]
fn faults() {
    let desk = Desk::new();
    for (text, words) in [
        ("{\"y\": 1}\n{\"y\": 1\n", ["line 2", "JSON object"]),
        ("{\"y\": 1} {\"y\": 2}\n", ["line 1", "JSON object"]),
        ("[\n{\"y\": 1}\n]\n", ["line 1", "JSON object"]),
        ("{\"y\": 1, \"y\": 2}\n", ["line 1", "twice"]),
    ] {
        desk.write("t.jsonl", text)
            .fails("SELECT y FROM '@t.jsonl'", &words);
    }
    desk.write("run/a.jsonl", r#"{"p": 1, "gold": 1}"#)
        .write("run/b.jsonl", r#"{"p": 1, "other": 1}"#);
    desk.fails(
        "SELECT p, gold FROM '@run'",
        &["a.jsonl", "b.jsonl", "gold"],
    );
    assert_eq!(desk.rows("SELECT sum(p) FROM '@run'"), "2");
}

#[test]
fn deep_nesting_stays_text() {
    let desk = Desk::with(
        "t.jsonl",
        format!(
            "{{\"y\": 1, \"x\": {}{}}}",
            "[".repeat(10_000),
            "]".repeat(10_000)
        ),
    );
    assert_eq!(desk.rows("SELECT y, x IS NULL FROM t"), "1|false");
}
