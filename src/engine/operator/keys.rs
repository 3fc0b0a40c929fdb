//! Group keys as dense indices.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use arrow::compute::take_arrays;
use arrow::datatypes::{Int32Type, Schema, SchemaRef};
use datafusion::error::Result;
use datafusion::logical_expr::EmitTo;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use foldhash::HashMap;
use itertools::Itertools;

use crate::arrays::strict_cast;
use crate::engine::lookup::Lookup;

/// Keys in the layout that makes equal ones hash and compare alike.
pub fn in_types_of(schema: &Schema, keys: &[ArrayRef]) -> Result<Vec<ArrayRef>> {
    let keys = keys.iter().zip(schema.fields());
    Ok(keys
        .map(|(key, field)| strict_cast(key, field.data_type()))
        .try_collect()?)
}

pub struct Keys {
    schema: SchemaRef,
    /// Absent without `GROUP BY`, when there is one group.
    values: Option<Box<dyn GroupValues>>,
    dictionary: Lookup,
    /// For each grouping set met, its own keys alone, and the group of each of them here.
    sets: HashMap<usize, (Keys, Vec<usize>)>,
}

impl Keys {
    pub fn new(schema: &SchemaRef) -> Result<Self> {
        let grouped = !schema.fields().is_empty();
        let values = grouped.then(|| new_group_values(Arc::clone(schema), &GroupOrdering::None));
        Ok(Self {
            schema: Arc::clone(schema),
            values: values.transpose()?,
            dictionary: Lookup::default(),
            sets: HashMap::default(),
        })
    }

    pub fn len(&self) -> usize {
        self.values.as_ref().map_or(1, |values| values.len())
    }

    pub fn size(&self) -> usize {
        let sets = self
            .sets
            .values()
            .map(|(keys, groups)| keys.size() + size_of_val(&groups[..]));
        self.values.as_ref().map_or(0, |values| values.size()) + sets.sum::<usize>()
    }

    /// The same as [`intern`](Self::intern) for rows of one grouping set. Only the keys that it
    /// does not leave out are compared for every row.
    pub fn intern_set(
        &mut self,
        (set, left_out): (usize, &[bool]),
        keys: &[ArrayRef],
        len: usize,
        groups: &mut Vec<usize>,
    ) -> Result<()> {
        let used = left_out.iter().positions(|&out| !out).collect_vec();
        let (mut own, mut known) = match self.sets.remove(&set) {
            Some(met) => met,
            None => (
                Self::new(&Arc::new(self.schema.project(&used)?))?,
                Vec::new(),
            ),
        };
        let used = used.iter().map(|&key| Arc::clone(&keys[key])).collect_vec();
        // Without keys, `intern` only pads.
        groups.clear();
        own.intern(&used, len, groups)?;
        if len > 0 && own.len() > known.len() {
            let mut rows = vec![0; own.len() - known.len()];
            for (row, group) in (0u32..)
                .zip(&*groups)
                .filter(|(_, group)| **group >= known.len())
            {
                rows[group - known.len()] = row;
            }
            let (rows, mut found) = (UInt32Array::from(rows), Vec::new());
            self.intern(&take_arrays(keys, &rows, None)?, rows.len(), &mut found)?;
            known.extend(found);
        }
        groups.iter_mut().for_each(|group| *group = known[*group]);
        self.sets.insert(set, (own, known));
        Ok(())
    }

    /// Sets `groups` to the group of each of `len` rows.
    pub fn intern(&mut self, keys: &[ArrayRef], len: usize, groups: &mut Vec<usize>) -> Result<()> {
        let Some(values) = &mut self.values else {
            groups.resize(len, 0);
            return Ok(());
        };
        let mut intern = |keys: &[ArrayRef], groups: &mut Vec<usize>| {
            values.intern(&in_types_of(&self.schema, keys)?, groups)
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
