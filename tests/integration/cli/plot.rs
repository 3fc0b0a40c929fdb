//! Pictures, in files and as text.

use std::fs;

use super::{Folder, MARKUP, assert_holds};

const ROC: &str = "SELECT g, roc_curve(s, y) FROM t GROUP BY g";

fn svg(sql: &str, flags: &[&str]) -> String {
    let folder = Folder::new();
    folder
        .run(&[&["t.csv", "-c", sql, "-o", "o.svg"], flags].concat())
        .ok();
    folder.read("o.svg")
}

#[test]
fn a_result_gets_the_picture_that_fits_it() {
    for (sql, axes, words) in [
        (ROC, "linear", &["ROC curve", ">a<", ">b<"][..]),
        (
            "SELECT roc_curve(s, y) AS old, roc_curve(-s, y) AS new FROM t",
            "linear",
            &[">old<", ">new<"],
        ),
        (
            "SELECT roc_curve(s, y).*, roc_curve(-s, y).* FROM t",
            "linear",
            &[">1<", ">2<"],
        ),
        (
            "SELECT *, threshold - 0.5 FROM (SELECT g, roc_curve(s, y).* FROM t GROUP BY g)",
            "linear",
            &["ROC curve", ">a<", ">b<"],
        ),
        (ROC, "log", &["(log)", ">0.01<"]),
        (ROC, "det", &["DET curve", "false reject rate"]),
        (
            "SELECT pr_curve(s, y).* FROM t",
            "linear",
            &["Precision-recall"],
        ),
        (
            "SELECT calibration_curve(s, y) FROM t",
            "linear",
            &["Calibration"],
        ),
        (
            "SELECT confusion_matrix(p, y) FROM t",
            "linear",
            &[">3<", ">75.0%<", ">25.0%<"],
        ),
        // Wilson's interval for 2 of 4.
        (
            "SELECT g, accuracy_ci(p, y) FROM t GROUP BY g",
            "linear",
            &["0.500 [0.150, 0.850]"],
        ),
    ] {
        assert_holds(&svg(sql, &["--axes", axes]), words);
    }
}

#[test]
fn plot_draws_the_last_result() {
    let folder = Folder::new();
    let text = folder
        .sql(&format!("{ROC};\n.plot log\n.plot det o.png"))
        .ok();
    assert_holds(&text, &["false accept rate (log)", "A a", "B b"]);
    assert!(!text.contains('\x1b'));
    assert!(
        fs::read(folder.path("o.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
}

#[test]
fn many_classes_show_the_most_confused() {
    let sql = "SELECT confusion_matrix(CASE WHEN value = 777 THEN 555 ELSE value END, value) FROM range(1000)";
    assert_holds(
        &svg(sql, &[]),
        &[">777<", ">555<", "most confused of 1,000 classes"],
    );
}

#[test]
fn labels_stay_text() {
    let label = |column| format!("'{MARKUP}' || {column}");
    for sql in [
        format!(
            "SELECT {} AS g, roc_curve(s, y) FROM t GROUP BY 1",
            label("g")
        ),
        format!(
            "SELECT confusion_matrix({}, {}) FROM t",
            label("p"),
            label("y")
        ),
        format!(
            "SELECT {} AS g, f1(p, y) AS \"{MARKUP}\" FROM t GROUP BY 1",
            label("g")
        ),
    ] {
        let svg = svg(&sql, &[]);
        assert_holds(&svg, &["&lt;/svg&gt;&lt;script&gt;"]);
        assert_eq!(
            (
                svg.matches("</svg>").count(),
                svg.matches("<script").count()
            ),
            (1, 0)
        );
    }
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    for (sql, words) in [
        (".plot", "no result yet"),
        ("SELECT 'a';\n.plot o.svg", "no numbers"),
        (
            "SELECT value // 2 / 4, roc_curve(value, value % 2) FROM range(60) GROUP BY 1;\n.plot o.svg",
            "30 curves",
        ),
        (
            "SELECT value, value * 0.5 FROM range(99);\n.plot o.svg",
            "too many",
        ),
        (
            "SELECT pr_curve(s, y) FROM t;\n.plot det o.svg",
            "roc_curve",
        ),
    ] {
        let folder = Folder::new();
        folder.sql(sql).fails(1, &[words]);
        assert_eq!(folder.entries("."), ["t.csv"]);
    }
}
