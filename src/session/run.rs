//! Running a statement.

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;

use crate::{Result, Session};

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
        let plan = self
            .plan(sql)
            .await
            .map_err(|error| error.with_near_name(&self.context))?;
        let frame = self.execute(plan).await?;
        Ok(frame.execute_stream().await?)
    }
}
