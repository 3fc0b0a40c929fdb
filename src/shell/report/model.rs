//! What kind of model a table holds, and how to call a metric on it.

use arrow::datatypes::{Field, Schema};
use itertools::Itertools;

use super::Request;
use super::columns;
use crate::arrays::{is_text, item_type};
use crate::quoting::{spelled_name, text_literal};
use crate::shell::failure::{Failure, Outcome};

/// The columns of a model, as SQL.
pub struct Model {
    pub truth: String,
    pub score: Option<String>,
    pub pred: Option<String>,
    /// Whether `score` is a list with one score for each class.
    pub has_list: bool,
    pub is_binary: bool,
    /// What turns `score` into predictions, where there is no `pred`.
    pub threshold: Option<f64>,
    /// What a row needs in order to count.
    pub conditions: Vec<String>,
    pub positive: Option<String>,
    labels: Option<String>,
    pred_in_words: Option<String>,
}

impl Model {
    pub fn new(schema: &Schema, request: &Request) -> Outcome<Self> {
        let (Some(truth), Some(_)) = (
            &request.truth,
            request.score.as_ref().or(request.pred.as_ref()),
        ) else {
            return Err(columns::ask(schema, request));
        };
        let mut conditions = Vec::new();
        let mut column = |field: &Field| {
            let name = spelled_name(field.name());
            conditions.push(format!("{name} IS NOT NULL"));
            if field.data_type().is_floating() {
                conditions.push(format!("NOT isnan({name})"));
            } else if item_type(field.data_type()).is_some_and(|item| item.is_floating()) {
                conditions.push(format!(
                    "cardinality(array_compact({name})) = cardinality({name})"
                ));
                conditions.push(format!("NOT isnan(array_sum({name}))"));
            }
            name
        };
        let truth = columns::find(schema, truth)?;
        let (has_names, truth) = (is_text(truth.data_type()), column(truth));
        let mut labels = request.labels.clone();
        let pred = request
            .pred
            .as_ref()
            .map(|name| columns::find(schema, name));
        let mut pred = pred.transpose()?.map(&mut column);
        let (score, has_list) = match request
            .score
            .as_ref()
            .map(|it| (it, columns::find(schema, it)))
        {
            Some((pattern, Err(_))) if pattern.contains('%') => {
                for field in columns::like(schema, pattern)? {
                    column(field);
                }
                (
                    Some(format!("columns_like({})", text_literal(pattern))),
                    true,
                )
            }
            Some((names, Err(_))) if names.contains(',') => {
                let fields: Vec<_> = names
                    .split(',')
                    .map(|name| columns::find(schema, name))
                    .try_collect()?;
                if labels.is_empty() && has_names {
                    labels.extend(fields.iter().map(|field| field.name().clone()));
                }
                (
                    Some(format!("[{}]", fields.into_iter().map(column).join(", "))),
                    true,
                )
            }
            Some((_, field)) => {
                field.map(|it| (Some(column(it)), item_type(it.data_type()).is_some()))?
            }
            None => (None, false),
        };

        let misfits = match has_list {
            true => request.positive.is_some() || request.threshold.is_some(),
            false => !request.labels.is_empty(),
        };
        if misfits {
            return Err(Failure::Usage(
                "--positive and --threshold go with one score, and --labels with a list".into(),
            ));
        }
        let labels = labels.iter().map(|label| text_literal(label)).join(", ");
        let labels = (!labels.is_empty()).then(|| format!("[{labels}]"));
        let mut pred_in_words = pred.clone();
        if let (Some(score), None, true) = (&score, &pred, has_list) {
            pred_in_words = Some("the class with the highest score".into());
            pred = Some(match &labels {
                Some(labels) => format!("array_element({labels}, argmax({score}) + 1)"),
                None => format!("argmax({score})"),
            });
        }
        Ok(Self {
            truth,
            score,
            pred,
            pred_in_words,
            has_list,
            is_binary: !has_list,
            threshold: request.threshold,
            conditions,
            positive: request.positive.as_deref().map(text_literal),
            labels,
        })
    }

    /// A metric of the predicted labels, if there are any. `rest` follows the truth.
    pub fn of_labels(&self, function: &str, rest: &[&str]) -> Option<String> {
        let arguments = [&[self.truth.as_str()], rest].concat();
        self.of_predictions(function, &arguments)
    }

    /// A metric of the predicted labels, with `rest` straight after them.
    pub fn of_predictions(&self, function: &str, rest: &[&str]) -> Option<String> {
        let threshold = self.threshold.map(|it| format!("threshold => {it:?}"));
        let output = self
            .pred
            .as_ref()
            .or(threshold.as_ref().and(self.score.as_ref()))?;
        Some(self.call(function, &[&[output.as_str()], rest].concat(), threshold))
    }

    /// A metric of the scores, if there are any.
    pub fn of_scores(&self, function: &str, rest: &[&str]) -> Option<String> {
        let arguments = [&[self.score.as_ref()?.as_str(), &self.truth], rest].concat();
        let labels = self.labels.as_ref().map(|it| format!("labels => {it}"));
        Some(self.call(function, &arguments, labels))
    }

    fn call(&self, function: &str, arguments: &[&str], option: Option<String>) -> String {
        let positive = self.positive.as_ref().map(|it| format!("positive => {it}"));
        let options = option.iter().chain(&positive).map(String::as_str);
        format!(
            "{function}({})",
            arguments.iter().copied().chain(options).join(", ")
        )
    }

    /// Which columns were read as what, in words.
    pub fn description(&self) -> String {
        let kind = if self.is_binary {
            "Binary"
        } else {
            "Multi-class"
        };
        let threshold = self
            .threshold
            .map(|it| format!("Predicted positive from a score of {it}"));
        let roles = [
            Some(format!("Truth: {}", self.truth)),
            self.positive
                .as_ref()
                .map(|it| format!("Positive label: {it}")),
            self.score.as_ref().map(|it| format!("Score: {it}")),
            self.pred_in_words
                .as_ref()
                .map(|it| format!("Prediction: {it}"))
                .or(threshold),
        ];
        format!("{kind} model. {}.", roles.into_iter().flatten().join(". "))
    }
}
