//! The ways in which SQL names files.

use std::collections::HashMap;
use std::ops::ControlFlow;

use arrow::datatypes::DataType;
use datafusion::common::{DFSchema, ScalarValue, plan_datafusion_err, plan_err};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{CreateExternalTable, ExprSchemable};
use datafusion::sql::parser::{CopyToSource, Statement};
use datafusion::sql::sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, Ident, ObjectName, ObjectNamePart, Statement as Sql,
    TableFactor, Value, VisitMut, VisitorMut,
};
use itertools::Itertools;

use super::format::Format;
use super::options::{Options, Source};
use super::store::check_no_credentials;
use super::text::columns::Declared;
use crate::syntax::named_argument;
use crate::syntax::walk::{explained, finished, flow};

const FUNCTIONS: [(&str, Format); 4] = [
    ("read_csv", Format::Delimited),
    ("read_json", Format::Json),
    ("read_parquet", Format::Parquet),
    ("read_arrow", Format::Arrow),
];

/// The kinds in `CREATE EXTERNAL TABLE … STORED AS`.
pub const STORED_AS: [(&str, Format); 5] = [
    ("CSV", Format::Delimited),
    ("JSON", Format::Json),
    ("NDJSON", Format::Json),
    ("PARQUET", Format::Parquet),
    ("ARROW", Format::Arrow),
];

pub type Parameters = HashMap<String, ScalarValue>;

/// The tables that a statement reads, each with its files if it is a path or a call such as
/// `read_csv(…)`. The statement is left with a name in place of each call.
pub fn tables_read(
    statement: &mut Statement,
    state: &SessionState,
    parameters: &Parameters,
) -> Result<Vec<(ObjectName, Option<Source>)>> {
    let mut finder = Finder {
        state,
        parameters,
        call: None,
        tables: Vec::new(),
    };
    finished(finder.statement(statement))?;
    Ok(finder.tables)
}

struct Finder<'a> {
    state: &'a SessionState,
    parameters: &'a Parameters,
    /// The call whose name is visited next.
    call: Option<Source>,
    tables: Vec<(ObjectName, Option<Source>)>,
}

impl VisitorMut for Finder<'_> {
    type Break = DataFusionError;

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<Self::Break> {
        if let TableFactor::Table {
            name,
            args: call @ Some(_),
            ..
        } = table
            && let Some((function, format)) = FUNCTIONS
                .iter()
                .find(|(known, _)| name.to_string().eq_ignore_ascii_case(known))
        {
            let arguments = call.take().map(|call| call.args).unwrap_or_default();
            return flow(self.call(function, *format, &arguments).map(|source| {
                let count = self.tables.len();
                let table = if count == 0 {
                    format!("{function}()")
                } else {
                    format!("{function}({})", count + 1)
                };
                *name = Ident::with_quote('"', table).into();
                self.call = Some(source);
            }));
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_relation(&mut self, name: &mut ObjectName) -> ControlFlow<Self::Break> {
        let path = match &name.0[..] {
            [
                ObjectNamePart::Identifier(Ident {
                    value,
                    quote_style: Some(quote),
                    ..
                }),
            ] => (*quote == '\'' || value.contains("://") || Format::of_name(value).is_some())
                .then(|| Source::at(value)),
            _ => None,
        };
        self.tables.push((name.clone(), self.call.take().or(path)));
        ControlFlow::Continue(())
    }
}

impl Finder<'_> {
    fn statement(&mut self, statement: &mut Statement) -> ControlFlow<DataFusionError> {
        match explained(statement) {
            // What is being replaced is not read.
            Statement::Statement(statement) => match &mut **statement {
                Sql::CreateView(view) => view.query.visit(self),
                Sql::CreateTable(table) => table.query.visit(self),
                statement => statement.visit(self),
            },
            Statement::CopyTo(copy) => {
                flow(check_no_credentials(&copy.target))?;
                match &mut copy.source {
                    CopyToSource::Query(query) => query.visit(self),
                    CopyToSource::Relation(name) => self.pre_visit_relation(name),
                }
            }
            _ => ControlFlow::Continue(()),
        }
    }

    fn call(&self, function: &str, format: Format, arguments: &[FunctionArg]) -> Result<Source> {
        let usage = || {
            plan_datafusion_err!(
                "{function} takes a path and then named options, as in {function}('run', filename => true)"
            )
        };
        let [
            FunctionArg::Unnamed(FunctionArgExpr::Expr(paths)),
            named @ ..,
        ] = arguments
        else {
            return Err(usage());
        };
        let paths = Some(self.texts(paths)?)
            .filter(|paths| !paths.is_empty())
            .ok_or_else(usage)?;
        let mut options = Options::of(format);
        for argument in named {
            let (name, value) = named_argument(argument).ok_or_else(usage)?;
            match (&*name, value) {
                ("types", Expr::Dictionary(columns)) => {
                    for column in columns {
                        options.types.push((
                            column.key.value.clone(),
                            Declared(self.data_type(&self.text(&column.value)?)?),
                        ));
                    }
                }
                ("null", _) => self
                    .texts(value)?
                    .iter()
                    .try_for_each(|word| options.set(&name, word))?,
                _ => options.set(&name, &self.text(value)?)?,
            }
        }
        Ok(Source { paths, options })
    }

    fn texts(&self, value: &Expr) -> Result<Vec<String>> {
        match value {
            Expr::Array(list) => list.elem.iter().map(|item| self.text(item)).collect(),
            _ => Ok(vec![self.text(value)?]),
        }
    }

    fn text(&self, value: &Expr) -> Result<String> {
        match value {
            Expr::Value(value) => match &value.value {
                Value::Placeholder(name) => match self.parameters.get(&name[1..]) {
                    Some(bound) => Ok(bound.to_string()),
                    None => plan_err!("the parameter {name} has no value"),
                },
                other => Ok(other
                    .clone()
                    .into_string()
                    .unwrap_or_else(|| other.to_string())),
            },
            Expr::Identifier(word) => Ok(word.value.clone()),
            Expr::UnaryOp { .. } => Ok(value.to_string()),
            _ => plan_err!(
                "a file's path and options are plain values or parameters, not expressions"
            ),
        }
    }

    fn data_type(&self, name: &str) -> Result<DataType> {
        let nothing = DFSchema::empty();
        let cast = self
            .state
            .create_logical_expr(&format!("CAST(NULL AS {name})"), &nothing);
        let data_type = cast.and_then(|cast| cast.get_type(&nothing));
        data_type.map_err(|_| {
            plan_datafusion_err!("'{name}' is not a type such as 'text', 'bigint' or 'double'")
        })
    }
}

/// What a `CREATE EXTERNAL TABLE` reads. Its columns give types, and names to a file with no header.
pub fn external(command: &CreateExternalTable, format: Format) -> Result<Source> {
    let mut options = Options::of(format);
    for (key, value) in command.options.iter().sorted() {
        match key.strip_prefix("format.").unwrap_or(key) {
            "has_header" => options.set("header", value)?,
            "null_value" => options.set("null", value)?,
            // Neither needs to be announced.
            "compression" | "newlines_in_values" => {}
            key if key.starts_with("aws.") => {
                return plan_err!("S3 is set up by the AWS_ environment variables, not by options");
            }
            key => options.set(key, value)?,
        }
    }
    for field in command.schema.fields() {
        options
            .types
            .push((field.name().clone(), Declared(field.data_type().clone())));
        if !command.table_partition_cols.contains(field.name()) {
            options.dialect.names.push(field.name().clone());
        }
    }
    let paths = command.locations.clone();
    Ok(Source { paths, options })
}
