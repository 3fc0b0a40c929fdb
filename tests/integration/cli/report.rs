//! `evalql report`.

use itertools::Itertools;

use super::{Folder, MARKUP, TABLE, assert_holds, sample};

/// The short form, with each run of spaces as one.
fn summary(folder: &Folder, file: &str, flags: &str) -> String {
    let arguments = ["report", file].into_iter().chain(flags.split(' '));
    let text = folder.run(&arguments.collect_vec()).ok();
    text.split_whitespace().join(" ")
}

fn page(folder: &Folder, file: &str, flags: &str) -> String {
    assert_eq!(summary(folder, file, &format!("{flags} -o r.html")), "");
    folder.read("r.html")
}

#[test]
fn the_short_form_counts_skipped_rows_and_scores_the_rest() {
    let folder = Folder::new();
    folder.write("t.csv", &format!("{TABLE}a,1,,0.5\nb,1,0,nan\n"));
    let text = summary(&folder, "t.csv", "--truth y --score s --pred p --by g");
    assert_holds(
        &text,
        &[
            "rows used 8 rows skipped 2",
            "AUC 0.812",
            "F1 0.750",
            "MCC 0.500",
        ],
    );
    assert_holds(
        &text,
        &["│ a │ 4 │ 0.750 │ 0.500 │", "│ b │ 4 │ 1.000 │ 1.000 │"],
    );
}

#[test]
fn the_threshold_and_the_positive_label_are_stated_and_used() {
    let folder = Folder::new();
    let text = summary(&folder, "t.csv", "--truth y --score s --threshold 0.35");
    assert_holds(
        &text,
        &["a score of 0.35", "precision 0.800", "recall 1.000"],
    );
    // 10 of the 16 pairs of an `a` and a `b` are in order.
    let text = summary(&folder, "t.csv", "--truth g --score s --positive a");
    assert_holds(
        &text,
        &["Positive label: 'a'", "a score of 0.5", "AUC 0.625"],
    );
    folder
        .run(&["report", "t.csv", "--truth=g", "--score=s"])
        .fails(2, &["--positive"]);
    folder
        .run(&["report", "t.csv", "--truth=g", "--score=s", "--positive=c"])
        .fails(2, &["never holds 'c'"]);
    folder
        .run(&["report", "t.csv", "--truth=y", "--score=s", "--by=y"])
        .fails(2, &["y is the truth"]);
}

#[test]
fn many_classes_come_from_labels_or_from_a_score_for_each() {
    let folder = Folder::new();
    let rows = "cat,cat,.6,.3,.1\ndog,dog,.2,.7,.1\nfox,fox,.1,.1,.8\nfox,dog,.1,.5,.4\n";
    folder.write("t.csv", &format!("y,p,prob_0,prob_1,prob_2\n{rows}"));
    // The classes have F1 1, 2/3 and 2/3.
    let figures = ["Multi-class", "accuracy 0.750", "macro F1 0.778"];
    assert_holds(&summary(&folder, "t.csv", "--truth y --pred p"), &figures);
    folder.write(
        "t.csv",
        &format!("y,p,prob_0,prob_1,prob_2\n{rows}cat,dog,,.5,.5\n"),
    );
    let text = summary(
        &folder,
        "t.csv",
        "--truth y --score prob_% --labels cat,dog,fox",
    );
    assert_holds(
        &text,
        &[&figures[..], &["top-2 accuracy 1.000", "rows skipped 1"]].concat(),
    );
    folder.write("t.csv", &format!("y,p,cat,dog,fox\n{rows}"));
    assert_holds(
        &summary(&folder, "t.csv", "--truth y --score fox,cat,dog"),
        &figures,
    );
}

#[test]
fn without_a_truth_it_lists_columns_and_guesses_nothing() {
    let run = Folder::new().run(&["report", "t.csv"]);
    let run = run.fails(2, &["evalql report t.csv --truth y --score s --pred p"]);
    assert_eq!(run.out, "");
    let run = Folder::new().run(&["report", "t.csv", "--truth=y", "--pred=p", "--by=gg"]);
    run.fails(2, &["did you mean g?"]);
}

#[test]
fn the_page_is_self_contained_and_its_sql_runs() {
    let (binary, many) = ("--score score --by class,sex,age", "--score probs --by ink");
    for (file, flags, plots) in [("preds.csv", binary, 10), ("digits.parquet", many, 3)] {
        let (folder, file) = (Folder::new(), sample(file));
        let page = page(&folder, &file, &format!("--truth y {flags}"));
        assert_holds(
            &page,
            &[
                "<h2>Metrics",
                "<h2>By ",
                "<h2>Fairness gaps",
                "<h2>Worst slices",
            ],
        );
        assert_eq!(page.matches("<svg").count(), plots);
        assert!(
            ["src=", "href=", "url(", "<script"]
                .iter()
                .all(|it| !page.contains(it))
        );
        let sql = page
            .split("<pre>")
            .skip(1)
            .map(|it| it.split_once("</pre>").unwrap().0)
            .join("\n");
        folder
            .feed(&[&file], &html_escape::decode_html_entities(&sql))
            .ok();
    }
}

#[test]
fn labels_and_names_stay_text() {
    let (folder, file) = (Folder::new(), "<script>.csv");
    let rows = format!("{MARKUP},{MARKUP},{MARKUP}\nb,{MARKUP},it's\nc,c,it's\n").repeat(40);
    folder.write(file, &format!("y,p,{MARKUP}\n{rows}"));
    let page = page(&folder, file, &format!("--truth y --pred p --by {MARKUP}"));
    assert_holds(
        &page,
        &["<h1>&lt;script&gt;.csv", "By &lt;/svg&gt;&lt;script&gt;"],
    );
    assert!(!page.contains("<script"));
    assert_eq!(page.matches("<svg").count(), page.matches("</svg>").count());
}

#[test]
fn a_column_of_many_values_shows_its_largest_slices() {
    let folder = Folder::new();
    let sql = "SELECT 'user' || (value % 100) AS who, value % 3 = 0 AS y, value % 2 = 0 AS p FROM range(1001)";
    folder.run(&["-c", sql, "-o", "u.parquet"]).ok();
    let text = summary(&folder, "u.parquet", "--truth y --pred p --by who");
    assert_holds(&text, &["│ user0 │ 11 │", "By who, the 30 largest"]);
}

#[test]
fn any_numbers_make_slices() {
    let folder = Folder::new();
    let rows = (0..40_i64).map(|row| {
        let hash = (row - 20) * (i64::MAX / 20);
        format!("{},0.{row},0.{}5,{hash},{row}e50\n", row % 2, row % 3)
    });
    folder.write("n.csv", &format!("y,s,heat,hash,huge\n{}", rows.format("")));
    let text = summary(&folder, "n.csv", "--truth y --score s --by heat,hash,huge");
    assert_holds(&text, &["│ 0.05 │ 14 │", "│ -1e19 │", "By huge, in bands"]);
}

#[test]
fn a_list_with_nan_or_a_gap_is_a_skipped_row() {
    let folder = Folder::new();
    folder.write(
        "l.csv",
        "y;s\n0;[0.9, 0.1]\n1;[0.2, 0.8]\n1;[nan, nan]\n0;[0.5, None]\n",
    );
    assert_holds(
        &summary(&folder, "l.csv", "--truth y --score s"),
        &["rows used 2 rows skipped 2"],
    );
}
