//! What evalql adds to DataFusion's SQL.

use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::sql::parser::Statement;

pub fn parse(sql: &str, state: &SessionState) -> Result<Statement> {
    state.sql_to_statement(sql, &state.config_options().sql_parser.dialect)
}

pub fn rewrite(_statement: &mut Statement, _state: &SessionState) -> Result<()> {
    Ok(())
}
