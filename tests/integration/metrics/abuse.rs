//! Whatever a function is given, it answers or fails in its own name.

use evalql::Session;
use evalql::metrics::Kind;
use itertools::Itertools;

use super::calls::{self, Call};
use super::register;

const TYPES: [&str; 27] = [
    "Boolean",
    "Int8",
    "Int64",
    "UInt8",
    "UInt64",
    "Float16",
    "Float32",
    "Float64",
    "Decimal32(5, 2)",
    "Decimal128(20, 3)",
    "Decimal256(50, 0)",
    "Utf8",
    "LargeUtf8",
    "Utf8View",
    "Binary",
    "Date64",
    "Timestamp(ms)",
    "Duration(s)",
    "Dictionary(UInt8, Utf8)",
    "Dictionary(Int64, Float32)",
    "RunEndEncoded(\"run_ends\": non-null Int32, \"values\": Int64)",
    "List(Float16)",
    "List(Int8)",
    "List(Utf8)",
    "LargeList(Decimal128(9, 2))",
    "FixedSizeList(1 x Float64)",
    "ListView(Float32)",
];
const ODD_COLUMNS: [&str; 13] = [
    "NULL",
    "CAST(NULL AS DOUBLE)",
    "CAST('NaN' AS DOUBLE)",
    "CAST('-inf' AS REAL)",
    "1e308",
    "''",
    "[]",
    "[NULL, 1.0]",
    "[[1.0]]",
    "{a: p}",
    "MAP {'a': 1}",
    "-9223372036854775807 - 1",
    "18446744073709551615",
];
const ODD_CONSTANTS: [&str; 14] = [
    "0",
    "-1",
    "2",
    "1e9",
    "1e12",
    "1e-320",
    "1e308",
    "CAST('NaN' AS DOUBLE)",
    "NULL",
    "'x'",
    "true",
    "[]",
    "[1, NULL]",
    "id",
];

fn session() -> Session {
    let session = Session::builder().threads(1).build().unwrap();
    register(&session, &calls::rows(0, 12, 2), 8192);
    session
}

async fn assert_answers_or_explains(session: &Session, name: &str, call: &str) {
    if let Err(error) = session.sql(&format!("SELECT {call} FROM t")).await {
        let error = error.to_string();
        assert!(
            error.starts_with(&format!("{name}: ")) && !error.contains("nternal"),
            "{call}\n{error}"
        );
    }
}

/// Functions that read their columns in the same way would only repeat each other.
fn one_of_each_kind() -> Vec<Call> {
    let kind = |call: &Call| {
        let formula = std::mem::discriminant(&call.function.metric.formula);
        (
            formula,
            call.arguments[..2.min(call.arguments.len())].to_vec(),
            call.takes("ranked"),
        )
    };
    calls::all()
        .into_iter()
        .filter(|call| call.options.len() < 2)
        .unique_by(kind)
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn every_type_in_every_place() {
    let session = session();
    let typed = TYPES
        .iter()
        .map(|kind| &*format!("arrow_cast(y, '{kind}')").leak());
    let columns = typed.chain(ODD_COLUMNS).collect_vec();
    for column in &columns {
        session
            .sql(&format!("SELECT {column} FROM t"))
            .await
            .unwrap();
    }
    for (call, &column) in one_of_each_kind().iter().cartesian_product(&columns) {
        let parameters = call.function.arguments();
        let places = parameters
            .iter()
            .positions(|parameter| matches!(parameter.kind, Kind::Column(_)));
        let mut variants = places
            .map(|place| {
                let mut call = call.clone();
                call.arguments[place] = column;
                call
            })
            .collect_vec();
        if call.function.name() == "accuracy" {
            variants
                .extend(["weight", "threshold"].map(|option| call.clone().with(option, column)));
        }
        for call in variants {
            assert_answers_or_explains(&session, call.function.name(), &call.sql()).await;
        }
    }
    for column in columns {
        assert_answers_or_explains(&session, "argmax", &format!("argmax({column})")).await;
        assert_answers_or_explains(&session, "score_of", &format!("score_of({column}, 0)")).await;
        assert_answers_or_explains(&session, "score_of", &format!("score_of(probs, {column})"))
            .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_option_with_absurd_values() {
    let session = session();
    let mut tried = Vec::new();
    for mut call in calls::all() {
        call.options.clear();
        let (name, arguments) = (call.function.name(), call.function.arguments());
        for (place, parameter) in arguments.iter().chain(&call.function.options()).enumerate() {
            let formula = std::mem::discriminant(&call.function.metric.formula);
            let case = (parameter.name, formula, call.function.twin, call.listed);
            if matches!(parameter.kind, Kind::Column(_)) || tried.contains(&case) {
                continue;
            }
            tried.push(case);
            for value in ODD_CONSTANTS {
                let mut call = call.clone();
                match call.arguments.get_mut(place) {
                    Some(argument) => *argument = value,
                    None => call.options.push((parameter.name, value)),
                }
                assert_answers_or_explains(&session, name, &call.sql()).await;
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn wrong_numbers_of_arguments() {
    let session = session();
    for call in calls::all().iter().unique_by(|call| call.function.name()) {
        let (name, all) = (call.function.name(), call.arguments.join(", "));
        let fewer = call.arguments[..call.arguments.len() - 1].join(", ");
        for arguments in [fewer, format!("{all}, 1, 1")] {
            let error = session
                .sql(&format!("SELECT {name}({arguments}) FROM t"))
                .await
                .unwrap_err();
            assert!(
                error.to_string().contains(&call.function.signature()),
                "{name}({arguments}): {error}"
            );
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn deep_statements_run_or_are_refused() {
    let session = session();
    let chain = |link: &str, links| format!("SELECT id{} FROM t", link.repeat(links));
    for link in [
        " + id",
        " FROM t UNION ALL SELECT id",
        "::BIGINT",
        " > 0 OR id",
    ] {
        let error = session.sql(&chain(link, 100_000)).await.unwrap_err();
        assert!(error.to_string().contains("chains more than"), "{error}");
    }
    let error = session
        .sql(&format!(
            "SELECT {}1{}",
            "(".repeat(100_000),
            ")".repeat(100_000)
        ))
        .await;
    assert!(error.unwrap_err().to_string().contains("nested too deeply"));
    assert!(session.sql(&chain(" + id", 200)).await.is_ok());
    let spreads = |depth| {
        let level = "SELECT f1_ci(1, 1) FILTER (WHERE EXISTS (";
        format!("{}SELECT 1{}", level.repeat(depth), ")).*".repeat(depth))
    };
    let error = session.sql(&spreads(8)).await.unwrap_err();
    assert!(error.to_string().contains("before .*"), "{error}");
    let withs = |depth| {
        format!(
            "{}SELECT 1{}",
            "WITH a AS (".repeat(depth),
            ") SELECT * FROM a".repeat(depth)
        )
    };
    assert!(session.sql(&withs(10)).await.is_ok());
    assert!(
        session
            .sql(&withs(24))
            .await
            .unwrap_err()
            .to_string()
            .contains("WITH is nested")
    );
}
