//! Random rows, and calls of every function in the catalogue on them.

use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::Float32Type;
use evalql::metrics::{Formula, Function, Term, Trait, functions};
use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const CLASSES: usize = 4;

/// Rows with ties, NULLs and zero weights, in `groups` groups of the column `g`.
pub fn rows(seed: u64, count: usize, groups: i64) -> RecordBatch {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut integers = |below: i64| {
        let values = (0..count)
            .map(|_| (random.random_range(0..20) > 0).then(|| random.random_range(0..below)));
        values.collect::<Int64Array>()
    };
    let mut columns: Vec<(&str, ArrayRef)> = vec![(
        "id",
        Arc::new(Int64Array::from_iter_values(0..count as i64)),
    )];
    for (names, below) in [
        (&["g"][..], groups),
        (&["p", "p_b", "y"], 2),
        (&["c", "c_b", "cy", "w", "grade"], 4),
    ] {
        columns.extend(
            names
                .iter()
                .map(|&name| (name, Arc::new(integers(below)) as _)),
        );
    }
    let names = integers(3);
    let names = names.iter().map(|name| {
        name.map(|name| ["north", "south", "a name beyond twelve bytes"][name as usize])
    });
    columns.push(("region", Arc::new(names.collect::<StringViewArray>())));
    columns.push((
        "s",
        Arc::new(integers(30).unary::<_, Float32Type>(|step| step as f32 / 29.0)),
    ));
    for name in ["s_b", "x", "x_b", "xy", "fraction"] {
        columns.push((
            name,
            Arc::new(Float64Array::from_iter_values(
                (0..count).map(|_| random.random()),
            )),
        ));
    }
    for name in ["probs", "probs_b"] {
        let list = |_| {
            let shares = [(); CLASSES].map(|()| random.random_range(1..6) as f32);
            Some(shares.map(|share| Some(share / shares.iter().sum::<f32>())))
        };
        columns.push((
            name,
            Arc::new(ListArray::from_iter_primitive::<Float32Type, _, _>(
                (0..count).map(list),
            )),
        ));
    }
    RecordBatch::try_from_iter_with_nullable(
        columns
            .into_iter()
            .map(|(name, column)| (name, column, true)),
    )
    .unwrap()
}

#[derive(Clone)]
pub struct Call {
    pub function: &'static Function,
    pub arguments: Vec<&'static str>,
    pub options: Vec<(&'static str, &'static str)>,
    pub listed: bool,
}

impl Call {
    pub fn takes(&self, option: &str) -> bool {
        self.function.options().iter().any(|own| own.name == option)
    }

    pub fn with(mut self, option: &'static str, value: &'static str) -> Self {
        self.options.push((option, value));
        self
    }

    /// Options are in a struct, so that this works in any context.
    pub fn sql(&self) -> String {
        let options = self
            .options
            .iter()
            .map(|(name, value)| format!("{name}: {value}"))
            .join(", ");
        let options = (!options.is_empty()).then(|| format!("{{{options}}}"));
        let arguments = self
            .arguments
            .iter()
            .map(ToString::to_string)
            .chain(options)
            .join(", ");
        format!("{}({arguments})", self.function.name())
    }
}

/// `columns` are those of the two models and of the truth.
fn call(function: &'static Function, [a, b, truth]: [&'static str; 3]) -> Call {
    let argument = |name| match name {
        "pred" | "score" | "prob" | "scores" | "a" => a,
        "b" => b,
        "truth" => truth,
        "relevance" => "grade",
        "group" => "region",
        "k" | "beta" => "2",
        "threshold" | "far" | "frr" | "recall" | "precision" | "p_target" => "0.5",
        "fars" => "[0, 0.25]",
        other => panic!("give the laws a value for the argument {other}"),
    };
    let arguments = function
        .arguments()
        .iter()
        .map(|parameter| argument(parameter.name))
        .collect();
    let call = Call {
        function,
        arguments,
        options: Vec::new(),
        listed: a == "probs",
    };
    if call.takes("resamples") {
        call.with("resamples", "12")
    } else {
        call
    }
}

/// Every function, in each form that it has.
pub fn all() -> Vec<Call> {
    let (classes, lists) = (["c", "c_b", "cy"], ["probs", "probs_b", "cy"]);
    let mut calls = Vec::new();
    for function in functions()
        .iter()
        .filter(|f| f.name().starts_with(f.metric.name))
    {
        let metric = function.metric;
        let columns = match (metric.arguments[0].name, metric.formula.terms()) {
            (_, [Term::Numbers(_), ..]) => ["x", "x_b", "xy"],
            ("scores", _) => lists,
            ("pred", _) => ["p", "p_b", "y"],
            _ => ["s", "s_b", "y"],
        };
        let plain = call(function, columns);
        let has_list_form = function.twin.is_none() || !matches!(metric.formula, Formula::Roc(_));
        if metric.list_range.is_some() && has_list_form && !plain.listed {
            calls.push(call(function, lists));
        }
        if metric.is(Trait::AnyLabels) {
            calls.push(call(function, classes));
        }
        if columns[0] == "p" && plain.takes("average") {
            calls.push(call(function, classes).with("average", "'macro'"));
        }
        if function.twin.is_none() && columns[0] == "p" {
            calls.push(
                call(function, ["s", "s_b", "cy"])
                    .with("threshold", "0.5")
                    .with("positive", "3"),
            );
        }
        let extras = [
            ("max_points", "4"),
            ("max_fpr", "0.3"),
            ("method", "'nearest'"),
        ];
        let extras = extras.into_iter().filter(|(option, _)| plain.takes(option));
        calls.extend(extras.map(|(option, value)| plain.clone().with(option, value)));
        calls.push(plain);
    }
    calls
}

/// The calls as a select list, each followed by `suffix`.
pub fn select_list<'a>(calls: impl IntoIterator<Item = &'a Call>, suffix: &str) -> String {
    calls
        .into_iter()
        .map(|call| format!("{}{suffix} AS \"{0}\"", call.sql()))
        .join(", ")
}
