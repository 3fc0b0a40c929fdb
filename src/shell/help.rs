//! `.help`, from the commands and the catalogue.

use itertools::Itertools;

use super::commands::{self, COMMANDS, Command};
use super::failure::{Failure, Outcome};
use super::output;
use super::terminal::{Ink, Screen};
use crate::error::hint;
use crate::metrics::{self, FAMILIES, Function};

pub fn print(topic: Option<&str>) -> Outcome {
    let screen = Screen::of_stdout().unwrap_or(Screen::PLAIN);
    let page = Page { screen };
    let Some(topic) = topic else {
        return output::print(&page.overview());
    };
    if let Some(function) = metrics::find(topic) {
        return output::print(&page.function(function));
    }
    if let Some(command) = commands::find(topic.trim_start_matches('.')) {
        return output::print(&page.command(command));
    }
    let hint = hint(
        topic,
        "metrics",
        metrics::functions().iter().map(Function::name),
    );
    Err(Failure::Failed(format!(
        "no metric or command is named {topic}{hint}"
    )))
}

struct Page {
    screen: Screen,
}

impl Page {
    fn overview(&self) -> String {
        let mut text = self.heading("Commands");
        text.extend(COMMANDS.iter().map(|command| self.command(command)));
        for family in FAMILIES.iter() {
            let names = family.metrics.iter().map(|metric| metric.name).join(" ");
            text += &format!(
                "\n{}{}",
                self.heading(family.title),
                self.screen.wrap("  ", &names)
            );
        }
        let ending = "The model's output comes first: f1(pred, truth). Most metrics have an \
                      interval, as f1_ci, and a test of two models, as f1_test. End a statement \
                      with a semicolon. For one metric, try .help f1";
        format!("{text}\n{}", self.screen.wrap("", ending))
    }

    fn command(&self, command: &Command) -> String {
        let usage = format!(".{} {}", command.name, command.usage);
        self.screen.wrap(&format!("  {usage:<24}"), command.help)
    }

    fn function(&self, function: &Function) -> String {
        let mut text =
            self.heading(&function.signature()) + &self.screen.wrap("  ", &function.help());
        let options = function.options();
        if let Some(width) = options.iter().map(|option| option.name.len()).max() {
            text += &format!("\n{}", self.heading("Options, as name => value"));
            for option in options {
                text += &self
                    .screen
                    .wrap(&format!("  {:<width$}  ", option.name), option.help);
            }
        }
        text += &format!("\n{}", self.heading("Example"));
        text += &self.screen.wrap("  ", &format!("{};", function.example()));
        let family = metrics::functions().iter();
        let relatives = family
            .filter(|it| it.metric.name == function.metric.name && it.name() != function.name())
            .map(Function::name)
            .join(", ");
        if !relatives.is_empty() {
            text += &format!("\n{}", self.screen.wrap("See also ", &relatives));
        }
        text
    }

    fn heading(&self, title: &str) -> String {
        self.screen.paint(Ink::BOLD, title) + "\n"
    }
}
