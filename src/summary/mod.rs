//! What a group of rows is boiled down to. Every metric is a formula over one of these.
//!
//! Nothing here knows of DataFusion or Arrow. Throughout, and in the formulas above, NaN
//! stands for "undefined": `0.0 / 0.0` needs no branch, and the engine turns it into NULL.

mod bins;
mod confusion;
mod counts;
mod entry;
mod label;
mod moments;
mod paired;
mod pile;
mod ranked;
mod retrieved;
mod roc;
mod sections;
mod sort;
mod tally;
mod total;
mod trace;
mod wire;
mod workspace;

use std::{fmt, io};

pub use bins::{Bin, Bins};
pub use confusion::{Confusion, Outcomes};
pub use counts::{Cell, Cells, Classes, Counts};
pub use entry::{Entry, Key, Scale, Weighted};
pub use label::{Label, LabelId, Labels};
pub use moments::Moments;
pub use paired::{Paired, Pairs};
pub use ranked::Ranked;
pub use retrieved::{Retrieval, RetrievalScratch, Retrieved};
pub use roc::{Point, Roc};
pub use total::Total;
pub use trace::Scratch;
pub use wire::{Reader, Writer};
pub use workspace::{Extent, Lease, Memory, Workspace};

/// How far apart two rates may be and still count as equal, since fractional weights round.
pub const MARGIN: f64 = 1e-12;

/// The state of one group. Adding rows is each summary's own business.
pub trait Summary: Default + Send + Sync + 'static {
    /// Writes the summary out, for another of its kind to [`merge`](Self::merge). One that
    /// holds rows may give them up in doing so.
    fn write(&mut self, out: &mut Writer) -> Result<()>;
    fn merge(&mut self, input: &mut Reader) -> Result<()>;
    /// Bytes on the heap, apart from those that the [`Workspace`] has counted.
    fn heap_size(&self) -> usize;
}

/// One summary for each of several things, such as the classes.
impl<S: Summary> Summary for Vec<S> {
    fn write(&mut self, out: &mut Writer) -> Result<()> {
        out.count(self.len());
        self.iter_mut().try_for_each(|summary| summary.write(out))
    }

    fn merge(&mut self, input: &mut Reader) -> Result<()> {
        let count = input.count()?;
        if self.len() < count {
            self.resize_with(count, S::default);
        }
        self[..count].iter_mut().try_for_each(|s| s.merge(input))
    }

    fn heap_size(&self) -> usize {
        self.capacity() * size_of::<S>() + self.iter().map(S::heap_size).sum::<usize>()
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Error {
    /// The call or its data is at fault; the text says how, and what to do.
    Invalid(String),
    /// The work does not fit the memory limit; the text gives the remedy.
    TooLarge(String),
    Spill(io::Error),
    Cancelled,
}

/// Returns [`Error::Invalid`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)*) => {
        return Err($crate::summary::Error::Invalid(format!($($message)*)))
    };
}
pub(crate) use invalid;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(message) | Self::TooLarge(message) => f.write_str(message),
            Self::Spill(error) => write!(
                f,
                "cannot spill to {}: {error}. Free some disk space, point TMPDIR elsewhere, \
                 or raise the memory limit",
                std::env::temp_dir().display()
            ),
            Self::Cancelled => f.write_str("cancelled"),
        }
    }
}
