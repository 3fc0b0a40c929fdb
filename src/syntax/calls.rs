//! Calls: named options, fields of results, `columns_like`, and names from other libraries.

use arrow::array::StringArray;
use arrow::compute::kernels::comparison::ilike;
use datafusion::common::{Column, plan_err};
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::sql::sqlparser::ast::{
    AccessExpr, Array, DictionaryField, Expr, Function, FunctionArg, FunctionArgExpr,
    FunctionArgumentList, FunctionArguments, Ident, Value, VisitMut,
};
use itertools::Itertools;

use super::scope::{Scope, table_of};
use super::walk;
use crate::metrics::{Shape, find, functions};

/// Rewrites the calls of one select, or of its `ORDER BY`.
pub fn rewrite(node: &mut impl VisitMut, scope: &Scope, state: &SessionState) -> Result<()> {
    let queries = walk::take_queries(node);
    walk::expressions(node, |expr| rewrite_expr(expr, scope, state))?;
    walk::restore_queries(node, queries);
    Ok(())
}

fn rewrite_expr(expr: &mut Expr, scope: &Scope, state: &SessionState) -> Result<()> {
    let name = function_name(expr);
    match (expr, name.as_deref()) {
        (Expr::CompoundFieldAccess { root, access_chain }, _) if function_name(root).is_some() => {
            if let (Some(Shape::Rows(_)), [AccessExpr::Dot(_), ..]) =
                (shape_of(root), &access_chain[..])
            {
                return plan_err!("{root} gives rows; spread them with .* and select from those");
            }
            access_chain.iter_mut().try_for_each(field_as_text)
        }
        (expr @ Expr::Function(_), Some("columns_like")) => {
            *expr = columns_like(expr, scope)?;
            Ok(())
        }
        (
            Expr::Function(Function {
                args: FunctionArguments::List(list),
                ..
            }),
            Some(name),
        ) => {
            if find(name).is_some() {
                return gather_options(name, &mut list.args);
            }
            let ours = functions()
                .iter()
                .find(|function| function.metric.known_as.contains(&name));
            match ours.filter(|_| !state.aggregate_functions().contains_key(name)) {
                Some(ours) => plan_err!(
                    "{name} is {} here, with the model's output first",
                    ours.signature()
                ),
                None => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

/// DataFusion takes a call's field only as text: `f(…).'low'`.
fn field_as_text(access: &mut AccessExpr) -> Result<()> {
    if let AccessExpr::Dot(field) = access
        && let Expr::Identifier(name) = field
    {
        *field = match name.quote_style {
            _ if name.value == "*" => {
                return plan_err!(".* must stand alone in SELECT, with no alias");
            }
            Some(_) => text(&name.value),
            None => text(&name.value.to_lowercase()),
        };
    }
    Ok(())
}

/// The two sides of `name => value`, the name in lower case.
pub fn named_argument(argument: &FunctionArg) -> Option<(String, &Expr)> {
    let (name, value) = match argument {
        FunctionArg::Named { name, arg, .. }
        | FunctionArg::ExprNamed {
            name: Expr::Identifier(name),
            arg,
            ..
        } => (name.value.clone(), arg),
        // A keyword, such as `null`.
        FunctionArg::ExprNamed { name, arg, .. } => (name.to_string(), arg),
        FunctionArg::Unnamed(_) => return None,
    };
    match value {
        FunctionArgExpr::Expr(value) => Some((name.to_lowercase(), value)),
        _ => None,
    }
}

/// Moves `name => value` into a trailing struct.
fn gather_options(function: &str, arguments: &mut Vec<FunctionArg>) -> Result<()> {
    let mut options = Vec::new();
    for argument in std::mem::take(arguments) {
        if let Some((name, value)) = named_argument(&argument) {
            options.push(field(&name, name_attributes(value.clone())));
            continue;
        }
        match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Dictionary(more)))
                if !options.is_empty() =>
            {
                options.extend(more);
            }
            other if !options.is_empty() => {
                return plan_err!(
                    "{function}: {other} follows a named argument, so it needs a name too"
                );
            }
            FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => {
                arguments.push(unnamed(name_attributes(value)))
            }
            other => arguments.push(other),
        }
    }
    if let Some(name) = options
        .iter()
        .map(|option| &option.key.value)
        .duplicates()
        .next()
    {
        return plan_err!("{function}: {name} is given twice");
    }
    arguments.extend((!options.is_empty()).then(|| unnamed(Expr::Dictionary(options))));
    Ok(())
}

/// Gives the fields of `struct(sex, age)` their columns' names, rather than `c0` and `c1`.
fn name_attributes(expr: Expr) -> Expr {
    let (Expr::Struct { values, .. } | Expr::Tuple(values)) = &expr else {
        return expr;
    };
    let attribute = |value: &Expr| match value {
        Expr::Named { expr, name } => field(&name.value, (**expr).clone()),
        Expr::Identifier(name) => field(&name.value, value.clone()),
        Expr::CompoundIdentifier(parts) => field(&parts[parts.len() - 1].value, value.clone()),
        _ => field(&value.to_string().replace('"', ""), value.clone()),
    };
    let fields = values.iter().map(attribute).collect_vec();
    match !fields.is_empty() && fields.iter().map(|field| &field.key.value).all_unique() {
        true => Expr::Dictionary(fields),
        false => expr,
    }
}

/// The matching columns as one list: by trailing number if all have one, else in table order.
fn columns_like(call: &Expr, scope: &Scope) -> Result<Expr> {
    let pattern = if let Expr::Function(Function {
        args: FunctionArguments::List(list),
        ..
    }) = call
        && let [FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Value(value)))] = &list.args[..]
        && let Value::SingleQuotedString(pattern) = &value.value
    {
        pattern
    } else {
        return plan_err!("columns_like: takes one pattern in quotes, such as 'prob_%'");
    };
    let names = StringArray::from_iter_values(scope.columns.iter().map(Column::name));
    let matches = ilike(&names, &StringArray::new_scalar(pattern))?;
    let mut columns = matches
        .values()
        .set_indices()
        .map(|index| &scope.columns[index])
        .collect_vec();
    // With no columns at all the tables are at fault, and planning will say how.
    if columns.is_empty() && !scope.columns.is_empty() {
        return plan_err!("columns_like: no column matches '{pattern}'");
    }
    let number = |column: &&Column| {
        let stem = column.name.trim_end_matches(|c: char| c.is_ascii_digit());
        column.name[stem.len()..].parse::<u128>().ok()
    };
    if columns.iter().all(|column| number(column).is_some()) {
        columns.sort_by_key(number);
    }
    let quoted = |name: &str| Ident::with_quote('"', name);
    let is_shared = |column: &Column| {
        scope
            .columns
            .iter()
            .any(|c| c.name == column.name && c != column)
    };
    let several_tables = !scope.columns.iter().map(table_of).all_equal();
    let identifier =
        |column: &Column| match table_of(column).filter(|_| several_tables && is_shared(column)) {
            Some(table) => Expr::CompoundIdentifier(vec![quoted(table), quoted(&column.name)]),
            None => Expr::Identifier(quoted(&column.name)),
        };
    Ok(Expr::Array(Array {
        elem: columns.into_iter().map(identifier).collect(),
        named: false,
    }))
}

/// The name of a called function, in lower case.
pub fn function_name(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Nested(inner) => function_name(inner),
        Expr::Function(call) => Some(call.name.0.last()?.as_ident()?.value.to_lowercase()),
        _ => None,
    }
}

/// The shape of a metric's result, if this is a call of one.
pub fn shape_of(expr: &Expr) -> Option<Shape> {
    Some(find(&function_name(expr)?)?.shape())
}

pub fn call(name: &str, arguments: Vec<Expr>) -> Expr {
    Expr::Function(Function {
        name: vec![Ident::new(name)].into(),
        args: FunctionArguments::List(FunctionArgumentList {
            args: arguments.into_iter().map(unnamed).collect(),
            duplicate_treatment: None,
            clauses: Vec::new(),
        }),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        filter: None,
        null_treatment: None,
        over: None,
        within_group: Vec::new(),
    })
}

pub fn text(value: &str) -> Expr {
    Expr::value(Value::SingleQuotedString(value.into()))
}

fn unnamed(value: Expr) -> FunctionArg {
    FunctionArg::Unnamed(FunctionArgExpr::Expr(value))
}

fn field(name: &str, value: Expr) -> DictionaryField {
    DictionaryField {
        key: Ident::with_quote('\'', name),
        value: Box::new(value),
    }
}
