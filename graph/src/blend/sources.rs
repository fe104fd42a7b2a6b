//! What the materials of one file share: its node trees, its images and the files that it links.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::budget::Budget;
use super::file::{File, Identity, Record};
use super::scene::Scene;
use super::tree::Tree;
use crate::{Code, Diagnostic, Limits, Request, Texture, limits};

/// The most links between files that one block may follow, and the most linked files that one load
/// may open.
const MOST_HOPS: usize = 16;
const MOST_LIBRARIES: usize = 256;

/// A linked file's node groups and images, by their kind and name, as in `NTRust`.
type Library = Rc<FxHashMap<SmolStr, Record>>;

pub(super) struct Sources<'r> {
    pub(super) request: &'r Request<'r>,
    pub(super) budget: Budget,
    pub(super) scene: Scene,
    /// The texture of each image, so that materials which use the same image share its bytes.
    pub(super) textures: FxHashMap<Identity, Texture>,
    trees: FxHashMap<Identity, Result<Rc<Tree>, Diagnostic>>,
    /// The linked files. Each is kept alive, since an `Identity` holds its file's address.
    libraries: FxHashMap<PathBuf, Result<Library, Diagnostic>>,
    /// How many more bytes linked files may decompress to. Together they have the limit of one
    /// file.
    room: u64,
}

impl<'r> Sources<'r> {
    pub(super) fn new(request: &'r Request<'r>, file: &Arc<File>) -> Result<Self, Diagnostic> {
        let mut budget = Budget::new(&request.limits());
        let scene = Scene::read(file, &mut budget)?;
        let (textures, trees, libraries) = Default::default();
        let room = request.limits().file_bytes;
        Ok(Sources { request, budget, scene, textures, trees, libraries, room })
    }

    pub(super) fn tree(&mut self, record: &Record) -> Result<Rc<Tree>, Diagnostic> {
        let read = || Tree::read(record, &mut self.budget).map(Rc::new);
        self.trees.entry(record.identity()).or_insert_with(read).clone()
    }

    /// The file that a path in `file` means. Blender starts a relative one with `//`.
    pub(super) fn locate(&self, file: &File, path: &str) -> PathBuf {
        self.request.locate_from(&file.path, path.strip_prefix("//").unwrap_or(path))
    }

    /// Follows a linked block to the real one in another file. Any other block is returned as it
    /// is.
    pub(super) fn follow(&mut self, mut block: Record) -> Result<Record, Diagnostic> {
        for _ in 0..MOST_HOPS {
            let Some(link) = block.pointee("lib").filter(|_| block.kind() == "ID") else {
                return Ok(block);
            };
            let path = self.locate(link.file(), &link.text("name"));
            let found = self.library(&link, &path)?.get(&block.text("name")).cloned();
            block = found.ok_or_else(|| {
                let message = format!("`{}` has no `{}`", path.display(), block.id_name());
                Diagnostic::error(Code::UnknownName, message)
            })?;
        }
        Err(limits::nesting_error("linked files", MOST_HOPS))
    }

    fn library(&mut self, link: &Record, path: &PathBuf) -> Result<Library, Diagnostic> {
        if !self.libraries.contains_key(path) {
            let opened = self.open(link, path);
            self.libraries.insert(path.clone(), opened);
        }
        self.libraries[path].clone()
    }

    fn open(&mut self, link: &Record, path: &std::path::Path) -> Result<Library, Diagnostic> {
        if self.libraries.len() >= MOST_LIBRARIES {
            let message = format!("the file links over {MOST_LIBRARIES} others");
            return Err(Diagnostic::error(Code::Limit, message));
        }
        let limits = Limits { file_bytes: self.room, ..self.request.limits() };
        let packed = link.pointee("packedfile");
        let parsed = match packed.as_ref().and_then(packed_bytes) {
            Some(bytes) => File::parse(path, bytes, &limits),
            None => File::parse(path, &self.request.read(path)?, &limits),
        };
        // A file that fails may have expanded to any size before it did.
        let size = parsed.as_ref().map_or(self.room / 2, |file| file.size() as u64);
        self.room = self.room.saturating_sub(size);
        let file = Arc::new(parsed?);
        let blocks = ["ID", "NT", "IM"].into_iter().flat_map(|code| file.records(code));
        let name = |block: &Record| block.member("id").as_ref().unwrap_or(block).text("name");
        Ok(Rc::new(blocks.map(|block| (name(&block), block)).collect()))
    }
}

/// The contents of a file that is packed into this one.
pub(super) fn packed_bytes(packed: &Record) -> Option<&[u8]> {
    packed.bytes("data")?.get(..packed.integer("size")?.try_into().ok()?)
}
