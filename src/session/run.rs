//! Running a statement.
//!
//! The types of a text file are a guess until every row is read. A statement that meets a cell
//! which does not fit is run again with wider types, so nothing may leave it before then.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::common::exec_datafusion_err;
use datafusion::common::tree_node::TreeNode;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::execute_stream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::{StreamExt, TryStreamExt, stream};

use crate::files::{is_unreadable, plans};
use crate::{Error, Result, Session};

/// Types settle within three tries, unless the files change meanwhile.
const TRIES: usize = 5;
/// The most of a result that is held back in the hope that it ends. Past that, types are settled.
const HELD_BYTES: usize = 16 << 20;

/// A whole result, in Arrow.
#[derive(Clone, Debug)]
pub struct Table {
    /// The columns. A statement such as `CREATE VIEW` has none.
    pub schema: SchemaRef,
    /// The rows.
    pub batches: Vec<RecordBatch>,
}

impl Session {
    /// Runs one statement and collects its result. Dropping the future cancels it.
    pub async fn sql(&self, sql: &str) -> Result<Table> {
        let stream = self.stream(sql).await?;
        Ok(Table {
            schema: stream.schema(),
            batches: stream.try_collect().await?,
        })
    }

    /// Runs one statement and yields its result in batches. Dropping the stream cancels it.
    pub async fn stream(&self, sql: &str) -> Result<SendableRecordBatchStream> {
        for _ in 0..TRIES {
            if let Some(stream) = self.attempt(sql).await? {
                return Ok(stream);
            }
        }
        Err(exec_datafusion_err!("the files keep changing while they are read").into())
    }

    /// How much of its input the running query has read, from 0 to 1, if that is known.
    pub fn progress(&self) -> Option<f64> {
        plans::share_read(&self.running.lock().as_ref()?.upgrade()?)
    }

    /// Starts a statement, or widens some types and returns nothing.
    async fn attempt(&self, sql: &str) -> Result<Option<SendableRecordBatchStream>> {
        let plan = match self.plan(sql).await {
            Ok(plan) => plan,
            Err(error) => return self.unless_types_change(sql, error).await,
        };
        if !has_effects(&plan)? {
            return self.query(sql, plan).await;
        }
        if self.settle(&plan).await? {
            return Ok(None);
        }
        let frame = self.execute(plan).await?;
        Ok(Some(frame.execute_stream().await?))
    }

    async fn query(
        &self,
        sql: &str,
        plan: LogicalPlan,
    ) -> Result<Option<SendableRecordBatchStream>> {
        let mut state = self.context.state();
        if plans::needs_file_order(&plan)? {
            state.config_mut().options_mut().execution.target_partitions = 1;
        }
        let physical = match state.create_physical_plan(&plan).await {
            Ok(physical) => physical,
            Err(error) => return self.unless_types_change(sql, error.into()).await,
        };
        *self.running.lock() = Some(Arc::downgrade(&physical));
        let mut rest = execute_stream(physical.clone(), state.task_ctx())?.fuse();
        let (mut held, mut bytes) = (Vec::new(), 0);
        // The scans of a job on a cluster are out of sight, but end before its first batch.
        while held.is_empty() || plans::may_misfit(&physical) {
            match rest.try_next().await {
                Ok(Some(batch)) => {
                    bytes += batch.get_array_memory_size();
                    held.push(Ok(batch));
                }
                Ok(None) => break,
                Err(error) => {
                    drop(rest);
                    let is_cured = is_unreadable(&error) && self.settle(&plan).await?;
                    return if is_cured {
                        Ok(None)
                    } else {
                        Err(error.into())
                    };
                }
            }
            if bytes > HELD_BYTES {
                if self.settle(&plan).await? {
                    return Ok(None);
                }
                break;
            }
        }
        let schema = physical.schema();
        // The plan holds the measure of progress, so it lives as long as the stream.
        let batches = stream::iter(held)
            .chain(rest)
            .inspect(move |_| _ = &physical);
        Ok(Some(Box::pin(RecordBatchStreamAdapter::new(
            schema, batches,
        ))))
    }

    /// `y <> 'none'` cannot be planned while the sample has only numbers in `y`.
    async fn unless_types_change<T>(&self, sql: &str, error: Error) -> Result<Option<T>> {
        match self.settle_named(sql, error.root()).await? {
            true => Ok(None),
            false => Err(error.with_near_name(&self.context.state())),
        }
    }
}

/// Whether a statement writes or defines something, and so must run only once.
fn has_effects(plan: &LogicalPlan) -> Result<bool> {
    use LogicalPlan::{Copy, Ddl, Dml};
    Ok(plan.exists(|node| {
        Ok(matches!(
            node,
            Copy(_) | Ddl(_) | Dml(_) | LogicalPlan::Statement(_)
        ))
    })?)
}
