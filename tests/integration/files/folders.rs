//! Tables of many files.

use itertools::Itertools;

use super::{Desk, cells, gzip};

#[test]
fn shards_are_matched_by_name() {
    let desk = Desk::new();
    desk.write("run/a.csv", "p,y\n1,0\n")
        .write("run/deep/b.csv.gz", gzip("y;p\n1;0,5\n"))
        .write("run/c.csv", "p,y\n");
    desk.write("more/a.csv", "p,y\n2,0\n")
        .write("more/b.csv", "y,p\n1,0.5\n");
    assert_eq!(desk.table("'@more'"), "p|y: 2.0|0 / 0.5|1");
    assert_eq!(desk.table("'@run/'"), "p|y: 1.0|0 / 0.5|1");
    assert_eq!(desk.table("'@*/a.csv'"), "p|y: 2|0 / 1|0");
    assert_eq!(desk.table("'@run/**/b.*'"), "y|p: 1|0.5");
    assert_eq!(
        desk.table("read_csv(['@run/a.csv', '@more/a.csv', '@run/../run/a.csv'])"),
        "p|y: 1|0 / 2|0"
    );
}

#[test]
fn columns_that_differ_are_an_error_in_any_shard() {
    let desk = Desk::new();
    for index in 10..40 {
        desk.write(&format!("run/{index}.csv"), "pred,gold\n1,1\n");
    }
    desk.write("run/z.csv", "pred,other\n1,0\n");
    desk.fails(
        "SELECT count(pred) FROM '@run'",
        &["@run/10.csv has gold", "@run/z.csv has other"],
    );
    desk.write("run/z.csv", "");
    desk.fails("SELECT count(pred) FROM '@run'", &["@run/z.csv", "empty"]);
}

#[test]
fn folders_become_columns_and_rule_out_files() {
    let desk = Desk::new();
    desk.write("r/model=a%2Fb/epoch=9/v=1.1/x.csv", "y\n1\n");
    desk.write("r/model=c/epoch=10/v=1.10/x.csv", "y\n2\n");
    desk.write(
        "r/model=d/epoch=__HIVE_DEFAULT_PARTITION__/v=2/x.csv",
        "y\n3\n",
    );
    assert_eq!(
        desk.table("'@r'"),
        "y|model|epoch|v: 1|a/b|9|1.1 / 2|c|10|1.10 / 3|d|∅|2"
    );
    assert_eq!(
        desk.rows("SELECT model FROM '@r/*/*/*/x.csv' WHERE epoch > 9 AND y > 0"),
        "c"
    );
    assert_eq!(
        desk.rows("SELECT count(*) FROM '@r' WHERE model = 'z'"),
        "0"
    );
    assert!(
        desk.rows("EXPLAIN SELECT y FROM '@r' WHERE model = 'c'")
            .contains("files=1")
    );
    desk.write("r/stray.csv", "y\n4\n")
        .fails("SELECT * FROM '@r'", &["stray.csv", "model"]);
}

#[test]
fn each_row_can_name_its_file() {
    let desk = Desk::new();
    desk.write("a.csv", "y\n1\n").write("b [1].csv", "y\n2\n");
    assert_eq!(
        desk.table("read_csv('@*.csv', filename => true)"),
        "y|filename: 1|@a.csv / 2|@b [1].csv"
    );
    assert_eq!(desk.table("'@b [1].csv'"), "y: 2");
    assert!(desk.session.has_read(&desk.path("./a.csv")));
    assert!(
        !desk
            .write("c.txt", "")
            .session
            .has_read(&desk.path("c.txt"))
    );
}

#[test]
fn what_is_not_data_is_left_out() {
    let desk = Desk::new();
    for name in [
        "_a.csv",
        "b.csv",
        "_SUCCESS",
        ".b.csv.crc",
        "._b.csv",
        ".git/c.csv",
        "_temporary/b.csv",
        "notes.md",
    ] {
        desk.write(&format!("run/{name}"), "y\n1\n");
    }
    assert_eq!(
        desk.rows("SELECT filename FROM read_csv('@run', filename => true)"),
        "@run/_a.csv / @run/b.csv"
    );
    assert_eq!(
        desk.notices(),
        "@run/notes.md and 1 more: left out of the table"
    );
    desk.write("run/c.jsonl", "{}")
        .fails("SELECT * FROM '@run'", &["c.jsonl", "_a.csv", "glob"]);
    desk.write("run/_delta_log/0.json", "{}")
        .fails("SELECT * FROM '@run'", &["Delta"]);
    desk.write("hadoop/part-0", "1\t2\n")
        .write("hadoop/part-1", "")
        .write("hadoop/_SUCCESS", "");
    assert_eq!(desk.rows("SELECT * FROM '@hadoop'"), "1|2");
}

#[test]
fn rows_are_listed_and_numbered_in_the_order_of_the_file() {
    let numbers = (1..=500_000).map(|n| n.to_string());
    let desk = Desk::with("t.csv", format!("n\n{}", numbers.clone().join("\n")));
    assert!(
        cells(&desk.run("SELECT n + 0 FROM t").unwrap())
            .into_iter()
            .flatten()
            .eq(numbers)
    );
    let numbered = "SELECT n, row_number() OVER () AS row FROM t";
    assert_eq!(
        desk.rows(&format!("SELECT count(*) FROM ({numbered}) WHERE n = row")),
        "500000"
    );
}
