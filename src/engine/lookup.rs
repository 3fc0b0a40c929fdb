//! What the entries of a dictionary stand for, worked out once each, and only for those in use:
//! the others may belong to rows that were left out.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::compute::take;
use arrow::error::ArrowError;

const UNSEEN: u32 = u32::MAX;

#[derive(Default)]
pub struct Lookup {
    /// The last dictionary, which batch after batch tends to share.
    entries: Option<ArrayRef>,
    meanings: Vec<u32>,
    unseen: usize,
}

impl Lookup {
    fn is_of(&self, entries: &ArrayRef) -> bool {
        self.entries
            .as_ref()
            .is_some_and(|last| last.to_data().ptr_eq(&entries.to_data()))
    }

    /// The meaning of each entry, once all have been met.
    pub fn complete(&self, entries: &ArrayRef) -> Option<&[u32]> {
        (self.unseen == 0 && self.is_of(entries)).then_some(&self.meanings)
    }

    /// The meaning of each key. `learn` is shown the entries that are new.
    pub fn get<E: From<ArrowError>>(
        &mut self,
        keys: &[i32],
        entries: &ArrayRef,
        learn: impl FnOnce(ArrayRef) -> Result<Vec<u32>, E>,
    ) -> Result<Vec<u32>, E> {
        if !self.is_of(entries) {
            let (meanings, unseen) = (vec![UNSEEN; entries.len()], entries.len());
            *self = Self {
                entries: Some(Arc::clone(entries)),
                meanings,
                unseen,
            };
        }
        let found = gather(keys, &self.meanings);
        if self.unseen == 0 || !found.contains(&UNSEEN) {
            return Ok(found);
        }
        let mut new = Vec::new();
        for &key in keys {
            if self.meanings[key as usize] == UNSEEN {
                self.meanings[key as usize] = 0;
                new.push(key as u32);
            }
        }
        let (new, known) = (UInt32Array::from(new), self.entries.take());
        for (&key, meaning) in new.values().iter().zip(learn(take(entries, &new, None)?)?) {
            self.meanings[key as usize] = meaning;
        }
        (self.entries, self.unseen) = (known, self.unseen - new.len());
        Ok(gather(keys, &self.meanings))
    }
}

fn gather(keys: &[i32], table: &[u32]) -> Vec<u32> {
    match *table {
        [first, second] => keys
            .iter()
            .map(|&key| if key == 0 { first } else { second })
            .collect(),
        _ => keys.iter().map(|&key| table[key as usize]).collect(),
    }
}
