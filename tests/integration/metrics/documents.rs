//! The SQL that users are shown runs on the sample tables.

use std::fs;

use super::{query, samples};

const PAGES: [&str; 4] = [
    "README.md",
    "docs/sql.md",
    "docs/uncertainty.md",
    "docs/memory.md",
];

async fn assert_runs(script: &str, source: &str) {
    let session = samples().await;
    let code: Vec<_> = script
        .lines()
        .map(|line| line.split("-- ").next().unwrap_or(line))
        .collect();
    for statement in code
        .join("\n")
        .split(';')
        .filter(|statement| !statement.trim().is_empty())
    {
        let result = query(&session, statement).await;
        assert!(
            result.num_rows() > 0 || statement.trim().starts_with("CREATE"),
            "{source}: {statement}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn recipes_run() {
    let recipes: Vec<_> = glob::glob("sql/*.sql")
        .unwrap()
        .map(Result::unwrap)
        .collect();
    assert!(!recipes.is_empty());
    for path in recipes {
        assert_runs(
            &fs::read_to_string(&path).unwrap(),
            &path.display().to_string(),
        )
        .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_run() {
    for page in PAGES {
        let text = fs::read_to_string(page).unwrap();
        let blocks = text
            .split("```sql\n")
            .skip(1)
            .filter_map(|rest| rest.split("```").next());
        let commands = text
            .split(" -c \"")
            .skip(1)
            .filter_map(|rest| rest.split('"').next());
        for script in blocks.chain(commands) {
            assert_runs(script, page).await;
        }
    }
}
