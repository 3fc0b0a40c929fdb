//! Lists of floats with nothing missing. Arrow's reader expands two levels for every item; with no
//! NULLs to place, it is enough to find where each list starts.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, PrimitiveArray};
use arrow::buffer::{Buffer, MutableBuffer, OffsetBuffer, ScalarBuffer};
use arrow::datatypes::{ArrowPrimitiveType, FieldRef};
use datafusion::error::Result;

use super::pages::{Content, Pages, damaged};
use super::runs::Runs;

pub struct FloatLists<T: ArrowPrimitiveType> {
    pages: Pages,
    item: FieldRef,
    dictionary: ScalarBuffer<T::Native>,
    /// The items that are read but not yet in a batch, and how many came before them.
    items: ScalarBuffer<T::Native>,
    items_before: usize,
    /// Where their lists start, counted from the column's first item.
    starts: VecDeque<usize>,
}

impl<T: ArrowPrimitiveType> FloatLists<T> {
    pub fn new(pages: Pages, item: &FieldRef) -> Self {
        let (dictionary, items, items_before, starts) = Default::default();
        Self {
            pages,
            item: Arc::clone(item),
            dictionary,
            items,
            items_before,
            starts,
        }
    }

    pub fn next(&mut self, rows: usize) -> Result<ArrayRef> {
        // A list may go on in the next page, so it has ended only when another starts.
        if self.starts.len() <= rows && !self.pages.are_finished() {
            let mut items = MutableBuffer::new(0);
            items.extend_from_slice(&self.items);
            while self.starts.len() <= rows && !self.pages.are_finished() {
                let page = self.pages.next()?;
                self.read(page, &mut items).ok_or_else(damaged)?;
            }
            self.items = items.into();
        }
        if self.starts.len() < rows || self.starts.front() != Some(&self.items_before) {
            return Err(damaged());
        }
        let end = self
            .starts
            .get(rows)
            .map_or(self.items.len(), |start| start - self.items_before);
        let starts = self
            .starts
            .drain(..rows)
            .map(|start| start - self.items_before);
        let offsets: Option<_> = starts
            .chain([end])
            .map(|offset| i32::try_from(offset).ok())
            .collect();
        let items = PrimitiveArray::<T>::new(self.items.slice(0, end), None);
        (self.items, self.items_before) = (
            self.items.slice(end, self.items.len() - end),
            self.items_before + end,
        );
        let offsets = OffsetBuffer::new(offsets.ok_or_else(damaged)?);
        Ok(Arc::new(ListArray::try_new(
            Arc::clone(&self.item),
            offsets,
            Arc::new(items),
            None,
        )?))
    }

    fn read(&mut self, page: Content, items: &mut MutableBuffer) -> Option<()> {
        let width = size_of::<T::Native>();
        match page {
            Content::Dictionary { entries, count } => {
                self.dictionary = Buffer::from(entries.get(..count * width)?).into();
            }
            Content::Data {
                repetitions,
                values,
                count,
                are_keys,
            } => {
                let first = self.items_before + items.len() / width;
                Runs::new(&repetitions, 1, count)?
                    .zeros(|start| self.starts.push_back(first + start))?;
                if are_keys {
                    let mut keys = Vec::new();
                    Runs::of_keys(&values, count)?.unpack(&mut keys)?;
                    keys.iter().try_for_each(|&key| {
                        self.dictionary
                            .get(key as usize)
                            .map(|&item| items.push(item))
                    })?;
                } else {
                    items.extend_from_slice(values.get(..count * width)?);
                }
            }
        }
        Some(())
    }
}
