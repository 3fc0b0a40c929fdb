//! The cluster answers as one machine does, or says why it cannot.

use std::process::Command;
use std::sync::Arc;

use arrow::datatypes::DataType::Float64;
use datafusion::logical_expr::{Volatility, create_udf};
use evalql::Session;
use serde_json::Value;
use tempfile::TempDir;

use crate::harness::{BINARY, Cluster, SAMPLES, agree, rows};

/// The sample tables, each cut into three files, in a local session and in a cluster's.
struct Sessions {
    local: Session,
    remote: Session,
    folder: TempDir,
    _cluster: Cluster,
}

impl Sessions {
    async fn new(format: &str) -> Self {
        let (cluster, folder) = (Cluster::start(2), TempDir::new().unwrap());
        let (local, remote) = (Session::new().unwrap(), cluster.session());
        let tables = [
            ("preds", "csv", format),
            ("pairs", "csv", format),
            ("progression", "csv", format),
            ("search", "csv", format),
            ("digits", "parquet", "parquet"),
            ("embeddings", "parquet", "parquet"),
        ];
        for (name, from, to) in tables {
            let shards = format!("{}/{name}", folder.path().display());
            std::fs::create_dir(&shards).unwrap();
            for (shard, slice) in ["LIMIT 50", "LIMIT 100 OFFSET 50", "OFFSET 150"]
                .iter()
                .enumerate()
            {
                let copy = format!(
                    "COPY (SELECT * FROM '{SAMPLES}/{name}.{from}' {slice}) TO '{shards}/{shard}.{to}'"
                );
                rows(&local, &copy).await.unwrap();
            }
            local.register_file(name, &shards).await.unwrap();
            remote.register_file(name, &shards).await.unwrap();
        }
        Self {
            local,
            remote,
            folder,
            _cluster: cluster,
        }
    }

    async fn compare(&self, sql: &str) {
        let plan = rows(&self.remote, &format!("EXPLAIN {sql}")).await.unwrap();
        assert!(
            Value::from(plan).to_string().contains("cluster="),
            "{sql} stays on the client"
        );
        let mut answers = Vec::new();
        for session in [&self.local, &self.remote] {
            let mut rows = rows(session, sql)
                .await
                .unwrap_or_else(|error| panic!("{sql}: {error}"));
            if !sql.contains("ORDER BY") {
                rows.sort_by_key(Value::to_string);
            }
            answers.push(Value::from(rows));
        }
        assert!(
            agree(&answers[0], &answers[1]),
            "{sql}\n{}\n{}",
            answers[0],
            answers[1]
        );
    }
}

const QUERIES: &[&str] = &[
    "SELECT max(y) FROM preds UNION ALL SELECT min(y) FROM preds UNION ALL SELECT 2",
    "SELECT m, auc(s, y) FROM (SELECT 'a' m, score s, y FROM preds UNION ALL SELECT 'b', score_b, y FROM preds)
     GROUP BY m",
    "SELECT class, sex, f1(p, y), auc(score, y), eer(score, y), avg(age) FROM preds GROUP BY 1, 2",
    "SELECT class, sex, auc(score, y), count(*) FROM preds GROUP BY ROLLUP (class, sex)",
    "SELECT class, sex, f1(p, y) FROM preds GROUP BY CUBE (class, sex)",
    "SELECT age % 3, auc(-score, y, weight => age) FILTER (WHERE sex = 'A') FROM preds GROUP BY 1",
    "SELECT auc(score, y), tp(p, y), count(DISTINCT sex) FROM preds WHERE age < 0",
    "SELECT class, auc(score, y) FROM preds GROUP BY 1 HAVING count(*) > 99 ORDER BY 2 DESC",
    "SELECT class, classification_report(p, y).* FROM preds GROUP BY class",
    "SELECT sex, auc_ci(score, y).low, sum(y) / count(*) FROM preds GROUP BY sex",
    "SELECT tar(score, same, (SELECT threshold_at_far(score, same, 0.01) FROM pairs)) FROM pairs",
    "SELECT avg(n) FROM (SELECT ndcg(score, relevance, 5) AS n FROM search GROUP BY query)",
    "SELECT score, age FROM preds ORDER BY score DESC, age LIMIT 200",
    "SELECT count(*) FROM (SELECT * FROM preds LIMIT 120)",
    "SELECT t, f1(score, y, threshold => t) FROM preds, (VALUES (0.3), (0.6)) v(t) GROUP BY t",
    "SELECT auc(a.score - b.score, a.y) FROM preds a JOIN preds b USING (age)",
    "SELECT count(*), count(d.y) FROM preds p LEFT JOIN digits d ON p.age - 60 = d.y",
    "SELECT count(*) FROM preds WHERE NOT EXISTS (SELECT 1 FROM digits WHERE digits.y * 7 = age)",
    "SELECT auc(inner_product(a.embedding, b.embedding), a.person = b.person)
     FROM embeddings a JOIN embeddings b ON a.id < b.id",
    "SELECT auc(score, y) FROM preds UNION ALL SELECT auc(score, same) FROM pairs UNION ALL SELECT 2",
    "SELECT sum(n * age) FROM (SELECT age, rank() OVER (PARTITION BY sex ORDER BY score) n FROM preds)",
    "SELECT age, sum(count(*)) FILTER (WHERE age > 30) OVER (ORDER BY age) FROM preds GROUP BY age ORDER BY age",
    "SELECT a.class, auc, n FROM (SELECT class, auc(score, y) AS auc FROM preds GROUP BY class) a
     JOIN (SELECT class, count(*) AS n FROM preds GROUP BY class) b USING (class)",
];

async fn compare_everything(format: &str) {
    let sessions = Sessions::new(format).await;
    for sql in QUERIES {
        sessions.compare(sql).await;
    }
    for function in evalql::metrics::functions() {
        sessions.compare(&function.example()).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_metric_gives_the_local_answer_on_parquet() {
    compare_everything("parquet").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn every_metric_gives_the_local_answer_on_csv() {
    compare_everything("csv").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_client_keeps_and_writes_results() {
    let sessions = Sessions::new("arrow").await;
    let path = sessions.folder.path().join("out.parquet");
    let query = "SELECT class, auc(score, y) AS auc FROM preds GROUP BY class ORDER BY class";
    let expected = rows(&sessions.local, query).await.unwrap();
    for (write, table) in [
        (format!("CREATE TABLE kept AS {query}"), "kept".into()),
        (
            format!("COPY ({query}) TO '{}'", path.display()),
            format!("'{}'", path.display()),
        ),
    ] {
        rows(&sessions.remote, &write).await.unwrap();
        let read = format!("SELECT * FROM {table} ORDER BY class");
        assert_eq!(rows(&sessions.remote, &read).await.unwrap(), expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_worst_slices_are_the_local_ones() {
    let sessions = Sessions::new("parquet").await;
    let sql = "SELECT * FROM worst_slices('preds', 'accuracy(p, y)', ['class', 'age'])";
    let local = rows(&sessions.local, sql).await.unwrap();
    assert!(!local.is_empty());
    assert!(agree(
        &rows(&sessions.remote, sql).await.unwrap().into(),
        &local.into()
    ));
}

#[tokio::test(flavor = "multi_thread")]
async fn errors_read_as_they_do_locally() {
    let sessions = Sessions::new("csv").await;
    for sql in [
        "SELECT f1(p, y * 7) FROM preds",
        "SELECT sex, auc(score * 'nan'::double, y) FROM preds GROUP BY sex",
        "SELECT sum(age % (y - y)) FROM preds",
    ] {
        let local = rows(&sessions.local, sql).await.unwrap_err();
        assert_eq!(rows(&sessions.remote, sql).await.unwrap_err(), local);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_cannot_run_there_is_refused() {
    let Sessions {
        remote,
        folder: _folder,
        ..
    } = Sessions::new("csv").await;
    let same = Arc::new(|arguments: &[_]| Ok(Clone::clone(&arguments[0])));
    remote.context().register_udf(create_udf(
        "mine",
        vec![Float64],
        Float64,
        Volatility::Immutable,
        same,
    ));
    for (sql, reason) in [
        (
            "SELECT auc(mine(score), y) FROM preds",
            "only the client has the function mine",
        ),
        (
            "SELECT f1(p, y) OVER (ORDER BY age) FROM preds",
            "an aggregate with OVER",
        ),
        (
            "SELECT * FROM preds a LEFT JOIN preds b ON a.age < b.age",
            "outer join",
        ),
        (
            "SELECT * FROM preds WHERE age NOT IN (SELECT y FROM digits)",
            "NOT EXISTS",
        ),
        ("SELECT * FROM preds, range(3)", "unnest(range"),
    ] {
        let error = rows(&remote, sql).await.unwrap_err();
        assert!(
            error.starts_with("the cluster cannot run") && error.contains(reason),
            "{error}"
        );
    }
}

#[test]
fn the_shell_uses_the_cluster_that_it_is_given() {
    let mut cluster = Cluster::start(1);
    let mut shell = Command::new(BINARY);
    shell
        .current_dir(SAMPLES)
        .args(["shell", "--cluster", &cluster.address, "preds.csv"]);
    shell.args(["--format", "csv", "-c", "SELECT count(y) AS n FROM preds"]);
    assert_eq!(
        String::from_utf8(shell.output().unwrap().stdout).unwrap(),
        "n\n442\n"
    );
    cluster.scheduler.kill();
    assert_eq!(shell.output().unwrap().status.code(), Some(1));
}
