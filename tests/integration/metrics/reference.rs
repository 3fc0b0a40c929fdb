//! `docs/functions.md` is written from the catalogue. `UPDATE_DOCS=1 cargo test` rewrites it.

use std::collections::BTreeMap;
use std::fs;

use evalql::metrics::{Direction, FAMILIES, Function, Metric, OTHERS, Shape, find, functions};
use itertools::Itertools;

use super::{query, samples};

const PATH: &str = "docs/functions.md";

const INTRODUCTION: &str = "\
# Functions

<!-- Written from the catalogue by tests/integration/metrics/reference.rs. -->

The model's output comes first and the truth second. Options go by name, as in `weight => w`, and are
[listed at the end](#options). [SQL](sql.md) has the rules that all metrics share, and
[Uncertainty](uncertainty.md) the `_ci` and `_test` twins. The examples run on [the sample tables](../examples/data).
";

fn code(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).join(", ")
}

fn returns(function: &Function) -> String {
    let Metric {
        range: (lowest, highest),
        list_range,
        better,
        ..
    } = function.metric;
    let better = match better {
        Direction::Higher => "; higher is better",
        Direction::Lower => "; lower is better",
        Direction::Neither => "",
    };
    let of_lists = match list_range {
        Some((_, most)) if most != highest => format!(", or to {most} for a list"),
        _ => String::new(),
    };
    match function.shape() {
        Shape::Single(_) => format!("{lowest} to {highest}{of_lists}{better}")
            .replace("inf", "∞")
            .replace('-', "−"),
        shape => format!(
            "rows of {}",
            code(shape.columns().iter().map(|column| column.0))
        ),
    }
}

fn entry(metric: &Metric) -> String {
    let function = find(metric.name).unwrap();
    let twins = functions()
        .iter()
        .filter(|f| f.metric.name == metric.name && f.name().starts_with(metric.name));
    let twins = twins
        .filter_map(|f| Some(format!("`{}` by {}", f.name(), f.twin?.method())))
        .join("; ");
    let facts = [
        ("Returns", returns(function)),
        ("Also called", code(metric.aliases)),
        (
            "Options:",
            code(function.options().iter().map(|option| option.name)),
        ),
        ("Twins:", twins),
    ];
    let facts = facts
        .iter()
        .filter(|(_, fact)| !fact.is_empty())
        .map(|(name, fact)| format!("- {name} {fact}.\n"));
    format!(
        "\n### {}\n\n`{}`: {}\n\n{}\n```sql\n{}\n```\n",
        metric.name,
        function.signature(),
        metric.help,
        facts.format(""),
        metric.example
    )
}

fn page() -> String {
    let mut page = format!("{INTRODUCTION}\n| family | metrics |\n| --- | --- |\n");
    for family in FAMILIES {
        let links = family
            .metrics
            .iter()
            .map(|metric| format!("[`{0}`](#{0})", metric.name));
        page += &format!("| {} | {} |\n", family.title, links.format(" "));
    }
    for family in FAMILIES {
        page += &format!(
            "\n## {}\n{}",
            family.title,
            family.metrics.iter().map(entry).format("")
        );
    }
    let mut options: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for function in functions()
        .iter()
        .filter(|function| function.name().starts_with(function.metric.name))
    {
        for option in function.options() {
            options
                .entry((option.name, option.help))
                .or_default()
                .push(function.metric.name);
        }
    }
    page += "\n## Other functions\n\n| function | |\n| --- | --- |\n";
    for other in OTHERS {
        page += &format!("| `{}` | {} |\n", other.signature, other.help);
    }
    page += "\n## Options\n\n| option | meaning |\n| --- | --- |\n";
    for ((name, help), metrics) in &options {
        let has_other_meanings = options.keys().filter(|(other, _)| other == name).count() > 1;
        let of = if has_other_meanings {
            format!(" of {}", code(metrics.iter().dedup()))
        } else {
            String::new()
        };
        page += &format!("| `{name}`{of} | {help} |\n");
    }
    page
}

#[test]
fn is_current() {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PATH, page()).unwrap();
    }
    assert!(
        fs::read_to_string(PATH).unwrap() == page(),
        "{PATH} is stale; run UPDATE_DOCS=1 cargo test"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn every_example_gives_rows() {
    let session = samples().await;
    for function in functions() {
        let example = function.example();
        assert!(
            example.contains(&format!(" {}(", function.name())),
            "{} has {example}",
            function.name()
        );
        let result = query(&session, &example).await;
        assert!(
            result
                .columns()
                .last()
                .is_some_and(|last| last.null_count() < last.len()),
            "{example}"
        );
    }
}
