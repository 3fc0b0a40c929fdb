//! Arrow tables, which cross to and from Python as C streams.

use std::collections::VecDeque;
use std::ffi::CStr;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchReader, StructArray};
use arrow::datatypes::{Field, Schema};
use arrow::ffi_stream::{ArrowArrayStreamReader, FFI_ArrowArrayStream};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::column::Column;
use crate::{error, values};

const STREAM: &CStr = c"arrow_array_stream";

#[pyclass(frozen, module = "evalql._native")]
pub struct Table(pub evalql::Table);

#[pymethods]
impl Table {
    /// Reads a stream to its end, sharing its buffers.
    #[staticmethod]
    fn from_stream(py: Python<'_>, capsule: &Bound<'_, PyCapsule>) -> PyResult<Self> {
        let stream = capsule.pointer_checked(Some(STREAM))?.cast().as_ptr();
        // SAFETY: a capsule of this name holds a stream, which its one consumer may move out.
        let mut reader = unsafe { ArrowArrayStreamReader::from_raw(stream) }.map_err(error)?;
        let mut batches = Vec::new();
        // The producer may be a query of its own, such as DuckDB's.
        while let Some(batch) = py.detach(|| reader.next()) {
            py.check_signals()?;
            batches.push(batch.map_err(error)?);
        }
        let schema = reader.schema();
        Ok(Self(evalql::Table { schema, batches }))
    }

    /// Joins columns of one length. A batch ends wherever a chunk does, so nothing is copied.
    #[staticmethod]
    fn from_columns(columns: Vec<(String, PyRef<'_, Column>)>) -> PyResult<Self> {
        let (fields, mut queues): (Vec<_>, Vec<VecDeque<ArrayRef>>) = columns
            .into_iter()
            .map(|(name, column)| {
                let chunks = column.chunks.iter().filter(|chunk| !chunk.is_empty());
                let field = Field::new(name, column.data_type.clone(), true);
                (field, chunks.cloned().collect())
            })
            .unzip();
        let schema = Arc::new(Schema::new(fields));
        let mut batches = Vec::new();
        while let Some(rows) = queues.iter().filter_map(|q| Some(q.front()?.len())).min() {
            let arrays = queues.iter_mut().filter_map(|queue| {
                let chunk = queue.pop_front()?;
                if chunk.len() > rows {
                    queue.push_front(chunk.slice(rows, chunk.len() - rows));
                }
                Some(chunk.slice(0, rows))
            });
            batches.push(RecordBatch::try_new(schema.clone(), arrays.collect()).map_err(error)?);
        }
        Ok(Self(evalql::Table { schema, batches }))
    }

    fn to_stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let evalql::Table { schema, batches } = self.0.clone();
        let reader = RecordBatchIterator::new(batches.into_iter().map(Ok), schema);
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), STREAM)
    }

    /// The first `limit` rows, each as a dict.
    fn head<'py>(&self, py: Python<'py>, limit: usize) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let mut rows = Vec::new();
        for batch in &self.0.batches {
            let wanted = batch.num_rows().min(limit - rows.len());
            if wanted > 0 {
                py.check_signals()?;
                rows.extend(values::of(py, &StructArray::from(batch.slice(0, wanted)))?);
            }
        }
        Ok(rows)
    }

    fn names(&self) -> Vec<&String> {
        self.0.schema.fields().iter().map(|it| it.name()).collect()
    }

    fn __len__(&self) -> usize {
        self.0.batches.iter().map(RecordBatch::num_rows).sum()
    }
}
