//! Object storage. The ignored tests need the server that `tests/with_s3.py` starts.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use futures::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStoreExt;
use object_store::aws::AmazonS3Builder;

struct User {
    endpoint: String,
    variables: Vec<(&'static str, String)>,
}

impl User {
    fn at(endpoint: &str, name: &str) -> Self {
        Self {
            endpoint: endpoint.into(),
            variables: vec![
                ("AWS_ACCESS_KEY_ID", format!("{name}-key-id")),
                ("AWS_SECRET_ACCESS_KEY", format!("{name}-secret")),
            ],
        }
    }

    fn named(name: &str) -> Self {
        let endpoint = std::env::var("EVALQL_TEST_S3").expect("tests/with_s3.py runs this test");
        Self::at(&endpoint, name)
    }

    fn with(mut self, variable: &'static str, value: &str) -> Self {
        self.variables.push((variable, value.into()));
        self
    }

    /// Whether the command succeeds, and what it prints, which never holds a credential.
    #[track_caller]
    fn run(&self, arguments: &[&str]) -> (bool, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_evalql"));
        command
            .env_clear()
            .env("AWS_ENDPOINT_URL", &self.endpoint)
            .envs(self.variables.clone());
        let output = command.args(arguments).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            self.variables
                .iter()
                .all(|(_, secret)| !text.contains(secret)),
            "{text}"
        );
        (output.status.success(), text)
    }

    /// The rows as CSV, without the header.
    #[track_caller]
    fn rows(&self, sql: &str) -> String {
        let (succeeded, text) = self.run(&["--format", "csv", "-c", sql]);
        assert!(succeeded, "{text}");
        text.split_once('\n').unwrap_or_default().1.trim().into()
    }

    #[track_caller]
    fn fails(&self, sql: &str, words: &[&str]) {
        let (succeeded, text) = self.run(&["-c", sql]);
        let message = text.lines().next().unwrap_or_default();
        assert!(
            !succeeded && words.iter().all(|word| message.contains(word)),
            "{text}"
        );
    }
}

/// Stores objects in the bucket `evals`, which the server creates on first use.
#[tokio::main]
async fn put(objects: impl IntoIterator<Item = (String, String)>) {
    static ONE_AT_A_TIME: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let _turn = ONE_AT_A_TIME.lock().await;
    let store = &AmazonS3Builder::new()
        .with_endpoint(User::named("writer").endpoint)
        .with_allow_http(true)
        .with_bucket_name("evals")
        .with_access_key_id("writer-key-id")
        .with_secret_access_key("writer-secret")
        .build()
        .unwrap();
    store
        .put(&"README.md".into(), "Tests".into())
        .await
        .unwrap();
    let put = |(key, text): (String, String)| async move {
        store.put(&key.into(), text.into()).await.map(drop)
    };
    stream::iter(objects)
        .map(put)
        .buffer_unordered(8)
        .try_collect::<()>()
        .await
        .unwrap();
}

#[test]
#[ignore = "needs an S3 server"]
fn a_listing_goes_past_its_first_page() {
    let shard = |n| {
        (
            format!("many/part={}/{n}.csv", n % 2),
            format!("n,y\n{n},1\n"),
        )
    };
    put((1..=1200)
        .map(shard)
        .chain([("many-more/1.csv".into(), "n,y\n1,1\n".into())]));
    let user = User::named("reader");
    assert_eq!(
        user.rows("SELECT count(*), sum(n), sum(part) FROM 's3://evals/many'"),
        "1200,720600,600"
    );
    assert_eq!(
        user.rows("SELECT sum(n) FROM 's3://evals/many/*/?.csv'"),
        "45"
    );
    user.fails(
        "SELECT * FROM 's3://evals/many/*.parquet'",
        &["s3://evals/many/*.parquet", "no data file"],
    );
    user.fails(
        "SELECT * FROM 's3://evals/none.csv'",
        &["s3://evals/none.csv"],
    );
}

#[test]
#[ignore = "needs an S3 server"]
fn a_large_file_is_split_and_its_types_widen() {
    let rows = "\"a\nb\",1\n".repeat(1_000_000);
    put([
        ("large/t.csv".into(), format!("x,s\n{rows}c,0.5\n")),
        ("large/ragged.csv".into(), format!("x,s\n{rows}c\n")),
    ]);
    let user = User::named("reader");
    assert_eq!(
        user.rows("SELECT count(*), sum(s) FROM 's3://evals/large/t.csv'"),
        "1000001,1000000.5"
    );
    user.fails(
        "SELECT count(*) FROM 's3://evals/large/ragged.csv'",
        &["ragged.csv, line 2000002"],
    );
}

#[test]
#[ignore = "needs an S3 server"]
fn what_is_written_reads_back() {
    put([]);
    let user = User::named("writer");
    let query = "SELECT value AS n, value % 2 AS part FROM range(1000)";
    for name in ["t.parquet", "t.csv", "t.jsonl", "a b%20é.csv"] {
        let url = format!("s3://evals/out/{name}");
        let (succeeded, text) = user.run(&["-c", query, "-o", &url]);
        assert!(succeeded, "{text}");
        assert_eq!(user.rows(&format!("SELECT sum(n) FROM '{url}'")), "499500");
    }
    for format in ["PARQUET", "ARROW", "CSV"] {
        let url = format!("s3://evals/copies/{format}/");
        let copy = format!("COPY ({query}) TO '{url}' STORED AS {format} PARTITIONED BY (part)");
        user.rows(&copy);
        user.fails(&copy, &["already holds"]);
        assert_eq!(
            user.rows(&format!("SELECT sum(n) FROM '{url}' WHERE part = 1")),
            "250000"
        );
        user.rows(&format!(
            "EXPLAIN ANALYZE VERBOSE SELECT sum(n) FROM '{url}'"
        ));
    }
    let url = "s3://evals/out/t.csv";
    assert!(
        !user
            .run(&[url, "-c", "SELECT count(*) FROM t", "-o", url])
            .0
    );
    assert_eq!(user.rows(&format!("SELECT count(*) FROM '{url}'")), "1000");
}

#[test]
#[ignore = "needs an S3 server"]
fn a_denied_request_is_an_error() {
    put([("denied/t.csv".into(), "y\n1\n".into())]);
    let reader = User::named("reader");
    reader.fails(
        "COPY (SELECT 2 AS y) TO 's3://evals/denied/t.csv'",
        &["denied/t.csv", "403"],
    );
    assert_eq!(reader.rows("SELECT y FROM 's3://evals/denied/t.csv'"), "1");
    for user in [
        User::named("stranger"),
        reader.with("AWS_SECRET_ACCESS_KEY", "mistyped"),
    ] {
        user.fails(
            "SELECT * FROM 's3://evals/denied/t.csv'",
            &["s3://evals/denied/t.csv", "403"],
        );
        user.fails(
            "SELECT * FROM 's3://evals/denied/'",
            &["s3://evals/denied/", "403"],
        );
    }
}

/// A server that, like S3 after a wrong signature, repeats the request in its refusal.
fn indiscreet_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let request: String = lines.take_while(|line| !line.is_empty()).collect();
            let body = format!(
                "<Error><Code>SignatureDoesNotMatch</Code><Request>{request}</Request></Error>"
            );
            let head = format!(
                "HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: {}",
                body.len()
            );
            write!(client, "{head}\r\n\r\n{body}").unwrap();
        }
    });
    endpoint
}

#[test]
fn credentials_stay_out_of_errors() {
    let endpoint = indiscreet_server();
    let user = User::at(&endpoint, "user").with("AWS_SESSION_TOKEN", "session-token");
    user.fails(
        "SELECT * FROM 's3://evals/run/'",
        &["403", "SignatureDoesNotMatch"],
    );
    for sql in [
        "SELECT * FROM 's3://user-key-id:user-secret@evals/t.csv'",
        "SELECT * FROM read_csv('s3://evals/t.csv?X-Amz-Security-Token=session-token')",
        "COPY (SELECT 1) TO 's3://user-key-id:user-secret@evals/t.csv'",
        "CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 's3://evals/' OPTIONS ('aws.secret_access_key' 'user-secret')",
    ] {
        user.fails(sql, &["AWS_"]);
    }
    let url = "s3://user-key-id:user-secret@evals/t.csv";
    assert!(!user.run(&[url, "-c", "SELECT 1"]).0);
    assert!(!user.run(&["-c", "SELECT 1", "-o", url]).0);
    let user = User::at(&endpoint.replace("//", "//user:user-secret@"), "user");
    user.fails("SELECT * FROM 's3://evals/run/'", &["credentials"]);
}
