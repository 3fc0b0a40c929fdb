//! Group keys as dense indices.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, DictionaryArray, Int32Array};
use arrow::compute::{cast, take};
use arrow::datatypes::{Int32Type, SchemaRef};
use datafusion::error::Result;
use datafusion::logical_expr::EmitTo;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use itertools::Itertools;

const UNSEEN: usize = usize::MAX;

pub struct Keys {
    schema: SchemaRef,
    /// Absent without `GROUP BY`, when there is one group.
    values: Option<Box<dyn GroupValues>>,
    /// The last dictionary, and the group of each of its entries and then of NULL.
    dictionary: Option<(ArrayRef, Vec<usize>)>,
}

impl Keys {
    pub fn new(schema: &SchemaRef) -> Result<Self> {
        let grouped = !schema.fields().is_empty();
        let values = grouped.then(|| new_group_values(Arc::clone(schema), &GroupOrdering::None));
        Ok(Self {
            schema: Arc::clone(schema),
            values: values.transpose()?,
            dictionary: None,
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
        if let [key] = keys
            && let Some(dictionary) = key.as_dictionary_opt()
            && dictionary.values().len() <= len
        {
            return self.intern_entries(dictionary, groups);
        }
        let Some(values) = &mut self.values else {
            groups.resize(len, 0);
            return Ok(());
        };
        let keys = keys
            .iter()
            .zip(self.schema.fields())
            .map(|(key, field)| cast(key, field.data_type()));
        values.intern(&keys.collect::<Result<Vec<_>, _>>()?, groups)
    }

    /// Hashes each entry of a dictionary once, rather than each row.
    fn intern_entries(
        &mut self,
        column: &DictionaryArray<Int32Type>,
        groups: &mut Vec<usize>,
    ) -> Result<()> {
        let entries = column.values();
        let null = entries.len();
        let mut known = match self.dictionary.take() {
            Some((last, known)) if last.to_data().ptr_eq(&entries.to_data()) => known,
            _ => vec![UNSEEN; null + 1],
        };
        let look_up = |known: &[usize], groups: &mut Vec<usize>| {
            groups.clear();
            match column.keys().null_count() {
                0 => groups.extend(
                    column
                        .keys()
                        .values()
                        .iter()
                        .map(|&key| known[key as usize]),
                ),
                _ => groups.extend(column.keys_iter().map(|key| known[key.unwrap_or(null)])),
            }
        };
        look_up(&known, groups);
        if groups.contains(&UNSEEN) {
            let unseen = column
                .keys()
                .iter()
                .zip(&*groups)
                .filter(|(_, group)| **group == UNSEEN);
            let unseen: Int32Array = unseen.map(|(key, _)| key).unique().collect();
            self.intern(&[take(entries, &unseen, None)?], unseen.len(), groups)?;
            for (key, &group) in unseen.iter().zip(&*groups) {
                known[key.map_or(null, |key| key as usize)] = group;
            }
            look_up(&known, groups);
        }
        self.dictionary = Some((Arc::clone(entries), known));
        Ok(())
    }

    pub fn into_arrays(self) -> Result<Vec<ArrayRef>> {
        self.values
            .map_or(Ok(Vec::new()), |mut values| values.emit(EmitTo::All))
    }
}
