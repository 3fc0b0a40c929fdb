//! Separators, titles, headers and encodings.

use super::{Desk, csv, csv_fails, gzip, utf16};

const PLAIN: &str = "score|y: 0.9|1 / 0.25|0 / 0.5|1";

#[test]
fn one_table_saved_in_many_ways_reads_the_same() {
    for text in [
        "score,y\n0.9,1\n0.25,0\n0.5,1",
        "score,y\r0.9,1\r0.25,0\r0.5,1\r",
        "score,y\r\r\n0.9,1\r\r\n0.25,0\r\r\n0.5,1\r\r\n",
        "\u{feff}score;y\r\n0,9;1\r\n0,25;0\r\n0,5;1\r\n;\r\n",
        "score,y\n\"0,9\",1\n\"0,25\",0\n\"0,5\",1\n",
        "score\ty\n0,9\t1\n0,25\t0\n0,5\t1\n",
        "score | y\n0.9 | 1\n0.25 | 0\n0.5 | 1\n",
        "  score   y\n    0.9   1\n   0.25 \t 0\n    0.5   1  \n",
        "score y\n0,9 1\n0,25 0\n0,5 1\n",
        "\"score\", \"y\"\n\"0.9\", \"1\"\n\"0.25\", \"0\"\n\"0.5\", \"1\"\n",
        "\n\nscore,y\n\n0.9,1\n,\n0.25,0\n  \n0.5,1\n\n\n",
        "Run 12\nscore, y\n0.9, 1\n0.25, 0\n0.5, 1\n",
        "Run 12, final\nBy us, today\nscore;y\n0,9;1\n0,25;0\n0,5;1\n",
        "Run 12,\n,\nscore,y\n0.9,1\n0.25,0\n0.5,1\n",
        "Validation run\n\nscore y\n0.9 1\n0.25 0\n0.5 1\n",
        "\u{feff}\"score\",y\n0.9,1\n\u{feff}\"score\",y\n0.25,0\n\u{feff}0.5,1\n",
        "sep=;\nscore;y\n0.9;1\n0.25;0\n0.5;1\n",
        "# model=a, seed=1\n# today\nscore,y\n0.9,1\n0.25,0\n0.5,1\n",
        "model,resnet\nseed,3\n\nscore,y\n0.9,1\n0.25,0\n0.5,1\n",
        "# score y\n9.0e-01 1\n2.5e-01 0\n5.0e-01 1\n",
        "# score,y\n0.9,1\n0.25,0\n0.5,1\n",
        "score,y,\n0.9,1\n0.25,0\n0.5,1\n",
        "\u{feff}score,y\n0.9,1\n\u{feff}score,y\n0.25,0\nscore,y\n0.5,1\n",
    ] {
        assert_eq!(csv(text), PLAIN, "{text:?}");
    }
}

#[test]
fn compression_and_byte_order_marks_need_no_option() {
    let text = "score\ty\n0.9\t1\n0.25\t0\n0.5\t1\n";
    let desk = Desk::new();
    let (start, end) = text.split_at(11);
    desk.write("a.tsv.gz", [gzip(start), gzip(end)].concat());
    desk.write("b.txt", utf16(text))
        .write("c", gzip(utf16(text)));
    desk.rows("COPY '@b.txt' TO '@d.csv.zst' STORED AS CSV OPTIONS (compression zstd)");
    for name in ["a.tsv.gz", "b.txt", "c", "d.csv.zst"] {
        assert_eq!(desk.table(&format!("'@{name}'")), PLAIN, "{name}");
    }
}

#[test]
fn a_stray_byte_order_mark_shifts_no_cell() {
    assert_eq!(csv("x y\n  \u{feff}a 1\nb 2\n"), "x|y: \u{feff}a|1 / b|2");
}

#[test]
fn a_legacy_encoding_must_be_named() {
    let desk = Desk::new();
    desk.write("t.csv", b"city,y\nRome,1\nM\xe1laga,0\n")
        .write("wide.csv", &utf16("a,b\n1,2\n")[2..]);
    desk.fails("SELECT * FROM '@t.csv'", &["@t.csv, line 3", "encoding =>"]);
    desk.fails("SELECT * FROM '@wide.csv'", &["encoding =>"]);
    assert_eq!(
        desk.table("read_csv('@t.csv', encoding => 'latin-1')"),
        "city|y: Rome|1 / Málaga|0"
    );
    assert_eq!(
        desk.table("read_csv('@wide.csv', encoding => 'utf-16le')"),
        "a|b: 1|2"
    );
}

#[test]
fn the_first_line_is_the_header_unless_it_fits_the_rows() {
    for (text, table) in [
        ("1 0.9\n0 0.7\n", "column1|column2: 1|0.9 / 0|0.7"),
        ("0,1\n1,1\n0,0\n", "column1|column2: 0|1 / 1|1 / 0|0"),
        ("# seed 3\n0,9\n1,1\n", "column1|column2: 0|9 / 1|1"),
        ("cat,0.5\ndog,0.25\n", "column1|column2: cat|0.5 / dog|0.25"),
        (
            "cat,dog\ncat,cat\ndog,dog\n",
            "column1|column2: cat|dog / cat|cat / dog|dog",
        ),
        ("NA,1\n0.5,0\n", "column1|column2: ∅|1 / 0.5|0"),
        ("0,9;1\n0,7;0\n", "column1|column2: 0.9|1 / 0.7|0"),
        ("1,2\n", "column1|column2: 1|2"),
        ("s\n1\n\"\"\n\n2\n", "s: 1 / ∅ / 2"),
        ("p,y\ncat,dog\n", "p|y: cat|dog"),
        ("p,y\n", "p|y: "),
        (
            "a,0,1\nb,0.5,0.5\na,0.5,0.5\n",
            "column1|column2|column3: a|0.0|1.0 / b|0.5|0.5 / a|0.5|0.5",
        ),
        (
            "n,s,\na,1,\nb,2,x\nc,3,4\nd,4,5\n",
            "n|s|column3: a|1|∅ / b|2|x / c|3|4 / d|4|5",
        ),
        ("# of items,s\n1,0.5\n", "# of items|s: 1|0.5"),
        (
            "0,1,2\n0.5,0.25,0.25\n0,1,2\n",
            "0|1|2: 0.5|0.25|0.25 / 0.0|1.0|2.0",
        ),
        ("0,1,y\n0.5,0.5,cat\n", "0|1|y: 0.5|0.5|cat"),
        (",0\n0,1\n1,1\n", "column1|0: 0|1 / 1|1"),
        (
            "\"s\" \"y\"\n\"1\" 0.5 1\n\"2\" 0.25 0\n",
            "column1|s|y: 1|0.5|1 / 2|0.25|0",
        ),
        (
            "  s y\n0 0.5 1\n1 0.5 1\n2 0.5 0\n",
            "column1|s|y: 0|0.5|1 / 1|0.5|1 / 2|0.5|0",
        ),
        ("s,y\n0.5,1,\n0.25,0,\n", "s|y|column3: 0.5|1|∅ / 0.25|0|∅"),
        (
            "s,y,\n0.5,1,7\n0.25,0,8\n",
            "s|y|column3: 0.5|1|7 / 0.25|0|8",
        ),
        (
            "a,a,a_2,,a\n1,2,3,4,5\n",
            "a|a_3|a_2|column4|a_4: 1|2|3|4|5",
        ),
    ] {
        assert_eq!(csv(text), table, "{text:?}");
    }
}

#[test]
fn one_column_is_not_split() {
    assert_eq!(
        csv("label\nhot dog\nice cream\n"),
        "label: hot dog / ice cream"
    );
    assert_eq!(csv("score\n0,9\n0,75\n"), "score: 0.9 / 0.75");
    assert_eq!(csv("at\n2027-01-02 10:00:00\n"), "at: 2027-01-02T10:00:00");
    assert_eq!(csv("cat\ndog\ncat\n"), "column1: cat / dog / cat");
}

#[test]
fn guesses_are_told_once() {
    let desk = Desk::new();
    desk.write("a.txt", "1 0.9\n")
        .write("b.csv", "Run 12\n\ns,y\n1,2\n")
        .write("c.csv", "s,y\n1,2\n");
    for name in ["a.txt", "a.txt", "b.csv", "c.csv"] {
        desk.table(&format!("'@{name}'"));
    }
    assert_eq!(
        desk.notices(),
        "@a.txt: no header found, so the columns are column1, column2, …\n@b.csv: the table starts below 'Run 12'"
    );
}

#[test]
fn options_override_guesses() {
    let desk = Desk::new();
    desk.write("t.csv", "1:2\n3:4\n007:?\n1,5:-\n");
    assert_eq!(
        desk.table(
            "read_csv('@t.csv', delimiter => ':', skip => 1, header => true, decimal => ',', \
             null => ['?', '-'], types => {'3': 'double'})"
        ),
        "3|4: 7.0|∅ / 1.5|∅"
    );
    desk.session.set_parameter("path", desk.path("t.csv"));
    assert_eq!(
        desk.rows("SELECT count(*) FROM read_csv($path, delimiter => ':')"),
        "4"
    );
    desk.fails(
        "SELECT * FROM read_csv('@t.csv', delimeter => ':')",
        &["did you mean delimiter"],
    );
    desk.fails(
        "SELECT * FROM read_csv('@t.csv', skip => -1)",
        &["skip", "-1"],
    );
    desk.fails(
        "SELECT * FROM read_csv('@t.csv', delimiter => ':', types => {x: 'int'})",
        &["no column is named x"],
    );
    desk.fails("SELECT * FROM read_csv()", &["takes a path"]);
}

#[test]
fn external_tables_take_the_same_way_in() {
    let desk = Desk::new();
    desk.write("run/a.csv", "p;y\n007;1\n")
        .write("run/b.csv", "y;p\n0;7\n")
        .write("bare.csv", "007,1\n8,0\n");
    desk.rows("CREATE EXTERNAL TABLE a STORED AS CSV LOCATION '@run'");
    desk.rows("CREATE EXTERNAL TABLE b (y DOUBLE, p INT) STORED AS CSV LOCATION '@run' OPTIONS ('format.has_header' 'true')");
    desk.rows("CREATE EXTERNAL TABLE c (id TEXT, y BOOLEAN) STORED AS CSV LOCATION '@bare.csv'");
    assert_eq!(desk.table("a"), "p|y: 007|1 / 7|0");
    assert_eq!(desk.table("b"), "p|y: 7|1.0 / 7|0.0");
    assert_eq!(desk.table("c"), "id|y: 007|true / 8|false");
    desk.fails(
        "CREATE EXTERNAL TABLE d (q INT, y INT) STORED AS CSV LOCATION '@run'",
        &["no column is named q"],
    );
}

#[test]
fn units_and_totals_are_never_rows_unasked() {
    let rows = "a,0.5,1\nb,0.25,1\nc,1,1\n";
    let desk = Desk::new();
    desk.write(
        "t.csv",
        format!("id,s,y\n,(0-1),flag\n{rows}Total,1.75,3\nMean,0.58,1\n\n"),
    );
    desk.fails("SELECT count(*) FROM '@t.csv'", &["line 2", "units =>"]);
    desk.fails(
        "SELECT count(*) FROM read_csv('@t.csv', units => true)",
        &["line 7", "totals =>"],
    );
    assert_eq!(
        desk.rows("SELECT sum(s) FROM read_csv('@t.csv', units => true, totals => true)"),
        "1.75"
    );
    assert_eq!(
        desk.rows("SELECT count(*) FROM read_csv('@t.csv', units => false, totals => false)"),
        "6"
    );
    csv_fails(format!("id,s,y\n{rows},1.75,3\n"), &["line 5", "totals"]);

    let many = rows.repeat(150_000);
    for last in ["TOTAL:,262500,450000", ",262500,450000"] {
        desk.write("big.csv", format!("id,s,y\n{many}{last}\n"));
        desk.fails(
            "SELECT count(*) FROM '@big.csv'",
            &["line 450002", "totals"],
        );
    }
}

#[test]
fn a_class_named_total_is_a_label() {
    assert_eq!(
        csv("y,s\ntotal,1\ndate,2\ntotal,3\n"),
        "y|s: total|1 / date|2 / total|3"
    );
    assert_eq!(
        csv("y,s\na,1\nb,1\nc,1\n,1\n"),
        "y|s: a|1 / b|1 / c|1 / ∅|1"
    );
}
