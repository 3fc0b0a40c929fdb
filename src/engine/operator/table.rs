//! Groups in memory, with an accumulator for each aggregate.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, new_empty_array};
use arrow::datatypes::DataType;
use datafusion::error::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use itertools::Itertools;

use super::aggregation::{Aggregation, Argument, Form, Part};
use super::keys::Keys;
use super::stock;
use crate::arrays::strict_cast;
use crate::engine::accumulator;
use crate::summary::Workspace;

pub struct Table<'a> {
    aggregation: &'a Aggregation,
    keys: Keys,
    accumulators: Vec<Box<dyn GroupsAccumulator>>,
    groups: Vec<usize>,
}

impl<'a> Table<'a> {
    pub fn new(aggregation: &'a Aggregation, workspace: &Arc<Workspace>) -> Result<Self> {
        let is_grouped = !aggregation.key_schema.fields().is_empty();
        let accumulators = aggregation
            .aggregates
            .iter()
            .map(|aggregate| match &aggregate.recipe {
                Some(recipe) => Ok(accumulator::start(recipe, Arc::clone(workspace)) as _),
                None => stock::start(&aggregate.expr, is_grouped),
            });
        let mut table = Self {
            aggregation,
            keys: Keys::new(&aggregation.key_schema)?,
            accumulators: accumulators.try_collect()?,
            groups: Vec::new(),
        };
        if !is_grouped {
            table.open_group(&[])?;
        }
        Ok(table)
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn size(&self) -> usize {
        self.keys.size()
            + self
                .accumulators
                .iter()
                .map(|accumulator| accumulator.size())
                .sum::<usize>()
    }

    /// Adds a group that has no rows.
    pub fn open_group(&mut self, keys: &[ArrayRef]) -> Result<()> {
        self.keys.intern(keys, 1, &mut self.groups)?;
        self.groups.clear();
        self.update(
            &self
                .aggregation
                .input_types
                .iter()
                .map(new_empty_array)
                .collect_vec(),
        )
    }

    pub fn add(&mut self, part: &Part) -> Result<()> {
        let (keys, groups) = (&mut self.keys, &mut self.groups);
        match part
            .set
            .map(|set| (set, &self.aggregation.group_by.groups()[set][..]))
        {
            Some(set) => keys.intern_set(set, &part.keys, part.len, groups)?,
            None => keys.intern(&part.keys, part.len, groups)?,
        }
        match part.form {
            Form::Rows => self.update(&part.values),
            Form::States => self.merge(&part.values),
        }
    }

    fn update(&mut self, inputs: &[ArrayRef]) -> Result<()> {
        let Aggregation {
            aggregates,
            input_types,
            ..
        } = self.aggregation;
        for (aggregate, accumulator) in aggregates.iter().zip(&mut self.accumulators) {
            let array = |argument: &Argument| match argument {
                Argument::Constant(value) => value.to_array_of_size(self.groups.len()),
                // Metrics read any layout. Buckets and scans choose the one that suits them.
                Argument::Input(index) if aggregate.recipe.is_some() => {
                    Ok(Arc::clone(&inputs[*index]))
                }
                Argument::Input(index) => Ok(strict_cast(&inputs[*index], &input_types[*index])?),
            };
            let arguments: Vec<_> = aggregate.arguments.iter().map(array).try_collect()?;
            // Shown no filter, a stock accumulator takes every group to have had a row.
            let no_rows = || {
                self.groups
                    .is_empty()
                    .then(|| Ok(new_empty_array(&DataType::Boolean)))
            };
            let filter = aggregate
                .filter
                .as_ref()
                .map(array)
                .or_else(no_rows)
                .transpose()?;
            let filter = filter
                .map(|filter| strict_cast(&filter, &DataType::Boolean))
                .transpose()?;
            let filter = filter.as_ref().map(|filter| filter.as_boolean());
            accumulator.update_batch(&arguments, &self.groups, filter, self.keys.len())?;
        }
        Ok(())
    }

    fn merge(&mut self, states: &[ArrayRef]) -> Result<()> {
        let mut states = states.iter();
        for (aggregate, accumulator) in self
            .aggregation
            .aggregates
            .iter()
            .zip(&mut self.accumulators)
        {
            let own = aggregate
                .state_types
                .iter()
                .zip(&mut states)
                .map(|(kind, state)| strict_cast(state, kind));
            accumulator.merge_batch(
                &own.collect::<Result<Vec<_>, _>>()?,
                &self.groups,
                self.keys.len(),
            )?;
        }
        Ok(())
    }

    pub fn into_states(self) -> Result<Part> {
        let states = self
            .accumulators
            .into_iter()
            .map(|mut accumulator| accumulator.state(EmitTo::All));
        Ok(Part {
            form: Form::States,
            set: None,
            values: states.flatten_ok().try_collect()?,
            len: self.keys.len(),
            keys: self.keys.into_arrays()?,
        })
    }

    pub fn into_results(self) -> Result<RecordBatch> {
        let schema = &self.aggregation.schema;
        let keys = self.keys.into_arrays()?.into_iter().zip(schema.fields());
        let keys = keys.map(|(key, field)| Ok(strict_cast(&key, field.data_type())?));
        let results = self
            .accumulators
            .into_iter()
            .map(|mut accumulator| accumulator.evaluate(EmitTo::All));
        Ok(RecordBatch::try_new(
            Arc::clone(schema),
            keys.chain(results).try_collect()?,
        )?)
    }
}
