//! Matching a call's arguments to its function's parameters.

use arrow::datatypes::DataType;
use itertools::Itertools;

use crate::arrays::{item_type, unpacked};
use crate::engine::spec::{Types, is_plain};
use crate::metrics::parameters::GROUP;
use crate::metrics::{Function, Kind, Parameter, Role, Term};
use crate::summary::{Result, invalid};

/// Arguments are matched twice: as types while the query is planned, then as expressions.
pub type Matched<T> = Vec<(&'static Parameter, T)>;

/// Pairs each argument with its parameter. A last argument that has `fields` holds named ones.
pub fn matched<T: Clone>(
    function: &Function,
    arguments: &[T],
    fields: impl Fn(&T) -> Option<Vec<(String, T)>>,
) -> Result<Matched<T>> {
    let (required, options) = (function.arguments(), function.options());
    let named = arguments.last().and_then(fields).filter(|fields| {
        // A struct in the place of `group` is an intersection, unless it holds only parameters.
        let at_group = required
            .get(arguments.len() - 1)
            .is_some_and(|p| p.name == GROUP.name);
        let is_parameter = |name| required.iter().chain(&options).any(|p| p.name == name);
        !at_group || fields.iter().all(|(name, _)| is_parameter(name))
    });
    let positional = &arguments[..arguments.len() - usize::from(named.is_some())];
    let by_position = required.iter().copied().chain(function.metric.optional);
    let mut matched = by_position.zip(positional.iter().cloned()).collect_vec();
    if matched.len() < positional.len() {
        invalid!(
            "takes fewer than {} arguments: {}. Options go by name, as in weight => w",
            positional.len(),
            function.signature()
        );
    }

    for (name, value) in named.into_iter().flatten() {
        let mut parameters = required.iter().chain(&options);
        let Some(&parameter) = parameters.find(|p| p.name.eq_ignore_ascii_case(&name)) else {
            match options.iter().map(|option| option.name).join(", ").as_str() {
                "" => invalid!("takes no options, and so no {name}"),
                valid => invalid!("has no option {name}; its options are {valid}"),
            }
        };
        if is_given(&matched, parameter) {
            invalid!("{} is given twice", parameter.name);
        }
        matched.push((parameter, value));
    }
    match required
        .iter()
        .find(|parameter| !is_given(&matched, parameter))
    {
        Some(missing) => invalid!("{} is missing from {}", missing.name, function.signature()),
        None => Ok(matched),
    }
}

pub fn is_given<T>(matched: &Matched<T>, wanted: &Parameter) -> bool {
    matched
        .iter()
        .any(|(parameter, _)| parameter.name == wanted.name)
}

/// The arguments that have a value for each row, in the order of their roles.
pub fn columns<T>(matched: &Matched<T>) -> impl Iterator<Item = (Role, &'static str, &T)> {
    let columns = matched
        .iter()
        .filter_map(|(parameter, value)| match parameter.kind {
            Kind::Column(role) => Some((role, parameter.name, value)),
            _ => None,
        });
    columns.sorted_by_key(|(role, ..)| *role)
}

/// The types of the columns, if the function can read them.
pub fn checked_types(function: &Function, matched: &Matched<DataType>) -> Result<Types> {
    let takes_lists = function.metric.list_range.is_some();
    let needs_lists = matches!(function.metric.formula.terms(), [Term::Ranks(_)]);
    let is_list = |kind| item_type(kind).is_some_and(is_plain);
    for (role, name, kind) in columns(matched) {
        let (accepted, expected) = match role {
            Role::Output | Role::SecondOutput if needs_lists => {
                (is_list(kind) || kind.is_null(), "a list, such as [a, b, c]")
            }
            Role::Output | Role::SecondOutput if takes_lists => (
                is_list(kind) || is_plain(kind),
                "a number or a list of numbers",
            ),
            Role::Group => (is_group(kind), "a label or a struct of labels"),
            _ => (is_plain(kind), "a number, a Boolean or text"),
        };
        if !accepted {
            invalid!("{name} must be {expected}, not {kind}");
        }
    }
    let types = Types(
        columns(matched)
            .map(|(role, _, kind)| (role, kind.clone()))
            .collect(),
    );
    if types
        .get(Role::SecondOutput)
        .is_some_and(|b| item_type(b).is_some() != types.items().is_some())
    {
        invalid!("a and b must both be lists, or neither");
    }
    Ok(types)
}

fn is_group(kind: &DataType) -> bool {
    let is_label = |kind: &DataType| is_plain(kind) || unpacked(kind).is_temporal();
    match kind {
        DataType::Struct(fields) => {
            !fields.is_empty() && fields.iter().all(|field| is_label(field.data_type()))
        }
        _ => is_label(kind),
    }
}
