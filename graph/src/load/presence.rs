//! Asks whether files exist, without reading them.
//!
//! A resolver that defines only `read` has the default [`Resolver::exists`], which must read the
//! file to answer. So this module marks its questions, and the default declines to answer a marked
//! one. The mark is thread-local, so that it passes through any resolver that wraps another.

use std::cell::Cell;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::Resolver;
use crate::value::tiles::cell_of;

/// The answer to whether a file exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Present,
    Absent,
    /// Only reading would tell.
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
enum Question {
    None,
    Open,
    Declined,
}

thread_local! {
    static QUESTION: Cell<Question> = const { Cell::new(Question::None) };
}

/// Restores the thread's outer question, even if a resolver panics.
struct Asking(Question);

impl Drop for Asking {
    fn drop(&mut self) {
        QUESTION.set(self.0);
    }
}

/// Whether the resolver has a file.
pub(crate) fn of_file(resolver: &dyn Resolver, path: &Path) -> Presence {
    let _asking = Asking(QUESTION.replace(Question::Open));
    match (resolver.exists(path), QUESTION.get()) {
        (_, Question::Declined) => Presence::Unknown,
        (true, _) => Presence::Present,
        (false, _) => Presence::Absent,
    }
}

/// For the default [`Resolver::exists`]: declines the thread's question, if it has one.
pub(super) fn decline() -> bool {
    let is_asked = QUESTION.get() != Question::None;
    if is_asked {
        QUESTION.set(Question::Declined);
    }
    is_asked
}

/// Whether the resolver has an image, or a tile of the set that the path names.
pub(crate) fn of_image(resolver: &dyn Resolver, path: &Path) -> Presence {
    let Some((_, first)) = crate::tiles(path).next() else { return of_file(resolver, path) };
    #[cfg(feature = "usd")]
    if crate::usd::package::around(path)
        .is_some_and(|file| of_file(resolver, file) != Presence::Absent)
    {
        return Presence::Unknown;
    }
    match listed_tiles(resolver, path) {
        Ok(Some(tiles)) if tiles.is_empty() => Presence::Absent,
        Ok(Some(_)) => Presence::Present,
        // Without a list, only the first tile is asked for. The other 99 are left to whoever reads
        // the image.
        _ if of_file(resolver, &first) == Presence::Present => Presence::Present,
        _ => Presence::Unknown,
    }
}

/// Whether the resolver is known to lack an image, or every tile of a set. A loader warns of just those.
pub fn lacks_image(resolver: &dyn Resolver, path: &Path) -> bool {
    // A file may have `<UDIM>` in its own name.
    let is_set = crate::tiles(path).next().is_some();
    of_image(resolver, path) == Presence::Absent
        && (!is_set || of_file(resolver, path) != Presence::Present)
}

/// The column and the row of a tile, and its file.
pub type Tile = ([u32; 2], PathBuf);

/// The tiles of a set that the resolver has, or `None` if it cannot list them. It fails only while
/// the list has not arrived.
pub fn listed_tiles(resolver: &dyn Resolver, set: &Path) -> io::Result<Option<Vec<Tile>>> {
    let listed = match resolver.list(set) {
        Ok(files) if files.iter().any(|file| file == set) => Ok(files),
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Err(error),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(error),
        _ => resolver.list(folder_of_set(set)),
    };
    match listed {
        Ok(files) => {
            let tiles = files.into_iter().filter_map(|file| Some((cell_of(set, &file)?, file)));
            let mut tiles: Vec<Tile> = tiles.collect();
            tiles.sort_by_key(|&([column, row], _)| (row, column));
            tiles.dedup();
            Ok(Some(tiles))
        }
        Err(error) => match error.kind() {
            io::ErrorKind::WouldBlock => Err(error),
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Ok(Some(Vec::new())),
            _ => Ok(None),
        },
    }
}

/// What the built-in resolvers list for a set of tiles: its own path, then each tile that exists.
/// `names_in` gives the names that a folder has, so that a tile in any row is found.
pub(super) fn list_set(
    resolver: &dyn Resolver,
    set: &Path,
    names_in: impl Fn(&Path) -> Vec<OsString>,
) -> Option<Vec<PathBuf>> {
    crate::tiles(set).next()?;
    let files: Vec<PathBuf> = match set.parent().filter(|&folder| folder == folder_of_set(set)) {
        Some(folder) => names_in(folder).into_iter().map(|name| set.with_file_name(name)).collect(),
        None => crate::tiles(set).map(|(_, tile)| tile).collect(),
    };
    let tiles =
        files.into_iter().filter(|file| cell_of(set, file).is_some() && resolver.exists(file));
    Some(std::iter::once(set.to_owned()).chain(tiles).collect())
}

/// The innermost folder that holds every tile. A folder's name may have the tile's number too.
fn folder_of_set(set: &Path) -> &Path {
    set.ancestors().find(|folder| crate::tiles(folder).next().is_none()).unwrap_or(Path::new(""))
}
