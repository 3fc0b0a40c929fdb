//! Parquet and Arrow shards.

use arrow::array::{RecordBatch, create_array};
use arrow::datatypes::{DataType, Field, Schema};
use arrow::ipc::writer::{FileWriter, StreamWriter};

use super::Desk;

fn shards(format: &str, queries: [&str; 2]) -> Desk {
    let desk = Desk::with_threads(1);
    for (part, query) in queries.iter().enumerate() {
        std::fs::create_dir_all(desk.path(&format!("run/part={part}"))).unwrap();
        desk.rows(&format!(
            "COPY (SELECT {query}) TO '@run/part={part}/x.{format}'"
        ));
    }
    desk
}

#[test]
fn shards_are_matched_by_name_and_widened() {
    for format in ["parquet", "arrow"] {
        let desk = shards(
            format,
            [
                "1::INT AS y, 0.5::REAL AS s, 1 AS n, NULL AS z, arrow_cast('a', 'Dictionary(Int8, Utf8)') AS t, [1::INT] AS l, {a: 1, b: 2} AS m",
                "{b: 0.5, a: 3} AS m, [0.5] AS l, 'b' AS t, true AS z, 0.5 AS n, 0.1 AS s, 5000000000 AS y",
            ],
        );
        assert_eq!(
            desk.table("'@run' ORDER BY part"),
            "y|s|n|z|t|l|m|part: 1|0.5|1.0|∅|a|[1.0]|{a: 1, b: 2.0}|0 / 5000000000|0.1|0.5|true|b|[0.5]|{a: 3, b: 0.5}|1"
        );
        assert_eq!(
            desk.rows("SELECT part, y FROM '@run' WHERE y > 1 AND n < 0.75"),
            "1|5000000000"
        );
        assert_eq!(desk.rows("SELECT count(*) FROM '@run'"), "2");
        assert_eq!(desk.rows("SELECT count(*) FROM '@run' WHERE part = 1"), "1");
        let named = format!("SELECT max(filename) FROM read_{format}('@run', filename => true)");
        assert_eq!(desk.rows(&named), format!("@run/part=1/x.{format}"));
    }
}

#[test]
fn shards_that_disagree_are_an_error() {
    for format in ["parquet", "arrow"] {
        shards(format, ["1 AS p, 1 AS gold", "1 AS p, 1 AS other"]).fails(
            "SELECT p FROM '@run'",
            &["part=0", "part=1", "gold", "other"],
        );
        shards(format, ["1 AS y", "'1' AS y"]).fails(
            "SELECT y FROM '@run'",
            &["part=0", "part=1", "y is Utf8", "Int64"],
        );
    }
}

#[test]
fn nan_is_not_lost_to_statistics() {
    let desk = Desk::new();
    desk.rows("COPY (SELECT unnest([0.5, 'NaN'::DOUBLE]) AS s) TO '@t.parquet'");
    assert_eq!(desk.rows("SELECT s FROM '@t.parquet'"), "0.5 / NaN");
    assert_eq!(desk.rows("SELECT max(s) FROM '@t.parquet'"), "NaN");

    let rows = "SELECT CASE WHEN value = 7 THEN 'NaN'::DOUBLE ELSE 1 / (1 + value) END AS s, value AS n FROM range(12)";
    desk.rows(&format!(
        "COPY ({rows}) TO '@u.parquet' OPTIONS (max_row_group_size 4)"
    ));
    let desk = Desk {
        folder: desk.folder,
        ..Desk::with_threads(1)
    };
    assert_eq!(
        desk.rows("SELECT n FROM '@u.parquet' WHERE s > 0.9 AND n > 0"),
        "7"
    );
    assert_eq!(desk.rows("SELECT max(s) FROM '@u.parquet'"), "NaN");
    assert_eq!(
        desk.rows("SELECT n FROM '@u.parquet' ORDER BY s DESC LIMIT 1"),
        "7"
    );
    desk.fails(
        "SELECT auc(s, n % 2) FROM '@u.parquet' WHERE s > 0.4",
        &["NaN"],
    );
}

#[test]
fn the_categories_of_all_shards_may_outnumber_the_keys_of_one() {
    let [first, second] = [0, 100].map(|start| {
        format!("arrow_cast('c' || (value + {start}), 'Dictionary(Int8, Utf8)') AS c, 1 AS y FROM range(100)")
    });
    let desk = shards("parquet", [&first, &second]);
    for aggregate in ["tp(y, y)", "sum(y)"] {
        let sql = format!(
            "SELECT count(c), sum(n) FROM (SELECT c, {aggregate} AS n FROM '@run' GROUP BY c)"
        );
        assert_eq!(desk.rows(&sql), "200|200");
    }
}

#[test]
fn arrow_files_and_streams_make_one_table() {
    let desk = Desk::with_threads(1);
    desk.rows("COPY (SELECT 1 AS y) TO '@a.arrow'");
    let rows = RecordBatch::try_from_iter([("y", create_array!(Int64, [2]) as _)]).unwrap();
    let mut writer = StreamWriter::try_new(Vec::new(), &rows.schema()).unwrap();
    writer.write(&rows).unwrap();
    desk.write("b.arrows", writer.into_inner().unwrap());
    assert_eq!(desk.rows("SELECT sum(y) FROM '@'"), "3");
}

#[test]
fn a_file_with_no_extension_is_known_by_its_start() {
    let desk = Desk::new();
    for format in ["parquet", "arrow", "json"] {
        desk.rows(&format!("COPY (SELECT 1 AS y) TO '@t.{format}'"));
        std::fs::rename(desk.path(&format!("t.{format}")), desk.path(format)).unwrap();
        assert_eq!(desk.table(&format!("'@{format}'")), "y: 1");
    }
}

#[test]
fn the_notes_that_pandas_leaves_in_a_schema_are_no_part_of_it() {
    let notes = |text: &str| [("pandas".to_owned(), text.to_owned())].into();
    let desk = Desk::new();
    for name in ["a.feather", "b.feather"] {
        let schema = Schema::new_with_metadata(
            vec![Field::new("y", DataType::Int64, false).with_metadata(notes(name))],
            notes(name),
        );
        let mut writer = FileWriter::try_new(Vec::new(), &schema).unwrap();
        writer
            .write(
                &RecordBatch::try_new(schema.into(), vec![create_array!(Int64, [1, 2])]).unwrap(),
            )
            .unwrap();
        desk.write(name, writer.into_inner().unwrap());
    }
    assert_eq!(desk.rows("SELECT sum(y) FROM '@*.feather'"), "6");
}
