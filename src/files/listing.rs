//! The files that a path stands for.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use datafusion::common::plan_err;
use datafusion::common::runtime::SpawnedTask;
use datafusion::error::Result;
use datafusion::execution::runtime_env::RuntimeEnv;
use futures::TryStreamExt;
use glob::{MatchOptions, Pattern};
use itertools::Itertools;
use object_store::path::Path as Key;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use serde::{Deserialize, Serialize};
use tempfile::TempPath;
use tokio::sync::Mutex;
use walkdir::WalkDir;

use super::failure::{io_failure, unreadable};
use super::format::Format;
use super::input::Store;
use super::options::Source;
use super::store::check_no_credentials;

const MATCHING: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// One of a table's files, as it was when listed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// The path as the user would write it.
    pub name: String,
    /// The part of that below the folder that the user named.
    pub below: String,
    /// The absolute path, or the key in the store.
    pub key: String,
    pub size: u64,
    pub modified: SystemTime,
    pub e_tag: Option<String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Listing {
    /// The URL of the bucket, unless the files are local.
    pub bucket: Option<String>,
    pub shards: Vec<Shard>,
    /// Files in a folder that are not taken for data.
    pub left_out: Vec<String>,
}

/// A pipe can be read only once, so each is kept in a temporary file.
#[derive(Debug, Default)]
pub struct Pipes(Mutex<HashMap<String, TempPath>>);

impl Listing {
    pub async fn new(source: &Source, pipes: &Pipes, runtime: &RuntimeEnv) -> Result<Self> {
        let mut listing = Self::default();
        for path in &source.paths {
            check_no_credentials(path)?;
            let path = path.strip_prefix("file://").unwrap_or(path);
            let bucket = path.split_once("://").map(|(scheme, rest)| {
                format!("{scheme}://{}", rest.split('/').next().unwrap_or_default())
            });
            if !listing.shards.is_empty() && bucket != listing.bucket {
                return plan_err!("the files of one table must all be local, or all in one bucket");
            }
            let found = match Store::new(bucket.as_deref(), runtime)? {
                Store::Remote(store, _) => {
                    remote(path, bucket.as_deref().unwrap_or_default(), &store)
                        .await
                        .map_err(|error| unreadable(path, error))?
                }
                Store::Local if is_pipe(path) => Found::File(pipes.keep(path).await?),
                Store::Local => local(path)?,
            };
            listing.bucket = bucket;
            listing.add(path, found, source.options.format)?;
        }
        listing.shards = listing
            .shards
            .into_iter()
            .unique_by(|shard| shard.key.clone())
            .collect();
        Ok(listing)
    }

    fn add(&mut self, path: &str, found: Found, format: Option<Format>) -> Result<()> {
        let (mut files, pattern) = match found {
            Found::File(file) => {
                self.shards.push(file);
                return Ok(());
            }
            Found::Below(files, pattern) => (files, pattern),
        };
        if let Some(log) = files.iter().find(|file| file.below.contains("_delta_log/")) {
            let cause = "this is a Delta table, whose folder also holds rows that were replaced; export it to Parquet";
            return Err(unreadable(&log.name, cause));
        }
        let hides_dots = !pattern
            .as_ref()
            .is_some_and(|it| it.as_str().starts_with('.') || it.as_str().contains("/."));
        files
            .retain(|file| !hides_dots || !file.below.split('/').any(|part| part.starts_with('.')));
        let mut aside = files
            .extract_if(.., |file| is_bookkeeping(&file.below))
            .collect_vec();
        aside.retain(|file| Format::of_name(&file.name).is_some());
        files.sort_by(|a, b| a.name.cmp(&b.name));
        let is_named = |file: &Shard| {
            pattern
                .as_ref()
                .is_some_and(|it| it.matches_with(&file.below, MATCHING))
        };
        let is_data = |file: &Shard| {
            Format::of_name(&file.name).is_some_and(|own| format.is_none_or(|it| it == own))
        };
        let has_data = files.iter().any(is_data);
        // Hadoop's `part-00000` has no extension.
        let is_bare = |file: &Shard| {
            !has_data
                && Path::new(&file.name)
                    .extension()
                    .is_none_or(|it| it == "gz")
        };
        let (taken, left): (Vec<_>, _) = files
            .into_iter()
            .partition(|file| is_named(file) || is_data(file) || is_bare(file));
        if taken.is_empty() {
            return Err(unreadable(path, "no data file is there"));
        }
        self.shards.extend(taken);
        self.left_out
            .extend(left.into_iter().chain(aside).map(|file| file.name).sorted());
        Ok(())
    }

    /// Whether `path` is one of these files, under whatever name.
    pub fn holds(&self, path: &str) -> bool {
        if self.bucket.is_some() {
            return self.shards.iter().any(|shard| shard.name == path);
        }
        let Ok(path) = fs::canonicalize(local_path(path.strip_prefix("file://").unwrap_or(path)))
        else {
            return false;
        };
        self.shards
            .iter()
            .any(|shard| fs::canonicalize(&shard.key).is_ok_and(|own| own == path))
    }
}

/// The likes of `_SUCCESS` and `_temporary/`.
fn is_bookkeeping(below: &str) -> bool {
    let is_own = |part: &str| {
        part.starts_with('_') && !part.contains('=') && Format::of_name(part).is_none()
    };
    below.split('/').any(is_own)
}

enum Found {
    File(Shard),
    /// The files in a folder, or in and below what a glob matches.
    Below(Vec<Shard>, Option<Pattern>),
}

/// A path as its folder, with the final slash, and the glob below that.
fn split_glob(path: &str) -> (String, Option<Pattern>) {
    let start = path
        .find(['*', '?', '['])
        .map(|at| path[..at].rfind('/').map_or(0, |slash| slash + 1));
    match start.and_then(|start| {
        Some((
            start,
            Pattern::new(path[start..].trim_end_matches('/')).ok()?,
        ))
    }) {
        Some((start, pattern)) => (path[..start].into(), Some(pattern)),
        None => (as_folder(path), None),
    }
}

fn as_folder(path: &str) -> String {
    format!("{}/", path.trim_end_matches('/'))
}

pub fn local_path(path: &str) -> PathBuf {
    match path.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => path.into(),
    }
}

fn is_pipe(path: &str) -> bool {
    path == "-" || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

impl Pipes {
    async fn keep(&self, path: &str) -> Result<Shard> {
        let name = if path == "-" { "standard input" } else { path };
        let mut pipes = self.0.lock().await;
        if !pipes.contains_key(path) {
            let pipe = path.to_owned();
            let kept = tempfile::NamedTempFile::with_prefix("evalql-");
            let (mut file, kept) = kept.map_err(|error| io_failure(name, error))?.into_parts();
            let copy = SpawnedTask::spawn_blocking(move || match &*pipe {
                "-" => io::copy(&mut io::stdin(), &mut file),
                pipe => io::copy(&mut File::open(pipe)?, &mut file),
            });
            let copied = copy.join_unwind().await.map_err(io::Error::from).flatten();
            copied.map_err(|error| io_failure(name, error))?;
            pipes.insert(path.into(), kept);
        }
        let kept = &pipes[path];
        fs::metadata(kept)
            .and_then(|found| local_shard(name, "", kept, &found))
            .map_err(|error| io_failure(name, error))
    }
}

fn local_shard(folder: &str, below: &str, path: &Path, found: &Metadata) -> io::Result<Shard> {
    Ok(Shard {
        name: format!("{folder}{below}"),
        below: below.into(),
        key: path.to_str().ok_or(io::ErrorKind::InvalidFilename)?.into(),
        size: found.len(),
        modified: found.modified()?,
        e_tag: None,
    })
}

fn local(path: &str) -> Result<Found> {
    let failure = |error| io_failure(path, error);
    let (folder, pattern) = match fs::metadata(local_path(path)) {
        Ok(found) if found.is_file() => {
            let shard = fs::canonicalize(local_path(path))
                .and_then(|key| local_shard(path, "", &key, &found));
            return shard.map(Found::File).map_err(failure);
        }
        Ok(_) => (as_folder(path), None),
        Err(error) => Some(split_glob(path))
            .filter(|(_, pattern)| pattern.is_some())
            .ok_or_else(|| failure(error))?,
    };
    let root = fs::canonicalize(Path::new(".").join(local_path(&folder))).map_err(failure)?;
    let tops = match &pattern {
        Some(pattern) => {
            let whole = format!("{}/{pattern}", Pattern::escape(&root.to_string_lossy()));
            let matches =
                glob::glob_with(&whole, MATCHING).map_err(|error| unreadable(path, error))?;
            matches
                .try_collect()
                .map_err(|error| unreadable(path, error))?
        }
        None => vec![root.clone()],
    };
    let mut files = Vec::new();
    for top in tops {
        let is_seen = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(top)
            .follow_links(true)
            .into_iter()
            .filter_entry(is_seen)
        {
            let entry = entry.map_err(|error| unreadable(path, error))?;
            if entry.file_type().is_file() {
                let below = entry.path().strip_prefix(&root).unwrap_or(entry.path());
                let below = below.iter().map(|part| part.to_string_lossy()).join("/");
                let found = entry.metadata().map_err(io::Error::from);
                files.push(
                    found
                        .and_then(|found| local_shard(&folder, &below, entry.path(), &found))
                        .map_err(failure)?,
                );
            }
        }
    }
    Ok(Found::Below(files, pattern))
}

async fn remote(url: &str, bucket: &str, store: &dyn ObjectStore) -> object_store::Result<Found> {
    let shard = |object: ObjectMeta, below: &str| Shard {
        name: format!("{bucket}/{}", object.location),
        below: below.into(),
        key: object.location.into(),
        size: object.size,
        modified: object.last_modified.into(),
        e_tag: object.e_tag,
    };
    let key = &url[bucket.len()..];
    let (folder, pattern) = split_glob(key);
    if !key.is_empty() && !key.ends_with('/') && !key.contains('*') {
        match store.head(&Key::parse(key)?).await {
            // Some servers show a folder as an empty object.
            Ok(object) if object.size > 0 || Format::of_name(key).is_some() => {
                return Ok(Found::File(shard(object, "")));
            }
            Ok(_) | Err(object_store::Error::NotFound { .. }) => {}
            Err(error) => return Err(error),
        }
    }
    let folder = Key::parse(folder)?;
    let mut objects = store.list(Some(&folder));
    let mut files = Vec::new();
    while let Some(object) = objects.try_next().await? {
        let below = object.location.as_ref()[folder.as_ref().len()..]
            .trim_start_matches('/')
            .to_owned();
        let mut ancestors = below
            .match_indices('/')
            .map(|(at, _)| &below[..at])
            .chain([&*below]);
        let is_marker = object.size == 0 && Format::of_name(&below).is_none();
        if !is_marker
            && pattern
                .as_ref()
                .is_none_or(|it| ancestors.any(|path| it.matches_with(path, MATCHING)))
        {
            files.push(shard(object, &below));
        }
    }
    Ok(Found::Below(files, pattern))
}
