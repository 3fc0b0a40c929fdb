//! Deciding what stays in a table and what goes to buckets.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::error::Result;

use super::aggregation::{Aggregation, Part};
use super::buckets::{BUCKETS, Chunk, Dealer};
use super::table::Table;
use crate::summary::{Lease, Workspace};

/// Past this size, a cache miss for each row's summary costs more than bucketing.
const CACHED_BYTES: usize = 6 << 20;
/// Fewer groups would leave most buckets empty, and a few as large as ever.
const FEW_GROUPS: usize = 4 * BUCKETS;
/// A ranking is only appended to, so it is the count that fills the cache and not the size.
const MANY_RANKINGS: usize = 1 << 14;
/// Rows that could be condensed wait in buckets until they outnumber the states there by this.
const ROWS_PER_STATE: usize = 16;
const FEWEST_STATES: usize = 1 << 20;
/// Keys that still share a bucket this deep have the same hash under any seed.
const DEEPEST: u64 = 4;
/// A task of fewer rows is not worth its own table.
const ROWS_PER_TASK: usize = 1 << 15;

pub struct Intake<'a> {
    aggregation: &'a Aggregation,
    workspace: &'a Arc<Workspace>,
    depth: u64,
    table: Table<'a>,
    /// Memory for the table, beyond the allowance of its thread.
    lease: Option<Lease>,
    /// Present once the table has overflowed.
    dealer: Option<Dealer<'a>>,
    rows: usize,
}

impl<'a> Intake<'a> {
    pub fn new(
        aggregation: &'a Aggregation,
        workspace: &'a Arc<Workspace>,
        depth: u64,
    ) -> Result<Self> {
        let mut table = Table::new(aggregation, workspace)?;
        if depth == 0 {
            aggregation
                .standing_keys()?
                .iter()
                .try_for_each(|keys| table.open_group(keys))?;
        }
        Ok(Self {
            aggregation,
            workspace,
            depth,
            table,
            lease: None,
            dealer: None,
            rows: 0,
        })
    }

    pub fn add(&mut self, part: Part) -> Result<()> {
        self.workspace
            .proceed()
            .map_err(|error| self.aggregation.blame(error))?;
        self.rows += part.len;
        let Some(dealer) = &mut self.dealer else {
            return self.aggregate(&part);
        };
        dealer.push(part)?;
        let [rows, states] = dealer.dealt();
        if !self.aggregation.holds_rows() && rows > ROWS_PER_STATE * states.max(FEWEST_STATES) {
            self.condense()?;
        }
        Ok(())
    }

    fn aggregate(&mut self, part: &Part) -> Result<()> {
        self.table.add(part)?;
        if !self.table_fits()? {
            self.empty_table()?;
        }
        Ok(())
    }

    /// Turns the rows in buckets into states, so that counting takes room for groups, not rows.
    fn condense(&mut self) -> Result<()> {
        let chunks = self
            .dealer
            .take()
            .map(Dealer::finish)
            .transpose()?
            .unwrap_or_default();
        for bucket in 0..BUCKETS {
            self.workspace
                .proceed()
                .map_err(|error| self.aggregation.blame(error))?;
            for chunk in &chunks {
                chunk.visit(&(bucket..bucket + 1), self.aggregation, |part| {
                    self.aggregate(&part)
                })?;
            }
            self.empty_table()?;
        }
        Ok(())
    }

    fn table_fits(&mut self) -> Result<bool> {
        let (groups, size) = (self.table.len(), self.table.size());
        let outgrows_cache = match self.aggregation.holds_rows() {
            true => groups > MANY_RANKINGS,
            false => groups > FEW_GROUPS && size > CACHED_BYTES,
        };
        if self.depth == 0 && outgrows_cache {
            return Ok(false);
        }
        self.lease = None;
        if size <= self.workspace.allowance() {
            return Ok(true);
        }
        // Emptying a table takes as much again.
        self.lease = self.workspace.keep(2 * size);
        if self.lease.is_none() && (groups == 1 || self.depth == DEEPEST) {
            let remedy = "Use fewer classes, or aggregates that need less";
            let lease = self.workspace.require(size, "a single group", remedy);
            self.lease = lease.map_err(|error| self.aggregation.blame(error))?;
        }
        Ok(self.lease.is_some())
    }

    fn empty_table(&mut self) -> Result<()> {
        let (aggregation, workspace) = (self.aggregation, self.workspace);
        let dealer = self
            .dealer
            .get_or_insert_with(|| Dealer::new(aggregation, workspace, self.depth));
        if self.table.len() > 0 {
            let full = std::mem::replace(&mut self.table, Table::new(aggregation, workspace)?);
            let states = full.into_states()?;
            self.lease = None;
            dealer.push(states)?;
        }
        Ok(())
    }

    pub fn into_buckets(mut self) -> Result<Dealt> {
        self.empty_table()?;
        let chunks = self
            .dealer
            .map(Dealer::finish)
            .transpose()?
            .unwrap_or_default();
        Ok(Dealt {
            chunks,
            rows: self.rows,
            depth: self.depth,
        })
    }
}

/// All the rows of some groups, in buckets.
#[derive(Default)]
pub struct Dealt {
    chunks: Vec<Chunk>,
    /// How many rows went in, which states no longer show.
    rows: usize,
    depth: u64,
}

impl Dealt {
    pub fn and(mut self, other: Self) -> Self {
        self.chunks.extend(other.chunks);
        self.rows += other.rows;
        self
    }

    /// Runs of buckets that can be finished independently.
    pub fn tasks(&self) -> Vec<Range<usize>> {
        let fewest = if self.depth == 0 { 1 } else { 16 };
        let width = BUCKETS
            / (self.rows / ROWS_PER_TASK)
                .clamp(fewest, BUCKETS)
                .next_power_of_two();
        let runs = (0..BUCKETS)
            .step_by(width)
            .map(|start| start..start + width);
        runs.filter(|run| self.chunks.iter().any(|chunk| chunk.len(run) > 0))
            .collect()
    }

    pub fn finish(
        &self,
        buckets: &Range<usize>,
        aggregation: &Aggregation,
        workspace: &Arc<Workspace>,
    ) -> Result<Vec<RecordBatch>> {
        let mut intake = Intake::new(aggregation, workspace, self.depth + 1)?;
        for chunk in &self.chunks {
            chunk.visit(buckets, aggregation, |part| intake.add(part))?;
        }
        if intake.dealer.is_none() {
            return Ok(vec![intake.table.into_results()?]);
        }
        let again = intake.into_buckets()?;
        let mut results = Vec::new();
        for buckets in again.tasks() {
            results.extend(again.finish(&buckets, aggregation, workspace)?);
        }
        Ok(results)
    }
}
