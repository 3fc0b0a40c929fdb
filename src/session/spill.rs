//! Spill files for DataFusion's own sorts and joins. Like those of the metrics, they have no
//! name, so nobody else can open them and no kill leaves them behind.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::error::Result;
use datafusion::execution::{SpillFile, SpillWriter, TempFileFactory};
use futures::stream::{self, BoxStream};

use crate::summary::Error;

const READ_BYTES: usize = 128 << 10;

pub struct UnnamedFiles;

impl TempFileFactory for UnnamedFiles {
    fn create_temp_file(&self, _: &str) -> Result<Arc<dyn SpillFile>> {
        Ok(Arc::new(Unnamed(Arc::new(
            tempfile::tempfile().map_err(with_remedy)?,
        ))))
    }
}

fn with_remedy(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), Error::Spill(error).to_string())
}

struct Unnamed(Arc<File>);

impl SpillFile for Unnamed {
    fn size(&self) -> Option<u64> {
        self.0.metadata().ok().map(|metadata| metadata.len())
    }

    fn read_stream(&self) -> Result<BoxStream<'static, Result<Bytes>>> {
        let (file, mut offset) = (Arc::clone(&self.0), 0);
        let mut read = move || {
            let mut bytes = vec![0; READ_BYTES];
            let length = file.read_at(&mut bytes, offset)?;
            offset += length as u64;
            bytes.truncate(length);
            Ok((length > 0).then(|| bytes.into()))
        };
        Ok(Box::pin(stream::iter(std::iter::from_fn(move || {
            read().transpose()
        }))))
    }

    fn open_writer(&self) -> Result<Box<dyn SpillWriter>> {
        Ok(Box::new(Self(Arc::clone(&self.0))))
    }
}

impl Write for Unnamed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(with_remedy)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl SpillWriter for Unnamed {
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
