//! Output that appears whole or not at all: it is written to a hidden folder, then put in place.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use datafusion::common::{exec_datafusion_err, exec_err};
use datafusion::error::Result;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, future};
use object_store::ObjectStore;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use url::Url;

use crate::Session;
use crate::files::{check_no_credentials, local_path};

/// Files on their way to a path or a URL. Dropping this leaves that place as it was.
pub struct Draft {
    name: String,
    folder: TempDir,
    target: Target,
}

enum Target {
    Local(PathBuf),
    Remote(Arc<dyn ObjectStore>, Key),
}

impl Session {
    /// Starts a file or a folder at `path`.
    pub(crate) fn draft(&self, path: &str) -> Result<Draft> {
        check_no_credentials(path)?;
        self.refuse_input(path)?;
        let target = match path.trim_start_matches("file://").split_once("://") {
            Some((_, rest)) => {
                let url =
                    Url::parse(path).map_err(|error| exec_datafusion_err!("{path}: {error}"))?;
                let store = self
                    .context
                    .runtime_env()
                    .object_store_registry
                    .get_store(&url)?;
                let key = rest.split_once('/').map_or("", |(_, key)| key);
                Target::Remote(store, Key::parse(key)?)
            }
            None => {
                let path = local_path(path.trim_start_matches("file://"));
                // Through a link, it is the linked file that changes.
                Target::Local(fs::canonicalize(&path).or_else(|_| std::path::absolute(path))?)
            }
        };
        // A rename is one step only within a file system.
        let near = match &target {
            Target::Local(path) => path.ancestors().find(|folder| folder.is_dir()),
            Target::Remote(..) => None,
        };
        // The engine would resolve `link/..` as text.
        let near = fs::canonicalize(near.unwrap_or(&std::env::temp_dir()));
        let folder = near.and_then(|near| TempDir::with_prefix_in(".evalql-", near));
        Ok(Draft {
            name: path.into(),
            folder: folder.map_err(|error| exec_datafusion_err!("{path}: {}", error.kind()))?,
            target,
        })
    }

    /// Puts a draft that is one file in its place.
    pub(crate) async fn publish(&self, draft: &Draft) -> Result<()> {
        self.refuse_input(&draft.name)?;
        draft.publish_part(&draft.path(), &Key::ROOT).await?;
        self.written.lock().push(draft.name.clone());
        Ok(())
    }

    /// A result of this session's own may be looked at and written again; other inputs may not.
    fn refuse_input(&self, path: &str) -> Result<()> {
        if self.has_read(path) && !self.written.lock().iter().any(|own| own == path) {
            return exec_err!("{path} is an input, and would be lost; write to another file");
        }
        Ok(())
    }
}

impl Draft {
    /// Where to write the file, or the folder, in the meantime.
    pub fn path(&self) -> PathBuf {
        self.folder.path().join("draft")
    }

    pub fn is_for_folder(&self) -> bool {
        self.name.ends_with('/') || matches!(&self.target, Target::Local(path) if path.is_dir())
    }

    /// The files that the target folder holds now, by their paths below it, less hidden ones.
    pub fn existing(&self) -> Result<BoxStream<'static, Result<Key>>> {
        let (files, skipped) = match &self.target {
            Target::Local(path) if !path.is_dir() => return Ok(futures::stream::empty().boxed()),
            Target::Local(path) => (LocalFileSystem::new_with_prefix(path)?.list(None), 0),
            Target::Remote(store, key) => (store.list(Some(key)), key.parts_count()),
        };
        let is_hidden = |name: &str| name.starts_with(['.', '_']) && !name.contains('=');
        let is_seen = move |key: &Key| !key.as_ref().split('/').any(is_hidden);
        Ok(files
            .map_ok(move |file| file.location.parts().skip(skipped).collect())
            .try_filter(move |key| future::ready(is_seen(key)))
            .err_into()
            .boxed())
    }

    /// Puts a written file at `below` in the target, in one step, over any that is there.
    pub async fn publish_part(&self, file: &Path, below: &Key) -> Result<()> {
        let outcome = match &self.target {
            Target::Local(path) => {
                let mut path = path.clone();
                path.extend(below.parts().map(|part| part.as_ref().to_owned()));
                rename(file, &path)
            }
            Target::Remote(store, key) => {
                let key = key.parts().chain(below.parts()).collect();
                upload(file, BufWriter::new(store.clone(), key)).await
            }
        };
        outcome.map_err(|error| exec_datafusion_err!("{}: {error}", self.name))
    }
}

fn rename(file: &Path, target: &Path) -> io::Result<()> {
    fs::File::open(file)?.sync_data()?;
    if let Ok(old) = fs::metadata(target) {
        fs::set_permissions(file, old.permissions())?;
    }
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(file, target)
}

async fn upload(file: &Path, mut object: BufWriter) -> io::Result<()> {
    tokio::io::copy(&mut tokio::fs::File::open(file).await?, &mut object).await?;
    object.shutdown().await
}
