//! Where SQL and tables come from, the dot commands, and the exit statuses.

use std::io::Read;
use std::process::Stdio;

use super::{Folder, TABLE, assert_holds};

#[test]
fn help_has_examples_and_version_has_the_version() {
    let folder = Folder::new();
    assert_holds(&folder.run(&["--help"]).ok(), &["Examples:", "--check"]);
    assert_holds(&folder.run(&["report", "--help"]).ok(), &["--truth"]);
    let version = format!("evalql {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(folder.run(&["--version"]).ok(), version);
}

#[test]
fn commands_and_scripts_run_in_the_order_given() {
    let folder = Folder::new();
    folder.write("two.sql", "-- a; comment\nSELECT ';' AS b;");
    let (first, last) = ("SELECT f1(p, y) AS a FROM x", "SELECT 3 AS c");
    let run = folder.run(&[
        "x=t.csv",
        "--format=csv",
        "-c",
        first,
        "-f",
        "two.sql",
        "-c",
        last,
    ]);
    assert_eq!(run.ok(), "a\n0.75\nb\n;\nc\n3\n");
}

#[test]
fn standard_input_carries_the_sql_or_one_table() {
    let (folder, sql) = (Folder::new(), "SELECT auc(s, y) AS auc FROM t");
    assert_eq!(
        folder.feed(&["t.csv", "--format=csv"], sql).ok(),
        "auc\n0.8125\n"
    );
    assert_eq!(
        folder.feed(&["t=-", "--format=csv", "-c", sql], TABLE).ok(),
        "auc\n0.8125\n"
    );
    folder.feed(&["t=-"], TABLE).fails(2, &["standard input"]);
}

#[test]
fn a_script_stops_at_its_first_error_and_points_at_it() {
    let folder = Folder::new();
    folder.write(
        "a.sql",
        "SELECT 1 AS a;\nSELECT g,\n  ss FROM t;\nSELECT 2 AS b;",
    );
    let run = folder.run(&["t.csv", "--format=csv", "-f", "a.sql"]);
    let run = run.fails(
        1,
        &[
            "did you mean s?",
            "a.sql, line 3",
            "3 |   ss FROM t\n    |   ^^",
        ],
    );
    assert_eq!(run.out, "a\n1\n");
}

#[test]
fn errors_suggest_the_near_name_without_the_engines_wrapping() {
    for (sql, words) in [
        ("SELECT acuracy(p, y) FROM t", "did you mean accuracy?"),
        ("SELECT * FROM tt", "did you mean t?"),
        ("SELECT FROM WHERE )", "syntax: "),
        ("SELECT abs(g) FROM t", "abs cannot take (Text)"),
        ("SELECT g, f1(p, y) FROM t", "t.g must be in GROUP BY"),
        (".tabels", "did you mean tables?"),
        (".help recal", "did you mean recall?"),
    ] {
        let run = Folder::new().sql(sql).fails(1, &[words]);
        assert!(
            !run.err.contains("planning") && !run.err.contains("datafusion"),
            "{run:?}"
        );
    }
}

#[test]
fn an_error_repeats_no_credentials() {
    for sql in [
        "SELECT , FROM 's3://id:hunter2@b/a.csv'",
        "COPY t TO 's3://id:hunter2@b/a.csv'",
    ] {
        assert!(!Folder::new().sql(sql).fails(1, &[]).err.contains("hunter2"));
    }
}

#[test]
fn wrong_usage_exits_with_2() {
    for (arguments, word) in [
        (&["--nonsense"][..], "--nonsense"),
        (&["--format", "xml"], "xml"),
        (&["--threads", "0"], "--threads"),
        (&["--memory-limit", "lots"], "512M"),
        (&["--digits", "99"], "--digits"),
        (&["--param", "day"], "NAME=VALUE"),
        (&["-o", "out.xlsx"], ".parquet"),
        (&["-o", "out.parquet", "--format", "csv"], "--format"),
        (&["t.csv", "other/t.csv"], "both be the table t"),
    ] {
        Folder::new().run(arguments).fails(2, &[word]);
    }
}

#[test]
fn missing_files_are_named() {
    Folder::new()
        .run(&["gone.csv", "-c", "SELECT 1"])
        .fails(1, &["gone.csv"]);
    Folder::new()
        .run(&["-f", "gone.sql"])
        .fails(1, &["gone.sql"]);
}

#[test]
fn limits_reach_the_session() {
    let sql = "EXPLAIN SELECT value % 7, count(*) FROM range(100000) GROUP BY 1";
    let plan = Folder::new().run(&["--threads=5", "-c", sql]).ok();
    assert!(
        plan.contains("-> 5") || plan.contains("RoundRobinBatch(5)"),
        "{plan}"
    );
    let sql = "SELECT array_agg(value) FROM range(5000000)";
    Folder::new()
        .run(&["--memory-limit=2M", "-c", sql])
        .fails(1, &["memory"]);
}

#[test]
fn parameters_are_values_and_never_sql() {
    let sql = "SELECT count(*) AS n FROM t WHERE g = $g AND s > $s";
    let count = |g| {
        Folder::new().run(&[
            "t.csv",
            "--format=csv",
            "--param",
            g,
            "--param=s=0.5",
            "-c",
            sql,
        ])
    };
    assert_eq!(count("g=a").ok(), "n\n2\n");
    assert_eq!(count("g=a' OR 'x'='x").ok(), "n\n0\n");
    Folder::new().sql("SELECT $day").fails(1, &["$day"]);
}

#[test]
fn a_check_passes_only_with_rows_that_are_all_true() {
    let check = |sql| Folder::new().run(&["t.csv", "--format=csv", "--check", sql]);
    assert_eq!(
        check("SELECT auc(s, y) > 0.8 AS ok FROM t").ok(),
        "ok\ntrue\n"
    );
    let run = check("SELECT g, auc(s, y) > 0.8 AS ok FROM t GROUP BY g ORDER BY g");
    assert_eq!(
        run.fails(3, &["1 of 2 rows"]).out,
        "g,ok\na,false\nb,true\n"
    );
    check("SELECT auc(s, y) > 0.8 FROM t WHERE y = 1").fails(3, &["1 of 1 row"]);
    check("SELECT true FROM t WHERE g = 'c'").fails(3, &["no rows"]);
    check("SELECT auc(s, y) FROM t").fails(1, &["Boolean"]);
}

#[test]
fn a_closed_pipe_ends_quietly_and_checks_still_count() {
    for (check, status) in [("SELECT true", 0), ("SELECT false", 3)] {
        let folder = Folder::new();
        let sql = "SELECT * FROM range(1000000000000)";
        let mut command = folder.command(&["--format=csv", "-c", sql, "--check", check]);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdout
            .take()
            .unwrap()
            .read_exact(&mut [0; 100])
            .unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(status));
        assert_eq!(output.stderr.is_empty(), status == 0, "{output:?}");
    }
}

#[test]
fn dot_commands_show_what_the_tables_hold() {
    let folder = Folder::new();
    let tables = folder.sql(".open u=t.csv\n.tables").ok();
    assert_eq!(
        tables,
        "table,columns\nt,\"g, p, y, s\"\nu,\"g, p, y, s\"\n"
    );
    assert_holds(
        &folder.sql(".schema t").ok(),
        &["t,g,Text\n", "t,s,Float64\n"],
    );
    let columns = folder.sql(".describe t").ok();
    assert_holds(
        &columns,
        &["g,Text,0,2,a,b,\n", "s,Float64,0,8,0.1,0.9,0.5"],
    );
}

#[test]
fn dot_commands_steer_a_script() {
    let folder = Folder::new();
    folder.write(
        "a.sql",
        ".output a.json\nSELECT 1 AS a;\n.output\n.mode ndjson\n.timer on",
    );
    let run = folder.sql(".read a.sql\nSELECT 2 AS b;\n.quit\nSELECT 3");
    assert!(run.err.ends_with(" s\n"), "{run:?}");
    assert_eq!(run.ok(), "{\"b\":2}\n");
    assert_eq!(folder.read("a.json"), "[{\"a\":1}]\n");
    folder.write("loop.sql", ".read loop.sql");
    folder.sql(".read loop.sql").fails(1, &["loop"]);
}

#[test]
fn help_comes_from_the_catalogue() {
    let folder = Folder::new();
    assert_holds(
        &folder.sql(".help").ok(),
        &[".plot", " tar_at_far ", " top_k_acc"],
    );
    let help = folder.sql(".help f1").ok();
    assert_holds(
        &help,
        &["f1(pred, truth [, average])", "weight", "SELECT", "f1_ci"],
    );
    assert_holds(&folder.sql(".help worst_slices").ok(), &["depth"]);
}
