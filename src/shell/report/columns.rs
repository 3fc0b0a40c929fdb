//! The columns that a request names, or the likely ones when it names too few.

use arrow::array::StringArray;
use arrow::compute::ilike;
use arrow::datatypes::{DataType, Field, Schema};
use itertools::Itertools;

use super::Request;
use crate::arrays::{is_text, item_type};
use crate::error::hint;
use crate::shell::failure::{Failure, Outcome};

/// Words in a column's name that give away its role. Those of a model's output count first, as in
/// `y_pred` and `pred_label`.
const ROLE_WORDS: [(&str, &str); 3] = [
    (
        "--score",
        "s score scores prob probs proba probability logit logits",
    ),
    ("--pred", "p hat pred preds prediction predicted"),
    (
        "--truth",
        "y true truth label labels target actual gold obs outcome same",
    ),
];

pub fn find<'a>(schema: &'a Schema, name: &str) -> Outcome<&'a Field> {
    let fields = || schema.fields().iter().map(AsRef::as_ref);
    let exact = fields().find(|field: &&Field| field.name() == name);
    let loose = fields().filter(|field| field.name().eq_ignore_ascii_case(name.trim()));
    exact.or(loose.exactly_one().ok()).ok_or_else(|| {
        let hint = hint(name, "columns", fields().map(|field| field.name().as_str()));
        Failure::Usage(format!("no column is named {name}{hint}"))
    })
}

/// The columns whose names match a `LIKE` pattern.
pub fn like<'a>(schema: &'a Schema, pattern: &str) -> Outcome<Vec<&'a Field>> {
    let names = StringArray::from_iter_values(schema.fields().iter().map(|field| field.name()));
    let matches = ilike(&names, &StringArray::new_scalar(pattern))?;
    Ok(matches
        .values()
        .set_indices()
        .map(|index| schema.field(index))
        .collect())
}

fn role_of(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    let is_in_name = |word| name.split(['_', ' ', '.']).contains(&word);
    let role = ROLE_WORDS
        .iter()
        .find(|(_, words)| words.split(' ').any(is_in_name));
    role.map(|(flag, _)| *flag)
}

fn is_label(kind: &DataType) -> bool {
    kind.is_integer() || is_text(kind) || *kind == DataType::Boolean
}

fn is_score(kind: &DataType) -> bool {
    kind.is_floating() || item_type(kind).is_some()
}

/// Lists the columns that could fill each role, the likeliest first, and a command to start from.
pub fn ask(schema: &Schema, request: &Request) -> Failure {
    let roles = [
        ("--truth", &request.truth, is_label as fn(&DataType) -> bool),
        ("--score", &request.score, is_score),
        ("--pred", &request.pred, is_label),
    ];
    let mut message = "a report needs --truth, and --score or --pred. Likely columns:\n".to_owned();
    let mut command = format!("evalql report {}", shell_word(&request.file.path));
    let mut taken = Vec::new();
    for (flag, given, fits) in roles {
        let is_usual = |name: &str| role_of(name) == Some(flag);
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
