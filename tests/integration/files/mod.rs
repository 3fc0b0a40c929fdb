//! Files as people save them. Each expected value is plain from the file beside it.

mod broken;
mod cells;
mod columnar;
mod dialects;
mod folders;
mod json;
mod late;
mod random;

use std::fs;
use std::io::Write;

use arrow::util::display::{ArrayFormatter, FormatOptions};
use evalql::{Session, Table};
use flate2::write::GzEncoder;
use itertools::Itertools;
use tempfile::TempDir;
use tokio::runtime::Runtime;

/// A folder, for which `@` stands in SQL and in messages, and a session.
struct Desk {
    folder: TempDir,
    session: Session,
    runtime: Runtime,
}

impl Desk {
    fn new() -> Self {
        Self::with_threads(4)
    }

    fn with_threads(threads: usize) -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            session: Session::builder().threads(threads).build().unwrap(),
            runtime: Runtime::new().unwrap(),
        }
    }

    /// With a file as the table `t`.
    fn with(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let desk = Self::new();
        desk.write(name, bytes);
        let path = desk.path(name);
        desk.runtime
            .block_on(desk.session.register_file("t", &path))
            .unwrap();
        desk
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.folder.path().display())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    fn run(&self, sql: &str) -> Result<Table, String> {
        let sql = sql.replace('@', &self.path(""));
        let outcome = self.runtime.block_on(self.session.sql(&sql));
        outcome.map_err(|error| error.to_string().replace(&self.path(""), "@"))
    }

    /// The rows, as `a|b / c|d`.
    #[track_caller]
    fn rows(&self, sql: &str) -> String {
        let rows = cells(&self.run(sql).unwrap());
        rows.iter()
            .map(|row| row.join("|"))
            .join(" / ")
            .replace(&self.path(""), "@")
    }

    /// The names, then the rows, of a table or a call.
    #[track_caller]
    fn table(&self, from: &str) -> String {
        let sql = format!("SELECT * FROM {from}");
        let schema = self.run(&sql).unwrap().schema;
        let names = schema.fields().iter().map(|field| field.name()).join("|");
        format!("{names}: {}", self.rows(&sql))
    }

    #[track_caller]
    fn fails(&self, sql: &str, words: &[&str]) {
        let Err(message) = self.run(sql) else {
            panic!("{sql} should fail with {words:?}");
        };
        assert!(
            words.iter().all(|word| message.contains(word)),
            "{message}\nlacks one of {words:?}"
        );
    }

    fn notices(&self) -> String {
        self.session
            .take_notices()
            .join("\n")
            .replace(&self.path(""), "@")
    }
}

fn cells(table: &Table) -> Vec<Vec<String>> {
    let options = FormatOptions::new().with_null("∅");
    let mut rows = Vec::new();
    for batch in &table.batches {
        let columns = batch
            .columns()
            .iter()
            .map(|array| ArrayFormatter::try_new(array, &options).unwrap());
        let columns = columns.collect_vec();
        let row = |row| {
            columns
                .iter()
                .map(|column| column.value(row).to_string())
                .collect()
        };
        rows.extend((0..batch.num_rows()).map(row));
    }
    rows
}

/// What a CSV file with these bytes reads as.
#[track_caller]
fn csv(bytes: impl AsRef<[u8]>) -> String {
    Desk::new().write("t.csv", bytes).table("'@t.csv'")
}

#[track_caller]
fn csv_fails(bytes: impl AsRef<[u8]>, words: &[&str]) {
    Desk::new()
        .write("t.csv", bytes)
        .fails("SELECT * FROM '@t.csv'", words);
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    [0xFEFF]
        .into_iter()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect()
}
