//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};

use crate::session::draft::Draft;
use crate::shell::engine::Engine;
use crate::shell::failure::{Failure, Outcome};

/// Bytes on their way to a path. Dropping this leaves the path as it was.
pub struct PendingFile {
    path: String,
    file: File,
    /// A device or a pipe has none: it must not be replaced, and takes the bytes as they come.
    draft: Option<Draft>,
}

impl PendingFile {
    pub fn create(engine: &Engine, path: &str) -> Outcome<Self> {
        let is_special = fs::metadata(path).is_ok_and(|old| !old.is_file());
        let draft = (!is_special)
            .then(|| engine.session().draft(path))
            .transpose()?;
        let file = File::create(draft.as_ref().map_or(path.into(), Draft::path));
        Ok(Self {
            path: path.into(),
            file: file.map_err(|error| Failure::of_file(path, error))?,
            draft,
        })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn commit(self, engine: &Engine) -> Outcome {
        let Some(draft) = self.draft else {
            return Ok(());
        };
        drop(self.file);
        if engine.has_read(&self.path) {
            return Err(Failure::of_file(
                &self.path,
                "this is an input, and would be lost",
            ));
        }
        Ok(engine.wait(|session| async move { session.publish(&draft).await })??)
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
