//! `.help`, from the commands and the catalogue.

use itertools::Itertools;

use super::commands::{self, COMMANDS, Command};
use super::failure::{Failure, Outcome};
use super::output;
use super::terminal::{Ink, Screen};
use crate::error::near_name;
use crate::metrics::{self, FAMILIES, Function, OTHERS, Other};

const TIPS: &str = "\
f1(pred, truth)           the model's output comes first, then the truth
f1(p, y, weight => w)     options go by name; .help f1 lists them
f1_ci(p, y)               most metrics have an interval
f1_test(a, b, y)          and many a test of two models
roc_curve(s, y).*         spreads a result into columns and rows
";

pub fn print(topic: Option<&str>) -> Outcome {
    let screen = Screen::of_stdout().unwrap_or(Screen::PLAIN);
    let page = Page { screen };
    let Some(topic) = topic else {
        return output::print(&page.overview());
    };
    if let Some(function) = metrics::find(topic) {
        return output::print(&page.function(function));
    }
    if let Some(other) = OTHERS
        .iter()
        .find(|it| it.name().eq_ignore_ascii_case(topic))
    {
        return output::print(&(page.heading(other.signature) + &screen.wrap("  ", other.help)));
    }
    if let Some(command) = commands::find(topic.trim_start_matches('.')) {
        return output::print(&page.command(command));
    }
    let names = metrics::functions().iter().map(Function::name);
    let names = names.chain(OTHERS.iter().map(Other::name));
    let hint = near_name(topic, names).unwrap_or("; .help lists them".into());
    Err(Failure::Failed(format!(
        "no function or command is named {topic}{hint}"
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
        text + &format!(
            "\n{}{}\n{TIPS}",
            self.heading("Other functions"),
            self.screen
                .wrap("  ", &OTHERS.iter().map(Other::name).join(" "))
        )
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
