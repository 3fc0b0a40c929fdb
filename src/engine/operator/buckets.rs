//! Rows and partial results dealt out by the hash of their keys, in memory or on disk.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, RecordBatch, UInt32Array};
use arrow::compute::take_record_batch;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use datafusion::common::hash_utils::{RandomState, create_hashes};
use datafusion::error::Result;
use itertools::Itertools;

use super::aggregation::{Aggregation, Form, Part};
use super::compact::{compact, join};
use super::evaluate::unnamed_batch;
use super::keys::in_types_of;
use crate::summary::{Extent, Lease, Workspace};

pub const BUCKETS: usize = 1 << u8::BITS;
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
    /// The bucket of each row.
    buckets: Vec<u8>,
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
        let keys = in_types_of(&self.aggregation.key_schema, &part.keys)?;
        let mut hashes = vec![0; part.len];
        // A seed of our own, or a bucket's keys would crowd one corner of its hash table.
        create_hashes(
            &keys,
            &RandomState::with_seed(0xb0c4e7 + self.depth),
            &mut hashes,
        )?;
        let columns: Vec<_> = keys.iter().chain(&part.values).map(compact).try_collect()?;
        let pending = &mut self.pending[part.form as usize];
        for column in &columns {
            pending.bytes += column.to_data().get_slice_memory_size()?;
        }
        pending.buckets.extend(hashes.into_iter().map(bucket));
        self.dealt[part.form as usize] += part.len;
        pending.parts.push(columns);
        if pending.buckets.len() >= CHUNK_ROWS || pending.bytes >= self.workspace.allowance() / 2 {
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
        let Pending { parts, buckets, .. } = std::mem::take(&mut self.pending[form as usize]);
        if buckets.is_empty() {
            return Ok(());
        }
        let joined = |column: usize| join(parts.iter().map(move |part| &part[column]));
        let columns: Vec<_> = (0..parts[0].len()).map(joined).try_collect()?;
        drop(parts);

        let (order, starts) = sort_by_bucket(&buckets);
        let batch = unnamed_batch(columns)?;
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

fn bucket(hash: u64) -> u8 {
    (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8
}

/// The rows in the order of their buckets, and where each bucket starts.
fn sort_by_bucket(buckets: &[u8]) -> (UInt32Array, Vec<u32>) {
    let mut next = [0; BUCKETS + 1];
    buckets
        .iter()
        .for_each(|&bucket| next[usize::from(bucket) + 1] += 1);
    (1..=BUCKETS).for_each(|bucket| next[bucket] += next[bucket - 1]);
    let starts = next.to_vec();
    let mut order = vec![0; buckets.len()];
    for (row, &bucket) in (0..).zip(buckets) {
        order[next[usize::from(bucket)] as usize] = row;
        next[usize::from(bucket)] += 1;
    }
    (order.into(), starts)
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
