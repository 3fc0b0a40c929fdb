//! Cells that come after the sample, and files that change between statements.

use super::Desk;

/// A table whose `x` is `early` for 300,000 rows, and then `late` once.
fn table(early: &str, late: &str) -> Desk {
    Desk::with(
        "t.csv",
        format!("id,x\n{}1,{late}\n", format!("1,{early}\n").repeat(300_000)),
    )
}

#[test]
fn a_type_fits_every_row() {
    for (early, late, expected) in [
        ("1", "0.5", "0.5|1 / 1.0|300000"),
        ("7", "007", "007|1 / 7|300000"),
        ("0.50", "timeout", "0.50|300000 / timeout|1"),
        ("", "true", "true|1 / ∅|300000"),
        ("NA", "2", "2|1 / ∅|300000"),
        ("None", "Mild", "Mild|1 / None|300000"),
        ("\"1,250\"", "\"0,5\"", "0.5|1 / 1.25|300000"),
        ("[1]", "[0.5]", "[0.5]|1 / [1.0]|300000"),
    ] {
        assert_eq!(
            table(early, late).rows("SELECT x, count(*) FROM t GROUP BY x ORDER BY x"),
            expected
        );
    }
}

#[test]
fn a_guessed_type_decides_nothing() {
    for (early, late, filter) in [
        ("1", "none", "x = 'none'"),
        ("1", "none", "x LIKE 'n%'"),
        ("1", "0.5", "x = 0.5"),
        ("1", "1.5", "x > 1"),
        ("", "2", "x IS NOT NULL"),
        ("", "2", "x + 1 = 3"),
        ("", "2", "x IN (2, 3)"),
        ("", "2", "coalesce(x, 0) > 0"),
        ("", "2", "abs(x) = 2"),
        ("", "true", "x"),
        ("", "a", "upper(x) = 'A'"),
        ("", "2", "x = x"),
        ("NA", "2", "x * 2 = 4"),
    ] {
        assert_eq!(
            table(early, late).rows(&format!("SELECT count(*) FROM t WHERE {filter}")),
            "1",
            "{filter}"
        );
    }
    assert_eq!(
        table("", "2").rows("SELECT count(x), max(x), sum(x), avg(x) FROM t"),
        "1|2|2|2.0"
    );
}

#[test]
fn a_long_result_has_each_row_once() {
    let desk = table("1", "0.5");
    let rows = desk.run("SELECT x, repeat('-', id * 100) FROM t").unwrap();
    assert!(rows.schema.field(0).data_type().is_floating());
    assert_eq!(
        rows.batches
            .iter()
            .map(|batch| batch.num_rows())
            .sum::<usize>(),
        300_001
    );
}

#[test]
fn a_write_happens_once() {
    for statements in [
        &[
            "COPY t TO '@out/' STORED AS PARQUET",
            "CREATE VIEW u AS SELECT * FROM '@out'",
        ][..],
        &["CREATE TABLE u (x DOUBLE)", "INSERT INTO u SELECT x FROM t"],
        &["CREATE TABLE u AS SELECT x FROM t"],
        &["CREATE VIEW u AS SELECT x + 0 AS x FROM t"],
    ] {
        let desk = table("1", "0.5");
        for sql in statements {
            desk.rows(sql);
        }
        assert_eq!(
            desk.rows("SELECT count(*), sum(x) FROM u"),
            "300001|300000.5"
        );
    }
}

#[test]
fn tables_and_views_follow_their_files() {
    let desk = Desk::with("t.csv", "x\n1\n");
    desk.rows("CREATE VIEW v AS SELECT sum(x) FROM t");
    desk.write("t.csv", "x\n10\n20\n");
    assert_eq!(desk.rows("SELECT * FROM v"), "30");
    desk.write("t.csv", "x,y\n0.5,1\n");
    assert_eq!(desk.table("t"), "x|y: 0.5|1");
    desk.fails("SELECT * FROM v", &["@t.csv", "changed", "view"]);
    desk.rows("CREATE OR REPLACE VIEW v AS SELECT sum(x) FROM t");
    assert_eq!(desk.rows("SELECT * FROM v"), "0.5");
    std::fs::remove_file(desk.path("t.csv")).unwrap();
    desk.fails("SELECT * FROM t", &["no such file"]);
    desk.rows("DROP VIEW v");
    desk.rows("DROP TABLE t");
}

#[test]
fn a_quoted_cell_that_looks_like_rows_is_not_split() {
    let rows = "a,1\n".repeat(100_000);
    let desk = Desk::with(
        "t.csv",
        format!("x,y\n{rows}\"{}\",1\n{rows}", "b,2\n".repeat(700_000)),
    );
    assert_eq!(desk.rows("SELECT count(*), sum(y) FROM t"), "200001|200001");
}
