//! Text into a statement.

use datafusion::common::{plan_datafusion_err, plan_err};
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::sql::parser::{DFParserBuilder, Statement};
use datafusion::sql::sqlparser::dialect::dialect_from_str;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::ParserError;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};
use itertools::Itertools;

/// The parser limits parentheses but not chains such as `a + b + …`, whose trees are as deep.
const LONGEST_CHAIN: usize = 1000;
/// DataFusion takes twice as long over each `WITH` that lies within another.
const DEEPEST_WITH: usize = 10;

pub fn parse(sql: &str, state: &SessionState) -> Result<Statement> {
    let options = &state.config_options().sql_parser;
    let dialect = dialect_from_str(options.dialect)
        .ok_or_else(|| plan_datafusion_err!("the dialect {} is unknown", options.dialect))?;
    let tokens = Tokenizer::new(&*dialect, sql).tokenize_with_location();
    let mut tokens = tokens.map_err(ParserError::from)?;
    refuse_long_chains(&tokens)?;
    refuse_deep_withs(&tokens)?;
    quote_stars(&mut tokens);
    let parser = DFParserBuilder::new(tokens).with_dialect(&*dialect);
    let mut parser = parser
        .with_recursion_limit(options.recursion_limit.get())
        .build()?;
    let statements = parser.parse_statements()?.into_iter().exactly_one();
    statements.or_else(|rest| plan_err!("expected one statement, but found {}", rest.len()))
}

/// Makes `f(…).*` parse, as the field named `*`.
fn quote_stars(tokens: &mut [TokenWithSpan]) {
    let mut before = [None, None];
    for TokenWithSpan { token, .. } in tokens
        .iter_mut()
        .filter(|t| !matches!(t.token, Token::Whitespace(_)))
    {
        if matches!(
            (&before, &token),
            ([Some(Token::RParen), Some(Token::Period)], Token::Mul)
        ) {
            *token = Token::make_word("*", Some('"'));
        }
        before = [before[1].take(), Some(token.clone())];
    }
}

fn refuse_long_chains(tokens: &[TokenWithSpan]) -> Result<()> {
    use Keyword::*;
    // For each open bracket: the links in its current expression, and between its tables.
    let mut open = Vec::new();
    let (mut operators, mut tables, mut outside) = (0, 0, 0);
    for TokenWithSpan { token, .. } in tokens {
        match token {
            Token::LParen | Token::LBracket | Token::LBrace => {
                operators += usize::from(*token == Token::LBracket);
                open.push((operators, tables, outside));
                (operators, tables, outside) = (0, 0, outside + operators + tables);
            }
            Token::RParen | Token::RBracket | Token::RBrace => {
                (operators, tables, outside) = open.pop().unwrap_or_default();
            }
            Token::Comma => operators = 0,
            Token::Word(word) => match word.keyword {
                WHEN | SELECT => operators = 0,
                UNION | EXCEPT | INTERSECT | JOIN => tables += 1,
                AND | OR | XOR | IS | IN | LIKE | ILIKE | BETWEEN | AT | COLLATE => operators += 1,
                _ => {}
            },
            Token::Whitespace(_)
            | Token::Number(..)
            | Token::SingleQuotedString(_)
            | Token::Period => {}
            _ => operators += 1,
        }
        if outside + operators + tables > LONGEST_CHAIN {
            return plan_err!(
                "the statement chains more than {LONGEST_CHAIN} operators, joins or unions"
            );
        }
    }
    Ok(())
}

fn refuse_deep_withs(tokens: &[TokenWithSpan]) -> Result<()> {
    // How many parentheses are open, and were at each `WITH` that is still in force.
    let (mut open, mut withs) = (0usize, Vec::new());
    for TokenWithSpan { token, .. } in tokens {
        match token {
            Token::LParen => open += 1,
            Token::RParen => {
                withs.retain(|&level| level < open);
                open = open.saturating_sub(1);
            }
            Token::Word(word) if word.keyword == Keyword::WITH && withs.last() != Some(&open) => {
                withs.push(open)
            }
            _ => {}
        }
        if withs.len() > DEEPEST_WITH {
            return plan_err!(
                "WITH is nested more than {DEEPEST_WITH} deep; list the queries in one WITH"
            );
        }
    }
    Ok(())
}
