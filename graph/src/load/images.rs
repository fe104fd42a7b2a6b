//! Finds and reads the files of a texture. Whatever decodes images gets their bytes here.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use super::Resolver;
use super::presence::{self, Presence};
use crate::{Diagnostic, Diagnostics, Texture};

/// The files of one texture.
pub enum ImageFiles<'t> {
    /// One file, or why it cannot be read.
    Single(PathBuf, io::Result<Cow<'t, [u8]>>),
    /// The tiles of a set. There is at least one.
    Tiles(PathBuf, Vec<TileFile>),
}

/// One file of a set of tiles.
pub struct TileFile {
    /// Its column and its row.
    pub cell: [u32; 2],
    /// What the resolver calls it.
    pub path: PathBuf,
    /// The file's contents, or `None` if it is to be read again, as for a broken file or a very
    /// large set.
    bytes: Option<Vec<u8>>,
}

impl TileFile {
    /// Its contents.
    pub fn read(&self, resolver: &dyn Resolver) -> io::Result<Cow<'_, [u8]>> {
        match &self.bytes {
            Some(bytes) => Ok(bytes.into()),
            None => resolver.read(&self.path).map(Into::into),
        }
    }
}

impl<'t> ImageFiles<'t> {
    /// Reads the file or the tiles of a texture, from the first of its paths that has any. It fails
    /// only while files have not arrived, since a later path must not be taken in their place.
    pub fn read(texture: &'t Texture, resolver: &dyn Resolver) -> Result<Self, Diagnostics> {
        if let Some(image) = texture.packed() {
            let bytes = match image.read_first() {
                Err(error) if error.pending().is_some() => return Err(error.into()),
                read => read.map(Into::into).map_err(|error| io::Error::other(error.message())),
            };
            return Ok(ImageFiles::Single(texture.path().to_owned(), bytes));
        }
        if let Some(bytes) = texture.contents() {
            return Ok(ImageFiles::Single(texture.path().to_owned(), Ok(bytes.into())));
        }
        let own = ImageFiles::at(texture.path(), resolver)?;
        if own.exist() {
            return Ok(own);
        }
        for path in texture.fallbacks() {
            let files = ImageFiles::at(path, resolver)?;
            if files.exist() {
                return Ok(files);
            }
        }
        Ok(own)
    }

    /// The path of the file, or of the set.
    pub fn path(&self) -> &Path {
        let (ImageFiles::Single(path, _) | ImageFiles::Tiles(path, _)) = self;
        path
    }

    fn exist(&self) -> bool {
        !matches!(self, ImageFiles::Single(_, Err(_)))
    }

    fn at(path: &Path, resolver: &dyn Resolver) -> Result<Self, Diagnostics> {
        let is_set = crate::tiles(path).next().is_some();
        #[cfg(feature = "usd")]
        if is_set && let Some(tiles) = packaged_tiles(path, resolver)? {
            return Ok(ImageFiles::Tiles(path.to_owned(), tiles));
        }
        if is_set {
            let listed = presence::listed_tiles(resolver, path);
            let listed = listed.map_err(|_| Diagnostic::not_yet(path))?;
            let tiles = read_tiles(path, listed, resolver)?;
            if !tiles.is_empty() {
                return Ok(ImageFiles::Tiles(path.to_owned(), tiles));
            }
        }
        match resolver.read(path) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                Err(Diagnostic::not_yet(path).into())
            }
            bytes => Ok(ImageFiles::Single(path.to_owned(), bytes.map(Into::into))),
        }
    }
}

/// The tiles of a set whose path leads into a `.usdz` file. A texture can embed only one file.
#[cfg(feature = "usd")]
fn packaged_tiles(
    set: &Path,
    resolver: &dyn Resolver,
) -> Result<Option<Vec<TileFile>>, Diagnostic> {
    use crate::usd::package;

    let Some(file) = package::around(set) else { return Ok(None) };
    let room = &mut resolver.limits().file_bytes;
    let entries =
        match super::read(resolver, file).and_then(|bytes| package::unpack(file, &bytes, room)) {
            Err(error) if error.pending().is_some() => return Err(error),
            entries => entries.unwrap_or_default(),
        };
    let tile = |(path, bytes): (PathBuf, _)| {
        Some(TileFile { cell: crate::value::tiles::cell_of(set, &path)?, path, bytes: Some(bytes) })
    };
    let mut tiles: Vec<TileFile> = entries.into_iter().filter_map(tile).collect();
    tiles.sort_by_key(|tile| (tile.cell[1], tile.cell[0]));
    Ok((!tiles.is_empty()).then_some(tiles))
}

/// Asks for every tile before any is decoded, so that an asynchronous source fetches them together.
fn read_tiles(
    set: &Path,
    listed: Option<Vec<presence::Tile>>,
    resolver: &dyn Resolver,
) -> Result<Vec<TileFile>, Diagnostics> {
    let is_listed = listed.is_some();
    let (mut tiles, mut pending) = (Vec::new(), Diagnostics::default());
    let mut room = resolver.limits().file_bytes;
    for (cell, path) in listed.unwrap_or_else(|| crate::tiles(set).collect()) {
        let presence =
            if is_listed { Presence::Present } else { presence::of_file(resolver, &path) };
        if presence == Presence::Absent {
            continue;
        }
        match resolver.read(&path) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                pending.push(Diagnostic::not_yet(&path));
            }
            Err(_) if presence == Presence::Unknown => {}
            read => {
                let bytes = read.ok().filter(|bytes| bytes.len() as u64 <= room);
                room -= bytes.as_ref().map_or(0, |bytes| bytes.len() as u64);
                tiles.push(TileFile { cell, path, bytes });
            }
        }
    }
    if pending.is_empty() { Ok(tiles) } else { Err(pending) }
}
