//! The SQL rewrites. Neither they nor the planning of what they leave ever panics or hangs.
//!
//! The parser has no coverage counters to guide the search, so the input picks from a grammar.
//! Statements are planned and never run. Set `SHOW_SQL` to see the one that an input stands for.

#![no_main]

#[allow(dead_code)]
#[path = "../../src/naming.rs"]
mod naming;
#[allow(dead_code, unused_imports)]
#[path = "../../src/syntax/mod.rs"]
mod syntax;

use std::sync::LazyLock;

use datafusion::execution::SessionState;
use evalql::metrics;
use futures::executor::block_on;

const STATEMENTS: &str =
    "§Q|§Q|§Q|EXPLAIN §Q|CREATE VIEW v AS §Q|COPY (§Q) TO 'x.csv'|DESCRIBE §N|INSERT INTO t §Q";
const QUERIES: &str = "SELECT §S FROM §T|SELECT §S|SELECT DISTINCT §S FROM §T WHERE §E|SELECT §S FROM §T GROUP BY §L\
    |SELECT §S FROM §T GROUP BY ALL HAVING §E|SELECT §S FROM §T GROUP BY ROLLUP (§L)|§Q ORDER BY §L|§Q LIMIT §E\
    |(§Q)|§Q UNION ALL §Q|WITH §N AS (§Q) §Q|WITH §N (§N) AS (§Q) §Q|WITH RECURSIVE §N AS (§Q) §Q|VALUES (§L)\
    |FROM §T|SELECT §S FROM §T QUALIFY §E|SELECT §S FROM §T WINDOW w AS (ORDER BY §E)";
const TABLES: &str = "t|T|u|§N|t AS §N|(§Q)|(§Q) §N|(§Q) §N (§N)|§T, §T|§T JOIN §T ON §E|§T JOIN §T USING (§N)\
    |§T NATURAL JOIN §T|(§T JOIN §T ON true)|§T, LATERAL (§Q)|unnest(§E)|public.§N";
const ITEMS: &str = "§E|*|§C|§C.*|§S, §S|§E AS §N|§N.*|(§E).*|* EXCEPT (§N)|unnest(§C)|unnest(§C).*|* REPLACE (§E AS §N)";
const EXPRESSIONS: &str = "§N|1|0.5|'é'|NULL|$1|§C|§N.§N|§C.§N|§E / §E|§E = §E|-§E|(§E)|§E::INT|[§L]|{§N: §E}|§E[§E]\
    |(§Q)|§E IN (§Q)|EXISTS (§Q)|CASE WHEN §E THEN §E END|columns_like(§P)|columns_like(§L)";
const CALLS: &str = "f1(p, y)|§F(score, y)|§F()|§F(*)|§F(§A)|§F(score, y, §A)|§F(DISTINCT §A)|§F(§A ORDER BY §E)\
    |§C FILTER (WHERE §E)|§C OVER (PARTITION BY §E)|§C OVER w";
const FUNCTIONS: &str = "auc|F1|precision|f1_ci|auc_test|roc_curve|tar_at_far|top_k_acc|confusion_matrix|sum|count|round";
const ARGUMENTS: &str = "§E|§A, §A|§O => §E|§O := §E";
const OPTIONS: &str = "positive|weight|k|far|Average|level|§N";
const PATTERNS: &str = r"'prob_%'|'%'|''|'_'|'\'|'é%_'";
const NAMES: &str = r#"y|p|score|SCORE|"Score"|g|G|"a b"|""|prob_1|t|u|low|É"#;

static STATE: LazyLock<SessionState> = LazyLock::new(|| {
    let session = evalql::Session::builder().threads(1).build().unwrap();
    for sql in [
        r#"CREATE VIEW t AS SELECT 1 AS y, 1 AS p, 0.5 AS "Score", 'a' AS g, 0.5 AS prob_0, 0.5 AS prob_1, 1 AS "é""#,
        r#"CREATE VIEW u AS SELECT 1 AS "Y", 1 AS g, 2 AS "G", [0.5] AS "a b", {low: 1} AS p"#,
    ] {
        block_on(session.context().sql(sql)).unwrap();
    }
    session.context().state()
});

/// Fills each `§` of a pattern. Once the input ends, the first choice is taken, which ends too.
fn expand(pattern: &str, input: &mut impl Iterator<Item = u8>) -> String {
    let Some((before, rest)) = pattern.split_once('§') else {
        return pattern.into();
    };
    let choices = match &rest[..1] {
        "." => STATEMENTS,
        "A" => ARGUMENTS,
        "C" => CALLS,
        "E" => EXPRESSIONS,
        "F" => FUNCTIONS,
        "L" => "§E|§E, §L",
        "N" => NAMES,
        "O" => OPTIONS,
        "P" => PATTERNS,
        "Q" => QUERIES,
        "S" => ITEMS,
        _ => TABLES,
    };
    let choice = choices
        .split('|')
        .cycle()
        .nth(input.next().unwrap_or(0).into());
    let filled = expand(choice.unwrap(), input);
    format!("{before}{filled}{}", expand(&rest[1..], input))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let sql = expand("§.", &mut input.iter().copied().take(60));
    if std::env::var_os("SHOW_SQL").is_some() {
        eprintln!("{sql}");
    }
    if let Ok(mut statement) = syntax::parse(&sql, &STATE)
        && block_on(syntax::rewrite(&mut statement, &STATE)).is_ok()
    {
        let _ = block_on(STATE.statement_to_plan(statement));
    }
});
