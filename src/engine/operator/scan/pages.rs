//! The pages of a column with nothing missing, whose definition levels therefore say nothing.

use std::sync::Arc;

use bytes::{Buf, Bytes};
use datafusion::common::exec_datafusion_err;
use datafusion::error::{DataFusionError, Result};
use datafusion::parquet::basic::Encoding;
use datafusion::parquet::column::page::Page;
use datafusion::parquet::file::metadata::ColumnChunkMetaData;
use datafusion::parquet::file::serialized_reader::SerializedPageReader;

use super::file::SharedFile;

pub const OF_DICTIONARY: [Encoding; 2] = [Encoding::RLE_DICTIONARY, Encoding::PLAIN_DICTIONARY];

pub fn damaged() -> DataFusionError {
    exec_datafusion_err!("a page is damaged")
}

/// Whether every data page has one of these encodings.
pub fn are_encoded(chunk: &ColumnChunkMetaData, encodings: &[Encoding]) -> bool {
    let pages = chunk.page_encoding_stats_mask();
    pages.is_some_and(|pages| {
        pages
            .encodings()
            .all(|encoding| encodings.contains(&encoding))
    })
}

pub struct Pages {
    reader: SerializedPageReader<SharedFile>,
    /// Whether pages hold repetition levels, and definition levels.
    levels: [bool; 2],
    values_left: usize,
}

pub enum Content {
    Dictionary {
        entries: Bytes,
        count: usize,
    },
    Data {
        repetitions: Bytes,
        values: Bytes,
        count: usize,
        are_keys: bool,
    },
}

impl Pages {
    /// The pages, if the column has no NULLs and only these encodings.
    pub fn open(
        file: &SharedFile,
        chunk: &ColumnChunkMetaData,
        rows: usize,
        encodings: &[Encoding],
    ) -> Result<Option<Self>> {
        let is_whole = chunk
            .statistics()
            .and_then(|statistics| statistics.null_count_opt())
            == Some(0);
        if !is_whole || !are_encoded(chunk, encodings) {
            return Ok(None);
        }
        let column = chunk.column_descr();
        Ok(Some(Self {
            reader: SerializedPageReader::new(Arc::new(file.clone()), chunk, rows, None)?,
            levels: [column.max_rep_level() > 0, column.max_def_level() > 0],
            values_left: chunk.num_values() as usize,
        }))
    }

    pub fn are_finished(&self) -> bool {
        self.values_left == 0
    }

    pub fn next(&mut self) -> Result<Content> {
        let page = self.reader.next().ok_or_else(damaged)??;
        self.content(page).ok_or_else(damaged)
    }

    fn content(&mut self, page: Page) -> Option<Content> {
        let (count, mut bytes) = (page.num_values() as usize, page.buffer().clone());
        let lengths = match page {
            Page::DictionaryPage { .. } => {
                return Some(Content::Dictionary {
                    entries: bytes,
                    count,
                });
            }
            Page::DataPage { .. } => self.levels.map(|present| (!present).then_some(0)),
            Page::DataPageV2 {
                rep_levels_byte_len,
                def_levels_byte_len,
                ..
            } => [Some(rep_levels_byte_len), Some(def_levels_byte_len)],
        };
        let [repetitions, definitions] = lengths.map(|length| {
            let length = length.or_else(|| bytes.try_get_u32_le().ok())? as usize;
            (length <= bytes.len()).then(|| bytes.split_to(length))
        });
        self.values_left = self.values_left.checked_sub(count)?;
        let are_keys = OF_DICTIONARY.contains(&page.encoding());
        Some(Content::Data {
            repetitions: definitions.and(repetitions)?,
            values: bytes,
            count,
            are_keys,
        })
    }
}
