//! What one query may use: memory, a disk for the overflow, and time until it is cancelled.

use std::any::Any;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{Error, Result};

/// A pool of memory, which others may draw on too.
pub trait Memory: Send + Sync {
    fn limit(&self) -> usize;
    fn used(&self) -> usize;
    fn reserve(&self, bytes: usize) -> bool;
    fn release(&self, bytes: usize);
}

/// Memory that is only counted.
impl Memory for AtomicUsize {
    fn limit(&self) -> usize {
        usize::MAX
    }

    fn used(&self) -> usize {
        self.load(Relaxed)
    }

    fn reserve(&self, bytes: usize) -> bool {
        self.fetch_add(bytes, Relaxed);
        true
    }

    fn release(&self, bytes: usize) {
        self.fetch_sub(bytes, Relaxed);
    }
}

/// Reserved memory, released on drop.
pub struct Lease(Arc<dyn Memory>, usize);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.release(self.1);
    }
}

/// Bytes in a spill file.
pub struct Extent {
    file: Arc<File>,
    start: u64,
    pub length: usize,
}

impl Extent {
    /// Fills `buffer` from `offset` bytes into the extent.
    pub fn read(&self, offset: usize, buffer: &mut [u8]) -> Result<()> {
        let position = self.start + offset as u64;
        self.file
            .read_exact_at(buffer, position)
            .map_err(Error::Spill)
    }
}

type Parcel = Box<dyn Any + Send>;

/// Rows that are kept may fill half of the limit, and the rest go to disk. Each thread has an
/// [`allowance`](Self::allowance) for each of its few working buffers out of the other half.
pub struct Workspace {
    memory: Arc<dyn Memory>,
    allowance: usize,
    /// Spill files that no thread is writing to, each with its length.
    idle_files: Mutex<Vec<(Arc<File>, u64)>>,
    /// Present where every accumulator shares this workspace, so that large values can stay
    /// here while a ticket travels in their place.
    cloakroom: Option<Mutex<Vec<Option<Parcel>>>>,
    cancelled: Arc<AtomicBool>,
}

impl Workspace {
    /// A workspace for all the accumulators of one operator.
    pub fn shared(memory: Arc<dyn Memory>, threads: usize) -> Self {
        Self {
            allowance: (memory.limit() / (8 * threads)).max(16 << 10),
            memory,
            cloakroom: Some(Mutex::default()),
            ..Self::private(Arc::default())
        }
    }

    /// A workspace that never spills, for an accumulator that DataFusion drives and accounts for.
    pub fn private(cancelled: Arc<AtomicBool>) -> Self {
        Self {
            memory: Arc::new(AtomicUsize::new(0)),
            allowance: usize::MAX,
            idle_files: Mutex::default(),
            cloakroom: None,
            cancelled,
        }
    }

    pub fn allowance(&self) -> usize {
        self.allowance
    }

    /// Bytes that are leased here and that no pool knows of.
    pub fn unreported(&self) -> usize {
        self.cloakroom
            .as_ref()
            .map_or_else(|| self.memory.used(), |_| 0)
    }

    /// Memory for data that could go to disk instead.
    pub fn keep(&self, bytes: usize) -> Option<Lease> {
        let fits = self.memory.used() + bytes <= self.memory.limit() / 2;
        fits.then(|| self.lease(bytes)).flatten()
    }

    /// Memory for data that cannot go to disk.
    pub fn require(&self, bytes: usize, what: &str, remedy: &str) -> Result<Option<Lease>> {
        if bytes <= self.allowance {
            return Ok(None);
        }
        self.lease(bytes).map(Some).ok_or_else(|| {
            let [needed, limit] = [bytes, self.memory.limit()].map(|b| b as f64 / 1048576.0);
            Error::TooLarge(format!(
                "{what} needs at least {needed:.1} MiB at once, too much for the memory limit \
                 of {limit:.1} MiB. {remedy}, or raise the limit"
            ))
        })
    }

    fn lease(&self, bytes: usize) -> Option<Lease> {
        let granted = self.memory.reserve(bytes);
        granted.then(|| Lease(Arc::clone(&self.memory), bytes))
    }

    /// Writes to a file that has no name, so nothing is left however the process ends.
    pub fn spill(&self, bytes: &[u8]) -> Result<Extent> {
        let idle = self.idle_files.lock().pop();
        let (file, start) = match idle {
            Some(idle) => idle,
            None => (Arc::new(tempfile::tempfile().map_err(Error::Spill)?), 0),
        };
        file.write_all_at(bytes, start).map_err(Error::Spill)?;
        let length = bytes.len();
        let end = start + length as u64;
        self.idle_files.lock().push((Arc::clone(&file), end));
        Ok(Extent {
            file,
            start,
            length,
        })
    }

    pub(super) fn has_cloakroom(&self) -> bool {
        self.cloakroom.is_some()
    }

    pub(super) fn check_in(&self, parcel: impl Any + Send) -> Option<usize> {
        let mut parcels = self.cloakroom.as_ref()?.lock();
        parcels.push(Some(Box::new(parcel)));
        Some(parcels.len() - 1)
    }

    pub(super) fn claim<T: Any>(&self, ticket: usize) -> Option<T> {
        let parcel = self.cloakroom.as_ref()?.lock().get_mut(ticket)?.take()?;
        parcel.downcast().ok().map(|value| *value)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Long loops call this between steps.
    pub fn proceed(&self) -> Result<()> {
        match self.cancelled.load(Relaxed) {
            true => Err(Error::Cancelled),
            false => Ok(()),
        }
    }
}
