//! The scan of a text table.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{ScalarValue, Statistics};
use datafusion::datasource::source::DataSource;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::projection::ProjectionExprs;
use datafusion::physical_expr::{EquivalenceProperties, Partitioning, PhysicalExpr};
use datafusion::physical_plan::DisplayFormatType;
use datafusion::physical_plan::execution_plan::SchedulingType;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::constants::constant;
use super::failure::unreadable;
use super::input::{Meter, Store};
use super::reader::{Piece, Reader};
use super::text::columns::{Declared, Decoder};
use super::textual::Textual;

/// A batch ends with the chunk that brings it to this many rows, or bytes of text.
const BATCH_ROWS: usize = 4096;
const BATCH_BYTES: usize = 4 << 20;

/// All that it takes to run any partition of a scan, in any process that can reach the files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextPlan {
    pub table: Textual,
    pub bucket: Option<String>,
    /// The columns that follow those in the files.
    pub constants: Vec<(String, Declared)>,
    pub projection: Vec<usize>,
    pub partitions: Vec<Vec<Piece>>,
}

/// A [`TextPlan`] as the source of a `DataSourceExec`.
#[derive(Clone, Debug)]
pub struct TextScan {
    plan: Arc<TextPlan>,
    schema: SchemaRef,
    bytes_read: Meter,
    finished: Arc<AtomicUsize>,
}

impl TextScan {
    pub fn new(plan: TextPlan) -> Result<Self> {
        let constants = plan
            .constants
            .iter()
            .map(|(name, declared)| Field::new(name, declared.0.clone(), true));
        let schema = Schema::new(plan.table.columns.fields().chain(constants).collect_vec());
        Ok(Self {
            schema: schema.project(&plan.projection)?.into(),
            plan: plan.into(),
            bytes_read: Meter::default(),
            finished: Arc::default(),
        })
    }

    pub fn plan(&self) -> &TextPlan {
        &self.plan
    }

    fn bytes(&self) -> u64 {
        self.plan
            .partitions
            .iter()
            .flatten()
            .map(|piece| piece.range.end - piece.range.start)
            .sum()
    }

    pub fn share_read(&self) -> f64 {
        self.bytes_read.load(Ordering::Relaxed) as f64 / self.bytes().max(1) as f64
    }

    /// Whether every row was read, and so fitted.
    pub fn is_finished(&self) -> bool {
        self.finished.load(Ordering::Relaxed) >= self.plan.partitions.len()
    }
}

impl DataSource for TextScan {
    fn open(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let store = Store::new(self.plan.bucket.as_deref(), &context.runtime_env())?;
        let width = self.plan.table.columns.list.len();
        let mut batches = Batches {
            wanted: self
                .plan
                .projection
                .iter()
                .copied()
                .filter(|index| *index < width)
                .sorted()
                .dedup()
                .collect(),
            scan: self.clone(),
            store: store.clone(),
            pieces: self.plan.partitions[partition].clone().into_iter(),
            open: None,
        };
        let batches = store.steps(move || batches.next());
        Ok(Box::pin(RecordBatchStreamAdapter::new(
            self.schema.clone(),
            batches,
        )))
    }

    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let files = self
            .plan
            .partitions
            .iter()
            .flatten()
            .filter(|piece| piece.range.start == 0);
        let columns = self
            .schema
            .fields()
            .iter()
            .map(|field| field.name())
            .join(", ");
        let (first, partitions) = (&self.plan.table.first, self.plan.partitions.len());
        write!(
            f,
            "text={first}, files={}, partitions={partitions}, projection=[{columns}]",
            files.count()
        )
    }

    fn output_partitioning(&self) -> Partitioning {
        Partitioning::UnknownPartitioning(self.plan.partitions.len())
    }

    fn eq_properties(&self) -> EquivalenceProperties {
        EquivalenceProperties::new(self.schema.clone())
    }

    fn scheduling_type(&self) -> SchedulingType {
        SchedulingType::Cooperative
    }

    /// A rough size, which lets a join choose its smaller side.
    fn partition_statistics(&self, partition: Option<usize>) -> Result<Arc<Statistics>> {
        const BYTES_A_CELL: usize = 6;
        let bytes = self.bytes() as usize / partition.map_or(1, |_| self.plan.partitions.len());
        let rows = bytes / (BYTES_A_CELL * self.plan.table.columns.list.len());
        Ok(Statistics::new_unknown(&self.schema)
            .with_num_rows(Precision::Inexact(rows + 1))
            .into())
    }

    fn with_fetch(&self, _: Option<usize>) -> Option<Arc<dyn DataSource>> {
        None
    }

    fn fetch(&self) -> Option<usize> {
        None
    }

    fn try_swapping_with_projection(
        &self,
        _: &ProjectionExprs,
    ) -> Result<Option<Arc<dyn DataSource>>> {
        Ok(None)
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }
}

/// The batches of one partition.
struct Batches {
    scan: TextScan,
    store: Store,
    /// The columns to read from the files, in ascending order.
    wanted: Vec<usize>,
    pieces: std::vec::IntoIter<Piece>,
    open: Option<(Piece, Reader, Decoder)>,
}

impl Batches {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        let table = &self.scan.plan.table;
        loop {
            let Some((piece, reader, decoder)) = &mut self.open else {
                let Some(piece) = self.pieces.next() else {
                    self.scan.finished.fetch_add(1, Ordering::Relaxed);
                    return Ok(None);
                };
                let reader = table.open(&self.store, &piece, &self.scan.bytes_read)?;
                let decoder = Decoder::new(
                    &table.columns,
                    &table.syntax(&reader, &piece.shard)?,
                    &self.wanted,
                );
                self.open = Some((piece, reader, decoder));
                continue;
            };
            let (mut rows, mut bytes) = (0, 0);
            while rows < BATCH_ROWS
                && (bytes < BATCH_BYTES || rows == 0)
                && let Some((count, length)) =
                    reader.next(|chunk| Ok((decoder.decode(chunk)?, chunk.text.len())))?
            {
                (rows, bytes) = (rows + count, bytes + length);
            }
            if rows > 0 {
                return batch(&self.scan, &self.wanted, piece, decoder, rows).map(Some);
            }
            if let Some(key) = decoder
                .unseen()
                .filter(|_| piece.range == (0..piece.shard.size))
            {
                let other = if piece.shard.name == table.first {
                    "another file"
                } else {
                    &table.first
                };
                let cause = format!("the columns differ from those of {other}: no row has {key}");
                return Err(unreadable(&piece.shard.name, cause));
            }
            self.open = None;
        }
    }
}

fn batch(
    scan: &TextScan,
    wanted: &[usize],
    piece: &Piece,
    decoder: &mut Decoder,
    rows: usize,
) -> Result<RecordBatch> {
    let arrays = decoder
        .finish()
        .map_err(|error| unreadable(&piece.shard.name, error))?;
    let width = scan.plan.table.columns.list.len();
    let column = |(index, field): (&usize, &Arc<Field>)| match wanted.binary_search(index) {
        Ok(found) => Ok(arrays[found].clone()),
        Err(_) => {
            ScalarValue::to_array_of_size(&constant(&piece.constants[index - width], field)?, rows)
        }
    };
    let columns = scan
        .plan
        .projection
        .iter()
        .zip(scan.schema.fields())
        .map(column)
        .try_collect()?;
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(
        scan.schema.clone(),
        columns,
        &options,
    )?)
}
