//! A file that is read at given positions. A plain `File` costs six system calls for each page.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::parquet::errors::Result;
use datafusion::parquet::file::reader::{ChunkReader, Length};
use object_store::ObjectMeta;
use object_store::local::LocalFileSystem;

/// Enough for most page headers.
const HEADER_BYTES: usize = 256;

#[derive(Clone)]
pub struct SharedFile {
    file: Arc<File>,
    length: u64,
}

impl SharedFile {
    /// Opens the file, if it is still the one that was listed.
    pub fn open(listed: &ObjectMeta) -> io::Result<Self> {
        let path = LocalFileSystem::new()
            .path_to_filesystem(&listed.location)
            .map_err(io::Error::other)?;
        let file = Arc::new(File::open(path)?);
        let found = file.metadata()?;
        if (found.len(), found.modified()?) != (listed.size, listed.last_modified.into()) {
            return Err(io::Error::other(
                "the file has changed since the query began",
            ));
        }
        Ok(Self {
            length: listed.size,
            file,
        })
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Cursor>;

    fn get_read(&self, position: u64) -> Result<Self::T> {
        let file = Arc::clone(&self.file);
        Ok(BufReader::with_capacity(
            HEADER_BYTES,
            Cursor { file, position },
        ))
    }

    fn get_bytes(&self, position: u64, length: usize) -> Result<Bytes> {
        if position.saturating_add(length as u64) > self.length {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, position)?;
        Ok(bytes.into())
    }
}

pub struct Cursor {
    file: Arc<File>,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_at(buffer, self.position)?;
        self.position += length as u64;
        Ok(length)
    }
}
