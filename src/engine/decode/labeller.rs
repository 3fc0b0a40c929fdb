//! What labels mean to a call: classes, the two sides of a binary problem, or places in a list.

use std::hash::BuildHasher;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::interner::{Interner, Spelling};
use super::numbers::find;
use super::{Batch, Column};
use crate::arrays::unpacked;
use crate::engine::spec::Recipe;
use crate::engine::witness::Witness;
use crate::metrics::parameters::{AVERAGE, IGNORE_CASE, LABELS, PENALTY, POSITIVE};
use crate::metrics::{Constant, Role};
use crate::summary::{Label, LabelId, Labels, Result, invalid};

pub struct Labeller {
    pub labels: Labels,
    /// By role, up to the group.
    interners: [Interner; 4],
    positive: Option<LabelId>,
    /// The position of each label that the `labels` option names.
    named: Option<HashMap<LabelId, usize>>,
    /// Absent once `ignore_case` has settled whether such labels are one.
    lookalikes: Option<Lookalikes>,
    /// For each label, what a group learns by holding it. Kept only when there is a `positive`.
    testimony: Vec<Witness>,
    /// Whether a Boolean prediction means "predicted the positive label".
    flags_predict_positive: bool,
}

impl Labeller {
    pub fn new(Recipe { spec, types }: &Recipe) -> Self {
        let options = spec.options();
        let call = &spec.calls[0];
        let predicts = call.formula().reads_predictions();
        let flags_predict_positive = match types.get(Role::Truth) {
            Some(truth) => *truth != DataType::Boolean,
            None => {
                options.label(&POSITIVE).map(Label::with_words_as_numbers) != Some(Label::Number(0))
            }
        };
        let meets_numbers = |kind: &DataType| {
            kind.is_numeric() || (*kind == DataType::Boolean && !flags_predict_positive)
        };
        let numeric = match types.items() {
            Some(items) => {
                let mut kinds = types.get(Role::Truth).into_iter().chain([items]);
                types.is_ranking(call) && kinds.any(meets_numbers)
            }
            None => predicts && !types.has(Role::Threshold) && types.labels().any(meets_numbers),
        } || spec.calls.iter().any(|call| call.options.has(&PENALTY));
        let lowercase = options.flag(&IGNORE_CASE) == Some(true);
        let truth = Spelling {
            lowercase,
            words: spec.binary || numeric || options.has(&LABELS),
            numeric,
            binary: spec.binary && !options.has(&POSITIVE),
            predicted: false,
            averages: spec.calls.iter().any(|call| call.function.takes(&AVERAGE)) && predicts,
        };
        let output = Spelling {
            predicted: predicts,
            ..truth
        };
        let group = Spelling {
            lowercase,
            ..Spelling::default()
        };

        let mut labels = Labels::default();
        let mut intern = |label| labels.intern(truth.spell(label));
        let positive = options.label(&POSITIVE).map(&mut intern);
        let named = options
            .list(&LABELS)
            .iter()
            .filter_map(Constant::label)
            .map(intern);
        Self {
            named: Some(named.zip(0..).collect()).filter(|_| options.has(&LABELS)),
            labels,
            interners: [output, output, truth, group].map(Interner::new),
            positive,
            lookalikes: (!options.has(&IGNORE_CASE)).then(Lookalikes::default),
            testimony: Vec::new(),
            flags_predict_positive,
        }
    }

    pub fn size(&self) -> usize {
        let per_label = 3 * size_of::<Label>() + size_of::<Witness>();
        self.labels.all().len() * per_label
            + self.interners.iter().map(Interner::size).sum::<usize>()
    }

    pub fn ids(&mut self, role: Role, column: &Column) -> Result<Vec<LabelId>> {
        let ids = self.interners[role as usize].ids(column, &mut self.labels)?;
        if let Some(lookalikes) = &mut self.lookalikes {
            lookalikes.catch_up(&self.labels);
        }
        Ok(ids)
    }

    /// The label of each entry of a column's dictionary, if rows have nothing more to reveal.
    pub fn entry_ids(&self, role: Role, entries: &ArrayRef) -> Option<&[LabelId]> {
        let may_clash = self
            .lookalikes
            .as_ref()
            .is_some_and(|lookalikes| lookalikes.exist);
        self.interners[role as usize]
            .dictionary
            .complete(entries)
            .filter(|_| !may_clash)
    }

    /// Fails if labels that meet are spelled differently but look like one.
    pub fn tell_apart(&self, mut pairs: impl Iterator<Item = (LabelId, LabelId)>) -> Result<()> {
        let Some(Lookalikes {
            forms, exist: true, ..
        }) = &self.lookalikes
        else {
            return Ok(());
        };
        let Some((a, b)) = pairs.find(|&(a, b)| a != b && forms[a as usize] == forms[b as usize])
        else {
            return Ok(());
        };
        let (a, b) = (self.labels.get(a), self.labels.get(b));
        if a.clone().lowercase() == b.clone().lowercase() {
            invalid!(
                "the labels {a} and {b} differ only in letter case; say ignore_case => true if \
                 they are one label, or ignore_case => false if they are two"
            );
        }
        invalid!(
            "the labels {a} and {b} look like one label; spell them alike, or add positive => {a}"
        )
    }

    pub(super) fn named_positions(&self) -> Option<usize> {
        self.named.as_ref().map(HashMap::len)
    }

    /// The index of each true class in its list of scores.
    pub(super) fn positions(&mut self, truth: &Column) -> Result<Vec<usize>> {
        let ids = self.ids(Role::Truth, truth)?;
        let position = |&id: &LabelId| match (&self.named, self.labels.get(id)) {
            (None, Label::Number(number)) => {
                Ok(*number.clamp(&i64::MIN.into(), &i64::MAX.into()) as usize)
            }
            (None, label) => invalid!(
                "{} holds {label}, which is no index into the list; name the classes with labels => [...]",
                truth.name
            ),
            (Some(named), label) => match named.get(&id) {
                Some(&position) => Ok(position),
                None => {
                    self.tell_apart(named.keys().map(|&other| (id, other)))?;
                    invalid!(
                        "{} holds {label}, which is out of the range of labels",
                        truth.name
                    )
                }
            },
        };
        ids.iter().map(position).collect()
    }
}

/// Each label's form, which is the same for labels that a reader might take for one.
#[derive(Default)]
struct Lookalikes {
    forms: Vec<LabelId>,
    first_of_form: HashMap<Label, LabelId>,
    exist: bool,
}

impl Lookalikes {
    fn catch_up(&mut self, labels: &Labels) {
        for (id, label) in (0..).zip(labels.all()).skip(self.forms.len()) {
            let form = match label {
                Label::Number(..0 | 2..) => id,
                _ => {
                    let form = label.clone().lowercase().with_words_as_numbers();
                    *self.first_of_form.entry(form).or_insert(id)
                }
            };
            self.exist |= form != id;
            self.forms.push(form);
        }
    }
}

impl Batch<'_> {
    /// A model's predictions, as [`labels`](Self::labels) gives them.
    pub fn predictions(&mut self, model: Role) -> Result<Vec<LabelId>> {
        let column = self.rows.column(model)?;
        if let Some(thresholds) = self.rows.find(Role::Threshold) {
            return column.reaches(&thresholds);
        }
        let is_flag = *unpacked(column.array.data_type()) == DataType::Boolean;
        if is_flag && self.labeller.flags_predict_positive {
            return self.labeller.ids(model, &column);
        }
        self.labels(model)
    }

    /// A column's classes or, for a binary call, 1 for the positive label and 0 for the others.
    pub fn labels(&mut self, role: Role) -> Result<Vec<LabelId>> {
        let mut ids = self.labeller.ids(role, &self.rows.column(role)?)?;
        if self.rows.spec.binary && role != Role::Group {
            match self.labeller.positive {
                Some(positive) => self.one_against_the_rest(&mut ids, positive)?,
                None => self.fold_negatives(&mut ids, self.rows.spec.position(role).unwrap_or(0)),
            }
        }
        Ok(ids)
    }

    /// Makes -1 a 0, and notes for each group which of the two it holds.
    fn fold_negatives(&mut self, ids: &mut [LabelId], position: usize) {
        let has_minus_one = find(ids, |id| id == Labels::MINUS_ONE).is_some();
        if has_minus_one || !self.all_saw(Witness::zero(position)) {
            let signs = [Witness::zero(position), 0, Witness::minus_one(position), 0];
            self.testify(ids.iter().map(|&id| Witness::sign(signs[id as usize & 3])));
        }
        if has_minus_one {
            ids.iter_mut().for_each(|id| *id &= 1);
        }
    }

    fn one_against_the_rest(&mut self, ids: &mut [LabelId], positive: LabelId) -> Result<()> {
        self.labeller
            .tell_apart(ids.iter().map(|&id| (id, positive)))?;
        if !self.all_saw(Witness::POSITIVE) {
            let mut testimony = std::mem::take(&mut self.labeller.testimony);
            // Ids differ between partitions, and a fingerprint does not.
            let labels = (0..).zip(self.labeller.labels.all()).skip(testimony.len());
            testimony.extend(labels.map(|(id, label)| match id == positive {
                true => Witness::sign(Witness::POSITIVE),
                false => Witness::value(FixedState::default().hash_one(label) as u32),
            }));
            self.testify(ids.iter().map(|&id| testimony[id as usize]));
            self.labeller.testimony = testimony;
        }
        ids.iter_mut()
            .for_each(|id| *id = LabelId::from(*id == positive));
        Ok(())
    }
}
