//! [`evalql::Session`] for blocking callers.

use std::num::NonZeroUsize;
use std::sync::Arc;

use datafusion::common::{ScalarValue, TableReference};
use pyo3::prelude::*;

use crate::column::Column;
use crate::table::Table;
use crate::{error, runtime};

#[pyclass(frozen, module = "evalql._native")]
pub struct Session(Arc<evalql::Session>);

#[pymethods]
impl Session {
    #[new]
    fn new(
        py: Python<'_>,
        memory_limit: Option<NonZeroUsize>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Self> {
        let mut builder = evalql::Session::builder();
        if let Some(bytes) = memory_limit {
            builder = builder.memory_limit(bytes.get());
        }
        if let Some(threads) = threads {
            builder = builder.threads(threads.get());
        }
        let _context = runtime::current(py)?.enter();
        Ok(Self(Arc::new(builder.build().map_err(error)?)))
    }

    fn register_file(&self, py: Python<'_>, name: String, path: String) -> PyResult<()> {
        self.forget(&name)?;
        let session = self.0.clone();
        runtime::wait(py, async move { session.register_file(&name, &path).await })
    }

    fn register_table(&self, name: &str, table: &Table) -> PyResult<()> {
        self.forget(name)?;
        self.0.register_table(name, table.0.clone()).map_err(error)
    }

    /// Binds `$name` to the first value of the column.
    fn set_parameter(&self, name: &str, value: &Column) -> PyResult<()> {
        let value = ScalarValue::try_from_array(&value.chunks[0], 0).map_err(error)?;
        self.0.set_parameter(name, value);
        Ok(())
    }

    fn sql(&self, py: Python<'_>, query: String) -> PyResult<Table> {
        let session = self.0.clone();
        runtime::wait(py, async move { session.sql(&query).await }).map(Table)
    }
}

impl Session {
    /// Frees a name, since a notebook's cell is run again and again.
    fn forget(&self, name: &str) -> PyResult<()> {
        let table = self
            .0
            .context()
            .deregister_table(TableReference::bare(name));
        table.map(drop).map_err(error)
    }
}
