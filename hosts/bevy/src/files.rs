//! Bevy's asset sources, which are asynchronous, as one of matgraph's resolvers.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy::asset::io::{AssetReaderError, Reader};
use bevy::asset::{AssetLoader, AssetPath, AssetServerMode, LoadContext};
use bevy::prelude::*;
use matgraph_store::files::Resolver;

/// The files that one load has fetched so far. For any other, it answers "not yet".
#[derive(Default)]
pub(crate) struct FetchedFiles(Mutex<HashMap<PathBuf, io::Result<Vec<u8>>>>);

impl FetchedFiles {
    pub(crate) fn insert(&self, path: &Path, answer: io::Result<Vec<u8>>) {
        self.answers().insert(path.to_owned(), answer);
    }

    /// The files that were there.
    pub(crate) fn found(&self) -> Vec<PathBuf> {
        let answers = self.answers();
        answers.iter().filter(|(_, answer)| answer.is_ok()).map(|(path, _)| path.clone()).collect()
    }

    fn answers(&self) -> MutexGuard<'_, HashMap<PathBuf, io::Result<Vec<u8>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Resolver for FetchedFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.answers().get(path) {
            Some(Ok(bytes)) => Ok(bytes.clone()),
            Some(Err(error)) => Err(io::Error::new(error.kind(), error.to_string())),
            None => Err(ErrorKind::WouldBlock.into()),
        }
    }
}

/// The path by which matgraph knows an asset. A named source is its first folder, as in
/// `embedded:/wood.mtlx`, so that the files which a material names come from the same source.
pub(crate) fn file_path(asset: &AssetPath<'_>) -> PathBuf {
    match asset.source().as_str() {
        Some(source) => Path::new(&format!("{source}:")).join(asset.path()),
        None => asset.path().to_owned(),
    }
}

/// The reverse of [`file_path`]. A material may come from a stranger, so it cannot leave its source.
pub(crate) fn asset_path(file: &Path) -> io::Result<AssetPath<'static>> {
    let mut parts = file.components();
    let source = match parts.next() {
        Some(Component::Normal(first)) => first.to_str().and_then(|name| name.strip_suffix(':')),
        _ => None,
    };
    let asset = match source {
        Some(name) => AssetPath::from(parts.as_path().to_owned()).with_source(name.to_owned()),
        None => AssetPath::from(file.to_owned()),
    };
    if asset.is_unapproved() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is outside the asset folder"));
    }
    Ok(asset)
}

pub(crate) fn io_error(error: AssetReaderError) -> io::Error {
    match error {
        AssetReaderError::NotFound(_) | AssetReaderError::HttpError(404) => {
            io::Error::new(ErrorKind::NotFound, "there is no such file")
        }
        other => io::Error::other(other),
    }
}

/// Reads a file outside any loader.
pub(crate) async fn read(server: &AssetServer, file: &Path) -> io::Result<Vec<u8>> {
    let asset = asset_path(file)?;
    let source = server.get_source(asset.source()).map_err(io::Error::other)?;
    let reader = match server.mode() {
        AssetServerMode::Unprocessed => source.reader(),
        AssetServerMode::Processed => source.processed_reader().map_err(io::Error::other)?,
    };
    let mut bytes = Vec::new();
    reader.read(asset.path()).await.map_err(io_error)?.read_to_end(&mut bytes).await?;
    Ok(bytes)
}

/// An empty asset at the path of an image. Bevy reloads it when the file is saved, and that event
/// is all that it is for.
#[derive(Asset, TypePath)]
pub(crate) struct WatchedFile;

#[derive(TypePath)]
pub(crate) struct WatchedFileLoader;

impl AssetLoader for WatchedFileLoader {
    type Asset = WatchedFile;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        _reader: &mut dyn Reader,
        _settings: &(),
        _context: &mut LoadContext<'_>,
    ) -> io::Result<WatchedFile> {
        Ok(WatchedFile)
    }
}
