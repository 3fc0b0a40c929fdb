//! A session for blocking callers. Its work runs on other threads, so Ctrl-C answers at once.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, io};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::common::TableReference;
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;
use itertools::Itertools;
use tokio::runtime::{self, Runtime};

use super::arguments::{Limits, Source};
use super::failure::{Failure, Outcome};
use super::interrupt;
use super::progress::{self, Progress};
use super::terminal::{self, Ink};
use crate::syntax::table_names;
use crate::{Session, Table};

/// How often a wait looks for Ctrl-C and redraws the progress bar.
const TICK: Duration = Duration::from_millis(50);

pub struct Engine {
    runtime: Runtime,
    session: Arc<Session>,
    /// Inputs that the session does not know of: scripts, and a file on standard input.
    inputs: RefCell<Vec<PathBuf>>,
}

/// A result as it arrives. Dropping it cancels the query.
pub struct Rows<'a> {
    pub schema: SchemaRef,
    pub batches: Box<dyn Iterator<Item = Outcome<RecordBatch>> + 'a>,
}

impl Engine {
    pub fn start(limits: &Limits) -> Outcome<Self> {
        let mut runtime = runtime::Builder::new_multi_thread();
        let mut session = Session::builder();
        if let Some(threads) = limits.threads {
            runtime.worker_threads(threads.get());
            session = session.threads(threads.get());
            // Windows sort on the global pool. If a host program has set that up, it stays so.
            let _ = rayon::ThreadPoolBuilder::new()
                .num_threads(threads.get())
                .build_global();
        }
        if let Some(bytes) = limits.memory_limit {
            session = session.memory_limit(bytes);
        }
        // Planning recurses over the statement, so it gets the stack of a main thread.
        let runtime = runtime.thread_stack_size(8 << 20).enable_all().build()?;
        let session = Arc::new(runtime.block_on(async { session.build() })?);
        let inputs = RefCell::new(vec!["/dev/stdin".into()]);
        Ok(Self {
            runtime,
            session,
            inputs,
        })
    }

    /// Ends the session. Work that was cut short gets a moment to remove its spill files.
    pub fn stop(self, is_idle: bool) {
        let wait = Duration::from_millis(if is_idle { 0 } else { 500 });
        self.runtime.shutdown_timeout(wait);
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn read_script(&self, path: &str) -> io::Result<String> {
        self.inputs.borrow_mut().push(path.into());
        fs::read_to_string(path)
    }

    /// Whether `path` is a script that was run, or what standard input reads.
    pub fn has_read(&self, path: &str) -> bool {
        let inputs = self.inputs.borrow();
        fs::canonicalize(path)
            .is_ok_and(|path| inputs.iter().flat_map(fs::canonicalize).contains(&path))
    }

    /// Makes each source a table.
    pub fn open(&self, sources: &[Source]) -> Outcome {
        for [a, b] in sources.iter().array_combinations() {
            if a.name.eq_ignore_ascii_case(&b.name) {
                return Err(Failure::Usage(format!(
                    "{} and {} would both be the table {}; name them, as in a={0} b={1}",
                    a.path, b.path, a.name
                )));
            }
        }
        let _progress = Progress::start();
        for source in sources {
            let Source { name, path } = source.clone();
            self.wait(|session| async move { session.register_file(&name, &path).await })??;
        }
        Ok(())
    }

    /// The tables and views, by name.
    pub fn tables(&self) -> Outcome<Vec<(String, SchemaRef)>> {
        self.wait(|session| async move {
            let (context, mut tables) = (session.context(), Vec::new());
            for name in table_names(&context.state()) {
                let table = context.table_provider(TableReference::bare(&*name)).await?;
                tables.push((name, table.schema()));
            }
            Ok(tables)
        })?
    }

    /// Starts one statement.
    pub fn query(&self, sql: &str) -> Outcome<Rows<'_>> {
        let progress = Progress::start();
        let sql = sql.to_owned();
        let stream = self.wait(|session| async move { session.stream(&sql).await })??;
        let schema = stream.schema();
        let mut running = Some((stream, progress));
        let batches = std::iter::from_fn(move || {
            let (stream, progress) = running.take()?;
            let next = self.next_batch(stream).transpose()?;
            Some(next.map(|(batch, stream)| {
                running = Some((stream, progress));
                batch
            }))
        });
        Ok(Rows {
            schema,
            batches: Box::new(batches),
        })
    }

    fn next_batch(
        &self,
        mut stream: SendableRecordBatchStream,
    ) -> Outcome<Option<(RecordBatch, SendableRecordBatchStream)>> {
        let (batch, stream) = self.wait(|_| async move { (stream.try_next().await, stream) })?;
        Ok(batch?.map(|batch| (batch, stream)))
    }

    /// Runs a task with the session and waits for it, or for Ctrl-C.
    pub fn wait<F>(&self, task: impl FnOnce(Arc<Session>) -> F) -> Outcome<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let (sender, receiver) = mpsc::channel();
        let task = task(self.session.clone());
        let task = self.runtime.spawn(async move {
            // Nobody listens after Ctrl-C.
            let _ = sender.send(task.await);
        });
        loop {
            interrupt::check().inspect_err(|_| task.abort())?;
            progress::tick(|| self.session.progress());
            match receiver.recv_timeout(TICK) {
                Ok(output) => {
                    for notice in self.session.take_notices() {
                        terminal::tell(Ink::FAINT, "note:", &notice);
                    }
                    return Ok(output);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Failure::Failed("the query crashed, which is a bug".into()));
                }
            }
        }
    }
}

impl Rows<'_> {
    pub fn collect(self) -> Outcome<Table> {
        Ok(Table {
            schema: self.schema,
            batches: self.batches.collect::<Outcome<_>>()?,
        })
    }

    /// All rows in one batch.
    pub fn concat(self) -> Outcome<RecordBatch> {
        let table = self.collect()?;
        Ok(arrow::compute::concat_batches(
            &table.schema,
            &table.batches,
        )?)
    }
}

impl From<Table> for Rows<'_> {
    fn from(table: Table) -> Self {
        Self {
            schema: table.schema,
            batches: Box::new(table.batches.into_iter().map(Ok)),
        }
    }
}

impl From<RecordBatch> for Rows<'_> {
    fn from(batch: RecordBatch) -> Self {
        Self {
            schema: batch.schema(),
            batches: Box::new(std::iter::once(Ok(batch))),
        }
    }
}
