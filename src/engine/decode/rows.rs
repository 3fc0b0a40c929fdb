//! The rows of a batch that count: not filtered out, not NULL, and not of weight 0.

use std::borrow::Cow;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow::compute::take;

use super::numbers::find;
use super::{Column, Numbers};
use crate::arrays::{passing, positions};
use crate::engine::spec::{Spec, SummaryKind};
use crate::metrics::Role;
use crate::summary::{Error, Result, invalid};

/// Far from overflow even when squared and summed.
const HEAVIEST: f64 = 1e100;

pub struct Rows<'a> {
    pub spec: &'a Spec,
    /// In the spec's order. Only a search's rows can lack one: those in which it is NULL.
    arrays: Vec<Option<ArrayRef>>,
    pub groups: Cow<'a, [usize]>,
    pub weights: Option<ScalarBuffer<f64>>,
}

impl<'a> Rows<'a> {
    /// Visits the rows that count, in one part or more.
    pub fn each(
        spec: &'a Spec,
        arguments: &[ArrayRef],
        groups: &'a [usize],
        filter: Option<&BooleanArray>,
        mut visit: impl FnMut(&Rows) -> Result<()>,
    ) -> Result<()> {
        let arguments = &arguments[..spec.columns.len()];
        let wanted = filter.map(|filter| NullBuffer::new(passing(filter)));
        let arrays = arguments.iter().cloned().map(Some).collect();
        let all = Self {
            spec,
            arrays,
            groups: groups.into(),
            weights: None,
        };
        let mut parts = vec![(all, wanted)];
        for (index, present) in arguments.iter().map(presence).enumerate() {
            let Some(present) = present else { continue };
            for part in 0..parts.len() {
                let (rows, wanted) = &mut parts[part];
                let absent = (spec.summary == SummaryKind::Retrieved).then(|| {
                    let absent = NullBuffer::new(!present.inner());
                    (
                        rows.without(index),
                        NullBuffer::union(wanted.as_ref(), Some(&absent)),
                    )
                });
                *wanted = NullBuffer::union(wanted.as_ref(), Some(&present));
                parts.extend(absent);
            }
        }
        for (mut rows, wanted) in parts {
            if let Some(wanted) = wanted.filter(|wanted| wanted.null_count() > 0) {
                rows.keep(wanted.into_inner())?;
            }
            rows.weigh()?;
            if !rows.groups.is_empty() {
                visit(&rows)?;
            }
        }
        Ok(())
    }

    pub fn find(&self, role: Role) -> Option<Column<'a>> {
        let position = self.spec.position(role)?;
        let array = self.arrays[position].clone()?;
        Some(Column {
            name: &self.spec.columns[position].1,
            array,
        })
    }

    /// A column that binding has made sure of.
    pub fn column(&self, role: Role) -> Result<Column<'a>> {
        self.find(role)
            .ok_or_else(|| Error::Invalid(format!("lacks its {role:?} argument")))
    }

    /// Visits each row's group and weight, beside its item.
    #[inline]
    pub fn zip<T>(&self, items: impl Iterator<Item = T>, mut visit: impl FnMut(usize, T, f64)) {
        let rows = self.groups.iter().zip(items);
        match &self.weights {
            Some(weights) => rows
                .zip(weights)
                .for_each(|((&g, item), &w)| visit(g, item, w)),
            None => rows.for_each(|(&group, item)| visit(group, item, 1.0)),
        }
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    fn without(&self, index: usize) -> Self {
        let mut arrays = self.arrays.clone();
        arrays[index] = None;
        Self {
            spec: self.spec,
            arrays,
            groups: self.groups.clone(),
            weights: None,
        }
    }

    fn keep(&mut self, wanted: BooleanBuffer) -> Result<()> {
        let rows = positions(&wanted);
        self.groups = rows
            .values()
            .iter()
            .map(|&row| self.groups[row as usize])
            .collect();
        for array in self.arrays.iter_mut().flatten() {
            *array = take(array, &rows, None)?;
        }
        Ok(())
    }

    fn weigh(&mut self) -> Result<()> {
        let Some(column) = self.find(Role::Weight).filter(|_| !self.groups.is_empty()) else {
            return Ok(());
        };
        let (name, weights) = (column.name, Numbers::read(&column)?.reals());
        if let Some(weight) = find(&weights, |w| !(0.0..=HEAVIEST).contains(&w)) {
            invalid!(
                "the weight {name} holds {weight:?}, but a weight is a number from 0 to {HEAVIEST:e}"
            );
        }
        if self
            .spec
            .calls
            .iter()
            .any(|call| call.function.twin.is_some())
            && let Some(weight) = find(&weights, |w| w != w as u64 as f64)
        {
            invalid!(
                "the weight {name} holds {weight:?}, but an interval or a test takes a weight as \
                 a whole number of rows"
            );
        }
        if find(&weights, |weight| weight == 0.0).is_some() {
            self.keep(BooleanBuffer::collect_bool(weights.len(), |row| {
                weights[row] != 0.0
            }))?;
            return self.weigh();
        }
        self.weights = Some(weights);
        Ok(())
    }
}

/// The rows that have a value, if some do not. A struct needs one in every field.
fn presence(array: &ArrayRef) -> Option<NullBuffer> {
    let fields = array
        .as_struct_opt()
        .into_iter()
        .flat_map(|fields| fields.columns());
    let union =
        |all: Option<NullBuffer>, field| NullBuffer::union(all.as_ref(), presence(field).as_ref());
    fields
        .fold(array.logical_nulls(), union)
        .filter(|nulls| nulls.null_count() > 0)
}
