//! Reads and writes packs: `.mglib` files with a game's graphs, materials and images.
//!
//! - The graphs are the truth. The cache belongs to the compiler, and is opaque bytes here.
//! - Every released pack must keep opening, so the types of `stored.rs` only grow.
//! - Opening a pack of format 2 reads only its index. Each part is read, and its checksum tested,
//!   when it is needed.
//! - A pack may come from a stranger, so any bytes must give a material or an error.

mod container;
mod images;
mod layout;
mod names;
mod opening;
mod read;
pub mod stored;
mod write;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub use self::container::PartFile;
pub(crate) use self::container::is_pack;
pub use self::images::{PackedImage, parts_of};
pub use self::layout::Layout;
pub(crate) use self::names::unique_names;
pub use self::names::{MaterialFile, distinct_paths};
use self::stored::Part;
pub use self::write::{PackWriter, store};
use crate::{
    Code, Diagnostic, Diagnostics, Document, Graph, Limits, Material, NodeDef, Request, Resolver,
    Texture,
};

/// An open `.mglib` file. A material is read and decoded when it is asked for, and an image when it
/// is drawn. The file stays open while a clone of the pack or a texture from it lives.
///
/// ```
/// use matgraph::packing::Packer;
/// use matgraph::{GraphBuilder, Pack, Value};
///
/// let g = GraphBuilder::new("plastic");
/// g.surface().roughness(g.param("roughness", 0.3));
/// let (bytes, _) = Packer::default().pack(&[("plastic.mat.toml".into(), g.finish()?.into())], None)?;
///
/// let pack = Pack::from_bytes("game.mglib", bytes)?;
/// assert!(pack.names().eq(["plastic"]));
/// assert_eq!(pack.material("plastic")?.get("roughness")?, &Value::Float(0.3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Pack(Arc<OpenPack>);

struct OpenPack {
    file: Arc<PartFile>,
    limits: Limits,
    /// A hash of the head, which identifies a file of format 2, since the head has every part's
    /// checksum.
    head_hash: Option<blake3::Hash>,
    graphs: Vec<GraphEntry>,
    materials: Vec<MaterialEntry>,
    images: BTreeMap<SmolStr, Texture>,
    cache_part: Part,
    by_name: OnceLock<FxHashMap<SmolStr, usize>>,
    /// The index of each decoded graph, by the graph's address.
    graph_indices: Mutex<FxHashMap<usize, u32>>,
}

struct GraphEntry {
    part: Part,
    /// The names of the graph's outputs. Format 1 does not list them.
    outputs: Option<Vec<SmolStr>>,
    decoded: OnceLock<Result<DecodedGraph, Diagnostic>>,
}

struct DecodedGraph {
    graph: Arc<Graph>,
    as_node: OnceLock<Result<Arc<NodeDef>, Diagnostic>>,
}

struct MaterialEntry {
    /// The material's file, as [`MaterialFile::distinct_path`] has it.
    file: SmolStr,
    name: SmolStr,
    graph: u32,
    part: Part,
}

const UNPOISONED: &str = "nothing panics under the lock";

fn malformed(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("this library is malformed: {cause}"))
        .with_help("use a newer matgraph, or pack it again with this one")
}

impl Pack {
    /// Opens a library, and reads its index. A damaged part is an error when it is read.
    pub fn load(path: impl AsRef<Path>, resolver: &dyn Resolver) -> Result<Pack, Diagnostic> {
        let path = path.as_ref();
        let file =
            resolver.open(path).map_err(|error| crate::load::unopened(resolver, path, &error))?;
        Pack::open(path, file, resolver.limits())
    }

    /// As [`load`](Pack::load), from memory and within the default limits. `path` appears in messages.
    pub fn from_bytes(path: impl AsRef<Path>, bytes: Vec<u8>) -> Result<Pack, Diagnostic> {
        Pack::open(path.as_ref(), Arc::new(bytes), Limits::default())
    }

    /// The name of each material. Where several had one name, theirs are `relative/path#name`.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.materials.iter().map(|entry| entry.name.as_str())
    }

    /// A material, by its name here or by `relative/path#name`. The path may start with the folders
    /// that were packed.
    pub fn material(&self, name: &str) -> Result<Material, Diagnostics> {
        let found = self.position(name).ok_or_else(|| {
            let alike: Vec<&str> = self
                .names()
                .filter(|full| full.strip_suffix(name).is_some_and(|file| file.ends_with('#')))
                .take(20)
                .collect();
            match alike[..] {
                [] => Diagnostic::error(
                    Code::UnknownName,
                    format!("the library has no material `{name}`"),
                )
                .suggest(name, self.names()),
                _ => Diagnostic::error(
                    Code::UnknownName,
                    format!("several materials are called `{name}`"),
                )
                .with_help(format!("name one of: {}", alike.join(", "))),
            }
        });
        self.decode(found.map_err(|diagnostic| diagnostic.in_file(&self.0.file.path))?)
    }

    /// Every material, in the order of the names.
    pub fn materials(&self) -> impl Iterator<Item = Result<Material, Diagnostics>> {
        (0..self.0.materials.len()).map(|index| self.decode(index))
    }

    fn decode(&self, index: usize) -> Result<Material, Diagnostics> {
        self.read_material(&self.0.materials[index])
            .map_err(|diagnostic| diagnostic.in_file(&self.0.file.path).into())
    }

    /// A hash of the graphs and the materials, which name their images by their contents.
    #[doc(hidden)]
    pub fn contents_hash(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for part in self.small_parts() {
            hasher.update(&part.checksum);
        }
        hasher.finalize()
    }

    /// The bytes of the compiler's cache. They are empty if it cannot be read, since the graphs are
    /// enough.
    #[doc(hidden)]
    pub fn cache(&self) -> Vec<u8> {
        // The cache holds WGSL, which nothing checks against the graphs.
        if !self.0.limits.allows_wgsl {
            return Vec::new();
        }
        self.0.file.read(&self.0.cache_part, "its cache").unwrap_or_default()
    }

    /// The image of this name.
    #[doc(hidden)]
    pub fn image(&self, name: &str) -> Option<Texture> {
        self.0.images.get(name).cloned()
    }

    /// Which of the pack's graphs this is.
    #[doc(hidden)]
    pub fn index_of(&self, graph: &Arc<Graph>) -> Option<u32> {
        self.0.graph_indices.lock().expect(UNPOISONED).get(&Arc::as_ptr(graph).addr()).copied()
    }

    #[doc(hidden)]
    pub fn has_clones(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// The one material with an output that `element` names, as `material/output` or alone.
    fn find_output<'e>(&self, element: &'e str) -> Option<(usize, &'e str)> {
        let mut outputs = FxHashMap::default();
        let mut found = self.0.materials.iter().enumerate().filter_map(|(index, entry)| {
            let own =
                element.strip_prefix(entry.name.as_str()).and_then(|rest| rest.strip_prefix('/'));
            let output = own.unwrap_or(element);
            let names = outputs.entry(entry.graph).or_insert_with(|| self.outputs_of(entry.graph));
            names.iter().any(|name| name == output).then_some((index, output))
        });
        found.next().filter(|_| found.next().is_none())
    }
}

/// An element is a material, `material/output`, or an output that only one material has.
pub(crate) fn load(request: &Request<'_>) -> Document {
    let opened = match request.is_unread() {
        true => Pack::load(request.path(), request.resolver()),
        false => Pack::open(request.path(), Arc::new(request.bytes().to_vec()), request.limits()),
    };
    let pack = match opened {
        Ok(pack) => pack,
        Err(error) => return error.into(),
    };
    let mut document = Document::default();
    let Some(element) = request.element() else {
        for material in pack.materials() {
            document.push(material);
        }
        return document;
    };
    match pack.position(element).is_none().then(|| pack.find_output(element)).flatten() {
        Some((index, output)) => pack.decode(index).and_then(|material| material.showing(output)),
        None => pack.material(element),
    }
    .into()
}
