//! A column of text, which is mostly short labels.

use std::mem::take;
use std::sync::Arc;

use arrow::array::{ArrayRef, NullBufferBuilder, StringViewArray, make_view};

use super::grid::{Grid, unpadded};

/// The longest text that lies within its view.
const INLINE: usize = 12;
/// The bits of a text of each length up to that.
const MASKS: [u128; INLINE + 1] = {
    let (mut masks, mut length) = ([0; INLINE + 1], 0);
    while length <= INLINE {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

/// Arrow's own builder copies each label with a call, which takes longer than finding it.
pub struct Texts {
    views: Vec<u128>,
    long: Vec<u8>,
    nulls: NullBufferBuilder,
}

impl Texts {
    pub fn with_capacity(rows: usize) -> Self {
        Self {
            views: Vec::with_capacity(rows),
            long: Vec::new(),
            nulls: NullBufferBuilder::new(rows),
        }
    }

    /// Adds a column, and counts its cells.
    pub fn extend(&mut self, grid: &Grid, column: usize) -> usize {
        self.views.reserve(grid.rows());
        for (row, span) in grid.spans(column, 0).enumerate() {
            if let Some(plain) = grid.plain
                && let Some(span) = unpadded(plain, span)
                && let Some(mask) = MASKS.get(span.len())
                && let Some(bytes) = plain.as_bytes()[span.start..].first_chunk()
            {
                self.views
                    .push((u128::from_le_bytes(*bytes) & mask) << 32 | span.len() as u128);
            } else if let Some(text) = grid.text(row, column) {
                self.append_value(&text);
            } else {
                self.append_null();
            }
        }
        grid.rows()
    }

    pub fn append_value(&mut self, text: &str) {
        let offset =
            u32::try_from(self.long.len()).expect("a batch has far less than 4 GiB of text");
        self.views.push(make_view(text.as_bytes(), 0, offset));
        if text.len() > INLINE {
            self.long.extend_from_slice(text.as_bytes());
        }
    }

    pub fn append_null(&mut self) {
        self.mark_valid();
        self.views.push(0);
        self.nulls.append_null();
    }

    fn mark_valid(&mut self) {
        self.nulls
            .append_n_non_nulls(self.views.len() - self.nulls.len());
    }

    pub fn finish(&mut self) -> ArrayRef {
        self.mark_valid();
        let long = Some(take(&mut self.long)).filter(|long| !long.is_empty());
        let buffers: Vec<_> = long.into_iter().map(Into::into).collect();
        // SAFETY: each view is of UTF-8 that was cut only at ASCII bytes, and that lies in the view
        // or at its offset in buffer 0.
        Arc::new(unsafe {
            StringViewArray::new_unchecked(
                take(&mut self.views).into(),
                buffers,
                self.nulls.finish(),
            )
        })
    }
}
