//! The type of a column, and the values in it.

use super::{Desk, csv, csv_fails};

/// The type and the values of a column with these cells.
#[track_caller]
fn column(cells: &[&str]) -> String {
    let rows: String = cells.iter().map(|cell| format!("1\t{cell}\n")).collect();
    let desk = Desk::with("t.tsv", format!("id\tx\n{rows}"));
    let table = desk.run("SELECT x FROM t").unwrap();
    format!(
        "{}: {}",
        table.schema.field(0).data_type(),
        desk.rows("SELECT x FROM t")
    )
}

#[test]
fn numbers() {
    assert_eq!(
        column(&["1", "-20", "+3", "\u{2212}4"]),
        "Int64: 1 / -20 / 3 / -4"
    );
    assert_eq!(
        column(&["1", ".5", "1e3", "nan", "-inf"]),
        "Float64: 1.0 / 0.5 / 1000.0 / NaN / -inf"
    );
    assert_eq!(
        column(&["1,234.5", "2,000", "3"]),
        "Float64: 1234.5 / 2000.0 / 3.0"
    );
    assert_eq!(
        column(&["1.234,5", "2.000", "1,5e-1"]),
        "Float64: 1234.5 / 2000.0 / 0.15"
    );
    assert_eq!(column(&["1,234", "0,125"]), "Float64: 1.234 / 0.125");
    assert_eq!(column(&["0.5", "0,5"]), "Utf8View: 0.5 / 0,5");
}

#[test]
fn commas_that_could_all_mark_thousands_need_an_option() {
    let desk = Desk::with("t.csv", "id;x\n1;1,234\n2;12,500\n");
    desk.fails("SELECT x FROM t", &["line 2", "1,234", "decimal =>"]);
    assert_eq!(desk.rows("SELECT sum(id) FROM t"), "3");
    assert_eq!(
        desk.rows("SELECT x FROM read_csv('@t.csv', decimal => ',')"),
        "1.234 / 12.5"
    );
    assert_eq!(
        desk.rows("SELECT x FROM read_csv('@t.csv', decimal => '.')"),
        "1234.0 / 12500.0"
    );
    csv_fails("s;n\n0,5;1.234\n", &["1.234", "decimal =>"]);
}

#[test]
fn codes_and_long_ids_stay_text() {
    assert_eq!(column(&["7", "007"]), "Utf8View: 7 / 007");
    assert_eq!(
        column(&["1", "12345678901234567890"]),
        "Utf8View: 1 / 12345678901234567890"
    );
    assert_eq!(column(&["9007199254740993"]), "Int64: 9007199254740993");
    assert_eq!(column(&["10.100.100.100"]), "Utf8View: 10.100.100.100");
}

#[test]
fn words_for_missing_are_labels_only_among_text() {
    let missing = ["", "NA", "N/A", "null", "None", "#N/A"];
    assert_eq!(
        column(&[&["1"], &missing[..]].concat()),
        "Int64: 1 / ∅ / ∅ / ∅ / ∅ / ∅ / ∅"
    );
    assert_eq!(column(&["\" \"", "NA"]), "Utf8View:   / NA");
    assert_eq!(
        column(&["True", "NA", "FALSE"]),
        "Boolean: true / ∅ / false"
    );
    assert_eq!(
        column(&[&["EU"], &missing[..]].concat()),
        "Utf8View: EU / ∅ / NA / N/A / null / None / #N/A"
    );
    assert_eq!(
        csv("\"y\",\"s\"\n\"EU\",1\nNA,2\n\"NA\",3\n"),
        "y|s: EU|1 / ∅|2 / NA|3"
    );
    assert_eq!(csv("\"y\",\"s\"\nEU,1\nNA,2\n"), "y|s: EU|1 / NA|2");
}

#[test]
fn lists() {
    assert_eq!(
        column(&["[0.5, 1]", "[0.25  nan ]", "[np.float32(0.5)]", "[]", ""]),
        "List(Float64): [0.5, 1.0] / [0.25, NaN] / [0.5] / [] / ∅"
    );
    assert_eq!(
        column(&["[1 2]", "[None, 3]"]),
        "List(Int64): [1, 2] / [∅, 3]"
    );
    assert_eq!(
        column(&["['a b', 'c']", "[\"d\"]"]),
        "List(Utf8View): [a b, c] / [d]"
    );
    assert_eq!(column(&["[0.5 ... 0.25]"]), "Utf8View: [0.5 ... 0.25]");
    assert_eq!(
        csv("p,y\n\"[0.5 0.25\n 0.25]\",1\n"),
        "p|y: [0.5, 0.25, 0.25]|1"
    );
}

#[test]
fn dates() {
    assert_eq!(column(&["2027-01-02"]), "Date32: 2027-01-02");
    assert_eq!(
        column(&["2027-01-02", "2027-01-02 03:04:05"]),
        "Timestamp(ns): 2027-01-02T00:00:00 / 2027-01-02T03:04:05"
    );
    assert_eq!(
        column(&["2027-01-02T03:00:00+01:00"]),
        "Timestamp(ns, \"+00:00\"): 2027-01-02T02:00:00Z"
    );
    assert_eq!(column(&["01/02/2027"]), "Utf8View: 01/02/2027");
}

#[test]
fn quotes() {
    assert_eq!(
        csv("x,y\n\"a,\"\"b\"\"\nc\",1\n\" d \",2\n"),
        "x|y: a,\"b\"\nc|1 /  d |2"
    );
    assert_eq!(
        csv("x,y\n5\" disk,1\n3\" disk,2\n\"Best\" run,3\n"),
        "x|y: 5\" disk|1 / 3\" disk|2 / \"Best\" run|3"
    );
    assert_eq!(
        csv("x,y\n\"say \\\"a\\\" now\",1\n\"C:\\\",2\n"),
        "x|y: say \"a\" now|1 / C:\\|2"
    );
    assert_eq!(
        csv(r#"x,y
"5\"","a b"
"6\"",c
"#),
        "x|y: 5\"|a b / 6\"|c"
    );
}

#[test]
fn words_for_missing_are_null_in_a_declared_type() {
    let read = "read_csv('@t.csv', types => {n: 'decimal(5, 2)'})";
    assert_eq!(
        Desk::new().write("t.csv", "a,n\nx,1.5\ny,NA\n").table(read),
        "a|n: x|1.50 / y|∅"
    );
}
