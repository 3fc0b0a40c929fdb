//! The threads that sort and resample, started when first needed.

use std::{mem, process};

use datafusion::common::{exec_datafusion_err, internal_datafusion_err};
use datafusion::error::Result;
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A pool, and the process in which its threads live.
type Pool = (ThreadPool, u32);

/// The pool of the last session to end. Starting one takes a good part of a small query's time.
static SPARE: Mutex<Option<Pool>> = Mutex::new(None);

#[derive(Debug)]
pub struct Threads {
    pub count: usize,
    pool: Mutex<Option<Pool>>,
}

impl Threads {
    pub fn new(count: usize) -> Self {
        let pool = Mutex::default();
        Self { count, pool }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = tokio::sync::oneshot::channel();
        self.spawn(|| drop(sender.send(job())))?;
        receiver
            .await
            .map_err(|_| internal_datafusion_err!("a metric panicked"))?
    }

    fn spawn(&self, job: impl FnOnce() + Send + 'static) -> Result<()> {
        let mut slot = self.pool.lock();
        let spare = || take(&mut *SPARE.try_lock()?);
        let fits = |(pool, _): &Pool| pool.current_num_threads() == self.count;
        let pool = take(&mut slot).or_else(spare).filter(fits);
        let (pool, _) = slot.insert(pool.map_or_else(|| self.start(), Ok)?);
        pool.spawn(job);
        Ok(())
    }

    fn start(&self) -> Result<Pool> {
        // Without a handler, a panic would abort the process instead of failing the query.
        let builder = ThreadPoolBuilder::new().panic_handler(drop);
        let pool = builder.num_threads(self.count).build();
        let pool = pool.map_err(|error| exec_datafusion_err!("cannot start threads: {error}"))?;
        Ok((pool, process::id()))
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        if let (Some(pool), Some(mut spare)) = (take(self.pool.get_mut()), SPARE.try_lock()) {
            take(&mut spare);
            *spare = Some(pool);
        }
    }
}

/// Empties a slot. A pool that came through a fork has no threads, to work or to be stopped.
fn take(slot: &mut Option<Pool>) -> Option<Pool> {
    mem::forget(slot.take_if(|(_, owner)| *owner != process::id()));
    slot.take()
}
