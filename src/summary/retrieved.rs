//! The results of one search query.

use bytemuck::{Pod, Zeroable};

use super::entry::{Classed, Keyed};
use super::pile::Pile;
use super::{
    Entry, Point, Ranked, Reader, Result, Roc, Scale, Scratch, Summary, Workspace, Writer,
};

/// It counts as a negative of weight 1, and as a positive that weighs its relevance. In a ROC of
/// documents, `fp` is therefore the rank and `tp` the gain.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Document {
    key: u64,
    relevance: f64,
}

impl Keyed for Document {
    type Key = u64;

    #[inline]
    fn key(self) -> u64 {
        self.key
    }
}

impl Entry for Document {
    const WEIGHTED: bool = true;
    type Classed = Self;

    #[inline]
    fn new(key: u64, relevance: f64) -> Self {
        Self { key, relevance }
    }

    #[inline]
    fn classed(self, _: bool) -> Self {
        self
    }
}

impl Classed for Document {
    #[inline]
    fn weights(self) -> [f64; 2] {
        [1.0, self.relevance]
    }
}

#[derive(Default)]
pub struct Retrieved {
    found: Ranked<Document>,
    missed: Pile<Document>,
}

/// What formulas see of [`Retrieved`].
pub struct Retrieval<'a> {
    pub ranking: &'a Roc<'a>,
    /// The relevant documents, retrieved or not, best first.
    pub ideal: &'a Roc<'a>,
}

/// Buffers that are reused from one query to the next.
#[derive(Default)]
pub struct RetrievalScratch {
    ideal: Ranked<Document>,
    relevant: Vec<Document>,
    traces: [Scratch<Document>; 2],
}

impl Retrieved {
    /// Adds a document, whose key is `None` if it was not retrieved.
    #[inline]
    pub fn add(&mut self, key: Option<u64>, relevance: f64, workspace: &Workspace) -> Result<()> {
        match key {
            Some(key) => self
                .found
                .add(Document::new(key, relevance), false, workspace),
            None => self.missed.push(Document::new(0, relevance), workspace),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.found.len() + self.missed.len() == 0
    }

    /// Shows the rankings to `read`. Unless relevance is `graded`, the ideal one is a single tie.
    pub fn read(
        &mut self,
        graded: bool,
        scratch: &mut RetrievalScratch,
        workspace: &Workspace,
        read: impl FnOnce(&Retrieval),
    ) -> Result<()> {
        let RetrievalScratch {
            ideal,
            relevant,
            traces: [first, second],
        } = scratch;
        let [by_relevance, _] = &mut ideal.0;
        by_relevance.clear();
        let mut count = 0;
        for pile in self.found.0.iter().chain([&self.missed]) {
            pile.try_visit(workspace, |documents| {
                let relevant = relevant_ones(documents, relevant);
                count += relevant.len();
                by_relevance.extend(if graded { relevant } else { &[] }, workspace)
            })?;
        }
        self.found.read(Scale::Double, first, workspace, |ranking| {
            let read = |ideal: &Roc| {
                read(&Retrieval { ranking, ideal });
                Ok(())
            };
            if graded {
                return ideal.read(Scale::Double, second, workspace, read);
            }
            let tie = Point {
                key: 0,
                tp: count as f64,
                fp: count as f64,
            };
            read(&Roc::through(
                &[Point::ORIGIN, tie][..=count.min(1)],
                Scale::Double,
            ))
        })
    }
}

/// The relevant documents, keyed by their relevance. A branch for each would mispredict.
#[inline]
fn relevant_ones<'a>(documents: &[Document], room: &'a mut Vec<Document>) -> &'a [Document] {
    if room.len() < documents.len() {
        room.resize(documents.len(), Document::zeroed());
    }
    let mut count = 0;
    for &Document { relevance, .. } in documents {
        room[count] = Document::new(Scale::double_key(relevance), relevance);
        count += usize::from(relevance > 0.0);
    }
    &room[..count]
}

impl Summary for Retrieved {
    fn write(&mut self, out: &mut Writer) -> Result<()> {
        self.found.write(out)?;
        self.missed.write(out)
    }

    fn merge(&mut self, input: &mut Reader) -> Result<()> {
        self.found.merge(input)?;
        self.missed.merge(input)
    }

    fn heap_size(&self) -> usize {
        self.found.heap_size() + self.missed.heap_size()
    }
}
