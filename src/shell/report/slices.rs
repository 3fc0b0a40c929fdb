//! The parts of a report that compare slices.

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Schema;
use itertools::Itertools;
use kuva::render::render_utils::compute_tick_step;

use super::grid::Grid;
use super::writer::{MAX_ROWS, Writer, first, select};
use super::{Block, Part, columns};
use crate::quoting::{quoted_name, spelled_name, text_literal};
use crate::shell::failure::{Failure, Outcome};
use crate::shell::plot::{Axes, Figure};

/// A group with fewer rows is too noisy to set a gap or to be called weak.
const MIN_ROWS: usize = 30;
const WORST_SHOWN: usize = 5;

/// A column of `--by`, and the groups that it makes.
pub struct Slicing {
    column: String,
    is_number: bool,
    /// Whether `key` may have a fraction, which no label has.
    has_fractions: bool,
    /// The SQL that gives a row's group.
    key: String,
    groups: Groups,
}

#[derive(PartialEq)]
enum Groups {
    All,
    /// Too many to show, as with a column of user ids.
    Largest,
    /// A number with many values, such as an age, in bands of this width.
    Bands(f64),
}

impl Slicing {
    pub fn of(schema: &Schema, names: &[String], truth: &str) -> Outcome<Vec<Self>> {
        let fields: Vec<_> = names
            .iter()
            .map(|it| columns::find(schema, it))
            .try_collect()?;
        if fields
            .iter()
            .any(|field| spelled_name(field.name()) == truth)
        {
            return Err(Failure::Usage(format!(
                "{truth} is the truth, so it cannot be in --by"
            )));
        }
        let slicings = fields.into_iter().unique().map(|field| Self {
            column: field.name().clone(),
            is_number: field.data_type().is_numeric(),
            has_fractions: field.data_type().is_numeric() && !field.data_type().is_integer(),
            key: spelled_name(field.name()),
            groups: Groups::All,
        });
        Ok(slicings.collect())
    }
}

impl Writer<'_> {
    pub fn slices(&mut self, mut slicings: Vec<Slicing>) -> Outcome<Vec<Part>> {
        let mut parts = Vec::new();
        for slicing in &mut slicings {
            self.limit_groups(slicing)?;
            parts.push(self.by(slicing)?);
        }
        if !slicings.is_empty() {
            parts.extend(self.gaps(&slicings)?);
            parts.push(self.worst(&slicings)?);
        }
        Ok(parts)
    }

    fn limit_groups(&self, slicing: &mut Slicing) -> Outcome {
        let (key, from) = (&slicing.key, self.from());
        let values = self.ask(&format!(
            "SELECT DISTINCT {key} {from} LIMIT {}",
            MAX_ROWS + 1
        ))?;
        if values.num_rows() <= MAX_ROWS {
            return Ok(());
        }
        slicing.groups = Groups::Largest;
        if !slicing.is_number {
            return Ok(());
        }
        let finite = format!("abs({key}) < 1e290");
        let ends = self.ask(&format!(
            "SELECT min({key}), max({key}) {from} WHERE {finite}"
        ))?;
        if let (Some(low), Some(high)) = (first(&ends, 0)?, first(&ends, 1)?) {
            // By way of its digits, a step of 0.30000000000000004 becomes 0.3.
            let step = compute_tick_step(low, high, 6);
            let width = format!("{step:.2e}").parse().unwrap_or(step);
            slicing.has_fractions = width.fract() != 0.0 || (low - width).abs().max(high) > 9e18;
            slicing.key = match slicing.has_fractions {
                false => format!("TRY_CAST(floor({key} / {width:?}) AS BIGINT) * {width}"),
                // The rounding keeps 0.3 out of the band below, where 0.3 / 0.1 alone would put it.
                true => format!("round(floor(round({key} / {width:?}, 6)) * {width:?}, 12)"),
            };
            slicing.groups = Groups::Bands(width);
        }
        Ok(())
    }

    fn by(
        &mut self,
        Slicing {
            column,
            key,
            groups,
            ..
        }: &Slicing,
    ) -> Outcome<Part> {
        let (model, from) = (&self.model, self.from());
        let labels = |function| model.of_labels(function, &[]);
        let mut items = vec![("rows", Some("count(*)".into()))];
        match model.is_binary {
            true => items.extend([
                ("AUC", model.of_scores("auc_ci", &[])),
                ("F1", labels("f1_ci")),
                ("precision", labels("precision_ci")),
                ("recall", labels("recall_ci")),
                ("FPR", labels("fpr_ci")),
            ]),
            false => items.extend([
                ("accuracy", labels("accuracy_ci")),
                (
                    "macro F1",
                    model.of_labels("f1_ci", &["average => 'macro'"]),
                ),
            ]),
        }
        let (mut title, mut name) = (format!("By {column}"), column.clone());
        let (mut filter, mut order) = (String::new(), "2 DESC, 1");
        match groups {
            Groups::All => {}
            Groups::Largest => {
                title += &format!(", the {MAX_ROWS} largest");
                filter = format!(
                    "\nWHERE {key} IS NULL OR {key} IN (\n  \
                     SELECT {key} {from} GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {MAX_ROWS})"
                );
            }
            Groups::Bands(width) => {
                title += &format!(", in bands of {width}");
                (name, order) = (name + " from", "1");
            }
        }
        if items.iter().any(|(taken, _)| *taken == name) {
            name = "slice".into();
        }
        let slices = self.run(format!(
            "SELECT {key} AS {},\n       {}\n{from}{filter}\nGROUP BY {key} ORDER BY {order}",
            quoted_name(&name),
            select(items),
        ))?;
        let slices = slices.slice(0, slices.num_rows().min(MAX_ROWS));
        self.add(Block::Table(Grid::new(&slices, 1)?));
        if self.has_plots {
            let bars = |metric| Figure::of(slices.project(&[0, metric])?.into(), Axes::Linear);
            let figures = (2..slices.num_columns()).take(2).map(bars).try_collect()?;
            self.add(Block::Plots(figures));
        }
        Ok(self.end(&title))
    }

    fn gaps(&mut self, slicings: &[Slicing]) -> Outcome<Option<Part>> {
        let Some(accuracy) = self.model.of_labels("accuracy", &[]) else {
            return Ok(None);
        };
        let (model, from) = (&self.model, self.from());
        let least = format!("min_rows => {MIN_ROWS}");
        let query = |Slicing {
                         column,
                         key,
                         has_fractions,
                         ..
                     }: &Slicing| {
            let name = format!("{} AS \"between\"", text_literal(column));
            if !model.is_binary {
                return format!(
                    "SELECT {name}, min(a) AS \"lowest accuracy\", max(a) AS \"highest\",\n       \
                     CASE WHEN count(a) > 1 THEN max(a) - min(a) END AS \"gap\"\n\
                     FROM (SELECT {accuracy} AS a {from}\n      \
                     WHERE {key} IS NOT NULL GROUP BY {key} HAVING count(*) >= {MIN_ROWS})"
                );
            }
            let group = format!("CAST({key} AS TEXT)");
            let group = if *has_fractions { &group } else { key };
            let selection = |function| model.of_predictions(function, &[group, &least]);
            let errors = |function| model.of_labels(function, &[group, &least]);
            let items = select([
                ("selection ratio", selection("demographic_parity_ratio_ci")),
                ("selection gap", selection("demographic_parity_diff_ci")),
                ("recall gap", errors("equal_opportunity_diff_ci")),
                ("odds gap", errors("equalized_odds_diff_ci")),
                ("precision gap", errors("predictive_parity_diff_ci")),
            ]);
            format!("SELECT {name},\n       {items}\n{from}")
        };
        let queries = slicings.iter().map(query).collect_vec();
        let rows: Vec<RecordBatch> = queries.into_iter().map(|sql| self.run(sql)).try_collect()?;
        let gaps = arrow::compute::concat_batches(rows[0].schema_ref(), &rows)?;
        self.add(Block::Table(Grid::new(&gaps, 1)?));
        let mut note = format!(
            "A gap is the highest rate less the lowest, among groups of {MIN_ROWS} rows or more."
        );
        if self.model.is_binary {
            note += " The ratio is the lowest selection rate over the highest, and the odds gap \
                     is the larger of the gaps in recall and FPR.";
        }
        self.add(Block::Note(note));
        Ok(Some(self.end("Fairness gaps")))
    }

    fn worst(&mut self, slicings: &[Slicing]) -> Outcome<Part> {
        let (title, call) = match self.model.of_labels("accuracy", &[]) {
            Some(call) => ("accuracy", call),
            None => ("AUC", self.model.of_scores("auc", &[]).unwrap_or_default()),
        };
        let columns = slicings
            .iter()
            .map(|it| text_literal(&it.column))
            .join(", ");
        let worst = self.run(format!(
            "SELECT slice, \"rows\", {{value: value, low: low, high: high}} AS \"{title}\", overall, worse\n\
             FROM worst_slices({}, {}, [{columns}],\n                  depth => 2, min_rows => {MIN_ROWS})\n\
             WHERE value < overall LIMIT {WORST_SHOWN}",
            text_literal(&self.table),
            text_literal(&call),
        ))?;
        let flagged = worst.columns().last().and_then(|it| it.as_boolean_opt());
        let note = match flagged.map_or(0, |it| it.true_count()) {
            0 => format!("No slice of {MIN_ROWS} rows or more is worse than chance would explain"),
            _ => "A slice is marked worse when chance does not explain it".into(),
        };
        if worst.num_rows() > 0 {
            self.add(Block::Table(Grid::new(&worst, 1)?));
        }
        self.add(Block::Note(format!(
            "{note}, given the number of slices tried."
        )));
        Ok(self.end("Worst slices"))
    }
}
