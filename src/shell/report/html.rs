//! The report as one page that loads nothing and runs nothing.

use itertools::Itertools;

use super::grid::{Cell, Column, Grid};
use super::{Block, Part, Report};
use crate::shell::terminal::printable_lines;

/// The width of a plot, in characters: two fit side by side, and one can be read on a phone.
const PLOT_WIDTH: usize = 56;

fn escaped(text: &str) -> String {
    html_escape::encode_quoted_attribute(&printable_lines(text)).into()
}

pub fn page(report: &Report) -> String {
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}: model report</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{title}</h1><p>{subtitle}</p></header>
{parts}<footer>Made by evalql {version}. A dash marks a metric that is undefined.</footer>
</body>
</html>
"#,
        title = escaped(&report.title),
        subtitle = escaped(&report.subtitle),
        style = include_str!("report.css"),
        parts = report.parts.iter().map(section).join(""),
        version = env!("CARGO_PKG_VERSION"),
    )
}

fn section(part: &Part) -> String {
    let sql = part.sql.iter().map(|sql| format!("{sql};")).join("\n\n");
    format!(
        "<section>\n<h2>{}</h2>\n{}\n<details><summary>SQL</summary><pre>{}</pre></details>\n</section>\n",
        escaped(&part.title),
        part.blocks.iter().map(block).join("\n"),
        escaped(&sql),
    )
}

fn block(block: &Block) -> String {
    match block {
        Block::Note(note) => format!("<p>{}</p>", escaped(note)),
        Block::Figures(grid) => {
            let figure = |it: &Column| {
                format!(
                    "<div><dt>{}</dt><dd>{}</dd></div>",
                    escaped(&it.title),
                    cell(&it.cells[0])
                )
            };
            format!("<dl>{}</dl>", grid.columns.iter().map(figure).join("\n"))
        }
        Block::Table(grid) => table(grid),
        Block::Plots(figures) => {
            let plots = figures.iter().map(|it| it.picture(PLOT_WIDTH).svg());
            format!(r#"<div class="plots">{}</div>"#, plots.format(""))
        }
    }
}

fn table(grid: &Grid) -> String {
    let row = |tag: &str, content: &dyn Fn(&Column) -> String| {
        let cell = |column: &Column| {
            let class = if column.is_number {
                r#" class="number""#
            } else {
                ""
            };
            format!("<{tag}{class}>{}</{tag}>", content(column))
        };
        format!("<tr>{}</tr>\n", grid.columns.iter().map(cell).join(""))
    };
    let body = (0..grid.rows()).map(|index| row("td", &|column| cell(&column.cells[index])));
    format!(
        "<div class=\"table\"><table>\n<thead>{}</thead>\n<tbody>{}</tbody></table></div>",
        row("th", &|column| escaped(&column.title)),
        body.format(""),
    )
}

fn cell(Cell { text, interval }: &Cell) -> String {
    let interval = interval
        .iter()
        .map(|it| format!("<small>{}</small>", escaped(it)));
    escaped(text) + &interval.format("").to_string()
}
