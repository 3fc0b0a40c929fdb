//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::shell::engine::Engine;
use crate::shell::failure::{Failure, Outcome};

/// Bytes on their way to a path. Dropping this leaves the path as it was.
pub struct PendingFile {
    path: String,
    file: File,
    landing: Landing,
}

enum Landing {
    /// A hidden file beside the target takes its place in one step.
    Rename(TempPath, PathBuf),
    /// A device or a pipe, which must not be replaced, takes the bytes as they come.
    Direct,
}

impl PendingFile {
    pub fn create(path: &str) -> Outcome<Self> {
        let (file, landing) = open(Path::new(path)).map_err(|e| Failure::of_file(path, e))?;
        Ok(Self {
            path: path.into(),
            file,
            landing,
        })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn commit(self, _engine: &Engine) -> Outcome {
        match self.landing {
            Landing::Rename(draft, target) => (self.file.sync_data())
                .and_then(|()| Ok(draft.persist(target)?))
                .map_err(|error| Failure::of_file(&self.path, error)),
            Landing::Direct => Ok(()),
        }
    }
}

fn open(path: &Path) -> io::Result<(File, Landing)> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Ok((File::options().write(true).open(path)?, Landing::Direct));
    }
    // Through a link, it is the linked file that changes.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().filter(|folder| folder.is_dir());
    let folder = folder.ok_or_else(|| io::Error::other("its folder does not exist"))?;
    let (file, draft) = tempfile::Builder::new()
        .prefix(".evalql-")
        .make_in(folder, |path| File::create_new(path))?
        .into_parts();
    if let Some(old) = old {
        file.set_permissions(old.permissions())?;
    }
    Ok((file, Landing::Rename(draft, target)))
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
