//! The bytes of a file, wherever it is and however it is packed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::{Buf, Bytes};
use datafusion::common::runtime::SpawnedTask;
use datafusion::datasource::file_format::file_compression_type::FileCompressionType;
use datafusion::error::Result;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, stream};
use object_store::path::Path as Key;
use object_store::{GetOptions, ObjectStore};
use tokio::runtime::Handle;

use super::listing::Shard;

/// Requests to a store start small, since often only a header is wanted, and double.
const FIRST_BLOCK: u64 = 512 << 10;
const LARGEST_BLOCK: u64 = 4 << 20;

pub type Input = Box<dyn Read + Send>;

/// A count of the bytes that were read.
pub type Meter = Arc<AtomicU64>;

#[derive(Clone)]
pub enum Store {
    Local,
    Remote(Arc<dyn ObjectStore>, Handle),
}

impl Store {
    pub fn new(bucket: Option<&str>, runtime: &RuntimeEnv) -> Result<Self> {
        Ok(match bucket {
            Some(url) => Self::Remote(
                runtime.object_store(ObjectStoreUrl::parse(url)?)?,
                Handle::current(),
            ),
            None => Self::Local,
        })
    }

    /// Runs work that reads. Local files keep a core busy, but a store would block it.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match self {
            Self::Local => work(),
            Self::Remote(..) => SpawnedTask::spawn_blocking(work)
                .join_unwind()
                .await
                .map_err(io::Error::from)?,
        }
    }

    /// Runs such work in steps, between which it can be cancelled, until one yields nothing.
    pub fn steps<T: Send + 'static>(
        self,
        step: impl FnMut() -> Result<Option<T>> + Send + 'static,
    ) -> impl Stream<Item = Result<T>> + Send {
        stream::try_unfold((self, step), |(store, mut step)| async move {
            tokio::task::yield_now().await;
            let (item, step) = store.run(move || Ok((step()?, step))).await?;
            Ok(item.map(|item| (item, (store, step))))
        })
    }

    /// A range of a file's bytes as they are stored.
    pub fn bytes(&self, shard: &Shard, range: Range<u64>, meter: &Meter) -> io::Result<Input> {
        let bytes: Input = match self {
            Self::Local => {
                let mut file = File::open(&shard.key)?;
                let found = file.metadata()?;
                if (found.len(), found.modified()?) != (shard.size, shard.modified) {
                    return Err(io::Error::other(
                        "the file has changed since the query began",
                    ));
                }
                file.seek(SeekFrom::Start(range.start))?;
                Box::new(file.take(range.end - range.start))
            }
            Self::Remote(store, handle) => {
                Box::new(Download::new(store.clone(), handle.clone(), shard, range)?)
            }
        };
        Ok(Box::new(Metered(bytes, meter.clone())))
    }

    /// A whole file as UTF-8, and whether that is also how it is stored.
    pub fn text(
        &self,
        shard: &Shard,
        encoding: Option<&str>,
        meter: &Meter,
    ) -> io::Result<(Input, bool)> {
        let mut stored = BufReader::new(self.bytes(shard, 0..shard.size, meter)?);
        let start = stored.fill_buf()?;
        let compression = match start {
            [0x1F, 0x8B, ..] => FileCompressionType::GZIP,
            [0x28, 0xB5, 0x2F, 0xFD, ..] => FileCompressionType::ZSTD,
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => FileCompressionType::BZIP2,
            [0xFD, b'7', b'z', b'X', b'Z', ..] => FileCompressionType::XZ,
            _ => FileCompressionType::UNCOMPRESSED,
        };
        let is_wide = Encoding::for_bom(start).is_some_and(|(marked, _)| marked != UTF_8);
        if !compression.is_compressed() && !is_wide && encoding.is_none() {
            return Ok((Box::new(stored), true));
        }
        let text = DecodeReaderBytesBuilder::new()
            .encoding(encoding.and_then(|label| Encoding::for_label(label.as_bytes())))
            .bom_override(true)
            .utf8_passthru(encoding.is_none())
            .build(compression.convert_read(stored)?);
        Ok((Box::new(text), false))
    }
}

struct Metered(Input, Meter);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

/// An object in blocks, so that no request stays open while a query is busy elsewhere.
struct Download {
    handle: Handle,
    blocks: BoxStream<'static, io::Result<Bytes>>,
    block: Bytes,
}

impl Download {
    fn new(
        store: Arc<dyn ObjectStore>,
        handle: Handle,
        shard: &Shard,
        range: Range<u64>,
    ) -> io::Result<Self> {
        let (key, e_tag) = (
            Key::parse(&shard.key).map_err(io::Error::other)?,
            shard.e_tag.clone(),
        );
        let first = range.start..range.start + FIRST_BLOCK;
        let next = |last: &Range<u64>| {
            Some(last.end..last.end + (2 * (last.end - last.start)).min(LARGEST_BLOCK))
        };
        let blocks = std::iter::successors(Some(first), next)
            .take_while(move |block| block.start < range.end);
        let fetch = move |block: Range<u64>| {
            let (store, key) = (store.clone(), key.clone());
            let options = GetOptions {
                range: Some((block.start..block.end.min(range.end)).into()),
                if_match: e_tag.clone(),
                ..GetOptions::default()
            };
            let task =
                SpawnedTask::spawn(
                    async move { store.get_opts(&key, options).await?.bytes().await },
                );
            async { task.join_unwind().await?.map_err(io::Error::other) }
        };
        Ok(Self {
            handle,
            blocks: stream::iter(blocks).map(fetch).buffered(2).boxed(),
            block: Bytes::new(),
        })
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.is_empty() {
            self.block = self
                .handle
                .block_on(self.blocks.next())
                .transpose()?
                .unwrap_or_default();
        }
        (&mut self.block).reader().read(buffer)
    }
}
