//! `.usdz` packages. Each is shown as a folder, so `chair.usdz/wood.png` is a path like any other.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::load::paths::normalize;
use crate::value::tiles::cell_of;
use crate::{Code, Diagnostic, Limits, Resolver, Texture, limits};

/// The files of a package by their paths, in its own order.
pub(crate) type Entries = IndexMap<PathBuf, Vec<u8>>;

pub(super) const MAGIC: &[u8] = b"PK\x03\x04";

/// The outermost package that a path leads into.
pub(crate) fn around(path: &Path) -> Option<&Path> {
    let is_package =
        |own: &&Path| own.extension().is_some_and(|own| own.eq_ignore_ascii_case("usdz"));
    path.ancestors().skip(1).filter(is_package).last()
}

/// Unpacks at most `room` bytes from a package, and subtracts them from `room`.
pub(crate) fn unpack(path: &Path, bytes: &[u8], room: &mut u64) -> Result<Entries, Diagnostic> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Diagnostic::error(Code::Syntax, format!("this USD package is damaged: {cause}"))
            .with_help("copy or export the file again")
    };
    let mut archive =
        zip::ZipArchive::new(io::Cursor::new(bytes)).map_err(|error| damaged(&error))?;
    let mut entries = Entries::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(|error| damaged(&error))?;
        let name = normalize(&path.join(entry.name().replace('\\', "/")));
        if entry.is_dir() || !name.starts_with(normalize(path)) {
            continue;
        }
        let mut contents = Vec::new();
        entry
            .take(room.saturating_add(1))
            .read_to_end(&mut contents)
            .map_err(|error| damaged(&error))?;
        let Some(left) = room.checked_sub(contents.len() as u64) else {
            let message =
                format!("the packages hold more than the {} that are left", limits::size(*room));
            *room = 0;
            return Err(Diagnostic::error(Code::Limit, message)
                .with_help("unpack them, or raise the limit `file_bytes`"));
        };
        *room = left;
        entries.insert(name, contents);
    }
    Ok(entries)
}

/// The host's resolver, and the files of the packages that one load has opened.
pub(super) struct Packages {
    outer: Arc<dyn Resolver>,
    opened: Mutex<Opened>,
}

struct Opened {
    entries: Entries,
    /// The textures that have been embedded, so that copies of one share its bytes.
    embedded: FxHashMap<PathBuf, Texture>,
    room: u64,
}

impl Packages {
    pub(super) fn new(outer: Arc<dyn Resolver>) -> Packages {
        let room = outer.limits().file_bytes;
        let opened = Opened { entries: Entries::new(), embedded: FxHashMap::default(), room };
        Packages { outer, opened: opened.into() }
    }

    /// Adds the files of a package, and gives the path of the first, which is its root layer.
    pub(super) fn open(&self, path: &Path, bytes: &[u8]) -> Result<PathBuf, Diagnostic> {
        let mut opened = self.opened();
        let entries = unpack(path, bytes, &mut opened.room)?;
        let first = entries.keys().next().cloned().ok_or_else(|| {
            Diagnostic::error(Code::Incomplete, "this USD package is empty")
                .with_help("export it again")
        })?;
        opened.entries.extend(entries);
        Ok(first)
    }

    /// The same texture with its bytes, if it is a file of a package. A set of tiles keeps its path.
    pub(super) fn embed(&self, texture: &Texture) -> Option<Texture> {
        let (Opened { entries, embedded, .. }, path) = (&mut *self.opened(), texture.path());
        let bytes = entries.get(path)?;
        // A pack tells images apart by their names, so those must not depend on where the package is.
        let name =
            around(path).and_then(|own| path.strip_prefix(own.parent()?).ok()).unwrap_or(path);
        let own = embedded
            .entry(path.to_owned())
            .or_insert_with(|| Texture::embedded(name, bytes.clone()));
        Some(own.clone().encoded_as(texture))
    }

    /// Whether an image, or every tile of a set, is known to be absent.
    pub(super) fn lacks_image(&self, path: &Path) -> bool {
        if !self.is_inside(path) {
            return crate::lacks_image(self, path);
        }
        !self.exists(path)
            && !self.opened().entries.keys().any(|file| cell_of(path, file).is_some())
    }

    fn opened(&self) -> MutexGuard<'_, Opened> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_inside(&self, path: &Path) -> bool {
        around(path)
            .is_some_and(|package| self.opened().entries.keys().any(|own| own.starts_with(package)))
    }
}

impl Resolver for Packages {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if !self.is_inside(path) {
            return self.outer.read(path);
        }
        self.opened().entries.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn exists(&self, path: &Path) -> bool {
        if self.is_inside(path) {
            self.opened().entries.contains_key(path)
        } else {
            self.outer.exists(path)
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.outer.list(folder)
    }

    fn normalize(&self, path: &Path) -> PathBuf {
        self.outer.normalize(path)
    }

    fn in_other_case(&self, absent: &Path) -> Option<PathBuf> {
        self.outer.in_other_case(absent)
    }

    fn version(&self, path: &Path) -> Option<u64> {
        self.outer.version(path)
    }

    fn limits(&self) -> Limits {
        self.outer.limits()
    }
}
