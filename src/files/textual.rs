//! A table of CSV or JSON Lines files.
//!
//! Its types come from a sample, since reading every row first would cost more than most queries.
//! A scan refuses any cell that would have changed a type. The session then has the files surveyed
//! in full, and runs the statement again.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use datafusion::common::runtime::SpawnedTask;
use datafusion::error::Result;
use futures::TryStreamExt;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::failure::{check_same_columns, unreadable};
use super::format::Format;
use super::input::{Meter, Store};
use super::listing::Shard;
use super::options::Options;
use super::reader::{Piece, Reader};
use super::text::chunks::CHUNK;
use super::text::columns::{Columns, Declared, Syntax};
use super::text::layout::Layout;

/// A sample ends once it has this many rows and a chunk of text, or has opened or read this much.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_FILES: usize = 8;
const SAMPLE_BYTES: usize = 4 << 20;
/// A thread gets no less than this to read.
const LEAST_SHARE: u64 = 1 << 20;
/// What opening a file costs, as a number of bytes.
const OPENING: u64 = 16 << 10;
/// Readers of a store mostly wait, so each thread has several.
const READERS_OF_A_STORE: usize = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Textual {
    pub options: Options,
    pub columns: Columns,
    /// The file that the columns come from, and its layout.
    pub first: String,
    pub layout: Option<Layout>,
    /// Whether a file may be shared among threads.
    splits: bool,
    /// The columns whose every cell was seen, once every row was.
    settled: Option<BTreeSet<usize>>,
}

impl Textual {
    pub fn sample(store: &Store, shards: &[Shard], options: Options) -> Result<Self> {
        let is_json = options.format == Some(Format::Json);
        let mut table = Self {
            options,
            columns: Columns::new(None),
            first: shards[0].name.clone(),
            layout: None,
            // Only a reader of a whole JSON file can tell that it lacks a key.
            splits: !is_json || shards.len() == 1,
            settled: None,
        };
        let (mut rows, mut bytes) = (0, 0);
        let mut is_whole = true;
        'files: for (opened, shard) in shards.iter().enumerate() {
            if opened >= SAMPLE_FILES && !table.columns.list.is_empty() {
                is_whole = false;
                break;
            }
            let mut reader =
                table.open(store, &Piece::whole(shard, Vec::new()), &Meter::default())?;
            if table.columns.list.is_empty() {
                table.columns = Columns::new(reader.layout.as_ref());
                (table.first, table.layout) = (shard.name.clone(), reader.layout.clone());
            }
            table.splits &= reader.is_plain;
            let (syntax, all) = (table.syntax(&reader, shard)?, table.all());
            while let Some((count, length, is_last)) = reader.next(|chunk| {
                Ok((
                    table.columns.observe(chunk, &syntax, &all)?,
                    chunk.text.len(),
                    chunk.is_last,
                ))
            })? {
                (rows, bytes) = (rows + count, bytes + length);
                if (rows >= SAMPLE_ROWS && bytes >= CHUNK / 2)
                    || (rows > 0 && bytes >= SAMPLE_BYTES)
                {
                    is_whole = is_last && opened + 1 == shards.len();
                    break 'files;
                }
            }
        }
        if table.columns.list.is_empty() {
            return Err(unreadable(&table.first, "the file is empty"));
        }
        if let Some(empty) = shards.iter().find(|shard| shard.size == 0) {
            table.check_may_be_empty(empty)?;
        }
        table.settled = is_whole.then(|| table.all().into_iter().collect());
        table.declare();
        Ok(table)
    }

    fn all(&self) -> Vec<usize> {
        (0..self.columns.list.len()).collect()
    }

    fn declare(&mut self) {
        for column in &mut self.columns.list {
            column.declared = self.options.declared(&column.name).cloned().map(Declared);
        }
    }

    /// A writer of headers that left none has failed. Others leave an empty file for no rows.
    fn check_may_be_empty(&self, shard: &Shard) -> Result<()> {
        match &self.layout {
            Some(layout) if layout.has_header => Err(unreadable(&shard.name, "the file is empty")),
            _ => Ok(()),
        }
    }

    pub fn open(&self, store: &Store, piece: &Piece, meter: &Meter) -> Result<Reader> {
        Reader::open(store, piece, &self.options, self.layout.as_ref(), meter)
    }

    /// Matches a file's columns with the table's, by name.
    pub fn syntax(&self, reader: &Reader, shard: &Shard) -> Result<Syntax> {
        let (Some(first), Some(own)) = (&self.layout, &reader.layout) else {
            return self.check_may_be_empty(shard).map(|()| Syntax::Json);
        };
        let mut positions = self.all();
        if own.names != first.names {
            check_same_columns(
                (&self.first, first.names.iter()),
                (&shard.name, own.names.iter()),
            )?;
            let own: HashMap<_, _> = own.names.iter().zip(0..).collect();
            positions = first.names.iter().map(|name| own[name]).collect();
        }
        Ok(Syntax::Delimited(own.clone().into(), positions))
    }

    /// Shares whole files out among readers, in order and evenly, splitting some if that is allowed.
    pub fn share_out(&self, files: Vec<Piece>, store: &Store, threads: usize) -> Vec<Vec<Piece>> {
        let (readers, opening) = match store {
            Store::Local => (threads, OPENING),
            Store::Remote(..) => (threads * READERS_OF_A_STORE, LEAST_SHARE / 2),
        };
        let total: u64 = files.iter().map(|file| file.shard.size + opening).sum();
        let readers = (total / LEAST_SHARE).clamp(1, readers as u64);
        let share = total.div_ceil(readers);
        let mut shares = vec![Vec::new()];
        let mut room = share;
        for file in files {
            let (size, mut start) = (file.shard.size, 0);
            loop {
                if room < opening && (shares.len() as u64) < readers {
                    shares.push(Vec::new());
                    room = share;
                }
                let is_cut = self.splits
                    && (shares.len() as u64) < readers
                    && size - start > room + LEAST_SHARE / 4;
                let end = if is_cut { start + room } else { size };
                shares.last_mut().expect("there is a first").push(Piece {
                    range: start..end,
                    ..file.clone()
                });
                room = room.saturating_sub(end - start + opening);
                start = end;
                if !is_cut {
                    break;
                }
            }
        }
        shares
    }

    /// This table with types that fit every cell of the `wanted` columns, unless it has them.
    pub async fn survey(
        &self,
        store: &Store,
        shards: &[Shard],
        wanted: &[usize],
        threads: usize,
    ) -> Result<Option<Self>> {
        let is_settled = |index: &usize| {
            self.settled
                .as_ref()
                .is_some_and(|settled| settled.contains(index))
        };
        let wanted = wanted
            .iter()
            .copied()
            .filter(|index| !is_settled(index))
            .collect_vec();
        if wanted.is_empty() && self.settled.is_some() {
            return Ok(None);
        }
        let mut table = self.clone();
        let mut columns = table.observe(store, shards, &wanted, threads).await;
        if columns.is_err() && table.splits {
            // The fault may lie in a guess at where a row starts.
            table.splits = false;
            columns = table.observe(store, shards, &wanted, threads).await;
        }
        table.columns = columns?;
        table.declare();
        let seen = if table.layout.is_some() {
            wanted
        } else {
            table.all()
        };
        table.settled.get_or_insert_default().extend(seen);
        Ok(Some(table))
    }

    /// Whether a scan of either would give the same rows.
    pub fn reads_like(&self, other: &Self) -> bool {
        self.splits == other.splits && self.columns.reads_like(&other.columns)
    }

    async fn observe(
        &self,
        store: &Store,
        shards: &[Shard],
        wanted: &[usize],
        threads: usize,
    ) -> Result<Columns> {
        let files = shards
            .iter()
            .map(|shard| Piece::whole(shard, Vec::new()))
            .collect();
        let table = Arc::new(self.clone());
        let start = |pieces| {
            SpawnedTask::spawn(
                table
                    .clone()
                    .observe_share(store.clone(), pieces, wanted.to_vec()),
            )
        };
        let mut columns = self.columns.clone();
        // In order, so that the first fault is the one reported.
        for task in self
            .share_out(files, store, threads)
            .into_iter()
            .map(start)
            .collect_vec()
        {
            columns.merge(&task.join_unwind().await.map_err(std::io::Error::from)??);
        }
        Ok(columns)
    }

    async fn observe_share(
        self: Arc<Self>,
        store: Store,
        pieces: Vec<Piece>,
        wanted: Vec<usize>,
    ) -> Result<Columns> {
        let seen = Arc::new(parking_lot::Mutex::new(self.columns.clone()));
        let (mut pieces, mut open, columns) =
            (pieces.into_iter(), None::<(Reader, Syntax)>, seen.clone());
        let steps = store.clone().steps(move || {
            if let Some((reader, syntax)) = &mut open
                && reader
                    .next(|chunk| columns.lock().observe(chunk, syntax, &wanted))?
                    .is_some()
            {
                return Ok(Some(()));
            }
            let Some(piece) = pieces.next() else {
                return Ok(None);
            };
            let reader = self.open(&store, &piece, &Meter::default())?;
            let syntax = self.syntax(&reader, &piece.shard)?;
            open = Some((reader, syntax));
            Ok(Some(()))
        });
        steps.try_collect::<()>().await?;
        Ok(std::mem::take(&mut *seen.lock()))
    }
}
