//! Clusters and tables to test with.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use arrow::json::ArrayWriter;
use evalql::Session;
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_evalql-cluster");
pub const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/data");
/// Turns a hang into a failure.
const DEADLINE: Duration = Duration::from_secs(300);

pub struct Server {
    process: Child,
    scratch: TempDir,
}

impl Server {
    fn start(arguments: &str) -> Self {
        let scratch = TempDir::new().unwrap();
        let mut command = Command::new(BINARY);
        command
            .args(arguments.split(' '))
            .env("TMPDIR", scratch.path());
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        Self {
            process: command.spawn().unwrap(),
            scratch,
        }
    }

    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Whether it has written rows for a job.
    pub fn has_rows(&self) -> bool {
        self.bytes() > 0
    }

    /// The size of its jobs' files.
    pub fn bytes(&self) -> u64 {
        fn bytes(path: &Path) -> u64 {
            match path.read_dir() {
                Ok(entries) => entries.flatten().map(|entry| bytes(&entry.path())).sum(),
                Err(_) => path.metadata().map_or(0, |file| file.len()),
            }
        }
        bytes(self.scratch.path())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct Cluster {
    pub address: String,
    pub scheduler: Server,
    pub executors: Vec<Server>,
}

impl Cluster {
    pub fn start(executors: usize) -> Self {
        let mut scheduler = Server::start("scheduler --port 0 --executor-timeout 8");
        let output = BufReader::new(scheduler.process.stdout.take().unwrap());
        let address = output.lines().next().unwrap().unwrap();
        assert!(address.starts_with("df://127.0.0.1:"), "{address}");
        let executor = format!("executor --scheduler {address} --threads 1 --memory-limit 32M");
        let executors = (0..executors).map(|_| Server::start(&executor)).collect();
        Self {
            address,
            scheduler,
            executors,
        }
    }

    pub fn session(&self) -> Session {
        let session = Session::new().unwrap();
        evalql_cluster::connect(&session, &format!("{}?partitions=4", self.address)).unwrap();
        session
    }
}

/// The result as JSON objects, or the message of the error.
pub async fn rows(session: &Session, sql: &str) -> Result<Vec<Value>, String> {
    let table = tokio::time::timeout(DEADLINE, session.sql(sql))
        .await
        .expect("it hangs");
    let mut writer = ArrayWriter::new(Vec::new());
    for batch in table.map_err(|error| error.to_string())?.batches {
        writer.write(&batch).unwrap();
    }
    writer.finish().unwrap();
    Ok(serde_json::from_slice(&writer.into_inner()).unwrap())
}

pub async fn until(is_so: impl Fn() -> bool) {
    let wait = async {
        while !is_so() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(DEADLINE, wait)
        .await
        .expect("it never happens");
}

/// Whether two values are the same but for the rounding of sums.
pub fn agree(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => {
            let (a, b) = (a.as_f64().unwrap(), b.as_f64().unwrap());
            (a - b).abs() <= 1e-12 * a.abs().max(1.0)
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| agree(a, b))
        }
        _ => a == b,
    }
}

/// A file of rising scores `s` whose labels `y` alternate from 0, dealt by pairs into groups `g`.
pub struct Ladder {
    pub path: String,
    pub pairs: u64,
    _folder: TempDir,
}

impl Ladder {
    pub const GROUPS: u64 = 5;

    pub async fn new(pairs: u64, extension: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let path = format!("{}/ladder.{extension}", folder.path().display());
        let (rungs, groups) = (2 * pairs, Self::GROUPS);
        let write = format!(
            "COPY (SELECT sqrt(value) AS s, value % 2 AS y, (value >> 1) % {groups} AS g
                   FROM range({rungs})) TO '{path}'"
        );
        rows(&Session::new().unwrap(), &write).await.unwrap();
        Self {
            path,
            pairs,
            _folder: folder,
        }
    }

    /// The `i`th of `n` positives is above `i` negatives.
    fn auc(n: u64) -> f64 {
        (n + 1) as f64 / (2 * n) as f64
    }

    /// Checks that the AUC and the rows of all, or of each group, are right, unless the query fails.
    pub async fn check(&self, session: &Session, is_grouped: bool) -> Result<(), String> {
        let (groups, clause) = if is_grouped {
            (Self::GROUPS, "GROUP BY g")
        } else {
            (1, "")
        };
        let sql = format!(
            "SELECT auc(s, y) AS auc, count(*) AS n FROM '{}' {clause}",
            self.path
        );
        let pairs = self.pairs / groups;
        let row = serde_json::json!({"auc": Self::auc(pairs), "n": 2 * pairs});
        let found = rows(session, &sql).await?.into();
        assert!(agree(&found, &vec![row; groups as usize].into()), "{found}");
        Ok(())
    }
}
