//! The operator's own Parquet scan reads what the same rows give from memory.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::{WriterProperties, WriterVersion};
use evalql::Session;

use super::{assert_same, calls, query, register};

const METRICS: &str = "count(region), max(region), f1(p, y), auc(s, y), top_k_acc(probs, cy, 2), \
                       accuracy(region, region), demographic_parity_diff(p, region), brier(probs_b, cy)";

fn retyped(rows: &RecordBatch, name: &str, kind: &DataType) -> RecordBatch {
    let columns = rows
        .schema_ref()
        .fields()
        .iter()
        .zip(rows.columns())
        .map(|(field, column)| {
            (
                field.name(),
                if field.name() == name {
                    cast(column, kind).unwrap()
                } else {
                    column.clone()
                },
                true,
            )
        });
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn every_layout_gives_the_same_answers() {
    let rows = calls::rows(3, 3000, 5);
    let in_memory = Session::new().unwrap();
    register(&in_memory, &rows, 8192);
    let dictionary = DataType::Dictionary(DataType::Int8.into(), DataType::Utf8.into());
    let layouts = [
        ("region", DataType::Utf8),
        ("region", dictionary),
        ("y", DataType::Int8),
        (
            "probs",
            DataType::new_fixed_size_list(DataType::Float32, 4, true),
        ),
        ("probs", DataType::new_large_list(DataType::Float64, false)),
    ];
    for (seed, (name, kind)) in layouts.iter().enumerate() {
        let folder = tempfile::tempdir().unwrap();
        for (shard, rows) in [
            retyped(&rows.slice(0, 1000), name, kind),
            rows.slice(1000, 2000),
        ]
        .iter()
        .enumerate()
        {
            let properties = WriterProperties::builder()
                .set_max_row_group_row_count(Some(700))
                .set_data_page_row_count_limit(100)
                .set_write_batch_size(100)
                .set_dictionary_enabled(seed + shard != 2);
            write(
                &folder.path().join(format!("{shard} %20.parquet")),
                rows,
                properties.build(),
            );
        }
        let session = Session::builder().threads(1 + seed).build().unwrap();
        session
            .register_file("t", folder.path().to_str().unwrap())
            .await
            .unwrap();
        for keys in ["region", "g, region", "upper(region)"] {
            let sql = format!("SELECT {keys}, {METRICS} FROM t GROUP BY {keys} ORDER BY {keys}");
            assert_same(
                &query(&in_memory, &sql).await,
                &query(&session, &sql).await,
                &format!("{name} as {kind}"),
            );
        }
    }
}

/// Conditions and arguments are worked out on a dictionary's entries, and row groups are skipped.
#[tokio::test(flavor = "multi_thread")]
async fn filters_and_expressions_give_the_same_answers() {
    let folder = tempfile::tempdir().unwrap();
    let (path, session) = (folder.path().join("t.parquet"), Session::new().unwrap());
    let sql = "SELECT value AS id, value % 3 - 1 AS y, sin(value) AS s, ['1', '0', 'none'][1 + value % 7 % 3] AS word, \
               nullif(value % 5, 0) AS n, CAST(CAST(value // 1000 AS INT) AS DATE) AS day FROM range(6000)";
    let rows = query(&session, sql).await;
    write(
        &path,
        &rows,
        WriterProperties::builder()
            .set_max_row_group_row_count(Some(900))
            .build(),
    );
    session
        .register_file("file", path.to_str().unwrap())
        .await
        .unwrap();
    register(&session, &rows, 8192);
    for condition in [
        "true",
        "word = '1'",
        "y >= 0 AND s > -0.5 AND n <> 2",
        "id BETWEEN 1700 AND 1900",
        "id > 9999",
        "n IS NULL OR y = 1",
        "day = '1970-01-03'",
        "6 // nullif(y, 0) > 3",
        "s > (SELECT avg(s) FROM t)",
    ] {
        for keys in ["()", "(word)", "(y * 2)"] {
            let sql = |table| {
                format!(
                    "SELECT count(*), sum(y + 1), auc(s, y = 1), auc(y / 2, CAST(word AS INT)), \
                     tp(nullif(y, -1), coalesce(n, 0) > 2) FILTER (WHERE y <> 0) \
                     FROM {table} WHERE word <> 'none' AND ({condition}) GROUP BY GROUPING SETS ({keys}) ORDER BY 1, 2, 3"
                )
            };
            assert_same(
                &query(&session, &sql("t")).await,
                &query(&session, &sql("file")).await,
                &sql("file"),
            );
        }
    }
}

/// Keys of every width that is read straight from the pages, in runs both repeated and packed.
#[tokio::test(flavor = "multi_thread")]
async fn dictionaries_of_every_size() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    for bits in 0..=17 {
        let keys = (0..(3i64 << bits) + 9000).map(|row| {
            if row % 100 < 30 {
                0
            } else {
                row * 7919 % (1 << bits)
            }
        });
        let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(keys));
        let [small, text] =
            [DataType::Int32, DataType::Utf8].map(|kind| cast(&numbers, &kind).unwrap());
        let columns = [
            ("n", numbers, true),
            ("small", small, false),
            ("text", text, true),
        ];
        let rows = RecordBatch::try_from_iter_with_nullable(columns).unwrap();
        let version = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0][bits % 2];
        let properties = WriterProperties::builder()
            .set_writer_version(version)
            .set_data_page_row_count_limit(3001);
        write(&path, &rows, properties.set_write_batch_size(3001).build());

        let session = Session::new().unwrap();
        session
            .register_file("file", path.to_str().unwrap())
            .await
            .unwrap();
        register(&session, &rows, 8192);
        let sql = "SELECT accuracy(n, text), accuracy(small, n), sum(n), max(text), count(*) FROM";
        let expected = query(&session, &format!("{sql} t")).await;
        assert_same(
            &expected,
            &query(&session, &format!("{sql} file")).await,
            &format!("{bits} bits"),
        );
    }
}

/// Once a dictionary's entries have all been met, classes are counted by their keys.
#[tokio::test(flavor = "multi_thread")]
async fn many_classes_in_dictionaries() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    let in_memory = Session::new().unwrap();
    let sql = "SELECT value * 7 % 300 AS y, CASE WHEN value % 11 < 7 THEN value * 7 % 300 ELSE value * value % 310 END AS p \
               FROM range(70000)";
    let rows = query(&in_memory, sql).await;
    write(&path, &rows, WriterProperties::default());
    register(&in_memory, &rows, 1000);
    let report = "SELECT classification_report(p, y) FROM";
    let expected = query(&in_memory, &format!("{report} t")).await;
    assert_same(
        &expected,
        &query(&in_memory, &format!("{report} '{}'", path.display())).await,
        "",
    );
}

fn write(path: &Path, rows: &RecordBatch, properties: WriterProperties) {
    let mut writer =
        ArrowWriter::try_new(File::create(path).unwrap(), rows.schema(), Some(properties)).unwrap();
    writer.write(rows).unwrap();
    writer.close().unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_is_replaced_during_a_query_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let (path, session) = (folder.path().join("t.parquet"), Session::new().unwrap());
    write(&path, &calls::rows(0, 100, 1), WriterProperties::default());
    session
        .register_file("t", path.to_str().unwrap())
        .await
        .unwrap();
    let planned = session
        .context()
        .sql("SELECT auc(s, y) FROM t")
        .await
        .unwrap();
    write(&path, &calls::rows(1, 101, 1), WriterProperties::default());
    let error = planned.collect().await.unwrap_err().to_string();
    assert!(error.contains("t.parquet: the file has changed"), "{error}");
}
