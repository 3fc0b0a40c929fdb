//! The parts of a report that are about all rows.

use datafusion::error::DataFusionError::{Execution, Plan};

use super::grid::Grid;
use super::model::Model;
use super::slices::Slicing;
use super::writer::{Writer, first, select};
use super::{Block, Part, Report, Request};
use crate::quoting::{quoted_name, spelled_name};
use crate::shell::engine::Engine;
use crate::shell::failure::{Failure, Outcome};
use crate::shell::plot::{Axes, Figure};
use crate::shell::terminal::counted;

/// A bootstrap over scores costs rows times resamples, and past this it would dwarf the rest.
const BOOTSTRAP_ROWS: usize = 100_000;

pub fn report(engine: &Engine, request: &Request, has_plots: bool) -> Outcome<Report> {
    let table = request.file.name.clone();
    let schema = engine
        .query(&format!("SELECT * FROM {} LIMIT 0", quoted_name(&table)))?
        .schema;
    let mut writer = Writer::new(engine, Model::new(&schema, request)?, table, has_plots);
    let slicings = Slicing::of(&schema, &request.by, &writer.model.truth)?;
    let mut parts = vec![writer.rows()?];
    writer.learn_kind()?;
    parts.push(writer.headline()?);
    if has_plots {
        parts.push(writer.plots()?);
    }
    parts.push(writer.balance()?);
    if !writer.model.is_binary {
        parts.push(writer.classes()?);
    }
    parts.extend(writer.slices(slicings)?);
    Ok(Report {
        title: match &*request.file.path {
            "-" => "standard input",
            path => path,
        }
        .into(),
        subtitle: writer.model.description(),
        parts,
    })
}

impl Writer<'_> {
    fn rows(&mut self) -> Outcome<Part> {
        let counts = self.model.conditions.join(" AND ");
        let used = format!("count(*) FILTER (WHERE {counts})");
        let skipped = format!("count(*) - {used}");
        let items = select([("rows used", Some(used)), ("rows skipped", Some(skipped))]);
        let totals = self.run(format!("SELECT {items}\n{}", self.from()))?;
        let count = |column| Outcome::Ok(first(&totals, column)?.unwrap_or(0.0) as usize);
        let skipped = count(1)?;
        self.rows = count(0)?;
        if self.rows == 0 {
            return Err(Failure::Failed(
                "no row has both a truth and the model's output".into(),
            ));
        }
        self.add(Block::Figures(Grid::new(&totals, 0)?));
        if skipped > 0 {
            let rows = counted(skipped, "row");
            self.add(Block::Note(format!(
                "The truth or the model's output is missing or NaN in {rows}."
            )));
            let view = format!("{}_used", self.table);
            let name = spelled_name(&view);
            self.run(format!(
                "CREATE VIEW {name} AS\nSELECT * {} WHERE {counts}",
                self.from()
            ))?;
            self.table = view;
        }
        Ok(self.end("Rows"))
    }

    fn balance(&mut self) -> Outcome<Part> {
        let (truth, rows, from) = (&self.model.truth, self.rows, self.from());
        let balance = self.run(format!(
            "SELECT {truth} AS \"true class\", count(*) AS \"rows\", count(*) / {rows}.0 AS \"share\"\n\
             {from} GROUP BY 1 ORDER BY 2 DESC, 1"
        ))?;
        self.add_table(&balance, "largest classes")?;
        Ok(self.end("Class balance"))
    }

    /// Asks the metrics themselves whether the labels are binary and the scores probabilities.
    fn learn_kind(&mut self) -> Outcome {
        let accepts = |call: Option<String>| {
            let Some(call) = call else { return Ok(false) };
            match self.ask(&format!("SELECT {call} {}", self.from())) {
                Err(Failure::Query(error)) if matches!(error.root(), Plan(_) | Execution(_)) => {
                    Ok(false)
                }
                other => other.map(|_| true),
            }
        };
        let model = &self.model;
        let mut is_binary = model.is_binary;
        let (truth, pred) = (&model.truth, model.pred.as_ref());
        if let Some(label) = &model.positive {
            let share = format!(
                "SELECT selection_rate({truth}, positive => {label}) {}",
                self.from()
            );
            if first(&self.ask(&share)?, 0)? == Some(0.0) {
                return Err(Failure::Usage(format!(
                    "--positive: {truth} never holds {label}"
                )));
            }
        } else if is_binary {
            is_binary = accepts(Some(format!("tp({}, {truth})", pred.unwrap_or(truth))))?;
            if model.score.is_some()
                && !is_binary
                && !accepts(Some(format!("tp({truth}, {truth})")))?
            {
                return Err(Failure::Usage(format!(
                    "{truth} holds labels other than 0 and 1; say which one the score is for, \
                     with --positive LABEL"
                )));
            }
        }
        self.has_probabilities = accepts(model.of_scores("brier", &[]))?;
        self.model.is_binary = is_binary || (self.model.score.is_some() && !self.model.has_list);
        if self.has_probabilities && self.model.pred.is_none() {
            self.model.threshold.get_or_insert(0.5);
        }
        Ok(())
    }

    fn headline(&mut self) -> Outcome<Part> {
        let model = &self.model;
        let labels = |function| model.of_labels(function, &[]);
        let scores = |function| model.of_scores(function, &[]);
        let is_small = self.rows <= BOOTSTRAP_ROWS;
        let mut items = match model.is_binary {
            true => vec![
                ("AUC", scores("auc_ci")),
                (
                    "average precision",
                    scores(if is_small {
                        "average_precision_ci"
                    } else {
                        "average_precision"
                    }),
                ),
                ("accuracy", labels("accuracy_ci")),
                ("precision", labels("precision_ci")),
                ("recall", labels("recall_ci")),
                ("F1", labels("f1_ci")),
            ],
            false => vec![
                ("accuracy", labels("accuracy_ci")),
                ("balanced accuracy", labels("balanced_accuracy_ci")),
                (
                    "macro F1",
                    model.of_labels("f1_ci", &["average => 'macro'"]),
                ),
                ("top-2 accuracy", model.of_scores("top_k_acc_ci", &["2"])),
                ("macro AUC", scores("auc")),
            ],
        };
        items.push(("MCC", labels("mcc_ci")));
        if self.has_probabilities {
            items.push(("log loss", scores("log_loss_ci")));
            items.push(("Brier score", scores("brier_ci")));
            items.push(("calibration error", scores("ece")));
        }
        let mut note =
            "Intervals are at the 95% level, and take the rows as independent.".to_owned();
        if model.of_labels("f1", &[]).is_none() {
            note +=
                " The scores are not probabilities, so F1 and its kind need --threshold or --pred.";
        }
        let figures = self.run(format!("SELECT {}\n{}", select(items), self.from()))?;
        self.add(Block::Figures(Grid::new(&figures, 0)?));
        self.add(Block::Note(note));
        Ok(self.end("Metrics"))
    }

    fn plots(&mut self) -> Outcome<Part> {
        let model = &self.model;
        let curve = |function| model.of_scores(function, &["max_points => 500"]);
        let mut items = Vec::new();
        if model.is_binary {
            items.push(("roc", curve("roc_curve")));
            items.push(("pr", curve("pr_curve")));
            let calibration = model.of_scores("calibration_curve", &["bins => 10"]);
            items.push((
                "calibration",
                calibration.filter(|_| self.has_probabilities),
            ));
        }
        items.push(("confusion", model.of_labels("confusion_matrix", &[])));
        // One scan gives them all, each as a list in its own column.
        let lists = self.run(format!("SELECT {}\n{}", select(items), self.from()))?;
        let mut figures = Vec::new();
        for column in 0..lists.num_columns() {
            match Figure::of(lists.project(&[column])?.into(), Axes::Linear) {
                Ok(figure) => figures.push(figure),
                Err(Failure::Failed(why)) => self.add(Block::Note(why)),
                Err(other) => return Err(other),
            }
        }
        self.add(Block::Plots(figures));
        Ok(self.end("Plots"))
    }

    fn classes(&mut self) -> Outcome<Part> {
        let call = self
            .model
            .of_labels("classification_report", &[])
            .unwrap_or_default();
        let classes = self.run(format!(
            "SELECT {call}.*\n{} ORDER BY f1, label",
            self.from()
        ))?;
        self.add_table(&classes, "weakest classes")?;
        Ok(self.end("Classes, weakest first"))
    }
}
