//! A number for each row, to be averaged.

use itertools::Itertools;

use super::{Feed, Reading};
use crate::engine::decode::{Batch, find};
use crate::engine::spec::{Recipe, SummaryKind};
use crate::metrics::{Call, Role};
use crate::summary::{Moments, Result, invalid};

/// Leaves room to weigh and to sum.
const LARGEST_TERM: f64 = 1e190;

/// Its summary has the moments of every term of every call, in order.
pub struct Terms {
    of_rankings: bool,
}

/// How many terms a call keeps. A test has each model's, and their difference.
fn width(call: &Call) -> usize {
    if call.function.is_test() {
        3
    } else {
        call.formula().terms().len()
    }
}

impl Terms {
    /// The values of every term of every call, for one model.
    fn values(&self, batch: &mut Batch, model: Role) -> Result<Vec<Vec<f64>>> {
        let spec = batch.rows.spec;
        let terms = spec
            .calls
            .iter()
            .flat_map(|call| call.formula().terms().iter().map(move |term| (call, term)));
        let output = batch.rows.column(model)?;
        if spec.summary == SummaryKind::Ranks {
            let ranks = if self.of_rankings {
                batch.places_in_rankings(model)?
            } else {
                let (lists, truths) = batch.score_lists(model)?;
                let rank = |(row, truth)| Ok(lists.get(row)?.rank_of(truth));
                truths
                    .into_iter()
                    .enumerate()
                    .map(rank)
                    .collect::<Result<_>>()?
            };
            return Ok(terms
                .map(|(call, term)| term.of_ranks(&ranks, &call.options))
                .collect());
        }
        if spec.calls[0].listed {
            let (lists, truths) = batch.score_lists(model)?;
            let mut terms = terms
                .map(|(_, term)| (term, Vec::with_capacity(truths.len())))
                .collect_vec();
            for (row, truth) in truths.into_iter().enumerate() {
                let list = lists.distribution(row)?;
                terms
                    .iter_mut()
                    .for_each(|(term, values)| values.push(term.of_list(list, truth)));
            }
            return Ok(terms.into_iter().map(|(_, values)| values).collect());
        }
        let (outputs, truths) = match spec.summary {
            SummaryKind::Errors => output.errors(&batch.rows.column(Role::Truth)?)?,
            _ => (
                output.probabilities()?,
                batch
                    .labels(Role::Truth)?
                    .into_iter()
                    .map(f64::from)
                    .collect(),
            ),
        };
        let values = terms
            .map(|(_, term)| term.of_columns(&outputs, &truths))
            .collect_vec();
        if values
            .iter()
            .any(|values| find(values, |value| value.abs() > LARGEST_TERM).is_some())
        {
            invalid!(
                "the errors of {} are too large to sum; rescale both columns",
                output.name
            );
        }
        Ok(values)
    }
}

impl Feed for Terms {
    type Summary = Vec<Moments>;
    type Scratch = ();
    const BYTES_PER_ROW: usize = size_of::<Moments>();

    fn new(Recipe { spec, types }: &Recipe) -> Self {
        Self {
            of_rankings: types.is_ranking(&spec.calls[0]),
        }
    }

    fn add(&self, batch: &mut Batch, summaries: &mut [Vec<Moments>]) -> Result<()> {
        let rows = batch.rows;
        let mut terms = self.values(batch, Role::Output)?;
        if rows.spec.has(Role::SecondOutput) {
            let paired = terms
                .into_iter()
                .zip(self.values(batch, Role::SecondOutput)?)
                .flat_map(|(a, b)| {
                    let differences = a.iter().zip(&b).map(|(a, b)| a - b).collect();
                    [a, b, differences]
                });
            terms = paired.collect();
        }
        let make_room = |moments: &mut Vec<Moments>| {
            if moments.is_empty() {
                *moments = vec![Moments::default(); terms.len()];
            }
        };
        let spreads = rows
            .spec
            .calls
            .iter()
            .flat_map(|call| vec![call.needs_spread(); width(call)]);
        for (index, (values, with_spread)) in terms.iter().zip(spreads).enumerate() {
            match &mut *summaries {
                [only] => {
                    make_room(only);
                    only[index].add_all(values, rows.weights.as_deref(), with_spread);
                }
                _ => rows.zip(values.iter(), |group, &value, weight| {
                    make_room(&mut summaries[group]);
                    match with_spread {
                        true => summaries[group][index].add_with_spread(value, weight),
                        false => summaries[group][index].add(value, weight),
                    }
                }),
            }
        }
        Ok(())
    }

    fn read(&self, moments: &mut Vec<Moments>, _: &mut (), reading: &mut Reading) -> Result<()> {
        let mut rest = &moments[..];
        for (call, out) in reading.each() {
            if let Some(own) = rest.split_off(..width(call)) {
                call.read_moments(own, out);
            }
        }
        Ok(())
    }
}
