//! What cannot be read is an error with the file, the line and the cause.

use super::{Desk, csv_fails, gzip};

#[test]
fn a_ragged_row() {
    csv_fails(
        "s,y\n0.5,1\n0,7,0\n0.5,1\n",
        &["@t.csv, line 3", "3 fields", "0,7,0"],
    );
    csv_fails("s,y\n0.5,1\n0.7\n", &["line 3", "1 field"]);
    csv_fails("s,y\n0,5,1\n0,7,0\n", &["line 2", "3 fields"]);
    csv_fails("p,y\ncat,dog,x\ndog,cat,z\n", &["line 2", "3 fields"]);
    csv_fails("Run 12\n\ns,y\n0.5,1\n0.5,1\n0,7,0\n", &["line 6"]);
    csv_fails("1 0.5\n0 0.25 7\n1 0.5\n", &["line 2"]);
    csv_fails("0.5\n1,0.5\n0,0.25\n", &["line 2"]);
}

#[test]
fn the_first_fault_is_reported_with_its_line_wherever_it_is() {
    let rows = "\"a\r\nb\",1\r\n".repeat(150_000);
    let text = format!("x,y\r\n{rows}{rows}c,1,1\r\n{rows}d\r\n");
    let desk = Desk::new();
    desk.write("t.csv", &text).write("t.csv.gz", gzip(&text));
    desk.fails("SELECT count(*) FROM '@t.csv'", &["line 600002", "c,1,1"]);
    desk.fails(
        "SELECT count(*) FROM '@t.csv.gz'",
        &["line 600002", "c,1,1"],
    );
}

#[test]
fn an_open_quote() {
    csv_fails("x,y\na,1\n\"b,0\nc,1\n", &["line 3", "quote"]);
    csv_fails("y;x\n1;a\n0;\"b\n1;c\n", &["line 3", "quote"]);
    csv_fails("x,y\n\"a,1\n\"b\",0\nc,1\n", &["line 2", "quote"]);
}

#[test]
fn empty_and_truncated_files() {
    let desk = Desk::new();
    let packed = gzip(format!("s,y\n{}", "0.5,1\n".repeat(100_000)));
    desk.write("cut.csv.gz", &packed[..packed.len() - 4])
        .write("blank.csv", "\n \n");
    desk.fails(
        "SELECT count(*) FROM '@cut.csv.gz'",
        &["@cut.csv.gz", "cut short"],
    );
    desk.fails("SELECT * FROM '@blank.csv'", &["@blank.csv", "empty"]);
    for name in ["e.csv", "e.jsonl", "e.parquet", "e.arrow"] {
        desk.write(name, "")
            .fails(&format!("SELECT * FROM '@{name}'"), &[name, "empty"]);
    }
    for (name, stored) in [
        ("t.parquet", "PARQUET"),
        ("t.arrow", "ARROW"),
        ("t.csv.zst", "CSV OPTIONS (compression zstd)"),
    ] {
        desk.rows(&format!(
            "COPY (SELECT * FROM range(1000)) TO '@{name}' STORED AS {stored}"
        ));
        let whole = std::fs::read(desk.path(name)).unwrap();
        desk.write(name, &whole[..whole.len() / 2]);
        desk.fails(
            &format!("SELECT sum(value) FROM '@{name}'"),
            &[name, "cut short"],
        );
    }
}

#[test]
fn a_missing_path() {
    let desk = Desk::new();
    desk.fails("SELECT * FROM '@no.csv'", &["@no.csv", "no such file"]);
    desk.fails("SELECT * FROM '@*.csv'", &["@*.csv", "no data file"]);
    desk.fails(
        "SELECT * FROM 'ftp://localhost/a.csv'",
        &["ftp://", "not supported"],
    );
}

#[test]
fn a_kind_of_file_that_is_not_read() {
    Desk::new()
        .write("t.xlsx", b"PK\x03\x04")
        .fails("SELECT * FROM '@t.xlsx'", &["@t.xlsx", "save it as CSV"]);
}

#[test]
fn limits() {
    csv_fails(
        format!("s,y\n\"{}", "x\n".repeat(33 << 20)),
        &["line 2", "64 MiB"],
    );
    csv_fails("a,".repeat(100_000), &["line 1", "100000 columns"]);
}

#[test]
fn a_cell_that_is_not_of_the_given_type() {
    let desk = Desk::new();
    desk.write("t.csv", "s,y\n1,1\n0.5,0\n");
    desk.fails(
        "SELECT s FROM read_csv('@t.csv', types => {s: 'int'})",
        &["line 3", "0.5", "column s"],
    );
}
