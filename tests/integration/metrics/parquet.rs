//! The operator's own Parquet scan reads what the same rows give from memory.

use std::fs::File;

use arrow::array::RecordBatch;
use arrow::compute::cast;
use arrow::datatypes::DataType;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::WriterProperties;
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
                .set_dictionary_enabled(seed + shard != 2);
            let file = File::create(folder.path().join(format!("{shard} %20.parquet"))).unwrap();
            let mut writer =
                ArrowWriter::try_new(file, rows.schema(), Some(properties.build())).unwrap();
            writer.write(rows).unwrap();
            writer.close().unwrap();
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
