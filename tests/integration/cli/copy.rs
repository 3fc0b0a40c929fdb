//! `COPY` never doubles rows, and never leaves half of them.

use super::{FAILS_LATE, Folder, Run};

const BY_GROUP: &str = "TO 'out' STORED AS parquet PARTITIONED BY (g)";

fn copy(folder: &Folder, rows: &str, rest: &str) -> Run {
    folder.sql(&format!("COPY (SELECT * FROM t WHERE {rows}) {rest}"))
}

fn counts(folder: &Folder) -> String {
    folder
        .sql("SELECT g, count(*) AS n FROM 'out/' GROUP BY g ORDER BY g")
        .ok()
}

#[test]
fn a_second_copy_is_refused_until_it_replaces_its_partitions() {
    let folder = Folder::new();
    assert_eq!(copy(&folder, "true", BY_GROUP).ok(), "count\n8\n");
    copy(&folder, "true", BY_GROUP).fails(1, &["already holds", "replace true"]);
    assert_eq!(counts(&folder), "g,n\na,4\nb,4\n");
    copy(
        &folder,
        "s = 0.9",
        &format!("{BY_GROUP} OPTIONS (replace true)"),
    )
    .ok();
    assert_eq!(counts(&folder), "g,n\na,1\nb,4\n");
    assert_eq!(folder.entries("out"), ["g=a", "g=b"]);
}

#[test]
fn a_folder_without_partitions_is_replaced_whole() {
    let (folder, rest) = (
        Folder::new(),
        "TO 'out/' STORED AS csv OPTIONS (replace true, compression gzip)",
    );
    copy(&folder, "true", rest).ok();
    copy(&folder, "g = 'b'", rest).ok();
    assert_eq!(counts(&folder), "g,n\nb,4\n");
    assert_eq!(folder.entries("out"), ["part-0.csv.gz"]);
}

#[test]
fn replace_spares_files_of_another_layout() {
    let folder = Folder::new();
    copy(&folder, "true", BY_GROUP).ok();
    for rest in [
        "TO 'out' STORED AS parquet",
        "TO 'out' STORED AS parquet PARTITIONED BY (y)",
        "TO 'out' STORED AS csv PARTITIONED BY (g)",
        "TO './' STORED AS csv",
    ] {
        copy(&folder, "true", &format!("{rest} OPTIONS (replace true)"))
            .fails(1, &["another folder"]);
    }
    folder
        .sql(&format!("EXPLAIN ANALYZE COPY t {BY_GROUP}"))
        .fails(1, &["EXPLAIN ANALYZE"]);
    assert_eq!(counts(&folder), "g,n\na,4\nb,4\n");
}

#[test]
fn a_failed_copy_writes_nothing() {
    let folder = Folder::new();
    for target in ["'o.csv'", "'o.parquet'", "'out/' STORED AS csv"] {
        folder
            .sql(&format!("COPY ({FAILS_LATE}) TO {target}"))
            .fails(1, &["zero"]);
    }
    let sql = format!("COPY (SELECT nullif(y, 1) AS g, s FROM t) {BY_GROUP}");
    folder.sql(&sql).fails(1, &["g is NULL"]);
    folder
        .sql("COPY (SELECT f1_ci(p, y) FROM t) TO 'o.csv'")
        .fails(1, &["spread it"]);
    for curve in ["roc_curve(s, y)", "roc_curve(s, y).*"] {
        let sql = format!("COPY (SELECT {curve} FROM t) TO 'o.json'");
        folder.sql(&sql).fails(1, &["infinity or NaN"]);
    }
    folder
        .sql("COPY t TO 'out/'")
        .fails(1, &["STORED AS parquet"]);
    assert_eq!(folder.entries("."), ["t.csv"]);
}

#[test]
fn a_csv_file_keeps_its_order_and_runs_no_formula() {
    let folder = Folder::new();
    folder.write("o.csv", "old");
    folder
        .sql("COPY (SELECT DISTINCT '=' || g AS f FROM t ORDER BY f DESC) TO 'o.csv'")
        .ok();
    assert_eq!(folder.read("o.csv"), "f\n'=b\n'=a\n");
}

#[test]
fn json_lines_go_by_any_of_their_names() {
    let folder = Folder::new();
    for name in ["o.json", "o.jsonl", "o.ndjson"] {
        folder
            .sql(&format!("COPY (SELECT 0.5 AS a) TO '{name}'"))
            .ok();
        assert_eq!(folder.read(name), "{\"a\":0.5}\n");
    }
}

#[test]
fn a_partition_value_stays_one_folder() {
    let folder = Folder::new();
    folder
        .sql(&format!(
            "COPY (SELECT '../../a b' AS g, 1 AS x) {BY_GROUP}"
        ))
        .ok();
    assert_eq!(folder.entries("out").len(), 1);
    assert_eq!(counts(&folder), "g,n\n../../a b,1\n");
}

#[test]
fn a_partition_may_have_a_name_in_quotes() {
    let folder = Folder::new();
    folder.sql(r#"COPY (SELECT y, g AS "My group" FROM t) TO 'o' STORED AS parquet PARTITIONED BY ("My group")"#).ok();
    assert_eq!(folder.entries("o"), ["My group=a", "My group=b"]);
}

#[test]
fn a_path_may_lead_back_out_of_a_link() {
    let folder = Folder::new();
    folder.write("real/sub/keep", "");
    std::os::unix::fs::symlink(folder.path("real/sub"), folder.path("link")).unwrap();
    folder.sql("COPY (SELECT 1 AS a) TO 'link/../x.csv'").ok();
    assert_eq!(folder.read("real/x.csv"), "a\n1\n");
    assert_eq!(folder.entries("."), ["link", "real", "t.csv"]);
}
