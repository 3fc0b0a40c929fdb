//! Formats, and files written with `-o`.

use super::{FAILS_LATE, Folder, MARKUP, TABLE, assert_holds};

fn printed(flags: &[&str], sql: &str) -> String {
    Folder::new()
        .run(&[flags, &["t.csv", "-c", sql]].concat())
        .ok()
}

#[test]
fn each_format_has_its_own_layout() {
    let sql = "SELECT g, f1(p, y), NULL AS n FROM t GROUP BY g ORDER BY g";
    let table = "╭───┬──────────┬──────╮
│ g │ f1(p, y) │ n    │
├───┼──────────┼──────┤
│ a │      0.5 │ NULL │
│ b │      1.0 │ NULL │
╰───┴──────────┴──────╯
";
    let markdown =
        "| g | f1(p, y) | n |\n| --- | ---: | --- |\n| a | 0.5 | NULL |\n| b | 1.0 | NULL |\n";
    let a = r#"{"g":"a","f1(p, y)":0.5,"n":null}"#;
    let b = r#"{"g":"b","f1(p, y)":1.0,"n":null}"#;
    for (format, text) in [
        ("table", table),
        ("markdown", markdown),
        ("csv", "g,\"f1(p, y)\",n\na,0.5,\nb,1.0,\n"),
        ("tsv", "g\tf1(p, y)\tn\na\t0.5\t\nb\t1.0\t\n"),
        ("json", &format!("[{a},\n{b}]\n")),
        ("ndjson", &format!("{a}\n{b}\n")),
    ] {
        assert_eq!(printed(&["--format", format], sql), text);
    }
}

#[test]
fn json_nests_and_flat_formats_spread() {
    let sql = "SELECT 'm' AS k, [{a: 1, b: 'inf'::DOUBLE}, {a: 2, b: 0.5}] AS r";
    let nested = r#"{"k":"m","r":[{"a":1,"b":"inf"},{"a":2,"b":0.5}]}"#;
    assert_eq!(printed(&["--format=ndjson"], sql).trim(), nested);
    assert_eq!(printed(&["--format=csv"], sql), "k,a,b\nm,1,inf\nm,2,0.5\n");
    let sql = "SELECT f1(p, y) AS f1, auc_ci(s, y) AS auc FROM t";
    assert!(printed(&["--format=csv"], sql).starts_with("f1,auc.value,auc.low,auc.high\n"));
}

#[test]
fn a_repeated_name_is_numbered() {
    let sql = "SELECT a.s, b.s FROM t a, t b WHERE a.s = 0.9 AND b.s = 0.1";
    assert_eq!(
        printed(&["--format=ndjson"], sql),
        "{\"s\":0.9,\"s_2\":0.1}\n"
    );
    let sql = r#"SELECT x.a, y.a, 3 AS a_2, {b: 4} AS s, 5.5 AS "s.b" FROM (SELECT 1 a) x, (SELECT 2 a) y"#;
    assert_eq!(
        printed(&["--format=csv"], sql),
        "a,a_3,a_2,s.b,s.b_2\n1,2,3,4,5.5\n"
    );
}

#[test]
fn rounding_keeps_a_small_rate() {
    let sql = "SELECT 2.0 / 3 AS a, 0.000001 AS far";
    assert_holds(&printed(&[], sql), &[" 0.6667 ", " 1e-6 "]);
    assert_eq!(
        printed(&["--format=csv", "--digits=2"], sql),
        "a,far\n0.67,1e-6\n"
    );
}

#[test]
fn a_pipe_gets_every_row() {
    assert_eq!(
        printed(&[], "SELECT * FROM range(3000)").lines().count(),
        3000 + 4
    );
}

#[test]
fn a_plan_keeps_its_lines() {
    let plan = printed(&[], "EXPLAIN SELECT g FROM t ORDER BY g");
    assert_holds(&plan, &["logical_plan\n  Sort: t.g", "\n    TableScan: t"]);
    assert_holds(
        &printed(&[], "SELECT 'gold' AS plan_type, 12 AS plan"),
        &["│ gold"],
    );
}

#[test]
fn text_stays_text() {
    let sql =
        format!("SELECT '{MARKUP} *a|b*' AS \"[x](y)\", '=1+1' AS \"@f\", '-1' AS n, chr(27) AS e");
    let markdown = printed(&["--format=markdown"], &sql);
    assert_holds(&markdown, &[r"\[x\](y)", r"&lt;/svg>&lt;script> \*a\|b\*"]);
    assert_holds(&printed(&["--format=csv"], &sql), &[",'@f,", ",'=1+1,-1,"]);
    assert_holds(&printed(&[], &sql), &[r"\u{1b}"]);
    let addresses = printed(
        &["--format=markdown"],
        "SELECT 'https://www.example.com' AS a",
    );
    assert_holds(&addresses, &[r"https\://www\.example.com"]);
}

#[test]
fn the_extension_sets_the_format() {
    for name in ["o.csv", "o.tsv", "o.ndjson", "o.parquet", "new/o.arrow"] {
        let folder = Folder::new();
        assert_eq!(
            folder
                .run(&["t.csv", "-c", "SELECT * FROM t", "-o", name])
                .ok(),
            ""
        );
        assert_eq!(
            folder.sql(&format!("SELECT g, p, y, s FROM '{name}'")).ok(),
            TABLE
        );
    }
}

#[test]
fn a_failure_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::new();
    folder.write("o.csv", "old");
    for sql in [
        FAILS_LATE,
        "SELECT 1; SELECT nonsense",
        "CREATE VIEW v AS SELECT 1",
    ] {
        folder.run(&["-c", sql, "-o", "o.csv"]).fails(1, &[]);
        assert_eq!(folder.read("o.csv"), "old");
        assert_eq!(folder.entries("."), ["o.csv", "t.csv"]);
    }
    folder
        .run(&["-c", "SELECT 1; SELECT 2", "-o", "o.parquet"])
        .fails(1, &["one result"]);
}

#[test]
fn a_result_may_be_read_and_written_again() {
    let copy = |n| format!("COPY (SELECT {n} AS n) TO 'o.csv'; SELECT n FROM 'o.csv';");
    assert!(
        Folder::new()
            .sql(&(copy(1) + &copy(2)))
            .ok()
            .ends_with("n\n2\n")
    );
}

#[test]
fn notices_go_to_standard_error() {
    let folder = Folder::new();
    folder.write("t.csv", "1,0.5\n0,0.2\n");
    let run = folder.sql("SELECT sum(column1) AS n FROM t");
    assert_holds(&run.err, &["note:", "header"]);
    assert_eq!(run.ok(), "n\n1\n");
}

#[test]
fn an_input_is_never_written_over() {
    let folder = Folder::new();
    folder.write("runs/a.csv", TABLE);
    folder.write("q.txt", "SELECT 1");
    for arguments in [
        &["t.csv", "-c", "SELECT 1", "-o", "t.csv"][..],
        &["-c", "SELECT g FROM 't.csv'", "-o", "./runs/../t.csv"],
        &["-c", "SELECT g FROM read_csv('t.csv')", "-o", "t.csv"],
        &["runs", "-c", "SELECT g FROM runs", "-o", "runs/a.csv"],
        &["-c", "SELECT g FROM 'runs/*.csv'", "-o", "runs/a.csv"],
        &["-f", "q.txt", "-o", "q.txt"],
        &["t.csv", "-c", "COPY (SELECT g FROM t) TO 't.csv'"],
    ] {
        folder.run(arguments).fails(1, &["input"]);
    }
    assert_eq!(
        [folder.read("t.csv"), folder.read("runs/a.csv")],
        [TABLE; 2]
    );
}
