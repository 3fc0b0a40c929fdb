//! The columns that a request names, or the likely ones when it names too few.

use arrow::datatypes::{DataType, Field, Schema};
use itertools::Itertools;

use super::Request;
use crate::error::hint;
use crate::session::spreadsheet::is_text;
use crate::shell::failure::{Failure, Outcome};

const TRUTHS: &str = "y y_true y_test truth label labels target actual gold obs outcome same";
const PREDICTIONS: &str = "p y_pred y_hat pred preds prediction predicted";
const SCORES: &str = "s score scores y_score y_prob prob probs proba probability logit logits";

pub fn find<'a>(schema: &'a Schema, name: &str) -> Outcome<&'a Field> {
    let fields = || schema.fields().iter().map(AsRef::as_ref);
    let exact = fields().find(|field: &&Field| field.name() == name);
    let loose = fields().filter(|field| field.name().eq_ignore_ascii_case(name.trim()));
    exact.or(loose.exactly_one().ok()).ok_or_else(|| {
        let hint = hint(name, "columns", fields().map(|field| field.name().as_str()));
        Failure::Usage(format!("no column is named {name}{hint}"))
    })
}

pub fn is_list(kind: &DataType) -> bool {
    matches!(
        kind,
        DataType::List(_) | DataType::LargeList(_) | DataType::FixedSizeList(..)
    )
}

fn is_label(kind: &DataType) -> bool {
    kind.is_integer() || is_text(kind) || *kind == DataType::Boolean
}

fn is_score(kind: &DataType) -> bool {
    kind.is_floating() || is_list(kind)
}

/// Lists the columns that could fill each role, the likeliest first, and a command to start from.
pub fn ask(schema: &Schema, request: &Request) -> Failure {
    let roles = [
        (
            "--truth",
            &request.truth,
            TRUTHS,
            is_label as fn(&DataType) -> bool,
        ),
        ("--score", &request.score, SCORES, is_score),
        ("--pred", &request.pred, PREDICTIONS, is_label),
    ];
    let mut message = "a report needs --truth, and --score or --pred. Likely columns:\n".to_owned();
    let mut command = format!("evalql report {}", shell_word(&request.file.path));
    let mut taken = Vec::new();
    for (flag, given, usual, fits) in roles {
        let is_usual = |name: &str| usual.split(' ').any(|it| it.eq_ignore_ascii_case(name));
        let fields = schema
            .fields()
            .iter()
            .filter(|it| !taken.contains(&it.name()));
        let fields =
            fields.filter(|it| fits(it.data_type()) || (flag == "--truth" && is_usual(it.name())));
        let names = fields
            .map(|it| it.name())
            .sorted_by_key(|it| !is_usual(it))
            .collect_vec();
        if !names.is_empty() {
            message += &format!("  {flag:<7}  {}\n", names.iter().take(8).join(", "));
        }
        match given
            .as_ref()
            .or(names.first().copied().filter(|name| is_usual(name)))
        {
            Some(name) => {
                command += &format!(" {flag} {}", shell_word(name));
                taken.push(name);
            }
            None if flag == "--truth" || (flag == "--pred" && !command.contains(" --score ")) => {
                command += &format!(" {flag} COLUMN");
            }
            None => {}
        }
    }
    Failure::Usage(format!("{message}If they are right, run:\n  {command}"))
}

/// `text` as one word of a shell command.
fn shell_word(text: &str) -> String {
    if text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_-./:=".contains(c))
    {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
