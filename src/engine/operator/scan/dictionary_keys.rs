//! Integers and text with nothing missing, left in the dictionary that they were written with.
//! Labels and group keys are then looked up once for each entry, not once for each row.

use std::sync::Arc;

use arrow::array::{ArrayRef, DictionaryArray, Int32Array, Int64Array, StringArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use bytes::{Buf, Bytes};
use datafusion::error::Result;

use super::pages::{Content, Pages, damaged};
use super::runs::Runs;

pub struct DictionaryKeys {
    pages: Pages,
    entries: ArrayRef,
    /// What the last batch left of its last page.
    surplus: Int32Array,
}

impl DictionaryKeys {
    pub fn reads(kind: &DataType) -> bool {
        kind.is_signed_integer() || kind.is_string()
    }

    pub fn new(mut pages: Pages, kind: &DataType) -> Result<Self> {
        let Content::Dictionary {
            entries: bytes,
            count,
        } = pages.next()?
        else {
            return Err(damaged());
        };
        let entries = cast(&entries(bytes, count, kind).ok_or_else(damaged)?, kind)?;
        Ok(Self {
            pages,
            entries,
            surplus: Int32Array::new_null(0),
        })
    }

    pub fn next(&mut self, rows: usize) -> Result<ArrayRef> {
        if self.surplus.len() < rows {
            let mut keys = Vec::with_capacity(3 * rows);
            keys.extend(self.surplus.values());
            while keys.len() < rows {
                let Content::Data {
                    values,
                    count,
                    are_keys: true,
                    ..
                } = self.pages.next()?
                else {
                    return Err(damaged());
                };
                Runs::of_keys(&values, count)
                    .and_then(|runs| runs.unpack(&mut keys))
                    .ok_or_else(damaged)?;
            }
            if highest(&keys) as usize >= self.entries.len() {
                return Err(damaged());
            }
            self.surplus = keys.into();
        }
        let keys = self.surplus.slice(0, rows);
        self.surplus = self.surplus.slice(rows, self.surplus.len() - rows);
        // SAFETY: every key was found to be an index of an entry, and none is negative. `try_new`
        // would check again, at more than the cost of all the rest.
        Ok(Arc::new(unsafe {
            DictionaryArray::new_unchecked(keys, Arc::clone(&self.entries))
        }))
    }
}

fn entries(mut page: Bytes, count: usize, kind: &DataType) -> Option<ArrayRef> {
    if kind.is_string() {
        let text = |_| {
            let length = page.try_get_u32_le().ok()? as usize;
            let text = String::from_utf8(page.get(..length)?.to_vec()).ok()?;
            page.advance(length);
            Some(text)
        };
        return Some(Arc::new(StringArray::from(
            (0..count).map(text).collect::<Option<Vec<_>>>()?,
        )));
    }
    let integer = |_| match kind {
        DataType::Int64 => page.try_get_i64_le().ok(),
        _ => page.try_get_i32_le().ok().map(i64::from),
    };
    Some(Arc::new(Int64Array::from(
        (0..count).map(integer).collect::<Option<Vec<_>>>()?,
    )))
}

#[multiversion::multiversion(targets = "simd")]
fn highest(keys: &[i32]) -> i32 {
    keys.iter().fold(0, |highest, &key| highest.max(key))
}
