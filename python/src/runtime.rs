//! The threads that run queries: one set for each process, since none survives a fork.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{mem, process};

use parking_lot::Mutex;
use pyo3::prelude::*;
use tokio::runtime::{Builder, Runtime};

use crate::error;

/// How often a wait lets Python run its signal handlers.
const TICK: Duration = Duration::from_millis(50);

/// The runtime and the process that made it. It is locked only under the GIL, as is a fork.
static RUNTIME: Mutex<Option<(u32, &Runtime)>> = Mutex::new(None);

pub fn current(_py: Python<'_>) -> PyResult<&'static Runtime> {
    let mut slot = RUNTIME.lock();
    let mut builder = match *slot {
        Some((owner, runtime)) if owner == process::id() => return Ok(runtime),
        _ => Builder::new_multi_thread(),
    };
    if slot.is_some() {
        builder.on_thread_start(avoid_global_pool);
    }
    // Planning recurses over the statement, so it gets the stack of a main thread.
    let runtime = builder.thread_stack_size(8 << 20).enable_all().build()?;
    // Dropping an inherited runtime would wait for threads that are gone.
    let runtime = Box::leak(Box::new(runtime));
    *slot = Some((process::id(), runtime));
    Ok(runtime)
}

/// A forked child inherits rayon's global pool without its threads, and cannot replace it.
/// This makes the current thread a pool of one, which does its own parallel work.
fn avoid_global_pool() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    mem::forget(pool.use_current_thread().build());
}

/// Runs `task` with the GIL released. An exception from a signal handler cancels it.
pub fn wait<T: Send + 'static>(
    py: Python<'_>,
    task: impl Future<Output = evalql::Result<T>> + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    let task = current(py)?.spawn(async move {
        // Nobody listens after Ctrl-C.
        let _ = sender.send(task.await);
    });
    py.detach(move || {
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(output) => return output.map_err(error),
                Err(RecvTimeoutError::Timeout) => {
                    Python::attach(|py| py.check_signals()).inspect_err(|_| task.abort())?;
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(error("the query crashed, which is a bug"));
                }
            }
        }
    })
}
