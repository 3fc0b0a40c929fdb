//! Group keys as dense indices.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{Int32Type, SchemaRef};
use datafusion::error::Result;
use datafusion::logical_expr::EmitTo;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use itertools::Itertools;

use crate::engine::lookup::Lookup;

pub struct Keys {
    schema: SchemaRef,
    /// Absent without `GROUP BY`, when there is one group.
    values: Option<Box<dyn GroupValues>>,
    dictionary: Lookup,
}

impl Keys {
    pub fn new(schema: &SchemaRef) -> Result<Self> {
        let grouped = !schema.fields().is_empty();
        let values = grouped.then(|| new_group_values(Arc::clone(schema), &GroupOrdering::None));
        Ok(Self {
            schema: Arc::clone(schema),
            values: values.transpose()?,
            dictionary: Lookup::default(),
        })
    }

    pub fn len(&self) -> usize {
        self.values.as_ref().map_or(1, |values| values.len())
    }

    pub fn size(&self) -> usize {
        self.values.as_ref().map_or(0, |values| values.size())
    }

    /// Sets `groups` to the group of each of `len` rows.
    pub fn intern(&mut self, keys: &[ArrayRef], len: usize, groups: &mut Vec<usize>) -> Result<()> {
        let Some(values) = &mut self.values else {
            groups.resize(len, 0);
            return Ok(());
        };
        let mut intern = |keys: &[ArrayRef], groups: &mut Vec<usize>| {
            let keys = keys
                .iter()
                .zip(self.schema.fields())
                .map(|(key, field)| cast(key, field.data_type()));
            values.intern(&keys.collect::<Result<Vec<_>, _>>()?, groups)
        };
        let dictionary = keys
            .iter()
            .exactly_one()
            .ok()
            .and_then(|key| key.as_dictionary_opt::<Int32Type>());
        let Some(column) = dictionary
            .filter(|column| column.null_count() == 0 && column.values().len() <= 8 * len)
        else {
            return intern(keys, groups);
        };
        let found = self
            .dictionary
            .get(column.keys().values(), column.values(), |new| {
                intern(&[new], groups).map(|()| groups.iter().map(|&group| group as u32).collect())
            })?;
        groups.clear();
        groups.extend(found.iter().map(|&group| group as usize));
        Ok(())
    }

    pub fn into_arrays(self) -> Result<Vec<ArrayRef>> {
        self.values
            .map_or(Ok(Vec::new()), |mut values| values.emit(EmitTo::All))
    }
}
