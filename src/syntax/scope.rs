//! Finding tables and columns in any letter case. A name that is found is quoted as it is spelled.

use datafusion::common::{Column, plan_err};
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::helpers::attached_token::AttachedToken;
use datafusion::sql::sqlparser::ast::{
    self, ExcludeSelectItem, Expr, Ident, JoinConstraint, JoinOperator, ObjectName, ObjectNamePart,
    OrderBy, OrderByKind, Select, SelectItem, SelectItemQualifiedWildcardKind, SetExpr,
    TableFactor, TableWithJoins, WildcardAdditionalOptions, With,
};
use foldhash::HashMap;
use itertools::Itertools;

use super::{Named, parse, walk};

/// The names that a select can use.
#[derive(Default)]
pub struct Scope {
    /// Those of its tables. Empty if they do not plan alone, as when they depend on an outer query.
    pub columns: Vec<Column>,
    /// Positions in `columns`, by lower-case name.
    positions: HashMap<String, Vec<usize>>,
    aliases: Vec<String>,
}

/// Spells an unquoted name as the one candidate that it matches, and tells if there is one.
fn respell<'a>(name: &mut Ident, candidates: impl IntoIterator<Item = &'a str>) -> Result<bool> {
    let mut candidates = candidates.into_iter();
    if name.quote_style.is_some() {
        return Ok(candidates.any(|candidate| candidate == name.value));
    }
    let lower = name.value.to_lowercase();
    match candidates
        .filter(|candidate| candidate.to_lowercase() == lower)
        .unique()
        .collect_vec()[..]
    {
        [] => Ok(false),
        [spelling] => {
            (name.value, name.quote_style) = (spelling.into(), Some('"'));
            Ok(true)
        }
        [a, b, ..] => {
            plan_err!("the name {name} is ambiguous; write \"{a}\" or \"{b}\", with the quotes")
        }
    }
}

fn single_part(name: &mut ObjectName) -> Option<&mut Ident> {
    match &mut name.0[..] {
        [ObjectNamePart::Identifier(name)] => Some(name),
        _ => None,
    }
}

/// The tables and views that need no qualifier, sorted.
pub fn table_names(state: &SessionState) -> Vec<String> {
    let tables = state.schema_for_ref("").map(|schema| schema.table_names());
    tables.into_iter().flatten().sorted().collect()
}

pub fn find_table(name: &mut ObjectName, named: &Named, state: &SessionState) -> Result<()> {
    let is_named = |name: &Ident| {
        named
            .iter()
            .any(|(cte, _)| cte.alias.name.value.eq_ignore_ascii_case(&name.value))
    };
    if let Some(name) = single_part(name).filter(|name| !is_named(name)) {
        respell(name, table_names(state).iter().map(String::as_str))?;
    }
    Ok(())
}

impl Scope {
    pub async fn of(select: &mut Select, named: &Named, state: &SessionState) -> Result<Self> {
        let mut tables = Vec::new();
        walk::tables(&mut select.from, |table| match table {
            TableFactor::Table {
                name, args: None, ..
            } => find_table(name, named, state),
            _ => Ok(()),
        })?;
        select
            .from
            .iter()
            .for_each(|from| without_joins(from, &mut tables));
        let columns = match tables.is_empty() {
            true => Vec::new(),
            // Whatever is wrong with them, planning the whole statement will say it.
            false => columns_of(tables, named, state).await.unwrap_or_default(),
        };
        let mut positions: HashMap<_, Vec<_>> = HashMap::default();
        for (position, column) in columns.iter().enumerate() {
            positions
                .entry(column.name.to_lowercase())
                .or_default()
                .push(position);
        }
        let aliases = select.projection.iter_mut().filter_map(|item| match item {
            SelectItem::ExprWithAlias { alias, .. } => {
                alias.quote_style = Some('"');
                Some(alias.value.clone())
            }
            _ => None,
        });
        Ok(Self {
            columns,
            positions,
            aliases: aliases.collect(),
        })
    }

    pub fn resolve_select(&self, select: &mut Select) -> Result<()> {
        for item in &mut select.projection {
            match item {
                SelectItem::Wildcard(options) => self.resolve_omitted(options)?,
                SelectItem::QualifiedWildcard(
                    SelectItemQualifiedWildcardKind::ObjectName(table),
                    options,
                ) => {
                    single_part(table)
                        .map(|table| self.table(table))
                        .transpose()?;
                    self.resolve_omitted(options)?;
                }
                _ => {}
            }
        }
        for join in select.from.iter_mut().flat_map(|from| &mut from.joins) {
            use JoinOperator::*;
            if let Join(on) | Inner(on) | Left(on) | LeftOuter(on) | Right(on) | RightOuter(on)
            | FullOuter(on) = &mut join.join_operator
                && let JoinConstraint::Using(names) = on
            {
                names
                    .iter_mut()
                    .filter_map(single_part)
                    .try_for_each(|name| self.column(name, None).map(drop))?;
            }
        }
        // Subqueries are visited again, for the names that they take from this scope.
        walk::expressions(select, |expr| self.resolve(expr))
    }

    pub fn resolve_order(&self, order: &mut Option<OrderBy>) -> Result<()> {
        if let Some(OrderBy {
            kind: OrderByKind::Expressions(keys),
            ..
        }) = order
        {
            for key in keys {
                if let Expr::Identifier(name) = &mut key.expr {
                    self.alias(name)?;
                }
            }
        }
        walk::expressions(order, |expr| self.resolve(expr))
    }

    fn resolve(&self, expr: &mut Expr) -> Result<()> {
        match expr {
            Expr::Identifier(name) => _ = self.column(name, None)? || self.alias(name)?,
            Expr::CompoundIdentifier(parts) => {
                if let [first, second, ..] = &mut parts[..] {
                    let mut table = first.clone();
                    if self.table(&mut table)? && self.column(second, Some(&table.value))? {
                        *first = table;
                    } else {
                        _ = self.column(first, None)? || self.alias(first)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn resolve_omitted(&self, options: &mut WildcardAdditionalOptions) -> Result<()> {
        let excluded = options
            .opt_exclude
            .iter_mut()
            .flat_map(|exclude| match exclude {
                ExcludeSelectItem::Single(name) => std::slice::from_mut(name),
                ExcludeSelectItem::Multiple(names) => names,
            });
        let excepted = options.opt_except.iter_mut();
        let excepted = excepted.flat_map(|e| {
            [&mut e.first_element]
                .into_iter()
                .chain(&mut e.additional_elements)
        });
        excluded
            .filter_map(single_part)
            .chain(excepted)
            .try_for_each(|name| self.column(name, None).map(drop))
    }

    fn column(&self, name: &mut Ident, table: Option<&str>) -> Result<bool> {
        let positions = self
            .positions
            .get(&name.value.to_lowercase())
            .into_iter()
            .flatten();
        let columns = positions.map(|&position| &self.columns[position]);
        let in_table = columns.filter(|column| table.is_none() || table == table_of(column));
        respell(name, in_table.map(Column::name))
    }

    fn table(&self, name: &mut Ident) -> Result<bool> {
        respell(name, self.columns.iter().filter_map(table_of).dedup())
    }

    fn alias(&self, name: &mut Ident) -> Result<bool> {
        respell(name, self.aliases.iter().map(String::as_str))
    }
}

pub fn table_of(column: &Column) -> Option<&str> {
    column.relation.as_ref().map(|relation| relation.table())
}

/// The tables of a join, without the conditions, whose names are not yet resolved.
fn without_joins(from: &TableWithJoins, tables: &mut Vec<TableWithJoins>) {
    for relation in [&from.relation]
        .into_iter()
        .chain(from.joins.iter().map(|join| &join.relation))
    {
        match relation {
            TableFactor::NestedJoin {
                table_with_joins,
                alias: None,
            } => without_joins(table_with_joins, tables),
            _ => tables.push(TableWithJoins {
                relation: relation.clone(),
                joins: Vec::new(),
            }),
        }
    }
}

/// Plans `SELECT 1 FROM tables`, since `*` takes time by the square of the columns.
async fn columns_of(
    tables: Vec<TableWithJoins>,
    named: &Named,
    state: &SessionState,
) -> Result<Vec<Column>> {
    let mut statement = parse("SELECT 1", state)?;
    if let Statement::Statement(statement) = &mut statement
        && let ast::Statement::Query(query) = &mut **statement
        && let SetExpr::Select(select) = &mut *query.body
    {
        select.from = tables;
        query.with = (!named.is_empty()).then(|| With {
            with_token: AttachedToken::empty(),
            recursive: named.iter().any(|(_, recursive)| *recursive),
            cte_tables: named.iter().map(|(cte, _)| cte.clone()).collect(),
        });
    }
    let plan = state.statement_to_plan(statement).await?;
    let tables = plan.inputs().into_iter();
    Ok(tables.flat_map(|table| table.schema().columns()).collect())
}
