//! Rows and partial results dealt out by the hash of their keys, in memory or on disk.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, UInt32Array};
use arrow::compute::{cast, concat, take_record_batch};
use arrow::datatypes::{DataType, FieldRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use datafusion::common::hash_utils::{RandomState, create_hashes};
use datafusion::error::Result;
use itertools::Itertools;

use super::aggregation::{Aggregation, Form, Part};
use crate::summary::{Extent, Lease, Workspace};

pub const BUCKETS: usize = 256;
/// Few enough to reorder within the cache, and enough for each bucket's share to be a batch.
const CHUNK_ROWS: usize = 1 << 17;

/// Gathers parts into chunks.
pub struct Dealer<'a> {
    aggregation: &'a Aggregation,
    workspace: &'a Workspace,
    /// Rows that share a bucket at one depth are spread again at the next.
    depth: u64,
    /// Rows, then states.
    pending: [Pending; 2],
    dealt: [usize; 2],
    chunks: Vec<Chunk>,
}

#[derive(Default)]
struct Pending {
    parts: Vec<Vec<ArrayRef>>,
    rows: usize,
    bytes: usize,
}

/// Rows of one form, sorted by bucket.
pub struct Chunk {
    form: Form,
    /// Where each bucket starts, and where the last ends.
    starts: Vec<u32>,
    place: Place,
}

enum Place {
    Memory(
        RecordBatch,
        #[expect(dead_code, reason = "held to be dropped")] Lease,
    ),
    /// The buckets that are not empty, each as Arrow IPC.
    Disk(Vec<(usize, Extent)>),
}

impl<'a> Dealer<'a> {
    pub fn new(aggregation: &'a Aggregation, workspace: &'a Workspace, depth: u64) -> Self {
        Self {
            aggregation,
            workspace,
            depth,
            pending: Default::default(),
            dealt: [0; 2],
            chunks: Vec::new(),
        }
    }

    pub fn push(&mut self, part: Part) -> Result<()> {
        let key_types = self
            .aggregation
            .key_schema
            .fields()
            .iter()
            .map(|field| field.data_type());
        let keys = part.keys.iter().zip(key_types);
        let columns = keys.chain(part.values.iter().map(|value| (value, value.data_type())));
        let columns: Vec<_> = columns
            .map(|(column, kind)| cast(column, &self_contained(kind)))
            .try_collect()?;
        let pending = &mut self.pending[part.form as usize];
        for column in &columns {
            pending.bytes += column.to_data().get_slice_memory_size()?;
        }
        pending.rows += part.len;
        self.dealt[part.form as usize] += part.len;
        pending.parts.push(columns);
        if pending.rows >= CHUNK_ROWS || pending.bytes >= self.workspace.allowance() / 2 {
            self.deal(part.form)?;
        }
        Ok(())
    }

    /// How many rows it has dealt, and how many states.
    pub fn dealt(&self) -> [usize; 2] {
        self.dealt
    }

    pub fn finish(mut self) -> Result<Vec<Chunk>> {
        self.deal(Form::Rows)?;
        self.deal(Form::States)?;
        Ok(self.chunks)
    }

    fn deal(&mut self, form: Form) -> Result<()> {
        let Pending { parts, rows, .. } = std::mem::take(&mut self.pending[form as usize]);
        if rows == 0 {
            return Ok(());
        }
        let joined = |column: usize| match &parts[..] {
            [only] => Ok(Arc::clone(&only[column])),
            _ => concat(&parts.iter().map(|part| &*part[column]).collect_vec()),
        };
        let columns: Vec<_> = (0..parts[0].len()).map(joined).try_collect()?;
        drop(parts);

        let mut hashes = vec![0; rows];
        let keys = &columns[..self.aggregation.key_schema.fields().len()];
        // A seed of our own, or a bucket's keys would crowd one corner of its hash table.
        create_hashes(
            keys,
            &RandomState::with_seed(0xb0c4e7 + self.depth),
            &mut hashes,
        )?;
        let (order, starts) = sort_by_bucket(&hashes);
        let batch = RecordBatch::try_from_iter_with_nullable(
            columns.into_iter().map(|column| ("", column, true)),
        )?;
        let batch = if starts.iter().dedup().count() > 2 {
            take_record_batch(&batch, &order)?
        } else {
            batch
        };

        let place = match self.workspace.keep(batch.get_array_memory_size()) {
            Some(lease) => Place::Memory(batch, lease),
            None => Place::Disk(self.spill(&batch, &starts)?),
        };
        self.chunks.push(Chunk {
            form,
            starts,
            place,
        });
        Ok(())
    }

    fn spill(&self, batch: &RecordBatch, starts: &[u32]) -> Result<Vec<(usize, Extent)>> {
        let mut bytes = Vec::new();
        let filled = starts
            .iter()
            .tuple_windows()
            .enumerate()
            .filter(|(_, (start, end))| start < end);
        let spill = |(bucket, (&start, &end)): (usize, (&u32, &u32))| {
            bytes.clear();
            let mut writer = StreamWriter::try_new(&mut bytes, batch.schema_ref())?;
            writer.write(&batch.slice(start as usize, (end - start) as usize))?;
            let extent = self
                .workspace
                .spill(&bytes)
                .map_err(|error| self.aggregation.blame(error))?;
            Ok((bucket, extent))
        };
        filled.map(spill).collect()
    }
}

/// The rows in the order of their buckets, and where each bucket starts.
fn sort_by_bucket(hashes: &[u64]) -> (UInt32Array, Vec<u32>) {
    let bucket = |hash: &u64| (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize;
    let mut next = [0; BUCKETS + 1];
    hashes.iter().for_each(|hash| next[bucket(hash) + 1] += 1);
    (1..=BUCKETS).for_each(|bucket| next[bucket] += next[bucket - 1]);
    let starts = next.to_vec();
    let mut order = vec![0; hashes.len()];
    for (row, hash) in (0..).zip(hashes) {
        order[next[bucket(hash)] as usize] = row;
        next[bucket(hash)] += 1;
    }
    (order.into(), starts)
}

/// The type in which a slice holds its own data alone. Views and dictionaries would carry all of
/// their buffers into every bucket.
fn self_contained(kind: &DataType) -> DataType {
    let field = |field: &FieldRef| {
        Arc::new(
            (**field)
                .clone()
                .with_data_type(self_contained(field.data_type())),
        )
    };
    match kind {
        DataType::Utf8View | DataType::Utf8 => DataType::LargeUtf8,
        DataType::BinaryView | DataType::Binary => DataType::LargeBinary,
        DataType::Dictionary(_, values) => self_contained(values),
        DataType::List(item) => DataType::List(field(item)),
        DataType::LargeList(item) => DataType::LargeList(field(item)),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(field).collect()),
        other => other.clone(),
    }
}

impl Chunk {
    /// How many rows lie in `buckets`.
    pub fn len(&self, buckets: &Range<usize>) -> usize {
        (self.starts[buckets.end] - self.starts[buckets.start]) as usize
    }

    /// Visits the rows in `buckets`.
    pub fn visit(
        &self,
        buckets: &Range<usize>,
        aggregation: &Aggregation,
        mut visit: impl FnMut(Part) -> Result<()>,
    ) -> Result<()> {
        let mut visit = |batch: RecordBatch| {
            let (_, mut keys, len) = batch.into_parts();
            let values = keys.split_off(aggregation.key_schema.fields().len());
            visit(Part {
                form: self.form,
                set: None,
                keys,
                values,
                len,
            })
        };
        match &self.place {
            _ if self.len(buckets) == 0 => Ok(()),
            Place::Memory(batch, _) => {
                visit(batch.slice(self.starts[buckets.start] as usize, self.len(buckets)))
            }
            Place::Disk(extents) => {
                for (_, extent) in extents
                    .iter()
                    .filter(|(bucket, _)| buckets.contains(bucket))
                {
                    let mut bytes = vec![0; extent.length];
                    extent
                        .read(0, &mut bytes)
                        .map_err(|error| aggregation.blame(error))?;
                    StreamReader::try_new(&bytes[..], None)?.try_for_each(|batch| visit(batch?))?;
                }
                Ok(())
            }
        }
    }
}
