//! The SQL functions that the catalogue gives rise to: each metric under each of its names,
//! with its `_ci` and `_test` twins.

use std::sync::LazyLock;

use itertools::Itertools;

use super::ColumnKind::{Count, Real};
use super::parameters::{A, B, LABELS, LEVEL, RESAMPLES, SEED};
use super::{Column, FAMILIES, Formula, Interval, Metric, Parameter, Shape, Test};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Twin {
    Interval(Interval),
    Test(Test),
}

#[derive(Debug)]
pub struct Function {
    name: String,
    pub metric: &'static Metric,
    pub twin: Option<Twin>,
}

pub fn functions() -> &'static [Function] {
    static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
        let mut functions = Vec::new();
        for metric in FAMILIES.iter().flat_map(|family| family.metrics) {
            let interval = metric
                .interval
                .map(|method| ("_ci", Some(Twin::Interval(method))));
            let test = metric
                .test
                .map(|method| ("_test", Some(Twin::Test(method))));
            for (suffix, twin) in [Some(("", None)), interval, test].into_iter().flatten() {
                for name in [&metric.name].into_iter().chain(metric.aliases) {
                    let name = format!("{name}{suffix}");
                    functions.push(Function { name, metric, twin });
                }
            }
        }
        functions
    });
    &FUNCTIONS
}

/// Finds a function by its name, in any letter case.
pub fn find(name: &str) -> Option<&'static Function> {
    functions()
        .iter()
        .find(|f| f.name.eq_ignore_ascii_case(name))
}

impl Function {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_test(&self) -> bool {
        matches!(self.twin, Some(Twin::Test(_)))
    }

    /// What every call must give.
    pub fn arguments(&self) -> Vec<&'static Parameter> {
        let arguments = self.metric.arguments.iter().copied();
        match self.is_test() {
            true => [&A, &B].into_iter().chain(arguments.skip(1)).collect(),
            false => arguments.collect(),
        }
    }

    /// What a call may give, by name.
    pub fn options(&self) -> Vec<&'static Parameter> {
        let metric = self.metric;
        let of_twin: &[&Parameter] = match self.twin {
            None => &[],
            Some(
                Twin::Interval(Interval::RowVariance | Interval::Simultaneous)
                | Twin::Test(Test::McNemar | Test::Differences),
            ) => &[&LEVEL],
            // Wilson and DeLong give way to the bootstrap for averages and partial areas.
            Some(_) => &[&LEVEL, &RESAMPLES, &SEED],
        };
        let options = (metric.optional.into_iter())
            .chain(metric.options.iter().copied())
            .chain(metric.list_range.map(|_| &LABELS))
            .chain(metric.formula.options().iter().copied())
            .chain(of_twin.iter().copied());
        let is_argument = |name| {
            metric
                .arguments
                .iter()
                .any(|argument| argument.name == name)
        };
        options.filter(|option| !is_argument(option.name)).collect()
    }

    pub fn takes(&self, option: &Parameter) -> bool {
        self.options().iter().any(|own| own.name == option.name)
    }

    pub fn signature(&self) -> String {
        let arguments = self.arguments().iter().map(|a| a.name).join(", ");
        let optional = self
            .metric
            .optional
            .map(|option| format!(" [, {}]", option.name));
        format!("{}({arguments}{})", self.name, optional.unwrap_or_default())
    }

    pub fn shape(&self) -> Shape {
        match (self.twin, &self.metric.formula) {
            (Some(Twin::Interval(_)), _) => Shape::Record(&[
                Column("value", Real),
                Column("low", Real),
                Column("high", Real),
            ]),
            (Some(Twin::Test(_)), _) => Shape::Record(&[
                Column("a", Real),
                Column("b", Real),
                Column("diff", Real),
                Column("low", Real),
                Column("high", Real),
                Column("p_value", Real),
            ]),
            (None, Formula::Count(_)) => Shape::Single(Count),
            (
                None,
                Formula::ConfusionRows(columns, _)
                | Formula::RocRows(columns, _)
                | Formula::BinRows(columns, _)
                | Formula::GroupRows(columns, _),
            ) => Shape::Rows(columns),
            (None, _) => Shape::Single(Real),
        }
    }

    pub fn help(&self) -> String {
        let Metric { name, help, .. } = self.metric;
        match self.twin {
            None => help.to_string(),
            Some(twin @ Twin::Interval(_)) => {
                format!(
                    "`{name}` as {{value, low, high}}, by {}. {help}",
                    twin.method()
                )
            }
            Some(twin @ Twin::Test(_)) => format!(
                "`{name}` of two models on the same rows, as {{a, b, diff, low, high, p_value}}, \
                 by {}. {help}",
                twin.method()
            ),
        }
    }

    /// A query on the sample tables.
    pub fn example(&self) -> String {
        let Metric { name, example, .. } = self.metric;
        let renamed = example.replace(&format!(" {name}("), &format!(" {}(", self.name));
        if !self.is_test() {
            return renamed;
        }
        // Only `preds` has a second model. Elsewhere the model meets a variant of itself.
        let second_models = [
            ("(p,", "(p, p_b,"),
            ("(p)", "(p, p_b)"),
            ("(score, y", "(score, score_b, y"),
            ("(score,", "(score, round(score, 1),"),
            ("(pred,", "(pred, 0.9 * pred,"),
            ("(probs,", "(probs, array_reverse(probs),"),
        ];
        let second = second_models
            .iter()
            .find(|(first, _)| renamed.contains(first));
        second.map_or(renamed.clone(), |(one, two)| renamed.replace(one, two))
    }
}

impl Twin {
    pub fn method(self) -> &'static str {
        match self {
            Self::Interval(Interval::Wilson) => "Wilson's interval",
            Self::Interval(Interval::DeLong) => "DeLong's variance",
            Self::Interval(Interval::RowVariance) => "the variance over rows",
            Self::Interval(Interval::Simultaneous) => "simultaneous intervals for the groups",
            Self::Interval(Interval::Bootstrap) => "the bootstrap",
            Self::Test(Test::McNemar) => "McNemar's exact test",
            Self::Test(Test::DeLong) => "DeLong's paired test",
            Self::Test(Test::Differences) => "the paired differences",
            Self::Test(Test::Bootstrap) => "the paired bootstrap",
        }
    }
}
